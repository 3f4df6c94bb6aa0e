"""`pmkit.export`: a view at one or more steps, as a file."""

__lazy_modules__ = ["pmkit.diagrams.code", "pmkit.diagrams.file_formats"]

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path

from pmkit import files
from pmkit.diagrams import style
from pmkit.diagrams.code import RECORDED_HINT, SELECTION_HINT, get_history, select_picture
from pmkit.diagrams.diagram import Diagram
from pmkit.diagrams.file_formats import is_unedited_export, render_file
from pmkit.diagrams.views import TIMELINE_NAMES, draw_view
from pmkit.errors import InputError, make_limit_error, make_name_error, make_overwrite_error
from pmkit.explain.faults import find_faults
from pmkit.progress import iter_with_progress
from pmkit.sources import Source, run
from pmkit.trace.trace import Trace

FORMATS = ("svg", "png", "pdf")
MAX_PAGES = 200
MAX_OUTPUT_BYTES = 2**28
CAPTION_COLUMNS, SPACE_WIDTH = 72, 3.1


def export(
    source: Source,
    path: str | PathLike[str],
    view: str = "lifetimes",
    *,
    step: int | None = None,
    steps: Sequence[int] | None = None,
    analysis: str = "",
    function: str = "",
    force: bool = False,
) -> None:
    """Write `view` at `step` as SVG, PNG or PDF, or at each of `steps` as a page of a PDF.

    The default step is the first fault, or else the last step. `analysis` and `function` select
    what the view `code` shows. Unless `force`, only an unedited export is overwritten.
    """
    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in FORMATS:
        raise InputError("its name must end in .svg, .png or .pdf", location=fspath(path))
    if steps is not None and (step is not None or file_format != "pdf"):
        raise InputError("a range of steps needs a .pdf file, and excludes a single step")
    if (analysis or function) and view != "code":
        raise InputError("an analysis or a function can be chosen only for the view `code`")
    if not force and Path(path).is_file():
        with Path(path).open("rb") as stream:
            if (data := stream.read(MAX_OUTPUT_BYTES)) and not is_unedited_export(data):
                reason = "it exists, and is not unedited output of pmkit export"
                raise make_overwrite_error(fspath(path), reason)
    trace = run(source)
    if function and function not in (functions := get_history(trace).before):
        raise make_name_error("function", function, functions)
    if steps is None:
        steps = [_get_default_step(trace) if step is None else step]
    pages = draw_pages(trace, view, steps, analysis and trace.pipeline[analysis].key, function)
    files.write_bytes(path, render_file(pages, file_format))


def _get_default_step(trace: Trace) -> int:
    return next((fault.step for fault in find_faults(trace) if fault.step is not None), -1)


def draw_pages(
    trace: Trace, view: str, steps: Sequence[int], selected: str = "", function: str = ""
) -> list[Diagram]:
    """Draw `view` at each of `steps`, under the step's sentence. Step -1 is the last."""
    if not trace:
        raise InputError("there is nothing to draw: the source has no steps")
    if not steps:
        raise InputError("the range of steps is empty")
    if steps[MAX_PAGES:]:  # `len` overflows for a huge range.
        raise make_limit_error("the range has too many steps", MAX_PAGES)
    for step in steps:
        if not -len(trace) <= step < len(trace):
            raise InputError(f"there is no step {step}: the steps are 0 to {len(trace) - 1:,}")
    steps = [step % len(trace) for step in steps]
    diagrams = [
        draw_view(trace, view, step, selected, function)
        for step in iter_with_progress(steps, "Drawing")
    ]
    if view in TIMELINE_NAMES:  # The chart includes the sentence.
        return diagrams
    captions = [_format_caption(trace, view, step, selected, function) for step in steps]
    # Graphviz centers a diagram under its caption, so equal sizes keep it still between pages.
    line_count = max(map(len, captions)) + 1
    widest = style.estimate_width(line for lines in captions for line in lines)
    blank = " " * (round(widest / SPACE_WIDTH) if len(steps) > 1 else 1)
    return [
        diagram.with_attributes(
            label=style.escape_label(lines + [blank] * (line_count - len(lines)), r"\l"),
            labelloc="t",
            labeljust="l",
            fontsize="13",
        )
        for diagram, lines in zip(diagrams, captions, strict=True)
    ]


def _format_caption(trace: Trace, view: str, step: int, selected: str, function: str) -> list[str]:
    paragraphs = [f"Step {step:,}: {trace.explain(step)}"]
    if view == "code":
        picture = select_picture(trace, step, selected, function)
        paragraphs += [picture.caption] * (picture.caption not in (RECORDED_HINT, SELECTION_HINT))
    return [line for text in paragraphs for line in style.wrap_text(text, CAPTION_COLUMNS)]
