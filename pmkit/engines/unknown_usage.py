"""Marks the part of a trace that depends on passes whose usage is unknown."""

from pmkit.model.pipeline import Pipeline
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.trace import Trace

MAX_NAMES = 4


def describe_unknown_usage(pipeline: Pipeline) -> str:
    """Return the assumption that a run of `pipeline` makes, or an empty string."""
    if not (names := list(dict.fromkeys(f"'{decl.name}'" for decl in pipeline.unknown_passes))):
        return ""
    others = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
    return (
        f"The usage of {', '.join(names[:MAX_NAMES])}{others} is unknown: the catalog has no run "
        "that changed the IR. pmkit assumes no change and no further request, so LLVM may compute "
        "and invalidate more. For the real run, use `pmkit record`."
    )


def mark_unknown_usage(trace: Trace) -> None:
    """Once such a pass has run, it is unknown which results are cached."""
    if not (note := describe_unknown_usage(trace.pipeline)):
        return
    trace.evidence, trace.notes = Evidence.INFERRED, [note]
    has_run = False
    for events in (visit.events for visit in trace.visits if not visit.unit_map):
        for index, event in enumerate(events):
            if has_run and _depends_on_usage(event):
                events[index] = event._replace(evidence=Evidence.INFERRED)
            has_run |= event.kind is Kind.RUN and event.subject.decl.unknown_usage


def _depends_on_usage(event: Event) -> bool:
    if event.kind is Kind.FAULT:  # Only an adaptor, not an earlier pass, can provide MemorySSA.
        return event.cause is Cause.OUTER_NOT_CACHED and event.subject.key != "memoryssa"
    is_finish = event.kind is Kind.FINISH and event.subject.decl.unknown_usage
    return is_finish or event.of is not None or event.kind is Kind.MISS
