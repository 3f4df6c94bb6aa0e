"""The stage as one page that needs no kernel and no network."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from math import inf
from os import PathLike

from pmkit import files
from pmkit.api import select_functions
from pmkit.diagrams.spans import get_initial_step
from pmkit.diagrams.views import draw_view
from pmkit.errors import make_limit_error
from pmkit.sources import Source, is_recorded, run
from pmkit.trace.trace import Trace
from pmkit_widgets import assets
from pmkit_widgets.scenes import Data
from pmkit_widgets.scenes.code import build_frames
from pmkit_widgets.scenes.overview import Overview
from pmkit_widgets.titles import get_source_title

MAX_STEPS = 500_000
MAX_CHANGES = 300  # Each change to a recorded function needs about three layouts.

TEMPLATE = """<!DOCTYPE html>
<html lang="en" class="pmkit-document">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title} · pmkit</title>
<style>
{style}</style>
<body class="pmkit-page">
<header><h1>{title}</h1></header>
<noscript><pre>{summary}</pre></noscript>
<main></main>
<script type="application/json" id="data">{data}</script>
<script type="module">
{script}
offline(document.querySelector("main"), JSON.parse(document.getElementById("data").text));
</script>
</html>
"""


def html(
    source: Source, path: str | PathLike[str], title: str = "", *, functions: Iterable[str] = ()
) -> None:
    """Write the stage for `source` to `path` as one self-contained page."""
    files.write_text(path, render_page(run(source), title or get_source_title(source), functions))


def render_page(trace: Trace, title: str, functions: Iterable[str] = ()) -> str:
    """Render all of `trace`, or only its `functions` if there are any."""
    trace = select_functions(trace, functions) if functions else trace
    if len(trace) > MAX_STEPS:
        raise make_limit_error(
            f"the trace has {len(trace):,} steps, too many for a page; choose functions with "
            "--function NAME, or with functions=[...] in Python",
            MAX_STEPS,
        )
    overview, step = Overview(trace), get_initial_step(trace)
    diagrams = {name: draw_view(trace, name) for name in ("managers", "analyses")}
    scene, scene_assets = overview.build_scene(step)
    frames = _draw_recorded_code(trace, scene)
    data = {
        "code": frames and _compress_json(frames),
        "step": step,
        "scene": json.dumps(scene),
        "assets": json.dumps(scene_assets),
        "spans": [_compress_json(overview.build_span(i)) for i in range(len(overview.spans))],
        "files": {name: {"svg": d.svg, "dot": d.dot} for name, d in diagrams.items()},
    }
    return TEMPLATE.format(
        title=escape(title),
        summary=escape(f"{trace!r}\n{trace.schedule!r}"),
        style=assets.bundle_stylesheet(),
        data=json.dumps(data).replace("<", "\\u003c"),  # No name can close the element.
        script=assets.bundle_script("offline"),
    )


def _draw_recorded_code(trace: Trace, scene: Data) -> Data | None:
    """Return the Code view of every step of a recording, and enable that view in `scene`."""
    if not is_recorded(trace) or not trace.ir:
        return None
    if len(trace.ir.changes) > MAX_CHANGES:
        scene["notes"].append("For a page with the code, choose fewer functions with --function.")
        return None
    scene["code"] = True
    return build_frames(trace, range(len(trace)), "", "", budget=inf)


def _compress_json(value: object) -> str:
    return b64encode(gzip.compress(json.dumps(value).encode(), 6, mtime=0)).decode()
