"""Parses the lines of -debug-pass-manager, in the formats of LLVM 14 to 22.

A line is split at " on ". Each distinct half is parsed once, and a log is stored by column.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, partial
from itertools import repeat
from typing import NamedTuple

from pmkit.formats.debug_pass_manager import INVALIDATED_LOOP, UNNAMED_LOOP
from pmkit.model.names import get_opt_names
from pmkit.model.passes import MACHINE
from pmkit.model.program import MODULE, Unit
from pmkit.readers.logs.lines import escape_name
from pmkit.readers.logs.new.behaviour import (
    ANALYSES,
    CANONICALIZATION,
    MACHINE_ADAPTOR_REQUESTS,
    MACHINE_ANALYSIS,
    normalize_class_name,
)
from pmkit.readers.logs.new.unit_inference import infer_missing_units
from pmkit.readers.logs.normalize import split_rows
from pmkit.readers.logs.notes import UnparsedLines


class Verb(StrEnum):
    PASS = "Running pass"
    ANALYSIS = "Running analysis"
    INVALIDATE = "Invalidating analysis"
    SKIP = "Skipping pass"
    CLEAR = "Clearing all analysis results for"
    OPTNONE = "due to optnone attribute"
    BISECT = "BISECT: NOT running pass"  # -opt-bisect-limit prints it before a skip.
    OTHER = ""  # Such as the line of an adaptor or a manager, which only the verbose format has.


@dataclass(slots=True, eq=False)
class Action:
    """The part of a line before its unit."""

    verb: Verb
    text: str  # As LLVM prints it. Empty for a line that is not the pass manager's.
    name: str = ""
    class_name: str = ""  # `name`, normalized.
    is_pass: bool = False
    is_machine: bool = False  # Whether it names an analysis of machine functions.


@dataclass
class Log:
    """Parallel columns, with one row for each line. Equal units are identical."""

    actions: list[Action] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    unit_texts: list[str] = field(default_factory=list)  # Without the instruction count.
    line_numbers: array[int] = field(default_factory=partial(array, "I"))
    is_filecheck: bool = False

    def slice_rows(self, start: int, end: int) -> Log:
        if (start, end) == (0, len(self.actions)):
            return self
        rows = slice(start, end)
        return Log(
            self.actions[rows], self.units[rows], self.unit_texts[rows], self.line_numbers[rows]
        )

    def iter_lines(self) -> Iterator[str]:
        rows = zip(self.actions, self.unit_texts, strict=True)
        return (f"{action.text}{unit_text}\n" for action, unit_text in rows if action.text)


class _UnitText(NamedTuple):
    """The part of a line after " on ", parsed without its context."""

    text: str
    unit: Unit
    has_count: bool


_NAMED = f"(?P<verb>{Verb.PASS}|{Verb.ANALYSIS}|{Verb.INVALIDATE}|{Verb.SKIP}): "
_ACTION = re.compile(rf"{_NAMED}(?P<name>.{{1,2000}})|{Verb.CLEAR}")
_LINE = re.compile(
    rf"(?:{_NAMED}.{{1,2000}}? on |{Verb.CLEAR}: "
    rf"|Skipping pass (?=\S.{{0,9000}} {Verb.OPTNONE}$)|BISECT: (?:NOT )?running pass ).*"
)
_INSTRUCTION_COUNT = re.compile(r"\d+ instructions?\)")
_NODE_COUNT = re.compile(r" \(\d+ nodes?\)$")
_LOOP = re.compile(r"loop %(.*?) in function (.*)")
_OLD_LOOP = re.compile(r"(?:Parallel )?Loop at depth \d+ containing: %?([^<,]*)")
_MANAGER = re.compile(r"(?:llvm::)?PassManager<|\w+PassAdaptor$")
_BISECT_ACTIONS = Action(Verb.OTHER, ""), Action(Verb.BISECT, "")

type _Columns = tuple[tuple[str, ...], tuple[str, ...]]


def parse_lines(chunks: Iterable[tuple[int, str]], unparsed: UnparsedLines) -> Log:
    parser = _LineParser()
    for first_number, chunk in chunks:
        parser.parse_chunk(chunk, first_number, unparsed)
    return parser.log


def _split_lines(text: str) -> _Columns:
    lines = text.replace(f"{Verb.CLEAR}: ", f"{Verb.CLEAR} on ").removesuffix("\n").split("\n")
    heads, _, tails = zip(*map(str.partition, lines, repeat(" on ")), strict=True)
    return heads, tails


def _is_plain(heads: Iterable[str], tails: Iterable[str]) -> bool:
    """Return whether the lines are as LLVM printed them, and need no normalization."""
    return all(map(_is_plain_head, heads)) and all(
        tail.isprintable() and tail[-1:].strip() and "&lt;" not in tail for tail in tails
    )


def _is_plain_head(head: str) -> bool:
    is_known = _ACTION.fullmatch(head) or head.startswith("Skipping pass ")
    return bool(is_known) and head.isprintable() and "&lt;" not in head


def _parse_action(head: str) -> Action:
    if head.startswith("BISECT"):
        return _BISECT_ACTIONS[head.startswith(Verb.BISECT)]
    if not (match := _ACTION.fullmatch(head)):
        return Action(Verb.OPTNONE, f"{head} on ")
    if not match["verb"]:
        return Action(Verb.CLEAR, f"{head}: ")
    name = escape_name(match["name"])
    verb = Verb.OTHER if _MANAGER.match(name) else Verb(match["verb"])
    class_name, is_pass = normalize_class_name(name), verb in (Verb.PASS, Verb.SKIP)
    is_machine = not is_pass and bool(MACHINE_ANALYSIS.match(class_name))
    return Action(verb, f"{head} on ", name, class_name, is_pass, is_machine)


class _LineParser:
    """Resolves the bare names of units, which depend on the preceding lines.

    Machine functions have bare names, and so do loops in CLEAR lines and in releases 16 to 18.
    Releases before 19 print a loop without its function.
    """

    def __init__(self) -> None:
        self.log = Log()
        self.parse_action, self.make_unit = cache(_parse_action), cache(Unit)
        self.parse_unit = cache(self._parse_unit)
        self.function = self.make_unit("function", "<unnamed>", "<unnamed>")
        self.loops: set[str] = set()  # In that function.
        self.last_pass, self.last_unit = Action(Verb.OTHER, ""), MODULE
        self.is_machine_by_name: dict[str, bool] = {}  # For each class on a function or its code.
        self.has_counts = self.marks_loops = self.has_machine_code = False
        self.function_names: set[str] = set()  # Of functions and of function passes.

    def parse_chunk(self, chunk: str, first_number: int, unparsed: UnparsedLines) -> None:
        heads, tails = _split_lines(chunk)
        line_numbers: Iterable[int] = range(first_number, first_number + len(heads))
        if not _is_plain(distinct_heads := set(heads), distinct_tails := set(tails)):
            if not (texts := self.normalize_lines(chunk, first_number, unparsed)):
                return
            line_numbers = [number for number, _ in texts]
            heads, tails = _split_lines("\n".join(text for _, text in texts))
            distinct_heads, distinct_tails = set(heads), set(tails)
        actions = [*map({h: self.parse_action(h) for h in distinct_heads}.__getitem__, heads)]
        parsed = {tail: self.parse_tail(tail) for tail in distinct_tails}
        self.log.actions += actions
        self.log.line_numbers.extend(line_numbers)
        self.add_units(actions, map(parsed.__getitem__, tails))

    def normalize_lines(
        self, chunk: str, first_number: int, unparsed: UnparsedLines
    ) -> list[tuple[int, str]]:
        rows = split_rows(chunk, first_number, ())
        unparsed.missing_unit_count += infer_missing_units(rows)
        # The trailing space matters if the function has no name.
        matches = {row: _LINE.search(row.text.rstrip()) or _LINE.search(row.text) for row in rows}
        skipped = [row for row, m in matches.items() if row.text[: m and m.start()].strip()]
        unparsed.add_rows(rows, skipped)
        self.log.is_filecheck |= any(row.prefix for row, match in matches.items() if match)
        return [(row.number, match[0]) for row, match in matches.items() if match]

    def parse_tail(self, tail: str) -> _UnitText:
        text, separator, count = tail.rpartition(" (")
        has_count = bool(separator and _INSTRUCTION_COUNT.fullmatch(count))
        return self.parse_unit(text if has_count else tail, has_count)

    def _parse_unit(self, text: str, has_count: bool) -> _UnitText:
        if (name := escape_name(text)) == "[module]":
            unit = MODULE
        elif name.startswith("("):
            unit = self.make_unit("cgscc", _NODE_COUNT.sub("", name), "")
        elif match := _LOOP.fullmatch(name) or _OLD_LOOP.match(name):
            function = match[2] if match.re is _LOOP else ""
            unit, self.marks_loops = self.make_unit("loop", escape_name(match[1]), function), True
        elif name in (INVALIDATED_LOOP, UNNAMED_LOOP):
            unit = self.make_unit("loop", name, "")
        else:
            unit = self.make_unit("function", name, name)
        return _UnitText(text, unit, has_count)

    def add_units(self, actions: list[Action], tails: Iterable[_UnitText]) -> None:
        add_text, add_unit = self.log.unit_texts.append, self.log.units.append
        for action, (text, unit, has_count) in zip(actions, tails, strict=True):
            if has_count and unit is self.last_unit:  # The two frequent cases need no context.
                self.last_pass = action
            elif unit is not self.last_unit or action.is_pass or action.is_machine:
                unit = self.resolve_unit(action, unit, has_count)
            elif action.class_name in MACHINE_ADAPTOR_REQUESTS:
                self.has_machine_code = True
            add_text(text)
            add_unit(unit)

    def resolve_unit(self, action: Action, unit: Unit, has_count: bool) -> Unit:
        self.has_counts |= has_count
        self.has_machine_code |= action.class_name in MACHINE_ADAPTOR_REQUESTS
        if unit.kind == "function" and not has_count:
            if self.is_machine_function(action, unit):
                unit = self.make_unit(MACHINE, unit.name, unit.name)
            elif self.is_loop(action, unit.name):
                unit = self.make_unit("loop", unit.name, "")
        if unit.kind == "loop":
            self.loops.add(unit.name)
            unit = self.make_unit("loop", unit.name, unit.function or self.function.name)
        elif action.is_pass and unit.kind == "function":
            self.function_names.update((action.name, unit.name))
            if unit is not self.function:
                self.function, self.loops = unit, set()
        if action.is_pass:
            self.last_pass, self.last_unit = action, unit
        return unit

    def is_machine_function(self, action: Action, unit: Unit) -> bool:
        if action.is_machine:
            return True
        if not self.has_machine_code or action.verb is Verb.CLEAR:
            return False
        name, is_in_machine_pass = action.class_name, self.last_unit == (MACHINE, *unit[1:])
        if action.verb is Verb.PASS:  # A function would have an instruction count.
            self.is_machine_by_name[name] = self.has_counts
        elif action.is_pass:
            return self.is_machine_by_name.get(name, is_in_machine_pass)
        # An analysis that is not LLVM's has the kind of the pass that first requests it.
        is_unknown = name not in ANALYSES and name not in get_opt_names()
        return self.is_machine_by_name.setdefault(name, is_unknown and is_in_machine_pass)

    def is_loop(self, action: Action, name: str) -> bool:
        if action.verb is Verb.CLEAR:  # A function pass can delete only loops.
            is_in_function = self.last_unit.function not in ("", name)
            return is_in_function or self.last_unit.kind == "loop"
        if self.marks_loops or name == self.function.name:
            return False
        if not action.is_pass:
            return name in self.loops
        if self.has_counts and action.verb is Verb.PASS:
            return True
        expects_loop = self.last_unit.kind == "loop" or self.last_pass.name == CANONICALIZATION[-1]
        return expects_loop and self.function_names.isdisjoint((name, action.name))
