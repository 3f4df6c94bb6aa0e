"""Runs the installed `opt` or `llc` with recorder.cpp loaded, and returns a recording."""

__lazy_modules__ = ["pmkit.readers.recording.measurements", "pmkit.readers.recording.records"]

import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from pmkit import files
from pmkit.errors import InputError, make_name_error, make_overwrite_error
from pmkit.llvm.capture import LEVELS
from pmkit.llvm.record.assembly import assemble_recording, read_tables
from pmkit.llvm.record.inputs import (
    compile_to_ir,
    get_plugin_options,
    prepare_input,
    summarize_errors,
)
from pmkit.llvm.toolchain import Progress, Toolchain, ignore_progress
from pmkit.readers.recording import format as fmt
from pmkit.readers.recording.measurements import Measurements
from pmkit.readers.recording.records import Records

MIN_RELEASE = 22
MAX_FAULTY_FUNCTIONS = 10
MAX_MESSAGE_BYTES = 2**16

type FileName = str | PathLike[str]


def record_compilation(
    file: FileName,
    *,
    passes: str | None = None,
    codegen: bool = False,
    manager: str | None = None,
    level: int = 2,
    triple: str = "",
    plugins: Sequence[FileName] = (),
    functions: Sequence[str] = (),
    options: Sequence[str] = (),
    clang_options: Sequence[str] = (),
    llvm_config: str | None = None,
    progress: Progress = ignore_progress,
) -> fmt.Recording:
    """Record `opt -passes=PASSES` or, with `codegen`, `llc`. docs/recordings.md has the parameters.

    A crash or a KeyboardInterrupt while LLVM runs is the `outcome` of the recording's header.
    """
    if codegen == (passes is not None):
        raise InputError("give either --passes or --codegen")
    if type(level) is not int or level not in LEVELS:
        raise InputError(f"the level is 0, 1, 2 or 3, not {level!r}")
    if (manager := manager or ("legacy" if codegen else "new")) not in ("legacy", "new"):
        raise make_name_error("manager", manager, ["legacy", "new"])
    if manager == "legacy" and not codegen:
        raise InputError("opt has no legacy pass manager: --manager legacy needs --codegen")
    llvm = Toolchain(llvm_config)
    if llvm.release < MIN_RELEASE or sys.platform != "linux":
        raise InputError(
            f"recording needs LLVM {MIN_RELEASE} or later on Linux, not LLVM {llvm.version} on "
            f"{sys.platform}: install llvm-{MIN_RELEASE}-dev, or give --llvm-config"
        )
    tool = "llc" if codegen else "opt"
    command = [llvm.find_tool(tool)]
    for plugin in plugins:
        command += get_plugin_options(llvm, Path(plugin), codegen)
    if codegen:
        command += [f"-O{level}", *(["-enable-new-pm"] if manager == "new" else [])]
    else:
        command.append(f"-passes={(passes := _normalize_passes(passes or ''))}")
    command += [*([f"-mtriple={triple}"] if triple else []), *options]
    if not any(re.match(r"--?o(=|$)", option) for option in options):
        command.append("-o=/dev/null" if codegen else "-disable-output")
    header = fmt.Header(
        llvm.version,
        "new" if manager == "new" else "legacy",
        "llc" if codegen else "opt",
        "<stdin>" if file == "-" else Path(file).name,
        level=level,
        passes=passes or "",
        plugins=[Path(plugin).name for plugin in plugins],
    )
    with TemporaryDirectory(prefix="pmkit-record-") as name:
        source = prepare_input(Path(file), directory := Path(name))
        target = [f"--target={triple}"] if triple else []
        # A copy of the source is not beside its headers.
        clang_options = [*target, f"-iquote{Path(file).parent}", *clang_options]
        ir = compile_to_ir(llvm, source, directory, level, codegen, clang_options)
        flags = ["-O1", "-fno-access-control", "-Wl,-Bsymbolic-functions"]
        library = llvm.build_library(Path(__file__).with_name("recorder.cpp"), flags, progress)
        compilation = _Compilation(command, library, ir, header, directory)
        recording = compilation.record_run(functions, progress)
        # The author of a plugin needs the IR of its faults, which a large module does not store.
        if plugins and not functions and (faulty := _find_faulty_functions(recording)):
            progress("recording again, with the IR of the functions in which a pass is faulty")
            repeated = compilation.record_run(faulty, ignore_progress)
            return repeated if repeated.header.outcome == "complete" else recording
        return recording


def check_output(path: Path, inputs: Sequence[FileName], force: bool) -> None:
    """Raise InputError, before the compilation, if `path` must not or cannot be written."""
    if not force and path.is_file() and path.stat().st_size:
        if any(Path(name).exists() and path.samefile(name) for name in inputs):
            reason = "it is the command's input"
        elif not fmt.is_recording_file(path):
            reason = "it exists, and is not a recording"
        else:
            return
        raise make_overwrite_error(path, reason)
    if path.is_dir():
        raise InputError("cannot write it: it is a directory", location=str(path))
    if not path.exists() and not os.access(path.resolve().parent, os.W_OK):
        message = "cannot write it: its directory is missing or read-only"
        raise InputError(message, location=str(path))


def write_recording(path: FileName, recording: fmt.Recording) -> None:
    files.write_bytes(path, fmt.encode_recording(recording))


def _normalize_passes(text: str) -> str:
    """Remove what a pasted pipeline has and opt rejects: the option, quotes and whitespace."""
    text = re.sub(r"^--?passes[= ]", "", text.strip()).strip("'\"")
    if not (text := re.sub(r"\s*([(),])\s*", r"\1", text)):
        raise InputError("--passes is empty: give a pipeline such as 'default<O2>'")
    return text


def _find_faulty_functions(recording: fmt.Recording) -> list[str]:
    """Return the first functions with an error, unless the recording already has their IR."""
    if recording.header.outcome != "complete" or any(s.text for s in recording.snapshots):
        return []
    violations = Measurements(Records(recording)).violations
    indices = [v.unit_index for v in violations if v.is_error and v.unit_index]
    return [*dict.fromkeys(recording.units[i].name for i in indices)][:MAX_FAULTY_FUNCTIONS]


@dataclass
class _Compilation:
    command: list[str]  # Without the recorder and the input.
    library: Path
    ir: Path
    header: fmt.Header
    temporary_directory: Path
    run_count: int = 0

    def record_run(self, functions: Sequence[str], progress: Progress) -> fmt.Recording:
        self.run_count += 1
        directory = Path(mkdtemp(dir=self.temporary_directory))
        status = self._run_tool(directory, functions)
        with (directory / "stderr").open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - MAX_MESSAGE_BYTES, 0))
            message = stream.read().decode(errors="replace").strip()
        tables = read_tables(directory)
        if not tables["header"] or "pmkit: cannot" in message:
            if status is None:
                raise KeyboardInterrupt
            raise self._make_startup_error(status, message)
        if name := (fields := tables["header"][0]).get("unknown_function"):
            raise make_name_error("function", name, fields["defined_functions"])
        header = self.header._replace(**fields)
        if status is None or -status in (signal.SIGINT, signal.SIGTERM):
            header = header._replace(outcome="interrupted")
        elif status:
            header = header._replace(outcome="crashed", message=_describe_crash(status, message))
        elif message:
            progress(message)
        if header.manager == "new":
            header = header._replace(pipeline=self._expand_pipeline(header.triple))
        return assemble_recording(header, tables, directory)

    def _run_tool(self, directory: Path, functions: Sequence[str]) -> int | None:
        """Return the exit status, or None after a KeyboardInterrupt."""
        environment = os.environ | {
            "PMKIT_RECORD_DIRECTORY": str(directory),
            "PMKIT_RECORD_MANAGER": self.header.manager,
            "PMKIT_RECORD_FUNCTIONS": "\n".join(functions),
            "PMKIT_RECORD_REQUIRE_FUNCTIONS": "1" if self.run_count == 1 else "",
        }
        command = [*self.command, f"-load-pass-plugin={self.library}", "--", str(self.ir)]
        with (
            (directory / "stderr").open("wb") as stderr,
            subprocess.Popen(command, env=environment, stderr=stderr) as process,
        ):
            try:
                return process.wait()
            except KeyboardInterrupt:
                process.kill()
                process.wait()
                return None

    def _make_startup_error(self, status: int, message: str) -> InputError:
        reason = summarize_errors(message) or _describe_crash(status, "")
        if "buildCodeGenPipeline is not overridden" in message:
            reason = "this target has no back end for the new pass manager"
        return InputError(f"{self.header.tool} ran no pass on {self.header.source}: {reason}")

    def _expand_pipeline(self, triple: str) -> str:
        """Return the output of -print-pipeline-passes, the only source of passes' parameters."""
        command = [*self.command, f"-mtriple={triple}", "-o=/dev/null", "-print-pipeline-passes"]
        result = subprocess.run(command, input=b"", capture_output=True)
        return result.stdout.decode(errors="replace").strip().rpartition("\n")[2]


def _describe_crash(status: int, message: str) -> str:
    """Return `message` without directories, followed by how the process ended."""
    message = re.sub(r"(?<![\w:/.])(?:/[^\s/:'\"()]+)+/", "", message)
    ending = f"Killed by signal {-status} ({signal.strsignal(-status)})" if status < 0 else ""
    return f"{message}\n{ending or f'Exit status {status}'}".strip()
