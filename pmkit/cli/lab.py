__lazy_modules__ = ["jupyterlab.labapp"]

from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from jupyterlab.labapp import LabApp

from pmkit import InputError
from pmkit.cli.output import print_message
from pmkit.course import Copy, copy_course

SUBDIRECTORY = "course-2"
"""Where this course goes if the directory has the first one, whose lessons have other names."""

FIRST_COURSE = """01-tour 02-preserved-is-not-kept 03-managers-nest 04-transitive
    05-unable-to-schedule 06-on-the-fly 07-is-it-valid 08-loops-and-call-graphs 09-write-a-pass
    10-new-pass-manager 11-porting 12-real-back-end"""


def start_lab(arguments: Namespace) -> int:
    root = directory = arguments.directory
    if _has_first_course(root) or (root / SUBDIRECTORY / "index.ipynb").exists():
        directory = root / SUBDIRECTORY
        print_message(f"pmkit: an earlier course in {root} was left unchanged")
    write_copies(lambda: copy_course(directory), directory)
    if not arguments.no_lab:
        index = (directory / "index.ipynb").relative_to(root).as_posix()
        options = [f"--ServerApp.root_dir={root.resolve()}", "--allow-root"]
        options += [f"--LabApp.default_url=/lab/tree/{index}"]
        options += ["--no-browser"] * arguments.no_browser
        options += [f"--port={arguments.port}"] * (arguments.port is not None)
        LabApp.launch_instance(options)
    return 0


def write_copies(copy_notebooks: Callable[[], list[Copy]], directory: Path) -> None:
    """Call `copy_notebooks`, and report what it added to `directory`."""
    try:
        copies = copy_notebooks()
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror}", location=error.filename) from None
    for path, _, conflicts in copies:
        for conflict in conflicts:
            print_message(
                f"pmkit: {conflict} and was left unchanged; the current one is {path.name}"
            )
    added_count = sum(copy.is_new for copy in copies)
    kept_count = len(copies) - added_count
    print_message(f"pmkit: notebooks in {directory}: {added_count} added, {kept_count} up to date")


def _has_first_course(directory: Path) -> bool:
    with suppress(OSError):
        if b"(01-tour.ipynb)" in (directory / "index.ipynb").read_bytes():
            return True
    return any((directory / f"{name}.ipynb").exists() for name in FIRST_COURSE.split())
