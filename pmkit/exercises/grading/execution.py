"""Runs a student's notebook in a kernel of its own, for `pmkit grade --execute`."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from pmkit.errors import InputError
from pmkit.exercises.assignment import Tasks, load_tasks
from pmkit.exercises.grading.student import Result
from pmkit.exercises.task import Task
from pmkit.exercises.verdict import Verdict

CELL_TIMEOUT_SECONDS = 30


def execute_notebook(
    assignment: Path, student: str, notebook: dict[str, Any], tasks: Tasks
) -> dict[str, Result]:
    """The notebook finds the assignment in its directory, as a module and as a hand-out."""
    with TemporaryDirectory() as name:
        directory = Path(name)
        log = directory / ".results"
        log.touch()
        if assignment.is_file():
            assignment.copy_into(directory)
            with suppress(InputError):  # Not every task can be handed out as data.
                tasks.hand_out(directory / f"{assignment.stem}.json")
            assignment = assignment.resolve()
        setup = f"__import__({__name__!r}, fromlist='*').log_checks"
        sources = [f"{setup}({str(assignment)!r}, {student!r}, {str(log)!r})"]
        sources += ["".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "code"]
        client = NotebookClient(
            nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)]),
            timeout=CELL_TIMEOUT_SECONDS,
            allow_errors=True,
            shutdown_kernel="immediate",
            resources={"metadata": {"path": directory}},
        )
        with suppress(TimeoutError, DeadKernelError):  # The attempts before it still count.
            client.execute()
        rows = map(json.loads, log.read_text("utf-8").splitlines())
        return {task_id: Result(passed, feedback) for task_id, passed, feedback in rows}


def log_checks(assignment: str, student: str, log: str) -> None:
    """In the student's kernel: judge every checked attempt by the teacher's task as well."""
    tasks = load_tasks(assignment, student)
    task_ids = {name: task_id for task_id, task in tasks.items() for name in (task_id, task.digest)}

    def check_attempt(self: Task, attempt: object) -> Verdict:
        if (task_id := task_ids.get(self.id or self.digest)) and attempt is not ...:
            verdict = tasks[task_id].judge_attempt(attempt)
            with Path(log).open("a", encoding="utf-8") as stream:
                print(json.dumps([task_id, verdict.passed, verdict.format_lines()]), file=stream)
        return self.judge_attempt(attempt)

    Task.check = check_attempt  # type: ignore[method-assign]
