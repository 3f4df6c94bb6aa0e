"""The nested managers, with their passes from top to bottom in execution order."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import graphviz

from pmkit.diagrams import style
from pmkit.diagrams.diagram import Diagram
from pmkit.explain.sentences import describe_manager
from pmkit.model.names import shorten_name
from pmkit.model.passes import Pass
from pmkit.trace.events import Kind
from pmkit.trace.schedule import Node, Schedule
from pmkit.trace.trace import Trace

INDENT, GAP, BOTTOM_PADDING = 9, 5, 8
PENDING = {"style": "dashed", "color": style.GREY, "fontcolor": style.GREY}


class Row(NamedTuple):
    """A pass, or a heading and the rows that it encloses."""

    id: str
    title: str
    decl: Pass | None = None
    entry: int | None = None
    children: tuple[Row, ...] = ()
    unscheduled: bool = False

    def walk(self, depth: int = 0) -> Iterator[tuple[Row, int]]:
        yield self, depth
        for row in self.children:
            yield from row.walk(depth + 1)


def get_row_id(node: Node) -> str:
    return f"n{node.id}"


def get_title(node: Node) -> str:
    if node.manages:
        return describe_manager(node).capitalize()
    return node.key if node.key.startswith("require<") else shorten_name(node.name)


def list_rows(schedule: Schedule, trace: Trace | None = None) -> list[Row]:
    """If `trace` stops during scheduling, the last row lists the unscheduled entries."""

    def iter_rows(nodes: list[Node]) -> Iterator[Row]:
        for node in nodes:
            if node.manages:
                yield Row(get_row_id(node), get_title(node), children=(*iter_rows(node.children),))
                continue
            yield Row(get_row_id(node), get_title(node), node.decl, node.entry)
            if node.on_the_fly:
                *immutables, root = list_rows(node.on_the_fly)
                yield Row(root.id, "On-the-fly manager", children=(*immutables, *root.children))

    rows = [*iter_rows([schedule.root])]
    if immutables := (*iter_rows(schedule.immutables),):
        rows.insert(0, Row(f"i{schedule.root.id}", "Immutable", children=immutables))
    if trace and not trace.scheduled and (rest := (*_iter_unscheduled(trace),)):
        rows.append(Row("rest", "Never scheduled", children=rest, unscheduled=True))
    return rows


def _iter_unscheduled(trace: Trace) -> Iterator[Row]:
    added = [e.subject for e in trace if e.kind is Kind.ADD and e.subject.entry is not None]
    if added and not (node := added[-1]).parent:
        yield Row(get_row_id(node), get_title(node), node.decl, node.entry, unscheduled=True)
    for entry, decl in enumerate(trace.pipeline.added[len(added) :], len(added)):
        yield Row(f"u{entry}", decl.name, decl, entry, unscheduled=True)


def draw_managers(
    schedule: Schedule, trace: Trace | None = None, current: str = "", pending: Container[str] = ()
) -> Diagram:
    """`current` is the id of the row to emphasize, and `pending` has those not yet scheduled."""
    rows = list_rows(schedule, trace)
    nested = [pair for row in rows for pair in row.walk()]
    widths = (style.estimate_width(style.wrap_text(r.title)) + 2 * INDENT * d for r, d in nested)
    width = max(200, *widths) + 20

    def draw_row(graph: graphviz.Digraph, row: Row, left: float, top: float) -> float:
        """Return the top of the next row."""
        lines = style.wrap_text(row.title)
        height = style.LINE_HEIGHT * len(lines) + (8 if row.decl else 4)
        attributes = style.get_bounds(left, top, width - 2 * left, height)
        label, bottom = style.escape_label(lines, r"\l"), top + height + GAP
        if row.decl:
            attributes |= style.get_node_style(row.decl)
            attributes |= PENDING if row.id in pending else {}
            attributes |= {"style": "filled,dashed", "color": style.RED} if row.unscheduled else {}
            graph.node(row.id, label, penwidth="3" if row.id == current else "1", **attributes)
            return bottom
        with graph.subgraph(name=f"cluster_{row.id}") as cluster:
            cluster.node(row.id, label, shape="plaintext", style="", **attributes)
            for child in row.children:
                bottom = draw_row(cluster, child, left + INDENT, bottom)
            corners = (left, bottom + BOTTOM_PADDING - GAP), (width - left, top - 2)
            bounds = ",".join(style.format_point(*corner) for corner in corners)
            cluster.attr(
                style="filled,rounded", color=style.BORDER, fillcolor="#8888880f", bb=bounds
            )
        return bottom + BOTTOM_PADDING + 2

    graph, top = style.create_graph("nop2"), 0.0
    for row in rows:
        top = draw_row(graph, row, 0, top)
    description = ["  " * depth + row.title for row, depth in nested]
    if trace and trace.stopped:
        description.append(trace.explain(-1))
        lines = style.wrap_text(description[-1], int(width / 7))
        bounds = style.get_bounds(0, top, width, style.LINE_HEIGHT * len(lines) + 12)
        label = style.escape_label(lines, r"\l")
        graph.node("diagnosis", label, **bounds, **style.get_tinted_style(style.RED))
    return Diagram(graph.source, "\n".join(description))
