"""The sets of every pass as a table, with a column for each analysis of a trace."""

from collections.abc import Mapping
from itertools import count

from pmkit.diagrams import style
from pmkit.diagrams.analyses import list_results
from pmkit.diagrams.diagram import Diagram
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import get_preservation
from pmkit.trace.lifetimes import Status
from pmkit.trace.trace import Trace

COLUMN_WIDTH, ROW_HEIGHT = 30, 19
LETTERS = {"requires": "R", "transitive": "T", "uses": "U", "preserves": "P"}


def draw_matrix(trace: Trace, current: str, state: Mapping[str, Status]) -> Diagram:
    """Emphasize the rows of the key `current`. Graphviz cannot rotate text, so headings step."""
    graph, ids = style.create_graph("nop2"), count()
    graph.node_attr.update(style="", penwidth="0", margin="0.04,0")

    def add_box(text: str, *bounds: float, end: str = r"\l", **attributes: str) -> None:
        label = style.escape_label([text] * bool(text), end)
        graph.node(str(next(ids)), label, **style.get_bounds(*bounds), **attributes)

    columns = [decl for decl in list_results(trace) if decl.kind != "immutable"]
    decls = [*dict.fromkeys([*trace.pipeline.added, *columns])]
    names = [f"{decl.name}{_describe_flags(decl)}" for decl in decls]
    left = style.estimate_width(names) + 12
    top, bottom = ROW_HEIGHT * len(columns) + 4, ROW_HEIGHT * (len(columns) + len(decls)) + 4
    for index, column in enumerate(columns):
        status = state.get(column.key, Status.NOT_COMPUTED)
        glyph, color = style.STATES[status]
        x, y = left + index * COLUMN_WIDTH, index * ROW_HEIGHT
        tint = style.get_tinted_style(color)
        add_box("", x + 1, y, COLUMN_WIDTH - 2, bottom - y, style="filled", **tint)
        heading = f"{glyph} {column.name}: {status}"
        add_box(heading, x + 6, y, style.estimate_width([heading]) + 16, ROW_HEIGHT)
    width, description = left + COLUMN_WIDTH * len(columns), []
    for row, (decl, name) in enumerate(zip(decls, names, strict=True)):
        y = top + row * ROW_HEIGHT
        border = ("2.4", style.INK) if decl.key == current else ("0.4", style.BORDER)
        add_box(name, 0, y, width, ROW_HEIGHT, penwidth=border[0], color=border[1])
        for index, column in enumerate(columns):
            if text := _format_cell(trace.pipeline, decl, column.key):
                add_box(text, left + index * COLUMN_WIDTH, y, COLUMN_WIDTH, ROW_HEIGHT, end=r"\n")
                description.append(f"{decl.name}, {column.name}: {text}")
    legend = "   ".join(f"{letter} {style.EDGES[field][0]}" for field, letter in LETTERS.items())
    add_box(legend, 0, bottom + 4, style.estimate_width([legend]), ROW_HEIGHT, fontsize="11")
    return Diagram(graph.source, "\n".join([*description, legend]))


def _describe_flags(decl: Pass) -> str:
    return " (preserves all)" if decl.preserves_all and not decl.analysis else ""


def _format_cell(pipeline: Pipeline, decl: Pass, key: str) -> str:
    is_preserved = not decl.preserves_all and get_preservation(pipeline, decl, key).is_declared
    edges = style.iter_edges(decl, [key] * is_preserved)
    return "".join(LETTERS[field] for field, target in edges if target == key)
