"""Nodes and edge segments that Graphviz draws once, at the origin, for the browser to position."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import graphviz

from pmkit.diagrams import style
from pmkit.diagrams.analyses import ARROW_LENGTH
from pmkit.diagrams.diagram import Diagram
from pmkit_widgets.scenes import Data

GUTTER, ROW_PITCH, ROW_HEIGHT = 146, 28, 24
"""The geometry of the analyses diagram. The edges of the current pass run in the gutter."""

MAX_CACHED_SHAPES = 20_000

_GROUP = re.compile(r'<g id="part(\d+)"[^>]*>\s*<title>.*?</title>(.*?)</g>', re.DOTALL)
_NODE_STYLE = re.compile(r' (?:fill|stroke|font-\w+|text-anchor)="[^"]*"(?=[^<>]*>)|\n')


class Shape(NamedTuple):
    lines: tuple[str, ...]
    width: int
    height: int
    rounded: bool


_markup_cache: dict[Shape, str] = {}


def draw_shapes(shapes: list[Shape]) -> list[str]:
    """Return the SVG of each shape, without colours. Only uncached shapes go to Graphviz."""
    if len(_markup_cache) > MAX_CACHED_SHAPES:
        _markup_cache.clear()
    if missing := [shape for shape in shapes if shape not in _markup_cache]:
        graph = style.create_graph("nop2")
        for index, (lines, width, height, rounded) in enumerate(missing):
            bounds = style.get_bounds(1, 1, width - 2, height - 2)
            label, corners = style.escape_label(lines, r"\l"), "rounded" if rounded else ""
            graph.node(str(index), label, id=f"part{index}", style=corners, **bounds)
        for shape, markup in zip(missing, _render_parts(graph), strict=True):
            _markup_cache[shape] = _NODE_STYLE.sub("", markup)
    return [_markup_cache[shape] for shape in shapes]


@lru_cache(maxsize=4096)
def measure_text(text: str) -> tuple[tuple[str, ...], float]:
    """Return `text` as wrapped lines, and their width with padding."""
    lines = style.wrap_text(text)
    return tuple(lines), style.estimate_width(lines) + 20


@cache
def draw_edge_parts(inferred: bool) -> Data:
    """For each set: a labelled segment to a row, an arrowhead for arcs, and a legend sample."""
    graph, corners, part_count = style.create_graph("nop2"), {}, 0
    graph.node("origin", "", style="invis", **style.get_bounds(0, 0, 1, 1))
    for index, field in enumerate(style.EDGES):
        x, y = corners[field] = 8 + 7 * index, 21 if field == "preserves" else 9
        attributes = style.get_edge_style(field, inferred)
        segments: Iterable[tuple[int, int, int, str]] = [
            (x, GUTTER, y, attributes["label"]),
            (14, 0, 0, ""),
            (0, 30, 5, ""),
        ]
        for start, tip, top, label in segments:
            end = tip + (ARROW_LENGTH if tip < start else -ARROW_LENGTH)
            attributes |= {
                "id": f"part{part_count}",
                "label": label,
                "lp": style.format_point(GUTTER - 62, top - 6),
                "pos": style.format_spline([(start, top)] * 2 + [(end, top)] * 2, (tip, top)),
            }
            graph.edge("origin", "origin", **attributes)
            part_count += 1
    parts = iter(_render_parts(graph))
    return {
        field: {
            "word": word,
            "corner": corners[field],
            **{
                name: f'<g class="edge {field}{" inferred" * inferred}">{next(parts)}</g>'
                for name in ("segment", "head", "sample")
            },
        }
        for field, (word, _) in style.EDGES.items()
    }


def _render_parts(graph: graphviz.Digraph) -> list[str]:
    graph.attr(notranslate="true")
    groups = _GROUP.findall(Diagram(graph.source, "").svg)
    return [markup for _, markup in sorted(groups, key=lambda group: int(group[0]))]
