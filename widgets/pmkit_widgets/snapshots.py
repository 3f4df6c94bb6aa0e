"""Follows each displayed widget with a static picture, for a notebook that is opened unexecuted.

A front end shows "model not found" for a saved widget, and never another MIME type of the same
output. The picture is therefore a second output, and STYLE hides whichever does not apply.
"""

from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import count
from typing import Any
from urllib.parse import quote

import ipywidgets
from IPython.display import display

from pmkit.diagrams.diagram import Diagram
from pmkit.errors import InputError
from pmkit_widgets.kernel import get_execute_request, get_shell

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"

HINT = "This is a saved picture. Run the cell to step and edit."

# With `*` in a :has() argument, every DOM change in the notebook would restyle its ancestors.
_CHILD, _OUTPUT = ".jp-OutputArea-child", ">.jp-OutputArea-output>"
STYLE = (
    f"<style>{_CHILD}:not(:has({_OUTPUT}.lm-Widget)):has(+{_CHILD}{_OUTPUT}.pmkit-snapshot),"
    f"{_CHILD}:has({_OUTPUT}.lm-Widget)+{_CHILD}:has({_OUTPUT}.pmkit-snapshot)"
    "{display:none!important}</style>"
)

_last_request: object = None
_snapshot_ids = count()


class Snapshot:
    """The second output of one `display` call. static/notebook.js replaces it after a change."""

    def __init__(self, parts: list[Any], has_hint: bool) -> None:
        self._parts, self._has_hint = parts, has_hint
        self.data = self._render_data()

    def refresh(self) -> bool:
        """Render `data` again, and return whether it changed."""
        previous, self.data = self.data, self._render_data()
        return self.data != previous

    def _render_data(self) -> dict[str, str]:
        values = [value for part in self._parts if (value := _render_part(part))]
        hint = f"<p><em>{HINT}</em></p>" * self._has_hint
        content = "".join(map(_format_html, values))
        return {
            "text/html": f'<div class="pmkit-snapshot">{STYLE}{hint}{content}</div>',
            "text/plain": "\n".join(map(str, values)),
        }


def display_with_snapshot(widget: Any) -> None:
    global _last_request
    if not (parts := [*_iter_parts(widget)]):
        raise NotImplementedError  # IPython then displays the widget as usual.
    request = (get_execute_request() or {}).get("header")
    snapshot = Snapshot(parts, has_hint=request != _last_request)  # One hint for each cell.
    _last_request = request
    snapshot_id = f"{widget.model_id}/{next(_snapshot_ids)}"
    for part in parts:
        part.workbench._snapshots[snapshot_id] = snapshot
    display_with_fallback(widget, snapshot.data, {"pmkit": {"snapshot": snapshot_id}})


def display_with_fallback(widget: Any, data: dict[str, str], metadata: dict[str, Any]) -> None:
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display({WIDGET_MIME_TYPE: view, "text/plain": ""}, raw=True)  # type: ignore[no-untyped-call]
    display(data, raw=True, metadata=metadata)  # type: ignore[no-untyped-call]


@cache
def register_formatter(view_class: type) -> None:
    """Use `display_with_snapshot` for `view_class`, and for any box that contains one."""
    if shell := get_shell():
        for cls in (view_class, ipywidgets.Box):
            shell.display_formatter.ipython_display_formatter.for_type(cls, display_with_snapshot)


def _iter_parts(widget: Any) -> Iterator[Any]:
    if hasattr(widget, "render_static"):
        yield widget
    for child in widget.children if isinstance(widget, ipywidgets.Box) else ():
        yield from _iter_parts(child)


def _render_part(part: Any) -> Diagram | str:
    try:
        value = part.render_static()
    except InputError as error:
        return str(error)
    return value if isinstance(value, Diagram) else "" if value is None else str(value)


def _format_html(value: Diagram | str) -> str:
    if isinstance(value, str):
        return f'<pre style="word-break:normal">{escape(value)}</pre>'
    # An untrusted notebook shows an <img>, but no inline SVG. Base64 would hide it from nbval.
    source = quote(value.svg, safe=' "=/:,;()')
    return f"<img alt=\"{escape(value.description)}\" src='data:image/svg+xml,{source}'>"
