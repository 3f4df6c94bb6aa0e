import re
from collections import defaultdict
from functools import cache
from itertools import groupby

import pytest

import pmkit
from pmkit import bundled
from pmkit.bundled import CAPTURED
from pmkit.bundled.regenerate import regenerate_bundle
from pmkit.errors import InputError
from pmkit.explain.faults import find_faults
from pmkit.formats.debug_pass import iter_log
from pmkit.model.passes import REFERENCE_FIELDS
from pmkit.model.pipeline import Pipeline
from tests.capture import llvm_tools

PROGRAM = """
declare void @puts()
define void @leaf() {
  ret void
}
define void @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call void @leaf()
  call void @puts()
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, 100
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
"""
FUNCTIONS = {
    "puts": {"declaration": True},
    "leaf": {},
    "main": {"loops": ["loop"], "calls": ["leaf", "puts"]},
}

load = cache(bundled.load)


@cache
def simulate_structure(name):
    return "".join(iter_log(load(name).run(), "Structure"))


@pytest.mark.parametrize("name", CAPTURED)
def test_structure_matches_llvm(name, llvm):
    release, triple, level = CAPTURED[name]
    assert simulate_structure(name) == llvm_tools.capture_structure(llvm(release), triple, level)


def test_structure_matches_the_recorded_digests():
    assert {
        name: llvm_tools.compute_digest(simulate_structure(name)) for name in CAPTURED
    } == llvm_tools.read_digests()


def test_the_command_prints_a_bundled_structure(command, data):
    expected = (data / "cases/x86_64-O2.structure.txt").read_text()
    assert command("run", "llvm22/x86_64/O2", "--debug-pass", "Structure") == (0, expected, "")


def test_declarations_agree_with_a_separate_capture(data):
    """That file lists every CFG-only analysis, so this also checks `preserves_cfg`."""

    def get_usage(pipeline, decl):
        preserved = set(pipeline.get_preserved_set(decl))
        return decl.name, decl.required, decl.transitive, decl.uses, decl.preserves_all, preserved

    actual, expected = load("llvm22/x86_64/O2"), pmkit.load(data / "cases/x86_64-O2.json")
    pairs = [*zip(actual.added, expected.added, strict=True)]
    pairs += [(decl, expected[key]) for key, decl in actual.passes.items() if decl.registered]
    for actual_decl, expected_decl in pairs:
        assert get_usage(actual, actual_decl) == get_usage(expected, expected_decl)
    assert actual["machine-cse"].preserves_cfg
    assert "machinedomtree" not in actual["machine-cse"].preserves


@pytest.mark.parametrize("name", CAPTURED)
def test_working_pipelines_have_no_error(name):
    nests = [{"name": "outer", "loops": ["inner"]}, "next"]
    functions = {**FUNCTIONS, "deep": {"loops": nests, "calls": ["deep", "main"]}}
    for pipeline in (load(name), load(name).replace(functions=functions)):
        assert [f.headline for f in find_faults(pipeline.run()) if f.severity == "error"] == []


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("arch", ["x86_64", "arm", "riscv64", "powerpc64le", "wasm32", "nvptx64"])
def test_passes_run_and_are_freed_as_in_llc(arch, level, llvm):
    def normalize_lines(text):
        lines = re.findall(r" +(?:Executing|Freeing) Pass .*", text.replace("<stdin>", "module"))
        groups = groupby(lines, lambda line: "Freeing" in line)  # LLVM frees in address order.
        return [line for is_free, group in groups for line in (sorted(group) if is_free else group)]

    name = f"llvm22/{arch}/O{level}"
    triple = CAPTURED[name].triple
    expected = normalize_lines(
        llvm_tools.run_tool(llvm(22), triple, level, "-debug-pass=Executions", program=PROGRAM)
    )
    assert len(expected) > 100
    assert (
        normalize_lines("".join(iter_log(load(name).replace(functions=FUNCTIONS).run())))
        == expected
    )


@pytest.mark.parametrize("arch", ["x86_64", "aarch64", "riscv64"])
def test_optional_passes_are_those_that_bisection_skips(arch, llvm):
    name = f"llvm22/{arch}/O2"
    text = llvm_tools.run_tool(
        llvm(22), CAPTURED[name].triple, 2, "-opt-bisect-limit=0", program=PROGRAM
    )
    skipped = set(re.findall(r"BISECT: NOT running pass \(\d+\) (.*?) on ", text))
    optional = [decl for decl in load(name).passes.values() if decl.optional]
    assert {d.name if d.name in skipped else d.argument for d in optional} == skipped


def test_only_machine_function_passes_are_marked_machine():
    pipeline = load("llvm22/x86_64/O2")
    assert all(pipeline[key].machine for key in ("x86-isel", "machinedomtree", "x86-asm-printer"))
    assert not any(pipeline[key].machine for key in ("free-machinefunction", "codegenprepare"))


def test_analyses_without_release_memory_are_marked():
    pipeline = load("llvm14/opt/O2")
    assert all(pipeline[key].releases for key in ("domtree", "loops", "scalar-evolution"))
    assert not any(pipeline[key].releases for key in ("globals-aa", "basic-aa"))


def test_one_key_can_have_two_declarations():
    rewriters = [d for d in load("llvm22/amdgcn/O2").added if d.key == "virtregrewriter"]
    assert {"livedebugvars" in decl.preserves for decl in rewriters} == {True, False}


def test_two_passes_preserve_an_analysis_without_its_transitive_requirement():
    pipelines_by_fault = defaultdict(set)
    for name, origin in CAPTURED.items():
        if (origin.llvm, origin.level) == (22, 2):
            pipeline = load(name)
            for decl in pipeline.added:
                if not decl.preserves_all:
                    preserved = pipeline.get_preserved_set(decl)
                    for edge in pipeline.find_unpreserved_transitive(preserved):
                        pipelines_by_fault[decl.key, *edge].add(name)
    assert {fault: len(names) for fault, names in pipelines_by_fault.items()} == {
        ("expand-ir-insts", "aa", "basic-aa"): 23,
        ("loop-reduce", "memoryssa", "aa"): 4,
    }


def test_every_back_end_is_bundled(llvm):
    aliases = {"AMDGPU": "amdgcn", "SystemZ": "s390x", "WebAssembly": "wasm"}
    for target in llvm(22).query_config("--targets-built").split():
        assert any(
            triple.startswith(aliases.get(target, target.lower())) for triple in bundled.TRIPLES
        )


@pytest.mark.parametrize("release", [14, 22])
def test_regeneration_is_idempotent(release, llvm, tmp_path):
    def read_json_files(directory):
        paths = (directory / f"llvm{release}").rglob("*.json")
        return {path.relative_to(directory): path.read_text() for path in paths}

    regenerate_bundle(llvm(release), tmp_path)
    assert read_json_files(tmp_path) == read_json_files(bundled.DATA_DIRECTORY)


@pytest.mark.parametrize("release", [14, 22])
def test_the_palette_has_every_pass_and_is_closed(release):
    palette = bundled.palette(release)
    referenced = {
        key for decl in palette.values() for f in REFERENCE_FIELDS for key in getattr(decl, f)
    }
    used = {key for n, o in CAPTURED.items() if o.llvm == release for key in load(n).declared}
    assert referenced <= used == set(palette)
    assert not find_faults(Pipeline(["loop-simplify"], palette, llvm=release).run())


def test_list_gives_each_name_first(command):
    status, stdout, _ = command("list")
    listed = [line.split()[0] for line in stdout.splitlines()]
    assert (status, listed) == (0, [*bundled.names()])
    assert {"llvm22/aarch64/O0", "llvm22/amdgcn/O3", "llvm14/opt/O2"} < set(listed)
    assert sum(name.startswith("llvm22/") for name in bundled.CAPTURED) == 23 * 4


def test_unknown_names_are_rejected():
    with pytest.raises(InputError, match="did you mean 'llvm22/x86_64/O2'"):
        bundled.load("llvm22/x86-64/O2")
    with pytest.raises(InputError, match="no passes of LLVM 19"):
        bundled.palette(19)
