"""Collects the findings of a trace into a `Report`."""

__lazy_modules__ = ["html", "pmkit.engines.unknown_usage"]

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from itertools import chain
from typing import Any

from pmkit.engines.unknown_usage import describe_unknown_usage
from pmkit.errors import InputError
from pmkit.explain import findings
from pmkit.explain.faults import Finding, find_faults
from pmkit.explain.formatting import Line, add_line_numbers, format_count
from pmkit.explain.reasons import explain_cause
from pmkit.explain.trace_index import Step, TraceIndex

SEVERITIES = ("error", "warning", "note")

MAX_NOTES = 3
"""The limit on notes of one code or of a log, and on lines under one note, in the short form."""


class Report(tuple[Finding, ...]):
    """The findings: errors, then warnings, then notes."""

    overview = ""
    """For a log: its verdict and totals, which start the text if there is no error or warning."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self if finding.severity == "warning"]

    @property
    def codes(self) -> list[str]:
        return [finding.code for finding in self]

    @property
    def summary(self) -> str:
        counts = Counter(finding.severity for finding in self)
        return ", ".join(format_count(counts[severity], severity) for severity in SEVERITIES)

    def text(self, everything: bool = False) -> str:
        """Format the report. Unless `everything`, truncate the notes to `MAX_NOTES`."""
        note_counts: Counter[str] = Counter()
        blocks = []
        for finding in self:
            if finding.severity == "note" and not everything:
                note_counts[category := "" if self.overview else finding.code] += 1
                if note_counts[category] > MAX_NOTES:
                    continue
                if len(finding.notes) > MAX_NOTES:
                    ellipsis = Line(f"... and {len(finding.notes) - MAX_NOTES + 1} more.")
                    finding = finding._replace(notes=(*finding.notes[: MAX_NOTES - 1], ellipsis))
            if everything and len(finding.functions) > 1:
                names = (Line(f"It occurs in function {name}.") for name in finding.functions)
                finding = finding._replace(notes=(*finding.notes, *names))
            blocks.append(repr(finding))
        omitted = f" ({len(self) - len(blocks):,} not shown)" * (len(blocks) < len(self))
        lead = [self.overview] * bool(self.overview and not self.errors and not self.warnings)
        return "\n".join([*lead, *blocks, f"{self.summary}{omitted}."])

    def to_data(self) -> dict[str, Any]:
        """Return the value that `pmkit check --json` prints."""
        return {"findings": [_serialize_finding(finding) for finding in self]}

    def _repr_html_(self) -> str | None:
        """Draw the changes that a recording's findings show. Other reports are plain text."""
        if not (drawable := [finding for finding in self if finding.drawable]):
            return None
        text = f'<pre style="white-space: pre-wrap">{escape(self.text())}</pre>'
        with suppress(InputError):  # A function can be too large to draw.
            for finding in drawable[:MAX_NOTES]:
                text += finding.drawable.diagram().svg if finding.drawable else ""
        return text

    def __repr__(self) -> str:
        return self.text()


def _serialize_finding(finding: Finding) -> dict[str, Any]:
    fix_fields = "summary", "safe", "assumes", "code"
    return finding.to_data() | {
        "passes": list(finding.passes),
        "notes": [
            {"message": note.text, "step": note.step, "line": note.line_number}
            | {"evidence": note.evidence or finding.evidence}
            for note in finding.notes
        ],
        "fixes": [{field: getattr(fix, field) for field in fix_fields} for fix in finding.fixes],
    }


def collect_findings(index: TraceIndex) -> Report:
    trace = index.trace
    ranked = sorted(_iter_findings(index), key=lambda f: SEVERITIES.index(f.severity))
    if not trace.from_log:
        return Report(ranked)
    ranked.sort(key=lambda f: (SEVERITIES.index(f.severity), f.code != "recomputed"))
    report = Report(f._replace(notes=add_line_numbers(trace, f.notes)) for f in ranked)
    report.overview = _describe_totals(index)
    return report


def _describe_totals(index: TraceIndex) -> str:
    groups = chain.from_iterable(index.rebuild_groups.values())
    rebuild_count = sum(group.rebuild_count for group in groups)
    builds = format_count(index.build_counts.total(), "build")
    rebuilds, verb = format_count(rebuild_count, "rebuild"), "has" if index.has_run else "schedules"
    text = f"The log shows no fault. It {verb} {builds}, including {rebuilds}"
    return text + ("; `pmkit summary` ranks them." if rebuild_count else ".")


def _iter_findings(index: TraceIndex) -> Iterator[Finding]:
    trace, faults = index.trace, find_faults(index.trace)
    for fault in faults:
        if (step := fault.step) is not None:  # A crash message has no step, and its own notes.
            fault = fault._replace(notes=tuple(explain_cause(index, Step(step, trace[step]))))
        yield fault
    if keys := tuple(decl.key for decl in trace.pipeline.unknown_passes):
        yield Finding("unknown-usage", "warning", describe_unknown_usage(trace.pipeline), keys)
    for finder in () if trace.from_log else findings.DECLARATION_FINDERS:
        for finding in finder(index):
            # A latent fault that has occurred is already reported as a fault.
            occurred = any(set(finding.passes) <= set(fault.passes) for fault in faults)
            if not (occurred and finding.code in findings.LATENT_CODES):
                yield finding
    for finder in findings.EVENT_FINDERS if trace.scheduled else ():
        yield from finder(index)
