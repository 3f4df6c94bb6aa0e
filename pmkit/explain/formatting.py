"""`Line`, and the formatting of the names, counts and lists in a sentence."""

from collections.abc import Iterable
from typing import NamedTuple

from pmkit.model.names import shorten_name
from pmkit.model.passes import Pass
from pmkit.trace.evidence import Evidence
from pmkit.trace.schedule import Node
from pmkit.trace.trace import Trace

MAX_NAMES = 6

EVIDENCE_SUFFIXES = dict.fromkeys(Evidence, "") | {Evidence.INFERRED: " (Inferred.)"}
"""What follows a sentence. A fact needs no qualification."""


class Line(NamedTuple):
    """One statement, the step of the trace that shows it, and its indentation depth."""

    text: str
    step: int | None = None
    depth: int = 0
    evidence: Evidence | None = None
    """None for a general rule, or if the line has the evidence of its trace."""
    line_number: int | None = None
    """The line of the log that shows it, which is printed instead of `step`."""

    def __str__(self) -> str:
        text = "  " * self.depth + self.text
        if self.line_number is not None:
            return f"{text} [line {self.line_number}]"
        return text if self.step is None else f"{text} [step {self.step}]"


def add_line_numbers(trace: Trace, lines: Iterable[Line]) -> tuple[Line, ...]:
    return tuple(
        line if line.step is None else line._replace(line_number=trace.get_line_number(line.step))
        for line in lines
    )


def make_line(text: str, evidence: Evidence, step: int | None = None, depth: int = 0) -> Line:
    """Return a line whose text is qualified according to `evidence`."""
    return Line(text + EVIDENCE_SUFFIXES[evidence], step, depth, evidence)


def quote_name(named: Pass | Node) -> str:
    return f"'{shorten_name(named.name)}'"


def format_count(count: int, noun: str) -> str:
    suffix = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{suffix}"


def format_times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or format_count(count, "time")


def format_seconds(seconds: float) -> str:
    """Return about three significant digits."""
    if seconds >= 0.9995:
        return f"{seconds:,.2f} s"
    return f"{1e3 * seconds:.3g} ms" if seconds >= 1e-4 else f"{1e3 * seconds:.3f} ms"


def join_words(words: Iterable[str], limit: int | None = MAX_NAMES) -> str:
    """Join the distinct `words` as `a, b and c`, truncated to `limit` items."""
    items = list(dict.fromkeys(words))
    if limit and len(items) > limit:
        items[limit - 1 :] = [f"{len(items) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def join_names(passes: Iterable[Pass | Node], limit: int | None = MAX_NAMES) -> str:
    return join_words(map(quote_name, passes), limit)
