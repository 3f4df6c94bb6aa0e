"""Splits a trace into spans of steps that are short enough to chart or to send to a browser."""

from collections.abc import Iterator

from pmkit.trace.trace import Trace

MAX_STEPS, MAX_FUNCTIONS = 4000, 6
TARGET_STEPS = 600  # A span of this length takes no further function.


def iter_spans(trace: Trace) -> Iterator[range]:
    """Scheduling and running never share a span. Only MAX_STEPS splits a function."""
    start, functions = 0, set[str]()
    for offset, (function, _, _) in zip(trace.offsets, trace.visits, strict=False):
        is_new_function = function and functions and function not in functions
        is_full = offset - start >= TARGET_STEPS or len(functions) == MAX_FUNCTIONS
        if offset == trace.start or (is_new_function and is_full):
            yield from _split_range(start, offset)
            start, functions = offset, set()
        if function:
            functions.add(function)
    yield from _split_range(start, len(trace))


def _split_range(start: int, stop: int) -> Iterator[range]:
    return (range(first, min(first + MAX_STEPS, stop)) for first in range(start, stop, MAX_STEPS))


def find_span(trace: Trace, step: int) -> range:
    return next((span for span in iter_spans(trace) if step in span), range(0))


def get_initial_step(trace: Trace) -> int:
    """Return the start of the run or, if scheduling fails, the fault."""
    return max(0, min(trace.start, len(trace) - 1))
