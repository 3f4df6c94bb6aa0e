"""The files that the Export dialog downloads."""

__lazy_modules__ = ["pmkit.api.export", "pmkit.diagrams.file_formats"]

from base64 import b64encode

from pmkit.api.export import draw_pages
from pmkit.diagrams.file_formats import get_png_scale, render_file
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data


def build_download(
    trace: Trace, selected: str, view: str, file_format: str, first: int, last: int, function: str
) -> Data:
    """Return the file in base64. For PNG, return SVG and the `scale` at which to draw it."""
    pages = draw_pages(trace, view, range(first, last + 1), selected, function)
    is_pdf = file_format == "pdf"
    data = b64encode(render_file(pages, "pdf" if is_pdf else "svg")).decode()
    return {
        "data": data,
        "type": "application/pdf" if is_pdf else "image/svg+xml",
        "scale": get_png_scale(pages[0]) if file_format == "png" else None,
    }
