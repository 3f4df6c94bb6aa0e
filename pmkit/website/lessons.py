"""Finds a teacher's notebooks, and the files that they need."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from pmkit.course import make_student_copy
from pmkit.errors import InputError

# A string literal, the target of a Markdown link, or an imported module.
_REFERENCE = re.compile(
    r"""(?m)(?=["']([^"'\n]+)["'])|\]\(([^)\s#]+)|^\s*(?:import|from)\s+(\w+)"""
)


def collect_lessons(paths: Iterable[str | os.PathLike[str]]) -> dict[str, Path]:
    """Return the files to publish, by their relative path in JupyterLite.

    A directory contributes only its notebooks and the files that they name, because it may also
    hold solutions or grades.
    """
    lessons: dict[str, Path] = {}
    for path in map(Path, paths):
        for name, source in _iter_files(path):
            if (other := lessons.setdefault(name, source)).read_bytes() != source.read_bytes():
                message = f"{other} would also be published as {name}: rename one of them"
                raise InputError(message, location=str(source))
    return lessons


def _iter_files(path: Path) -> Iterator[tuple[str, Path]]:
    if path.is_dir():
        notebooks = [it for it in path.rglob("*.ipynb") if not _is_hidden(it.relative_to(path))]
        if not notebooks:
            raise InputError("the directory has no .ipynb file", location=str(path))
        for notebook in sorted(notebooks):
            yield from _iter_files(notebook)
    elif not path.is_file() or not os.access(path, os.R_OK):
        raise InputError("there is no such readable file or directory", location=str(path))
    else:
        yield path.name, path
        if path.suffix == ".ipynb":
            yield from _iter_references(path)


def _iter_references(notebook: Path) -> Iterator[tuple[str, Path]]:
    """Yield the files that `notebook` names, in or below its directory, except other notebooks."""
    try:
        cells = make_student_copy(notebook)["cells"]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        reason = f": {error}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"this is not a notebook{reason}", location=str(notebook)) from None
    text = "\n".join("".join(cell["source"]) for cell in cells)
    for literal, target, module in _REFERENCE.findall(text):
        name = Path(literal or unquote(target) or f"{module}.py")
        is_eligible = not (name.is_absolute() or _is_hidden(name) or name.suffix == ".ipynb")
        if is_eligible and (notebook.parent / name).is_file():
            yield name.as_posix(), notebook.parent / name


def _is_hidden(relative_path: Path) -> bool:
    """Also true for a path through "..", and for Jupyter's checkpoints."""
    return any(part.startswith(".") for part in relative_path.parts)
