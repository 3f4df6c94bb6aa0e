"""Separates interleaved legacy runs by the address of the manager that each run line has."""

from collections.abc import Iterator, Sequence
from copy import replace
from itertools import groupby, pairwise
from typing import NamedTuple

from pmkit.engines.legacy.managers import MANAGERS
from pmkit.errors import make_limit_error
from pmkit.readers.logs.interleaving import make_interleaving_error
from pmkit.readers.logs.lines import MANAGED_KINDS, Line, LineKind, Record
from pmkit.readers.logs.stream import Block, Section, SectionParser, starts_manager

ROOT_INDENT = 3
PROXIMITY_RATIO = 64
"""How much nearer to one parent than to any other a manager must be in memory to be its child."""
MAX_RUNS = 1000

_TOP_POSITIONS = {("module", ROOT_INDENT), ("function", ROOT_INDENT), ("function", ROOT_INDENT + 2)}
"""Within one run, a manager at such a unit kind and indentation never resumes after another."""
_MANAGED_KINDS = {decl.name: kind for kind, decl in MANAGERS.items()}


class SeparatedRun(NamedTuple):
    blocks: list[Block]
    dump_count: int  # How many structures were printed before its first line.
    notes: list[str]
    line_numbers: Sequence[int]  # Of its run lines.


def reject_interleaved_dumps(sections: list[Section]) -> None:
    """A structure is interleaved if it lacks passes of its arguments, which a later one has."""
    deficit = 0
    dumps = list(_iter_dumps(sections))
    for index, dump in enumerate(dumps):
        own_deficit = _count_missing_passes(dump.header)
        has_both = own_deficit > 0 and index + 1 < len(dumps) and not dump.blocks
        if deficit and own_deficit < 0 and (deficit := deficit + own_deficit) <= 0:
            raise make_interleaving_error("the lines of two structures are mixed")
        deficit += own_deficit if has_both else 0


def _count_missing_passes(header: list[Line]) -> int:
    arguments = (line.name.split() for line in header if line.kind is LineKind.ARGUMENTS)
    entries = (line for line in header if line.kind is LineKind.ENTRY)
    return sum(map(len, arguments)) - sum(line.name not in MANAGED_KINDS for line in entries)


def _iter_dumps(sections: list[Section]) -> Iterator[Section]:
    """Rejoin each structure that the lines of another run have split."""
    dump = None
    for section in (section for section in sections if section.header):
        if dump and not starts_manager(section.header[0], dump.header[-1]):
            dump.header += section.header
            dump.entry_numbers += section.entry_numbers
            continue
        if dump:
            yield dump
        dump = Section(section.prelude, [*section.header], section.blocks, [*section.entry_numbers])
    yield from [dump] if dump else []


def is_interleaved(sections: list[Section]) -> bool:
    for previous, section in pairwise([Section(), *sections]):
        follows_dump = not previous.blocks and any(
            MANAGED_KINDS.get(line.name) == "module" for line in previous.header
        )
        if _continues_run(previous, section) or _has_several_runs(section.blocks, follows_dump):
            return True
    return False


def _continues_run(previous: Section, section: Section) -> bool:
    """Return whether a manager of `previous` continues after the structure of `section`."""
    if not (previous.blocks and section.blocks):
        return False
    first = section.blocks[0].records[0]
    if not first.head or (first.head.kind, first.head.indent) == (LineKind.EXECUTING, ROOT_INDENT):
        return False  # A new manager may have the address of a destroyed one.
    records = (record for block in previous.blocks for record in block.records)
    return bool(first.address) and any(record.address == first.address for record in records)


def _has_several_runs(blocks: list[Block], follows_dump: bool) -> bool:
    current: dict[tuple[str, int], int] = {}
    finished: set[int] = set()
    visits: set[tuple[int, str]] = set()
    module_names: list[str] = []
    top_managers: dict[int, list[tuple[tuple[str, int], int, bool]]] = {}
    for records, _, (name, *_), _ in blocks:
        if records[0].unit_kind == "module":
            module_names.append(name)
        if id(records) not in top_managers:
            top_managers[id(records)] = [key for key, _ in groupby(_iter_top_managers(records))]
        for position, address, visits_once in top_managers[id(records)]:
            if (previous := current.setdefault(position, address)) != address:
                if address in finished or position[0] == "module":
                    return True
                finished.add(previous)
                current[position] = address
            if visits_once and name:
                if (address, name) in visits:
                    return True
                visits.add((address, name))
    names = [name for name, _ in groupby(module_names)]
    return len(names) > 1 if follows_dump else len(names) > len({*names}) + 1 == 3


def _iter_top_managers(records: tuple[Record, ...]) -> Iterator[tuple[tuple[str, int], int, bool]]:
    """Yield each manager's position and address, and whether it visits a function only once."""
    for record in dict.fromkeys(records):
        head = record.head if record.address else None
        if head and (position := (head.operand, head.indent)) in _TOP_POSITIONS:
            is_pass = head.name != MANAGERS["function"].name  # Else an SCC may be revisited.
            yield position, record.address, is_pass and head.indent > ROOT_INDENT


class _Run:
    def __init__(self, dump_count: int) -> None:
        self.parser, self.dump_count = SectionParser(), dump_count
        self.stack: list[int] = []  # The addresses of the running managers.
        self.last_line: Line | None = None
        self.module_name: str | None = None
        self.uses_proximity = False

    def awaits_manager(self, head: Line) -> bool:
        """Return whether `head` can be the first line of a manager that `last_line` starts."""
        if not (last := self.last_line) or not last.kind is head.kind is LineKind.EXECUTING:
            return False
        if kind := _MANAGED_KINDS.get(last.name):
            return kind == head.operand and head.indent == last.indent + 2
        return (last.operand, head.operand, head.indent) == ("module", "function", ROOT_INDENT)

    def add_record(self, record: Record, head: Line, name: str) -> None:
        if record.address in self.stack:
            del self.stack[self.stack.index(record.address) + 1 :]
        else:
            self.stack.append(record.address)
        self.last_line = head
        if head.operand == "module":
            self.module_name = name
        self.parser.add_record(record, name)


def separate_runs(
    sections: list[Section], line_numbers: Sequence[int]
) -> tuple[list[Section], list[SeparatedRun]]:
    """Return the structures without their runs, and the runs."""
    runs: list[_Run] = []
    owners: dict[int, _Run] = {}
    dump_count, last_line = 0, None
    for section in sections:
        if section.header:
            dump_count += not last_line or starts_manager(section.header[0], last_line)
            last_line = section.header[-1]
        for block in section.blocks:
            pairs = zip(block.records, block.unit_indices, strict=True)
            for line_index, (record, index) in enumerate(pairs, block.first_index):
                if record.tail:
                    reason = "the lines that -debug-pass=Details adds do not name their manager"
                    raise make_interleaving_error(reason)
                if not (record.address and (head := record.head)):
                    raise make_interleaving_error("the lines lack their managers' addresses")
                name, owner = block.unit_names[index], owners.get(record.address)
                if not (run := _find_run(runs, owner, record.address, head, name)):
                    runs.append(run := _Run(dump_count))
                    if len(runs) > MAX_RUNS:
                        raise make_limit_error("too many runs are interleaved", MAX_RUNS)
                owners[record.address] = run
                run.add_record(record, head, name)
                run.parser.line_numbers.append(line_numbers[line_index])
    separated = []
    for run in runs:
        (section,) = run.parser.list_sections()
        if _has_several_runs(section.blocks, follows_dump=False):
            raise make_interleaving_error("their managers have the same addresses")
        note = "Interleaved runs are separated by the addresses of their managers."
        if run.uses_proximity:
            note += " Where two started together, the parent of each is inferred from proximity."
        separated.append(
            SeparatedRun(section.blocks, run.dump_count, [note], run.parser.line_numbers)
        )
    return [replace(d, blocks=[]) for d in _iter_dumps(sections)], separated


def _find_run(
    runs: list[_Run], owner: _Run | None, address: int, head: Line, name: str
) -> _Run | None:
    """Return the run that `head` continues, if any. `owner` last had a manager at `address`."""
    if head.operand == "module":
        if owner and owner.module_name not in (None, name) and head.kind is not LineKind.EXECUTING:
            raise make_interleaving_error("their managers have the same addresses")
        return owner if owner and owner.module_name in (None, name) else None
    if owner and (address in owner.stack or owner.awaits_manager(head)):
        return owner
    candidates = [run for run in runs if run.awaits_manager(head)]
    if not candidates and head.indent != ROOT_INDENT and any(run.module_name for run in runs):
        raise make_interleaving_error(f"no run has started the manager of '{head.name}'")
    if len(candidates) < 2:
        return next(iter(candidates), None)
    # Each process, and each thread's arena, has its own range of addresses.
    nearest, second, *_ = sorted(candidates, key=lambda run: abs(run.stack[-1] - address))
    if abs(nearest.stack[-1] - address) * PROXIMITY_RATIO >= abs(second.stack[-1] - address):
        raise make_interleaving_error(f"either of two runs can contain '{head.name}' on '{name}'")
    nearest.uses_proximity = True
    return nearest
