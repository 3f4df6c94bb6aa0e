"""Judges one student's files, and determines the status of the student's row."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, NamedTuple

from pmkit import InputError, Pipeline
from pmkit.exercises.answers import read_answers
from pmkit.exercises.assignment import Tasks
from pmkit.exercises.grading.attribution import parse_path, strip_copy_suffix
from pmkit.exercises.grading.submissions import SubmittedFile
from pmkit.exercises.verdict import Verdict
from pmkit.readers import pipeline_file
from pmkit.readers.document import Document

_SUPPORTED_NAME = re.compile(r"(?is).*\.(toml|json|ipynb)(\.txt)?")


class Result(NamedTuple):
    """One file's answer to one task. `passed` is None if judging it would run its code."""

    passed: bool | None
    feedback: list[str]
    file_name: str = ""
    answer: object = None


type Executor = Callable[[dict[str, Any], Tasks], dict[str, Result]]
"""Runs a notebook, and returns the result of the last attempt that it checks at each task."""


@dataclass
class Grade:
    """One row. `status` is graded, missing, unreadable or duplicate."""

    student: str
    tasks: Tasks
    status: str = "graded"
    cause: str = ""
    notes: list[str] = field(default_factory=list)
    results: dict[str, list[Result]] = field(default_factory=lambda: defaultdict(list))

    @property
    def scores(self) -> dict[str, int | None]:
        """1 or 0 for each task, or None if the teacher has to decide."""
        outcomes = {it: {r.passed for r in self.results[it]} or {False} for it in self.tasks}
        return {
            task_id: int(True in passed) if passed in ({True}, {False}) else None
            for task_id, passed in outcomes.items()
        }

    @property
    def total(self) -> int:
        return sum(filter(None, self.scores.values()))


def grade_student(
    student: str, files: list[SubmittedFile], tasks: Tasks, executor: Executor | None
) -> Grade:
    grade, errors, unnamed = Grade(student, tasks), [], []
    supported = [file for file in files if _SUPPORTED_NAME.fullmatch(file.name)]
    for file in supported or files:
        try:
            content = _read_file(file, tasks)
            if isinstance(content, Pipeline):
                results = _judge_pipeline(file, content, tasks)
                if len(results) > 1:
                    unnamed.append((file, results))
                    continue
            elif "cells" in content:
                results = _judge_notebook(content, tasks, executor)
            else:
                results = {
                    k: _make_result(tasks[k].judge_attempt(v), v) for k, v in content.items()
                }
            _add_results(grade, file, results)
        except Exception as error:  # Also from the teacher's goal, so that no row is lost.
            reason = str(error) if isinstance(error, InputError) else repr(error)
            errors.append(reason if file.name in reason else f"{file.name}: {reason}")
    for file, results in unnamed:  # It fails several similar tasks: prefer the unanswered ones.
        unanswered = {k: result for k, result in results.items() if not grade.results[k]}
        _add_results(grade, file, unanswered or results)
    if files and not errors and not any(grade.results.values()):
        advice = "" if executor else "; if its cells were not run or were cleared, use --execute"
        errors.append(f"{supported[0].name}: it has no answer to these tasks{advice}")
    _set_status(grade, files, errors)
    return grade


def _add_results(grade: Grade, file: SubmittedFile, results: dict[str, Result]) -> None:
    for task_id, result in results.items():
        grade.results[task_id].append(result._replace(file_name=file.name))


def _set_status(grade: Grade, files: list[SubmittedFile], errors: list[str]) -> None:
    results = {task_id: grade.results[task_id] for task_id in grade.tasks}
    conflicts = [
        f"{task_id} is answered in {' and '.join(result.file_name for result in found)}"
        for task_id, found in results.items()
        if any(_is_duplicate(found[0], other) for other in found[1:])
    ]
    pending = [
        task_id for task_id, found in results.items() if any(r.passed is None for r in found)
    ]
    if pending:
        errors.append(f"the answer to {', '.join(pending)} is Python code, which needs --execute")
    if not files:
        grade.status = "missing"
    elif pending or (errors and not all(results.values())):
        grade.status, grade.cause, errors = "unreadable", "; ".join(errors), []
    elif conflicts or errors:  # An unreadable file may be a later version of a readable one.
        grade.status = "duplicate"
    grade.notes += [*conflicts, *errors]


def _is_duplicate(first: Result, second: Result) -> bool:
    """The same answer twice in a student's own directory, as a notebook and its export, is one."""
    first_path, second_path = (parse_path(tuple(r.file_name.split("/"))) for r in (first, second))
    is_one_submission = len(first_path) > 1 and first_path[:-1] == second_path[:-1]
    return first.answer != second.answer or not is_one_submission


def _read_file(file: SubmittedFile, tasks: Tasks) -> Pipeline | dict[str, Any]:
    """Return a pipeline, a notebook, or a table of answers by task."""
    if not (data := file.read_bytes()).strip():
        raise InputError("it is empty")
    if not _SUPPORTED_NAME.fullmatch(file.name):
        is_archive = file.name.lower().endswith(".zip")
        raise InputError(
            f"it is {'damaged' if is_archive else 'not a .toml, .json or .ipynb file'}"
        )
    document = Document(BytesIO(data), file.name)
    with suppress(InputError):
        table = pipeline_file.parse_text(document.read_text())
        if isinstance(table, dict) and ("cells" in table or (table and table.keys() <= {*tasks})):
            return table
    if ".ipynb" in file.name.lower() and not document.preview.lstrip().startswith("{"):
        raise InputError("it is not a notebook: download it from Jupyter as .ipynb")
    return pipeline_file.read_document(document)


def _make_result(verdict: Verdict, answer: object) -> Result:
    return Result(verdict.passed, verdict.format_lines(), answer=answer)


def _judge_notebook(
    notebook: dict[str, Any], tasks: Tasks, executor: Executor | None
) -> dict[str, Result]:
    results = {}
    for task_id, answer in read_answers(notebook, tasks).items():
        if answer.code:
            results[task_id] = Result(None, ["It is Python code, which was not run."])
        else:
            attempt = None
            with suppress(InputError):
                attempt = answer.load(tasks[task_id])
            results[task_id] = _make_result(answer.check(tasks[task_id]), attempt)
    judged = {task_id: result for task_id, result in results.items() if result.passed is not None}
    if executor and len(judged) < len(tasks):
        failure = Result(False, ["When the notebook was run, it did not check this answer."])
        results = dict.fromkeys(results, failure) | executor(notebook, tasks) | judged
    return results


def _judge_pipeline(file: SubmittedFile, pipeline: Pipeline, tasks: Tasks) -> dict[str, Result]:
    """It answers the task that it is named after, or else those it passes or most resembles."""
    starts = {k: task.start for k, task in tasks.items() if isinstance(task.start, Pipeline)}
    if not starts:
        raise InputError("it is a pipeline, but no task asks for one")
    stem = strip_copy_suffix(parse_path(file.parts)[-1].stem).casefold()
    task_ids = [task_id for task_id in starts if task_id.casefold() == stem] or starts
    results = {it: _make_result(tasks[it].judge_attempt(pipeline), pipeline) for it in task_ids}
    keys = {*_iter_keys(pipeline)}
    ranks = {it: (not results[it].passed, len(keys ^ {*_iter_keys(starts[it])})) for it in results}
    best = min(ranks.values())
    return {it: result for it, result in results.items() if result.passed or ranks[it] == best}


def _iter_keys(pipeline: Pipeline) -> Iterator[str]:
    yield from pipeline.passes
    yield from (decl.key for decl in pipeline.added)
