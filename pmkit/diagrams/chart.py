"""The lifetime chart as data: a column for each pass run, and a bar for each result.

Column 3 extends from x = 3 to x = 4, and its steps divide that width equally.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pmkit.diagrams.analyses import list_results
from pmkit.explain.trace_index import TraceIndex
from pmkit.model.passes import Pass
from pmkit.model.program import PLAN, Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.lifetimes import Lifetime, Status
from pmkit.trace.schedule import Node

SUBJECT_IS_CURRENT = {
    *(Kind.ADD, Kind.OPEN, Kind.PLACE),
    *(Kind.INITIALIZE, Kind.RUN, Kind.SKIP, Kind.FINISH),
}


class Column(NamedTuple):
    node: Node
    unit: Unit
    step: int


class Bar(NamedTuple):
    lifetime: Lifetime
    lane: int
    pieces: list[tuple[float, float, Status]]


class Mark(NamedTuple):
    x: float
    lane: int
    kind: str  # A key of style.MARKS.


class Track(NamedTuple):
    decl: Pass
    lanes: list[str]
    """The label of each lane. If results overlap in time, each unit has its own lanes."""
    bars: list[Bar]
    marks: list[Mark]


class Chart:
    def __init__(self, index: TraceIndex, span: range) -> None:
        self.index, self.span, trace = index, span, index.trace
        self.events = trace[span.start : span.stop]
        self.columns = [*_iter_columns(self.events, span.start)]
        self._starts = [span.start, *(column.step for column in self.columns[1:]), span.stop]
        self.xs = [
            round(column + (offset + 0.5) / (stop - start), 3)
            for column, (start, stop) in enumerate(pairwise(self._starts))
            for offset in range(stop - start)
        ]
        self.functions = frozenset(event.unit.function for event in self.events) - {""}
        self.predecessors: dict[Lifetime, Lifetime] = {}
        """For each rebuilt result, the previous result of its analysis on its unit."""
        self.losses: dict[Lifetime, int] = {}
        """For a result invalidated during scheduling, the step at which the invalidator ends."""
        latest: dict[tuple[str, Unit], Lifetime] = {}
        by_key = defaultdict(list)
        for lifetime in trace.get_lifetimes_in(self.functions):
            if (lifetime.unit is PLAN) == (span.start < trace.start):
                if previous := latest.get((lifetime.node.key, lifetime.unit)):
                    self.predecessors[lifetime] = previous
                    self._record_loss(previous, lifetime)
                latest[lifetime.node.key, lifetime.unit] = lifetime
                if lifetime.created < span.stop and self._get_end(lifetime) >= span.start:
                    by_key[lifetime.node.key].append(lifetime)
        tracks = {d.key: self._build_track(d, by_key[d.key]) for d in list_results(trace)}
        self.tracks = [*tracks.values()]
        for x, event in zip(self.xs, self.events, strict=True):
            if event.kind in (Kind.FAULT, Kind.MISS) and event.subject.key in tracks:
                kind = "fault" if event.kind is Kind.FAULT else "null"
                track, name = tracks[event.subject.key], (event.of or event.unit).name
                track.marks.append(
                    Mark(x, track.lanes.index(name) if name in track.lanes else 0, kind)
                )

    def get_x(self, step: int) -> float:
        offset = step - self.span.start
        return 0 if offset < 0 else self.xs[offset] if offset < len(self.xs) else len(self.columns)

    def _get_end(self, lifetime: Lifetime) -> int:
        end = lifetime.freed or lifetime.invalidated
        return self.span.stop if end is None else end

    def _record_loss(self, old: Lifetime, new: Lifetime) -> None:
        losses = self.index.scheduled_invalidations.get(old.node)
        if losses and old.invalidated is None and old.node is not new.node:
            for (node, _, step), stop in zip(self.columns, self._starts[1:], strict=False):
                if node is losses[0].event.by and old.created < step < new.created:
                    events = enumerate(self.events[step - self.span.start :], step)
                    finishes = (i for i, e in events if e.kind is Kind.FINISH and e.subject is node)
                    self.losses.setdefault(old, next(finishes, stop - 1))

    def _build_track(self, decl: Pass, lifetimes: list[Lifetime]) -> Track:
        track = Track(decl, [], [], [])
        overlapping = any(self._get_end(a) > b.created for a, b in pairwise(lifetimes))
        lanes: list[tuple[Unit | None, int]] = []  # Each lane's unit, and its last occupied step.
        for lifetime in lifetimes:
            unit, end = lifetime.unit if overlapping else None, self._get_end(lifetime)
            free = (
                i for i, (u, stop) in enumerate(lanes) if u == unit and stop <= lifetime.created
            )
            lane = next(free, len(lanes))
            lanes[lane : lane + 1] = [(unit, end)]
            changes = [
                (self.get_x(step), status) for step, status in lifetime.changes if step < end
            ]
            changes.append((self.get_x(end), Status.FREED))
            pieces = [(a, b, status) for (a, status), (b, _) in pairwise(changes)]
            track.bars.append(Bar(lifetime, lane, [p for p in pieces if p[0] < p[1]] or pieces[:1]))
            marks = [(step, Status.SHARED.value) for step in lifetime.uses]
            if marks and self.index.pipeline.is_legacy and end in self.span:
                marks[-1] = marks[-1][0], "last"
            unmarked = Status.LIVE, Status.NOT_COMPUTED
            marks += [(i, status.value) for i, status in lifetime.changes if status not in unmarked]
            marks += [(self.losses[lifetime], "lost")] if lifetime in self.losses else []
            marks += [(lifetime.created, "needless")] * lifetime.is_redundant
            track.marks.extend(
                Mark(self.get_x(i), lane, kind) for i, kind in marks if i in self.span
            )
        track.lanes.extend([unit.name if unit else "" for unit, _ in lanes] or [""])
        return track


def _iter_columns(events: list[Event], first_step: int) -> Iterator[Column]:
    """A pass gets another column if it resumes after other passes have run inside it."""
    node = None
    for step, event in enumerate(events, first_step):
        if starts_pass(event):
            yield Column(node := event.subject, event.unit, step)
        is_query = event.kind in (Kind.SHARE, Kind.MISS) and event.unit is not PLAN
        if is_query and event.by and event.by is not node and not event.by.manages:
            yield Column(node := event.by, event.unit, step)
    if events and not node:
        yield Column(events[0].subject, events[0].unit, first_step)


def starts_pass(event: Event) -> bool:
    """Whether a pass starts to run, or the pipeline's next entry starts to be scheduled."""
    if event.kind is Kind.ADD:
        return event.cause is Cause.ADDED
    return event.kind in (Kind.RUN, Kind.INITIALIZE) and not event.subject.manages


def get_current_pass(event: Event) -> Node:
    return event.subject if event.kind in SUBJECT_IS_CURRENT else event.by or event.subject
