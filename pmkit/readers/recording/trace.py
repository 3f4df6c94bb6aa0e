"""The trace of a recording. Its pipeline, events and code are each built on first use."""

__lazy_modules__ = [
    "pmkit.readers.crashes.parser",
    "pmkit.readers.recording.code",
    "pmkit.readers.recording.events",
]

from collections.abc import Iterable
from copy import replace
from functools import cached_property
from itertools import compress

from pmkit.errors import make_name_error
from pmkit.model.pipeline import Pipeline
from pmkit.readers.crashes.parser import parse_crash
from pmkit.readers.recording.code import RecordedHistory
from pmkit.readers.recording.events import EventBuilder
from pmkit.readers.recording.format import RECORD, Recording
from pmkit.readers.recording.measurements import Measurements
from pmkit.readers.recording.records import UNIT, Records
from pmkit.trace.crash import Crash
from pmkit.trace.evidence import Evidence
from pmkit.trace.excerpt import is_unit_selected
from pmkit.trace.recorder import Visit
from pmkit.trace.trace import Trace


class RecordedTrace(Trace):
    from_log, source_noun, evidence = True, "recording", Evidence.MEASURED

    def __init__(self, recording: Recording) -> None:
        self.recording, self.measurements = recording, Measurements(Records(recording))
        self.schedule, self.stopped = self.measurements.structure.schedule, False
        if (outcome := recording.header.outcome) != "complete":
            verb = "crashed" if outcome == "crashed" else "was interrupted"
            self.notes = [f"LLVM {verb}, so the recording is incomplete."]
            self.crash = self._read_crash()

    def _read_crash(self) -> Crash:
        """The recording knows which pass was running, whatever LLVM printed."""
        header, units = self.recording.header, self.measurements.records.units
        crash = parse_crash(header.message, "", 1)._replace(is_legacy=header.manager == "legacy")
        if header.outcome == "interrupted":
            crash = Crash("interrupted", "", 1)
        rows = self.recording.passes
        for row, unit in header.stack:
            if rows[row].role != "manager":
                crash = crash._replace(passes=(rows[row].name,), unit=str(units[unit]))
        return crash._replace(origin="recording")

    @cached_property
    def pipeline(self) -> Pipeline:  # type: ignore[override]
        return self.measurements.structure.build_pipeline()

    @cached_property
    def _builder(self) -> EventBuilder:
        _ = self.pipeline  # It completes the declarations of the nodes.
        return EventBuilder(self.measurements)

    @cached_property
    def visits(self) -> list[Visit]:  # type: ignore[override]
        return self._builder.visits

    @cached_property
    def history(self) -> RecordedHistory:
        return RecordedHistory(self._builder)

    @cached_property
    def ir(self) -> RecordedHistory | None:  # type: ignore[override]
        return self.history if self.history.before else None

    @property
    def is_faulty(self) -> bool:
        return bool(self.crash) or any(each.is_error for each in self.measurements.violations)

    def get_step(self, record_index: int) -> int:
        return self._builder.get_step(record_index)

    def select_functions(self, names: str | Iterable[str]) -> RecordedTrace:
        """Return the recording of the functions `names`, their SCCs and the module."""
        records = self.measurements.records
        selected = {*([names] if isinstance(names, str) else names)}
        known = {unit.function for unit in records.units} - {""}
        if unknown := selected - known:
            raise make_name_error("function", min(unknown), sorted(known))
        is_selected = [is_unit_selected(unit, selected) for unit in records.units]
        mask = map(is_selected.__getitem__, records.get_column(UNIT))
        starts = compress(range(0, len(records.data), RECORD.size), mask)
        data = b"".join(records.data[start : start + RECORD.size] for start in starts)
        return RecordedTrace(replace(self.recording, record_data=data))
