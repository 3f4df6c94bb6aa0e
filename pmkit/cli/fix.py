__lazy_modules__ = ["pmkit.formats.pipeline_editor", "pmkit.readers", "pmkit.readers.document"]

import json
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from pmkit import InputError, Pipeline, Trace, files, fix, loads, run
from pmkit.cli.output import print_message, write_output
from pmkit.cli.source import read_argument
from pmkit.formats.pipeline_editor import edit_text
from pmkit.formats.pipeline_file import format_pipeline
from pmkit.model.cpp_source import CppPipeline
from pmkit.readers import find_reader, passes_text, read_document
from pmkit.readers.document import Document
from pmkit.repair.search import Fix


def fix_source(arguments: Namespace) -> int:
    source, path, encoding = arguments.source, arguments.output or "", "utf-8"
    original: tuple[str, Pipeline] | None = None
    is_passes_text = False

    def read_original(document: Document) -> Pipeline | Trace:
        nonlocal original, encoding, is_passes_text
        if is_passes_text := find_reader(document) is passes_text:
            return read_document(document)
        if arguments.in_place and document.is_compressed:
            raise InputError("--in-place cannot edit a gzip file; use -o FILE", location=source)
        if isinstance(content := read_document(document), Pipeline):
            encoding = json.detect_encoding(document.head).removesuffix("-sig")  # Keep the BOM.
            original = document.head.decode(encoding, "surrogateescape"), content
        return content

    if arguments.in_place and arguments.program:
        raise InputError("--in-place with --program would replace the file's functions; use -o")
    trace = run(read_argument(arguments, read_original))
    if arguments.in_place and not (original and source != "-" and Path(source).is_file()):
        message = (
            "--in-place needs a pipeline file or C++, not a log, bundled name or pipe; use -o FILE"
        )
        raise InputError(message, location=source)
    if original and original[1].describes_cpp and not trace.pipeline.describes_cpp:
        raise InputError(
            "the C++ is written for the other manager: omit --manager", location=source
        )
    result = fix(trace)
    if isinstance(result.pipeline, CppPipeline):
        _write_cpp(arguments, result, result.pipeline.source.data, encoding)
    elif result.sound or result.edits:  # A partial repair is written, and a failed one is not.
        text = edit_text(*original, result.pipeline) if original else result.pipeline.to_toml()
        if original and loads(text, "<repaired text>") != result.pipeline:
            raise InputError(f"cannot edit this layout; apply by hand:\n{result}", location=source)
        if path:
            is_json = files.normalize_text(text).lstrip().startswith("{")
            if path.lower().endswith(".toml" if is_json else ".json"):
                text = format_pipeline(result.pipeline, path)
            printed = files.normalize_text(text), result.pipeline.to_toml()
            write_output("fix", arguments, text, lambda old: result.edits and old in printed)
        elif not arguments.in_place:
            sys.stdout.buffer.write(text.encode())
        elif original and text != original[0]:
            files.write_text(source, text, encoding)
    print_message(result)
    if is_passes_text and result.edits:
        print_message(f"note: for opt, that is -passes={shlex.quote(result.pipeline.to_passes())}")
    if trace.from_log and not trace.crash:
        noun = trace.source_noun
        print_message(f"note: these declarations are only what pmkit infers from the {noun}")
    return int(not result.sound)


def _write_cpp(arguments: Namespace, result: Fix, data: bytes, encoding: str) -> None:
    """Print the patch, or write the patched source `data`. Bytes that are not UTF-8 are kept."""
    text = data.decode(errors="surrogateescape")
    if not arguments.output and not arguments.in_place:
        sys.stdout.buffer.write(result.patch.encode(errors="surrogateescape"))
    elif arguments.output and (result.sound or result.edits):
        write_output("fix", arguments, text, lambda old: False, comment_prefix="//")
    elif result.edits:
        files.write_text(arguments.source, text, encoding)
