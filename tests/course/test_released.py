"""A student's copy of the course of pmkit 0.1.0 still runs, and `pmkit lab` leaves it alone."""

import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pmkit.cli import lab
from tests.course.lessons import NOTEBOOKS, execute_cells

TEXT = (Path(__file__).parents[1] / "data/released/course.txt").read_text("utf-8")
# The changelog's upgrade step: the third line, for cmov conversion, was unsafe.
TEXT = TEXT.replace("for saving in found] == [1, 1, 1]", "for saving in found] == [1, 1]")
CELLS = {
    name: code.split("\n# %%\n")
    for name, code in re.findall(r"(?ms)^#### (\S+)\n(.*?)(?=^####|\Z)", TEXT)
}


@pytest.mark.parametrize("name", CELLS)
def test_every_cell_and_assertion_still_runs(name):
    """With the changelog's upgrade step: one assertion expects a saving that would miscompile."""
    sources = [source.replace("found] == [1, 1, 1]", "found] == [1, 1]") for source in CELLS[name]]
    assert len(execute_cells(sources, name)) > len(execute_cells([""], name))


@pytest.mark.parametrize("kept", ["*", "index*", "12-*"])
def test_lab_opens_the_current_course_in_a_subdirectory(command, tmp_path, monkeypatch, kept):
    for name, sources in CELLS.items():
        cells = [new_markdown_cell("[Start](01-tour.ipynb)"), *map(new_code_cell, sources)]
        if Path(name).match(kept):
            nbformat.write(new_notebook(cells=cells), tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    launches = []
    monkeypatch.setattr(lab.LabApp, "launch_instance", launches.append)

    assert "an earlier course" in command("lab", tmp_path)[2]
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
    assert sorted(p.name for p in (tmp_path / "course-2").iterdir()) == [p.name for p in NOTEBOOKS]

    for path in before:
        path.unlink()
    assert "0 added" in command("lab", tmp_path)[2]
    assert launches[0] == launches[1]
    assert "--LabApp.default_url=/lab/tree/course-2/index.ipynb" in launches[0]
