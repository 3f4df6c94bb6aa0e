"""The value of `select_functions`: the part of a trace that concerns some functions."""

from collections.abc import Collection, Iterable

from pmkit.errors import make_name_error
from pmkit.model.program import Unit
from pmkit.trace.recorder import Visit
from pmkit.trace.trace import Trace


def check_functions(trace: Trace, names: str | Iterable[str]) -> frozenset[str]:
    """Return `names` as a set. Raise InputError if `trace` does not have one of them."""
    selected = frozenset([names] if isinstance(names, str) else names)
    known = {*trace.pipeline.functions, *(visit.function for visit in trace.visits)} - {""}
    if unknown := selected - known:
        raise make_name_error("function", min(unknown), sorted(known))
    return selected


def is_unit_selected(unit: Unit, functions: Collection[str]) -> bool:
    """Return whether `unit` is, contains or is contained in one of `functions`."""
    if unit.kind == "cgscc":
        return any(name in functions for name in unit.name.strip("()").split(", "))
    return not unit.function or unit.function in functions


class TraceExcerpt(Trace):
    """The scheduling, and the events on `functions`, their SCCs and the module, renumbered."""

    def __init__(self, trace: Trace, functions: str | Iterable[str]) -> None:
        self.original, self.functions = trace, check_functions(trace, functions)
        self.original_steps: list[int] = []
        visits = []
        for offset, visit in zip(trace.offsets, trace.visits, strict=False):
            if visit.function and visit.function not in self.functions:
                continue
            events = {
                step: event
                for step, event in enumerate(visit.iter_events(), offset)
                if visit.function or is_unit_selected(event.of or event.unit, self.functions)
            }
            visits += [Visit(visit.function, list(events.values()))] * bool(events)
            self.original_steps += events
        is_stopped = trace.stopped and self.original_steps[-1:] == [len(trace) - 1]
        super().__init__(trace.pipeline, trace.schedule, visits, is_stopped)
        self.from_log, self.evidence, self.notes = trace.from_log, trace.evidence, trace.notes

    def get_line_number(self, step: int) -> int | None:
        return self.original.get_line_number(self.original_steps[step])
