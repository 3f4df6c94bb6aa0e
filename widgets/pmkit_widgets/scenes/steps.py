"""The steps of a span: for each, its sentence, its log line, and the state of every analysis."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from pmkit.diagrams.chart import Chart, get_current_pass, starts_pass
from pmkit.diagrams.managers import get_row_id, get_title
from pmkit.diagrams.style import STATES
from pmkit.explain.sentences import split_sentence
from pmkit.formats import debug_pass
from pmkit.model.names import shorten_name
from pmkit.model.program import PLAN
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.lifetimes import Status
from pmkit.trace.schedule import Node
from pmkit_widgets.scenes import Data
from pmkit_widgets.scenes.declarations import DeclarationTable
from pmkit_widgets.scenes.lifetimes import explain_rebuild

HEADLINES = {
    Kind.ADD: ("Requested", ""),
    Kind.DROP: ("Dropped", ""),
    Kind.OPEN: ("Opens", ""),
    Kind.CLOSE: ("Closes", ""),
    Kind.PLACE: ("Scheduled", ""),
    Kind.DEFER: ("On the fly", ""),
    Kind.INITIALIZE: ("Initialized", Status.LIVE),
    Kind.RUN: ("Runs", ""),
    Kind.SKIP: ("Skipped", ""),
    Kind.FINISH: ("Finishes", ""),
    Kind.VERIFY: ("Verifier", ""),
    Kind.SHARE: ("Shared", Status.SHARED),
    Kind.MISS: ("Null", Status.INVALIDATED),
    Kind.INVALIDATE: ("Invalidated", Status.INVALIDATED),
    Kind.UNLIST: ("Unlisted", ""),
    Kind.FREE: ("Freed", Status.FREED),
    Kind.CLEAR: ("Cleared", Status.FREED),
    Kind.STALE: ("Stale", Status.STALE),
    Kind.DANGLE: ("Dangling", Status.DANGLING),
    Kind.FAULT: ("Fault", "fault"),
}
"""The heading for each kind of event, and the status whose colour it has."""

GROUP_CAUSES = Cause.GROUP, Cause.GROUP_DEFAULT
"""A pass names only the group, so its edge to an implementation is drawn at these events."""
STATUS_DIGITS = {status: str(index) for index, status in enumerate(STATES)}


def _get_headline(event: Event) -> tuple[str, str]:
    is_needless = event.cause is Cause.REDUNDANT
    return ("Needless", Status.INVALIDATED) if is_needless else HEADLINES[event.kind]


def is_key_event(event: Event, is_result: bool) -> bool:
    """False for bookkeeping: the end of a pass that nothing requires, or sharing an immutable."""
    if event.kind is Kind.SHARE and event.cause is Cause.REQUIRED:
        return event.subject.decl.kind != "immutable"
    if event.kind is Kind.FINISH:
        return event.cause in (Cause.CHANGED, Cause.REDUNDANT) and not event.subject.manages
    if event.kind in (Kind.INVALIDATE, Kind.UNLIST, Kind.FREE, Kind.STALE, Kind.DANGLE):
        return is_result and event.cause is not Cause.IMMUTABLE
    return True


def build_steps(
    chart: Chart, steps: range, table: DeclarationTable, result_rows: Mapping[str, int]
) -> Data:
    """Describe `steps`, a part of the chart's span, and the passes that are current in them."""
    trace, offset = chart.index.trace, chart.span.start
    scheduled = {*trace.schedule.walk()}
    lifetimes = {bar.lifetime.created: bar.lifetime for track in chart.tracks for bar in track.bars}
    losses = defaultdict(list)
    for lost, step in chart.losses.items():
        losses[step].append(result_rows[lost.node.key])
    passes: dict[Node, int] = {}
    described, row, states = [], "", iter_states(chart, steps)
    function = trace.get_function_at(offset - 1) if offset else ""
    for step, event in enumerate(chart.events[: steps.stop - offset], offset):
        node, result = get_current_pass(event), result_rows.get(event.subject.key)
        row = get_row_id(node) if node in scheduled or event.unit is PLAN else row
        enters_function = event.unit.function not in ("", function)
        function = event.unit.function or function
        if step not in steps:
            continue
        stops = {
            "key": is_key_event(event, result is not None),
            "pass": starts_pass(event),
            "function": enters_function,
            "fault": event.kind is Kind.FAULT,
        }
        is_build, state = event.kind is Kind.RUN and result is not None, next(states)
        involved = (event.subject, event.by, *event.via) if stops["fault"] else (event.subject,)
        parts = split_sentence(event)
        described.append(
            {
                "headline": ("Created", Status.LIVE) if is_build else _get_headline(event),
                "say": [
                    part if isinstance(part, str) else [shorten_name(part.name), part.key]
                    for part in parts
                ],
                "cause": explain_rebuild(chart, lifetimes[step]) if step in lifetimes else None,
                "log": debug_pass.format_event(event, trace.pipeline.rules.manager).strip(),
                "inferred": event.inferred,
                "where": "" if event.unit is PLAN else str(event.unit),
                "pass": passes.setdefault(node, len(passes)),
                "row": row,
                "involved": [get_row_id(other) for other in involved if other],
                "result": result,
                "group": result if event.cause in GROUP_CAUSES else None,
                "lost": losses.get(step),
                "state": "".join([STATUS_DIGITS[state[key]] for key in result_rows]),
                "stops": [name for name, stop in stops.items() if stop],
                "x": chart.get_x(step),
            }
        )
    current_passes = [
        {
            "name": get_title(node),
            "entry": node.entry,
            "declaration": None if node.manages else table.find_row(node.decl, node.entry),
        }
        for node in passes
    ]
    return {"first": steps.start, "steps": described, "passes": current_passes}


def iter_states(chart: Chart, steps: range) -> Iterator[Mapping[str, Status]]:
    """Yield `Trace.state` incrementally: within a function, a step changes only its own result."""
    trace = chart.index.trace
    lifetimes = [bar.lifetime for track in chart.tracks for bar in track.bars]
    touched = {step: it for it in lifetimes for step in (*it.uses, *dict(it.changes))}
    newest = {it.node.key: it for it in lifetimes if it.created < steps.start}
    state: dict[str, Status] = {}
    function = None
    for step in steps:
        event, lifetime = chart.events[step - chart.span.start], touched.get(step)
        if lifetime and lifetime.created == step:
            newest[lifetime.node.key] = lifetime
        if function is None or event.unit.function not in ("", function):
            function, state = trace.get_function_at(step), trace.state(step)
            if event.kind is Kind.SHARE:  # That status lasts one step, so recompute after it.
                function = None
        elif lifetime and event.kind is Kind.SHARE:
            yield {**state, lifetime.node.key: lifetime.get_status(step)}
            continue
        elif lifetime:
            key = lifetime.node.key
            if lifetime.unit.function in ("", function) and newest.get(key) is lifetime:
                state[key] = lifetime.get_status(step)
            else:
                state = trace.state(step)
        yield state
