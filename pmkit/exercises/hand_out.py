"""A hand-out: tasks as JSON, without what would reveal their solutions."""

import json
from collections.abc import Mapping
from copy import replace
from os import PathLike
from pathlib import Path
from typing import Any

from pmkit import InputError, Pipeline, Trace, files
from pmkit.errors import MAX_FILE_BYTES
from pmkit.exercises.exercise import Allowances, Exercise
from pmkit.exercises.goals import GOAL_FACTORIES, Goal
from pmkit.exercises.questions import Control
from pmkit.exercises.task import Task
from pmkit.exercises.verdict import Objection, Verdict
from pmkit.formats.stored_pipeline import dump_pipeline, list_bodies, load_pipeline

FORMAT_VERSION = 1


class SealedTask(Task):
    """A task whose answer only the teacher can check."""

    start, solution, solution_code = ..., None, ""

    def judge_attempt(self, attempt: object) -> Verdict:
        verdict = super().judge_attempt(attempt)
        return _defer_verdict(verdict, "It will be checked when the work is graded.")

    def _evaluate_attempt(self, attempt: object) -> tuple[Objection | None, Trace | None]:
        return Objection("Replace `...` with your answer.") if attempt is ... else None, None


class PartialExercise(Exercise):
    """An exercise with a goal whose test is the teacher's Python code, which a hand-out lacks."""

    def judge_attempt(self, attempt: object) -> Verdict:
        texts = " ".join(goal.text for goal in self.goals if not goal.call)
        reason = f"This will be checked when the work is graded: {texts}"
        return _defer_verdict(super().judge_attempt(attempt), reason)


def _defer_verdict(verdict: Verdict, reason: str) -> Verdict:
    return replace(verdict, passed=False, pending=True, reason=reason) if verdict else verdict


def write_hand_out(tasks: Mapping[str, Task], path: str | PathLike[str]) -> None:
    if Path(path).suffix.lower() != ".json":
        raise InputError("the name of a hand-out must end in .json", location=str(path))
    table = {task_id: _serialize_task(task) for task_id, task in tasks.items()}
    files.write_text(path, json.dumps({"hand_out": FORMAT_VERSION, "tasks": table}, indent=1))


def _serialize_task(task: Task) -> dict[str, Any]:
    data: dict[str, Any] = {"statement": task.statement, "hints": task.hints}
    if task.pipeline is not None:
        if bodies := list_bodies(task.pipeline):
            advice = "hand out a Python file in which the exercise has no `solution`"
            raise InputError(f"JSON cannot store the body {min(bodies)}: {advice}", (task.id,))
        data["pipeline"] = dump_pipeline(task.pipeline)
    if not isinstance(task, Exercise):
        return data | {"control": task.control}
    goals = [goal.call or goal.text for goal in task.goals]
    return data | {"goals": goals, "may": task.policy.may, "allowances": task.allowances._asdict()}


def read_hand_out(path: Path) -> dict[str, Task]:
    try:
        with path.open("rb") as stream:
            data = json.loads(files.read_text(stream, str(path), MAX_FILE_BYTES))
        if (version := data["hand_out"]) != FORMAT_VERSION:
            raise InputError(f"it has format version {version!r}: upgrade pmkit")
        return {task_id: _build_task(fields) for task_id, fields in data["tasks"].items()}
    except InputError as error:
        raise InputError(str(error), location="" if error.location else str(path)) from None
    except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        message = f"this is not a hand-out, or it is damaged ({error!r})"
        raise InputError(message, location=str(path)) from None


def _build_task(data: dict[str, Any]) -> Task:
    pipeline = load_pipeline(data["pipeline"], Pipeline()) if "pipeline" in data else None
    task: Task
    if pipeline is not None and "goals" in data:
        goals = [
            Goal(it, lambda _: None) if isinstance(it, str) else GOAL_FACTORIES[it[0]](*it[1:])
            for it in data["goals"]
        ]
        cls = Exercise if all(goal.call for goal in goals) else PartialExercise
        task = cls(pipeline, *goals, may=data["may"], hints=data["hints"])
        task.allowances = Allowances(**data["allowances"])
    else:
        task = SealedTask(pipeline, data["hints"], "")
        task.control = data["control"] and Control(*data["control"])
    task.statement = [*map(str, data["statement"])]
    return task
