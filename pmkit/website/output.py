"""Copies a built site into a directory that may hold an earlier build, and the user's own files."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

from pmkit import files
from pmkit.errors import InputError, make_overwrite_error

MANIFEST_NAME = ".pmkit-site.json"

type Manifest = set[tuple[str, str]]
"""The relative path and the SHA-256 digest of each generated file."""


def install_files(source: Path, target: Path, force: bool) -> None:
    """Replace or delete only unedited generated files. `force` also replaces other files."""
    try:
        previous, current = _read_manifest(target), hash_files(source)
        names = {name for name, _ in current}
        _check_file_types(target, names)
        paths = {name: target / name for name, _ in previous | current}
        existing = {(name, _hash_file(path)) for name, path in paths.items() if path.is_file()}
        edited_names = {name for name, _ in existing - previous - current}
        if not force and (conflicts := sorted(edited_names & names)):
            reason = "it exists, and is not unedited output of pmkit site"
            raise make_overwrite_error(target / conflicts[0], reason, "use another directory")
        target.mkdir(parents=True, exist_ok=True)
        _write_manifest(target, previous | current)  # An interrupted copy leaves some of each.
        for name, _ in (existing & previous) - current:
            (target / name).unlink()
            _remove_empty_parents(target, name)
        for name, _ in current - existing:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            temporary = shutil.copyfile(source / name, target / f"{name}.pmkit-partial")
            temporary.replace(target / name)
        _write_manifest(target, current)
    except OSError as error:
        location = str(error.filename or target)
        raise InputError(f"cannot write it: {error.strerror}", location=location) from None


def hash_files(directory: Path) -> Manifest:
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {(path.relative_to(directory).as_posix(), _hash_file(path)) for path in paths}


def _check_file_types(target: Path, names: set[str]) -> None:
    directories = {target / parent for name in names for parent in Path(name).parents}
    for path in sorted(directories | {target / name for name in names}):
        if path.exists() and path.is_dir() != (is_directory := path in directories):
            expected = "a directory" if is_directory else "a file"
            raise InputError(f"the site needs {expected} with this name", location=str(path))


def _hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _remove_empty_parents(directory: Path, name: str) -> None:
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (directory / parent).rmdir()


def _read_manifest(directory: Path) -> Manifest:
    """Without a readable manifest, no file counts as generated."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        entries = json.loads((directory / MANIFEST_NAME).read_bytes())["files"]
        return {(name, digest) for name, digest in entries if _is_inside(name)}
    return set()


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _write_manifest(directory: Path, manifest: Manifest) -> None:
    text = json.dumps({"version": 1, "files": sorted(manifest)})
    files.write_text(directory / MANIFEST_NAME, text)
