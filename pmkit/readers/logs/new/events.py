"""Converts records to the events that the engine would record.

Consecutive records on one unit form a segment. Its events depend only on its records and a small
context, so each distinct segment is converted once, and its repetitions share the events.
"""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import compress, count, islice, pairwise
from operator import is_not
from typing import NamedTuple

from pmkit.errors import MAX_SIMULATED_EVENTS, make_limit_error
from pmkit.model.passes import MACHINE, UNIT_LEVELS, Pass
from pmkit.model.program import MODULE, Unit
from pmkit.model.standard import STANDARD
from pmkit.readers.logs.new.attribution import Analysis, Attributor, Phase, Query, Relation
from pmkit.readers.logs.new.behaviour import (
    CANONICALIZATION,
    FREE_MACHINE_FUNCTION,
    LOOP_PROXY,
    get_pass_behaviour,
    normalize_class_name,
)
from pmkit.readers.logs.new.lines import Action, Log, Verb
from pmkit.readers.logs.new.records import Execution, Loss, Record, RecordBuilder, Transition
from pmkit.readers.logs.new.tree import AdaptorTree
from pmkit.trace.causes import Cause
from pmkit.trace.events import Candidate, Event, Kind
from pmkit.trace.evidence import Evidence, get_log_evidence
from pmkit.trace.recorder import Visit
from pmkit.trace.schedule import Node

_STANDARD_BY_NAME = {decl.name: decl for decl in STANDARD.values()}
_LOGGED, _INFERRED = Evidence.LOGGED, Evidence.INFERRED


class Context(NamedTuple):
    """What a segment needs to know of the preceding records."""

    execution: Execution
    phase: Phase = Phase.RUNNING
    in_progress: tuple[Analysis, ...] = ()  # The analyses that can request one on another unit.
    proxy_causes: tuple[tuple[Analysis, tuple[Candidate, ...]], ...] = ()


class Segment(NamedTuple):
    unit: Unit  # Of its first occurrence, which `events` refer to.
    events: list[Event]
    context: Context  # After it.
    has_execution: bool


@dataclass
class LineNumbers:
    """Maps an event to its record, and that to the line that shows it or the nearest before."""

    by_row: array[int]
    record_rows: array[int]
    visit_starts: array[int] = field(default_factory=partial(array, "I"))  # Indices of records.
    record_offsets: dict[int, list[int]] = field(default_factory=dict)
    """By the id of a segment's events: the index of each event's record in the segment."""

    def get_line_number(self, visit_index: int, events: list[Event], event_index: int) -> int:
        record = self.visit_starts[visit_index] + self.record_offsets[id(events)][event_index]
        return self.by_row[self.record_rows[record]]


MAX_PAIRS = 300_000
"""Attribution and the inferred `preserves` lists cost time for each pass and each analysis."""


class EventBuilder:
    def __init__(self, log: Log) -> None:
        self.tree = AdaptorTree(log)
        self.source = RecordBuilder(log, self.tree)
        self.attributor = Attributor(self.tree, self.source.not_eager)
        self.analyses: dict[tuple[str, str], Analysis] = {}
        self.segments: dict[object, Segment] = {}
        self.visits: list[Visit] = []
        self.line_numbers = LineNumbers(log.line_numbers, self.source.rows)
        self.pass_units: dict[Unit, None] = {}  # The units that passes run on, in order.
        self.event_count = 0
        self.add_visits()

    def add_visits(self) -> None:
        records, units = self.source.records, self.source.units
        first = records[0]
        assert isinstance(first, Execution)
        context, pass_unit, scc = Context(first), MODULE, MODULE
        make_unit_map = cache(lambda first_unit, unit: {first_unit: unit})
        for start, end in pairwise(self.list_segment_starts()):
            unit, items = units[start], tuple(records[start:end])
            if unit.kind == "cgscc" and unit is not scc:  # The analyses of `scc` have finished.
                outer = tuple(a for a in context.in_progress if a.kind == "module")
                context, scc = context._replace(in_progress=outer), unit
            is_same_function = unit.function and unit.function == pass_unit.function
            relation = Relation.SAME_FUNCTION if is_same_function else Relation.OTHER
            relation = Relation.SAME_UNIT if unit == pass_unit else relation
            # An Execution replaces the whole context.
            key = items if type(items[0]) is Execution else (items, unit.kind, context, relation)
            if segment := self.segments.get(key):
                unit_map = make_unit_map(segment.unit, unit)
            else:
                segment = SegmentBuilder(self, unit, context, relation).convert_records(items)
                self.segments[key], unit_map = segment, None
            if segment.events:
                self.visits.append(Visit(unit.function, segment.events, unit_map))
                self.line_numbers.visit_starts.append(start)
            context = segment.context
            if segment.has_execution:
                self.pass_units[pass_unit := unit] = None

    def list_segment_starts(self) -> list[int]:
        """Also cut before each loop adaptor: shorter segments repeat more often."""
        records, units = self.source.records, self.source.units
        cuts = {e for e in self.source.executions.values() if e.node.name == CANONICALIZATION[0]}
        is_new_unit = map(is_not, islice(units, 1, None), units, strict=False)
        starts = {0, len(records), *compress(count(1), is_new_unit)}
        return sorted(starts.union(compress(count(), map(cuts.__contains__, records))))

    def get_analysis(self, name: str, kind: str) -> Analysis:
        if (key := (class_name := normalize_class_name(name), kind)) not in self.analyses:
            if len(self.analyses) * len(self.attributor.run_counts) > MAX_PAIRS:
                raise make_limit_error(
                    "there are too many pairs of a pass and an analysis", MAX_PAIRS
                )
            decl = _STANDARD_BY_NAME.get(class_name)
            if not decl or decl.kind != kind:
                is_taken = name in STANDARD or any(
                    (class_name, k) in self.analyses for k in UNIT_LEVELS
                )
                decl = Pass(f"{name} on {kind}" if is_taken else name, kind=kind, analysis=True)
            node = self.tree.create_node(decl.replace(name=name))
            self.analyses[key] = Analysis(node, class_name, kind)
        return self.analyses[key]


class SegmentBuilder:
    def __init__(self, owner: EventBuilder, unit: Unit, context: Context, relation: Relation):
        self.owner, self.attributor, self.unit = owner, owner.attributor, unit
        self.execution, self.phase, self.relation = context.execution, context.phase, relation
        self.in_progress = [*context.in_progress]
        """The analyses that may still be running, outermost first."""
        self.proxy_causes = dict(context.proxy_causes)
        self.events: list[Event] = []
        self.requests: list[Event] = []  # The RUN events of those that most likely are.
        self.invalidations: list[tuple[Analysis, tuple[Candidate, ...]]] = []  # Consecutive ones.

    def convert_records(self, records: tuple[Record, ...]) -> Segment:
        offsets: list[int] = []
        for offset, record in enumerate(records):
            if isinstance(record, Action) and record.verb is Verb.ANALYSIS:
                self.start_analysis(self.get_analysis(record))
            else:
                self.finish_analyses(None)
                offsets += [offset - 1] * (len(self.events) - len(offsets))
                self.convert_record(record, islice(records, offset + 1, None))
            offsets += [offset] * (len(self.events) - len(offsets))
        self.finish_analyses(None)
        offsets += [len(records) - 1] * (len(self.events) - len(offsets))
        self.owner.line_numbers.record_offsets[id(self.events)] = offsets
        self.owner.event_count += len(self.events)
        if self.owner.event_count > MAX_SIMULATED_EVENTS:
            raise make_limit_error("the run has too many distinct events", MAX_SIMULATED_EVENTS)
        outer = tuple(a for a in self.in_progress if a.kind in ("module", "cgscc", MACHINE))
        context = Context(self.execution, self.phase, outer, tuple(self.proxy_causes.items()))
        return Segment(self.unit, self.events, context, Execution in map(type, records))

    def convert_record(self, record: Record, later: Iterable[Record]) -> None:
        match record:
            case Execution():
                self.start_pass(record)
            case Transition(kind, adaptor) if adaptor:
                self.events.append(
                    Event(kind, Cause.ADAPTOR, adaptor, self.unit, evidence=_INFERRED)
                )
            case Transition():
                node = self.execution.node
                self.events.append(
                    Event(Kind.FINISH, Cause.UNKNOWN, node, self.unit, evidence=_LOGGED)
                )
            case Loss():
                self.free_results(record)
            case Action():
                self.invalidate_result(self.get_analysis(record), later)

    def get_analysis(self, action: Action) -> Analysis:
        return self.owner.get_analysis(action.name, self.unit.kind)

    def add_event(
        self, kind: Kind, subject: Node, candidates: tuple[Candidate, ...], has_result: bool = True
    ) -> Event:
        """Add an event with the only candidate as its cause, or else with all of them."""
        unit, of = self.unit, self.unit if has_result else None
        if len(candidates) == 1:
            cause, by, via = candidates[0]
            event = Event(kind, cause, subject, unit, by, via, of, _LOGGED)
        else:
            by = None if self.execution.node.manages or not has_result else self.execution.node
            evidence = get_log_evidence(not candidates)
            event = Event(kind, Cause.UNKNOWN, subject, unit, by, (), of, evidence, "", candidates)
        self.events.append(event)
        return event

    def start_pass(self, execution: Execution) -> None:
        self.execution, self.phase, self.relation = execution, Phase.RUNNING, Relation.SAME_UNIT
        self.in_progress, self.invalidations, self.proxy_causes = [], [], {}
        if cause := execution.skip_cause:
            self.add_event(Kind.SKIP, execution.node, (Candidate(cause),), has_result=False)
        elif not execution.node.manages:
            causes = self.attributor.list_pass_causes(execution.node)
            self.add_event(Kind.RUN, execution.node, causes, has_result=False)

    def start_analysis(self, analysis: Analysis) -> None:
        """LLVM logs each request as it is made, so nested requests follow their requester."""
        query = Query(analysis, self.execution, self.relation, self.phase)
        requesters = self.attributor.list_requesters(query, self.in_progress)
        while self.in_progress and self.in_progress[-1].node not in requesters:
            self.in_progress.pop()
        self.in_progress.append(analysis)
        self.invalidations = []
        self.finish_analyses(requesters[0] if requesters else None)
        candidates = tuple(Candidate(Cause.NOT_CACHED, node) for node in requesters)
        self.requests.append(self.add_event(Kind.RUN, analysis.node, candidates))

    def finish_analyses(self, requester: Node | None) -> None:
        """Finish the analyses that are nested in `requester`, or else all of them."""
        while self.requests and self.requests[-1].subject is not requester:
            _, cause, node, unit, by, *_ = self.requests.pop()
            self.events.append(
                Event(Kind.FINISH, Cause.CACHED, node, unit, None, (), None, _LOGGED)
            )
            if cause is Cause.NOT_CACHED:
                self.events.append(
                    Event(Kind.SHARE, Cause.FIRST_USE, node, unit, by, (), unit, _LOGGED)
                )

    def invalidate_result(self, analysis: Analysis, later: Iterable[Record]) -> None:
        execution, attributor = self.execution, self.attributor
        if UNIT_LEVELS[analysis.kind] < UNIT_LEVELS[execution.node.decl.kind]:
            self.phase = Phase.RETURNED
        elif self.relation is Relation.SAME_UNIT:
            self.phase = max(self.phase, Phase.INVALIDATING)
        query = Query(analysis, execution, self.relation, self.phase)
        dependencies = self.invalidations
        if analysis.class_name == LOOP_PROXY:  # A later adaptor can add a newer dependency.
            dependencies = [*dependencies, *self.iter_later_invalidations(query, later)]
        causes = attributor.list_invalidation_causes(query, dependencies)
        if execution.outer_invalidations:
            outer = [self.owner.get_analysis(*key) for key in execution.outer_invalidations]
            causes += attributor.list_outer_causes(query, outer)
        self.in_progress = []
        self.invalidations.append((analysis, candidates := tuple(causes)))
        if "AnalysisManagerProxy<" in analysis.class_name:
            self.proxy_causes[analysis] = candidates
        self.mark_change(candidates)
        by = self.add_event(Kind.INVALIDATE, analysis.node, candidates).responsible
        self.add_event(Kind.FREE, analysis.node, (Candidate(Cause.INVALIDATED, by),))

    def iter_later_invalidations(
        self, query: Query, later: Iterable[Record]
    ) -> Iterator[tuple[Analysis, tuple[Candidate, ...]]]:
        for record in later:
            if not isinstance(record, Action) or record.verb is not Verb.INVALIDATE:
                return
            other = query._replace(analysis=self.get_analysis(record))
            causes = self.attributor.list_invalidation_causes(other, self.invalidations)
            yield other.analysis, tuple(causes)

    def mark_change(self, candidates: tuple[Candidate, ...]) -> None:
        """A pass that does not preserve a result has reported a change, unless it abandons it."""
        node = self.execution.node
        last = self.events[-1] if self.events else None
        is_own = candidates == (Candidate(Cause.NOT_PRESERVED, node),)
        if is_own and last and last.kind is Kind.FINISH and last.subject is node:
            evidence = get_log_evidence(get_pass_behaviour(node.name).abandons is not None)
            self.events[-1] = last._replace(cause=Cause.CHANGED, evidence=evidence)

    def free_results(self, loss: Loss) -> None:
        """A proxy that is lost without an invalidation was on a function that the pass deleted."""
        node = self.execution.node
        passes: list[Node | None] = [] if node.manages else [node]
        cause = Cause.MACHINE_FREED if node.name == FREE_MACHINE_FUNCTION else Cause.DELETED
        via: tuple[Node, ...] = ()
        if loss.proxy:
            proxy = next((a for a in self.proxy_causes if a.class_name == loss.proxy), None)
            if proxy:
                passes = [*dict.fromkeys(candidate.by for candidate in self.proxy_causes[proxy])]
            proxy = proxy or self.owner.get_analysis(loss.proxy, "function")
            cause, via = Cause.PROXY_LOST, (proxy.node,)
        if loss.is_printed:
            candidates = tuple(Candidate(cause, by) for by in passes)
            self.add_event(Kind.CLEAR, via[0] if via else node, candidates, has_result=False)
        candidates = tuple(Candidate(cause, by, via) for by in passes)
        for action in loss.results:
            self.add_event(Kind.FREE, self.get_analysis(action).node, candidates)
