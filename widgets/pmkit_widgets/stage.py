"""The parts that follow the step."""

from pmkit_widgets.view import View


class StepView(View):
    """A part that keeps stepping through the loaded spans without a kernel."""

    NEEDS_KERNEL = False


class Stepper(StepView):
    """The buttons and the slider, and the step's sentence and log line."""

    def render_static(self) -> object:
        trace, step = self.workbench.trace, self.workbench.step
        return f"Step {step:,}: {trace.explain(step)}" if trace else None


class Finder(StepView):
    """Search, and navigation by the events of the selected analysis."""


class Managers(StepView):
    """The nested managers, with the current pass. Entries can be added, moved and removed."""

    def render_static(self) -> object:
        return self.workbench.diagram("managers")


class Analyses(StepView):
    """The state of each analysis, and toggles for the sets of the current or selected pass."""

    def render_static(self) -> object:
        return self.workbench.diagram("analyses")


class Timeline(StepView):
    """The lifetime chart."""

    def render_static(self) -> object:
        trace = self.workbench.trace
        return self.workbench.diagram(
            "timeline" if trace.scheduled and trace.results else "managers"
        )


class Code(StepView):
    """The control-flow graph, with the last change and the selected analysis's result."""

    def render_static(self) -> object:
        return self.workbench.diagram("code") if self.workbench.trace.ir else None


class Legend(StepView):
    """The meaning of each colour, mark, edge and key."""


class Stage(Timeline):
    """All of the above on one screen."""
