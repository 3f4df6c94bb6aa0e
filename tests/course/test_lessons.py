"""Invariants of every lesson and its tasks. nbval compares the outputs."""

import re

import pytest

import pmkit
from pmkit import Pipeline, Rules
from pmkit.course import NOTEBOOK_DIRECTORY
from pmkit.course.authoring import WIDGET_MIME_TYPE, read_notebook
from pmkit.exercises import Prediction, list_lessons, load_tasks
from pmkit.llvm.confirm import get_release
from tests.course.lessons import LESSONS, NOTEBOOKS, execute_cells, execute_lesson, list_sources


def join_markdown(path):
    return "\n".join(list_sources(path, "markdown"))


INDEX = join_markdown(NOTEBOOK_DIRECTORY / "index.ipynb")


@pytest.fixture(params=LESSONS, ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def namespace(path):
    return execute_lesson(int(path.name[:2]))


def test_a_lesson_has_every_part_in_order(path):
    parts = [rf"\A# {int(path.name[:2])}\. ", r"\*\*Objectives", r"\*\*Prerequisites", "Predict"]
    parts += ["## Exercises", "## Summary", "## References", "llvm.org/docs", "llvm-project/blob"]
    assert re.search(".*".join(parts), join_markdown(path), re.DOTALL)


def test_a_lesson_shows_each_task_and_none_of_its_answers(path, namespace):
    tasks, code = namespace["tasks"], "\n".join(list_sources(path, "code"))
    assert len(tasks) >= 3 and "solution" not in code and "assert" not in code
    text = re.sub(r"</?code>|\\n|\W", "", path.read_text("utf-8"))  # The stored outputs too.
    for task_id, task in tasks.items():
        assert re.search(rf"(?m)^tasks\.{task_id}$|, tasks\.{task_id}\)$", code), task_id
        assert task.hints and task.because
        for secret in [*task.hints, task.because]:
            assert re.sub(r"\W", "", secret) not in text


def test_every_solution_passes_as_it_is_shown_and_no_start_does(namespace):
    for task_id, task in namespace["tasks"].items():
        source = "attempt = " * isinstance(task, Prediction) + task.solution_code
        scope = execute_cells([source], task_id, **{**namespace, "attempt": task.start})
        assert task.check(scope["attempt"]), task_id
        verdict = task.check(task.start)
        assert not verdict and verdict.reason, task_id


def test_real_llvm_does_what_the_lesson_shows(namespace, llvm):
    # `simulated` has LLVM's own passes, whose declarations the catalog's tests check.
    values = [value for name, value in namespace.items() if name != "simulated"]
    values += namespace["tasks"].values()
    traces = [getattr(value, "trace", value) for value in values]
    values = [v for v, trace in zip(values, traces, strict=True) if not is_observed(trace)]
    candidates = [getattr(v, name, v) for v in values for name in ("pipeline", "solution")]
    for pipeline in {value: None for value in candidates if isinstance(value, Pipeline)}:
        # LLVM cannot run pmkit's small IR, and a release build has no verifiers or remedies.
        rules = pipeline.rules
        real = Rules(manager=rules.manager, llvm=rules.llvm, bisect_limit=rules.bisect_limit)
        if rules == real and not any(each.code for each in pipeline.functions.values()):
            confirmation = pmkit.confirm(pipeline, llvm(get_release(pipeline)))
            assert confirmation.agrees, (pipeline, confirmation)


def is_observed(value):
    return isinstance(value, pmkit.Trace) and value.from_log


def test_the_index_repeats_a_lessons_prerequisites_and_time(path):
    [row] = re.findall(rf"(?m)^\| \d.*\({path.name}\).*", INDEX)
    [line] = re.findall(r"\*\*Prerequisites.*", join_markdown(path))
    expected = [*map(int, re.findall(r"\]\((\d\d)-", line) + re.findall(r"(\d+) minutes", line))]
    assert [*map(int, re.findall(r"\d+", " ".join(row.split("|")[-3:])))] == expected


def test_task_ids_are_unique_across_lessons():
    """`pmkit grade` reads the answers in all of a student's notebooks together."""
    task_ids = [task_id for name in list_lessons() for task_id in load_tasks(name)]
    assert len(task_ids) == len(set(task_ids))


def test_the_index_links_to_every_notebook():
    assert [path.name for path in NOTEBOOKS if f"({path.name})" not in INDEX] == ["index.ipynb"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_saved_executed_small_and_stable(path):
    notebook = read_notebook(path)
    assert path.stat().st_size < 300_000
    assert notebook.metadata.keys() == {"kernelspec", "language_info"}
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == [*range(1, len(code) + 1)]
    for cell in code:
        assert not cell.metadata and "NBVAL" not in cell.source
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr"
            assert WIDGET_MIME_TYPE not in output.get("data", ())
    for target in re.findall(r"\]\((?!https:)([^)]+)\)", join_markdown(path)):
        assert NOTEBOOK_DIRECTORY / target in NOTEBOOKS, "`pmkit lab` copies only the notebooks"


@pytest.mark.parametrize(
    "log", ["executions.mail", "structure.filecheck", "new-manager.with-pass-output"]
)
def test_any_log_can_be_pasted_over_the_example(log, data):
    sources = list_sources(NOTEBOOK_DIRECTORY / "your-own-log.ipynb", "code")
    text = (data / f"logs/{log}.txt").read_text("utf-8")
    before, _, after = sources[1].split('"""')
    sources[1] = '"""'.join([before, text, after])
    assert execute_cells(sources, log)["explorer"].trace.log() == pmkit.read(text).log()
