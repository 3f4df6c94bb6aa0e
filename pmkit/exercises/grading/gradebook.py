"""The grades of a class, as a table and as the files that `pmkit grade` writes."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html import escape
from io import StringIO
from os import PathLike
from pathlib import Path
from zlib import crc32

from pmkit import files
from pmkit.errors import make_overwrite_error
from pmkit.exercises import markup
from pmkit.exercises.grading.student import Grade
from pmkit.explain.formatting import format_count

COLUMNS = ("student", "total", "status", "notes")
MANIFEST_NAME, MANIFEST_VERSION = ".pmkit-grade.json", 1

# In some locales Excel starts a new cell after a semicolon, even inside quotes.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=\s*"*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 48em; margin: 2em auto; padding: 0 1em;
  --jp-success-color1: #2e7d32; --jp-warn-color1: #e07000; overflow-wrap: anywhere }}
h2 {{ margin: 1.6em 0 .3em; font-size: 1.2em }} h1 span, h2 span {{ float: right }}
table {{ border-collapse: collapse }} th, td {{ padding: .15em .8em .15em 0 }}
</style>
{body}
</html>
"""


class Gradebook(Mapping[str, Grade]):
    """Each student's grade: those on the roster in its order, and then the others."""

    def __init__(self, task_ids: list[str], grades: list[Grade]) -> None:
        self.task_ids, self._grades = task_ids, {grade.student: grade for grade in grades}

    def __getitem__(self, student: str) -> Grade:
        return self._grades[student]

    def __iter__(self) -> Iterator[str]:
        return iter(self._grades)

    def __len__(self) -> int:
        return len(self._grades)

    def __repr__(self) -> str:
        """The rows that need the teacher's attention, and the count of each status."""
        lines = [
            _replace_controls(f"{student}: {'; '.join([_format_status(grade), *grade.notes])}")
            for student, grade in self.items()
            if grade.status != "graded" or grade.notes
        ]
        counts = Counter(grade.status for grade in self.values()).most_common()
        totals = ", ".join(f"{count:,} {status}" for status, count in counts)
        return "\n".join([*lines, f"{format_count(len(self), 'student')}: {totals}."])

    def to_csv(self) -> str:
        writer = csv.writer(stream := StringIO())
        writer.writerow([COLUMNS[0], *self.task_ids, *COLUMNS[1:]])
        for student, grade in self.items():
            texts = map(_escape_cell, (student, _format_status(grade), "; ".join(grade.notes)))
            writer.writerow([next(texts), *grade.scores.values(), grade.total, *texts])
        # Excel needs the byte order mark to read UTF-8, and other programs may not expect it.
        return "\ufeff" * (not stream.getvalue().isascii()) + stream.getvalue()

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the CSV file and the feedback pages. Only `force` replaces an edited file."""
        path, directory = Path(path), get_feedback_directory(Path(path))
        outputs = {path: self.to_csv(), **dict(self._iter_pages(directory))}
        checksums = _read_checksums(directory)
        for target in [] if force else filter(Path.is_file, outputs):
            if (data := target.read_bytes()) and crc32(data) != checksums.get(target.name):
                if target.name in checksums:
                    reason = "it was edited after pmkit grade wrote it"
                elif re.match(rb"(\xef\xbb\xbf)?student,.*,total,status,notes\r?\n", data):
                    continue
                else:
                    reason = "it exists, and is not output of pmkit grade"
                raise make_overwrite_error(target, reason)
        for target, text in outputs.items():
            files.write_text(target, text)
            directory.mkdir(exist_ok=True)
        for page in {*directory.glob("*.html")} - outputs.keys():  # Of a student who was renamed.
            if crc32(page.read_bytes()) == checksums.get(page.name):
                page.unlink()
        checksums = {target.name: crc32(text.encode()) for target, text in outputs.items()}
        manifest = {"version": MANIFEST_VERSION, "checksums": checksums}
        files.write_text(directory / MANIFEST_NAME, json.dumps(manifest))

    def _iter_pages(self, directory: Path) -> Iterator[tuple[Path, str]]:
        """The names are valid on Windows, and distinct on a file system that ignores case."""
        counts: Counter[str] = Counter()
        for student, grade in self.items():
            stem = re.sub(
                r"[^\w @.-]|^(?=\.|(?i:con|prn|aux|nul|com\d|lpt\d)\b)", "_", student[:50]
            )
            counts[stem.casefold()] += 1
            suffix = f" ({count})" if (count := counts[stem.casefold()]) > 1 else ""
            yield directory / f"{stem}{suffix}.html", _render_feedback(grade)


def get_feedback_directory(output: Path) -> Path:
    return output.parent / f"{output.stem}-feedback"


def _read_checksums(directory: Path) -> dict[str, int]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return dict(json.loads((directory / MANIFEST_NAME).read_bytes())["checksums"])
    return {}


def _format_status(grade: Grade) -> str:
    return ": ".join(filter(None, [grade.status, grade.cause]))


def _replace_controls(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _escape_cell(text: str) -> str:
    return _FORMULA_START.sub("'", _replace_controls(text)).strip()


def _render_feedback(grade: Grade) -> str:
    """It has the statement and the verdict of each task, and neither a hint nor a solution."""
    parts = [f"<h1><span>{grade.total} / {len(grade.tasks)}</span>{escape(grade.student)}</h1>"]
    problems = {
        "missing": "No submission was found.",
        "unreadable": f"Your submission cannot be read in full: {grade.cause}",
        "duplicate": "More than one submission was found.",
    }
    if lines := [*filter(None, [problems.get(grade.status), *grade.notes])]:
        parts.append(markup.render_box(map(markup.render_paragraph, lines), "warn"))
    for task_id, score in grade.scores.items():
        points = "not graded" if score is None else f"{score} / 1"
        has_control = bool((task := grade.tasks[task_id]).control)
        parts += [f"<h2><span>{points}</span>{task_id}</h2>", task.render_statement(has_control)]
        for result in grade.results[task_id]:
            value = f": `{result.answer!r:.200}`" * (has_control and result.answer is not None)
            heading = f"Your answer in {result.file_name}{value}"
            paragraphs = map(markup.render_paragraph, [heading, *result.feedback])
            parts.append(markup.render_box(paragraphs, "success" if result.passed else "warn"))
        if not grade.results[task_id]:
            parts.append(markup.render_box([markup.render_paragraph("No answer.")], "warn"))
    page = _PAGE.format(title=escape(f"Feedback for {grade.student}"), body="\n".join(parts))
    return page.encode(errors="replace").decode()  # A file name can contain undecodable bytes.
