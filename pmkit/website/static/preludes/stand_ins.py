"""Replaces the widget libraries in the playground's worker, which compiles every import.

The page exchanges messages with `pmkit_widgets.playground.Session` directly, so it needs only the
traits of ipywidgets and anywidget. Importing those and IPython would take seconds.
"""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

from traitlets import HasTraits


class Widget(HasTraits):
    model_id = ""
    hold_sync = nullcontext

    def on_msg(self, callback: Callable[..., None]) -> None:
        self._handle_custom_msg = lambda content, buffers: callback(self, content, buffers)


class Box(Widget):
    pass


STAND_INS: dict[str, Any] = {
    "ipywidgets": SimpleNamespace(Widget=Widget, Box=Box, VBox=Box),
    "anywidget": SimpleNamespace(AnyWidget=Widget),
    "IPython.core.getipython": SimpleNamespace(get_ipython=lambda: None),
    "IPython.display": SimpleNamespace(display=print),
}
sys.modules.update(STAND_INS)
del sys.modules["asyncio"]  # Only Pyodide's start needed the placeholder of sitecustomize.py.
