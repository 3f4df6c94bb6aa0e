"""The public functions. Each resolves its source, then joins `explain` with `repair`."""

__lazy_modules__ = [
    "pmkit.api.answer",
    "pmkit.explain.catalog",
    "pmkit.explain.check",
    "pmkit.explain.claims",
    "pmkit.explain.contrast",
    "pmkit.explain.measured",
    "pmkit.explain.summary",
    "pmkit.llvm.confirm",
    "pmkit.llvm.toolchain",
    "pmkit.repair.cpp_fixes",
    "pmkit.repair.crash_fixes",
    "pmkit.repair.logged_savings",
    "pmkit.repair.measured_savings",
    "pmkit.repair.savings",
    "pmkit.repair.suggestions",
    "pmkit.trace.excerpt",
]

from collections.abc import Callable, Iterable
from os import PathLike

from pmkit.api.answer import Answer, explain_subject, find_trace_with_pass
from pmkit.errors import InputError
from pmkit.explain.catalog import CatalogEntries, find_entries
from pmkit.explain.check import Report, collect_findings
from pmkit.explain.claims import Claims
from pmkit.explain.contrast import Contrast, compare_managers, compare_with_log
from pmkit.explain.measured import check_recording, summarize_recording
from pmkit.explain.summary import Summary, summarize_trace
from pmkit.explain.trace_index import TraceIndex
from pmkit.llvm.confirm import Confirmation, confirm_pipeline
from pmkit.llvm.toolchain import Toolchain
from pmkit.repair.cpp_fixes import check_cpp, fix_cpp
from pmkit.repair.crash_fixes import attach_crash_fixes
from pmkit.repair.logged_savings import find_logged_savings
from pmkit.repair.measured_savings import find_measured_savings
from pmkit.repair.savings import Savings, find_savings
from pmkit.repair.search import Fix, find_fix
from pmkit.repair.suggestions import FixSuggester
from pmkit.sources import Source, is_recorded, load, read_source, run
from pmkit.trace.excerpt import TraceExcerpt
from pmkit.trace.trace import Trace


def summary(source: Source) -> Summary:
    """Count the builds and rebuilds of each analysis, and rank the passes that cause those."""
    if is_recorded(trace := run(source)):
        return summarize_recording(trace.measurements)
    return summarize_trace(TraceIndex(trace))


def why(source: Source, what: str | int, *, function: str = "", everything: bool = False) -> Answer:
    """Explain `what`: any name of a pass or analysis, or the number of a step.

    The answer has at most 60 lines, unless it is for one `function` or for `everything`.
    """
    return explain_subject(run(source), what, function, everything)


def check(source: Source, *, fixes: bool = True) -> Report:
    """Report faults, risks and recomputation. The search for `fixes` takes most of the time."""
    if is_recorded(trace := run(source)):
        report = check_recording(trace)
    elif trace.pipeline.describes_cpp:
        return check_cpp(trace.pipeline, fixes)
    else:
        report = collect_findings(index := TraceIndex(trace))
    if trace.crash and fixes:
        return Report([attach_crash_fixes(trace, report[0]), *report[1:]])
    # The declarations of a log are inferred, so running an edited copy proves nothing.
    if trace.from_log or not fixes:
        return report
    return Report(map(FixSuggester(index).attach_fixes, report))


def fix(source: Source) -> Fix:
    """Return the edits that remove every error. `sound` is false if none were found."""
    if (trace := run(source)).crash:
        return Fix((), trace.pipeline, (check(trace)[0],))
    if is_recorded(trace):
        return Fix((), trace.pipeline, tuple(check(trace).errors))
    if trace.pipeline.describes_cpp:
        return fix_cpp(trace.pipeline)
    # The result is a pipeline file, so its errors are those of the inferred pipeline's own run.
    return find_fix(run(trace.pipeline) if trace.from_log else trace)


def savings(source: Source, analysis: str | None = None) -> Savings:
    """Rank the preserve declarations, of all analyses or `analysis`, that safely save a build."""
    if is_recorded(trace := run(source)):
        return find_measured_savings(trace, analysis)
    if trace.from_log:
        trace = find_trace_with_pass(trace, analysis) if analysis else trace
        return find_logged_savings(TraceIndex(trace), analysis)
    return find_savings(trace, analysis)


def catalog(name: str = "") -> CatalogEntries:
    """Return what is known of LLVM's pass or analysis `name`, or a listing of them all."""
    return find_entries(name)


def select_functions(source: Source, functions: str | Iterable[str]) -> Trace:
    """Return the trace of `source` without the events of the other functions."""
    if is_recorded(trace := run(source)):
        return trace.select_functions(functions)
    return TraceExcerpt(trace, functions)


def claims(source: Source) -> Claims:
    """Compare what each pass with a body declares preserved with what it preserved in the run."""
    if is_recorded(trace := run(source)):
        raise InputError("`check` tests the claims in a recording, and `savings` the missing ones")
    return Claims(trace)


def contrast(pipeline: Source) -> Contrast:
    """Run `pipeline` under both pass managers, and describe each difference."""
    content = read_source(pipeline)
    declared = load(content)  # It raises for a source that has no pipeline.
    if isinstance(content, Trace) and content.from_log:
        return compare_with_log(content)
    return compare_managers(declared)


def confirm(
    pipeline: Source,
    toolchain: Toolchain | None = None,
    program: str | PathLike[str] | None = None,
    progress: Callable[[str], object] = lambda message: None,
) -> Confirmation:
    """Run `pipeline` on an installed LLVM and in pmkit, and compare the two logs."""
    return confirm_pipeline(load(pipeline), toolchain, program, progress)
