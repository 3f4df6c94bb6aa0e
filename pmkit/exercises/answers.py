"""The attempts that a notebook stores. docs/exercises.md describes the format."""

import inspect
import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from pmkit import InputError, Pipeline
from pmkit.exercises.task import Task
from pmkit.exercises.verdict import Verdict
from pmkit.formats.stored_pipeline import dump_pipeline, hash_text, list_bodies, load_pipeline

FORMAT_VERSION = 1

type Record = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """One stored attempt. Its record comes from a student, so any field can be damaged."""

    record: Record

    @property
    def time(self) -> float:
        return value if isinstance(value := self.record.get("time"), int | float) else 0

    @property
    def code(self) -> str:
        """The source of the student's functions and classes, if the attempt has any."""
        return str(self.record.get("code", ""))

    def load(self, task: Task) -> Any:
        """Return the attempt. Raise InputError if it is damaged or needs `code` to run."""
        if self.code:
            raise InputError("it contains Python code, which is not run")
        try:
            if "pipeline" not in self.record:
                return self.record["value"]
            base = task.start if isinstance(task.start, Pipeline) else Pipeline()
            return load_pipeline(self.record["pipeline"], base)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"the stored data is damaged ({error!r})") from None

    def check(self, task: Task) -> Verdict:
        try:
            return task.judge_attempt(self.load(task))
        except InputError as error:
            return Verdict(False, f"The stored answer cannot be checked: {error}.")


def serialize_attempt(task: Task, attempt: object, verdict: Verdict) -> Record:
    record: Record = {"task": task.id or task.digest, "time": time.time()}
    definitions = []
    if isinstance(attempt, Pipeline):
        known = list_bodies(task.start) if isinstance(task.start, Pipeline) else {}
        definitions = [f for name, f in list_bodies(attempt).items() if known.get(name) is not f]
        record["pipeline"] = dump_pipeline(attempt)
    elif callable(attempt):
        definitions = [attempt]
    else:
        try:
            value = sorted(attempt) if isinstance(attempt, set | frozenset) else attempt
            record["value"] = json.loads(json.dumps(value, allow_nan=False))
        except TypeError, ValueError:
            record["value"] = None  # As malformed as `attempt`.
    if definitions:
        # Only the student's own progress view reads `passed`.
        record |= {"code": "\n".join(map(_get_source, definitions)), "passed": verdict.passed}
    return record


def _get_source(definition: Any) -> str:
    try:
        return dedent(inspect.getsource(definition))
    except OSError, TypeError:
        return f"# The source of {getattr(definition, '__name__', 'it')} is in the notebook."


def read_answers(notebook: Mapping[str, Any], tasks: Mapping[str, Task]) -> dict[str, Answer]:
    """Return the last attempt at each of `tasks` in `notebook`, the parsed JSON of an .ipynb file.

    An edit of a task's `start` in an explorer counts too, unless the task was answered in its card
    or with a pipeline in code: a lesson can use the same pipeline for a demonstration.
    """
    records = [*_iter_records(notebook)]
    answers = {}
    for task_id, task in tasks.items() if records else ():
        last = _find_last(records, task_id, task.digest)
        if isinstance(task.start, Pipeline) and (not last or last.record.get("from_widget")):
            start_digest = "@" + hash_text(dump_pipeline(task.start))
            last = _find_last(records, task_id, task.digest, start_digest)
        if last:
            answers[task_id] = last
    return answers


def _find_last(records: list[tuple[object, Record]], *names: str) -> Answer | None:
    answers = (Answer(record) for name, record in reversed(records) if name in names)
    return max(answers, key=lambda answer: answer.time, default=None)


def _iter_records(notebook: Mapping[str, Any]) -> Iterator[tuple[object, Record]]:
    """Yield each record with its task, or with `@` and the digest of the edited pipeline."""
    for cell in _list_tables(notebook.get("cells")):
        for record_id, record in _read_field(cell, "edits").items():
            if "task" in record:
                yield record["task"], record
            elif record.get("opened") is False and "/" in record_id:
                yield "@" + record_id.split("/")[-2], record
        for output in _list_tables(cell.get("outputs")):
            yield from _read_field(output, "answers").items()


def _list_tables(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _read_field(owner: Record, field: str) -> dict[str, Record]:
    """Return the records in `field` of the `pmkit` metadata of a cell or an output."""
    match owner.get("metadata"):
        case {"pmkit": {"version": version}} if version != FORMAT_VERSION:
            raise InputError(f"its answers have format version {version!r}: upgrade pmkit")
        case {"pmkit": dict(data)} if isinstance(records := data.get(field), dict):
            return {key: record for key, record in records.items() if isinstance(record, dict)}
    return {}
