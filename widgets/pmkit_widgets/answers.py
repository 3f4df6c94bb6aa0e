"""The parts that show pmkit's answers, and apply the edits that those propose."""

__lazy_modules__ = ["pmkit.api.report"]

from typing import ClassVar

from pmkit import api
from pmkit.api.report import build_report
from pmkit.model.pipeline import Pipeline
from pmkit.repair.search import Fix
from pmkit.sources import Source
from pmkit_widgets.scenes import Data, answers
from pmkit_widgets.view import View
from pmkit_widgets.workbench import Workbench


class Summary(View):
    """A plot of each analysis's builds, and the passes that cause its rebuilds."""

    ASKS = ("build_scene",)

    def build_scene(self) -> Data:
        return answers.build_summary_scene(self.workbench.trace)

    def render_static(self) -> object:
        return api.summary(self.workbench.trace)


class AnswerView(View):
    """The browser refers to a proposed pipeline by a token, which any edit invalidates."""

    ASKS: ClassVar[tuple[str, ...]] = ("build_scene", "apply_fix")

    def __init__(self, source: Source | Workbench) -> None:
        super().__init__(source)
        self._proposals: dict[str, Pipeline] = {}
        self.workbench.observe(lambda _: self._proposals.clear(), "trace")

    def register_fix(self, fix: Fix) -> str:
        self._proposals[token := str(hash(fix.pipeline))] = fix.pipeline
        return token

    def apply_fix(self, token: str) -> None:
        if token in self._proposals:
            self.workbench.pipeline = self._proposals[token]


class Why(AnswerView):
    """`why` for the selected analysis or pass, or else for the step."""

    def build_scene(self, subject: str | int) -> Data:
        return answers.build_why_scene(self.workbench.trace, subject, self.register_fix)

    def render_static(self) -> object:
        bench = self.workbench
        subject = bench.selected if bench.selected in bench.pipeline else bench.step
        return api.why(bench.trace, subject) if bench.trace else None


class Findings(AnswerView):
    """The findings of `check` with their fixes, and the result of `fix`."""

    ASKS = (*AnswerView.ASKS, "build_report")

    def build_report(self, position: int) -> str:
        return build_report(self.workbench.trace, position, self.workbench.title)

    def build_scene(self) -> Data:
        return answers.build_findings_scene(self.workbench.trace, self.register_fix)

    def render_static(self) -> object:
        return api.check(self.workbench.trace)


class Savings(AnswerView):
    """The addPreserved lines that would save builds, the largest saving first."""

    def build_scene(self) -> Data:
        return answers.build_savings_scene(self.workbench.trace, self.register_fix)

    def render_static(self) -> object:
        return api.savings(self.workbench.trace)
