"""`pmkit.record`: a real compilation, as a trace."""

import sys
from collections.abc import Sequence
from pathlib import Path

from pmkit.llvm.record import FileName, check_output, record_compilation, write_recording
from pmkit.llvm.toolchain import split_options
from pmkit.readers.recording.trace import RecordedTrace
from pmkit.trace.trace import Trace


def record(
    file: FileName,
    output: FileName | None = None,
    *,
    passes: str | None = None,
    codegen: bool = False,
    level: int = 2,
    plugin: FileName | Sequence[FileName] = (),
    functions: str | Sequence[str] = (),
    manager: str | None = None,
    triple: str = "",
    options: str | Sequence[str] = (),
    clang_options: str | Sequence[str] = (),
    llvm_config: str | None = None,
    force: bool = False,
) -> Trace:
    """Run the installed LLVM on `file`, and return the trace. Also write it to `output`, if given.

    The parameters are the options of `pmkit record`, which docs/recordings.md describes.
    """
    plugins = [plugin] if isinstance(plugin, str) or not isinstance(plugin, Sequence) else plugin
    if output is not None:
        check_output(Path(output), [file, *plugins], force)
    recording = record_compilation(
        file,
        passes=passes,
        codegen=codegen,
        manager=manager,
        level=level,
        triple=triple,
        plugins=plugins,
        functions=[functions] if isinstance(functions, str) else functions,
        options=_split_text(options, "options"),
        clang_options=_split_text(clang_options, "clang_options"),
        llvm_config=llvm_config,
        progress=lambda message: print(message, file=sys.stderr),
    )
    if output is not None:
        write_recording(output, recording)
    if recording.header.outcome == "interrupted":
        raise KeyboardInterrupt
    return RecordedTrace(recording)


def _split_text(options: str | Sequence[str], parameter: str) -> Sequence[str]:
    return split_options(options, parameter) if isinstance(options, str) else options
