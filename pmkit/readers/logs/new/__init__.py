"""Reads the output of -debug-pass-manager into a trace.

The log omits adaptors, the requester of each result and the cause of each invalidation. `lines`
parses it, `tree` infers the nesting, and `records` adds what LLVM does without printing it.
`attribution` lists the possible causes of each line, with the `behaviour` of LLVM's own classes.
`events` builds the trace, and `pipeline` infers declarations with the same behaviour.
"""

from collections.abc import Iterable
from functools import partial
from itertools import chain, pairwise
from operator import attrgetter, countOf

from pmkit.model.program import MODULE
from pmkit.readers.logs.new.events import EventBuilder
from pmkit.readers.logs.new.lines import Log, Verb, parse_lines
from pmkit.readers.logs.new.pipeline import Usage, infer_pipeline
from pmkit.readers.logs.notes import UnparsedLines
from pmkit.readers.logs.trace import LoggedPipeline, LogTrace

_FINAL_PASSES = {"VerifierPass", "VerifierAnalysis", "BitcodeWriterPass", "PrintModulePass"}


class NewLogTrace(LogTrace):
    def __init__(self, log: Log) -> None:
        builder = EventBuilder(log)
        pipeline = infer_pipeline(builder, usage := Usage(builder))
        super().__init__(pipeline, builder.tree.schedule, builder.visits)
        self._line_numbers = builder.line_numbers
        self.notes = [
            "The log does not show adaptors or the use of cached results. The adaptors are "
            "inferred from the order of its lines."
        ]
        if usage.eager:
            self.notes = [
                *self.notes,
                f"{len(usage.eager)} of its function adaptors are inferred to invalidate eagerly: "
                "no result stays cached after them, except stateless ones.",
            ]

    def get_line_number(self, step: int) -> int:
        index = self.get_visit_index(step := range(len(self))[step])
        events = self.visits[index].events
        return self._line_numbers.get_line_number(index, events, step - self.offsets[index])


def parse_new_log(
    chunks: Iterable[tuple[int, str]], unparsed: UnparsedLines
) -> list[LoggedPipeline]:
    """`chunks` has whole lines, and the number of the first line of each."""
    return [*map(_describe_run, _split_runs(parse_lines(chunks, unparsed)))]


def _describe_run(run: Log) -> LoggedPipeline:
    count = countOf(map(attrgetter("verb"), run.actions), Verb.PASS)
    summary = f"{count:,} runs of passes under the new manager"
    return LoggedPipeline(count, summary, partial(NewLogTrace, run), lambda level: run.iter_lines())


def _split_runs(log: Log) -> list[Log]:
    """A module analysis that is computed while it is cached implies that another run has begun.

    FileCheck directives omit lines and truncate names, so they imply nothing.
    """
    starts, actions = [0], log.actions
    cached: dict[str, int] = {}  # The row that computed each.
    for row in [row for row, unit in enumerate(log.units) if unit is MODULE]:
        verb, name = actions[row].verb, actions[row].name
        if verb is Verb.ANALYSIS:
            if name in cached and not log.is_filecheck and _is_whole_name(name):
                starts.append(_find_run_start(log, starts[-1], cached[name], row))
                cached = {other: r for other, r in cached.items() if r >= starts[-1]}
            cached[name] = row
        elif verb is Verb.INVALIDATE:
            cached.pop(name, None)
    runs = (log.slice_rows(start, end) for start, end in pairwise([*starts, len(actions)]))
    return [run for run in runs if any(a.name and a.verb is not Verb.OTHER for a in run.actions)]


def _is_whole_name(name: str) -> bool:
    return "{{" not in name and not name.endswith("AnalysisManagerProxy")


def _find_run_start(log: Log, previous_start: int, first_build: int, second_build: int) -> int:
    """Search between the builds for a repeat of row `previous_start`, or for the end of a run."""
    actions, units, rows = log.actions, log.units, range(second_build, first_build, -1)
    first_line = actions[previous_start], units[previous_start]
    repeats = (r for r in rows if actions[r].is_pass and (actions[r], units[r]) == first_line)
    ends = (r for r in rows if units[r - 1] is not MODULE or actions[r - 1].name in _FINAL_PASSES)
    return next(chain(repeats, ends), second_build)
