"""The value of `why`: an explanation, joined with the preserve lines that would save builds."""

__lazy_modules__ = [
    "pmkit.explain.measured",
    "pmkit.model.catalog",
    "pmkit.repair.measured_savings",
]

from dataclasses import dataclass
from itertools import chain

from pmkit.explain.faults import find_faults
from pmkit.explain.formatting import Line, add_line_numbers
from pmkit.explain.measured import describe_totals, summarize_recording
from pmkit.explain.trace_index import TraceIndex
from pmkit.explain.why import explain_pass, explain_step, is_mentioned, iter_conclusions
from pmkit.model.catalog import get_registry
from pmkit.model.names import get_opt_name
from pmkit.repair.measured_savings import find_measured_savings
from pmkit.repair.savings import Savings, sample_savings
from pmkit.sources import is_recorded
from pmkit.trace.excerpt import check_functions
from pmkit.trace.trace import Trace

MAX_LINES, MAX_MEASURED_SAVINGS = 60, 5


@dataclass(frozen=True, repr=False)
class Answer:
    """The lines of an explanation, and the preserve declarations that would save builds."""

    lines: tuple[Line, ...]
    savings: Savings

    @property
    def steps(self) -> list[int]:
        return [line.step for line in self.lines if line.step is not None]

    def __repr__(self) -> str:
        return "\n".join(map(str, self.lines))


def find_trace_with_pass(trace: Trace, name: str) -> Trace:
    """Return `trace`, unless only another pipeline of the same log has the pass `name`."""
    traces = chain([trace], trace.iter_other_traces())
    return next((other for other in traces if is_mentioned(other, name)), trace)


def explain_subject(trace: Trace, what: str | int, function: str, everything: bool) -> Answer:
    if trace.is_crash_only:
        crash = find_faults(trace)[0]
        return Answer((Line(crash.message), *crash.notes), Savings())
    if not isinstance(what, str):
        return Answer(add_line_numbers(trace, explain_step(TraceIndex(trace), what)), Savings())
    is_undeclared = trace.pipeline.unknown_passes and not trace.pipeline.find_declaration(what)
    if is_undeclared and any(row.analysis for row in get_registry().get(get_opt_name(what), ())):
        text = f"No known request builds '{what}', but a pass of unknown usage may request it."
        return Answer((Line(text), *map(Line, trace.notes)), Savings())
    selected = find_trace_with_pass(trace, what)
    if function:
        check_functions(selected, function)
    index, decl = TraceIndex(selected), selected.pipeline[what]
    ending, ranked = [], sample_savings(index, decl)
    if is_recorded(selected):
        if not function and decl.key in selected.results:
            rows = summarize_recording(selected.measurements)
            ending = [Line(describe_totals(row)) for row in rows if row.key == decl.key]
        savings = find_measured_savings(selected, None)
        relevant = [s for s in savings if decl.key == s.key or s.builds.get(decl.key, 0) > 0]
        ranked = Savings(relevant[:MAX_MEASURED_SAVINGS], savings.evidence)
    ending += [Line("These would save builds, if the pass keeps the result valid:")] * bool(ranked)
    ending += [Line(repr(saving), depth=1) for saving in ranked]
    if selected is not trace:
        ending.append(Line(f"This is pipeline {selected.pipeline_number} of the log."))
    reserved = "\n".join(map(str, [*ending, *iter_conclusions(selected, decl, [])])).splitlines()
    max_lines = None if function or everything else MAX_LINES - len(reserved)
    body = explain_pass(index, decl, function, max_lines)
    lines = add_line_numbers(selected, [*body, *ending, *iter_conclusions(selected, decl, body)])
    if selected is not trace:  # The caller would take them for steps of `trace`.
        lines = tuple(line._replace(step=None) for line in lines)
    return Answer(lines, ranked)
