"""Reads the recordings that `pmkit record` writes.

`format` decodes one, and `records` queries it. `structure` gives each pass its node, and `causes`
explains each invalidation. `measurements` aggregates over all functions, which is all that
`summary` and `savings` need. `events` and `code` expand a recording into the steps of a `trace`.
"""

__lazy_modules__ = ["pmkit.readers.recording.trace"]

from pmkit.readers.document import Document
from pmkit.readers.recording.format import decode_recording, is_recording
from pmkit.readers.recording.trace import RecordedTrace


def matches_document(document: Document) -> bool:
    return is_recording(document)


def read_document(document: Document) -> RecordedTrace:
    document.require_single_pipeline()
    return RecordedTrace(decode_recording(document))
