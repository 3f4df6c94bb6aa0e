"""Builds the static site: a front page, the playground, and the course in JupyterLite."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from pmkit.website.front_page import write_front_page
from pmkit.website.lab import write_lab
from pmkit.website.lessons import collect_lessons
from pmkit.website.library import read_library
from pmkit.website.output import install_files
from pmkit.website.playground import write_playground
from pmkit.website.runtime import write_runtime


def build_site(
    directory: str | PathLike[str],
    *,
    pipelines: Iterable[str | PathLike[str]] = (),
    lessons: Iterable[str | PathLike[str]] = (),
    force: bool = False,
) -> None:
    """Build in a temporary directory, so that a failure leaves `directory` unchanged."""
    library, lesson_files = read_library(pipelines), collect_lessons(lessons)
    with TemporaryDirectory() as staging:
        root = Path(staging)
        (root / ".nojekyll").touch()  # Jekyll on GitHub Pages omits names that start with "_".
        write_runtime(root / "runtime")
        write_playground(root, library)
        write_lab(root, lesson_files)
        notebooks = [path for path in lesson_files.values() if path.suffix == ".ipynb"]
        write_front_page(root, library, notebooks)
        install_files(root, Path(directory), force)
