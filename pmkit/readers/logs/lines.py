"""Parses and formats the lines that -debug-pass prints."""

import re
from enum import StrEnum
from typing import NamedTuple

from pmkit.formats.debug_pass import HEADINGS, LAST_USER_TEXT, UNITS


class LineKind(StrEnum):
    ARGUMENTS = "Pass Arguments"
    ENTRY = "entry"  # A pass or a manager in the structure.
    LAST_USE = "last use"
    EXECUTING = "Executing Pass"
    MODIFIED = "Made Modification"
    FREEING = "Freeing Pass"
    REQUIRED = "Required"
    PRESERVED = "Preserved"
    USED = "Used"
    NOT_PRESERVING = "is not preserving"
    LAST_USER = "is the last user"


USAGE_KINDS = (LineKind.REQUIRED, LineKind.PRESERVED, LineKind.USED)
HEADER_KINDS = (LineKind.ARGUMENTS, LineKind.ENTRY, LineKind.LAST_USE)
_RUN_KINDS = (LineKind.EXECUTING, LineKind.MODIFIED, LineKind.FREEING)
_LEVELS = {LineKind.ARGUMENTS: 0, LineKind.ENTRY: 1} | dict.fromkeys(_RUN_KINDS, 2)
MANAGED_KINDS = {heading: kind for kind, heading in HEADINGS.items()}
_UNIT_KINDS = {word: kind for kind, word in UNITS.items()}

_TIMESTAMP, _ADDRESS = r"(?:\[[-\d :.]{8,40}\] ?)?", r"(?:0x\S{0,40})?"
STAMP = _TIMESTAMP + _ADDRESS
VERB = f"(?:{'|'.join(_RUN_KINDS)})"
NEW_VERB = (
    "(?:Running (?:pass|analysis)|Invalidating analysis|Skipping pass|"
    "Clearing all analysis results for):"
)
_ACTION = rf"{VERB} '.{{0,1000}}?' on (?:{'|'.join(_UNIT_KINDS)})"
RUN_LINE = re.compile(rf"\n{_TIMESTAMP}({_ADDRESS} *{_ACTION}) '(.*)'\.\.\.(?=\n)")
"""Captures the part of a run line that most functions share, and then the unit's name."""

_HEAD = re.compile(rf"(?:0x([\da-fA-F]{{4,16}})(?= )|0x\S*?)?( *)({VERB}) '(.*)' on (.*)")
_USAGE = re.compile(r"(?:0x\S*)?( *)(Required|Preserved|Used) Analyses: ?(.*)")
_NOT_PRESERVING = re.compile(r" *-- '(.{0,1000}?)' is not preserving '(.*)'")
_LAST_USER = re.compile(rf" *-\*- '(.*)' {LAST_USER_TEXT.replace('. ', '. +')}")
_CALL_GRAPH_DUMP = re.compile(
    rf" Nodes 'Call graph node .*+(?:\n(?!.{{0,200}}{VERB} '|[^\n']*'\.\.\.).*+)*+"
    r"(?:\n[^\n']*'\.\.\.)?"
)
_CALL_GRAPH_NODE = re.compile(
    r"Call graph node (?:for function: '(.*?)'|<<null function>>)<<\w*>> +#uses=(\d+)"
)


class Line(NamedTuple):
    kind: LineKind
    indent: int
    name: str
    operand: str = ""
    """The kind of unit that the pass runs on, or the analysis that it does not preserve."""

    @property
    def level(self) -> int:
        """The index of the first of debug_pass.LEVELS that prints this line."""
        return _LEVELS.get(self.kind, 3)

    def format_text(self, unit_name: str = "") -> str:
        kind, padding, name = self.kind, " " * self.indent, self.name
        if kind in USAGE_KINDS:
            return f"{padding}{kind} Analyses: {name}\n"
        match kind:
            case LineKind.ARGUMENTS:
                return f"{kind}: {''.join(f' {argument}' for argument in name.split())}\n"
            case LineKind.ENTRY | LineKind.LAST_USE:
                return f"{'--' * (kind is LineKind.LAST_USE)}{padding}{name}\n"
            case LineKind.NOT_PRESERVING:
                return f" -- '{name}' {kind} '{self.operand}'\n"
            case LineKind.LAST_USER:
                return f" -*- '{name}' {LAST_USER_TEXT}\n"
        padding += " " * (kind is LineKind.FREEING)
        return f"{padding}{kind} '{name}' on {UNITS[self.operand]} '{unit_name}'...\n"


def parse_detail_line(text: str) -> Line | None:
    """Parse one of the lines that -debug-pass=Details adds to the run."""
    if match := _USAGE.fullmatch(text):
        return Line(LineKind(match[2]), len(match[1]), match[3])
    if match := _NOT_PRESERVING.fullmatch(text):
        return Line(LineKind.NOT_PRESERVING, 0, match[1], match[2])
    match = _LAST_USER.fullmatch(text)
    return Line(LineKind.LAST_USER, 0, match[1]) if match else None


def _parse_header_line(text: str) -> Line:
    if text.startswith(LineKind.ARGUMENTS):
        return Line(LineKind.ARGUMENTS, 0, " ".join(text.partition(":")[2].split()))
    body = text.removeprefix("--")
    name = body.lstrip(" ")
    return Line(LineKind.ENTRY if body == text else LineKind.LAST_USE, len(body) - len(name), name)


class Record:
    """A run line without its unit's name (`head`), and the lines up to the next one (`tail`).

    The parser interns records, so they compare and hash by identity.
    """

    __slots__ = ("address", "has_header", "head", "line_count", "tail", "unit_kind")

    def __init__(self, head: Line | None, tail: tuple[Line, ...], address: int = 0) -> None:
        self.line_count = 0  # In the text that it was parsed from.
        self.address = address  # Of the manager that prints `head`, or 0 if the log omits it.
        self.head, self.tail, self.unit_kind = head, tail, head.operand if head else ""
        self.has_header = any(line.kind in HEADER_KINDS for line in tail)
        """Any unrecognized text parses as a header line, so such a record needs filtering."""


def parse_record(head: str, tail: str) -> Record:
    lines = tuple(parse_detail_line(t) or _parse_header_line(t) for t in tail.split("\n") if t)
    if not (match := _HEAD.fullmatch(head)):
        record = Record(None, lines)
        record.line_count = tail.count("\n")
        return record
    address, padding, verb, name, unit = match.groups()
    line = Line(LineKind(verb), len(padding) - (verb == LineKind.FREEING), name, _UNIT_KINDS[unit])
    record = Record(line, lines, int(address or "0", 16))
    record.line_count = tail.count("\n") + 1
    return record


def collapse_call_graph_nodes(text: str) -> str:
    """A build with assertions dumps each node of an SCC over several lines. Keep only its name."""

    def format_nodes(match: re.Match[str]) -> str:
        names = (
            name
            if name is not None
            else "<callers outside>"
            if count == "0"
            else "<callees outside>"
            for name, count in (node.groups() for node in _CALL_GRAPH_NODE.finditer(match[0]))
        )
        return f" Nodes '{', '.join(names)}'..." + "\n" * match[0].count("\n")

    return _CALL_GRAPH_DUMP.sub(format_nodes, text) if "'Call graph node " in text else text


def escape_name(name: str) -> str:
    """Make `name` valid in a pipeline. LLVM's may be empty or contain a control character."""
    return (name if name.isprintable() else repr(name)[1:-1]) or "<unnamed>"
