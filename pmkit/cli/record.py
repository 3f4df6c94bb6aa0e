"""`pmkit record`."""

import shlex
import signal
from argparse import Namespace
from pathlib import Path

from pmkit.cli.output import print_message
from pmkit.llvm.record import check_output, record_compilation, write_recording
from pmkit.llvm.record.inputs import summarize_errors
from pmkit.llvm.toolchain import split_options
from pmkit.readers.recording import format as fmt


def record_file(arguments: Namespace) -> int:
    check_output(Path(arguments.output), [arguments.file, *arguments.plugin], arguments.force)
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        recording = record_compilation(
            arguments.file,
            passes=arguments.passes,
            codegen=arguments.codegen,
            manager=arguments.manager,
            level=arguments.level,
            triple=arguments.triple,
            plugins=arguments.plugin,
            functions=arguments.function,
            options=split_options(arguments.options, "--options"),
            clang_options=split_options(arguments.clang_options, "--clang-options"),
            llvm_config=arguments.llvm_config,
            progress=print_message,
        )
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    write_recording(arguments.output, recording)
    header, output = recording.header, shlex.quote(arguments.output)
    if header.outcome == "complete":
        print_message(f"recorded {header.tool} on {header.source}: see `pmkit summary {output}`")
        return 0
    if header.outcome == "crashed" and (reason := summarize_errors(header.message)):
        print_message(reason)
    ending = "crashed" if header.outcome == "crashed" else "was interrupted"
    print_message(
        f"{header.tool} {ending}{_describe_position(recording)}. The run is recorded up to there: "
        f"see `pmkit check {output}`"
    )
    return 1 if header.outcome == "crashed" else 130


def _describe_position(recording: fmt.Recording) -> str:
    if not recording.header.stack:
        return ""
    subject, unit = recording.header.stack[-1]
    return f" in {recording.passes[subject].name} on {recording.units[unit].name}"
