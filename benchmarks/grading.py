"""Benchmarks of `pmkit grade` on notebooks that attempt every task of a lesson."""

import json
from collections.abc import Iterator
from zipfile import ZIP_DEFLATED, ZipFile

from benchmarks.engine import BenchmarkSuite
from benchmarks.timing import PMKIT, Cost, Row, compare_growth, compare_with_limit, time_process
from pmkit import Pipeline
from pmkit.course import list_notebooks
from pmkit.exercises import list_lessons, load_tasks
from pmkit.exercises.answers import FORMAT_VERSION, serialize_attempt


def time_grading(suite: BenchmarkSuite, lesson: str, student_count: int) -> Cost:
    """Half of the attempts are solutions, and the others are random toggles."""
    rng, tasks = suite.rng, load_tasks(lesson)
    notebook = json.loads(max(list_notebooks(), key=lambda path: path.stat().st_size).read_bytes())
    with ZipFile(path := suite.directory / "submissions.zip", "w", ZIP_DEFLATED) as archive:
        for number in range(student_count):
            records = {}
            for task_id, task in tasks.items():
                attempt = task.solution
                if isinstance(attempt, Pipeline) and rng.random() < 0.5:
                    key, analysis = rng.choice(attempt.added).key, rng.choice(attempt.run().results)
                    attempt = attempt.toggle(key, "preserves", analysis)
                records[task_id] = serialize_attempt(task, attempt, task.judge_attempt(attempt))
            metadata = {"version": FORMAT_VERSION, "edits": records}
            notebook["cells"][0]["metadata"]["pmkit"] = metadata
            archive.writestr(f"s{number}_{number}_1_lesson.ipynb", json.dumps(notebook))
    command = [PMKIT, "grade", lesson, path, "-o", suite.directory / "grades.csv"]
    return time_process(command, suite.directory / "out", 1)


def measure_grading(suite: BenchmarkSuite) -> Iterator[Row]:
    def count_exercises(lesson: str) -> int:
        return sum(isinstance(task.start, Pipeline) for task in load_tasks(lesson).values())

    lesson = max(list_lessons(), key=count_exercises)
    small, large = (time_grading(suite, lesson, count) for count in (30, 300))
    label = f"`grade`, 300 notebooks with {len(load_tasks(lesson))} tasks"
    yield compare_with_limit(label, large, 10)
    yield compare_growth(label, small, large)
