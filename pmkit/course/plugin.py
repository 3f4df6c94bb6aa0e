"""Builds and records the plugin of lesson 4, or finds the bundled recording of the same source."""

import re
import sys
from contextlib import suppress

import pmkit
from pmkit import InputError, Trace
from pmkit.bundled import RECORDINGS
from pmkit.llvm.record.bundled_runs import record_bundled_run
from pmkit.llvm.toolchain import Toolchain
from pmkit.readers.recording.trace import RecordedTrace


def record_plugin(source: str, passes: str) -> Trace:
    """Record `opt -passes=PASSES` on scale.c, with the plugin whose C++ code is `source`."""
    if not (llvm := find_toolchain()):
        name = _find_recording(source, passes)
        print("Recorded with LLVM 22 in advance: this source and pipeline are bundled.")
        return pmkit.run(name)
    run = RECORDINGS["recordings/plugin"]._replace(passes=passes)
    recording = record_bundled_run(llvm, run, source)
    print(f"Recorded with LLVM 22 on this machine, which compiled the plugin ({llvm.version}).")
    return RecordedTrace(recording)


def find_toolchain() -> Toolchain | None:
    """Return LLVM 22, if it has everything that building and recording a plugin need."""
    with suppress(InputError):
        if sys.platform == "linux" and (llvm := Toolchain(release=22)).release == 22:
            llvm.find_compiler(), llvm.find_tool("opt"), llvm.find_tool("clang")
            return llvm
    return None


def _find_recording(source: str, passes: str) -> str:
    for name, run in RECORDINGS.items():
        if _normalize_code(run.read_plugin()) == _normalize_code(source) and run.passes == passes:
            return name
    raise InputError(
        "this source or pipeline has no bundled recording. To run your own edits, use Linux with "
        "LLVM 22 and a C++ compiler (on Debian: llvm-22-dev, clang-22 and g++)"
    )


def _normalize_code(source: str) -> str:
    return re.sub(r"//.*|\s", "", source)
