"""On clang's output, what pmkit reads is what opt prints, and its trace is LLVM's."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from pmkit.api import confirm
from pmkit.ir import llvm_text
from pmkit.ir.llvm_ir import build_cfg, read_canonical_ir, read_functions
from pmkit.model.callgraph import iter_lazy_sccs, iter_legacy_sccs
from pmkit.model.graphs import compute_dominators, find_natural_loops
from pmkit.model.pipeline import Pipeline

SOURCES = sorted(Path(__file__).parents[1].glob("data/programs/*.c"))
BUILDS = [
    "-O0",
    "-O0 -g -fno-discard-value-names -Xclang -disable-O0-optnone",
    "-O1 -fno-discard-value-names -Xclang -disable-llvm-passes",
    "-O2",
]


@pytest.fixture(scope="module")
def run_tool(report_missing_tool):
    def run_checked(name, *arguments):
        if not shutil.which(name):
            report_missing_tool(f"cannot find {name}")
        process = subprocess.run([name, *arguments], capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        return process.stdout + process.stderr

    return run_checked


def run_printer(run_tool, path, passes):
    return run_tool("opt-22", "-disable-output", f"-passes={passes}", path)


def split_by_function(report):
    """Each function's section starts with a line that ends in its name."""
    _, *parts = re.split(r"(?m)^[A-Z].* for function:? '?(.*?)'?:?\n", report)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def get_block_name(operand):
    return operand if operand[1:].isdecimal() else operand[1:]


def flatten_nests(nests, depth=0):
    return [
        row for nest in nests for row in [(depth, nest.name), *flatten_nests(nest.inner, depth + 1)]
    ]


def check_cfg_analyses(run_tool, path):
    functions = read_functions(path)
    # opt's printers skip optnone functions.
    without_optnone = path.with_suffix(".plain.ll")
    without_optnone.write_text(path.read_text().replace(" optnone", ""))
    trees, loops, regions = (
        split_by_function(run_printer(run_tool, without_optnone, f"print<{name}>"))
        for name in ("domtree", "loops", "regions")
    )
    defined = [f for f in llvm_text.iter_functions(read_canonical_ir(path)) if f.blocks]
    assert [llvm_text.decode_name(f.symbol) for f in defined] == list(trees) != []
    for definition in defined:
        name, entry = llvm_text.decode_name(definition.symbol), definition.blocks[0].name
        graph, ancestors, parents = build_cfg(definition), {}, {}
        for depth, operand in re.findall(r"\[(\d+)\] (%\S+)", trees[name]):
            ancestors[int(depth)] = get_block_name(operand)
            parents[get_block_name(operand)] = ancestors.get(int(depth) - 1, entry)
        assert {**compute_dominators(graph, entry), entry: entry} == parents

        nests, bodies = [], {}
        for depth, blocks in re.findall(r"Loop at depth (\d+) containing: (.*)", loops[name]):
            header, *rest = map(get_block_name, re.findall(r"%[\w.-]+", blocks))
            bodies[header] = {header, *rest}
            nests.append((int(depth) - 1, header))
        assert find_natural_loops(graph, entry) == bodies
        assert (
            flatten_nests(reversed(functions[name].loops)) == nests
        )  # opt prints the last nest first.

        rows = re.findall(r"\[(\d+)\] (.*)", regions[name])
        assert flatten_nests(functions[name].regions) == [(int(depth), row) for depth, row in rows]


def check_sccs(run_tool, path):
    functions = read_functions(path)
    rows = re.findall(
        r"SCC #\d+: (.*?)(?: \(Has self-loop\)\.)?$",
        run_printer(run_tool, path, "print-callgraph-sccs"),
        re.M,
    )
    legacy = [[name for name in row.split(", ") if name != "external node"] for row in rows]
    assert [[f.name for f in members] for _, members in iter_legacy_sccs(functions)] == legacy
    rows = re.findall(
        r" SCC with \d+ functions:\n((?: {6}.*\n)+)", run_printer(run_tool, path, "print-lcg")
    )
    assert [members for _, members in iter_lazy_sccs(functions)] == [
        re.findall(" {6}(.*)", r) for r in rows
    ]


def check_trace(toolchain, path, manager):
    kinds = ["module", "cgscc", "function", "loop", "region"][: 5 if manager == "legacy" else 4]
    passes = {"A": {"analysis": True}} | {kind: {"kind": kind} for kind in kinds}
    passes["function"] |= {"requires": ["A"]}
    passes["loop"] |= {"preserves": ["domtree", "loops"]}
    passes["B"] = {"analysis": True, "cfg_only": True}  # LCSSA preserves it, and LoopSimplify not.
    entries = [*kinds[:3], "A", "B", *kinds[3:], "module", "function"]
    pipeline = Pipeline(entries, passes, read_functions(path))
    confirmation = confirm(pipeline.with_rules(manager=manager), toolchain, program=path)
    assert confirmation.agrees, confirmation
    assert confirmation.outcome.failure is None


def check_all(run_tool, toolchain, path):
    check_cfg_analyses(run_tool, path)
    check_sccs(run_tool, path)
    check_trace(toolchain, path, "legacy")
    check_trace(toolchain, path, "new")


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_clang_output(run_tool, llvm, tmp_path, source, build):
    path = tmp_path / "program.ll"
    run_tool("clang-22", "-S", "-emit-llvm", "-w", *build.split(), source, "-o", path)
    check_all(run_tool, llvm(22), path)


def make_random_module(rng, size=25):
    """Functions that jump, call and take addresses at random, and tables of them."""

    def pick_symbol():
        return rng.choice([f"@f{rng.randrange(size)}"] * 4 + [f"@table{rng.randrange(3)}"])

    lines = ["declare !callback !0 void @spawn(ptr, ptr)", "!0 = !{!1}", "!1 = !{i64 1, i1 false}"]
    for index in range(3):
        pair = f"[2 x ptr] [ptr {pick_symbol()}, ptr {pick_symbol()}]"
        value = f"{{ptr, [2 x ptr], ptr}} {{ptr {pick_symbol()}, {pair}, ptr {pick_symbol()}}}"
        lines.append(f"@table{index} = global {value}")
    for index in range(size):
        count = rng.randint(1, 14)
        linkage = "internal" if index and rng.random() < 0.8 else ""
        lines.append(f"define {linkage} void @f{index}(i32 %n, i1 %c) {{\nb0:")
        for _ in range(rng.randrange(4)):
            uses = [
                f"call void {pick_symbol()}(i32 0, i1 false)",
                f"call void {pick_symbol()}(i32 1, i1 true)",
                f"call void {pick_symbol()}(ptr {pick_symbol()})",
                f"call void @spawn(ptr {pick_symbol()}, ptr {pick_symbol()})",
                f"store ptr {pick_symbol()}, ptr getelementptr (i8, ptr {pick_symbol()}, i64 8)",
            ]
            lines.append(rng.choice(uses))
        for source in range(count):
            a, b, c = (
                f"label %b{min(source + rng.randint(1, 2), count) if rng.random() < 0.7 else other}"
                for other in rng.choices(range(1, count + 1), k=3)
            )
            terminators = [
                f"br {a}",
                f"br i1 %c, {a}, {b}",
                f"switch i32 %n, {a} [i32 0, {b} i32 1, {c}]",
            ]
            lines += [
                *rng.choices([*terminators, "ret void"], [8, 8, 2, 1]),
                f"b{source + 1}:",
            ]
        lines += [rng.choice(["ret void", "ret void", f"br {a}"]), "}"]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(3))
def test_random_jumps_and_calls(run_tool, llvm, tmp_path, seed):
    path = tmp_path / "program.ll"
    path.write_text(make_random_module(random.Random(seed)))
    check_all(run_tool, llvm(22), path)


def test_address_uses_that_only_the_legacy_call_graph_counts(run_tool, llvm, tmp_path):
    path = tmp_path / "program.ll"
    path.write_text("""
        @local = internal alias void (), ptr @aliased
        define internal void @aliased() { ret void }
        define internal void @unwinder() { ret void }
        define internal void @stored() { ret void }
        define void @between() { ret void }
        define void @user(ptr %p) personality ptr @unwinder {
          call void @stored()
          store ptr @stored, ptr %p
          ret void
        }""")
    check_all(run_tool, llvm(22), path)
