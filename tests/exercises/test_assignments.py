"""Loading tasks, variants, hand-outs, stored answers and progress."""

import json
import re
from random import Random

import pytest

from pmkit import InputError
from pmkit.exercises import Progress, Tasks, Variants, load_tasks, read_answers
from pmkit.exercises.answers import serialize_attempt
from pmkit_widgets.versions import Origin, Version, hash_version, serialize_version
from tests.exercises import example_tasks as examples
from tests.exercises.random_edits import draw_attempt

ASSIGNMENT = """
from pmkit import Pipeline
from pmkit.exercises import *

start = Pipeline().add("fold", requires=["domtree"]).add("merge", breaks=["domtree"])
start = start.add("sink", requires=["domtree"])
count = alias = Prediction(start, times_built("domtree"), because="SECRET")
solved = start.move("merge", 2).toggle("fold", "preserves", "domtree")
keep = Exercise(
    start, built_at_most("domtree", n=1), may=["order", "preserves"], solution=solved,
    because="SECRET",
)
_is_short = Goal("It is short.", lambda trace: Objection("No.") if len(trace) > 10**6 else None)
custom = Exercise(start, *keep.goals, _is_short, may=keep.policy.may, solution=solved)
_private = Prediction(start, ending())

@Variants
def drawn(random):
    pipeline = start.add(f"extra{random.randrange(10**6)}")
    solution = pipeline.move("merge", 2).toggle("fold", "preserves", "domtree")
    goal = built_at_most("domtree", random.randrange(3))  # Only 1 is solvable and not trivial.
    return Exercise(pipeline, goal, may=["order", "preserves"], solution=solution)
"""


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    (path := tmp_path_factory.mktemp("assignment") / "homework.py").write_text(ASSIGNMENT)
    return load_tasks(path, student="Zoë Ng")


def test_public_variables_are_tasks(tasks):
    assert [task.id for task in tasks.values()] == ["count", "keep", "custom", "drawn"]
    with pytest.raises(AttributeError, match="did you mean 'keep'"):
        _ = tasks.kep


def test_each_student_has_a_solvable_variant(tasks):
    variants = [tasks.for_student(f"student {number}").drawn for number in range(8)]
    assert len({variant.start for variant in variants}) == 8
    assert {variant.goals[0].call for variant in variants} == {("built_at_most", "domtree", 1)}
    assert tasks.for_student(" zoe\u0308_NG").drawn.start == tasks.drawn.start
    with pytest.raises(InputError, match="differs for each student"):
        _ = tasks.for_student("").drawn


def test_variants_that_are_never_valid_raise():
    def build_invalid_task(random):
        return examples.Exercise(examples.declare_use.start, may=["nothing"])

    with pytest.raises(InputError, match="none of 50 variants is valid"):
        _ = Tasks({"bad": Variants(build_invalid_task)}, "Ada").bad


def test_a_hand_out_has_no_solution(tasks, tmp_path):
    tasks.hand_out(path := tmp_path / "homework.json")
    assert not re.search(r'SECRET|preserves\\":', path.read_text())
    handed = load_tasks(path)
    assert [(task.solution, task.because) for task in handed.values()] == [(None, "")] * 4
    assert handed.keep.check(tasks.keep.solution) and handed.drawn.check(tasks.drawn.solution)
    assert handed.count.control == ("number", [])
    for verdict in (*map(handed.count.check, (1, 2)), handed.custom.check(tasks.keep.solution)):
        assert not verdict and verdict.pending
    assert not handed.custom.check(tasks.keep.start).pending


def test_a_hand_out_gives_the_same_verdicts(tmp_path):
    originals = Tasks({k: v for k, v in vars(examples).items() if k != "write_fold"})
    originals.hand_out(path := tmp_path / "examples.json")
    for task_id, handed in load_tasks(path).items():
        for seed in range(8):
            attempt = draw_attempt(Random(seed), originals[task_id])
            assert bool(handed.check(attempt)) == bool(originals[task_id].check(attempt))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"hand_out": 2}', "format version 2"),
        ("a.json", '{"pipeline": []}', "not a hand-out"),
        ("a.json", "[", "not a hand-out"),
        ("a.py", "x = 1", "no top-level variable"),
        ("b.py", None, "unknown file or lesson"),
    ],
)
def test_an_invalid_source_names_the_cause(tmp_path, name, text, message):
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load_tasks(tmp_path / name)


def test_a_hand_out_never_replaces_the_assignment(tasks, tmp_path):
    with pytest.raises(InputError, match="must end in"):
        tasks.hand_out(tmp_path / "homework.py")


def make_cell(task, attempt, time, source="", **fields):
    record = serialize_attempt(task, attempt, task.check(attempt)) | {"time": time, **fields}
    output = {"metadata": {"pmkit": {"version": 1, "answers": {record["task"]: record}}}}
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": [output]}


def make_explorer_cell(start, edited, time):
    base = Version(Origin(start.run(), "title"), start)
    record = serialize_version(base._replace(pipeline=edited), base) | {"time": time}
    return {"metadata": {"pmkit": {"version": 1, "edits": {f"{hash_version(base)}/0": record}}}}


def test_the_last_attempt_is_judged_again(tasks):
    right, wrong = tasks.keep.solution, tasks.keep.start.move(0, 1)
    edit = make_explorer_cell(tasks.keep.start, right, time=5)
    for cells, is_expected_to_pass in [
        ([make_cell(tasks.keep, right, 2), make_cell(tasks.keep, wrong, 1)], True),
        ([make_cell(tasks.keep, right, 1), make_cell(tasks.keep, wrong, 2, passed=True)], False),
        ([edit], True),
        ([make_cell(tasks.keep, wrong, 1, from_widget=True), edit], True),
        ([make_cell(tasks.keep, wrong, 1), edit], False),
        ([make_cell(tasks.keep, right, 1, pipeline='{"pipeline": 3, "x"')], False),
        ([make_cell(tasks.keep, right, 1, pipeline=[])], False),
    ]:
        answer = read_answers({"cells": cells}, tasks)["keep"]
        assert bool(answer.check(tasks.keep)) == is_expected_to_pass


def test_a_python_body_is_stored_as_source_and_never_passes():
    task = Tasks(vars(examples)).write_fold
    notebook = json.loads(json.dumps({"cells": [make_cell(task, task.solution, 1)]}))
    [answer] = read_answers(notebook, {task.id: task}).values()
    assert answer.code.startswith("def fold_sums") and "is not run" in answer.check(task).reason


def test_format_version_1_opens_and_a_later_one_is_refused(tasks):
    metadata = {"version": 1, "answers": {"count": {"task": "count", "time": 1.5, "value": 2}}}
    notebook = {"cells": [3, {"outputs": [{"metadata": {"pmkit": metadata}}]}]}
    assert read_answers(notebook, tasks)["count"].check(tasks.count)
    metadata["version"] = 2
    with pytest.raises(InputError, match="format version 2"):
        read_answers(notebook, tasks)


def test_progress_reads_saved_notebooks_and_runs_no_code(tasks, tmp_path):
    tasks.hand_out(tmp_path / "homework.json")
    (tmp_path / "own.py").write_text("raise SystemExit")
    cells = [
        {"cell_type": "markdown", "source": ["# Week <1>\n", "Text"]},
        make_cell(tasks.count, 2, 1, "tasks = load_tasks('homework.json'); raise SystemExit"),
        make_cell(tasks.keep, tasks.keep.solution, 1, 'load_tasks("own.py")'),
        make_cell(tasks.custom, tasks.keep.start.move(0, 1), 1, passed=True),
    ]
    (tmp_path / "a week.ipynb").write_text(json.dumps({"cells": cells}))
    (tmp_path / "broken.ipynb").write_text("{")
    (tmp_path / "notes.ipynb").write_text('{"cells": []}')
    progress = Progress(tmp_path)
    week, broken = progress.rows
    assert [*week.statuses.values()] == ["submitted", "solved", "attempted", "not started"]
    assert broken.error and repr(progress).startswith("Week <1>: 1 of 4\n")
    assert 'a%20week.ipynb">Week &lt;1&gt;</a>' in progress._repr_html_()
