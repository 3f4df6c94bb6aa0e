"""The tree of adaptors that the new pass manager builds from a flat list of entries."""

import re
from typing import NamedTuple

from pmkit.errors import InputError, make_name_error
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.passes_syntax import UNSIGNED
from pmkit.model.pipeline_data import PipelineData

ADAPTORS = {
    "cgscc": (("module",), "cgscc"),
    "function": (("module", "cgscc"), "function"),
    "function<eager-inv>": (("module", "cgscc"), "function"),
    "function<no-rerun>": (("cgscc",), "function"),
    "function<eager-inv;no-rerun>": (("cgscc",), "function"),
    "loop": (("function", "loop"), "loop"),
    "loop-mssa": (("function",), "loop"),
    "coro-cond": (("module",), "module"),
    MACHINE: (("function",), MACHINE),
}
"""By its name in -passes: the kinds of pipeline that an adaptor is valid in, and its own kind."""


def get_adaptor_kinds(name: str) -> tuple[tuple[str, ...], str] | None:
    """Look up `name` in ADAPTORS, which cannot list devirt<N>."""
    is_devirt = name.startswith("devirt") and re.fullmatch(f"devirt<{UNSIGNED}>", name, re.ASCII)
    return (("cgscc",), "cgscc") if is_devirt else ADAPTORS.get(name)


def get_max_repetitions(name: str) -> int | None:
    """Return N if the adaptor `name` is devirt<N>. As in C, a leading 0 makes N octal."""
    if not name.startswith("devirt<"):
        return None
    return int(re.sub(r"^0(?=\d)", "0o", name[len("devirt<") : -1]), 0)


REQUIRE_ARGUMENTS = {
    MACHINE: "llvm::MachineFunction, llvm::AnalysisManager<MachineFunction>",
    "module": "llvm::Module, llvm::AnalysisManager<Module>",
    "cgscc": "llvm::LazyCallGraph::SCC, llvm::AnalysisManager<LazyCallGraph::SCC, "
    "LazyCallGraph &>, llvm::LazyCallGraph &, llvm::CGSCCUpdateResult &",
    "function": "llvm::Function, llvm::AnalysisManager<Function>",
    "loop": "llvm::Loop, llvm::AnalysisManager<Loop, LoopStandardAnalysisResults &>, "
    "llvm::LoopStandardAnalysisResults &, llvm::LPMUpdater &",
}


class Adaptor(NamedTuple):
    name: str
    children: list[Adaptor | int]
    """Adaptors, and indices of the pipeline's entries."""

    @property
    def kind(self) -> str:
        return kinds[1] if (kinds := get_adaptor_kinds(self.name)) else "module"


def wrap_analysis(decl: Pass) -> Pass:
    """Return require<> of an analysis, and any other pass unchanged."""
    if not decl.analysis:
        return decl
    return Pass(
        f"require<{decl.key}>",
        name=f"RequireAnalysisPass<llvm::{decl.name}, {REQUIRE_ARGUMENTS[decl.kind]}>",
        kind=decl.kind,
        requires=[decl.key],
        changes=False,
        optional=decl.kind in ("cgscc", "loop"),  # These two specializations lack isRequired.
    )


def get_default_adaptors(decl: Pass) -> tuple[str, ...]:
    if decl.kind == "loop":
        return "function", "loop-mssa" if "memoryssa" in decl.required else "loop"
    if decl.kind == MACHINE:
        return "function", MACHINE
    return () if decl.kind == "module" else (decl.kind,)


def join_adaptors(decl: Pass, neighbor: Pass) -> tuple[str, ...]:
    """Return adaptors for `decl` that keep it inside those of `neighbor` wherever it is valid."""
    own = decl.adaptors or get_default_adaptors(decl)
    path = [name.removeprefix("+") for name in neighbor.adaptors or get_default_adaptors(neighbor)]
    outer_kinds = ("module",) if decl.kind == "module" else ("module", "cgscc")
    joined = [name for name in path if Adaptor(name, []).kind in outer_kinds]
    for name in own:
        if name == "function":
            joined.append(next((other for other in path if other.startswith(name)), name))
        elif name == "loop" and "loop-mssa" in path and "memoryssa" in decl.preserves:
            joined.append("loop-mssa")
        elif name not in joined:
            joined.append(name)
    return tuple(joined)


def build_adaptor_tree(pipeline: PipelineData) -> Adaptor:
    """Adjacent entries share their common adaptors, unless a + prefix forces a new one."""
    stack = [Adaptor("module", [])]
    for index, decl in enumerate(pipeline.added):
        field_path = ("pipeline", index)
        if decl.kind == "region":
            raise InputError("the new pass manager has no region passes", field_path, decl.key)
        if decl.kind == "immutable":
            continue  # Adding one only registers it: it is computed on demand.
        path = decl.adaptors or get_default_adaptors(decl)
        depth = 0
        while depth < min(len(path), len(stack) - 1) and path[depth] == stack[depth + 1].name:
            depth += 1
        del stack[depth + 1 :]
        for name in (name.removeprefix("+") for name in path[depth:]):
            if not (kinds := get_adaptor_kinds(name)):
                raise make_name_error("adaptor", name, ADAPTORS, (*field_path, "adaptors"))
            if stack[-1].kind not in kinds[0]:
                message = f"a {name} adaptor is not valid in a {stack[-1].kind} pipeline"
                raise InputError(message, (*field_path, "adaptors"))
            stack[-1].children.append(adaptor := Adaptor(name, []))
            stack.append(adaptor)
        if stack[-1].kind != decl.kind:
            message = f"{decl.key!r} is a {decl.kind} pass in a {stack[-1].kind} pipeline"
            raise InputError(message, (*field_path, "adaptors"))
        stack[-1].children.append(index)
    return stack[0]
