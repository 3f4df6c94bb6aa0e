"""The explorer's views as static diagrams of one step."""

__lazy_modules__ = ["pmkit.diagrams.code", "pmkit.diagrams.matrix", "pmkit.diagrams.usage"]

from pmkit.diagrams.analyses import draw_analyses
from pmkit.diagrams.chart import get_current_pass
from pmkit.diagrams.code import draw_code
from pmkit.diagrams.diagram import Diagram
from pmkit.diagrams.managers import draw_managers, get_row_id, get_title
from pmkit.diagrams.matrix import draw_matrix
from pmkit.diagrams.spans import find_span
from pmkit.diagrams.timeline import draw_timeline
from pmkit.diagrams.usage import draw_usage
from pmkit.errors import make_name_error
from pmkit.trace.events import Kind
from pmkit.trace.trace import Trace

VIEWS = ("managers", "analyses", "lifetimes", "usage", "matrix", "code")
TIMELINE_NAMES = ("lifetimes", "timeline")


def draw_view(
    trace: Trace, name: str, step: int | None = None, selected: str = "", function: str = ""
) -> Diagram:
    """Draw one of VIEWS at `step`, or without a current step.

    `code` shows `function`, by default that of `step`, with the result of the key `selected`.
    """
    if name in TIMELINE_NAMES:
        return draw_timeline(trace, find_span(trace, step or 0), step)
    if name == "code":
        return draw_code(trace, step or 0, selected, function)[0]
    if name not in VIEWS:
        raise make_name_error("view", name, VIEWS)
    node = get_current_pass(trace[step]) if trace and step is not None else None
    if name == "managers":
        later = trace[step + 1 : trace.start] if step is not None else []
        pending = {get_row_id(event.subject) for event in later if event.kind is Kind.PLACE}
        return draw_managers(trace.schedule, trace, get_row_id(node) if node else "", pending)
    state = trace.state(step) if trace and step is not None else {}
    if name == "analyses":
        title = get_title(node) if node else "Analyses"
        return draw_analyses(trace, title, node.decl if node else None, state)
    graph = name == "usage" and draw_usage(trace.pipeline, node.entry if node else None, state)
    return graph or draw_matrix(trace, node.key if node else "", state)
