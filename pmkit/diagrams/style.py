"""Colours, symbols and geometry. The palette is Okabe and Ito's, and never the only cue."""

import textwrap
from collections.abc import Iterable, Iterator
from unicodedata import east_asian_width

import graphviz

from pmkit.model.passes import Pass
from pmkit.trace.lifetimes import Status

INK, GREY, BORDER, PAPER = "#1f2328", "#656d76", "#b6bec7", "#f6f8fa"
BLUE, GREEN, ORANGE, PURPLE, RED = "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#d55e00"

STATES = {
    Status.NOT_COMPUTED: ("○", BORDER),
    Status.LIVE: ("●", BLUE),
    Status.SHARED: ("◆", GREEN),
    Status.INVALIDATED: ("✕", ORANGE),
    Status.FREED: ("■", GREY),
    Status.STALE: ("≈", PURPLE),
    Status.DANGLING: ("↯", RED),
}

MARKS = {
    **{status.value: (glyph, status.value) for status, (glyph, _) in STATES.items()},
    "last": ("▼", "last use"),
    "lost": ("⊗", "not preserved"),
    "needless": ("=", "needless rebuild"),
    "null": ("∅", "null"),
    "fault": ("!", "fault"),
}
"""The glyph and the legend text of each mark in the lifetime chart."""

EDGES = {
    "transitive": (
        "requires transitively",
        {"color": INK, "penwidth": "2.4", "arrowhead": "normalnormal", "arrowsize": "0.5"},
    ),
    "requires": ("requires", {"color": INK, "arrowhead": "normal"}),
    "uses": ("uses if available", {"color": GREY, "style": "dotted", "arrowhead": "vee"}),
    "preserves": ("preserves", {"color": GREEN, "style": "dashed", "arrowhead": "obox"}),
}
"""The label and the edge attributes for each set of an AnalysisUsage."""

LINE_HEIGHT = 15  # All lengths are in points.

type Point = tuple[float, float]


def create_graph(layout: str) -> graphviz.Digraph:
    """The layout `nop2` keeps given positions, so long columns are straight and quick to draw."""
    font = {"fontname": "Helvetica", "fontcolor": INK}
    fixed = {"fixedsize": "true"} if layout == "nop2" else {}
    return graphviz.Digraph(
        graph_attr={"layout": layout, "pad": "0.1", "fontsize": "11", **font},
        node_attr={"shape": "box", "style": "filled", "fontsize": "12", **fixed, **font},
        edge_attr={"arrowsize": "0.65", "penwidth": "1.2", "fontsize": "10", **font},
    )


def get_node_style(decl: Pass) -> dict[str, str]:
    if decl.analysis or decl.kind == "group":
        return {"style": "filled,rounded", **get_tinted_style(BLUE)}
    return {"style": "filled", "color": GREY, "fillcolor": "white"}


def get_tinted_style(color: str) -> dict[str, str]:
    return {"color": color, "fillcolor": f"{color}22"}


def get_edge_style(field: str, inferred: bool = False) -> dict[str, str]:
    """An `inferred` edge is translucent, and its label ends in a question mark."""
    label, attributes = EDGES[field]
    color = attributes["color"]
    faded = {"color": f"{color}66", "label": f"{label}?"} if inferred else {}
    return {**attributes, "label": label, "fontcolor": color, **faded}


def iter_edges(decl: Pass, preserved: Iterable[str] = ()) -> Iterator[tuple[str, str]]:
    """Yield the field of EDGES and the target's key for each edge from `decl`."""
    for key in decl.required:
        yield "transitive" if key in decl.transitive else "requires", key
    yield from (("uses", key) for key in decl.uses if key not in decl.required)
    yield from (("preserves", key) for key in preserved)


def wrap_text(text: str, columns: int = 36) -> list[str]:
    if len(text) <= columns:
        return [text]
    return textwrap.wrap(text, columns, break_on_hyphens=False) or [text]


def estimate_width(lines: Iterable[str]) -> float:
    """An upper bound for a wide font, so that layout does not depend on the installed fonts."""

    def get_advance(character: str) -> float:
        return 12 if east_asian_width(character) in "WF" else 8.6 if character.isupper() else 6.5

    return max((sum(map(get_advance, line)) for line in lines), default=0)


def escape_label(lines: Iterable[str], end: str = r"\n") -> str:
    """DOT would otherwise interpret backslashes, entities and angle brackets."""
    escaped = (graphviz.escape(line.replace("&", "&amp;")) for line in lines)
    return graphviz.nohtml("".join(line + end for line in escaped))  # type: ignore[no-any-return]


def format_point(x: float, y: float) -> str:
    """`y` grows downwards, as in SVG. Graphviz's grows upwards."""
    return f"{x:.1f},{-y:.1f}"


def format_spline(points: Iterable[Point], tip: Point) -> str:
    return " ".join([f"e,{format_point(*tip)}", *(format_point(*point) for point in points)])


def get_bounds(left: float, top: float, width: float, height: float) -> dict[str, str]:
    position = format_point(left + width / 2, top + height / 2)
    return {"pos": position, "width": f"{width / 72:.3f}", "height": f"{height / 72:.3f}"}
