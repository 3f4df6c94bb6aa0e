"""All the parts together."""

from typing import Any

import ipywidgets

from pmkit.errors import make_name_error
from pmkit.sources import Source
from pmkit_widgets import answers, comparisons, controls, editors
from pmkit_widgets.installed import Installed
from pmkit_widgets.openers import Opener
from pmkit_widgets.stage import Stage
from pmkit_widgets.view import View
from pmkit_widgets.workbench import Workbench

TABS: dict[str, type[View]] = {
    "Matrix": editors.Matrix,
    "Passes": editors.Passes,
    "Program": editors.Program,
    "Rules": controls.RuleBoard,
    "Summary": answers.Summary,
    "Why": answers.Why,
    "Findings": answers.Findings,
    "Savings": answers.Savings,
    "Compare": comparisons.Comparison,
    "LLVM": Installed,
    "Share": editors.Share,
}


class Dashboard(Stage):
    """The stage, the top row and TABS in one view, so that they share a layout and the focus."""

    ASKS = ("call",)

    def __init__(self, workbench: Workbench) -> None:
        self._classes: dict[str, type[View]] = {"Opener": Opener, **TABS}
        self._parts: dict[str, View] = {}
        super().__init__(workbench, TABS)

    def call(self, title: str, method: str, arguments: list[Any]) -> Any:
        """Forward a request to the part `title`, which is created on first use."""
        if title not in self._parts:
            self._parts[title] = self._classes[title](self.workbench)
            self._parts[title].report_progress = self.report_progress
        if method not in (part := self._parts[title]).ASKS:
            raise make_name_error("request", method, part.ASKS)
        return getattr(part, method)(*arguments)


class Explorer(Workbench, ipywidgets.VBox):  # type: ignore[misc]
    """Step through a pipeline and edit it. `source` is a Pipeline, a Trace, a file or a name."""

    def __init__(self, source: Source = "scenarios/tour") -> None:
        super().__init__(source)
        self.children = [Dashboard(self)]
