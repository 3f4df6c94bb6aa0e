"""`pmkit lesson`, in a directory outside the checkout."""

import re
import shutil

import nbformat
import pytest
from nbval.plugin import get_sanitize_patterns

from pmkit import Pipeline
from pmkit.cli import main
from pmkit.course.authoring import SANITIZER, read_notebook

NAME = "wöche 1"


@pytest.fixture(scope="module")
def created_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("teacher") / "lessons"
    assert main(["lesson", "new", str(directory / NAME)]) == 0
    return directory


@pytest.fixture
def lesson(created_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(created_directory, tmp_path / "lessons") / f"{NAME}.ipynb"


def append_cell(path, source):
    notebook = read_notebook(path)
    notebook.cells.append(nbformat.v4.new_code_cell(source))
    nbformat.write(notebook, path)


def test_a_changed_diagram_fails_and_refresh_stores_it(lesson, capfd):
    """.ci/smoke.py checks that a new lesson passes."""
    tasks = lesson.with_suffix(".py")
    text = tasks.read_text("utf-8")
    tasks.write_text(
        text.replace('"hoist", requires=["domtree"', '"hoist", requires=["loops"'), "utf-8"
    )
    assert main(["lesson", "test", str(lesson)]) == 1
    report = capfd.readouterr().out
    assert "Cell outputs differ" in report and "caused an exception" not in report
    assert "LoopAnalysis" not in lesson.read_text("utf-8")
    assert main(["lesson", "refresh", "lessons"]) == 0
    assert "LoopAnalysis" in lesson.read_text("utf-8")


def test_a_cell_that_was_never_run_is_not_a_pass(lesson, command):
    append_cell(lesson, "print(1)")
    status, _, stderr = command("lesson", "test", lesson)
    assert status == 2 and "code cell 5: it has no reference output" in stderr


def test_refresh_leaves_a_failing_notebook_unchanged(tmp_path, command):
    nbformat.write(nbformat.v4.new_notebook(), path := tmp_path / "failing.ipynb")
    append_cell(path, "1")
    append_cell(path, "1 / 0")
    before = path.read_bytes()
    status, _, stderr = command("lesson", "refresh", path)
    assert status == 2 and "code cell 2: ZeroDivisionError" in stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("deleted_suffix", [".ipynb", ".py"])
def test_new_overwrites_neither_file(lesson, command, deleted_suffix):
    lesson.with_suffix(deleted_suffix).unlink()
    status, _, stderr = command("lesson", "new", lesson)
    assert status == 2 and "it exists" in stderr and len([*lesson.parent.iterdir()]) == 1


def test_a_copy_has_its_tasks_and_no_output_or_stored_answer(lesson, command, tmp_path):
    notebook = read_notebook(lesson)
    notebook.cells[1].metadata["pmkit"] = {"version": 1}
    nbformat.write(notebook, lesson)
    assert command("lesson", "copy", lesson, "-o", "handout")[0] == 0
    cells = read_notebook(tmp_path / "handout" / lesson.name).cells
    assert len(cells) == len(notebook.cells)
    assert not any(cell.metadata or cell.get("outputs") for cell in cells)
    assert (tmp_path / "handout" / f"{NAME}.py").is_file()
    assert command("lesson", "copy", lesson, "-o", "lessons")[0] == 2


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\xff", b'{"nbformat": 4}', None])
@pytest.mark.parametrize("action", ["refresh", "test", "copy"])
def test_an_invalid_notebook_is_named(tmp_path, command, action, content):
    path = tmp_path / "invalid.ipynb"
    if content is not None:
        path.write_bytes(content)
    options = ["-o", tmp_path / "handout"] * (action == "copy")
    status, _, stderr = command("lesson", action, path, *options)
    assert status == 2 and "invalid.ipynb" in stderr


def test_the_sanitizer_hides_layout_and_nothing_else():
    def sanitize_svg(svg):
        for pattern, replacement in get_sanitize_patterns(SANITIZER.read_text("utf-8")):
            svg = re.sub(pattern, replacement, svg)
        return svg

    pipeline = Pipeline().add("a", requires=["loops"]).add("b", requires=["domtree"])
    diagram = pipeline.schedule().diagram()
    padded = type(diagram)(diagram.dot.rpartition("}")[0] + "graph [pad=1] }", "")
    assert padded.svg != diagram.svg and sanitize_svg(padded.svg) == sanitize_svg(diagram.svg)
    for svg in (diagram.svg, pipeline.diagram().svg, pipeline.run().diagram().svg):
        kept = r">[^<]*<|(?:class|fill|stroke|id)=\"[^\"]*\""
        assert re.findall(kept, sanitize_svg(svg)) == re.findall(kept, svg)
