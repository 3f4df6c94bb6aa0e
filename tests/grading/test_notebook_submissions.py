"""Notebooks as submissions, under `pmkit grade` and under nbgrader.

tests/browser/test_cards.py grades a notebook that was answered with the mouse.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from pmkit.exercises import load_tasks

SETUP = "from pmkit.exercises import load_tasks\ntasks = load_tasks('hw.py')"
RIGHT = "tasks.keep_tree.start.toggle('fold', 'preserves', 'domtree')"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def make_notebook(*cells):
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return new_notebook(cells=cells, metadata=KERNEL)


def test_stored_answers_are_graded_and_code_runs_only_on_request(grade):
    marker = Path("ran").resolve()
    notebook = make_notebook(
        SETUP,
        f"open({str(marker)!r}, 'w').close(); tasks.count.check(2)",
        f"tasks.keep_tree.check({RIGHT}), tasks.count.check(3)",
    )
    cleared = nbformat.writes(notebook)
    executed = nbformat.writes(NotebookClient(notebook).execute())
    marker.unlink()
    blank = nbformat.writes(make_notebook())
    rows = grade(
        {"cleared.ipynb": cleared, "executed/1.IPYNB": executed, "executed/2.ipynb": blank}
    )
    assert (rows["executed"]["total"], rows["executed"]["status"]) == ("2", "graded")
    assert rows["cleared"]["status"].startswith("unreadable: cleared.ipynb: it has no answer")
    assert not marker.exists()

    shutil.rmtree("in/executed")
    assert grade({}, "--execute")["cleared"]["total"] == "2"
    assert marker.exists()


def test_a_stored_verdict_is_not_trusted(grade):
    record = {"task": "keep_tree", "time": 1, "code": "def body(): ...", "passed": True}
    cell = new_code_cell(metadata={"pmkit": {"version": 1, "edits": {"keep_tree": record}}})
    row = grade({"a.ipynb": nbformat.writes(make_notebook(cell))})["a"]
    assert (row["keep_tree"], row["total"]) == ("", "0")
    assert row["status"].endswith("is Python code, which needs --execute")


def make_nbgrader_cell(source, cell_id, is_test):
    fields = {"grade": is_test, "locked": is_test, "solution": not is_test, "task": False}
    fields |= {"grade_id": cell_id, "schema_version": 3} | ({"points": 5} if is_test else {})
    return new_code_cell(source, metadata={"nbgrader": fields})


def test_nbgrader_scores_an_exercise(homework, report_missing_tool):
    if not (nbgrader := shutil.which("nbgrader")):
        report_missing_tool("nbgrader is not on PATH")
    (kernel := Path("jupyter/kernels/python3")).mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({**KERNEL["kernelspec"], "argv": argv}))
    environment = os.environ | {"JUPYTER_PATH": str(Path("jupyter").resolve())}
    environment["PATH"] += f"{os.pathsep}{Path(nbgrader).resolve().parent}"  # For its alembic.

    def run_nbgrader(*arguments):
        subprocess.run(["nbgrader", *arguments], env=environment, check=True)

    (source := Path("source/hw")).mkdir(parents=True)
    load_tasks("hw.py").hand_out(source / "hw.json")
    notebook = make_notebook(
        SETUP.replace("hw.py", "hw.json"),
        make_nbgrader_cell(f"### BEGIN SOLUTION\nattempt = {RIGHT}\n### END SOLUTION", "a", False),
        make_nbgrader_cell(
            "verdict = tasks.keep_tree.check(attempt)\nassert verdict, verdict.reason", "b", True
        ),
    )
    nbformat.write(notebook, source / "hw.ipynb")
    run_nbgrader("generate_assignment", "hw")
    for student, attempt in {"right": RIGHT, "wrong": RIGHT.replace("fold", "merge")}.items():
        path = shutil.copytree("release/hw", Path("submitted", student, "hw")) / "hw.ipynb"
        notebook = nbformat.read(path, 4)
        assert "fold" not in notebook.cells[1].source
        notebook.cells[1].source = f"attempt = {attempt}"
        nbformat.write(notebook, path)
    run_nbgrader("autograde", "hw")
    run_nbgrader("export")
    rows = [line.split(",") for line in Path("grades.csv").read_text().splitlines()]
    scores = {row[rows[0].index("student_id")]: row[rows[0].index("score")] for row in rows[1:]}
    assert scores == {"right": "5.0", "wrong": "0.0"}
