"""Compiles the corpus, and records LLVM's pipelines and single passes on it."""

import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pmkit import bundled
from pmkit.ir.llvm_ir import read_functions
from pmkit.llvm.record import record_compilation
from pmkit.llvm.toolchain import Toolchain
from pmkit.model.passes import MACHINE
from pmkit.model.program import Function
from pmkit.readers.recording.format import Recording

DIRECTORY = Path(__file__).with_name("inputs")
X86 = "x86_64-linux-gnu"

FRONT_END_OPTIONS = {
    "algorithms.c": ["-ffreestanding"],
    "extensions.c": ["-fopenmp", "-ftrivial-auto-var-init=zero", "-fPIC", "-fveclib=libmvec"],
    "containers.cpp": ["-std=c++20"],
    "coroutines.cpp": ["-std=c++20"],
}
IR_INPUTS = ("optimizer.ll", "profile.ll")
LINKED_INPUTS = ("optimizer.ll", "codegen.ll", "lowering.ll")
OPT_OPTIONS = [
    *("-vector-library=LIBMVEC", "-force-attribute=spin:cold", "-relocation-model=pic"),
    "-pass-remarks-analysis=annotation-remarks",
]

PRESETS = ("default<O2>", "default<O3>")
OTHER_PRESETS = ("default<O0>", "default<O1>", "default<Oz>")

LTO_PASSES = (
    *("canonicalize-aliases", "cross-dso-cfi", "fatlto-cleanup", "globalsplit", "lowertypetests"),
    *("pgo-icall-prom", "simplify-type-tests", "strip-dead-prototypes", "wholeprogramdevirt"),
)
"""Each is recorded alone on lto.ll, because one would remove what the next acts on."""

VARIANTS = {
    "early-cse": ["memssa"],
    "function-attrs": ["skip-non-recursive-function-attrs"],
    "gvn": ["memoryssa", "no-memdep"],
    "inline": ["only-mandatory"],
    "mldst-motion": ["split-footer-bb"],
    "speculative-execution": ["only-if-divergent-target"],
    "sroa": ["preserve-cfg"],
}
"""The parameters that alter what a pass requests or preserves. Each gets its own usage."""

# Computed before a single pass: it may preserve a result only if it is cached, or need one cached.
WARM_UP = (
    "require<profile-summary>,require<libcall-lowering-info>,require<collector-metadata>,function("
    "require<memoryssa>,require<scalar-evolution>,require<block-freq>,require<demanded-bits>)"
)

_NOT_RECORDED = r"(view|dot|trigger)-.*|.*-(dot|view)"  # They have side effects.

# Each is (file, triple, options of llc), beyond algorithms.c and codegen.ll for every triple.
BACK_END_RUNS = [
    *(("lowering.ll", triple, "") for triple in (X86, "aarch64-linux-gnu", "riscv64", "wasm32")),
    ("containers.cpp", X86, ""),
    ("extensions.c", X86, ""),
    ("amdgpu.ll", "amdgcn-amd-amdpal", "-mcpu=gfx900"),
    ("arm.ll", "arm-linux-gnueabihf", "-mcpu=cortex-a9"),
    ("systemz.ll", "s390x-linux-gnu", "-mcpu=z13"),
    ("codegen.ll", "aarch64-linux-gnu", "-global-isel"),
]


class Corpus:
    def __init__(self, llvm: Toolchain, directory: Path) -> None:
        """Intermediate files go to `directory`."""
        self.llvm, self.directory = llvm, directory
        self.tools = Path(llvm.query_config("--bindir"))

    def compile_input(self, name: str, triple: str = X86, is_optimized: bool = False) -> Path:
        """Return the IR of the file `name`."""
        if name.endswith(".ll"):
            return DIRECTORY / name
        output = self.directory / f"{name}.{triple}.{is_optimized}.ll"
        options = ["-Xclang", "-disable-llvm-passes"] * (not is_optimized)
        options += [f"--target={triple}", "-O2", "-w", "-nogpulib", *FRONT_END_OPTIONS[name]]
        self.run_tool("clang", *options, "-emit-llvm", "-S", DIRECTORY / name, "-o", output)
        return output

    def run_tool(self, name: str, *arguments: str | Path) -> None:
        subprocess.run([self.tools / name, *arguments], check=True, capture_output=True)

    def record_passes(self, path: Path, passes: str) -> Recording:
        return record_compilation(
            path, passes=passes, options=OPT_OPTIONS, llvm_config=self.llvm.llvm_config
        )

    def record_back_end(self, path: Path, triple: str, level: int, **arguments: Any) -> Recording:
        arguments["llvm_config"] = self.llvm.llvm_config
        return record_compilation(path, codegen=True, triple=triple, level=level, **arguments)

    def iter_optimizer_recordings(
        self, rows: Iterable[Mapping[str, object]]
    ) -> Iterator[tuple[Recording, Mapping[str, Function]]]:
        """Yield the recordings of the presets and of each of `rows`, with the input's functions."""
        inputs = {name: self.compile_input(name) for name in (*FRONT_END_OPTIONS, *IR_INPUTS)}
        for name, path in inputs.items():
            functions = read_functions(path)
            for preset in PRESETS + OTHER_PRESETS * (name != "containers.cpp"):
                yield self.record_passes(path, preset), functions
        # Most passes act only on SSA form and rotated loops, and a few only before them.
        simplified, linked = self.directory / "simplified.bc", self.directory / "linked.ll"
        passes = "-passes=function(sroa,early-cse,simplifycfg,loop(loop-rotate))"
        self.run_tool("opt", passes, inputs["algorithms.c"], "-o", simplified)
        others = inputs["extensions.c"], *(DIRECTORY / name for name in LINKED_INPUTS)
        self.run_tool("llvm-link", "-S", simplified, *others, "-o", linked)
        functions = read_functions(linked)
        for row in rows:
            for text in _iter_single_passes(row):
                yield self.record_passes(linked, text), functions
        for name in LTO_PASSES:
            yield self.record_passes(path := DIRECTORY / "lto.ll", name), read_functions(path)
        # LLVM 22's back end for the new manager crashes on algorithms.c, in LiveIntervals.
        for name, options in (
            ("algorithms.c", ["-stop-before=register-coalescer"]),
            ("codegen.ll", []),
        ):
            path = self.compile_input(name, is_optimized=True)
            recording = self.record_back_end(path, X86, 3, manager="new", options=options)
            yield recording, read_functions(path)

    def iter_back_end_recordings(self) -> Iterator[Recording]:
        common = [(name, t, "") for t in bundled.TRIPLES for name in ("algorithms.c", "codegen.ll")]
        for name, triple, options in common + BACK_END_RUNS:
            path = self.compile_input(name, triple, is_optimized=True)
            for level in (0, 3) if name.endswith(".ll") else (3,):
                yield self.record_back_end(path, triple, level, options=options.split())


def _iter_single_passes(row: Mapping[str, object]) -> Iterator[str]:
    """Yield the pipelines that run only the pass or analysis `row`."""
    name, kind = str(row["name"]), row["kind"]
    if kind == MACHINE or "expansions" in row or re.fullmatch(_NOT_RECORDED, name):
        return
    texts = [name, *(f"{name}<{parameter}>" for parameter in VARIANTS.get(name, ()))]
    for text in [f"require<{name}>"] if row.get("analysis") else texts:
        for adaptor in ("loop", "loop-mssa") if kind == "loop" else (kind,):
            nested = f"function({adaptor}({text}))" if kind == "loop" else f"{adaptor}({text})"
            # gvn<memoryssa> makes no visible request if MemorySSA is cached.
            yield nested if text in texts[1:] else f"{WARM_UP},{nested}"
