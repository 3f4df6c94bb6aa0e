"""Checks what passes with bodies claim to preserve against the changes that they made."""

from collections.abc import Iterator, Mapping, Set
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from pmkit.errors import InputError, make_name_error
from pmkit.explain.formatting import MAX_NAMES, Line, join_words, quote_name
from pmkit.ir.history import Change, History, StaleResult
from pmkit.ir.library import get_body
from pmkit.ir.recompute import UNKNOWN, are_equal, recompute_result
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import get_preservation
from pmkit.model.program import MODULE
from pmkit.trace.trace import Trace

if TYPE_CHECKING:
    from pmkit.diagrams.diagram import Diagram


class Claim(NamedTuple):
    """The result of the check for one transform, over all its runs."""

    decl: Pass
    changed: bool
    has_unreported_change: bool
    could: tuple[str, ...]
    """The keys of the largest set of analyses that it could have preserved on this program."""
    false: tuple[str, ...]
    """The keys of the analyses that it claims to preserve, but breaks."""

    def __repr__(self) -> str:
        if not self.changed and not self.false:
            return f"{quote_name(self.decl)} changes nothing here, so it could preserve everything."
        violations = ["changes the program and reports no change"] * self.has_unreported_change
        violations += [f"falsely claims {join_words(self.false, None)}"] * bool(self.false)
        verdict = " and ".join(violations) or "makes no false claim"
        preservable = join_words(self.could, None) or "nothing"
        return f"{quote_name(self.decl)} {verdict}. Here it could preserve {preservable}."


class Claims:
    """The `Claim` of each transform, by its key."""

    def __init__(self, trace: Trace) -> None:
        if not trace.ir:
            raise InputError("no function has code, so there is nothing to check claims against")
        self.history = trace.ir
        decls = dict.fromkeys(change.by.decl for change in trace.ir.changes)
        self.passes = [_check_claims(trace.pipeline, trace.ir, decl) for decl in decls]

    @property
    def liars(self) -> list[str]:
        """The keys of the transforms with a false claim or an unreported change."""
        return [*dict.fromkeys(c.decl.key for c in self if c.false or c.has_unreported_change)]

    def __getitem__(self, key: str) -> Claim:
        for claim in self.passes:
            if claim.decl.key == key:
                return claim
        raise make_name_error("transform that ran", key, [claim.decl.key for claim in self.passes])

    def __iter__(self) -> Iterator[Claim]:
        return iter(self.passes)

    def diagram(self) -> Diagram:
        """Draw the first stale result, or the final program if there is none."""
        return (self.history.lies[0] if self.history.lies else self.history.after).diagram()

    def _repr_html_(self) -> str:
        svg = self.diagram().svg if self.history.lies else ""
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>{svg}'

    def __repr__(self) -> str:
        return "\n".join([*map(repr, [*self.history.lies, *self]), _describe_outcome(self.history)])


def _check_claims(pipeline: Pipeline, history: History, decl: Pass) -> Claim:
    def is_claimed(key: str) -> bool:
        return get_preservation(pipeline, decl, key).is_declared

    def stays_valid(analysis: Pass, change: Change) -> bool:
        if analysis.key in change.unavailable_keys and is_claimed(analysis.key):
            return True  # The pass may update the result when it is available.
        units = [(pipeline.functions[name].unit, [name]) for name in change.functions]
        for unit, names in units if analysis.kind == "function" else [(MODULE, [*change.after])]:
            old = recompute_result(pipeline, analysis, unit, names, change.before)
            new = recompute_result(pipeline, analysis, unit, names, change.after)
            cached = history.value_at(change.step, analysis.key, unit.function)
            was_updated = analysis.key in change.obtained_keys and are_equal(cached, new)
            if new is not UNKNOWN and not (was_updated or are_equal(old, new)):
                return False
        return True

    changes = [change for change in history.changes if change.by.decl == decl and change.functions]
    stale_results = [stale for stale in history.lies if stale.change.by.decl == decl]
    analyses = [other for other in pipeline.declared.values() if other.analysis and get_body(other)]
    analyses = [analysis for analysis in analyses if analysis.kind in ("function", "module")]
    broken = [a.key for a in analyses if not all(stays_valid(a, change) for change in changes)]
    broken += [stale.node.key for stale in stale_results]
    could = pipeline.drop_unpreserved_transitive(a.key for a in analyses if a.key not in broken)
    still_cached = (stale.node.key for stale in stale_results if stale.change.reported)
    false = dict.fromkeys([*filter(is_claimed, broken), *still_cached])
    has_unreported_change = not all(change.reported for change in changes)
    return Claim(decl, bool(changes), has_unreported_change, (*could,), (*false,))


def iter_evidence(history: History, decl: Pass, key: str) -> Iterator[Line]:
    """Describe the first result of `key` that `decl` made stale, and the program's outcome."""
    for stale in history.lies:
        if (stale.change.by.decl, stale.node.key) == (decl, key):
            differences = "; ".join(list_differences(stale)[:MAX_NAMES])
            yield Line(f"For {stale.unit}, {differences}.", stale.step)
            yield Line(_describe_outcome(history))
            return


def _describe_outcome(history: History) -> str:
    before, after = history.before, history.after
    if before.answer == after.answer:
        return f"Before and after, {after.outcome}."
    return f"Before, {before.outcome}; after, {after.outcome}."


def describe_stale_result(stale: StaleResult) -> Iterator[str]:
    """Name the pass that broke `stale`, and list how it differs from a recomputed result."""
    text = f"{quote_name(stale.change.by)} breaks {quote_name(stale.node)} for {stale.unit}"
    yield str(Line(f"{text}, which stays cached.", stale.step))
    yield from (f"  {difference}" for difference in list_differences(stale))


def list_differences(stale: StaleResult) -> list[str]:
    cached, true = stale.cached, stale.true
    if not (isinstance(cached, Mapping) and isinstance(true, Mapping)):
        return [f"cached {format_value(cached)}, true {format_value(true)}"]
    return [
        f"{key}: cached {format_value(cached.get(key, 'absent'))}, "
        f"true {format_value(true.get(key, 'absent'))}"
        for key in find_differing_keys(cached, true)
    ]


def find_differing_keys(left: Mapping[Any, Any], right: Mapping[Any, Any]) -> list[Any]:
    common = left.keys() & right.keys()
    return [k for k in {**left, **right} if k not in common or not are_equal(left[k], right[k])]


def format_value(value: object) -> str:
    """Format a result or a part of one. Sets are sorted, so the output is deterministic."""
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(map(format_value, value)))}}}"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{format_value(k)}: {format_value(v)}' for k, v in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    text = "none" if value is None else str(value)
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
