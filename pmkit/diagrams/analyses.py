"""The analyses in a column: their states, their dependencies, and the sets of one pass."""

from collections.abc import Mapping
from itertools import pairwise

from pmkit.diagrams import style
from pmkit.diagrams.diagram import Diagram
from pmkit.model.passes import Pass
from pmkit.model.preservation import get_preservation
from pmkit.trace.lifetimes import Status
from pmkit.trace.trace import Trace

GUTTER, HEADER_HEIGHT, GAP, ARROW_LENGTH = 168, 30, 8, 10


def list_results(trace: Trace) -> list[Pass]:
    """Return the declarations of `trace.results` in display order, with immutable passes last."""
    decls = [trace.pipeline.declared[key] for key in trace.results]
    return sorted(decls, key=lambda decl: decl.kind == "immutable")


def draw_analyses(
    trace: Trace, title: str, current: Pass | None, state: Mapping[str, Status]
) -> Diagram:
    """The edges on the left are the sets of `current`, whose box is labelled `title`."""
    graph, decls = style.create_graph("nop2"), list_results(trace)
    names = [style.wrap_text(decl.name, 34) for decl in decls]
    width = max(190, style.estimate_width(line for lines in names for line in lines) + 20)
    top, right, centers, description = HEADER_HEIGHT + 16.0, GUTTER + width, [], []
    for row, (decl, lines) in enumerate(zip(decls, names, strict=True)):
        status = state.get(decl.key, Status.NOT_COMPUTED)
        glyph, color = style.STATES[status]
        height = style.LINE_HEIGHT * len(lines) + 23
        label = style.escape_label([*lines, f"{glyph} {status}"], r"\l")
        attributes = style.get_bounds(GUTTER, top, width, height) | style.get_tinted_style(color)
        graph.node(f"a{row}", label, style="filled,rounded", **attributes)
        centers.append(top + height / 2)
        description.append(f"{decl.name}: {status}")
        top += height + GAP
    bounds = style.get_bounds(0, 0, right, HEADER_HEIGHT)
    graph.node("pass", style.escape_label([title], r"\l"), fillcolor="white", **bounds)

    rows = {decl.key: row for row, decl in enumerate(decls)}
    preserved = []
    if current and not current.preserves_all:
        preserved = [k for k in rows if get_preservation(trace.pipeline, current, k).is_declared]
    for field, key in style.iter_edges(current, preserved) if current else ():
        if key in rows:
            x = 10.0 + 10 * [*style.EDGES].index(field)
            y = centers[rows[key]] + (12 if field == "preserves" else -4)
            corners = [(x, HEADER_HEIGHT), (x, y), (GUTTER - ARROW_LENGTH, y)]
            points = [corners[0], *(p for a, b in pairwise(corners) for p in (a, b, b))]
            attributes = style.get_edge_style(field, trace.from_log)
            attributes["lp"] = style.format_point(GUTTER - 66, y - 8)
            spline = style.format_spline(points, (GUTTER - 1, y))
            graph.edge("pass", f"a{rows[key]}", pos=spline, **attributes)
    for row, decl in enumerate(decls):
        for field, key in style.iter_edges(decl):
            if key in rows:
                start, end = centers[row] - 7, centers[rows[key]] + 7
                apex = right + min(34 + 5 * abs(row - rows[key]), 64)
                points = [(right, start), (apex, start), (apex, end), (right + ARROW_LENGTH, end)]
                attributes = style.get_edge_style(field, trace.from_log) | {"label": ""}
                spline = style.format_spline(points, (right + 1, end))
                graph.edge(f"a{row}", f"a{rows[key]}", pos=spline, **attributes)
    return Diagram(graph.source, "\n".join(description))
