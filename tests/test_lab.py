"""`pmkit lab` keeps every existing file, and adds a lesson beside a truncated or outdated copy."""

import shutil

import nbformat
import pytest

import pmkit.course
from pmkit.course import NOTEBOOK_DIRECTORY

LESSON = "playground.ipynb"
NEW_LESSON = "playground.new.ipynb"


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course of one lesson, which a test can revise."""
    (directory := tmp_path / "course").mkdir()
    shutil.copy(NOTEBOOK_DIRECTORY / LESSON, directory)
    monkeypatch.setattr(pmkit.course, "NOTEBOOK_DIRECTORY", directory)
    return directory


@pytest.fixture
def directory(tmp_path):
    return tmp_path / "my course"


@pytest.fixture
def run_lab(command, course, directory):
    """Return the names that `pmkit lab` adds, and its messages. It must change no other file."""

    def read_files():
        return {path.name: path.read_bytes() for path in directory.glob("*") if path.is_file()}

    def run_twice():
        before = read_files()
        status, _, stderr = command("lab", directory, "--no-lab")
        after = read_files()
        assert status == 0 and before.items() <= after.items()
        assert command("lab", directory, "--no-lab")[0] == 0 and read_files() == after
        return sorted(after.keys() - before.keys()), stderr

    return run_twice


def edit_notebook(path, edit):
    edit(notebook := nbformat.read(path, 4))
    nbformat.write(notebook, path)


def revise_text(notebook):
    notebook.cells[0].source += "\nA revised paragraph."


def run_and_save(notebook):
    notebook.metadata.language_info["version"] = "3.15.1"
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
            cell.metadata["pmkit"] = {"version": 1}


def answer_exercises(notebook):
    run_and_save(notebook)
    notebook.cells[1].source += "\nanswer = 3"
    notebook.cells[2:4] = [nbformat.v4.new_markdown_cell("My notes.")]


def test_every_notebook_is_copied_without_outputs(command, directory):
    assert command("lab", directory, "--no-lab")[0] == 0
    originals = pmkit.course.list_notebooks()
    assert len([*directory.iterdir()]) == len(originals)
    for path in originals:
        copy, original = nbformat.read(directory / path.name, 4), nbformat.read(path, 4)
        nbformat.validate(copy)
        assert [cell.source for cell in copy.cells] == [cell.source for cell in original.cells]
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in copy.cells)


def test_a_deleted_lesson_is_copied_again(run_lab, directory):
    run_lab()
    (directory / LESSON).unlink()
    added, stderr = run_lab()
    assert added == [LESSON] and "1 added" in stderr


@pytest.mark.parametrize("edit", [run_and_save, answer_exercises])
def test_a_students_copy_of_the_current_lesson_is_current(run_lab, directory, course, edit):
    run_lab()
    edit_notebook(directory / LESSON, edit)
    edit_notebook(course / LESSON, run_and_save)  # New stored outputs are not a new version.
    added, stderr = run_lab()
    assert added == [] and LESSON not in stderr


@pytest.mark.parametrize("content", [None, b"", b"\xff", b"[]", b'{"cells": [], "metadata": {}}'])
def test_a_truncated_lesson_gets_a_new_copy(run_lab, directory, content):
    run_lab()
    complete = (directory / LESSON).read_bytes()
    (directory / LESSON).write_bytes(complete[:500] if content is None else content)
    added, stderr = run_lab()
    assert added == [NEW_LESSON] and f"{LESSON} is truncated" in stderr
    assert (directory / NEW_LESSON).read_bytes() == complete


def test_each_revision_of_a_lesson_gets_one_new_copy(run_lab, directory, course):
    run_lab()
    for previous, expected in [(LESSON, NEW_LESSON), (NEW_LESSON, "playground.new2.ipynb")]:
        edit_notebook(directory / previous, answer_exercises)
        edit_notebook(course / LESSON, revise_text)
        added, stderr = run_lab()
        assert added == [expected] and f"{previous} is outdated" in stderr


def test_an_unversioned_copy_is_current_until_the_lesson_changes(run_lab, directory, course):
    directory.mkdir()
    edit_notebook(shutil.copy(course / LESSON, directory), run_and_save)
    assert run_lab()[0] == []
    edit_notebook(course / LESSON, revise_text)
    assert run_lab()[0] == [NEW_LESSON]


def test_a_dangling_symlink_is_not_written_through(run_lab, directory, tmp_path):
    directory.mkdir()
    (directory / LESSON).symlink_to(tmp_path / "absent")
    assert run_lab()[0] == [NEW_LESSON] and not (tmp_path / "absent").exists()


def test_a_file_as_the_directory_exits_with_2(command, course):
    status, _, stderr = command("lab", course / LESSON, "--no-lab")
    assert status == 2 and f"{LESSON}: cannot write it" in stderr
