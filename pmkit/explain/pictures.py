"""A change to a function as text: its CFG before and after, and the lines that differ."""

from difflib import unified_diff
from itertools import islice

from pmkit.explain.claims import list_differences
from pmkit.ir.history import Change, StaleResult
from pmkit.model.cfg import Cfg

MAX_ROWS, MAX_WIDTH = 14, 48


def format_picture(evidence: Change | StaleResult) -> str:
    change = evidence.change if isinstance(evidence, StaleResult) else evidence
    after = change.after[name := change.functions[0]]
    before = change.before[name].match_names(after)
    lines = [f"In function {name}:", *_format_graphs(before, after)]
    lines += _truncate_rows(list_changed_lines(before, after, context=1))
    if isinstance(evidence, StaleResult):
        lines += [f"'{evidence.node.name}' is now wrong for these blocks:"]
        lines += _truncate_rows([f"  {line}" for line in list_differences(evidence)])
    return "\n".join(lines)


def list_changed_lines(before: Cfg, after: Cfg, context: int) -> list[str]:
    """Return the lines of a unified diff, with an ellipsis between its hunks."""
    diff = unified_diff(repr(before).split("\n"), repr(after).split("\n"), n=context)
    return ["  ..." if line.startswith("@@") else line for line in islice(diff, 3, None)]


def _format_graphs(before: Cfg, after: Cfg) -> list[str]:
    """Return each block's successors side by side. A large graph shows only those that differ."""

    def format_edges(cfg: Cfg, block: str) -> str:
        if block not in cfg.blocks:
            return ""
        return f"{block} -> {', '.join(cfg.successors(block)) or '(exit)'}"

    blocks = {**after.blocks, **before.blocks}
    rows = [(format_edges(before, block), format_edges(after, block)) for block in blocks]
    if not (changed := [(old, new) for old, new in rows if old != new]):
        return ["The CFG is the same."]
    rows = [("CFG before", "CFG after"), *(rows if len(rows) < MAX_ROWS else changed)]
    width = min(max(len(old) for old, _ in rows), MAX_WIDTH)
    lines = [
        f"{'*' if index and old != new else ' '} {old:{width}} | {new}".rstrip()
        for index, (old, new) in enumerate(rows)
    ]
    return _truncate_rows(lines)


def _truncate_rows(lines: list[str]) -> list[str]:
    if len(lines) <= MAX_ROWS + 1:
        return lines
    return [*lines[:MAX_ROWS], f"  ... and {len(lines) - MAX_ROWS:,} more lines"]
