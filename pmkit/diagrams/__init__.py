"""Graphviz diagrams of pipelines, schedules, traces and code. None needs a system `dot`."""

__lazy_modules__ = [
    "pmkit.diagrams.cfg",
    "pmkit.diagrams.usage",
    "pmkit.ir.history",
    "pmkit.ir.program",
    "pmkit.model.cfg",
]

from pmkit.diagrams.cfg import draw_cfg, draw_change, draw_program, draw_stale_result
from pmkit.diagrams.diagram import Diagram
from pmkit.diagrams.managers import draw_managers
from pmkit.diagrams.spans import find_span, get_initial_step
from pmkit.diagrams.timeline import draw_timeline
from pmkit.diagrams.usage import draw_usage
from pmkit.ir.history import Change, StaleResult
from pmkit.ir.program import Program
from pmkit.model.cfg import Cfg
from pmkit.model.pipeline import Pipeline
from pmkit.trace.schedule import Schedule
from pmkit.trace.trace import Trace


def draw_value(value: object) -> Diagram:
    """Return the default diagram for the type of `value`."""
    match value:
        case Pipeline():
            return draw_usage(value) or draw_managers(value.schedule())
        case Schedule():
            return draw_managers(value)
        case Trace() if value.scheduled and value.results:
            return draw_timeline(value, find_span(value, get_initial_step(value)))
        case Trace():
            return draw_managers(value.schedule, value)
        case Cfg():
            return draw_cfg(value)
        case Program():
            return draw_program(value)
        case Change():
            return draw_change(value)
        case StaleResult():
            return draw_stale_result(value)
    raise TypeError(f"there is no diagram of a {type(value).__name__}")
