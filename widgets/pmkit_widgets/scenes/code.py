"""The program's code at a step."""

__lazy_modules__ = ["pmkit.diagrams.cfg"]

import time
from collections.abc import Iterable
from functools import cache, lru_cache

from pmkit.diagrams.cfg import iter_diff
from pmkit.diagrams.code import Picture, draw_picture, get_history, get_versions, select_picture
from pmkit.diagrams.diagram import Diagram
from pmkit.errors import InputError
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data

FRAME_BUDGET_SECONDS = 0.03  # Prefetching must not delay the next edit by more than this.


def build_frames(
    trace: Trace,
    steps: Iterable[int],
    selected: str,
    function: str,
    budget: float = FRAME_BUDGET_SECONDS,
) -> Data:
    """Draw as many of `steps` as `budget` seconds allow. Frames refer to `pictures` by index."""
    deadline, frames = time.perf_counter() + budget, []
    pictures: dict[str, int] = {}

    @cache
    def build_frame(picture: Picture) -> Data:
        frame = _describe_program(trace, picture)
        for field, render in ("text", _format_text), ("svg", _render_svg):
            try:
                frame[field] = pictures.setdefault(render(trace, picture), len(pictures))
            except InputError as error:  # A function that is too large to draw still has its text.
                frame["caption"] = f"{picture.caption} It is shown as text: {error}."
        return frame

    for step in steps:
        try:
            frames.append((step, build_frame(select_picture(trace, step, selected, function))))
        except InputError as error:
            frames.append((step, {"error": str(error)}))
        if time.perf_counter() > deadline:
            break
    return {"frames": frames, "pictures": [*pictures]}


def _describe_program(trace: Trace, picture: Picture) -> Data:
    history = get_history(trace)
    initial, current = history.before, history.program_at(picture.version)
    return {
        "caption": picture.caption,
        "functions": [*current],
        "outcome": current.outcome,
        "was": initial.outcome if initial.answer != current.answer else "",
    }


def _format_text(trace: Trace, picture: Picture) -> str:
    """Return every line of the function, after the two columns of a diff."""
    after, before = get_versions(trace, picture)
    before = before.match_names(after) if before else after
    old, new = (repr(cfg).splitlines() for cfg in (before, after))
    return "\n".join(iter_diff(old, new))


def _render_svg(trace: Trace, picture: Picture) -> str:
    return _lay_out_diagram(draw_picture(trace, picture))


@lru_cache(maxsize=128)
def _lay_out_diagram(diagram: Diagram) -> str:
    """Most steps have the same DOT as the previous one, which needs no second layout."""
    return diagram.svg
