"""Reads the passes in a C++ file or fragment, without compiling it.

`syntax` indexes the definitions, in which `classes` finds the passes. `paths` lists what each path
through a pass declares, and `requests` what the pass asks for. `resolver` builds the pipelines.
"""

__lazy_modules__ = ["pmkit.readers.cpp.source"]

import json
import re

from pmkit.errors import InputError, make_limit_error
from pmkit.model.pipeline import Pipeline
from pmkit.readers.cpp.source import parse_source
from pmkit.readers.document import Document

MAX_SOURCE_BYTES = 4 * 2**20
SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx")

# A stack trace has these names too, but never in a definition or a statement.
_SIGNATURE = (
    r"(?m)(getAnalysisUsage|run)\s*\([^()]{0,300}Analysis(Usage|Manager)[^()]{0,300}\)[\w\s]{0,99}\{"
    r"|^[ \t>]*+(INITIALIZE_PASS|return (llvm::)?PreservedAnalyses::"
    r"|\w+\s*+\.\s*+(add(Required|Preserved|UsedIf)|setPreserves|preserve|abandon)\w*[<(]"
    r"|[\w &*:]{1,99}=\s*+&?\w+\.get(Cached)?Result<)"
)
_LOG_LINE = r"(?m)^(Pass Arguments:|Running (pass|analysis): |\[[^\]\n]*\] \w+ +Executing Pass ')"
_OTHER_SOURCES = r"Running (pass|analysis)|Pass (Arguments|Manager|')|-passes|Assertion|LLVM ERROR"


def matches_document(document: Document) -> bool:
    """A log that quotes some C++ is still a log."""
    has_suffix = document.name.lower().endswith(SUFFIXES)
    if len(document.head) > MAX_SOURCE_BYTES and not has_suffix:
        return False
    text = document.preview[:MAX_SOURCE_BYTES]
    if re.search(_SIGNATURE, text):
        return has_suffix or not re.search(_LOG_LINE, text)
    # Other C++ gets this reader's error, unless it may be a FileCheck test or have a message.
    is_cpp = has_suffix or text.startswith("#include") or "\n#include" in text
    return is_cpp and not re.search(_OTHER_SOURCES, text)


def read_document(document: Document) -> Pipeline:
    if len(document.head) > MAX_SOURCE_BYTES:
        raise make_limit_error(f"{document.name} has too many bytes of C++", MAX_SOURCE_BYTES)
    encoding, data = json.detect_encoding(document.head), document.head
    if not encoding.startswith("utf-8"):
        document.read_text()  # It reports invalid bytes.
        data = data.decode(encoding).encode()
    source, number = parse_source(data, document.name), document.pipeline_number
    if number is not None and not 1 <= number <= len(source.pipelines):
        managers = (f"{n}: {p.rules.manager}" for n, p in enumerate(source.pipelines, 1))
        message = f"there is no pipeline {number}, only {'; '.join(managers)}"
        raise InputError(message, location=document.name)
    return next((source if number is None else source.select_pipeline(number - 1)).iter_pipelines())
