"""`pmkit lesson`: create, refresh, test and copy a teacher's notebooks."""

import shutil
from argparse import Namespace
from pathlib import Path

from pmkit import InputError
from pmkit.cli.lab import write_copies
from pmkit.cli.output import print_message
from pmkit.course import authoring, copy_notebook


def create_lesson(arguments: Namespace) -> int:
    path = Path(arguments.name.removesuffix(".ipynb") + ".ipynb")
    authoring.create_lesson(path)
    authoring.refresh_outputs(path)
    print_message(f"pmkit: created {path}, and its tasks in {authoring.get_tasks_path(path)}")
    return 0


def refresh_lessons(arguments: Namespace) -> int:
    for path in _find_notebooks(arguments.paths):
        authoring.refresh_outputs(path)
        print_message(f"pmkit: refreshed {path}")
    return 0


def test_lessons(arguments: Namespace) -> int:
    return 0 if authoring.run_nbval(_find_notebooks(arguments.paths)) else 1


def copy_lessons(arguments: Namespace) -> int:
    paths, directory = _find_notebooks(arguments.paths), arguments.output
    for path in paths:
        authoring.read_notebook(path)
        if path.parent.resolve() == directory.resolve():
            raise InputError("it contains the original; use another -o", location=str(directory))
    write_copies(lambda: [copy_notebook(path, directory) for path in paths], directory)
    for source in filter(Path.exists, map(authoring.get_tasks_path, paths)):
        if not (target := directory / source.name).exists():
            shutil.copyfile(source, target)
        elif target.read_bytes() != source.read_bytes():
            print_message(f"pmkit: {target} differs from {source} and was left unchanged")
    return 0


def _find_notebooks(paths: list[Path]) -> list[Path]:
    """Replace each directory in `paths` with the notebooks directly in it."""
    notebooks = []
    for path in paths:
        if not (found := sorted(path.glob("*.ipynb")) if path.is_dir() else [path]):
            raise InputError("there is no .ipynb file in it", location=str(path))
        notebooks += found
    return notebooks
