"""The base class of every part: an anywidget that draws a workbench's state."""

import json
from collections.abc import Callable, Mapping
from typing import ClassVar

import anywidget
import traitlets

from pmkit.diagrams.diagram import Diagram
from pmkit.sources import Source
from pmkit_widgets import assets
from pmkit_widgets.requests import serve_requests
from pmkit_widgets.scenes import Data
from pmkit_widgets.snapshots import register_formatter
from pmkit_widgets.workbench import Workbench, ensure_workbench


class View(anywidget.AnyWidget):
    """A part of an explorer. Parts that are given the same Workbench follow each other.

    A subclass `Foo` is drawn by `foo(el, store, ask)` in static/foo.js, which can call the
    methods that ASKS lists.
    """

    ASKS: ClassVar[tuple[str, ...]] = ()
    MODULE: ClassVar[str] = ""
    """The module that draws it, if that is not named after the class."""
    NEEDS_KERNEL: ClassVar[bool] = True
    """Whether all its controls are disabled while the kernel is unreachable."""
    _workbench = traitlets.Unicode().tag(sync=True)

    def __init__(self, source: Source | Workbench, tabs: Mapping[str, type[View]] = {}) -> None:
        self.workbench = ensure_workbench(source)
        self.report_progress: Callable[[str], None] = lambda text: self.send({"progress": text})
        module, modules = self.get_module(), {t: part.get_module() for t, part in tabs.items()}
        parts = ", ".join(f"{title!r}: {name}" for title, name in modules.items())
        script = assets.bundle_script("widget", module, *modules.values())
        options = json.dumps({"needsKernel": self.NEEDS_KERNEL, "css": assets.bundle_stylesheet()})
        self._esm = f"{script}\nexport default widget({module}, {{{parts}}}, {options});\n"
        super().__init__(_workbench=self.workbench.model_id)
        serve_requests(self, **{method: getattr(self, method) for method in self.ASKS})
        register_formatter(View)

    @classmethod
    def get_module(cls) -> str:
        return cls.MODULE or cls.__name__.lower()

    def render_static(self) -> object:
        """Return what a reader without a kernel sees: a Diagram, a value as text, or None."""
        return None

    def _repr_mimebundle_(self, **options: Data) -> tuple[Data, Data]:
        live, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        value = self.render_static()
        picture = {"image/svg+xml": value.svg} if isinstance(value, Diagram) else {}
        return {**live, **picture, "text/plain": str(self if value is None else value)}, metadata

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.workbench.title}>\n{self.workbench.trace!r}"
