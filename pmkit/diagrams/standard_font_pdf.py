"""Writes PDF from Graphviz's drawing operations, for Pyodide, whose Graphviz has no PDF renderer.

No font file is available there, so text is limited to the fonts that every PDF viewer has.
"""

import json
from collections.abc import Sequence
from io import BytesIO
from itertools import batched, groupby
from typing import Any

import pydyf

from pmkit.diagrams.diagram import Diagram, run_graphviz
from pmkit.errors import InputError

SYMBOLS = {
    **{c: ("ZapfDingbats", code) for c, code in zip("○●◆✕■▼", b"mlu5nt", strict=True)},
    **{c: ("Symbol", code) for c, code in zip("≈⊗∅≠↯", b"\xbb\xc4\xc6\xb9\xaf", strict=True)},
}
"""The font and the character code for each glyph of `style.MARKS` that Windows-1252 lacks."""

DASHES = {"solid": [], "dashed": [5, 2], "dotted": [1, 3]}
DRAWING_FIELDS = ("_draw_", "_hdraw_", "_tdraw_", "_ldraw_")

type Operation = dict[str, Any]
"""An xdot operation, as in Graphviz's `json` format."""


def render_standard_font_pdf(diagrams: Sequence[Diagram]) -> bytes:
    """All pages have the size of the largest, and share their top left corner."""
    document, output = pydyf.PDF(), BytesIO()
    fonts = {
        name: pydyf.Dictionary({"Type": "/Font", "Subtype": "/Type1", "BaseFont": f"/{name}"})
        for name in ("Helvetica", "Courier", "Symbol", "ZapfDingbats")
    }
    fonts["Helvetica"]["Encoding"] = fonts["Courier"]["Encoding"] = "/WinAnsiEncoding"
    states, pages, width, height = pydyf.Dictionary(), [], 0, 0
    resources = pydyf.Dictionary({"Font": pydyf.Dictionary(fonts), "ExtGState": states})
    document.add_object(resources)
    for diagram in diagrams:
        graph = json.loads(run_graphviz(diagram.dot, "json"))
        document.add_object(stream := pydyf.Stream(compress=True))
        for item in graph, *graph.get("objects", ()), *graph.get("edges", ()):
            for field in filter(item.__contains__, DRAWING_FIELDS):
                _draw_operations(stream, item[field], states)
        (left, bottom), _, (right, top), _ = graph["_draw_"][-1]["points"]  # The background.
        width, height = max(width, right - left), max(height, top - bottom)
        pages.append((stream, left, top))
    for stream, left, top in pages:
        box = pydyf.Array([left, top - height, left + width, top])
        page = {"Type": "/Page", "Parent": document.pages.reference, "MediaBox": box}
        page |= {"Contents": stream.reference, "Resources": resources.reference}
        document.add_page(pydyf.Dictionary(page))
    document.write(output)
    return output.getvalue()


def _draw_operations(stream: Any, operations: list[Operation], states: dict[str, Any]) -> None:
    def set_color(color: str, is_stroke: bool) -> None:
        *rgb, alpha = (part / 255 for part in bytes.fromhex(color[1:].ljust(8, "f")))
        field = "CA" if is_stroke else "ca"
        states[name := f"{field}{color[7:]}"] = pydyf.Dictionary({field: alpha})
        stream.set_state(name)
        stream.set_color_rgb(*rgb, stroke=is_stroke)

    stream.push_state()
    pen_color, line_width, font = "#000000", 1.0, {}
    for operation in operations:
        match operation:
            case {"op": "c", "color": pen_color}:
                set_color(pen_color, is_stroke=True)
            case {"op": "C", "color": color}:
                set_color(color, is_stroke=False)
            case {"op": "S", "style": name} if name in DASHES:
                stream.set_dash(DASHES[name], 0)
            case {"op": "S", "style": name} if name.startswith("setlinewidth("):
                stream.set_line_width(line_width := float(name[13:-1]))
            case {"op": "F"}:
                font = operation
            case {"op": "T"}:
                set_color(pen_color, is_stroke=False)
                _draw_text(stream, operation, font)
            case {"op": kind, "points": [start, *points]}:
                stream.move_to(*start)
                for group in batched(points, 3 if kind in "Bb" else 1, strict=True):
                    add_segment = stream.curve_to if kind in "Bb" else stream.line_to
                    add_segment(*(coordinate for point in group for coordinate in point))
                if kind in "Pp":
                    stream.close()
                if kind in "BP":  # In PDF, a width of 0 is the thinnest visible line.
                    (stream.fill_and_stroke if line_width else stream.fill)()
                else:
                    (stream.stroke if line_width else stream.end)()
    stream.pop_state()


def _draw_text(stream: Any, operation: Operation, font: Operation) -> None:
    def encode_character(character: str) -> tuple[str, int]:
        try:
            return SYMBOLS.get(character) or (font["face"], *character.encode("cp1252"))
        except UnicodeEncodeError:
            raise InputError(
                f"in a browser, a PDF has no font for {character} (U+{ord(character):04X}): "
                "use SVG or PNG, or export it from an installed pmkit"
            ) from None

    (x, y), text = operation["pt"], operation["text"].replace("\\\\", "\\")  # It has DOT's escapes.
    stream.begin_text()
    stream.move_text_to(x - operation["width"] * "lcr".index(operation["align"]) / 2, y)
    for name, run in groupby(map(encode_character, text), lambda pair: pair[0]):
        stream.set_font_size(name, font["size"])
        stream.show_text(f"<{bytes(code for _, code in run).hex()}>")
    stream.end_text()
