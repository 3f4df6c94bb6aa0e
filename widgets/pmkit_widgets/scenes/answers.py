"""The results of `summary`, `why`, `check`, `fix` and `savings`, with a token for each edit."""

from collections.abc import Callable
from contextlib import suppress

from pmkit.api import check, fix, savings, summary, why
from pmkit.display import Drawable
from pmkit.errors import InputError
from pmkit.explain.formatting import format_seconds
from pmkit.explain.summary import AnalysisRow
from pmkit.repair.savings import Saving
from pmkit.repair.search import Fix
from pmkit.trace.evidence import Evidence
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data

type RegisterFix = Callable[[Fix], str]
"""Returns the token by which the browser can apply a fix."""


def build_summary_scene(trace: Trace) -> Data:
    """Each segment's `share` is relative to the longest bar. Without a run, bars are instances."""
    rows = summary(trace)
    totals = [row.computed or row.scheduled or 0 for row in rows]
    longest = max([1, *totals])

    def build_row(row: AnalysisRow, total: int) -> Data:
        first_count = total - sum(cause.recomputed for cause in row.causes)
        segments: list[Data] = [{"label": f"first {first_count:,}", "share": first_count / longest}]
        segments += [
            {"label": str(c), "share": c.recomputed / longest, "inferred": not c.evidence.is_fact}
            for c in row.causes
        ]
        identity = {"key": row.key, "name": row.name, "count": f"{total:,}"}
        totals = [] if row.seconds is None else [format_seconds(row.seconds)]
        totals += [f"{row.redundant:,} needless"] if row.redundant else []
        causes = " · ".join(filter(None, [*totals, ", ".join(map(str, row.causes))]))
        return {**identity, "causes": causes, "segments": segments}

    noun = "builds" if rows and rows[0].computed is not None else "scheduled instances"
    caption = f"Blue: first {noun}. Orange: repeats, by the pass that causes them."
    caption += " Hatched, or with ?: the log does not prove the cause." * (
        trace.evidence is Evidence.LOGGED
    )
    return {
        "caption": f"{caption if rows else 'No analysis is computed.'} {rows.assumption}".rstrip(),
        "rows": [*map(build_row, rows, totals, strict=True)],
    }


def build_why_scene(trace: Trace, subject: str | int, register_fix: RegisterFix) -> Data:
    """The scene is empty for a key that is no longer declared, or a step of an empty trace."""
    if not (subject in trace.pipeline if isinstance(subject, str) else subject < len(trace)):
        return {"lines": []}
    answer = why(trace, subject)
    tokens = {
        repr(saving): register_fix(saving.fix) for saving in answer.savings if not trace.from_log
    }
    return {"lines": [{**line._asdict(), "token": tokens.get(line.text)} for line in answer.lines]}


def build_findings_scene(trace: Trace, register_fix: RegisterFix) -> Data:
    report = check(trace)
    is_fixable = (report.errors or trace.pipeline.describes_cpp) and not trace.from_log
    proposal = fix(trace) if is_fixable else None
    complete_fix = proposal if report.errors else None
    return {
        "summary": report.summary,
        "whole": _describe_fix(complete_fix, register_fix)
        if complete_fix and complete_fix.sound
        else None,
        "patch": proposal.patch if proposal else "",
        "findings": [
            {
                **finding.to_data(),
                "svg": _render_picture(finding.drawable),
                "notes": [note._asdict() for note in finding.notes],
                "fixes": [_describe_fix(it, register_fix) for it in finding.fixes],
            }
            for finding in report
        ],
    }


def build_savings_scene(trace: Trace, register_fix: RegisterFix) -> Data:
    def build_row(saving: Saving) -> Data:
        declared = trace.pipeline.declared
        return {
            "saved": saving.saved,
            "key": saving.key,
            "name": saving.name,
            "line": saving.line,
            "builds": [f"{declared[k].name} {-count:+,}" for k, count in saving.builds.items()],
            "time": None if saving.seconds is None else format_seconds(saving.seconds),
            "evidence": saving.describe_evidence(),
            "token": None if trace.from_log else register_fix(saving.fix),
        }

    found = savings(trace)
    return {"savings": [*map(build_row, found)], "inferred": trace.from_log, "caveat": found.caveat}


def _render_picture(drawable: Drawable | None) -> str | None:
    with suppress(InputError):  # The finding still has the picture as text.
        return drawable.diagram().svg if drawable else None
    return None


def _describe_fix(proposal: Fix, register_fix: RegisterFix) -> Data:
    fields = {field: getattr(proposal, field) for field in ("summary", "safe", "assumes", "code")}
    is_advice = any(error.step is None for error in proposal.errors)  # For a crash message.
    return {**fields, "token": None if is_advice else register_fix(proposal)}
