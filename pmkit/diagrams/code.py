"""Selects and draws the version of a function, and the result on it, that a step shows."""

__lazy_modules__ = ["pmkit.diagrams.cfg", "pmkit.ir.history", "pmkit.model.cfg"]

from typing import NamedTuple

from pmkit.diagrams.cfg import draw_cfg, draw_stale_result
from pmkit.diagrams.chart import get_current_pass
from pmkit.diagrams.diagram import Diagram
from pmkit.errors import InputError
from pmkit.ir.history import Change, History
from pmkit.model.cfg import Cfg
from pmkit.model.names import shorten_name
from pmkit.trace.events import Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.lifetimes import Status
from pmkit.trace.trace import Trace

UNAVAILABLE = {Status.NOT_COMPUTED, Status.FREED}
RECORDED_HINT = "Dominator trees and loops are drawn at their steps."
SELECTION_HINT = "Select an analysis to see its result here."


class Picture(NamedTuple):
    """What the view shows at a step. Consecutive steps often have the same."""

    function: str
    version: int
    """The step of the latest change to the program, or -1 before the first."""
    is_marked: bool
    caption: str
    analysis: str = ""
    value_step: int = 0
    stale_index: int | None = None  # Into `History.lies`.


def get_history(trace: Trace) -> History:
    if trace.ir:
        return trace.ir
    if trace.evidence is Evidence.MEASURED:
        raise InputError("this recording has no IR: record it again with --function NAME")
    raise InputError("no function has code: write some in the Program tab")


def select_picture(trace: Trace, step: int, selected: str, function: str = "") -> Picture:
    """Describe the picture of `function`, by default the function of `step`."""
    history, event = get_history(trace), trace[step] if step < len(trace) else None
    program, change = history.program_at(step), history.change_at(step)
    changes = _list_marked_changes(trace, step, change) if change and event else []
    visited = trace.get_function_at(step) if event else ""
    candidates = function, event and event.unit.function, *(n for c in changes for n in c.functions)
    name = next(name for name in (*candidates, visited, *program) if name and name in program)
    marked = next((change for change in changes if name in change.functions), None)
    caption = f"+ and - are what {shorten_name(marked.by.name)} changed. " if marked else ""
    picture = Picture(name, change.step if change else -1, bool(marked), caption)

    key, is_recorded = selected, trace.evidence is Evidence.MEASURED
    if event and (event.kind is Kind.STALE or (is_recorded and not selected)):
        key = event.subject.key
    if is_recorded and visited not in ("", name):
        return picture._replace(caption=caption or f"The step is in another function, {visited}.")
    status = trace.state(step).get(key) if event and step >= trace.start else None
    for index, stale in enumerate(history.lies if status is Status.STALE else ()):
        is_current = change and stale.change.step == change.step
        if is_current and stale.node.key == key and stale.unit.function in ("", name):
            caption = f"{stale.node.name} is stale: ≠ marks what is wrong."
            return picture._replace(caption=caption, stale_index=index)
    if status is None:
        hint = RECORDED_HINT if is_recorded else SELECTION_HINT
        return picture._replace(caption=caption or hint)
    # A recording has no values, and a result that is not valid cannot be computed from its code.
    hidden = {*Status} - {Status.LIVE, Status.SHARED} if is_recorded else UNAVAILABLE
    analysis = trace.pipeline[key].name
    if status in hidden or history.value_at(step, key, name) is None:
        return picture._replace(caption=f"{caption}{analysis} is {status}.")
    caption += f"In brackets: {analysis} ({status})."
    value_step = picture.version if is_recorded else step
    return picture._replace(caption=caption, analysis=key, value_step=value_step)


def _list_marked_changes(trace: Trace, step: int, latest: Change) -> list[Change]:
    """A change stays marked while the run that made it is current."""
    if get_current_pass(trace[step]) is not latest.by:
        return []
    earlier = map(trace.__getitem__, range(step, latest.step, -1))
    if any(event.kind is Kind.RUN and event.subject is latest.by for event in earlier):
        return []
    return [change for change in get_history(trace).changes if change.step == latest.step]


def get_versions(trace: Trace, picture: Picture) -> tuple[Cfg, Cfg | None]:
    """Return the function, and its previous version if the change is marked."""
    history, name = get_history(trace), picture.function
    changes = (c for c in history.changes if c.step == picture.version and name in c.functions)
    before = next(changes).before[name] if picture.is_marked else None
    return history.program_at(picture.version)[name], before


def draw_code(trace: Trace, step: int, selected: str, function: str = "") -> tuple[Diagram, str]:
    """Return a diagram of `function`, by default the function of `step`, and its caption."""
    picture = select_picture(trace, step, selected, function)
    return draw_picture(trace, picture), picture.caption


def draw_picture(trace: Trace, picture: Picture) -> Diagram:
    history, key = get_history(trace), picture.analysis
    if picture.stale_index is not None:
        return draw_stale_result(history.lies[picture.stale_index], compact=True)
    value = history.value_at(picture.value_step, key, picture.function) if key else None
    return draw_cfg(*get_versions(trace, picture), history.get_result_kind(key), value)
