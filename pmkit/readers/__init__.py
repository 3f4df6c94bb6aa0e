"""One reader for each kind of source. To add one, write its module and list it in `READERS`."""

from contextlib import suppress
from typing import Protocol

from pmkit.errors import InputError
from pmkit.model.pipeline import Pipeline
from pmkit.readers import cpp, crashes, logs, passes_text, pipeline_file, recording
from pmkit.readers.document import Document
from pmkit.trace.trace import Trace


class Reader(Protocol):
    def matches_document(self, document: Document) -> bool: ...
    def read_document(self, document: Document) -> Pipeline | Trace: ...


READERS: tuple[Reader, ...] = (recording, pipeline_file, cpp, crashes, passes_text)
"""The first that matches reads the document."""

_NOT_A_LOG = (
    "nor is it a log of -debug-pass or -debug-pass-manager, which go to standard error, "
    "or -passes text, a crash message or C++"
)


def find_reader(document: Document) -> Reader | None:
    return next((reader for reader in READERS if reader.matches_document(document)), None)


def read_document(document: Document) -> Pipeline | Trace:
    if reader := find_reader(document):
        return reader.read_document(document)
    if not (text := document.read_text()).strip():
        raise InputError(
            f"it is empty, so it has no pipeline; {_NOT_A_LOG}", location=document.name
        )
    try:
        return pipeline_file.read_document(document)
    except InputError as error:
        if "=" not in text:  # An excerpt of -debug-pass=Structure may consist of pass names alone.
            with suppress(InputError):
                return logs.read_document(document)
        if not error.message.startswith("not valid"):
            raise
        raise InputError(f"{error.message}; {_NOT_A_LOG}", location=error.location) from None
