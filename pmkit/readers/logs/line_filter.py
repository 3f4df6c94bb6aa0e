"""Separates the lines of a legacy log from other text that was pasted with them.

Run lines have fixed keywords. Structure lines are bare names, identified only by their context.
"""

import re

from pmkit.readers.logs import catalog
from pmkit.readers.logs.lines import MANAGED_KINDS, LineKind
from pmkit.readers.logs.normalize import Row, normalize_run_line

_NOT_A_NAME = re.compile(
    r"[$%#;`~@{}<>*.\[]|-[- ]*$|(\S+: )*(warning|error|note|remark):|.*[:?;{]$"
)


def filter_rows(rows: list[Row]) -> tuple[list[tuple[int, str]], list[Row]]:
    """Return the number and text of the log's own lines, and the `rows` that are not part of it.

    In the text, immutable passes have no indentation, and everything in a manager is indented.
    """
    output: list[tuple[int, str]] = []
    rejected: list[Row] = []
    segment: list[Row] = []
    for row in [*rows, None]:
        run_line = row and normalize_run_line(row.text)
        if segment and (row is None or run_line or _is_arguments_line(row)):
            rejected += _filter_segment(segment, output)
            segment = []
        if row and run_line:
            output.append((row.number, run_line))
        elif row:
            segment.append(row)
    return output, [row for row in rejected if row.text.strip()]


class _Candidate:
    """A row that may be a structure line."""

    def __init__(self, row: Row) -> None:
        text, passes = row.text.strip(), catalog.get_passes()
        self.row, self.name = row, text.removeprefix("--").lstrip()
        self.indent = len(row.text) - len(row.text.lstrip(" "))
        self.is_last_use, self.manages = text.startswith("--"), MANAGED_KINDS.get(self.name)
        self.is_immutable = text in passes and passes[text].kind == "immutable"
        self.is_known = bool(self.manages) or self.name in passes
        self.is_plausible = self.is_known or bool(self.name and not _NOT_A_NAME.match(self.name))


def _filter_segment(rows: list[Row], output: list[tuple[int, str]]) -> list[Row]:
    """Append the structure lines among `rows` to `output`, and return the other rows.

    `rows` contains no run line, and only `rows[0]` may be a Pass Arguments line.
    """
    lines = [*map(_Candidate, rows)]
    is_filecheck = any(line.row.prefix and line.is_known for line in lines)
    margin, after_arguments = 0, _is_arguments_line(rows[0])
    if after_arguments:
        first = lines.pop(0)
        output.append((first.row.number, first.name))
        margin = 0 if first.row.prefix else first.indent
        is_filecheck |= bool(first.row.prefix)
    # In a FileCheck test only directives count. Elsewhere, an apparent directive is other output.
    rejected = [line for line in lines if bool(line.row.prefix) != is_filecheck]
    lines = [line for line in lines if bool(line.row.prefix) == is_filecheck]

    def accept_line(line: _Candidate, in_tree: bool) -> None:
        padding = " " * max(line.indent - margin, 1) * in_tree
        text = line.row.text.strip() if line.is_last_use else padding + line.name
        output.append((line.row.number, text))

    pending: list[_Candidate] = []  # Accepted only if a known name follows them closely.
    root_indent: int | None = None  # Of the tree that is being read.
    in_tree = False  # Whether the previous row was in that tree.
    for index, line in enumerate(lines):
        is_root = line.manages == "module"
        starts_tree = is_root or (line.manages and any(other.is_immutable for other in pending))
        if root_indent is not None and not starts_tree and not line.is_immutable:
            is_nested = line.indent > root_indent or is_filecheck or line.is_last_use
            is_flat = max(root_indent, lines[index - 1].indent) <= margin + 1
            if line.is_known or (line.is_plausible and in_tree and (is_flat or is_nested)):
                rejected += pending
                pending, in_tree = [], True
                accept_line(line, True)
                continue
        if line.manages or (line.is_known and not line.is_immutable and line.indent > margin + 2):
            # A tree starts at its root or, in an excerpt, at any line.
            is_root |= bool(line.manages) and line.indent < margin + 4
            for previous in pending:
                is_shallow = previous.indent <= margin + 2 or previous.is_immutable
                if is_root or after_arguments or not is_shallow or previous.is_immutable:
                    accept_line(previous, not (is_root or is_shallow))
                else:
                    rejected.append(previous)
            accept_line(line, True)
            root_indent = line.indent if is_root else margin + 2
            pending, in_tree, after_arguments = [], True, False
        elif line.is_plausible:
            pending.append(line)
            in_tree = False
        else:
            lookahead = 16  # After a blank line.
            if line.name or not (after_arguments or in_tree):
                # Other output may interrupt the immutable passes, but prose before them is dropped.
                rejected += [line] if after_arguments else [line, *pending]
                pending, lookahead = pending if after_arguments else [], 5
            following = lines[index + 1 : index + 1 + lookahead]
            in_tree = in_tree and any(other.is_known for other in following)
    end = max((i + 1 for i, line in enumerate(pending) if line.is_known), default=0)
    for line in pending[:end]:
        accept_line(line, line.is_known and not line.is_immutable and not after_arguments)
    return [line.row for line in rejected + pending[end:]]


def _is_arguments_line(row: Row) -> bool:
    return row.text.lstrip().startswith(f"{LineKind.ARGUMENTS}:")
