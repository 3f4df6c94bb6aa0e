"""The exercise API, as a teacher and a student use it."""

import re
from pathlib import Path

import pytest

import pmkit.exercises
from pmkit import InputError, Kind, Pipeline
from pmkit.exercises import (
    Exercise,
    HowMany,
    InWhatOrder,
    OneOf,
    Prediction,
    at_most_managers,
    built_at_most,
    ending,
    freed_after,
    freed_right_after,
    gets,
    handed,
    in_order,
    invalidated_by,
    scheduled_as,
    times_built,
)

START = (
    Pipeline()
    .add("fold", requires=["domtree"])
    .add("merge", requires=["domtree"], breaks=["domtree"])
    .add("sink", requires=["domtree"])
)
SOLVED = START.toggle("fold", "preserves", "domtree")


@pytest.fixture(scope="module")
def task():
    goal = built_at_most("domtree", 2)
    return Exercise(START, goal, may=["preserves", "order"], solution=SOLVED, hints=["<b>`a`"])


def test_an_alternative_solution_passes(task):
    assert task.check(START.move("merge", 2).toggle("sink", "preserves", "domtree"))


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (SOLVED.remove("sink"), "`sink` is missing"),
        (SOLVED.add("more"), "`more` was added"),
        (SOLVED.edit("sink", requires=[]), "no longer requests `domtree`"),
        (SOLVED.edit("merge", breaks=[]), "`breaks` of `merge` must not change"),
        (SOLVED.edit(1, changes=False), "`changes` of `merge` must not change"),
        (SOLVED.edit("fold", preserves_all=True), "cannot claim to preserve everything"),
        (SOLVED.declare("domtree", cfg_only=False), "`cfg_only` of `domtree` must not change"),
        (SOLVED.with_rules(manager="new"), "The rule `manager` has changed"),
        (SOLVED.with_function("f", declaration=True), "The program has changed"),
        (3, "An attempt is a pipeline"),
    ],
)
def test_the_verdict_names_a_forbidden_edit(task, attempt, reason):
    verdict = task.check(attempt)
    assert not verdict and reason in verdict.reason
    with pytest.raises(InputError, match="was not run"):
        verdict.explore()


def test_a_false_claim_fails_even_if_no_pass_reads_the_result(task):
    verdict = task.check(SOLVED.move("merge", 2).toggle("merge", "preserves", "domtree"))
    assert not verdict and "'merge'" in verdict.reason


def test_explore_opens_a_failed_attempt_at_the_verdicts_step(task):
    verdict = task.check(START)
    assert verdict.step == verdict.trace.lifetimes("domtree")[2].created
    explorer = verdict.explore()
    assert explorer.step == verdict.step
    explorer.pipeline = SOLVED
    assert task.check(explorer)


def test_task_html_has_no_hint_and_no_solution(task):
    assert "&lt;b&gt;" not in task._repr_html_() and "attempt" not in task._repr_html_()


def test_an_unsolvable_or_trivial_exercise_raises():
    with pytest.raises(InputError, match="the solution does not pass"):
        Exercise(START, built_at_most("domtree", 1), may=["preserves"], solution=SOLVED)
    with pytest.raises(InputError, match="listing everything as preserved would solve"):
        without_breaks = START.edit("merge", breaks=[])
        solution = without_breaks.toggle("fold", "preserves", "domtree")
        Exercise(without_breaks, built_at_most("domtree", 2), may=["preserves"], solution=solution)
    with pytest.raises(InputError, match="did you mean 'preserves'"):
        Exercise(START, may=["preserve"], solution=SOLVED)


@pytest.mark.parametrize(
    ("satisfied", "unsatisfied"),
    [
        (built_at_most("domtree", 2), built_at_most("domtree", 1)),
        (scheduled_as("domtree", "fold", "merge", "domtree", "sink"), scheduled_as("domtree")),
        (in_order("fold", "sink"), in_order("sink", "merge")),
        (gets("sink", "domtree"), gets("sink", "loops")),
        (freed_right_after("domtree", "merge"), freed_right_after("domtree", "fold")),
        (at_most_managers("function", 1), at_most_managers("function", 0)),
    ],
    ids=lambda goal: goal.text,
)
def test_goals(satisfied, unsatisfied):
    assert satisfied.test(SOLVED.run()) is None and unsatisfied.test(SOLVED.run()).reason


def is_transform_run(event):
    return event.kind is Kind.RUN and not event.subject.decl.analysis and not event.subject.manages


@pytest.mark.parametrize(
    ("question", "correct_answer", "wrong_answers"),
    [
        (times_built("domtree"), 2, [1, 3]),
        (freed_after("merge"), {"Dominator Tree Construction"}, [[], ["domtree", "loops"]]),
        (invalidated_by("merge"), ["domtree"], [[], ["sink"]]),
        (handed("sink", "domtree"), "domtree", ["null"]),
        (OneOf("?", ["1", "2"], lambda trace: (str(trace.builds["domtree"]), 0)), 2, [1, "1"]),
        (ending(), "runs well", ["hangs"]),
        (HowMany("?", lambda e: e.kind is Kind.ADD and e.subject.key == "fold", True), 1, [0, 2]),
        (
            InWhatOrder("?", is_transform_run),
            ["fold f", "merge  f", "sink f"],
            [["fold f"], ["merge f"], ["fold f", "merge f", "sink f", "sink g"]],
        ),
    ],
)
def test_predictions(question, correct_answer, wrong_answers):
    prediction = Prediction(SOLVED, question)
    assert prediction.check(correct_answer)
    for answer in wrong_answers:
        verdict = prediction.check(answer)
        assert not verdict and verdict.step is not None
    for malformed in (..., None, 2.5, "what", [3], {"a": 1}):
        assert not prediction.check(malformed)


def test_an_extra_name_is_reported_when_the_answer_is_empty():
    verdict = Prediction(SOLVED, freed_after("fold")).check(["domtree"])
    assert not verdict and "not among them" in verdict.reason


def test_grade_skips_hidden_files_and_continues_past_invalid_ones(task, tmp_path, command):
    with pytest.raises(InputError, match="there is no"):
        task.grade(tmp_path)
    for directory in ("late", ".ipynb_checkpoints"):
        (tmp_path / directory).mkdir()
        SOLVED.save(tmp_path / directory / "solved.json")
    START.save(tmp_path / "as-given.toml")
    (tmp_path / "broken.toml").write_text("pipeline = [")
    (tmp_path / "notes.txt").write_text("pipeline = []")

    grades = task.grade(tmp_path)
    passed = {name: verdict.passed for name, verdict in grades.items()}
    assert passed == {"as-given.toml": False, "broken.toml": False, "late/solved.json": True}
    assert repr(grades).startswith("✗ as-given.toml: `domtree` is built 3 times.\n")
    assert repr(grades).endswith("✓ late/solved.json\n3 files: 1 passed.")
    assert command("check", tmp_path)[1].endswith("2 sound, 0 faulty, 1 not checked.\n")


def test_every_exported_name_is_documented():
    page = (Path(__file__).parents[2] / "docs/exercises.md").read_text(encoding="utf-8")
    assert [name for name in pmkit.exercises.__all__ if not re.search(rf"`{name}\b", page)] == []
