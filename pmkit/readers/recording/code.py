"""The IR of the functions that were chosen for recording, as `trace.ir`."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pmkit.ir.history import Change, History, StaleResult
from pmkit.ir.printed import CFG_RESULTS, PrintedCfg, parse_function
from pmkit.ir.program import Program
from pmkit.model.passes import MACHINE
from pmkit.readers.recording.events import EventBuilder
from pmkit.readers.recording.format import (
    BREAK_FLAGS,
    CHANGE,
    REPORTED,
    SNAPSHOT,
    Snapshot,
)
from pmkit.readers.recording.measurements import Violation
from pmkit.trace.causes import Cause

_RESULTS_BY_FLAG = {flag: key for key, flag in BREAK_FLAGS.items()}

type Versions = Mapping[str, Sequence[tuple[int, Snapshot]]]
"""For each function, its snapshots with the indices of their records."""


class RecordedProgram(Program):
    """The functions as they are after the record `index`. Each is parsed when it is looked up."""

    def __init__(self, versions: Versions, index: int) -> None:
        self._versions, self._index = versions, index

    @property
    def _outcome(self) -> tuple[None, str]:
        return None, ""

    def __getitem__(self, name: str) -> PrintedCfg:
        versions = self._versions[name]
        position = bisect_right(versions, self._index, key=lambda version: version[0])
        return parse_function(name, *versions[max(position - 1, 0)][1])

    def __contains__(self, name: object) -> bool:
        return name in self._versions

    def __iter__(self) -> Iterator[str]:
        return iter(self._versions)

    def __len__(self) -> int:
        return len(self._versions)

    def __repr__(self) -> str:
        return "\n".join(self[name].text.strip("\n") for name in self)


class RecordedHistory(History):
    """`changes` has only the runs that changed one of the chosen functions."""

    def __init__(self, builder: EventBuilder) -> None:
        self._builder, records, nodes = builder, builder.records, builder.nodes
        rows = [
            (nodes[i].key, row) for i, row in enumerate(builder.structure.rows) if row.break_flag
        ]
        self._results = {
            key: (_RESULTS_BY_FLAG[r.break_flag], r.kind == MACHINE) for key, r in rows
        }
        self._snapshots: dict[int, list[tuple[int, Snapshot]]] = defaultdict(list)
        """By unit. Around a violation in a function that was not chosen, they have no text."""
        versions: dict[str, list[tuple[int, Snapshot]]] = {}
        super().__init__(RecordedProgram(versions, 0))
        latest_changes: dict[int, tuple[int, int]] = {}  # By unit: the row and the flags.
        for index, (opcode, flags, row, unit, detail, _) in records.select(CHANGE, SNAPSHOT):
            if opcode == CHANGE:
                latest_changes[unit] = row, flags
            elif (snapshot := records.recording.snapshots[detail]).blocks:
                self._snapshots[unit].append((index, snapshot))
                if not snapshot.text:
                    continue
                if (name := records.units[unit].function) in versions:
                    row, flags = latest_changes.get(unit, (0, 0))
                    self.changes.append(self._make_change(versions, index, row, unit, flags))
                versions.setdefault(name, []).append((index, snapshot))
        self.changes.sort(key=lambda change: change.step)
        for violation in builder.measurements.violations:
            if records.units[violation.unit_index].function in versions:
                evidence = self.find_evidence(violation)
                self.lies += [evidence] if isinstance(evidence, StaleResult) else []

    def _make_change(
        self, versions: Versions, index: int, row: int, unit: int, flags: int
    ) -> Change:
        """Return the change by `row` that resulted in the snapshot of the record `index`."""
        builder, function = self._builder, self._builder.records.units[unit]
        end = builder.records.find_end(row, index) if row else -1
        step = min(builder.get_step(other) for other in (index, end) if other >= 0)
        before, after = (RecordedProgram(versions, other) for other in (index - 1, index))
        usage = bool(flags & REPORTED), frozenset[str](), frozenset[str]()
        return Change(
            step, builder.nodes[row], function, before, after, (function.function,), *usage
        )

    def find_evidence(self, violation: Violation) -> Change | StaleResult | None:
        """Return the change of `violation`, with the result that it broke if that can be drawn."""
        index, cause, row, unit, analysis = violation
        builder, snapshots = self._builder, self._snapshots[unit]
        end = builder.records.find_end(row, index)
        position = bisect_right(snapshots, max(index, end), key=lambda version: version[0])
        if position < 2:
            return None
        name = builder.records.units[unit].function
        versions = {name: snapshots[position - 2 : position]}
        flags = REPORTED * (cause in (Cause.FALSE_CLAIM, Cause.FALSE_CFG_CLAIM))
        change = self._make_change(versions, versions[name][1][0], row, unit, flags)
        if not analysis or analysis.key not in self._results:
            return change
        compute, after = CFG_RESULTS[kind := self.get_result_kind(analysis.key)], change.after[name]
        cached, true = compute(change.before[name].match_names(after)), compute(after)
        if cached == true:  # The pass has updated the result wrongly.
            return change
        return StaleResult(
            builder.get_step(index), change, analysis, change.unit, cached, true, kind
        )

    def get_result_kind(self, analysis: str) -> str:
        return self._results[analysis][0] if analysis in self._results else analysis

    def value_at(self, step: int, analysis: str, function: str = "") -> Any:
        """Return the correct value of `analysis` at `step`, if it follows from the CFG."""
        if analysis not in self._results or function not in (program := self.program_at(step)):
            return None
        (kind, is_machine), cfg = self._results[analysis], program[function]
        is_same_level = isinstance(cfg, PrintedCfg) and cfg.is_machine == is_machine
        return CFG_RESULTS[kind](cfg) if is_same_level else None

    def __repr__(self) -> str:
        return "\n".join(f"'{c.by.name}' changes {c.unit}." for c in self.changes) or "No change."
