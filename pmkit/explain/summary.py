"""The value of `summary`: one row for each analysis, with its builds and their causes."""

__lazy_modules__ = ["pmkit.engines.unknown_usage"]

from collections import Counter
from typing import Any, NamedTuple

from pmkit.engines.unknown_usage import describe_unknown_usage
from pmkit.explain.formatting import format_count
from pmkit.explain.rebuilds import count_by_pass, rank_causes
from pmkit.explain.trace_index import TraceIndex
from pmkit.model.names import get_opt_name
from pmkit.model.program import PLAN
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.evidence import Evidence

MAX_CAUSES = 3
MAX_NAME_WIDTH = 44

HEADINGS = {
    "computed": "builds",
    "recomputed": "rebuilds",
    "redundant": "needless",
    "cache_hits": "hits",
    "seconds": "ms",
    "scheduled": "scheduled",
}
_MEASURED_LEGEND = "needless: the rebuilt result equals the discarded one. -: not measurable."


class CauseCount(NamedTuple):
    """The rebuilds that one pass causes. If `evidence` is not a fact, they only follow it."""

    key: str | None
    """None for a manager or an adaptor, and if the source does not show the pass."""
    name: str
    recomputed: int
    evidence: Evidence

    def __str__(self) -> str:
        is_qualified = not self.evidence.is_fact and self.name != "unknown"
        return f"{self.name}{'?' * is_qualified} {self.recomputed:,}"


class AnalysisRow(NamedTuple):
    """The counts are over all units. One that the source cannot tell is None."""

    key: str
    name: str
    computed: int | None
    recomputed: int | None
    """The computations that are not the first for their unit."""
    redundant: int | None
    """The recomputations whose result equals the discarded one."""
    cache_hits: int | None
    seconds: float | None
    scheduled: int | None
    """The instances in the legacy manager's schedule."""
    causes: tuple[CauseCount, ...]
    """Of `recomputed` or, if there is no run, of the repeated instances. The largest is first."""


class Summary(tuple[AnalysisRow, ...]):
    """The rows, by descending rebuilds and then builds."""

    assumption = ""
    """What the counts assume about the passes whose usage is unknown, if there are any."""

    def to_data(self) -> dict[str, Any]:
        """Return the value that `pmkit summary --json` prints."""
        rows = [row._asdict() | {"causes": [c._asdict() for c in row.causes]} for row in self]
        return {"analyses": rows} | ({"assumption": self.assumption} if self.assumption else {})

    def __repr__(self) -> str:
        if not self:
            return f"No analysis is computed. {self.assumption}".rstrip()
        has_run = self[0].computed is not None
        is_measured = self[0].seconds is not None
        fields = [*HEADINGS][: 5 if is_measured else 2] if has_run else ["scheduled"]
        table = [["analysis", *map(HEADINGS.__getitem__, fields), "main causes"]]
        for row in self:
            causes = [*map(str, row.causes[:MAX_CAUSES]), *["..."] * (len(row.causes) > MAX_CAUSES)]
            counts = (_format_cell(getattr(row, field)) for field in fields)
            table.append([get_opt_name(row.key), *counts, ", ".join(causes)])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        name_width = min(widths[0], MAX_NAME_WIDTH)
        lines = [
            "  ".join(
                [name.ljust(name_width), *map(str.rjust, counts, widths[1:], strict=False), causes]
            ).rstrip()
            for name, *counts, causes in table
        ]
        if has_run:
            builds = format_count(sum(row.computed or 0 for row in self), "build")
            rebuilds = format_count(sum(row.recomputed or 0 for row in self), "rebuild")
            lines.append(f"{builds}, including {rebuilds}.")
        if is_measured:
            lines.append(_MEASURED_LEGEND)
        elif self.assumption:
            lines.append(self.assumption)
        elif any(not c.evidence.is_fact for row in self for c in row.causes[:MAX_CAUSES]):
            lines.append("?: the log does not prove that cause; `why` names the candidates.")
        return "\n".join(lines)


def _format_cell(value: float | None) -> str:
    """A float is a time in seconds."""
    if value is None:
        return "-"
    return f"{1000 * value:,.2f}" if isinstance(value, float) else f"{value:,}"


def summarize_trace(index: TraceIndex) -> Summary:
    trace, rows = index.trace, []
    hits = None if trace.from_log or not index.has_run else _count_cache_hits(index)
    instances = Counter(node.key for node in index.scheduled_at)
    for key, build_count in index.build_counts.items():
        causes = tuple(
            CauseCount(c.by.key if c.by and not c.by.manages else None, c.label, count, c.evidence)
            for c, count in count_by_pass(rank_causes(index, [key]))
        )
        row = AnalysisRow(
            key,
            index.pipeline[key].name,
            computed=build_count if index.has_run else None,
            recomputed=sum(cause.recomputed for cause in causes) if index.has_run else None,
            redundant=None,
            cache_hits=None if hits is None else hits[key],
            seconds=None,
            scheduled=instances[key] if index.pipeline.is_legacy else None,
            causes=causes,
        )
        rows.append(row)
    rows.sort(key=lambda row: (-(row.recomputed or 0), -(row.computed or row.scheduled or 0)))
    summary = Summary(rows)
    if not trace.from_log:
        summary.assumption = describe_unknown_usage(trace.pipeline)
    return summary


def _count_cache_hits(index: TraceIndex) -> Counter[str]:
    """Count the requests that get a result which was not computed for them."""
    hits: Counter[str] = Counter()
    unshared = set()  # A request for a group has the same cause whether or not it needs a build.
    for _, event, count in index.trace.iter_distinct(Kind.RUN, Kind.SHARE):
        if event.kind is Kind.RUN and event.cause in (Cause.REQUIRED, Cause.NOT_CACHED):
            unshared.add((event.subject, event.by))
        elif event.kind is Kind.SHARE and event.unit is not PLAN:
            is_first = (event.subject, event.by) in unshared
            unshared.discard((event.subject, event.by))
            if not is_first and event.cause not in (Cause.FIRST_USE, Cause.LOWER_LEVEL):
                hits[event.subject.key] += count
    return hits
