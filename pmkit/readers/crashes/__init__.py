"""Reads LLVM's standard error: a log, a crash message, or a log that ends in one.

`extraction` takes the crash out of the text, and `parser` reads it. The rest is the log's.
"""

__lazy_modules__ = ["pmkit.readers.crashes.extraction"]

from pmkit.errors import InputError
from pmkit.model.pipeline import Pipeline
from pmkit.readers import logs
from pmkit.readers.crashes.extraction import CrashExtractor, has_crash
from pmkit.readers.document import Document
from pmkit.readers.logs.trace import LogTrace


def matches_document(document: Document) -> bool:
    return logs.matches_document(document) or has_crash(document.preview)


def read_document(document: Document) -> LogTrace:
    is_log, extractor = logs.matches_document(document), CrashExtractor()
    chunks, trace = extractor.filter_chunks(document.iter_chunks()), None
    try:
        trace = logs.read_document(document, chunks) if is_log else None
    except InputError:
        if extractor.has_log_lines or not extractor.crash:
            raise
    for _ in chunks:  # The extractor has to see the end of the text.
        pass
    if not (crash := extractor.crash):
        if trace is None:
            raise InputError("cannot find a crash message near its end", location=document.name)
        return trace
    if trace is None:
        document.require_single_pipeline()
        pipeline = Pipeline(rules={"manager": "new" if crash.is_legacy is False else "legacy"})
        trace = LogTrace(pipeline, pipeline.schedule(), [])
    else:
        note = f"LLVM crashes at line {crash.line_number:,}, so the log is incomplete."
        trace.notes = [note, *trace.notes]
    trace.crash = crash
    return trace
