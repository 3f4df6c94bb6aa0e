"""A progress bar for long work, on a terminal and in a notebook."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from time import process_time
from typing import Any

TERMINAL_DELAY_SECONDS = 0.5
NOTEBOOK_DELAY_SECONDS = 2.0
"""The delays are CPU time, so that a quick cell has the same output on a busy machine."""


@contextmanager
def track_progress(label: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the amount done so far. Redirected output gets no bar."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    is_visible = is_notebook or (sys.stderr and sys.stderr.isatty())
    deadline = process_time() + (NOTEBOOK_DELAY_SECONDS if is_notebook else TERMINAL_DELAY_SECONDS)

    @cache
    def open_bar() -> Any:
        from tqdm.auto import tqdm  # Importing it takes longer than a small command.

        bar = tqdm(desc=label, total=total, unit=unit, unit_scale=unit == "B", leave=False)
        return stack.enter_context(bar)

    def report_progress(amount: int) -> None:
        if is_visible and process_time() >= deadline:
            open_bar().update(amount - open_bar().n)

    with ExitStack() as stack:
        yield report_progress


def iter_with_progress[T](items: Sequence[T], label: str) -> Iterator[T]:
    with track_progress(label, len(items), "it") as report_progress:
        for count, item in enumerate(items):
            report_progress(count)
            yield item
