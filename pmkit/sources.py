"""Converts any source into a pipeline or a trace. No other module does."""

__lazy_modules__ = [
    "pmkit.engines",
    "pmkit.ir.bodies",
    "pmkit.readers",
    "pmkit.readers.document",
    "pmkit.readers.recording.trace",
]

import re
import sys
from collections.abc import Callable
from io import BytesIO
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeIs

from pmkit import bundled
from pmkit.engines import run_pipeline
from pmkit.errors import MAX_LOG_BYTES, InputError, make_limit_error, make_name_error
from pmkit.ir.bodies import Bodies
from pmkit.model.pipeline import Pipeline
from pmkit.progress import track_progress
from pmkit.readers import read_document
from pmkit.readers.document import Document
from pmkit.readers.recording.trace import RecordedTrace
from pmkit.trace.evidence import Evidence
from pmkit.trace.trace import Trace

type Source = str | PathLike[str] | Pipeline | Trace
"""A path, `-` for standard input, a bundled name, -passes text, a pipeline or a trace."""

_PASSES_ARGUMENT = r"(?=.*[(<,])[\w(<,;=>)-]+"
"""-passes text in place of a path. It excludes a misspelled name, and `copy (1).toml`."""


def load(
    source: Source, *, pipeline: int | None = None, check_prefix: str | None = None
) -> Pipeline:
    """Return the pipeline of `source`. In a log, `pipeline` selects one by number, from 1.

    In a FileCheck test, `check_prefix` selects the RUN line with these comma-separated prefixes.
    """
    content = read_source(source, pipeline, check_prefix=check_prefix)
    if isinstance(content, Trace) and content.is_crash_only:
        raise InputError("a crash message alone has no pipeline: `pmkit check` explains it")
    return content if isinstance(content, Pipeline) else content.pipeline


def run(source: Source, *, pipeline: int | None = None, check_prefix: str | None = None) -> Trace:
    """Return the trace that `source` contains, or else simulate its pipeline."""
    if isinstance(content := read_source(source, pipeline, check_prefix=check_prefix), Trace):
        return content
    trace = run_pipeline(content, Bodies if content.has_code else None)
    trace.notes = (*content.notes, *trace.notes)
    return trace


def is_recorded(trace: Trace) -> TypeIs[RecordedTrace]:
    """Unlike `isinstance`, this does not import the reader."""
    return trace.evidence is Evidence.MEASURED


def loads(
    text: str,
    file_name: str = "<text>",
    *,
    pipeline: int | None = None,
    check_prefix: str | None = None,
) -> Pipeline:
    """Like `load`, for `text`. Error messages use `file_name` as its location."""
    return load(read_bytes(text.encode(errors="surrogatepass"), file_name, pipeline, check_prefix))


def read(
    text: str,
    file_name: str = "<text>",
    *,
    pipeline: int | None = None,
    check_prefix: str | None = None,
) -> Trace:
    """Like `run`, for `text`. Error messages use `file_name` as its location."""
    return run(read_bytes(text.encode(errors="surrogatepass"), file_name, pipeline, check_prefix))


def read_bytes(
    data: bytes, name: str, pipeline: int | None = None, check_prefix: str | None = None
) -> Pipeline | Trace:
    return read_document(Document(BytesIO(data), name, pipeline, check_prefix=check_prefix))


def read_source(
    source: Source,
    pipeline: int | None = None,
    reader: Callable[[Document], Pipeline | Trace] | None = None,
    check_prefix: str | None = None,
) -> Pipeline | Trace:
    """Return what `source` contains, without simulating it. A log contains a trace.

    `reader` parses a file or standard input. A caller that also needs the text can wrap it.
    """
    if isinstance(source, Pipeline | Trace):
        return source

    def read_stream(*arguments: Any) -> Pipeline | Trace:
        return (reader or read_document)(Document(*arguments))  # A bundled name imports neither.

    if (name := fspath(source)) == "-":
        if sys.stdin is None:
            raise InputError("standard input is closed")
        with track_progress("Reading", None, "B") as progress:
            return read_stream(sys.stdin.buffer, "<stdin>", pipeline, progress, check_prefix)
    path = Path(name)
    try:
        if path.exists():
            if (size := path.stat().st_size) > MAX_LOG_BYTES:
                raise make_limit_error(f"{name} has too many bytes", MAX_LOG_BYTES)
            with path.open("rb") as stream, track_progress("Reading", size, "B") as progress:
                return read_stream(stream, name, pipeline, progress, check_prefix)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", location=name) from None
    if re.fullmatch(_PASSES_ARGUMENT, name):
        return read_stream(BytesIO(name.encode()), "<argument>", pipeline, None, check_prefix)
    if name not in (bundled_names := bundled.names()):
        siblings = map(str, path.parent.glob("*.*"))
        raise make_name_error("file or bundled name", name, [*bundled_names, *siblings])
    if name in bundled.FILES:
        return read_bytes(bundled.FILES[name].read_bytes(), name, pipeline, check_prefix)
    if pipeline is not None or check_prefix is not None:
        Document(BytesIO(), name, pipeline, check_prefix=check_prefix).require_single_pipeline()
    return bundled.load(name)
