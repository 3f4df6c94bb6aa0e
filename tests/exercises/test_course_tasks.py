"""Every task of the course, and the examples, against random edits and an independent oracle."""

from pathlib import Path

import pytest

from pmkit.exercises import Exercise, Prediction, list_lessons
from tests.exercises.random_edits import EXAMPLES, compare_all_verdicts, list_tasks

SOURCES = pytest.mark.parametrize("source", [EXAMPLES, *list_lessons()], ids=lambda s: Path(s).stem)


@SOURCES
def test_each_solution_passes_and_is_not_in_the_statement(source):
    for task in list_tasks(source).values():
        assert task.check(task.solution) and not task.check(task.start), task.id
        shown = task._repr_html_()
        assert not [text for text in (*task.hints, task.because) if text and text[-30:] in shown]


@pytest.mark.parametrize("lesson", list_lessons())
def test_verdicts_on_random_edits_agree_with_the_oracle(lesson):
    outcomes = compare_all_verdicts(lesson, 12)
    assert outcomes or not any(isinstance(task, Exercise) for task in list_tasks(lesson).values())


def test_random_edits_reach_every_outcome():
    outcomes = compare_all_verdicts(EXAMPLES, 25)
    assert outcomes.keys() == {"passed", "sound", "claims", "work", "values", "goals"}


@pytest.mark.parametrize("lesson", list_lessons())
def test_the_control_of_a_prediction_offers_its_answer(lesson):
    for task in list_tasks(lesson).values():
        if isinstance(task, Prediction) and task.control.kind != "number":
            answer = [task.solution] if task.control.kind == "one" else task.solution
            assert {*answer} <= {*task.control.options}, task.id
