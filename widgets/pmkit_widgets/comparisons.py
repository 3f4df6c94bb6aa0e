"""The parts that show two runs side by side."""

from typing import ClassVar

from pmkit.api import contrast
from pmkit.errors import InputError
from pmkit.explain.compare import describe_changes
from pmkit.sources import Source, run
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data
from pmkit_widgets.scenes.comparison import build_comparison_scene, build_contrast_scene
from pmkit_widgets.view import View
from pmkit_widgets.workbench import Workbench


class Contrast(View):
    """The pipeline under both pass managers, with a sentence on each difference."""

    ASKS: ClassVar[tuple[str, ...]] = ("build_contrast",)

    def build_contrast(self) -> Data:
        return build_contrast_scene(self.workbench.trace)

    def render_static(self) -> object:
        try:
            return contrast(self.workbench.trace)
        except InputError as error:  # The pipeline uses a feature that one manager lacks.
            return error


class Comparison(Contrast):
    """The pipeline beside `against`, or else beside itself as it was opened."""

    ASKS = ("build_contrast", "build_scene", "set_pinned")

    def __init__(self, source: Source | Workbench, against: Source | None = None) -> None:
        super().__init__(source)
        self.against: Trace | None = None if against is None else run(against)

    def build_scene(self) -> Data:
        scene = build_comparison_scene(self._get_left(), self.workbench.trace)
        return {**scene, "pinned": self.against is not None}

    def set_pinned(self, pinned: bool) -> None:
        self.against = self.workbench.trace if pinned else None

    def render_static(self) -> object:
        lines = describe_changes(self._get_left(), self.workbench.trace)
        return "\n".join(lines) or "No build count differs."

    def _get_left(self) -> Trace:
        return self.workbench.opened if self.against is None else self.against
