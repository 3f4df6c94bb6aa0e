"""`pmkit site --lessons`: which of a teacher's files are published."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pmkit import InputError
from pmkit.website.lessons import collect_lessons


def write_notebook(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=[*cells]), path)
    return path


def test_a_directory_contributes_notebooks_and_only_the_files_that_they_name(tmp_path):
    named = ["tasks.json", "data/run 1.log", "helpers.py", "flow chart.png"]
    for name in [*named, "grades.csv", "solutions.py", ".hidden", "../outside.toml"]:
        (path := tmp_path / "week/1" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    code = f"""import helpers  # It's "{"x" * 5000}".
print('tasks.json', "data/run 1.log", ".hidden", "../outside.toml", "{tmp_path}/week/1/grades.csv")
"""
    cells = new_code_cell(code), new_markdown_cell("![](flow%20chart.png)")
    write_notebook(tmp_path / "week/1/loops.ipynb", *cells)
    write_notebook(tmp_path / "week/1/.ipynb_checkpoints/loops-checkpoint.ipynb")
    assert {*collect_lessons([tmp_path / "week"])} == {"loops.ipynb", *named}
    assert [*collect_lessons([tmp_path / "week/1/grades.csv"] * 2)] == ["grades.csv"]


def test_bad_lessons_get_an_error_with_their_location(tmp_path):
    first = write_notebook(tmp_path / "a/same.ipynb", new_code_cell("1"))
    second = write_notebook(tmp_path / "b/same.ipynb", new_code_cell("2"))
    (truncated := tmp_path / "truncated.ipynb").write_bytes(first.read_bytes()[:40])
    (array := tmp_path / "array.ipynb").write_text("[]")
    (empty := tmp_path / "empty").mkdir()
    for path, message in {
        second: "would also be published as same.ipynb",
        truncated: "not a notebook: .* line",
        array: "not a notebook",
        empty: "no .ipynb file",
        tmp_path / "missing.ipynb": "no such readable file",
    }.items():
        with pytest.raises(InputError, match=message) as error:
            collect_lessons([first, path])
        assert error.value.location == str(path)
