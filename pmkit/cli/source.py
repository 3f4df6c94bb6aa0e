"""Reads the SOURCE argument, and applies --pipeline, --check-prefix, --manager and --program."""

__lazy_modules__ = [
    "pmkit.engines.unknown_usage",
    "pmkit.readers.document",
    "pmkit.readers.logs.trace",
]

import gc
from argparse import Namespace
from collections.abc import Callable

from pmkit import Pipeline, Trace
from pmkit.cli.output import print_message
from pmkit.engines.unknown_usage import describe_unknown_usage
from pmkit.readers.document import Document
from pmkit.readers.logs.trace import LogTrace
from pmkit.sources import load, read_source


def read_argument(
    arguments: Namespace, reader: Callable[[Document], Pipeline | Trace] | None = None
) -> Pipeline | Trace:
    """Return a pipeline, or the trace of a log if no option changes its inferred pipeline."""
    content = read_source(arguments.source, arguments.pipeline, reader, arguments.check_prefix)
    has_options = arguments.manager or arguments.program
    if isinstance(content, Trace) and (content.is_crash_only or not has_options):
        return _announce_trace(content)  # Its pipeline is missing, or can be slow to build.
    is_other_manager = arguments.manager not in (None, load(content).rules.manager)
    if is_other_manager and isinstance(content, LogTrace):
        content = next(content.iter_other_traces(arguments.manager), content)
    pipeline = load(content)
    if arguments.manager:
        pipeline = pipeline.select_manager(arguments.manager)
    if arguments.program:
        pipeline = pipeline.with_program(arguments.program)
    if isinstance(content, Pipeline):
        for note in pipeline.notes:
            print_message(f"note: {note}")
        if pipeline.unknown_passes:
            print_message(f"note: {describe_unknown_usage(pipeline)}")
        return pipeline
    _announce_trace(content)
    if pipeline is content.pipeline:
        return content
    noun = content.source_noun
    print_message(f"note: this is pmkit's run of the inferred pipeline, not what the {noun} says")
    return pipeline


def _announce_trace(trace: Trace) -> Trace:
    gc.freeze()  # Otherwise every collection traverses the millions of objects of a large log.
    for note in trace.notes:
        print_message(f"note: {note}")
    return trace
