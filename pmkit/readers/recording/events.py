"""Converts records to the events that an engine would record.

Consecutive records on one unit form a segment. Each distinct segment is converted once, and its
repetitions on other units share the events.
"""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import compress, count, islice, pairwise
from operator import is_not
from typing import NamedTuple

from pmkit.errors import MAX_SIMULATED_EVENTS, check_limit
from pmkit.model.program import MODULE, Unit
from pmkit.readers.recording.format import (
    BEGIN,
    CFG_CHANGED,
    COMPUTE,
    COMPUTED,
    END,
    EQUAL,
    FREE,
    HITS,
    INVALIDATE,
    IR_CHANGED,
    RECORD,
    REPORTED,
    SKIP,
    Record,
)
from pmkit.readers.recording.legacy import LegacyStructure
from pmkit.readers.recording.measurements import Measurements
from pmkit.readers.recording.records import SECONDS, SUBJECT, UNIT, WORD_COUNT
from pmkit.trace.causes import Cause
from pmkit.trace.events import Candidate, Event, Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.recorder import Visit
from pmkit.trace.schedule import Node

CUT_INTERVAL = 8
"""A segment also ends before every pass with a multiple of this row: short ones repeat more."""


class Segment(NamedTuple):
    unit: Unit
    events: list[Event]
    offsets: list[int]
    """For each record, the index of its first event, or of the next event if it has none."""


class EventBuilder:
    def __init__(self, measurements: Measurements) -> None:
        self.measurements, self.structure = measurements, measurements.structure
        self.records, self.nodes = measurements.records, measurements.nodes
        self.is_legacy = isinstance(self.structure, LegacyStructure)
        self.causes = self.collect_causes()
        self.visits = [*self.structure.scheduling]
        if immutables := self.structure.schedule.immutables:
            start = Kind.INITIALIZE, Cause.IMMUTABLE
            self.visits.append(Visit("", [_make_event(*start, n, MODULE) for n in immutables]))
        # For each segment: its first record, its first step, and its offsets.
        self.positions: list[tuple[int, int, list[int]]] = []
        self.add_segments()

    def collect_causes(self) -> dict[int, Candidate]:
        """Return what the event of a record needs to know of the other records, by its index."""
        get_cause = self.measurements.attributor.get_cause
        ends = self.records.select(INVALIDATE, FREE)
        causes = {index: get_cause(index, record) for index, record in ends}
        for violation in self.measurements.violations:
            by = self.nodes[violation.pass_row]
            causes[violation.record_index] = Candidate(violation.cause, by)
        return causes

    def add_segments(self) -> None:
        records, units = self.records, self.records.units
        canonical = [units[index] for index in records.canonical_units]
        record_units = [*map(canonical.__getitem__, records.get_column(UNIT))]
        is_new_unit = map(is_not, islice(record_units, 1, None), record_units, strict=False)
        starts = {0, len(record_units), *compress(count(1), is_new_unit)}
        begins = compress(enumerate(records.get_column(SUBJECT)), records.make_mask(BEGIN))
        starts.update(index for index, row in begins if not row % CUT_INTERVAL)
        signatures, map_units = self.make_signatures(), cache(_map_units)
        segments: dict[Hashable, Segment] = {}
        step, event_count = sum(len(visit.events) for visit in self.visits), 0
        for start, stop in pairwise(sorted(starts)):
            unit, unit_map = record_units[start], None
            key = unit.kind, signatures[start * RECORD.size : stop * RECORD.size]
            if segment := segments.get(key):
                unit_map = map_units(segment.unit, unit)
            else:
                segment = segments[key] = self.convert_segment(start, stop, unit)
                event_count += len(segment.events)
                check_limit(event_count, MAX_SIMULATED_EVENTS, "it has too many distinct events")
            self.positions.append((start, step, segment.offsets))
            self.visits += [Visit(unit.function, segment.events, unit_map)] * bool(segment.events)
            step += len(segment.events)

    def make_signatures(self) -> bytes:
        """Return the records without their units, and with their causes in place of their times."""
        words = array("I", self.records.data)
        cause_ids = defaultdict[Candidate, int](count(1).__next__)
        zeros = array("I", [0]) * len(self.records.opcodes)
        words[UNIT::WORD_COUNT] = words[SECONDS::WORD_COUNT] = zeros
        for index, cause in self.causes.items():
            words[index * WORD_COUNT + SECONDS] = cause_ids[cause]
        return words.tobytes()

    def get_step(self, record_index: int) -> int:
        position = bisect_right(self.positions, record_index, key=lambda position: position[0])
        start, step, offsets = self.positions[position - 1]
        return step + offsets[record_index - start]

    def convert_segment(self, start: int, stop: int, unit: Unit) -> Segment:
        """The effects of a pass precede its END, and are moved after its FINISH."""
        order: list[int] = []
        for index in range(start, stop):
            position = len(order)
            if self.records.opcodes[index] == END:
                while position and self.records.opcodes[order[position - 1]] >= INVALIDATE:
                    position -= 1
            order.insert(position, index)
        segment = Segment(unit, [], [0] * len(order))
        for index in order:
            segment.offsets[index - start] = len(segment.events)
            segment.events.extend(self.convert_record(index, self.records[index], unit))
        return segment

    def convert_record(self, index: int, record: Record, unit: Unit) -> Iterator[Event]:
        opcode, flags, row, _, detail, _ = record
        node = self.nodes[row]
        if opcode == HITS:
            for other, _ in self.records.recording.hit_sets[detail]:
                result = self.nodes[other]
                yield _make_event(Kind.SHARE, self.get_hit_cause(node, result), result, unit, node)
        elif cause := self.causes.get(index):
            yield from self.convert_effect(opcode, node, unit, cause)
        elif row in self.structure.hidden_rows:
            return
        elif opcode in (BEGIN, COMPUTE):
            yield self.make_run(opcode, node, unit, detail)
        elif opcode == SKIP:
            yield _make_event(Kind.SKIP, Cause.OPTNONE, node, unit)._replace(of=None)
        elif opcode == COMPUTED and (flags & EQUAL or not self.is_legacy):
            yield _make_event(
                Kind.FINISH, Cause.REDUNDANT if flags & EQUAL else Cause.CACHED, node, unit
            )
            if not self.is_legacy:
                yield _make_event(Kind.SHARE, Cause.FIRST_USE, node, unit, self.nodes[detail])
        elif opcode in (END, COMPUTED):
            yield self.make_finish(node, unit, flags)

    def make_run(self, opcode: int, node: Node, unit: Unit, requester_row: int) -> Event:
        by, cause = node.required_by, node.reason
        if not self.is_legacy and opcode == COMPUTE:
            by, cause = self.nodes[requester_row], Cause.NOT_CACHED
        elif not self.is_legacy:
            by, cause = None, Cause.ADAPTOR if node.manages else Cause.CANONICAL if by else cause
        event = _make_event(Kind.RUN, cause, node, unit, by)
        has_result = opcode == COMPUTE or (self.is_legacy and not node.manages)
        return event if has_result else event._replace(of=None)

    def make_finish(self, node: Node, unit: Unit, flags: int) -> Event:
        cause, text = Cause.CHANGED if flags & REPORTED else Cause.UNCHANGED, ""
        if node.is_adaptor:
            cause = Cause.ADAPTOR
        elif flags & REPORTED and not node.manages and not node.children:
            if flags & IR_CHANGED:
                text = ", including the CFG" if flags & CFG_CHANGED else ", but not the CFG"
            else:
                text = ", although the IR is the same"
        return Event(Kind.FINISH, cause, node, unit, evidence=Evidence.MEASURED, detail=text)

    def get_hit_cause(self, user: Node, result: Node) -> Cause:
        if not self.is_legacy:
            return Cause.CACHED
        if result.key in user.decl.required:
            return Cause.FIRST_USE if result.required_by is user else Cause.REQUIRED
        return Cause.USED if result.key in user.decl.uses else Cause.UNDECLARED_USE

    def convert_effect(
        self, opcode: int, node: Node, unit: Unit, effect: Candidate
    ) -> Iterator[Event]:
        cause, by, via = effect
        if opcode == FREE:
            cause = Cause.IMMUTABLE if node.decl.kind == "immutable" else cause
            yield _make_event(Kind.FREE, cause, node, unit, by, via)
        elif opcode == INVALIDATE:
            yield _make_event(Kind.INVALIDATE, cause, node, unit, by, via)
            if not self.is_legacy:
                yield _make_event(Kind.FREE, Cause.INVALIDATED, node, unit, by)
        elif cause is Cause.FALSE_CLAIM:
            yield _make_event(Kind.STALE, Cause.BROKEN, node, unit, by)
            yield _make_event(Kind.FAULT, cause, node, unit, by)
        else:
            yield Event(Kind.FAULT, cause, node, unit, evidence=Evidence.MEASURED)


def _make_event(
    kind: Kind,
    cause: Cause,
    node: Node,
    unit: Unit,
    by: Node | None = None,
    via: tuple[Node, ...] = (),
) -> Event:
    """Return an event about the result of `node` that is visible from `unit`."""
    of = unit
    if node.decl.kind in ("module", "immutable"):
        of = MODULE
    elif node.decl.kind == "function" and unit.function:
        of = _get_function_unit(unit)
    return Event(kind, cause, node, unit, by, via, of, Evidence.MEASURED)


def _get_function_unit(unit: Unit) -> Unit:
    return unit if unit.kind == "function" else Unit("function", unit.function, unit.function)


def _map_units(old: Unit, new: Unit) -> dict[Unit, Unit]:
    return {_get_function_unit(old): _get_function_unit(new), old: new}
