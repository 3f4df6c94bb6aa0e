"""Lists the files in a directory or a zip file, including those in nested zip files."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

from pmkit.errors import MAX_FILE_BYTES, InputError, check_limit

MAX_FILE_COUNT = 100_000
MAX_ARCHIVE_DEPTH = 3

_IGNORED = re.compile(r"(?i)(\.|~\$).*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini")


class SubmittedFile(NamedTuple):
    """`parts` is its path under the submissions. That of a directory ends in ""."""

    parts: tuple[str, ...]
    open_stream: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    def read_bytes(self) -> bytes:
        try:
            with self.open_stream() as stream:
                data = stream.read(MAX_FILE_BYTES + 1)
        except (OSError, BadZipFile, EOFError, RuntimeError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or re.sub("<.*>", "in the zip", str(error))
            raise InputError(f"cannot read it: {reason}", location=self.name) from None
        check_limit(len(data), MAX_FILE_BYTES, f"{self.name} has too many bytes")
        return data


def find_files(source: Path, excluded: Collection[Path]) -> list[SubmittedFile]:
    """Return the files under `source`, and in the zip files among them, sorted by name."""
    if source.is_dir():
        found = _iter_directory(source, {path.resolve() for path in excluded})
    elif source.suffix.lower() == ".zip":
        try:
            found = _iter_archive(ZipFile(BytesIO(source.read_bytes())), ())
        except BadZipFile:
            raise InputError("it is not a complete zip file", location=str(source)) from None
    else:
        source.stat()  # A missing file is the teacher's error, and not a student's.
        found = iter([SubmittedFile((source.name,), lambda: source.open("rb"))])
    files = []
    for file in _expand_archives(found, MAX_ARCHIVE_DEPTH):
        if not any(map(_IGNORED.fullmatch, file.parts)):
            parts = tuple(unicodedata.normalize("NFC", part) for part in file.parts)
            files.append(file._replace(parts=parts))
        check_limit(len(files), MAX_FILE_COUNT, f"{source} has too many files")
    return sorted(files, key=lambda file: file.parts)


def _iter_directory(root: Path, excluded: set[Path]) -> Iterator[SubmittedFile]:
    def open_regular_file(path: Path) -> IO[bytes]:
        if path.is_symlink() or not path.is_file():  # A link may lead to another student's file.
            raise OSError("it is a link or a special file, or its directory cannot be listed")
        return path.open("rb")

    errors: list[OSError] = []
    for directory, names, file_names in root.resolve().walk(on_error=errors.append):
        parts = directory.relative_to(root.resolve()).parts
        names[:] = [n for n in names if directory / n not in excluded and not _IGNORED.fullmatch(n)]
        if parts:
            yield SubmittedFile((*parts, ""), BytesIO)
        for name in file_names:
            if directory / name not in excluded:
                yield SubmittedFile((*parts, name), partial(open_regular_file, directory / name))
    for path in (Path(error.filename) for error in errors):
        parts = path.relative_to(root.resolve()).parts
        yield SubmittedFile((*parts, "*"), partial(open_regular_file, path))


def _iter_archive(archive: ZipFile, prefix: tuple[str, ...]) -> Iterator[SubmittedFile]:
    """Nothing is extracted, so a member's name cannot affect the file system."""
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & 0x800:  # macOS writes UTF-8 without setting this flag.
            decoded = name.encode("cp437", "replace").decode(errors="replace")
            name = name if "\ufffd" in decoded else decoded
        *directories, file_name = re.split(r"[/\\]", name)
        parts = (*prefix, *(part for part in directories if part.strip(".")), file_name)
        yield SubmittedFile(parts, partial(archive.open, member))


def _expand_archives(files: Iterator[SubmittedFile], depth: int) -> Iterator[SubmittedFile]:
    """A zip file becomes a directory. A damaged one stays a file, which is reported later."""
    for file in files:
        if depth and file.name.lower().endswith(".zip"):
            try:
                archive = ZipFile(BytesIO(file.read_bytes()))
            except BadZipFile, InputError, NotImplementedError, ValueError:
                yield file
            else:
                yield SubmittedFile((*file.parts, ""), BytesIO)
                yield from _expand_archives(_iter_archive(archive, file.parts), depth - 1)
        else:
            yield file
