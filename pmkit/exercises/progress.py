"""A student's progress, from the answers in the saved notebooks of a directory."""

import json
import re
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from pmkit import InputError, files
from pmkit.exercises.answers import Answer, read_answers
from pmkit.exercises.assignment import list_lessons, load_tasks
from pmkit.exercises.task import Task

LOAD_CALL = re.compile(r"""(?m)^[^#\n]*\bload_tasks\(\s*["']([^"'\n]+)["']""")
MARKS = {
    "solved": ("✓", "var(--jp-success-color1,green)"),
    "submitted": ("●", "var(--jp-brand-color1,blue)"),
    "attempted": ("✗", "var(--jp-warn-color1,orange)"),
    "not started": ("○", "gray"),
}


class Row(NamedTuple):
    file_name: str
    title: str
    statuses: dict[str, str]
    """A key of MARKS for each task id."""
    error: str = ""

    @property
    def summary(self) -> str:
        return self.error or f"{[*self.statuses.values()].count('solved')} of {len(self.statuses)}"


class Progress:
    """A table of the notebooks that load a lesson's tasks or a hand-out. It runs none of them."""

    def __init__(self, directory: str | PathLike[str] = ".") -> None:
        self.directory = Path(directory)
        if not self.directory.is_dir():
            raise InputError("this is not a directory", location=str(directory))
        rows = map(_read_row, sorted(self.directory.glob("*.ipynb")))
        self.rows = [row for row in rows if row.statuses or row.error]

    @property
    def summary(self) -> str:
        statuses = [status for row in self.rows for status in row.statuses.values()]
        total = f"{statuses.count('solved')} of {len(statuses)} tasks solved."
        return f"{total} To update this, save the lesson and run this cell again."

    def __repr__(self) -> str:
        return "\n".join([*(f"{row.title}: {row.summary}" for row in self.rows), self.summary])

    def _repr_html_(self) -> str:
        def render_row(row: Row) -> str:
            target = quote((self.directory / row.file_name).as_posix())
            marks = (_render_mark(status, f"{id}: {status}") for id, status in row.statuses.items())
            link = f'<a href="{target}">{escape(row.title)}</a>'
            cells = link, " ".join(marks), escape(row.summary)
            return f"<tr>{''.join(f'<td style="text-align:left">{c}</td>' for c in cells)}</tr>"

        used = {status for row in self.rows for status in row.statuses.values()}
        legend = " &ensp; ".join(f"{_render_mark(s, s)} {s}" for s in MARKS if s in used)
        rows = "\n".join(map(render_row, self.rows))
        table = f'<table style="margin:.5em 0;table-layout:auto;font-size:inherit">\n{rows}</table>'
        return f"{table}\n<p>{legend}<br>{self.summary}</p>"


def _render_mark(status: str, title: str) -> str:
    symbol, color = MARKS[status]
    style = f"color:{color};display:inline-block;width:1em;text-align:center"
    return f'<span title="{escape(title)}" style="{style}">{symbol}</span>'


def _read_row(path: Path) -> Row:
    try:
        notebook = json.loads(files.decode_text(path.read_bytes(), path.name))
        heading = re.search(r"(?m)^# (.+)", _join_sources(notebook, "markdown"))
        tasks: dict[str, Task] = {}
        for name in LOAD_CALL.findall(_join_sources(notebook, "code")):
            if name in list_lessons():
                tasks.update(load_tasks(name))
            elif name.lower().endswith(".json"):
                tasks.update(load_tasks(path.parent / name))
        answers = read_answers(notebook, tasks)
    except InputError as error:
        return Row(path.name, path.name, {}, f"cannot be read: {error}")
    except OSError, ValueError, LookupError, TypeError:
        return Row(path.name, path.name, {}, "cannot be read as a notebook")
    statuses = {id: _get_status(task, answers.get(id)) for id, task in tasks.items()}
    return Row(path.name, heading[1] if heading else path.stem, statuses)


def _join_sources(notebook: Any, cell_type: str) -> str:
    cells = (cell for cell in notebook["cells"] if cell["cell_type"] == cell_type)
    return "\n".join("".join(cell["source"]) for cell in cells)


def _get_status(task: Task, answer: Answer | None) -> str:
    if answer is None:
        return "not started"
    if answer.code:  # It cannot be checked again without running it.
        return "solved" if answer.record.get("passed") is True else "attempted"
    verdict = answer.check(task)
    return "solved" if verdict else "submitted" if verdict.pending else "attempted"
