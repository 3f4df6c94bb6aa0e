"""The course's notebooks, and the copies of them that students get.

An original stores reference outputs for nbval. A student's copy has none, so it shows no answer.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from pmkit import files

_PACKAGE = Path(__file__).parent
# A wheel has the notebooks inside this package, and a checkout has them at its root.
NOTEBOOK_DIRECTORY = (
    _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parents[1]
) / "notebooks"

VERSION_KEY = "pmkit_lesson_version"
"""In a copy's notebook metadata: the checksum of the original's cell sources."""


class Copy(NamedTuple):
    path: Path
    is_new: bool
    conflicts: list[str]
    """Why each file with an earlier candidate name is not a current copy."""


def list_notebooks() -> list[Path]:
    return sorted(NOTEBOOK_DIRECTORY.glob("*.ipynb"))


def copy_course(directory: Path) -> list[Copy]:
    """Write a student's copy of every notebook of the course into `directory`."""
    return [copy_notebook(path, directory) for path in list_notebooks()]


def copy_notebook(source: Path, directory: Path) -> Copy:
    """Write a student's copy of `source` to an unused name, unless a current copy exists."""
    notebook = make_student_copy(source)
    directory.mkdir(parents=True, exist_ok=True)
    target, conflicts = directory / source.name, list[str]()
    while (exists := os.path.lexists(target)) and (conflict := _find_conflict(target, notebook)):
        conflicts.append(f"{target.name} is {conflict}")
        target = directory / f"{source.stem}.new{len(conflicts) if conflicts[1:] else ''}.ipynb"
    if not exists:
        files.write_text(target, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    return Copy(target, not exists, conflicts)


def make_student_copy(source: Path) -> dict[str, Any]:
    """Return the JSON of the notebook `source`, without outputs and the author's stored edits."""
    notebook: dict[str, Any] = json.loads(source.read_bytes())
    notebook["metadata"].pop("widgets", None)
    notebook["metadata"][VERSION_KEY] = f"{crc32(json.dumps(_get_sources(notebook)).encode()):08x}"
    for cell in notebook["cells"]:
        cell["metadata"].pop("pmkit", None)
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return notebook


def _find_conflict(path: Path, current: dict[str, Any]) -> str:
    """Return why `path` is not a copy of the notebook `current`, edited or not, or else ""."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        notebook, version = json.loads(path.read_bytes()), current["metadata"][VERSION_KEY]
        sources, expected = {*_get_sources(notebook)}, {*_get_sources(current)}
        if VERSION_KEY in notebook["metadata"] and any(sources):
            return "" if notebook["metadata"][VERSION_KEY] == version else "outdated"
        if (sources & expected) - {""}:
            return "" if sources >= expected else "outdated"
    return "truncated or not this notebook,"


def _get_sources(notebook: dict[str, Any]) -> list[str]:
    return ["".join(cell["source"]) for cell in notebook["cells"]]
