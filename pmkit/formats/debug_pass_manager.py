"""Formats events as LLVM's -debug-pass-manager does, without instruction counts."""

from pmkit.model.program import Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind

MAX_SCC_NAMES = 10  # LLVM abbreviates the name of an SCC with at least this many functions.
UNNAMED_LOOP = "<unnamed loop>"
INVALIDATED_LOOP = "<possibly invalidated loop>"
_DEVIRT_DECISIONS = {Cause.DEVIRTUALIZED, Cause.NOT_DEVIRTUALIZED, Cause.ITERATION_LIMIT}


def format_event(event: Event) -> str:
    """Return the lines that LLVM logs for `event`. Most events have none."""
    kind, cause, node, unit, *_ = event
    is_hidden = node.manages and node.name.endswith(("PassManager", "PassAdaptor"))
    if (
        is_hidden
        or cause in _DEVIRT_DECISIONS
        or kind not in (Kind.RUN, Kind.INVALIDATE, Kind.CLEAR, Kind.SKIP)
    ):
        return ""
    subject = f"{node.name} on {_format_unit(unit)}"
    if kind is Kind.INVALIDATE or (kind is Kind.RUN and event.of):
        return f"{'Running' if kind is Kind.RUN else 'Invalidating'} analysis: {subject}\n"
    if kind is Kind.RUN:
        size = unit.name.count(", ") + 1
        suffix = f" ({size} node{'s' * (size > 1)})" if unit.kind == "cgscc" else ""
        return f"Running pass: {subject}{suffix}\n"
    if kind is Kind.CLEAR:
        name = (unit.printed_name or UNNAMED_LOOP) if cause is Cause.DELETED else INVALIDATED_LOOP
        return f"Clearing all analysis results for: {name}\n"
    reason = f"Skipping pass {subject} due to optnone attribute\n" * (cause is Cause.OPTNONE)
    return f"{reason}Skipping pass: {subject}\n"


def _format_unit(unit: Unit) -> str:
    if unit.kind == "loop":
        return f"loop %{unit.printed_name or UNNAMED_LOOP} in function {unit.function}"
    if unit.kind == "cgscc" and len(names := unit.name.split(", ")) >= MAX_SCC_NAMES:
        return ", ".join([*names[: MAX_SCC_NAMES - 1], "...", names[-1]])
    return "[module]" if unit.kind == "module" else unit.name
