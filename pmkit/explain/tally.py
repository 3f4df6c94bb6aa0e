"""Counts builds and rebuilds in one pass over a trace, and keeps one example of each kind."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator
from itertools import chain, compress, count
from operator import itemgetter
from typing import Any, NamedTuple

from pmkit.model.program import Unit
from pmkit.trace.events import Event, Kind
from pmkit.trace.lifetimes import CREATION_KINDS, select_builds
from pmkit.trace.schedule import Node
from pmkit.trace.trace import Trace

type IndexedEvents = list[tuple[int, Event]]

type Tally = list[Any]
"""A count, and the (step, event) of the old build, the new build and the end of the old result."""

_END_KINDS = frozenset({Kind.INVALIDATE, Kind.FREE})
_LIFETIME_KINDS = CREATION_KINDS | _END_KINDS | {Kind.SKIP}


class _Change(NamedTuple):
    """A build or an end, as all repetitions of its visit share it."""

    position: int
    key: str
    node: Node
    cause_id: int
    """0 for a build. Ends with the same cause have the same number."""
    is_invalidation: bool


def tally_builds(trace: Trace) -> tuple[Counter[str], list[Tally]]:
    """Return the builds of each result, and the rebuilds grouped by instances and by cause."""
    tallies: dict[tuple[Node, Node, int], Tally] = {}
    # By unit and key: the step and instance of the latest build, and the step and cause of its end.
    states: dict[Unit, dict[str, tuple[int, Node, int | None, int]]] = defaultdict(dict)
    for offset, unit, changes in _iter_changes(trace):
        results = states[unit]
        for position, key, node, cause_id, is_invalidation in changes:
            state = results.get(key)
            if cause_id:
                if state and state[1] is node and (is_invalidation or not state[3]):
                    results[key] = state[0], node, offset + position, cause_id
                continue
            if state:
                if tally := tallies.get(signature := (state[1], node, state[3])):
                    tally[0] += 1
                else:
                    steps = state[0], offset + position, state[2]
                    tallies[signature] = [1, *(s if s is None else (s, trace[s]) for s in steps)]
            results[key] = offset + position, node, None, 0
    counts = Counter(dict.fromkeys(trace.results, 0))
    counts.update(chain.from_iterable(states.values()))
    for (_, node, _), tally in tallies.items():
        counts[node.key] += tally[0]
    return +counts, list(tallies.values())


def _iter_changes(trace: Trace) -> Iterator[tuple[int, Unit, list[_Change]]]:
    """Yield the changes by visit and unit, in the run or else in the scheduling."""
    start, keys = trace.start if trace.start < len(trace) else 0, set(trace.results)
    cause_ids: dict[Hashable, int] = defaultdict(count(1).__next__)
    cache: dict[int, dict[Unit, list[_Change]]] = {}
    for offset, (_, events, unit_map) in zip(trace.offsets, trace.visits, strict=False):
        if offset < start:
            continue
        if (by_unit := cache.get(id(events))) is None:
            by_unit = cache[id(events)] = defaultdict(list)
            for position, event in _select_events(events, keys):
                kind, node = event.kind, event.subject
                cause = event.cause, event.by, event.via, event.evidence, event.candidates
                cause_id = cause_ids[cause] if kind in _END_KINDS else 0
                change = _Change(position, node.key, node, cause_id, kind is Kind.INVALIDATE)
                by_unit[event.of or event.unit].append(change)
        for unit, changes in by_unit.items():
            yield offset, unit_map.get(unit, unit) if unit_map else unit, changes


def _select_events(events: list[Event], keys: Collection[str]) -> IndexedEvents:
    selectors = map(_LIFETIME_KINDS.__contains__, map(itemgetter(0), events))
    candidates = compress(enumerate(events), selectors)
    selected = [pair for pair in candidates if pair[1].of and pair[1].subject.key in keys]
    if Kind.SKIP not in map(itemgetter(0), map(itemgetter(1), selected)):
        return selected
    builds = select_builds(selected)
    return [pair for pair in selected if pair[0] in builds or pair[1].kind in _END_KINDS]
