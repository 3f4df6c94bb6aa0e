"""The task of predicting what a pipeline does."""

import json
import sys
from collections.abc import Sequence

from pmkit import Trace, run
from pmkit.exercises.questions import Question
from pmkit.exercises.task import Task
from pmkit.exercises.verdict import Objection
from pmkit.sources import Source


class Prediction(Task):
    """A question about a pipeline's run or a log. `start` is `...`, meaning no answer yet."""

    def __init__(
        self,
        source: Source,
        question: Question,
        *,
        hints: Sequence[str] = (),
        because: str = "",
        show_passes: bool = True,
    ) -> None:
        if "IPython" in sys.modules:
            from pmkit_widgets.pinning import resolve_source

            source = resolve_source(source, sys._getframe(1).f_globals)
        self.trace = run(source)
        self.question = question = question.freeze_answer(self.trace)
        self.control = question.describe_control(self.trace)
        super().__init__(self.trace.pipeline if show_passes else None, hints, because)
        self.start, self.solution = ..., question.compute_answer(self.trace)
        self.statement = [question.text, f"Answer with {question.answer_format}."]

    def _evaluate_attempt(self, attempt: object) -> tuple[Objection | None, Trace | None]:
        if attempt is ...:
            return Objection(f"Replace `...` with {self.question.answer_format}."), self.trace
        return self.question.check_answer(self.trace, attempt), self.trace

    @property
    def solution_code(self) -> str:
        return json.dumps(self.solution, ensure_ascii=False)
