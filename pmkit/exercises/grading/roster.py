"""The class list, and the matching of a file's name to a student on it."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from io import StringIO
from pathlib import Path

from charset_normalizer import from_bytes

from pmkit.errors import MAX_FILE_BYTES, InputError, check_limit

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""Those of Excel's "CSV UTF-8", "Unicode Text" and "CSV"."""
_ALIAS_COLUMN = re.compile(r"(.*[ _])?(e-?mail.*|id|login|user ?name)|(full )?name|id number")


class Roster:
    """Each student's identifier, with the other identifiers that a file name may use for it."""

    def __init__(self, aliases: dict[str, list[str]]) -> None:
        self.students = aliases.keys()
        self._by_key: dict[str, set[str]] = defaultdict(set)
        for student, names in aliases.items():
            for name in (student, *names):
                for key in _iter_keys(name):
                    self._by_key[key].add(student)

    def find_student(self, names: Iterable[str]) -> str | None:
        """Return the student that the first recognized one of `names` identifies uniquely."""
        for name in names:
            if name in self.students:
                return name
            if len(students := self._by_key.get(normalize_name(name), set())) == 1:
                return next(iter(students))
        return None


def normalize_name(name: str) -> str:
    """Remove what an LMS or Excel may change: case, accents, punctuation and leading zeros."""
    letters = filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())
    return "".join(letters).lstrip("0") or name


def _iter_keys(name: str) -> Iterable[str]:
    """Yield the keys of `name`, with the given name first and with the family name first."""
    words = name.split(",") if "," in name else name.split()
    rotations = ("".join(words[index:] + words[:index]) for index in range(len(words)))
    return map(normalize_name, filter(None, [*rotations, name.partition("@")[0]]))


def read_roster(path: Path) -> Roster:
    check_limit(path.stat().st_size, MAX_FILE_BYTES, f"{path} has too many bytes")
    match = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None or "\0" in str(match):
        raise InputError("it is not text: save it as CSV UTF-8", location=str(path))
    try:
        header, rows = _parse_table(unicodedata.normalize("NFC", str(match)))
    except csv.Error as error:
        raise InputError(f"not valid CSV: {error}", location=str(path)) from None
    aliases: dict[str, list[str]] = {}
    for line_number, cells in rows:
        row = dict(zip(header, cells, strict=False))
        if (student := row.get("student", "")).lower() != "student":  # The header may repeat.
            if not student:
                raise InputError("the `student` cell is empty", location=f"{path}:{line_number}")
            names = aliases.setdefault(student, [])
            names += [value for column, value in row.items() if _ALIAS_COLUMN.fullmatch(column)]
            names += [f"{row.get('last name', '')},{row.get('first name', '')}".strip(",")]
    return Roster(aliases)


def _parse_table(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """Return the header, which is the first row with a `student` cell, and the rows after it."""
    tables = []
    for delimiter in ",;\t|":
        reader = csv.reader(StringIO(text, ""), delimiter=delimiter, skipinitialspace=True)
        rows = ((reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader)
        for _, cells in rows:
            if "student" in (header := [cell.lower() for cell in cells]):
                tables.append((header, [row for row in rows if any(row[1])]))
    if not tables:
        raise csv.Error("no row has a cell `student`, which must be the title of a column")
    # With one column every delimiter matches, and the last one leaves "Family, Given" whole.
    return max(reversed(tables), key=lambda table: len(table[0]))
