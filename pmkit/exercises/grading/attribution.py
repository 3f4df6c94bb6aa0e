"""Determines which student submitted each file, from the file's path."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pmkit.exercises.grading.roster import Roster
from pmkit.exercises.grading.submissions import SubmittedFile

type Parts = tuple[str, ...]

_COPY_SUFFIX = re.compile(r"(?<=.)( ?\(\d+\)|-Copy\d+| - Copy| copy( \d+)?)+$")
_EXTENSION = re.compile(r"(?i)(\.(toml|json|ipynb|tar))?\.[a-z0-9]{1,5}$")
_LMS_PATTERNS = {
    "Moodle": r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_[a-z]+_?(?P<stem>.*)",
    "Blackboard": r".+_(?P<name>.+?)_attempt_\d{4}(?:-\d\d){5}_?(?P<stem>.*)",
    "Brightspace": r"\d+-\d+ - (?P<name>.+?) - [^-]*\d{4}[^-]*(?: - (?P<stem>.*))?",
    "Canvas": r"(?P<name>[^_]+)(?:_(?i:late))?_(?P<number>(?P<id>\d+))_\d+_(?P<stem>.+)",
}


class Component(NamedTuple):
    """One component of a path. An LMS adds the fields after `stem` to the student's own name."""

    stem: str
    name: str = ""
    number: str = ""
    """Distinguishes students who have the same name."""
    id: str = ""


def parse_path(parts: Parts) -> list[Component]:
    components = []
    for index, part in enumerate(parts, 1):
        if index == len(parts) or part.lower().endswith(".zip"):
            part = _EXTENSION.sub("", part)
        matches = (re.fullmatch(pattern, part) for pattern in _LMS_PATTERNS.values())
        match = next(filter(None, matches), None)
        components.append(Component(**match.groupdict("")) if match else Component(part))
    return components


def strip_copy_suffix(stem: str) -> str:
    """Remove what a browser, a file manager or Jupyter appends to the name of a second copy."""
    return _COPY_SUFFIX.sub("", stem)


def group_by_student(
    files: list[SubmittedFile], roster: Roster, is_wrapped: bool = False
) -> dict[str, list[SubmittedFile]]:
    """Return the files of every student who is on `roster` or has submitted something.

    A file belongs to the outermost component of its path that names a student on the roster, or
    else that an LMS generated, or else that is not a directory of several students. If
    `is_wrapped`, that includes the directories that contain every file.
    """
    paths = {file.parts: parse_path(file.parts) for file in files}
    owners = dict(_iter_lms_owners(paths))
    for parts, path in paths.items():
        for index, (stem, name, number, id) in enumerate(path):
            names = name, f"{name} {number}".strip(), id, stem, strip_copy_suffix(stem)
            if student := roster.find_student(filter(None, names)):
                owners[parts] = owners.get(parts, (index,))[0], student
                break
    groups = {parts[:n] for parts, (index, _) in owners.items() for n in range(index + 1)}
    groups |= _find_wrappers(files) if is_wrapped else set()
    by_student = defaultdict[str, list[SubmittedFile]](list, {it: [] for it in roster.students})
    spellings: dict[str, str] = {}
    for file in files:
        if file.parts in owners:
            student = owners[file.parts][1]
        else:
            index = next(n for n in range(len(file.parts)) if file.parts[: n + 1] not in groups)
            if file.parts[index] in ("", "index.html"):  # Brightspace adds an index.
                continue
            name = strip_copy_suffix(paths[file.parts][index].stem)
            student = spellings.setdefault(name.casefold(), name)
        by_student[student] += [file] if file.parts[-1] else []
    return dict(by_student)


def _iter_lms_owners(
    paths: dict[Parts, list[Component]],
) -> Iterator[tuple[Parts, tuple[int, str]]]:
    """Yield each path that has a component from an LMS, with its index and its student."""
    found, numbers = {}, defaultdict(set)
    for parts, path in paths.items():
        for index, component in enumerate(path):
            if component.name:
                found[parts] = index, component
                numbers[component.name].add(component.number)
                break
    for parts, (index, (_, name, number, _)) in found.items():
        yield parts, (index, f"{name} {number}" if len(numbers[name]) > 1 else name)


def _find_wrappers(files: list[SubmittedFile]) -> set[Parts]:
    """Return the directories that contain all of `files`."""
    paths = (file.parts for file in files if file.parts[-1])
    return set.intersection(*({parts[:n] for n in range(len(parts))} for parts in paths))
