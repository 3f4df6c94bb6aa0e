"""The card that shows a task, takes an answer by mouse, and gives hints on request."""

import json
from collections.abc import Iterator
from typing import Any

import anywidget
import ipywidgets
import traitlets

from pmkit import InputError, Pipeline, Rules
from pmkit.exercises import Answer, Exercise, Task, Verdict, markup
from pmkit.exercises.answers import Record, serialize_attempt
from pmkit.formats.stored_pipeline import hash_text
from pmkit_widgets import assets
from pmkit_widgets.controls import Rule
from pmkit_widgets.editors import Changes, Matrix, Passes, Program
from pmkit_widgets.requests import serve_requests
from pmkit_widgets.snapshots import STYLE, display_with_fallback
from pmkit_widgets.stage import Stepper, Timeline
from pmkit_widgets.storage import open_cell_storage
from pmkit_widgets.view import View
from pmkit_widgets.workbench import Workbench

MATRIX_EDITS = {"transitive", "preserves", "uses", "drop", "preserves_all", "preserves_cfg"}
MAX_CHECKED = 50
NOT_RUN_NOTE = "Run the cell to answer, or to ask for a hint."


class Panel(anywidget.AnyWidget):
    """The inputs, the verdict and the hints. static/card.js draws `_state`."""

    _id = traitlets.Unicode().tag(sync=True)
    _state = traitlets.Dict().tag(sync=True)
    _stored = traitlets.Unicode(help="The cell metadata to write.").tag(sync=True)

    def __init__(self) -> None:
        css = json.dumps((assets.STATIC_DIRECTORY / "card.css").read_text(encoding="utf-8"))
        self._esm = f"{assets.bundle_script('card')}\nexport default createCard({css});\n"
        super().__init__()
        self._id = self.model_id


class Card:
    """Hints and the solution reach the browser only in `_state`, after a click asks for them."""

    def __init__(self, task: Task) -> None:
        self.task, self.panel = task, Panel()
        self.statement = ipywidgets.HTML(task.render_statement(bool(task.control)))
        self.box = ipywidgets.VBox([self.statement, self.panel], _dom_classes=["pmkit-card"])
        self.workbench: Workbench | None = None
        self.attempt: object = task.start
        self.verdict: Verdict | None = None
        self.hint_count, self.shows_solution, self.note = 0, False, ""
        self._cell, self._record_id = open_cell_storage(), f"task/{task.id or task.digest}"
        self.record: Record = self._cell.records.get(self._record_id, {}) if self._cell else {}
        checked = self.record.get("checked")
        self._checked = [*map(str, checked)] if isinstance(checked, list) else []
        self._replays = set(self._checked)
        self._restore_record()
        serve_requests(
            self.panel,
            answer=self.submit_answer,
            hint=self.reveal_hint,
            solution=self.toggle_solution,
            open=self.open_workbench,
            reset=self.reset_attempt,
        )

    def display(self) -> None:
        parts = [self.task.render_statement(), f"<p><em>{NOT_RUN_NOTE}</em></p>"]
        html = f'<div class="pmkit-snapshot">{STYLE}{markup.render_box(parts, "brand")}</div>'
        display_with_fallback(self.box, {"text/html": html, "text/plain": repr(self.task)}, {})

    def submit_answer(self, attempt: object) -> None:
        verdict = self.task.judge_attempt(attempt)
        self._show_attempt(attempt, verdict, serialize_attempt(self.task, attempt, verdict))

    def follow_check(self, attempt: object, verdict: Verdict, record: Record) -> Record:
        """Show an attempt that a cell has checked. Return the record that is now the answer.

        Running the whole notebook again repeats old checks, which must not replace a later click.
        """
        digest = hash_text(repr([record.get(field) for field in ("pipeline", "value", "code")]))
        is_replay = digest in self._replays
        self._replays.discard(digest)
        if is_replay and self.record.get("digest") != digest:
            return self.record
        self._checked = [*dict.fromkeys([*self._checked, digest])][-MAX_CHECKED:]
        self._show_attempt(attempt, verdict, record | {"digest": digest})
        return record

    def reveal_hint(self) -> None:
        self.hint_count += 1
        self._publish_state()

    def toggle_solution(self) -> None:
        self.shows_solution = not self.shows_solution
        self._publish_state()

    def reset_attempt(self) -> None:
        self.open_workbench()  # Its undo history then has the discarded attempt.
        self.submit_answer(self.task.start)

    def open_workbench(self) -> None:
        """Show an exercise's editors, or the run that a prediction is about."""
        if self.workbench is None and isinstance(self.task, Exercise):
            self.workbench = workbench = Workbench(self.task.start)
            parts = [*_iter_editors(self.task, workbench), Changes(workbench)]
            self._update_workbench()
            workbench.observe(self._submit_edit, "pipeline")
            views = Stepper(workbench), Timeline(workbench)
            self.box.children = [self.statement, *parts, self.panel, *views]
        elif self.workbench is None and self.verdict is not None and self.verdict.trace:
            self.workbench = workbench = Workbench(self.verdict.trace)
            self._update_workbench()
            self.box.children = [*self.box.children, Stepper(workbench), Timeline(workbench)]
        self._publish_state()

    def _submit_edit(self, change: Any) -> None:
        if change.new != self.attempt:
            self.submit_answer(change.new)

    def _show_attempt(self, attempt: object, verdict: Verdict, record: Record) -> None:
        self.attempt, self.verdict, self.note = attempt, verdict, ""
        self.record = record | {"checked": self._checked}
        try:
            if self._cell:
                self._cell.set_record(self._record_id, self.record, self.panel)
        except InputError as error:
            self.note = str(error)
        self._update_workbench()
        self._publish_state()

    def _restore_record(self) -> None:
        if (answer := Answer(self.record)).code:
            self.note = "Your last answer was Python code. Run its cell to check it again."
        elif self.record:
            try:
                self.attempt = answer.load(self.task)
                self.verdict = self.task.judge_attempt(self.attempt)
            except InputError as error:
                self.note = f"Your stored answer cannot be restored: {error}."
        if self._cell:
            self._cell.publish(self.panel)
        self._publish_state()

    def _update_workbench(self) -> None:
        if not self.workbench:
            return
        if isinstance(self.attempt, Pipeline) and isinstance(self.task, Exercise):
            with self.workbench.report_errors():
                self.workbench.pipeline = self.attempt
        if self.verdict is not None and self.verdict.step is not None:
            self.workbench.step = self.verdict.step

    def _publish_state(self) -> None:
        task, verdict = self.task, self.verdict
        hints = enumerate(task.hints[: self.hint_count], 1)
        revealed = [markup.render_section(f"Hint {number}", hint) for number, hint in hints]
        if self.shows_solution:
            revealed.append(markup.render_section("Solution", task.because, task.solution_code))
        is_editable = isinstance(task, Exercise) and bool(_list_edits(task))
        has_step = task.control and verdict is not None and verdict.step is not None
        open_label = "Edit the pipeline" if is_editable else "Show the step" * bool(has_step)
        code_note = "Answer in code, with `check`." * (not is_editable and not task.control)
        notes = self.note, self._cell.warning if self._cell else "", code_note
        self.panel._state = {
            "control": task.control and task.control._asdict(),
            "value": self.record.get("value") if task.control else None,
            "verdict": "" if verdict is None else verdict._repr_html_(),
            "revealed": "".join(revealed),
            "note": "".join(map(markup.render_paragraph, filter(None, notes))),
            "hints": [min(self.hint_count, len(task.hints)), len(task.hints)],
            "solution": self.shows_solution if task.solution is not None else None,
            "open": "" if self.workbench else open_label,
            "reset": is_editable and self.attempt != task.start,
        }


def _list_edits(exercise: Exercise) -> set[str]:
    """The edits that it allows, except for the one that needs code."""
    return exercise.policy.keys_by_edit.keys() - {"body"}


def _iter_editors(exercise: Exercise, workbench: Workbench) -> Iterator[View]:
    edits = _list_edits(exercise)
    yield from (Rule(workbench, field) for field in Rules.VALIDATORS if field in edits)
    if "functions" in edits:
        yield Program(workbench)
    if edits & {*MATRIX_EDITS, "requires"}:
        yield Matrix(workbench)
    if edits - {*MATRIX_EDITS, *Rules.VALIDATORS, "functions"}:  # It also orders `requires`.
        passes = Passes(workbench)
        # An added entry must be movable and removable.
        passes.allowed_edits = edits | ({"order", "remove"} if "add" in edits else set())
        yield passes
