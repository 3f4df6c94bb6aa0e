"""The parts that edit or export the pipeline."""

from collections.abc import Collection

from pmkit.formats.cpp import to_cpp
from pmkit.formats.python import to_python
from pmkit_widgets.page import render_page
from pmkit_widgets.scenes import Data, forms
from pmkit_widgets.view import View


class Changes(View):
    """Undo, redo, and what the last edit changed."""

    def render_static(self) -> object:
        return "\n".join(self.workbench.notice["lines"])


class PipelineView(View):
    def render_static(self) -> object:
        return self.workbench.pipeline.diagram()


class Matrix(PipelineView):
    """Toggles for the sets of every pass."""


class Passes(PipelineView):
    """The pipeline's entries, the palette, and the fields of the selected pass."""

    ASKS = ("build_scene",)
    allowed_edits: Collection[str] | None = None
    """If set, only these have controls: "order", "add", "remove" and the names of fields."""

    def build_scene(self, selected: str, entry: int | None) -> Data:
        pipeline = self.workbench.pipeline
        return forms.build_entries_scene(pipeline, selected, entry, self.allowed_edits)


class Program(View):
    """The functions, with their loops and calls."""

    ASKS = ("build_scene",)

    def build_scene(self, name: str) -> Data:
        return forms.build_program_scene(self.workbench.pipeline, name)

    def render_static(self) -> object:
        return f"Functions: {', '.join(self.workbench.pipeline.functions)}"


class Share(PipelineView):
    """The pipeline as text to copy or download, and the stage as a web page."""

    ASKS = ("build_scene", "render_page")

    def build_scene(self, suffix: str) -> str:
        pipeline = self.workbench.pipeline
        if suffix == "toml":
            return pipeline.to_toml()
        return to_python(pipeline) if suffix == "py" else to_cpp(pipeline)

    def render_page(self) -> str:
        return render_page(self.workbench.trace, self.workbench.title)
