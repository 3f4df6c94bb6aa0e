"""`summary` and `check` for a recording, from its totals over all functions."""

__lazy_modules__ = ["pmkit.explain.claims", "pmkit.explain.pictures", "pmkit.ir.history"]

from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import attrgetter

from pmkit.explain.check import Report
from pmkit.explain.faults import CODES, Finding, make_crash_finding
from pmkit.explain.formatting import (
    Line,
    format_count,
    format_seconds,
    format_times,
    join_names,
    join_words,
    quote_name,
)
from pmkit.explain.pictures import format_picture
from pmkit.explain.rebuilds import get_label, get_responsible_pass
from pmkit.explain.summary import AnalysisRow, CauseCount, Summary
from pmkit.readers.recording.measurements import Builds, Measurements, Violation
from pmkit.readers.recording.trace import RecordedTrace
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.schedule import Node

MEASURED = Evidence.MEASURED
MAX_FUNCTION_NAMES = 4
"""In a message. `Finding.functions` has them all."""


def summarize_recording(measurements: Measurements) -> Summary:
    rows_by_key: dict[str, list[int]] = defaultdict(list)
    for row, builds in measurements.builds.items():
        rows_by_key[measurements.nodes[row].key] += [row] * bool(builds.count)
    scheduling = (event for visit in measurements.structure.scheduling for event in visit.events)
    losses = {e.subject: e for e in reversed([*scheduling]) if e.kind is Kind.INVALIDATE}
    rows = [_make_row(measurements, rows, losses) for rows in rows_by_key.values() if rows]
    return Summary(sorted(rows, key=lambda row: (-(row.recomputed or 0), -(row.computed or 0))))


def _make_row(
    measurements: Measurements, rows: list[int], losses: dict[Node, Event]
) -> AnalysisRow:
    """`losses` has the event at which the legacy scheduler made each instance unavailable."""
    node, header = measurements.nodes[rows[0]], measurements.recording.header
    builds: list[Builds] = [measurements.builds[row] for row in rows]
    users = measurements.structure.on_the_fly_users
    counts: Counter[tuple[str | None, str]] = Counter()
    rebuilds = ((row, *item) for row in rows for item in measurements.builds[row].rebuilds.items())
    for row, (old_row, last_pass), count in rebuilds:
        old, new = measurements.nodes[old_row], measurements.nodes[row]
        is_added = new.entry is not None and not new.decl.analysis
        if not (by := users.get(new) or users.get(old) or (new if is_added else None)):
            loss = losses.get(old) if old is not new else None
            by = get_responsible_pass(loss) if loss else last_pass
        counts[by.key if by and not by.manages else None, get_label(by)] += count
    is_comparable = measurements.rows[rows[0]].break_flag or any(b.compared_count for b in builds)
    return AnalysisRow(
        node.key,
        node.name,
        computed=sum(each.count for each in builds),
        recomputed=counts.total(),
        redundant=sum(each.equal_count for each in builds) if is_comparable else None,
        cache_hits=measurements.hits[node.key] if header.has_cache_hits else None,
        seconds=sum(each.seconds for each in builds),
        scheduled=len(rows) if header.manager == "legacy" else None,
        causes=tuple(CauseCount(*cause, count, MEASURED) for cause, count in counts.most_common()),
    )


def describe_totals(row: AnalysisRow) -> str:
    """Describe what only a recording can tell about an analysis."""
    text = f"Its builds take {format_seconds(row.seconds or 0)}"
    if row.cache_hits is not None:
        text += f", and it has {format_count(row.cache_hits, 'cache hit')}"
    if not row.recomputed:
        return f"{text}."
    if row.redundant is None:
        return f"{text}. Its results cannot be compared, so any rebuild may have been necessary."
    return f"{text}. {_describe_redundant(row)}."


def _describe_redundant(row: AnalysisRow) -> str:
    rebuilds = format_count(row.recomputed or 0, "rebuild")
    return f"{row.redundant:,} of {rebuilds} gave a result equal to the discarded one"


def check_recording(trace: RecordedTrace) -> Report:
    summary = summarize_recording(trace.measurements)
    crashes = [make_crash_finding(trace.crash)._replace(evidence=MEASURED)] if trace.crash else []
    notes = *_iter_needless_rebuilds(summary), *_iter_false_reports(trace.measurements)
    report = Report(
        [*crashes, *sorted(_iter_violations(trace), key=attrgetter("severity")), *notes]
    )
    builds = format_count(sum(row.computed or 0 for row in summary), "build")
    rebuilds = format_count(sum(row.recomputed or 0 for row in summary), "rebuild")
    report.overview = (
        "No pass changed the IR without reporting it, and none preserved a result that a "
        f"comparison showed wrong. The recording has {builds}, including {rebuilds}."
    )
    return report


def _iter_violations(trace: RecordedTrace) -> Iterator[Finding]:
    """Yield one finding for each pass and code, with all the functions that show it."""
    measurements, groups = trace.measurements, defaultdict[tuple[str, str], list[Violation]](list)
    for violation in measurements.violations:
        groups[measurements.nodes[violation.pass_row].key, CODES[violation.cause]].append(violation)
    for (key, code), violations in groups.items():
        first, units = violations[0], measurements.records.units
        name = quote_name(measurements.nodes[first.pass_row])
        functions = (
            *filter(None, dict.fromkeys(units[v.unit_index].function for v in violations)),
        )
        noun = "function" if len(functions) == 1 else "functions"
        names = join_words(functions, MAX_FUNCTION_NAMES)
        location = f"{noun} {names}" if functions else "the module"
        analyses = [violation.analysis for violation in violations if violation.analysis]
        if code == "unreported-change":
            message = f"{name} changes {location} and reports no change."
        elif analyses:
            pronoun = "them" if len({node.key for node in analyses}) > 1 else "it"
            message = (
                f"{name} preserves {join_names(analyses)} but breaks {pronoun}, in {location}."
            )
        else:
            message = f"{name} claims to preserve the CFG but changes it, in {location}."
        picture = trace.history.find_evidence(_select_example(violations))
        is_legacy = measurements.recording.header.manager == "legacy"
        notes = (Line(_ADVICE[first.cause if not analyses else Cause.FALSE_CLAIM][is_legacy]),)
        severity = "error" if any(violation.is_error for violation in violations) else "warning"
        passes = (*dict.fromkeys([key, *(node.key for node in analyses)]),)
        yield Finding(
            *(code, severity, message, passes, trace.get_step(first.record_index), notes),
            evidence=MEASURED,
            functions=functions,
            picture=format_picture(picture) if picture else None,
            drawable=picture,
        )


def _select_example(violations: list[Violation]) -> Violation:
    """Return one in the first function, which always has snapshots. Prefer a broken result."""
    first = next((each for each in violations if each.unit_index), violations[0])
    run = first.pass_row, first.unit_index
    return next((v for v in violations if (v.pass_row, v.unit_index) == run and v.analysis), first)


_ADVICE = {
    Cause.UNREPORTED_CHANGE: (
        "Nothing is invalidated after all(). Return it only if the IR is the same.",
        "Nothing is invalidated after `false`. Return it only if the IR is the same.",
    ),
    Cause.TOLERATED_CHANGE: (
        "It is one of LLVM's own passes. A result that this made wrong would be a further finding.",
    )
    * 2,
    Cause.FALSE_CLAIM: ("Update the result in the pass, or stop preserving it.",) * 2,
    Cause.FALSE_CFG_CLAIM: (
        "No comparison found a wrong result yet. Remove PA.preserveSet<CFGAnalyses>().",
        "No comparison found a wrong result yet. Remove AU.setPreservesCFG().",
    ),
}
"""For the new manager and for the legacy one."""


def _iter_needless_rebuilds(summary: Summary) -> Iterator[Finding]:
    for row in sorted(summary, key=lambda row: -(row.redundant or 0)):
        if row.redundant:
            message = f"'{row.name}' is built {format_times(row.computed or 0)}, and "
            message += f"{_describe_redundant(row)}."
            note = Line(f"Main causes of its rebuilds: {', '.join(map(str, row.causes[:3]))}.")
            passes = row.key, *(cause.key for cause in row.causes if cause.key)
            yield Finding("recomputed", "note", message, passes, None, (note,), evidence=MEASURED)


def _iter_false_reports(measurements: Measurements) -> Iterator[Finding]:
    counts: Counter[tuple[str, str]] = Counter()
    for node, count in measurements.false_reports.items():
        counts[node.key, quote_name(node)] += count
    for (key, name), count in counts.most_common():
        message = f"{name} reports a change in {format_count(count, 'run')} that made none."
        yield Finding("needless-invalidation", "note", message, (key,), evidence=MEASURED)
