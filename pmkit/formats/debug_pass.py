"""Writes a trace as LLVM's -debug-pass would, without timestamps and addresses."""

from collections.abc import Callable, Iterator
from functools import partial

from pmkit.errors import make_name_error
from pmkit.formats import debug_pass_manager
from pmkit.formats.rendering import render_visits
from pmkit.model.program import DELETED
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.recorder import Visit
from pmkit.trace.schedule import Node, Schedule
from pmkit.trace.trace import Trace

LEVELS = ("Arguments", "Structure", "Executions", "Details")
LAST_USER_TEXT = "is the last user of following pass instances. Free these instances"

HEADINGS = {
    "module": "ModulePass Manager",
    "cgscc": "Call Graph SCC Pass Manager",
    "function": "FunctionPass Manager",
    "loop": "Loop Pass Manager",
    "region": "Region Pass Manager",
}

UNITS = {
    "module": "Module",
    "cgscc": "Call Graph Nodes",
    "function": "Function",
    "loop": "Loop",
    "region": "Region",
}


def get_level_index(level: str) -> int:
    if level not in LEVELS:
        raise make_name_error("level", level, LEVELS)
    return LEVELS.index(level)


def iter_log(
    trace: Trace, level: str = "Executions", annotate: Callable[[Event], str] | None = None
) -> Iterator[str]:
    """Yield the log in chunks of whole lines. `annotate` gives lines to add after each event's."""
    has_run, is_legacy = get_level_index(level) > 1, trace.pipeline.is_legacy
    has_details = is_legacy and level == "Details"

    def format_events(events: list[Event]) -> Iterator[str]:
        texts = map(_format_execution if is_legacy else debug_pass_manager.format_event, events)
        if has_details:
            texts = map(partial(_format_details, trace), events, [None, *events], strict=False)
        return map(str.__add__, texts, map(annotate, events), strict=True) if annotate else texts

    if is_legacy:
        if not trace.scheduled:
            return
        if has_details:
            yield "".join(map(_format_not_preserving, trace[: trace.start]))
        inner = [node.on_the_fly for node in trace.schedule.root.children if node.on_the_fly]
        for schedule in (trace.schedule, *inner):
            yield format_arguments(schedule)
            if level != "Arguments":
                yield from iter_structure(schedule, has_details and trace.pipeline.rules.llvm >= 12)
    if has_run or not is_legacy:
        visits = trace.visits[trace.get_visit_index(trace.start) if is_legacy else 0 :]
        if annotate:  # Annotations may not be valid for a repeat, so expand each visit.
            visits = [Visit(visit.function, [*visit.iter_events()]) for visit in visits]
        yield from render_visits(visits, format_events)


def format_arguments(schedule: Schedule) -> str:
    def iter_arguments(nodes: list[Node]) -> Iterator[str]:
        for node in nodes:
            yield from iter_arguments(node.children)
            if node.decl.registered:
                yield f" -{node.decl.argument}"

    return f"Pass Arguments: {''.join(iter_arguments([*schedule.immutables, schedule.root]))}\n"


def iter_structure(schedule: Schedule, last_uses: bool = False) -> Iterator[str]:
    def iter_subtree(node: Node, depth: int, owner: Schedule) -> Iterator[str]:
        heading = node.decl.argument if node.is_adaptor else HEADINGS.get(node.manages)
        yield f"{'  ' * depth}{heading or node.name}\n"
        for child in node.children:
            yield from iter_subtree(child, depth + 1, owner)
            if child.on_the_fly:
                yield from iter_subtree(child.on_the_fly.root, depth + 2, child.on_the_fly)
            for freed in owner.last_uses.get(child, ()) if last_uses else ():
                yield f"--{'  ' * (depth + 1)}{freed.name}\n"

    yield from (f"{node.name}\n" for node in schedule.immutables)
    yield from iter_subtree(schedule.root, 1, schedule)


def format_event(event: Event, manager: str = "legacy") -> str:
    """Return the line that LLVM logs for `event` at any level. Most events have none."""
    if manager == "new":
        return debug_pass_manager.format_event(event)
    return _format_execution(event) or _format_not_preserving(event)


def _format_execution(event: Event) -> str:
    # Only builds with assertions print call-graph nodes.
    node, name = event.subject, "" if event.unit.kind == "cgscc" else event.unit.printed_name
    if event.kind is Kind.RUN:
        verb, depth = "Executing Pass", node.depth
    elif event.kind is Kind.FINISH and event.cause in (Cause.CHANGED, Cause.EARLIER_CHANGE):
        verb, depth = "Made Modification", node.depth
        if event.unit.kind == "loop":
            name = {"": "<unnamed loop>", DELETED: "<deleted loop>"}.get(name, name)
    elif event.kind is Kind.FREE and event.by and event.cause not in (Cause.REUSED, Cause.END):
        verb, depth = " Freeing Pass", event.by.depth
    else:
        return ""
    return f"{'  ' * depth} {verb} '{node.name}' on {UNITS[event.unit.kind]} '{name}'...\n"


def _format_not_preserving(event: Event) -> str:
    if event.by and event.cause in (Cause.NOT_PRESERVED, Cause.TRANSITIVE_DROPPED):
        return f" -- '{event.by.name}' is not preserving '{event.subject.name}'\n"
    return ""


def _format_details(trace: Trace, event: Event, previous: Event | None) -> str:
    def format_set(title: str, keys: tuple[str, ...]) -> str:
        decls = [trace.pipeline.declared[key] for key in keys]
        names = [d.registered_name if d.registered else "Uninitialized Pass" for d in decls]
        padding = "  " * event.subject.depth
        return f"{padding}   {title} Analyses: {', '.join(names)}\n" if keys else ""

    text, decl = _format_execution(event), event.subject.decl
    if event.kind is Kind.RUN:
        return text + format_set("Required", decl.required)
    if event.kind is Kind.FINISH:
        text += format_set("Preserved", trace.pipeline.get_preserved_set(decl))
        return text + format_set("Used", decl.uses * (event.unit.kind in ("module", "function")))
    is_first_free = not (previous and previous.kind is Kind.FREE and previous.by is event.by)
    if text and event.by and is_first_free and event.cause is not Cause.DELETED:
        return f" -*- '{event.by.name}' {LAST_USER_TEXT}\n{text}"
    return text or _format_not_preserving(event)
