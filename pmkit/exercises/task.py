"""The base class of exercises and predictions."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pmkit import InputError, Pipeline, Trace
from pmkit.exercises import markup
from pmkit.exercises.questions import Control
from pmkit.exercises.verdict import Objection, Verdict
from pmkit.formats.stored_pipeline import dump_pipeline, hash_text
from pmkit.model.validators import validate_at, validate_names


class Task(ABC):
    """Its text and its HTML contain the statement, and neither a hint nor the solution."""

    id = ""
    """The name of its variable, which `load_tasks` sets."""
    start: Any
    solution: Any
    statement: list[str]
    control: Control | None = None
    """How its card takes an answer that is not a pipeline."""

    def __init__(self, pipeline: Pipeline | None, hints: Sequence[str], because: str) -> None:
        """`pipeline` is shown as a table above the statement."""
        self.pipeline, self.because = pipeline, because
        self.hints = validate_at(validate_names, hints, "hints")

    def check(self, attempt: object) -> Verdict:
        """Judge `attempt`. If a notebook's own code calls this, store `attempt` in the notebook."""
        verdict = self.judge_attempt(attempt)
        if "IPython" in sys.modules:
            from pmkit_widgets.attempts import record_check

            record_check(self, attempt, verdict, sys._getframe(1).f_globals)
        return verdict

    def judge_attempt(self, attempt: object) -> Verdict:
        """A wrong or malformed `attempt` gives a false verdict and raises nothing."""
        try:
            objection, trace = self._evaluate_attempt(attempt)
        except InputError as error:
            return Verdict(False, f"That cannot be checked: {str(error).rstrip('.')}.")
        return Verdict(not objection, *(objection or Objection(self._explain_pass(trace))), trace)

    def _explain_pass(self, trace: Trace | None) -> str:
        return self.because

    @abstractmethod
    def _evaluate_attempt(self, attempt: object) -> tuple[Objection | None, Trace | None]: ...

    @property
    @abstractmethod
    def solution_code(self) -> str:
        """The solution as the student would write it, or "" if the task has none."""

    @cached_property
    def digest(self) -> str:
        """Identifies a task without an `id` in a notebook, also after a restart of the kernel."""
        pipeline = "" if self.pipeline is None else dump_pipeline(self.pipeline)
        return "#" + hash_text(self.statement[0] + pipeline)

    def __repr__(self) -> str:
        return "\n".join(self.statement)

    def _ipython_display_(self) -> None:
        from pmkit_widgets.attempts import display_card

        display_card(self)

    def _repr_html_(self) -> str:
        return markup.render_box([self.render_statement()], "brand")

    def render_statement(self, has_control: bool = False) -> str:
        """A control replaces the lines after the first, which give the format of an answer."""
        lines = self.statement[:1] if has_control else self.statement
        table = [] if self.pipeline is None else [markup.render_passes(self.pipeline)]
        return "\n".join([*table, *map(markup.render_paragraph, lines)])
