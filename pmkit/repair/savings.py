"""Ranks single addPreserved lines by the number of builds that each would save."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from math import inf
from typing import Any

from pmkit.errors import InputError
from pmkit.explain.formatting import format_count, format_seconds, join_words
from pmkit.explain.trace_index import Step, TraceIndex
from pmkit.model.measurements import count_intact_runs, is_llvm_pass
from pmkit.model.names import shorten_name
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.standard import INNER_PROXY, PROXIES
from pmkit.progress import iter_with_progress
from pmkit.repair.preserve_edits import add_preserved
from pmkit.repair.search import Fix, Search
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.schedule import Node
from pmkit.trace.trace import Trace

SAMPLE_SIZE = 12

_NO_LINE = "No single preserve would save a build"
_CONDITION = "It is correct only if the pass keeps the result valid."
_CAVEATS = {
    Evidence.SIMULATED: (f"{_NO_LINE}.", f"Each line was tried alone. {_CONDITION}"),
    Evidence.LOGGED: (
        f"{_NO_LINE}, as far as the log shows.",
        f"Each line counts only rebuilds with no other cause. {_CONDITION}",
    ),
    Evidence.MEASURED: (
        f"{_NO_LINE} without breaking a result.",
        "Each line was counted alone, and no recorded run refutes it. Other input can take other "
        "paths through the pass, so read its source before you add the line.",
    ),
}
"""The text without lines, and the text under them."""

CFG = "cfg"
"""The `analysis` of a line that preserves all CFG analyses."""

FUNCTION_PROXY = INNER_PROXY["module", "function"]


@dataclass
class Effect:
    """The builds, by key, and the time that one line would have saved in a recording."""

    builds: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0
    needs_proxy: bool = False
    """Whether the pass also has to preserve the proxy of the function analysis manager."""


@dataclass(frozen=True, repr=False)
class Saving:
    """The `builds` saved for each result if the pass `key` had the C++ `line` for `analysis`."""

    key: str
    name: str
    analysis: str
    builds: Mapping[str, int]
    line: str
    make_fix: Callable[[], Fix] = field(compare=False)
    intact_runs: int | None = None
    """The real runs that changed the IR and left the result valid. None if it was not measured."""
    cfg_runs: int = 0
    """Those of `intact_runs` that changed the CFG."""
    seconds: float | None = None
    """The time that the saved builds took in a recording."""
    is_llvm_pass: bool = False

    @property
    def evidence(self) -> str:
        return "unmeasured" if self.intact_runs is None else "measured"

    @property
    def saved(self) -> int:
        return sum(self.builds.values())

    @cached_property
    def fix(self) -> Fix:
        """It is made on demand, because the pipeline of a large log is slow to copy."""
        return self.make_fix()

    @property
    def pipeline(self) -> Pipeline:
        return self.fix.pipeline

    def __repr__(self) -> str:
        deltas = join_words((f"{key} {-saved:+,}" for key, saved in self.builds.items()), None)
        count, name = format_count(self.saved, "build"), shorten_name(self.name)
        count += "" if self.seconds is None else f" and {format_seconds(self.seconds)}"
        text = f"{count} saved by {self.line} in '{name}' ({deltas})"
        return ": ".join(filter(None, [text, self.describe_evidence()]))

    def describe_evidence(self) -> str:
        """Return "" for an invented pass, which nothing could have measured."""
        if self.intact_runs is None:
            return "unmeasured" * (self.is_llvm_pass or self.seconds is not None)
        if not self.intact_runs:
            return "measured, but no run changed the IR"
        text = f"measured, valid after {format_count(self.intact_runs, 'run')} that changed the IR"
        return text + f", {self.cfg_runs:,} of them the CFG" * bool(self.cfg_runs)


class Savings(tuple[Saving, ...]):
    """The savings, the largest first."""

    evidence: Evidence
    """The evidence of the counts."""

    def __new__(
        cls, savings: Iterable[Saving] = (), evidence: Evidence = Evidence.SIMULATED
    ) -> Savings:
        instance = super().__new__(cls, savings)
        instance.evidence = evidence
        return instance

    def rank_by_time(self) -> Savings:
        """Return the same lines, the one that saves the most time first."""
        if self.evidence is not Evidence.MEASURED:
            raise InputError("only a recording has times: make one with `pmkit record`")
        return Savings(sorted(self, key=lambda saving: -(saving.seconds or 0)), self.evidence)

    @property
    def caveat(self) -> str:
        """How the lines were counted, and what their correctness depends on."""
        return _CAVEATS[self.evidence][bool(self)]

    def to_data(self) -> dict[str, Any]:
        """Return the value that `pmkit savings --json` prints."""
        rows = [
            {"pass": s.key, "analysis": s.analysis, "line": s.line, "saved": s.saved}
            | {"evidence": s.evidence, "builds": dict(s.builds)}
            | {"seconds": s.seconds, "intact_runs": s.intact_runs}
            for s in self
        ]
        return {"savings": rows}

    def __repr__(self) -> str:
        lines = [*map(repr, self)]
        has_proxy = any(saving.analysis in INNER_PROXY.values() for saving in self)
        if has_proxy and self.evidence is not Evidence.MEASURED:
            lines.append("A proxy keeps only itself: each inner analysis needs its own line too.")
        return "\n".join([*lines, self.caveat])


def find_candidates(index: TraceIndex, keys: Collection[str] | None) -> list[tuple[Node, str]]:
    """Return each (pass, key) where the pass may be the only cause of a rebuild of `keys`."""
    pairs = [
        pair
        for old, new in chain.from_iterable(index.rebuilds)
        if keys is None or new.event.subject.key in keys
        for pair in _iter_rebuild_causes(index, old, new)
    ]
    if keys is None:  # Preserving a higher-level analysis keeps a manager and its results open.
        closes = (e for _, e in index.by_kind[Kind.CLOSE] if e.cause is Cause.BORROWED)
        pairs += [(e.by, analysis.key) for e in closes if e.by for analysis in e.via]
    pairs = [(node, key) for node, key in pairs if not node.manages and key not in PROXIES]
    return list({(node.key, key): (node, key) for node, key in pairs}.values())


def _iter_rebuild_causes(index: TraceIndex, old: Step, new: Step) -> Iterator[tuple[Node, str]]:
    node = old.event.subject
    scheduled = index.scheduled_invalidations.get(node)
    for step in scheduled or filter(None, [index.find_invalidation(old, new)]):
        event = step.event
        if event.by and event.cause is Cause.DEPENDENCY_INVALIDATED:
            yield event.by, event.via[0].key
        elif event.by and event.cause in (
            Cause.NOT_PRESERVED,
            Cause.DEFERRED,
            Cause.CROSS_SCC,
            Cause.PROXY_LOST,
        ):
            # Skip the run if another entry invalidates it too: only entries survive every edit.
            others = [] if node.decl.implements else index.find_other_invalidators(step, new)
            if not any(other.entry is not None and other.parent is node.parent for other in others):
                yield from ((event.by, key) for key in (node.key, node.decl.implements) if key)


def rank_savings(search: Search, pairs: list[tuple[Node, str]]) -> Savings:
    start, savings = search.start, []
    for node, key in iter_with_progress(pairs, "Trying preserve lines"):
        edit = add_preserved(start.pipeline, node.decl, key, transitive=False)
        if edit and (attempt := search.try_edits((edit,))) and not attempt.has_new_errors(start):
            saved = start.trace.builds.copy()
            saved.subtract(attempt.trace.builds)
            builds = {result: count for result, count in saved.most_common() if count}
            line = " ".join(code.removeprefix("+ ") for code in edit.code)
            saving = Saving(
                *(node.key, node.name, key, builds, line, partial(Fix, *attempt.fix)),
                intact_runs=count_intact_runs(start.pipeline, node.decl, key),
                is_llvm_pass=is_llvm_pass(node.decl),
            )
            savings += [saving] * (saved.total() > 0)
    return Savings(sorted(savings, key=lambda saving: (-saving.saved, not saving.intact_runs)))


def sample_savings(index: TraceIndex, decl: Pass) -> Savings:
    """Rank the first few candidates for `decl`. A log has none: its declarations are inferred."""
    keys = index.pipeline.get_provider_keys(decl)
    pairs = [] if index.trace.from_log else find_candidates(index, keys)
    return rank_savings(Search(index.trace), pairs[:SAMPLE_SIZE]) if pairs else Savings()


def find_savings(trace: Trace, analysis: str | None) -> Savings:
    """Rank every line that saves a build, of any result or of `analysis`, and adds no error."""
    keys = None if analysis is None else [trace.pipeline[analysis].key]
    return rank_savings(Search(trace, budget=inf), find_candidates(TraceIndex(trace), keys))
