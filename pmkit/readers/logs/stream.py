"""Parses a legacy log in chunks, and interns each sequence of records that functions share."""

import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, chain
from operator import attrgetter
from typing import NamedTuple

from pmkit.errors import MAX_FILE_BYTES, make_limit_error
from pmkit.readers.logs import catalog, lines
from pmkit.readers.logs.line_filter import filter_rows
from pmkit.readers.logs.lines import HEADER_KINDS, Line, LineKind, Record
from pmkit.readers.logs.normalize import split_rows
from pmkit.readers.logs.notes import UnparsedLines

_BOUNDARY = re.compile(r"\n[^\n\[]{0,40}(?:\[\d{4}-|0x\S+ +Executing Pass '|Running pass: )")


def align_chunks(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Split the text again where a run line starts. Yield each first line number and chunk."""
    number, text = 1, ""
    for chunk in chunks:
        if text and (boundary := _BOUNDARY.search(chunk)):
            yield number, (text := text + chunk[: boundary.start()])
            number, text = number + text.count("\n") + 1, chunk[boundary.start() + 1 :]
        elif len(text := text + chunk) > MAX_FILE_BYTES:
            raise make_limit_error("there are too many bytes between two run lines", MAX_FILE_BYTES)
    yield number, text


class Block(NamedTuple):
    """Consecutive records in one function, or one record outside any function."""

    records: tuple[Record, ...]
    unit_indices: tuple[int, ...]  # For each record, an index into `unit_names`.
    unit_names: tuple[str, ...]  # The function or outer unit, and then loops and regions.
    first_index: int  # How many run lines precede it in the log.

    @property
    def is_in_function(self) -> bool:
        return self.records[0].unit_kind in ("function", "loop", "region")


def get_distinct_records(blocks: Iterable[Block]) -> Iterable[Record]:
    interned = {id(block.records): block.records for block in blocks}
    return dict.fromkeys(chain.from_iterable(interned.values()))


@dataclass
class Section:
    """The lines of one top-level manager."""

    prelude: list[Line] = field(default_factory=list)
    """What Details prints during scheduling, or the tail of a record before the excerpt."""
    header: list[Line] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    entry_numbers: list[int] = field(default_factory=list)
    """The line number of each pass or manager in `header`."""


class SectionParser:
    def __init__(self) -> None:
        self.sections = [Section()]
        self.parse_record = cache(lines.parse_record)
        self.interned: dict[object, tuple[tuple[Record, ...], tuple[int, ...]]] = {}
        self.line_numbers = array("q")  # Of every run line.
        self.entry_numbers: deque[int] = deque()  # Of the structure lines that are not yet parsed.
        self.first_index = self.headless_count = 0
        # The open block.
        self.function: str | None = None
        self.records: list[Record] = []
        self.unit_indices: list[int] = []
        self.inner_units: dict[tuple[str, str], int] = {}

    def parse_chunk(self, text: str, first_number: int, unparsed: UnparsedLines) -> None:
        # Most chunks of a large log are unmodified run lines, which need no normalization.
        records, names = self.split_records(text := lines.collapse_call_graph_nodes(text))
        if any(record.has_header for record in set(records)):
            rows = split_rows(text, first_number, catalog.get_passes())
            accepted, rejected = filter_rows(rows)
            unparsed.add_rows(rows, rejected)
            records, names = self.split_records("\n".join(line for _, line in accepted))
            numbers = (number for number, line in accepted if line)
            for record in records:
                if record.head:
                    self.line_numbers.append(next(numbers))
                for line, number in zip(record.tail, numbers, strict=False):
                    if line.kind is LineKind.ENTRY:
                        self.entry_numbers.append(number)
        else:
            counts = map(attrgetter("line_count"), records[:-1])
            self.line_numbers.extend([*accumulate(counts, initial=first_number)][1:])
        for record, name in zip(records, names, strict=True):
            if record.has_header:
                self.start_section(record, name)
            elif name == self.function and record.unit_kind == "function":  # The hot path.
                self.records.append(record)
                self.unit_indices.append(0)
            else:
                self.add_record(record, name)

    def list_sections(self) -> list[Section]:
        self.flush_block()
        return [section for section in self.sections if section.header or section.blocks]

    def split_records(self, text: str) -> tuple[list[Record], list[str]]:
        parts = ["", "", *lines.RUN_LINE.split(f"\n{text}\n")]
        parts[-1] = parts[-1][:-1]  # Otherwise the last record differs from all that equal it.
        return list(map(self.parse_record, parts[::3], parts[2::3], strict=False)), parts[1::3]

    def add_record(self, record: Record, name: str) -> None:
        """A record without a unit kind has only Details lines: its run line is missing."""
        section, kind, index = self.sections[-1], record.unit_kind, 0
        if kind in ("loop", "region"):
            index = self.inner_units.setdefault((kind, name), len(self.inner_units) + 1)
        elif kind == "function":
            if self.function not in (None, name):
                self.flush_block()
            self.function = name
        elif not kind and not (record.tail and (self.records or section.blocks or section.header)):
            section.prelude += record.tail
            return
        elif kind or not self.records:
            self.flush_block()
            section.blocks.append(Block((record,), (0,), (name,), self.first_index))
            self.first_index += bool(kind)
            return
        self.headless_count += not kind
        self.records.append(record)
        self.unit_indices.append(index)

    def flush_block(self) -> None:
        if self.records:
            shape = tuple(self.records), tuple(self.unit_indices)
            names = (self.function or "", *(name for _, name in self.inner_units))
            self.sections[-1].blocks.append(
                Block(*self.interned.setdefault(shape, shape), names, self.first_index)
            )
            self.first_index += len(self.records) - self.headless_count
            self.headless_count = 0
        self.function, self.records, self.unit_indices, self.inner_units = None, [], [], {}

    def start_section(self, record: Record, name: str) -> None:
        """Split `record.tail` where the scheduling or the structure of the next manager starts."""
        head, tail = record.head, record.tail
        start = next(index for index, line in enumerate(tail) if line.kind in HEADER_KINDS)
        running_name = head.name if head and head.kind is not LineKind.FREEING else None
        while start and (line := tail[start - 1]).kind is LineKind.NOT_PRESERVING:
            if line.name == running_name:
                break
            start -= 1
        self.add_record(Record(head, tail[:start], record.address), name)
        self.flush_block()
        section = self.sections[-1]
        for line in tail[start:]:
            if section.blocks or (section.header and starts_manager(line, section.header[-1])):
                self.sections.append(section := Section())
            (section.header if line.kind in HEADER_KINDS else section.prelude).append(line)
            if line.kind is LineKind.ENTRY:
                section.entry_numbers.append(self.entry_numbers.popleft())


def starts_manager(line: Line, previous: Line) -> bool:
    """Return whether `line` belongs to a different top-level manager than `previous`."""
    if line.kind is LineKind.ENTRY:
        is_first = not line.indent or lines.MANAGED_KINDS.get(line.name) == "module"
        return is_first and previous.indent > 0
    return line.kind is not LineKind.LAST_USE
