"""Removes what mail, terminals and FileCheck tests add to a log: prefixes, colours and wrapping."""

import html
import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import pairwise

from pmkit.readers.logs.interleaving import reject_torn_lines
from pmkit.readers.logs.lines import (
    MANAGED_KINDS,
    NEW_VERB,
    RUN_LINE,
    STAMP,
    VERB,
    parse_detail_line,
)

CONTROL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00\x02-\x08\x0b-\x1f\u200b\ufeff]|</?pre>")
_TO_ASCII = {"\u2018": "'", "\u2019": "'", "\u2026": "...", "\u2007": " ", "\u202f": " "}
_WEB_TEXT = re.compile(f"[{''.join(_TO_ASCII)}]|&(?:lt|gt|amp|#39);")
_QUOTE = re.compile(r" {0,4}>(?: ?>)* ?")
_DIRECTIVE = re.compile(
    r"\+? *(?:(?:;+|//+|#+) *(?![A-Z][a-z]+:)([A-Za-z][\w-]*)|([A-Z][A-Z\d_-]+)):"
    r" ?(?:\{\{\^\}\})?"
)
_NON_CHECKS = ("RUN", "REQUIRES", "UNSUPPORTED", "NOTE", "TODO", "FIXME", "BISECT")
_DIRECTIVE_SUFFIX = re.compile(r"-(?:NEXT|LABEL|DAG|EMPTY|COUNT-\d+)$")
_INLINE_TIMESTAMP = re.compile(r"(?<=\S)(?=\[\d{4}-\d\d-\d\d \d)")

# The line prefixes of a build server, lit, a diff, a comment and a numbered listing. Other output
# may start the same way, so a prefix is stripped only if it precedes a match of _LLVM_LINE.
_PREFIXES = (
    r"\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]? ",
    r"(?:# )?\| ?",
    r"\+",
    "; ?",
    "// ?",
    r" *+\d++(?:: |\t)",
)
_HEADING = "|".join(MANAGED_KINDS)
_LLVM_LINE = rf"[ >]{{0,40}}(?:Pass Arguments:|{_HEADING}|{STAMP} +{VERB}|{NEW_VERB})"
# Windows PowerShell turns the first line of standard error into an error record: it prefixes the
# program's name, and appends the command's position and the record's fields.
_POWERSHELL_PREFIX = re.compile(
    rf"(?:[A-Za-z]:\\[^:]{{1,260}}|\S{{1,260}}) : (?={_LLVM_LINE}| ?-- ')"
)
_POWERSHELL_FIELDS = re.compile(
    r"(?m)^(?:\S.{0,300}:\d+\s\w+:\d+ *\n(?:\+ .*\n){1,3})? +\+ CategoryInfo +:(?:.*\n){1,4}?"
    r" +\+ FullyQualifiedErrorId +: NativeCommandError.*|^System\.[\w.]+\.RemoteException$"
)
_LINE_START = re.compile(
    rf" *(?:(?P<run>\[\d{{4}}-\d\d-\d\d|0x[\da-fA-F.{{]|{VERB} '|-- '|-\*- ')"
    r"|(?P<usage>(?:Required|Preserved|Used) Analyses:)|(?P<arguments>Pass Arguments:)"
    rf"|(?P<new>{NEW_VERB}|Skipping pass |(?:Running|Invalidating|Skipping|Clearing)[a-z ]*$)"
    rf"|(?P<heading>(?:{_HEADING})$))"
)
_TIMESTAMP_ONLY = re.compile(r" *\[[-\d :.]*\]?")
_ARGUMENTS = re.compile(r" *+(?:-\S*+ *+)+")
_MORE_ARGUMENTS = re.compile(rf"(?:[a-z\d][\w-]*+(?= -))?{_ARGUMENTS.pattern}")
_PARTIAL_CLASS_NAME = re.compile(r" *\w+ (?:pass|analysis): (?:\S*, |\S* &, )*+\S*[\w<:]")
_NEW_COMPLETE = re.compile(r".*(?: on|results for:) [^(]*(?:\(.*\)[^(]*)?")
_NEW_PARTIAL_UNIT = re.compile(
    r"(?: in| in function|,|<possibly|<possibly invalidated|<unnamed| on loop| on Parallel"
    r"| Loop(?: at(?: depth(?: \d+(?: containing:)?)?)?)?)$"
)
_NEW_CONTINUATION = re.compile(r" *(?:\(\d+( [a-z]+\))?$|in( function\b.*)?$)")
_PASS_NAME = re.compile(rf"{VERB} '(.{{0,1000}}?)' on ")
_MAX_LINE_LENGTH = 100_000


@dataclass(slots=True, eq=False)
class Row:
    """One logical line, which may be joined from several input lines."""

    number: int
    text: str
    width: int  # The original length of its last input line.
    quote: str = ""
    prefix: str = ""  # The FileCheck prefix.

    @property
    def kind(self) -> str | None:
        """The group of _LINE_START that matches, if `text` starts like one of LLVM's lines."""
        return match.lastgroup if (match := _LINE_START.match(self.text)) else None

    @property
    def is_usage_list(self) -> bool:
        return " Analyses:" in self.text[:80]

    @property
    def is_truncated(self) -> bool:
        if (kind := self.kind) != "new":
            return kind == "run" and not normalize_run_line(self.text)
        if (text := self.text.rstrip()).lstrip().startswith("Skipping pass "):
            return not text.endswith(" attribute")
        return not _NEW_COMPLETE.fullmatch(text) or bool(_NEW_PARTIAL_UNIT.search(text[-40:]))

    @property
    def has_arguments(self) -> bool:
        text = self.text
        return self.kind == "arguments" or (" -" in text and bool(_ARGUMENTS.fullmatch(text)))


def split_rows(text: str, first_number: int, pass_names: Container[str]) -> list[Row]:
    """Return the lines of `text` as they were printed, numbered from `first_number`."""
    text = "\n" + CONTROL_CODES.sub("", text)
    text = _WEB_TEXT.sub(lambda match: _TO_ASCII.get(match[0]) or html.unescape(match[0]), text)
    reject_torn_lines(text, first_number - 1)
    if is_powershell := "NativeCommandError" in text or ".RemoteException" in text:
        text = _POWERSHELL_FIELDS.sub(lambda match: "\n" * match[0].count("\n"), text)
    for prefix in _PREFIXES:
        if re.search(f"\n{prefix}{_LLVM_LINE}", text):
            text = re.sub(f"\n{prefix}", "\n", text)
    rows: list[Row] = []
    for number, line in enumerate(text.split("\n")[1:], first_number):
        for part in _INLINE_TIMESTAMP.split(line) if "[" in line[1:] else [line]:
            _append_row(rows, number, part)
    if rows and not is_powershell:  # PowerShell wraps at spaces.
        rows = _join_hard_wrapped(rows, pass_names)
    return _join_word_wrapped(rows, pass_names)


def _append_row(rows: list[Row], number: int, line: str) -> None:
    """Append `line` without its mail quote, PowerShell prefix and FileCheck directive."""
    quote = match[0] if (match := _QUOTE.match(line)) else ""
    row = Row(number, line[len(quote) :].expandtabs(), len(line), quote)
    if " : " in line and (program := _POWERSHELL_PREFIX.match(row.text)):
        row.text = row.text[program.end() :]
    if directive := _DIRECTIVE.match(row.text):
        prefix, rest = directive[1] or directive[2], row.text[directive.end() :]
        if prefix.endswith("-SAME") and rows:
            previous = next((row for row in reversed(rows) if row.prefix), rows[-1])
            previous.text += f" {rest.strip()}"
            return
        if prefix.endswith("-NOT"):
            return
        if not prefix.endswith(_NON_CHECKS):
            row.text, row.prefix = rest, _DIRECTIVE_SUFFIX.sub("", prefix)
    rows.append(row)


def normalize_run_line(text: str) -> str | None:
    """Return `text` in the form that `parse_record` takes, if it is a complete legacy run line."""
    text = text.strip() if text.lstrip().startswith(("[", "0x")) else text.rstrip()
    if RUN_LINE.match(f"\n{text}\n") or parse_detail_line(text):
        return text
    unstamped = re.sub(f"^{STAMP}", "", text)
    return unstamped if parse_detail_line(unstamped) else None


def _list_wrap_widths(rows: list[Row]) -> list[int]:
    """Return the widths of the `rows` that certainly continue on the next row."""
    return [
        row.width
        for row, following in pairwise(rows)
        if following.text.strip() and not following.kind
        if row.is_truncated or (row.has_arguments and _MORE_ARGUMENTS.fullmatch(following.text))
    ]


def _join_hard_wrapped(rows: list[Row], pass_names: Container[str]) -> list[Row]:
    """Undo a terminal's wrapping, which splits every long line at one column, even in a word."""
    width = max(row.width for row in rows)
    full_rows = [row for row in rows if row.width >= width - 1]
    if (
        not (30 < width < 400 and any(row.kind for row in full_rows))
        or len({re.sub(STAMP, "", row.text, count=1) for row in full_rows}) < 2  # Just a repeat.
        or min(_list_wrap_widths(rows), default=0) < width - 1
    ):
        return rows
    joined = rows[:1]
    for row in rows[1:]:
        last = joined[-1]
        is_indented = row.text.startswith(("  ", "--  ")) and last.kind != "run"
        is_name = row.text in pass_names and not last.is_usage_list
        is_complete = last.text.lstrip("- ") in pass_names or len(last.text) > _MAX_LINE_LENGTH
        if last.width == width - 1 and _lacks_trailing_space(last, row):
            last.text, last.width = f"{last.text} ", width
        if last.width == width and not (row.kind or is_indented or is_name or is_complete):
            # In unquoted text, a leading > closes a template argument list.
            last.text += row.text if last.quote else row.quote + row.text
            last.width = row.width
        else:
            joined.append(row)
    return joined


def _lacks_trailing_space(last: Row, row: Row) -> bool:
    if last.kind == "arguments":
        return row.text.startswith("-")
    return bool(last.kind) and (last.is_truncated or last.is_usage_list)


def _join_word_wrapped(rows: list[Row], pass_names: Container[str]) -> list[Row]:
    """Undo a mail client's wrapping, which moves the words that do not fit to the next line."""
    width = max(_list_wrap_widths(rows), default=0)
    joined = rows[:1]
    for row in rows[1:]:
        last = joined[-1]
        start, rest = last.text.rstrip(), row.text.strip()
        can_join = not row.kind or _TIMESTAMP_ONLY.fullmatch(start)
        if can_join and rest and 0 < len(start) < _MAX_LINE_LENGTH:
            text = _join_parts(start, rest, pass_names)
            if _is_continuation(last, row, text, width, pass_names):
                last.text, last.width = text, row.width
                continue
        joined.append(row)
    return joined


def _join_parts(start: str, rest: str, pass_names: Container[str]) -> str:
    """Join `start` and `rest` with a space, unless the break must have been inside a word."""
    spaced, unspaced = f"{start} {rest}", start + rest
    if re.fullmatch(r"\w-", start[-2:]) or _is_structure_line(unspaced, pass_names):
        return unspaced
    if start.lstrip().startswith("Pass Arguments"):
        return spaced if rest.startswith("-") else unspaced
    if _PARTIAL_CLASS_NAME.fullmatch(start) and not re.match(r"on\b|[&*]", rest):
        return unspaced
    if not (_PASS_NAME.search(unspaced[:1100]) and (unspaced_name := _find_pass_name(unspaced))):
        return spaced
    if not (spaced_name := _find_pass_name(spaced)):
        return unspaced
    if unspaced_name[1] != spaced_name[1]:
        return unspaced if unspaced_name[1] in pass_names else spaced
    # The name of a function or a loop has no spaces.
    return unspaced if re.search(r"' on (?:Function|Loop) '", start) else spaced


def _find_pass_name(text: str) -> re.Match[str] | None:
    return _PASS_NAME.search(normalize_run_line(text) or "")


def _is_structure_line(text: str, pass_names: Container[str]) -> bool:
    return text.lstrip("- ") in pass_names or text.strip() in MANAGED_KINDS


def _is_continuation(last: Row, row: Row, joined: str, width: int, names: Container[str]) -> bool:
    """Return whether `row` continues `last`, given the wrap `width` and the known pass `names`."""
    if row.kind:
        return row.text.lstrip().startswith("0x")
    if row.prefix or last.is_truncated:
        return not row.prefix and len(last.text) < 2000
    kind, start = last.kind, last.text.rstrip()
    needed_width = last.width + 1 + len(row.text.split()[0])
    # Quoted mail is wrapped at several widths, and little else can follow a usage list.
    is_full = width > 0 and width - (12 if kind else 0) < needed_width and last.width < width + 20
    if kind == "arguments":
        return start.endswith("-") or bool(_MORE_ARGUMENTS.fullmatch(row.text))
    if kind == "new":
        return bool(_NEW_CONTINUATION.match(row.text))
    if " is not preserving '" in start:  # A name may contain an apostrophe.
        return joined.rpartition(" is not preserving '")[2][:-1] in names
    if kind:
        return last.is_usage_list and (is_full or start.endswith((",", "Analyses:")))
    is_name = start.lstrip("- ") in names or row.text.strip() in names
    is_wrapped = is_full and not is_name and not row.text.startswith((" ", "--"))
    return is_wrapped or _is_structure_line(joined, names)
