"""Prepares what `pmkit record` gives to LLVM: the IR, and the user's plugins."""

import re
import subprocess
import sys
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from pathlib import Path

from pmkit import files
from pmkit.errors import InputError
from pmkit.llvm.toolchain import Toolchain

C_SUFFIXES = (".c", ".i")
CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".ii")
BITCODE_MAGICS = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
MAX_SNIFFED_BYTES = 1024
MAX_ERROR_LINES = 20


def summarize_errors(output: str) -> str:
    """Return the first lines of a tool's `output`, without its stack dump and pmkit's paths."""
    output = re.split(r"(?m)^(?:PLEASE submit a bug report|Stack dump:)", output)[0]
    output = re.sub(r"\S*/(?:(?:opt|llc): (?:error: )?|pmkit-record-\w+/)", "", output)
    return "\n".join(line[:300] for line in output.strip().splitlines()[:MAX_ERROR_LINES])


def _read_file(path: Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", location=str(path)) from None


def prepare_input(path: Path, output_directory: Path) -> Path:
    """Return `path`, or a copy of it if LLVM cannot read its encoding or read it twice."""
    content = _read_file(path)
    has_byte_order_mark = content.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE))
    if has_byte_order_mark:
        content = files.decode_text(content, str(path)).encode()
    if b"\0" in content[:MAX_SNIFFED_BYTES] and not content.startswith(BITCODE_MAGICS):
        raise InputError("this is not LLVM IR, bitcode, C or C++", location=str(path))
    if path.resolve().is_file() and not has_byte_order_mark:
        return path.resolve() if path.is_relative_to("/dev") else path
    (copy := output_directory / path.name).write_bytes(content)
    return copy


def compile_to_ir(
    llvm: Toolchain,
    path: Path,
    output_directory: Path,
    level: int,
    is_optimized: bool,
    options: Sequence[str],
) -> Path:
    """Return `path` if it is IR. Compile C or C++ to what the optimizer or a back end receives."""
    if path.suffix not in C_SUFFIXES + CPP_SUFFIXES:
        return path
    output = output_directory / f"{path.stem}.bc"
    command = [
        llvm.find_tool("clang"),
        f"-O{level}",
        "-fno-discard-value-names",
        "-emit-llvm",
        "-c",
    ]
    if not is_optimized:
        command += ["-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-O0-optnone"]
    command += [*options, "-o", str(output), "--", str(path)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode or not output.exists():
        raise InputError(f"clang cannot compile {path}:\n{summarize_errors(result.stderr)}")
    return output


def get_plugin_options(llvm: Toolchain, plugin: Path, codegen: bool) -> list[str]:
    """Return the options that load `plugin`. Raise InputError if this LLVM cannot load it."""
    content = _read_file(plugin)
    build_command = f"`c++ -shared -fPIC $({Path(llvm.llvm_config).name} --cxxflags)`"
    if not content.startswith(b"\x7fELF"):
        message = f"it is not a shared library: build it with {build_command}"
        raise InputError(message, location=str(plugin))
    advice = f"rebuild it with {build_command}, or give its LLVM with --llvm-config"
    linked = re.search(rb"\0libLLVM(?:-|\.so\.)(\d+)[.\w]*\0", content)
    if linked and (release := int(linked[1])) != llvm.release:
        message = f"this plugin is for LLVM {release}, not LLVM {llvm.version}: {advice}"
        raise InputError(message, location=str(plugin))
    # A library that only registers legacy passes has no entry point.
    has_entry_point = b"llvmGetPassPluginInfo" in content
    loader = "-load" if codegen and not has_entry_point else "-load-pass-plugin"
    option = f"{loader}={plugin.resolve()}"
    command = [llvm.find_tool("opt"), option, "-passes=verify", "-disable-output"]
    result = subprocess.run(command, input="", capture_output=True, text=True, errors="replace")
    if result.returncode or "-load request ignored" in result.stderr:
        reason = summarize_errors(result.stderr) or "opt crashes while it loads it"
        message = f"LLVM {llvm.version} cannot load this plugin. If it is for another release, "
        raise InputError(f"{message}{advice}.\n{reason}", location=str(plugin))
    return [option]
