"""Connects tasks to the notebook: their cards, and the attempts that cells check."""

from functools import partial

from IPython.display import display

from pmkit import Pipeline
from pmkit.exercises import Task, Verdict
from pmkit.exercises.answers import FORMAT_VERSION, Record, serialize_attempt
from pmkit_widgets.card import Card
from pmkit_widgets.kernel import call_after_cell, get_execute_request, is_notebook_code
from pmkit_widgets.workbench import Workbench

_cards: dict[Task, Card] = {}
"""The latest card of each task."""
_pending_records: dict[str, Record] = {}


def display_card(task: Task) -> None:
    if not get_execute_request():
        raise NotImplementedError  # IPython then displays the task's HTML or text.
    _cards[task] = Card(task)
    _cards[task].display()


def record_check(task: Task, attempt: object, verdict: Verdict, caller_globals: object) -> None:
    """A check by a module, such as an assertion in an assignment, is not the student's attempt."""
    if not is_notebook_code(caller_globals):
        return
    from_widget = isinstance(attempt, Workbench)
    if isinstance(task.start, Pipeline):
        attempt = getattr(attempt, "pipeline", attempt)
    if attempt is not ... and attempt != task.start:  # Those are an untouched cell's placeholders.
        record = serialize_attempt(task, attempt, verdict) | {"from_widget": from_widget}
        if card := _cards.get(task):
            record = card.follow_check(attempt, verdict, record)
        if not _pending_records:
            call_after_cell(_publish_records)
        _pending_records[task.id or task.digest] = record
    elif task.control:
        call_after_cell(partial(_offer_card, task))


def _offer_card(task: Task) -> None:
    """Let a prediction that is only ever checked with `...` be answered by mouse."""
    if task not in _cards:
        display_card(task)


def _publish_records() -> None:
    """One empty output has the cell's attempts in its metadata, which every front end saves."""
    metadata = {"pmkit": {"version": FORMAT_VERSION, "answers": dict(_pending_records)}}
    _pending_records.clear()
    display({"text/plain": ""}, raw=True, metadata=metadata)  # type: ignore[no-untyped-call]
