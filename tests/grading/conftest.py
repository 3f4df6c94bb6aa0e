import csv
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

ASSIGNMENT = """
import pmkit
from pmkit.exercises import Exercise, Prediction, built_at_most, times_built

start = (
    pmkit.Pipeline()
    .add("fold", requires=["domtree"])
    .add("merge", requires=["domtree"], breaks=["domtree"])
    .add("sink", requires=["domtree"])
)
keep_tree = Exercise(
    start,
    built_at_most("domtree", 2),
    may=["preserves"],
    hints=["A secret hint."],
    solution=start.toggle("fold", "preserves", "domtree"),
)
count = Prediction(start, times_built("domtree"))
"""


@pytest.fixture
def homework(tmp_path, monkeypatch):
    """Writes hw.py into an empty working directory, and returns two answers to its exercise."""
    monkeypatch.chdir(tmp_path)
    Path("hw.py").write_text(ASSIGNMENT)
    exercise = runpy.run_path("hw.py")["keep_tree"]
    wrong = exercise.start.toggle("merge", "preserves", "domtree")
    return SimpleNamespace(
        exercise=exercise, right=exercise.solution.to_toml(), wrong=wrong.to_toml()
    )


@pytest.fixture
def grade(homework, command):
    """Writes `files` under in/, runs the command, and returns the rows of the CSV by student."""

    def run_grade(files, *options, source="in"):
        for name, content in files.items():
            (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        status, _, errors = command("grade", "hw.py", source, "-o", "grades.csv", *options)
        assert (status, errors) == (0, "")
        with Path("grades.csv").open(encoding="utf-8-sig", newline="") as stream:
            return {row["student"]: row for row in csv.DictReader(stream)}

    return run_grade
