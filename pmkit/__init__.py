"""See what LLVM's pass managers do with analyses. docs/api.md describes these names."""

__lazy_modules__ = [
    "pmkit.api",
    "pmkit.api.export",
    "pmkit.api.recording",
    "pmkit.api.report",
    "pmkit.llvm.capture",
]

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

from pmkit import bundled
from pmkit.api import (
    catalog,
    check,
    claims,
    confirm,
    contrast,
    fix,
    savings,
    select_functions,
    summary,
    why,
)
from pmkit.api.export import export
from pmkit.api.recording import record
from pmkit.api.report import report
from pmkit.errors import InputError
from pmkit.llvm.capture import capture
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import Function
from pmkit.model.rules import Rules
from pmkit.sources import Source, load, loads, read, run
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.lifetimes import Status
from pmkit.trace.trace import Trace

if TYPE_CHECKING:
    from pmkit.exercises.grading.gradebook import Gradebook
    from pmkit_widgets import Explorer

__all__ = [
    "Cause",
    "Event",
    "Evidence",
    "Function",
    "InputError",
    "Kind",
    "Pass",
    "Pipeline",
    "Rules",
    "Status",
    "Trace",
    "bundled",
    "capture",
    "catalog",
    "check",
    "claims",
    "confirm",
    "contrast",
    "explore",
    "export",
    "fix",
    "grade",
    "html",
    "load",
    "loads",
    "read",
    "record",
    "report",
    "run",
    "savings",
    "select_functions",
    "site",
    "summary",
    "why",
]


def explore(source: Source = "scenarios/tour") -> Explorer:
    """Open `source` in the explorer widget."""
    from pmkit_widgets import Explorer

    return Explorer(source)


def grade(
    assignment: str | PathLike[str],
    submissions: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    roster: str | PathLike[str] | None = None,
    execute: bool = False,
    force: bool = False,
) -> Gradebook:
    """Grade a class, and write the CSV file `output` and the feedback pages, if it is given."""
    from pmkit.exercises.grading import grade_class

    return grade_class(assignment, submissions, output, roster=roster, execute=execute, force=force)


def html(
    source: Source, path: str | PathLike[str], title: str = "", *, functions: Iterable[str] = ()
) -> None:
    """Write the stepper for `source`, or only for its `functions`, as one self-contained page."""
    from pmkit_widgets import html

    html(source, path, title, functions=functions)


def site(
    directory: str | PathLike[str],
    *,
    pipelines: Iterable[str | PathLike[str]] = (),
    lessons: Iterable[str | PathLike[str]] = (),
    force: bool = False,
) -> None:
    """Write a static site with the playground and the course, and a teacher's own files."""
    from pmkit.website import build_site

    build_site(directory, pipelines=pipelines, lessons=lessons, force=force)
