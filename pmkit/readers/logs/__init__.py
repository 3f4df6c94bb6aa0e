"""Reads LLVM's logs into the same trace that the engines produce.

`filecheck` selects directives, and `routing` sends each line to its manager's parser. For the
legacy manager, `normalize` and `line_filter` clean the text, `stream` stores each distinct
function's `lines` once, and `separation` undoes `interleaving`. `structure` and `executions`
rebuild the manager tree and the run. `declarations` and `pipeline_inference` find a pipeline with
the same schedule, from which `events` takes the causes.
"""

__lazy_modules__ = [
    "pmkit.readers.logs.filecheck",
    "pmkit.readers.logs.notes",
    "pmkit.readers.logs.routing",
]

import re
from collections.abc import Iterable

from pmkit.collector import pause_collector
from pmkit.errors import MAX_FILE_BYTES, InputError
from pmkit.readers.document import Document
from pmkit.readers.logs.filecheck import select_directives
from pmkit.readers.logs.notes import UnparsedLines
from pmkit.readers.logs.routing import parse_log
from pmkit.readers.logs.trace import LoggedPipeline, LogTrace, select_trace

_LOG_LINE = (
    r"Pass\sArguments:|Pass Manager|(Executing|Freeing)\sPass\s'|Made Modification '"
    r"|is not preserving '|(Running|Invalidating) (pass|analysis): "
)


def matches_document(document: Document) -> bool:
    return bool(re.search(_LOG_LINE, document.preview))


def read_document(document: Document, chunks: Iterable[str] | None = None) -> LogTrace:
    """`chunks`, if given, replaces the streamed text of `document`."""
    try:
        with pause_collector():  # Collections would double the time of parsing.
            return select_trace(_list_pipelines(document, chunks), document)
    except InputError as error:
        error.location = error.location or document.name
        raise


def _list_pipelines(document: Document, chunks: Iterable[str] | None) -> list[LoggedPipeline]:
    selections = select_directives(document.preview, document.check_prefix, _LOG_LINE)
    if not selections or len(document.head) > MAX_FILE_BYTES:
        return _parse_chunks(chunks or document.iter_chunks())
    return [
        pipeline._replace(summary=f"{pipeline.summary}, from {label}", run_line=label)
        for label, text in selections
        for pipeline in _parse_chunks([text])
    ]


def _parse_chunks(chunks: Iterable[str]) -> list[LoggedPipeline]:
    pipelines = parse_log(chunks, unparsed := UnparsedLines())
    notes = [*unparsed.iter_notes()]
    return [pipeline._replace(notes=notes) for pipeline in pipelines]
