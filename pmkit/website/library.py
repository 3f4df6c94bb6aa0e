"""The sources that a teacher adds to the playground."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from pmkit import files, sources
from pmkit.errors import InputError, check_limit
from pmkit_widgets.playground import MAX_UPLOAD_BYTES


class LibraryEntry(NamedTuple):
    content: bytes
    description: str


def read_library(paths: Iterable[str | PathLike[str]]) -> dict[str, LibraryEntry]:
    """Return the entries by file name. Each is run, so that an invalid one stops the build."""
    library: dict[str, LibraryEntry] = {}
    for path in map(Path, paths):
        found = files.find_pipeline_files(path) if path.is_dir() else [path]
        if not found:
            message = "it has no .toml or .json file; name any other source by its own path"
            raise InputError(message, location=str(path))
        for file in found:
            entry = _read_entry(file)
            if library.setdefault(file.name, entry) != entry:
                raise InputError("another pipeline has the same file name", location=str(file))
    return library


def _read_entry(path: Path) -> LibraryEntry:
    try:
        check_limit(path.stat().st_size, MAX_UPLOAD_BYTES, f"{path} has too many bytes")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", location=str(path)) from None
    sources.run(sources.read_bytes(content, str(path)))
    text = files.decode_text(content, str(path)) if path.suffix.lower() == ".toml" else ""
    first_line = text.partition("\n")[0]
    return LibraryEntry(content, first_line[1:].strip() if first_line.startswith("#") else "")
