"""Collects events into visits, so that the events of equivalent functions are stored once."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from pmkit.errors import MAX_SIMULATED_EVENTS, make_limit_error
from pmkit.model.program import Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.schedule import Node


class Visit(NamedTuple):
    """Consecutive events in one function, or outside all of them (`function` is empty).

    A repeated visit shares `events` with an earlier one, whose units `unit_map` maps to its own.
    """

    function: str
    events: list[Event]
    unit_map: Mapping[Unit, Unit] | None = None

    def get_event(self, index: int) -> Event:
        event = self.events[index]
        return event.rename_units(self.unit_map) if self.unit_map else event

    def iter_events(self) -> Iterator[Event]:
        return map(self.get_event, range(len(self.events)))


class FatalFault(BaseException):
    """LLVM would crash or hang here. A body's `except Exception` does not catch this."""


class Recorder:
    def __init__(self) -> None:
        self.visits: list[Visit] = []
        self._pending: list[Event] = []
        self._stored_count = 0
        self.emit = self._pending.append

    @property
    def step_count(self) -> int:
        """The index of the next step, if no visit is repeated."""
        return self._stored_count + len(self._pending)

    def emit_fatal_fault(
        self, cause: Cause, subject: Node, unit: Unit, by: Node | None, *via: Node, detail: str = ""
    ) -> FatalFault:
        """Record the last event of the trace, and return the exception for the caller to raise."""
        self.emit(Event(Kind.FAULT, cause, subject, unit, by, via, detail=detail))
        return FatalFault()

    def end_visit(self) -> int:
        """End the current visit, and return the index of the next one."""
        self._stored_count += len(self._pending)
        if self._stored_count > MAX_SIMULATED_EVENTS:
            raise make_limit_error("the run has too many distinct events", MAX_SIMULATED_EVENTS)
        for function, events in groupby(self._pending, lambda event: event.unit.function):
            self.visits.append(Visit(function, list(events)))
        self._pending.clear()
        return len(self.visits)

    def repeat_visits(
        self, visits: list[Visit], function: str, unit_map: Mapping[Unit, Unit]
    ) -> None:
        self.end_visit()
        self.visits += [Visit(function, visit.events, unit_map) for visit in visits]
