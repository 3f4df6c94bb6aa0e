"""Grades a class. docs/grading.md describes the rules."""

__lazy_modules__ = ["pmkit.exercises.grading.execution"]

import traceback
from functools import partial
from os import PathLike
from pathlib import Path

from pmkit.errors import InputError
from pmkit.exercises.assignment import Tasks, load_tasks
from pmkit.exercises.grading.attribution import group_by_student
from pmkit.exercises.grading.execution import execute_notebook
from pmkit.exercises.grading.gradebook import COLUMNS, Gradebook, get_feedback_directory
from pmkit.exercises.grading.roster import Roster, read_roster
from pmkit.exercises.grading.student import grade_student
from pmkit.exercises.grading.submissions import SubmittedFile, find_files
from pmkit.exercises.variants import normalize_student
from pmkit.progress import iter_with_progress

type PathName = str | PathLike[str]


def grade_class(
    assignment: PathName,
    submissions: PathName,
    output: PathName | None = None,
    *,
    roster: PathName | None = None,
    execute: bool = False,
    force: bool = False,
) -> Gradebook:
    """Grade `submissions` against the tasks of `assignment`, and write the CSV file `output`.

    A student's code runs only if `execute` is set. `force` lets `output` replace any file.
    """
    tasks = _load_assignment(Path(assignment))
    excluded = [Path(name) for name in (assignment, roster, output) if name]
    excluded += [get_feedback_directory(Path(output))] if output else []
    try:
        students = read_roster(Path(roster)) if roster else Roster({})
        found = find_files(Path(submissions), excluded)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", location=error.filename) from None
    files = group_by_student(found, students)
    if len(files) == 1 and _is_whole_class(next(iter(files.values())), tasks):
        files = group_by_student(found, students, is_wrapped=True)
    if not files:
        raise InputError("it contains no submission", location=str(submissions))
    grades = []
    for student in iter_with_progress([*files], "Grading"):
        name = normalize_student(student) or "unnamed"
        executor = partial(execute_notebook, Path(assignment), name) if execute else None
        grade = grade_student(student, files[student], tasks.for_student(name), executor)
        if roster and student not in students.students:
            grade.notes.append("not on the roster")
        grades.append(grade)
    gradebook = Gradebook([*tasks], grades)
    if output:
        gradebook.save(output, force=force)
    return gradebook


def _is_whole_class(files: list[SubmittedFile], tasks: Tasks) -> bool:
    """Whether the files of a lone directory cannot be one student's, as in a zipped directory."""
    if len(files) < 2:
        return False
    grade = grade_student("", files, tasks.for_student("unnamed"), None)
    return grade.status != "graded" or any(len(results) > 1 for results in grade.results.values())


def _load_assignment(path: Path) -> Tasks:
    """Report an exception of the teacher's program at its line, without a traceback."""
    try:
        tasks = load_tasks(path)
        [*tasks.for_student("unnamed").values()]  # An error in a variant is the teacher's too.
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == str(path)]
        if isinstance(error, InputError) and not lines:
            raise
        location = ":".join(map(str, [path, *lines[-1:]]))
        prefix = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{prefix}{error}", location=location) from None
    for name in tasks.keys() & set(COLUMNS):
        raise InputError(f"rename the task {name!r}: a column has that name", location=str(path))
    return tasks
