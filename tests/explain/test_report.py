"""`pmkit.report` and `pmkit report`. The tests run the commands that the reports contain."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import pmkit
from pmkit.model.passes_syntax import parse_elements
from pmkit.repair.reduction import find_same_finding, minimize_items, truncate_after_pass

SCENARIOS = [name for name in pmkit.bundled.names() if name.startswith("scenarios/")]
PROGRAM = "define void @last() {\n  ret void\n}\n"


def list_blocks(markdown, language):
    tokens = MarkdownIt().parse(markdown)
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def read_reduced_pipeline(markdown):
    return pmkit.loads("".join(list_blocks(markdown, "sh")[0].splitlines(keepends=True)[1:-1]))


def run_reproducer(markdown, directory, *tool_directories):
    path = os.pathsep.join(
        [str(Path(sys.executable).parent), *tool_directories, os.environ["PATH"]]
    )
    [script] = list_blocks(markdown, "sh")
    options = {"cwd": directory, "env": os.environ | {"PATH": path}, "encoding": "utf-8"}
    return subprocess.run(["sh", "-c", script], capture_output=True, **options)


@given(st.integers(0, 40), st.sets(st.integers(0, 39)), st.integers(2, 7))
def test_the_result_is_1_minimal_for_a_predicate_that_is_not_monotonic(count, needed, modulus):
    items = [*range(count)]

    def is_sufficient(kept):
        return needed & {*items} <= {*kept} and (len(kept) == count or len(kept) % modulus != 1)

    kept = minimize_items(items, is_sufficient)
    assert is_sufficient(kept) and kept == sorted(kept)
    assert not any(is_sufficient([k for k in kept if k != item]) for item in kept)


@pytest.mark.parametrize("manager", ["legacy", "new"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_finding_needs_every_pass_of_its_reduction(name, manager):
    pipeline = pmkit.load(name).select_manager(manager)
    for position, finding in enumerate(pmkit.check(pipeline, fixes=False), 1):
        reduced = read_reduced_pipeline(pmkit.report(pipeline, position))
        assert find_same_finding(finding, pmkit.check(reduced, fixes=False))
        for index in range(len(reduced.entries)):
            assert not find_same_finding(finding, pmkit.check(reduced.remove(index), fixes=False))


def test_a_back_end_and_its_program_are_reduced(command, tmp_path):
    functions = {f"f{i}": {"calls": [f"f{(i + 1) % 9}"]} for i in range(9)}
    pipeline = pmkit.load("llvm22/x86_64/O2").replace(functions=functions)
    pipeline.save(path := tmp_path / "x86.toml")
    status, markdown, _ = command("report", path, "--finding", "recomputed")
    reduced = read_reduced_pipeline(markdown)
    assert status == 0 and len(reduced.entries) <= 3 and len(reduced.functions) == 1
    assert len(reduced.passes) < len(pipeline.passes) / 4


def test_removed_functions_are_not_named():
    functions = {"f": {}, "private": {}}
    pipeline = pmkit.load("scenarios/tour").replace(functions=functions)
    markdown = pmkit.report(pipeline.edit("simplify-cfg", changes=[*functions]), "recomputed")
    assert "private" not in list_blocks(markdown, "sh")[0]


def test_names_stay_text_in_the_markdown_and_in_the_command(tmp_path):
    name = "```` @someone #1 <b> $(touch made) `touch made` ' EOF 木"
    pipeline = pmkit.load("scenarios/transitive-not-preserved").edit("lower-cf", name=name)
    markdown = pmkit.report(pipeline)
    assert not [t for t in MarkdownIt().parse(markdown) if t.type != "fence" and "@" in t.content]
    result = run_reproducer(markdown, tmp_path)
    assert result.returncode == 1 and name in result.stdout
    assert list_blocks(markdown, "text")[0] in result.stdout
    assert not [*tmp_path.iterdir()]


def test_a_log_is_reduced_as_an_inference():
    markdown = pmkit.report(pmkit.read(pmkit.run("llvm22/x86_64/O2").log()), "recomputed")
    assert "inferred from a log" in markdown
    assert len(read_reduced_pipeline(markdown).entries) <= 3


def test_a_crash_message_is_not_reduced(tmp_path):
    (path := tmp_path / "-it's.txt").write_text("Unable to schedule 'A' required by 'B'\n")
    markdown = pmkit.report(path)
    assert "not reduced" in markdown and str(tmp_path) not in markdown
    assert list_blocks(markdown, "text")[0] in run_reproducer(markdown, tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "expected"),
    [("false-claim", "function(require<domtree>,false-claim)"), ("crash", "function(crash)")],
)
def test_a_recording_is_reduced_by_running_llvm(name, expected, llvm, plugin, tmp_path):
    (source := tmp_path / "a b.ll").write_text(PROGRAM)
    library, config = shutil.copy(plugin, tmp_path / "passes.so"), llvm(22).llvm_config
    options = {"plugin": library, "llvm_config": config}
    passes = f"function(require<domtree>,{name},dce),globaldce"
    pmkit.record(source, path := tmp_path / "a.pmrec", passes=passes, **options)
    assert "**Not confirmed**: `pmkit report --plugin" in pmkit.report(path)
    markdown = pmkit.report(path, **options)
    assert "Confirmed by running LLVM 22" in markdown
    assert f"{expected}\n" in list_blocks(markdown, "text")
    result = run_reproducer(markdown, tmp_path, str(Path(llvm(22).find_tool("opt")).parent))
    assert result.returncode and pmkit.check(path)[0].code in result.stdout


def test_an_input_that_needs_clang_options_is_not_confirmed(llvm, tmp_path):
    (source := tmp_path / "f.c").write_text("TYPE f(TYPE x) { return x ? x + 1 : 2; }")
    options = {"clang_options": "-DTYPE=int", "llvm_config": llvm(22).llvm_config}
    pmkit.record(source, output := tmp_path / "f.pmrec", passes="default<O1>", **options)
    assert "**Not confirmed**: a new run does not show it" in pmkit.report(output)


def test_without_its_input_only_later_passes_are_cut():
    trace = pmkit.run("recordings/default-O2")
    assert "**Not confirmed**" in pmkit.report(trace)
    for text, expected in [
        ("a,function(b,c<x>,d),e", "a,function(b,c<x>)"),
        ("c,cgscc(function(c,d),inline),e", "c,cgscc(function(c,d),inline)"),
        ("function(loop(c,d),e)", "function(loop(c,d))"),
        ("a,b", "a,b"),
    ]:
        assert truncate_after_pass(parse_elements(text, 0, len(text)), "c") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("scenarios/tour --finding 9", "the findings are 1 to"),
        ("scenarios/tour --finding recompute", "did you mean 'recomputed'"),
        ("scenarios/tour --input a.ll", "only to a recording"),
    ],
)
def test_a_bad_call_is_refused(command, arguments, message):
    status, output, error = command("report", *arguments.split())
    assert (status, output) == (2, "") and message in error
