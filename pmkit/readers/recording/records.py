"""Queries on the records of a recording. They filter whole columns, without a loop in Python."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count

from pmkit.model.program import MODULE, Unit
from pmkit.readers.logs.lines import escape_name
from pmkit.readers.recording.format import END, RECORD, REPORTED, Record, RecordedUnit, Recording

WORD_COUNT = RECORD.size // 4
SUBJECT, UNIT, DETAIL, SECONDS = range(1, WORD_COUNT)
"""The positions of the 32-bit fields of a record."""


class Records:
    def __init__(self, recording: Recording) -> None:
        self.recording, self.data = recording, recording.record_data
        self.opcodes = self.data[:: RECORD.size]
        self._found_ends: dict[int, tuple[int, int]] = {}

    def __getitem__(self, index: int) -> Record:
        return RECORD.unpack_from(self.data, index * RECORD.size)

    def get_column(self, field: int) -> Sequence[int]:
        return memoryview(self.data).cast("I")[field::WORD_COUNT]

    def make_mask(self, *opcodes: int, reported_ends: bool = False) -> bytes:
        """Return a byte for each record: whether it has one of `opcodes`, or is a reported END."""
        mask = _translate_bytes(self.opcodes, opcodes)
        if not reported_ends:
            return mask
        reported = {flags for flags in range(256) if flags & REPORTED}
        flag_mask = _translate_bytes(self.data[2 :: RECORD.size], reported)
        ends = int.from_bytes(self.make_mask(END)) & int.from_bytes(flag_mask)
        return (int.from_bytes(mask) | ends).to_bytes(len(mask))

    def select(self, *opcodes: int, reported_ends: bool = False) -> Iterable[tuple[int, Record]]:
        """Return the index and the record for each set byte of `make_mask`."""
        mask = self.make_mask(*opcodes, reported_ends=reported_ends)
        if 8 * mask.count(1) < len(mask):
            return ((index, self[index]) for index in compress(count(), mask))
        return compress(enumerate(self.recording.iter_records()), mask)

    def select_fields(self, opcode: int, *fields: int) -> Iterator[tuple[int, ...]]:
        mask = self.make_mask(opcode)
        return zip(*(compress(self.get_column(field), mask) for field in fields), strict=True)

    def find_end(self, row: int, start: int) -> int:
        """Return the index of the first END of `row` from `start` on, or -1 if LLVM stopped."""
        previous_start, index = self._found_ends.get(row, (start + 1, 0))
        if previous_start > start or 0 <= index < start:
            index = self.opcodes.find(END, start)
            while index >= 0 and self[index][2] != row:
                index = self.opcodes.find(END, index + 1)
            self._found_ends[row] = start, index
        return index

    def iter_earlier_ends(self, index: int) -> Iterator[Record]:
        while (index := self.opcodes.rfind(END, 0, index)) >= 0:
            yield self[index]

    @cached_property
    def units(self) -> list[Unit]:
        """The unit for each row of the table. As in LLVM's logs, a name identifies a unit."""
        rows, is_legacy = self.recording.units, self.recording.header.manager == "legacy"

        def convert_unit(index: int, row: RecordedUnit) -> Unit:
            names = [
                escape_name(rows[i].name or f"<unnamed {i}>") for i in row.functions or [index]
            ]
            if row.kind == "cgscc":
                return Unit("cgscc", f"({', '.join(names)})")
            if row.kind == "loop":
                is_named = row.name and not row.name.startswith("<")
                name = escape_name(row.name) if is_named else f"%unnamed{index}"
                return Unit("loop", name, names[0])
            kind = "function" if is_legacy else row.kind
            return Unit(kind, names[0], names[0]) if index else MODULE

        return [convert_unit(index, row) for index, row in enumerate(rows)]

    @cached_property
    def canonical_units(self) -> list[int]:
        """For each row of the table, the last row with an equal unit."""
        indices = {unit: index for index, unit in enumerate(self.units)}
        return [indices[unit] for unit in self.units]


def _translate_bytes(data: bytes, selected: Container[int]) -> bytes:
    return data.translate(bytes(value in selected for value in range(256)))
