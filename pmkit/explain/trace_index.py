"""Queries on a trace that do not expand the repeated visits."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise, starmap
from operator import attrgetter
from typing import NamedTuple

from pmkit.explain.tally import Tally, tally_builds
from pmkit.model.preservation import get_preservation
from pmkit.model.program import MODULE, PLAN, Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.excerpt import is_unit_selected
from pmkit.trace.lifetimes import CREATION_KINDS, select_builds
from pmkit.trace.schedule import Node
from pmkit.trace.trace import Trace

INVALIDATION_KINDS = (Kind.INVALIDATE, Kind.UNLIST)


class Step(NamedTuple):
    number: int
    event: Event


class UnitGroup(NamedTuple):
    """Units with equivalent events, and the steps of the first unit."""

    units: list[Unit]
    steps: list[Step]


class RebuildGroup(NamedTuple):
    """Rebuilds by the same instances after equivalent events, and the steps of the first."""

    rebuild_count: int
    old: Step
    new: Step
    end: Step | None
    """The step that made `new` necessary."""


class _StepsByKind(dict[Kind, list[Step]]):
    """Collects the steps of a kind on first use: a large log has millions of the common kinds."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace

    def __missing__(self, kind: Kind) -> list[Step]:
        self[kind] = [Step(number, event) for number, event, _ in self.trace.iter_distinct(kind)]
        return self[kind]


def list_builds(steps: Iterable[tuple[int, Event]]) -> list[Step]:
    return list(starmap(Step, select_builds(steps).items()))


def iter_rebuilds(steps: Iterable[Step]) -> Iterator[tuple[Step, Step]]:
    """Yield each pair of consecutive builds of one pass for one unit."""
    builds = defaultdict(list)
    for build in list_builds(steps):
        builds[build.event.subject.key, get_owner_unit(build.event)].append(build)
    return (pair for result_builds in builds.values() for pair in pairwise(result_builds))


def get_owner_unit(event: Event) -> Unit:
    """Return the unit that the subject's result belongs to, even if there is no such result."""
    if event.of or event.unit is PLAN:
        return event.of or PLAN
    kind, function = event.subject.decl.kind, event.unit.function
    if kind in ("module", "immutable"):
        return MODULE
    return Unit("function", function, function) if kind == "function" and function else event.unit


def list_managers(node: Node) -> list[Node]:
    """Return the managers that enclose `node`, outermost first."""
    return [*list_managers(node.parent), node.parent] if node.parent else []


def iter_requirers(node: Node | None) -> Iterator[Node]:
    """Yield `node` and its chain of `required_by` passes, without the managers."""
    while node:
        if not node.manages:
            yield node
        node = node.required_by


class TraceIndex:
    def __init__(self, trace: Trace) -> None:
        self.trace, self.pipeline = trace, trace.pipeline
        self.has_run = trace.start < len(trace)
        """False if the trace has only scheduling events."""
        self.by_kind = _StepsByKind(trace)
        """The steps outside the repeated visits."""
        self._positions: dict[int, dict[str, list[int]]] = {}

    def _get_positions(self, events: list[Event]) -> dict[str, list[int]]:
        """Return the indices in `events` by subject key. Repeated visits share the list."""
        if id(events) not in self._positions:
            positions = self._positions[id(events)] = defaultdict(list)
            for position, event in enumerate(events):
                positions[event.subject.key].append(position)
        return self._positions[id(events)]

    def group_units(
        self, keys: Collection[str], kinds: Collection[Kind] = tuple(Kind), function: str = ""
    ) -> list[UnitGroup]:
        """Group the units by their events with a subject in `keys` and a kind in `kinds`.

        A `function` selects itself, its loops and regions, its SCC and the module.
        """
        trace = self.trace
        signature_ids: dict[Hashable, int] = {}
        visit_segments: dict[int, list[tuple[Unit, int, list[int]]]] = {}
        unit_segments: dict[Unit, list[tuple[int, int, list[int]]]] = defaultdict(list)
        for number, (visited, events, unit_map) in enumerate(trace.visits):
            is_excluded = function and visited not in ("", function)
            if is_excluded or (self.has_run and events[0].unit is PLAN):
                continue
            if id(events) not in visit_segments:
                visit_segments[id(events)] = [
                    (unit, signature_ids.setdefault(signature, len(signature_ids)), positions)
                    for unit, signature, positions in self._split_by_owner(events, keys, kinds)
                ]
            for unit, signature_id, positions in visit_segments[id(events)]:
                owner = unit_map.get(unit, unit) if unit_map else unit
                if not function or is_unit_selected(owner, (function,)):
                    unit_segments[owner].append((signature_id, number, positions))
        groups: dict[Hashable, UnitGroup] = {}
        for unit, segments in unit_segments.items():
            if (group_key := (unit.kind, *(segment[0] for segment in segments))) not in groups:
                steps = [
                    Step(trace.offsets[visit] + position, trace.visits[visit].get_event(position))
                    for _, visit, positions in segments
                    for position in positions
                ]
                groups[group_key] = UnitGroup([], steps)
            groups[group_key].units.append(unit)
        return list(groups.values())

    def _split_by_owner(
        self, events: list[Event], keys: Collection[str], kinds: Collection[Kind]
    ) -> Iterator[tuple[Unit, Hashable, list[int]]]:
        by_owner, by_key = defaultdict(list), self._get_positions(events)
        for position in sorted(position for key in keys for position in by_key.get(key, ())):
            if events[position].kind in kinds:
                by_owner[get_owner_unit(events[position])].append(position)
        for unit, positions in by_owner.items():
            yield unit, _compute_signature(map(events.__getitem__, positions)), positions

    @cached_property
    def rebuilds(self) -> list[list[tuple[Step, Step]]]:
        """The rebuilds of every result, for each group of units."""
        groups = self.group_units(self.trace.results, [*CREATION_KINDS, Kind.SKIP])
        return [list(iter_rebuilds(group.steps)) for group in groups]

    @cached_property
    def build_counts(self) -> Counter[str]:
        """The builds of each result or, if there is no run, its scheduled instances."""
        return self._tally[0]

    @cached_property
    def rebuild_groups(self) -> dict[str, list[RebuildGroup]]:
        """The rebuilds of each result, over all units."""
        groups = defaultdict(list)
        for count, *example in self._tally[1]:
            old, new, end = (step and Step(*step) for step in example)
            assert old and new
            if old.event.subject is not new.event.subject:
                end = next(iter(self.scheduled_invalidations.get(old.event.subject, ())), end)
            groups[new.event.subject.key].append(RebuildGroup(count, old, new, end))
        return dict(groups)

    @cached_property
    def _tally(self) -> tuple[Counter[str], list[Tally]]:
        return tally_builds(self.trace)

    def iter_earlier_steps(self, step: Step, key: str, since: int = 0) -> Iterator[Step]:
        """Yield the steps about `key` in [`since`, `step`) backwards, except other functions'."""
        trace, function = self.trace, get_owner_unit(step.event).function
        first_visit, last_visit = trace.get_visit_index(since), trace.get_visit_index(step.number)
        for number in range(last_visit, first_visit - 1, -1):
            visit, offset = trace.visits[number], trace.offsets[number]
            if function and visit.function not in ("", function):
                continue
            positions = self._get_positions(visit.events).get(key, [])
            start, stop = (bisect_left(positions, limit - offset) for limit in (since, step.number))
            for position in map(positions.__getitem__, reversed(range(start, stop))):
                event = visit.get_event(position)
                if not function or get_owner_unit(event).function in ("", function):
                    yield Step(offset + position, event)

    def find_latest(self, step: Step, key: str, *kinds: Kind) -> Step | None:
        """Return the latest earlier step about `key` of one of `kinds`, in the phase of `step`."""
        steps = (s for s in self.iter_earlier_steps(step, key) if s.event.kind in kinds)
        return next((s for s in steps if (s.event.unit is PLAN) == (step.event.unit is PLAN)), None)

    def find_previous_build(self, build: Step) -> Step | None:
        owner, skipping = get_owner_unit(build.event), set()
        for step in self.iter_earlier_steps(build, build.event.subject.key):
            event = step.event
            if event.kind is Kind.SKIP and event.of:
                skipping.add(event.subject)
            elif event.kind in CREATION_KINDS:
                if event.subject not in skipping and get_owner_unit(event) == owner:
                    return step
                skipping.discard(event.subject)
        return None

    @cached_property
    def scheduled_at(self) -> dict[Node, int]:
        return {e.subject: n for n, e in self._iter_scheduling_steps() if e.kind is Kind.PLACE}

    def _iter_scheduling_steps(self) -> Iterator[Step]:
        return starmap(Step, enumerate(islice(self.trace, self.trace.start)))

    @cached_property
    def scheduled_invalidations(self) -> dict[Node, list[Step]]:
        """The scheduling steps at which each instance became unavailable, one for each ID."""
        invalidations = defaultdict(list)
        for step in self._iter_scheduling_steps():
            if step.event.kind in INVALIDATION_KINDS:
                invalidations[step.event.subject].append(step)
        return invalidations

    def find_invalidation(self, old: Step, new: Step) -> Step | None:
        """Return the step that made build `new` necessary: a scheduling step, if there is one."""
        node = old.event.subject
        if node is not new.event.subject and self.scheduled_invalidations.get(node):
            return self.scheduled_invalidations[node][0]
        earlier = self.iter_earlier_steps(new, node.key, old.number)
        steps = [step for step in earlier if step.event.of == old.event.of]
        ends = (s for kind in (Kind.INVALIDATE, Kind.FREE) for s in steps if s.event.kind is kind)
        return next(ends, None)

    def find_other_invalidators(self, invalidation: Step, rebuild: Step) -> list[Node]:
        """Return the other passes between the two steps that do not preserve the result either."""
        start, event = invalidation
        if event.unit is PLAN:
            end = self.scheduled_at.get(rebuild.event.subject, 0)
            nodes = [e.subject for _, e in self._slice_steps(Kind.PLACE, start, end)]
        else:
            function = get_owner_unit(rebuild.event).function
            nodes = [
                e.subject
                for _, e in self._slice_steps(Kind.FINISH, start, rebuild.number)
                if e.cause is Cause.CHANGED and (not function or e.unit.function in ("", function))
            ]
        others = (node for node in nodes if node.parent and node.key != (event.by and event.by.key))
        return [n for n in others if not get_preservation(self.pipeline, n.decl, event.subject.key)]

    def _slice_steps(self, kind: Kind, start: int, end: int) -> list[Step]:
        """Return the steps of `kind` strictly between `start` and `end`."""
        steps, number = self.by_kind[kind], attrgetter("number")
        return steps[bisect_right(steps, start, key=number) : bisect_left(steps, end, key=number)]


def _compute_signature(events: Iterable[Event]) -> Hashable:
    """Reduce `events` to a key that ignores their units and all but the last of equal shares."""
    rows = [
        (e.kind, e.cause, *(node and (node.id, node.key) for node in (e.subject, e.by, *e.via)))
        for e in events
    ]
    last = {row: position for position, row in enumerate(rows)}
    return tuple(row for i, row in enumerate(rows) if row[0] is not Kind.SHARE or last[row] == i)
