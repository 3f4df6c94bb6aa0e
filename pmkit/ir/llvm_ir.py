"""Reads the functions, loops, regions and call edges of a file of LLVM IR."""

import re
from collections.abc import Iterator
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import networkx as nx

from pmkit import files
from pmkit.errors import MAX_FILE_BYTES, InputError, check_native_platform
from pmkit.ir import llvm_text
from pmkit.ir.llvm_calls import EdgeExtractor
from pmkit.ir.llvm_text import ParsedFunction, decode_name
from pmkit.ir.regions import build_region_tree
from pmkit.model.graphs import find_natural_loops
from pmkit.model.program import Function, Nest, build_loop_nests

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_DEFINITION = re.compile(r"(?ms)^define .*?^\}\n")


def read_functions(path: str | PathLike[str]) -> dict[str, Function]:
    """Return the functions of the .ll file at `path`, in module order."""
    module = read_canonical_ir(path)
    try:
        functions = _parse_functions(module)
        if any(function.loops for function in functions.values()):
            _record_loop_forms(module, functions)
        return functions
    except InputError as error:
        raise InputError(error.message, error.path, location=fspath(path)) from None
    except RecursionError:
        message = "a constant or a type is nested too deeply"
        raise InputError(message, location=fspath(path)) from None


def read_canonical_ir(path: str | PathLike[str]) -> str:
    """Parse and verify the module at `path`, and return it as LLVM prints it."""
    llvm, location = _import_llvmlite(), fspath(path)
    text = _read_ir_text(location)
    try:
        with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
            module.verify()
            return str(module)
    except RuntimeError as error:
        raise _make_parse_error(str(error), text, location, llvm.llvm_version_info[0]) from None


def build_cfg(function: ParsedFunction) -> nx.DiGraph[str]:
    """The nodes are in program order, and each block's successors are in operand order."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from((block.name, {"targets": block.successors}) for block in function.blocks)
    # With late predecessors first, networkx finds dominators in linear time on early returns.
    for block in reversed(list(graph)):
        graph.add_edges_from((block, target) for target in graph.nodes[block]["targets"])
    return graph


def _build_loops(graph: nx.DiGraph[str], entry: str) -> tuple[Nest, ...]:
    """Siblings are in reverse postorder, which LoopInfo calls program order."""
    loops = find_natural_loops(graph, entry)
    blocks = reversed(list(nx.dfs_postorder_nodes(graph, entry))) if loops else ()
    return build_loop_nests({block: loops[block] for block in blocks if block in loops})


def _parse_functions(module: str) -> dict[str, Function]:
    parsed = {function.symbol: function for function in llvm_text.iter_functions(module)}
    if not parsed:
        raise InputError("this IR has no functions")
    groups = re.findall(r"(?m)^attributes (#\d+) = \{(.*)\}$", module)
    attributes = {group: llvm_text.parse_items(text) for group, text in groups}
    extractor = EdgeExtractor(module, parsed)
    edges = {symbol: extractor.extract_fields(function) for symbol, function in parsed.items()}
    functions = {}
    for symbol, function in parsed.items():
        name = decode_name(symbol)
        tokens = {item for item in function.header if isinstance(item, str)}
        function_attributes = {item for token in tokens for item in attributes.get(token, ())}
        internal = not tokens.isdisjoint(llvm_text.LOCAL_LINKAGES)
        fields = edges[symbol] | {
            "declaration": not function.blocks,
            "optnone": "optnone" in function_attributes,
            "nocallback": "nocallback" in function_attributes,
            "available_externally": "available_externally" in tokens,
            "internal": internal,
            "address_taken": internal and symbol in extractor.address_taken,
        }
        if function.blocks:
            graph, entry = build_cfg(function), function.blocks[0].name
            fields["loops"] = _build_loops(graph, entry) if graph.edges else ()
            fields["regions"] = [build_region_tree(graph, entry)]
        functions[name] = Function(name, **fields)
    return functions


def _record_loop_forms(text: str, functions: dict[str, Function]) -> None:
    """Mark the `functions` that LoopSimplifyPass or LCSSAPass changes in the module `text`."""
    for original, simplified, closed in zip(*_iter_canonicalized(text), strict=True):
        if original == simplified == closed:
            continue
        (parsed,) = llvm_text.iter_functions(simplified)
        name = decode_name(parsed.symbol)
        loops = _build_loops(build_cfg(parsed), parsed.blocks[0].name)
        is_split = _count_loops(loops) != _count_loops(functions[name].loops)
        functions[name] = functions[name].replace(
            needs_loop_simplify=simplified != original,
            needs_lcssa=closed != simplified,
            simplified_loops=loops if is_split else (),
        )


def _iter_canonicalized(text: str) -> Iterator[list[str]]:
    """Yield the definitions in `text`: unchanged, after LoopSimplify, and then after LCSSA."""
    llvm = _import_llvmlite()
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    # The host's back end warns or aborts on another target's processor. These passes ignore it.
    text = re.sub(r'"(target-cpu|target-features|tune-cpu|target-abi)"=', r'"unused-\1"=', text)
    managers = [llvm.ModulePassManager() for _ in range(3)]
    managers[1].add_loop_simplify_pass()
    managers[2].add_lcssa_pass()
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        for manager in managers:
            manager.run(module, llvm.PassBuilder(machine, llvm.PipelineTuningOptions()))
            # A change to one function can renumber the metadata of the others.
            yield _DEFINITION.findall(re.sub(r"(?<=[ (])!\d+", "!0", str(module)))


def _count_loops(nests: tuple[Nest, ...]) -> int:
    return sum(1 for nest in nests for _ in nest.iter_postorder())


@cache
def _import_llvmlite() -> Any:
    check_native_platform("llvmlite", "install pmkit with its [ir] extra")
    try:
        from llvmlite import binding
    except ImportError:
        message = 'reading IR needs llvmlite: in pmkit\'s checkout, run pip install ".[ir]"'
        raise InputError(message) from None
    # Otherwise LLVM's parser ends the process when a module with debug information is not valid.
    binding.set_option("pmkit", "-disable-auto-upgrade-debug-info")
    return binding


def _read_ir_text(location: str) -> str:
    try:
        with Path(location).open("rb") as stream:
            if stream.peek(4).startswith(_BITCODE_MAGIC):
                message = "this is bitcode: convert it to text with llvm-dis"
                raise InputError(message, location=location)
            text = files.read_text(stream, location, MAX_FILE_BYTES)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", location=location) from None
    if "\0" in text:  # llvmlite would silently stop reading there.
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("textual IR cannot contain a NUL byte", location=f"{location}:{line}")
    return text


def _make_parse_error(report: str, text: str, location: str, release: int) -> InputError:
    if parsed := re.search(r"<string>:(\d+):\d+: error: (.*)", report):
        location, reason = f"{location}:{parsed[1]}", parsed[2]
    else:
        reason = " ".join(line.strip() for line in report.splitlines()[:2])
    message = f"LLVM {release} rejects this IR: {reason[:300]}"
    producer = re.search(r'!\{!"[^"\n]*clang version (\d{1,4})', text)
    if producer and int(producer[1]) > release:
        message += f"; it comes from clang {producer[1]}: upgrade llvmlite, or use clang {release}"
    elif Path(location.rpartition(":")[0]).suffix in (".c", ".cc", ".cpp"):
        message += "; make IR from source code with clang -S -emit-llvm"
    return InputError(message, location=location)
