"""Reading and writing users' files."""

__lazy_modules__ = ["json"]

import json
import os
from pathlib import Path
from typing import BinaryIO

from pmkit.errors import InputError, check_limit


def decode_text(data: bytes, file_name: str) -> str:
    """Decode `data` as UTF-8, UTF-16 or UTF-32, and normalize it."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = "this is not UTF-8 text: save it as UTF-8"
        raise InputError(message, location=f"{file_name}:{line}") from None
    return normalize_text(text)


def normalize_text(text: str) -> str:
    """Remove a byte order mark, and replace CR line endings and no-break spaces."""
    text = text.removeprefix("\ufeff").replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(stream: BinaryIO, file_name: str, limit: int) -> str:
    data = stream.read(limit + 1)
    check_limit(len(data), limit, f"{file_name} has too many bytes")
    return decode_text(data, file_name)


def find_pipeline_files(directory: str | os.PathLike[str]) -> list[Path]:
    """Return the .toml and .json files under `directory`, except hidden ones, sorted."""
    return sorted(
        path
        for path in Path(directory).rglob("*")
        if path.suffix.lower() in (".toml", ".json")
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
    )


def write_text(path: str | os.PathLike[str], text: str, encoding: str = "utf-8") -> None:
    """Like `write_bytes`. Line endings are not translated."""
    write_bytes(path, text.encode(encoding, "surrogateescape"))


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace the file atomically, preserving its mode."""
    target = Path(path).resolve()
    temporary = target.parent / f".{target.name}.{os.getpid()}.tmp"
    try:
        if Path(path).exists() and not target.is_file():  # A device or a pipe cannot be replaced.
            Path(path).write_bytes(data)
            return
        temporary.write_bytes(data)
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror}", location=str(path)) from None
    finally:
        if temporary.is_file():
            temporary.unlink()
