"""Finds the notebooks, and executes their cells in this process."""

import linecache
from functools import cache

from pmkit.course import NOTEBOOK_DIRECTORY, list_notebooks
from pmkit.course.authoring import read_notebook

NOTEBOOKS = list_notebooks()
LESSONS = sorted(NOTEBOOK_DIRECTORY.glob("[0-9][0-9]-*.ipynb"))


def list_sources(path, cell_type):
    return [cell.source for cell in read_notebook(path).cells if cell.cell_type == cell_type]


def execute_cells(sources, name, **variables):
    """Return the namespace after the code cells `sources` have run."""
    namespace = {"display": lambda *_: None, "__name__": "lesson", **variables}
    for index, source in enumerate(sources):
        file_name = f"<{name}, code cell {index + 1}>"  # For tracebacks and inspect.getsource.
        linecache.cache[file_name] = len(source), None, source.splitlines(True), file_name
        exec(compile(source, file_name, "exec"), namespace)
    return namespace


@cache
def execute_lesson(number):
    path = LESSONS[number - 1]
    return execute_cells(list_sources(path, "code"), path.stem)
