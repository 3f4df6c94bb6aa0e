"""Finds the rebuilds in a new-manager log that have one pass's invalidation as their only cause.

The log shows what a pass does only to the results that are cached when it finishes. Its runs
elsewhere in the log tell whether it would have invalidated a result that was not cached.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from pmkit.explain.trace_index import TraceIndex
from pmkit.model.names import shorten_name
from pmkit.model.passes import Pass
from pmkit.model.program import Unit
from pmkit.model.standard import STANDARD
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.schedule import Node

_PRESERVES_ALL = re.compile(r"(llvm::)?(RequireAnalysisPass<.*|(NoOp\w+|Verifier|Print\w+)Pass)")
_OWN_CAUSES = {Cause.NOT_PRESERVED, Cause.ABANDONED, Cause.DEPENDENCY_INVALIDATED}


type _Handler = Callable[[Event, Unit], None]


class _Outcome(NamedTuple):
    """What one run of a pass did to the results of its unit. Each set is a mask of analyses."""

    pass_key: str
    kept: int
    invalidated: int
    uncertain: int
    """The results that were invalidated after it, possibly for another cause."""


class _Rebuild(NamedTuple):
    key: str
    pass_key: str
    predecessors: int
    """The results that the same run invalidated earlier, as it would a dependency."""
    intervening: frozenset[_Outcome]


@dataclass
class _Behavior:
    """What all runs of one pass show."""

    invalidated: int = 0
    uncertain: int = 0
    kept_on_change: int = 0
    change_witnesses: int = 0
    """The results that it invalidates if and only if it changes the unit."""


def count_avoidable_rebuilds(index: TraceIndex) -> Counter[tuple[str, str]]:
    """Return, by key of pass and of analysis, the rebuilds that preserving it would avoid."""
    bits = {key: 1 << position for position, key in enumerate(index.trace.results)}
    scanner = _Scanner(bits)
    scanner.scan_events(index)
    behaviors = _summarize_outcomes(scanner.outcomes)
    independent: dict[str, int] = defaultdict(int)
    for kept, lost in {(o.kept, o.invalidated | o.uncertain) for o in scanner.outcomes}:
        for key in (key for key, bit in bits.items() if kept & bit) if lost else ():
            independent[key] |= lost

    def would_keep(outcome: _Outcome, bit: int) -> bool:
        behavior = behaviors[outcome.pass_key]
        is_unchanged = outcome.kept & behavior.change_witnesses and not outcome.invalidated
        always_kept = behavior.kept_on_change & ~behavior.invalidated & ~behavior.uncertain
        return not outcome.uncertain and bool(is_unchanged or always_kept & bit)

    counts: Counter[tuple[str, str]] = Counter()
    for (key, pass_key, predecessors, intervening), count in scanner.rebuilds.items():
        analysis, bit = index.pipeline[key], bits[key]
        dependencies = _get_dependency_mask(analysis, bits) & ~independent[key]
        # A pass that keeps a result after some changes invalidates it deliberately after others.
        is_deliberate = behaviors[pass_key].kept_on_change & bit or analysis.stateless
        breaks_loops = key == "loops" and pass_key in scanner.deleting_passes
        is_unsafe = is_deliberate or breaks_loops or predecessors & dependencies
        if not is_unsafe and all(would_keep(outcome, bit) for outcome in intervening):
            counts[pass_key, key] += count
    return counts


def _get_dependency_mask(analysis: Pass, bits: dict[str, int]) -> int:
    """Return the results whose invalidation may invalidate `analysis`."""
    if not (standard := STANDARD.get(analysis.key)) or analysis.key == "loop-proxy":
        return -1
    return sum(bits.get(key, 0) for key in standard.transitive)


def _summarize_outcomes(outcomes: set[_Outcome]) -> dict[str, _Behavior]:
    behaviors: dict[str, _Behavior] = defaultdict(_Behavior)
    ever_kept: dict[str, int] = defaultdict(int)
    for pass_key, kept, invalidated, uncertain in outcomes:
        behaviors[pass_key].invalidated |= invalidated
        behaviors[pass_key].uncertain |= uncertain
        ever_kept[pass_key] |= kept
    for pass_key, kept, invalidated, _ in outcomes:
        # A result that it always invalidates may be abandoned, which does not imply a change.
        if invalidated & ever_kept[pass_key]:
            behaviors[pass_key].kept_on_change |= kept
    for behavior in behaviors.values():
        behavior.change_witnesses = behavior.invalidated & ~behavior.kept_on_change
    return behaviors


def _is_caused_by(event: Event, node: Node) -> bool:
    """Return whether what `node` returns is the cause of `event`, and a line could change that."""
    if not event.candidates:
        is_own = event.by is node and event.cause in _OWN_CAUSES and not event.inferred
    else:
        is_own = all(by is node and cause in _OWN_CAUSES for cause, by, _ in event.candidates)
    return is_own and not shorten_name(node.name).startswith(("require<", "invalidate<"))


class _Scanner:
    """Follows each stretch of consecutive passes on one unit, within one adaptor."""

    def __init__(self, bits: dict[str, int]) -> None:
        self.bits = bits
        self.outcomes: set[_Outcome] = set()
        self.rebuilds: Counter[_Rebuild] = Counter()
        self.deleting_passes: set[str] = set()
        self.cached: dict[Unit | None, int] = defaultdict(int)
        self.unit: Unit | None = None
        self.stretch: list[_Outcome] = []
        self.pending: dict[str, tuple[str, int, int]] = {}
        """For each invalidated result: the pass, the predecessors, and the next stretch index."""
        self.finished: Node | None = None  # The pass whose invalidations are being read.
        self.invalidated = self.uncertain = 0
        self.preserves_all = cache(lambda node: bool(_PRESERVES_ALL.fullmatch(node.name)))

    def scan_events(self, index: TraceIndex) -> None:
        calls: dict[int, list[tuple[_Handler, Event, Unit]]] = {}  # Repeated visits share these.
        for _, events, unit_map in index.trace.visits:
            if id(events) not in calls:
                calls[id(events)] = [
                    (handler, event, event.of or event.unit)
                    for event in events
                    if (handler := self.select_handler(event))
                ]
            for handler, event, unit in calls[id(events)]:
                handler(event, unit_map.get(unit, unit) if unit_map else unit)
        self.record_outcome()

    def select_handler(self, event: Event) -> _Handler | None:
        match event.kind:
            case Kind.RUN if event.of:
                return self.handle_build
            case Kind.FINISH if event.subject.parent:  # An analysis is in no adaptor.
                return self.handle_finish
            case Kind.INVALIDATE:
                return self.handle_invalidation
            case Kind.FREE if event.cause is not Cause.INVALIDATED:
                return self.handle_free
            case Kind.CLEAR if event.cause is Cause.DELETED:
                return self.handle_deletion
        return None

    def handle_build(self, event: Event, unit: Unit) -> None:
        if self.finished:
            self.record_outcome()
        key = event.subject.key
        self.cached[unit] |= self.bits[key]
        if key in self.pending and unit == self.unit:
            pass_key, predecessors, start = self.pending.pop(key)
            intervening = frozenset(self.stretch[start:])
            self.rebuilds[_Rebuild(key, pass_key, predecessors, intervening)] += 1

    def handle_finish(self, event: Event, unit: Unit) -> None:
        if self.finished:
            self.record_outcome()
        if (node := event.subject).manages or unit != self.unit:
            self.unit, self.stretch, self.pending = unit, [], {}
        self.finished = None if node.manages else node

    def handle_invalidation(self, event: Event, unit: Unit) -> None:
        key = event.subject.key
        self.cached[unit] &= ~self.bits[key]
        if not (node := self.finished) or unit != self.unit:
            return
        if _is_caused_by(event, node):
            self.pending[key] = node.key, self.invalidated | self.uncertain, len(self.stretch) + 1
            self.invalidated |= self.bits[key]
        else:
            self.uncertain |= self.bits[key]

    def handle_free(self, event: Event, unit: Unit) -> None:
        self.cached[unit] &= ~self.bits[event.subject.key]

    def handle_deletion(self, event: Event, unit: Unit) -> None:
        self.deleting_passes.add(event.subject.key)
        self.pending.clear()

    def record_outcome(self) -> None:
        node, self.finished = self.finished, None
        if node and (self.invalidated or self.uncertain or not self.preserves_all(node)):
            outcome = _Outcome(node.key, self.cached[self.unit], self.invalidated, self.uncertain)
            self.outcomes.add(outcome)
            self.stretch.append(outcome)
            self.invalidated = self.uncertain = 0
