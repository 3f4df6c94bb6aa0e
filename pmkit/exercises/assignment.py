"""Loads the tasks of a lesson or an assignment: the top-level variables of a Python module."""

import importlib
import pkgutil
import runpy
import sys
from collections.abc import Iterator, Mapping
from copy import copy
from os import PathLike, fspath
from pathlib import Path

from pmkit.errors import InputError, make_name_error
from pmkit.exercises.hand_out import read_hand_out, write_hand_out
from pmkit.exercises.task import Task
from pmkit.exercises.variants import Variants, normalize_student

LESSON_DIRECTORY = Path(__file__).parents[1] / "lessons"


class Tasks(Mapping[str, Task]):
    """The tasks by id, in order of definition. Each is also an attribute."""

    def __init__(self, variables: Mapping[str, object], student: str = "") -> None:
        self._variables, self._student = variables, student
        self._definitions: dict[str, Task | Variants] = {}
        for name, value in variables.items():
            if not isinstance(value, Task | Variants) or name.startswith("_"):
                continue
            if value not in self._definitions.values():  # An alias is not a second task.
                self._definitions[name] = value
        self._tasks: dict[str, Task] = {}

    def for_student(self, student: str) -> Tasks:
        """Return the same tasks, with the variants of `student`."""
        return Tasks(self._variables, student)

    def hand_out(self, path: str | PathLike[str]) -> None:
        """Write a JSON file for `load_tasks` that has no solution, answer or explanation."""
        write_hand_out(self, path)

    def __getitem__(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            task = self._definitions[task_id]
            if isinstance(task, Variants):
                task = self._draw_variant(task_id, task)
            elif task.id not in ("", task_id):  # Another module has it under another name.
                task = copy(task)
            task.id, self._tasks[task_id] = task_id, task
        return self._tasks[task_id]

    def _draw_variant(self, task_id: str, variants: Variants) -> Task:
        if not (student := normalize_student(self._student)):
            advice = 'give your name, as in load_tasks(..., student="Your Name")'
            raise InputError(f"{task_id!r} differs for each student: {advice}")
        try:
            return variants.draw_task(f"{self._variables.get('SEED', '')}/{task_id}/{student}")
        except InputError as error:
            raise error.with_parent_path(task_id) from None

    def __getattr__(self, task_id: str) -> Task:
        if task_id.startswith("_"):
            raise AttributeError(task_id)
        if task_id not in self:
            raise AttributeError(str(make_name_error("task", task_id, self)))
        return self[task_id]

    def __contains__(self, task_id: object) -> bool:
        return task_id in self._definitions

    def __iter__(self) -> Iterator[str]:
        return iter(self._definitions)

    def __len__(self) -> int:
        return len(self._definitions)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"<Tasks: {', '.join(self)}>"


def list_lessons() -> list[str]:
    """Return the names under which `load_tasks` finds the tasks of the course."""
    names = (module.name for module in pkgutil.iter_modules([str(LESSON_DIRECTORY)]))
    return sorted(name for name in names if not name.startswith("_"))


def load_tasks(source: str | PathLike[str], student: str = "") -> Tasks:
    """`source` is a lesson's name, a hand-out, or a Python file, which is run."""
    path = Path(source)
    if (name := fspath(source)) in list_lessons():
        variables = vars(importlib.import_module(f"pmkit.lessons.{name}"))
    elif not path.is_file():
        siblings = (str(it) for it in path.parent.glob("*.*") if it.suffix in (".py", ".json"))
        raise make_name_error("file or lesson", name, [*list_lessons(), *siblings])
    elif path.suffix.lower() == ".json":
        variables = dict(read_hand_out(path))
    else:
        variables = _run_module(path)
    if not (tasks := Tasks(variables, student)):
        raise InputError("no top-level variable holds an Exercise or a Prediction", location=name)
    return tasks


def _run_module(path: Path) -> dict[str, object]:
    """As for a script, the modules beside `path` can be imported."""
    sys.path.insert(0, directory := str(path.resolve().parent))
    try:
        return runpy.run_path(str(path), run_name="pmkit_assignment")
    finally:
        sys.path.remove(directory)
