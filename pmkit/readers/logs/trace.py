"""The trace of a log, and the selection of one of the log's pipelines for it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from pmkit.errors import InputError
from pmkit.formats.debug_pass import get_level_index
from pmkit.readers.document import Document
from pmkit.trace.evidence import Evidence
from pmkit.trace.trace import Trace

MAX_LISTED = 6


class LoggedPipeline(NamedTuple):
    """One pipeline of a log, as either parser returns it."""

    pass_count: int
    summary: str
    build_trace: Callable[[], LogTrace]
    iter_log: Callable[[int], Iterable[str]]
    """Yields the normalized text, up to an index into debug_pass.LEVELS."""
    manager: str = ""
    run_line: str = ""  # In a FileCheck test, a description of the RUN line that checks it.
    notes: Sequence[str] = ()  # About the lines that it was parsed from.


class LogTrace(Trace):
    from_log, evidence = True, Evidence.LOGGED
    pipelines: Sequence[str] = ()
    """A summary of each pipeline in the log. The events belong to one of them."""
    printed: Sequence[LoggedPipeline] = ()
    selectable: Sequence[LoggedPipeline] = ()  # Empty if a pipeline was selected by number.

    def iter_other_traces(self, manager: str | None = None) -> Iterator[LogTrace]:
        """Lazily yield the traces of the log's other pipelines, or only of those of `manager`."""
        for number in _rank_pipelines(self.selectable):
            pipeline = self.selectable[number - 1]
            if number != self.pipeline_number and manager in (None, pipeline.manager):
                yield _build_trace(self.selectable, number)

    def iter_log(self, level: str = "Executions") -> Iterator[str]:
        """Yield the normalized log: all its pipelines, unless one was selected by number."""
        index = get_level_index(level)
        return (text for pipeline in self.printed for text in pipeline.iter_log(index))


def select_trace(pipelines: list[LoggedPipeline], document: Document) -> LogTrace:
    """Build the trace of pipeline `document.pipeline_number`, by default the first by rank."""
    if not pipelines:
        raise InputError(
            "no line shows a pass in the format of -debug-pass=Structure, Executions or Details, "
            "or of -debug-pass-manager ('Running pass: P on f')",
            location=document.name,
        )
    number, listing = document.pipeline_number, _format_listing(pipelines)
    if number is not None:
        if not 1 <= number <= len(pipelines):
            message = f"there is no pipeline {number}, only {listing}"
            raise InputError(message, location=document.name)
        return _build_trace(pipelines, number)
    trace = _build_trace(pipelines, number := _rank_pipelines(pipelines)[0])
    run_line = pipelines[number - 1].run_line
    trace.selectable, trace.printed = pipelines, [p for p in pipelines if p.run_line == run_line]
    if len(trace.printed) > 1:
        has_both = len({pipeline.manager for pipeline in trace.printed}) > 1
        scope = f" of the {pipelines[number - 1].manager} manager" * has_both
        note = (
            f"The log contains {len(pipelines):,} pipelines ({listing}). Explanations refer to the "
            f"largest{scope}, {number}; select another with --pipeline N."
        )
        trace.notes = [note, *trace.notes]
    if len(trace.printed) < len(pipelines):
        note = f"The directives are those of {run_line}; select others with --check-prefix PREFIX."
        trace.notes = [note, *trace.notes]
    return trace


def _format_listing(pipelines: Sequence[LoggedPipeline]) -> str:
    items = (f"{number}: {p.summary}" for number, p in enumerate(pipelines[:MAX_LISTED], 1))
    return "; ".join(items) + "; ..." * (len(pipelines) > MAX_LISTED)


def _rank_pipelines(pipelines: Sequence[LoggedPipeline]) -> list[int]:
    """Return the pipelines' numbers by RUN line, then by manager, then by descending size."""
    groups: dict[tuple[str, str], int] = {}
    keys = [
        (groups.setdefault((p.run_line, p.manager), len(groups)), -p.pass_count) for p in pipelines
    ]
    return sorted(range(1, len(pipelines) + 1), key=lambda number: keys[number - 1])


def _build_trace(pipelines: Sequence[LoggedPipeline], number: int) -> LogTrace:
    trace = (selected := pipelines[number - 1]).build_trace()
    trace.pipelines, trace.pipeline_number = [p.summary for p in pipelines], number
    trace.printed, trace.notes = [selected], [*trace.notes, *selected.notes]
    return trace
