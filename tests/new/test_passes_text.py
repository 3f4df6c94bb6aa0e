import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pmkit
from pmkit import InputError, Pipeline
from pmkit.llvm.confirm import normalize_log
from pmkit.llvm.skeleton import format_skeleton
from pmkit.model.nesting import ADAPTORS
from tests.random_pipelines import make_random_new_pipeline

# LLVM's no-op passes, so that opt accepts the same text.
NO_OPS = {
    f"no-op-{kind}": {"name": f"NoOp{name}Pass", "kind": kind, "changes": False}
    for kind, name in {
        "module": "Module",
        "cgscc": "CGSCC",
        "function": "Function",
        "loop": "Loop",
    }.items()
}
PROGRAM = {
    "f": {"loops": [{"name": "outer", "loops": ["inner"]}, "next"], "calls": ["g"]},
    "g": {"optnone": True, "calls": ["f"]},
}


def parse_pipeline(text):
    return Pipeline(text, {**NO_OPS, "structurize": {"kind": "region"}}, PROGRAM)


@pytest.mark.parametrize(
    "text",
    [
        "no-op-function,no-op-function",
        "no-op-loop,no-op-loop",
        "no-op-cgscc,no-op-function,no-op-loop",
        "no-op-module,no-op-function,no-op-function,no-op-loop,no-op-cgscc",
        "no-op-function,no-op-loop,no-op-loop,loop-mssa(no-op-loop)",
        "function(no-op-function),function(function(no-op-function)),module(no-op-module)",
        "loop(no-op-loop),no-op-function",
        "require<domtree>,invalidate<domtree>,require<loops>,invalidate<all>",
        "require<lcg>,cgscc(function<eager-inv>(require<memoryssa>),invalidate<all>),invalidate<all>",
        "function(require<aa>,invalidate<target-lib-info>,loop(invalidate<all>)),invalidate<lcg>",
        "loop(require<no-op-loop>,loop(invalidate<no-op-loop>,require<no-op-loop>),no-op-loop)",
        "devirt<2>(devirt<2>(invalidate<no-op-cgscc>,require<no-op-cgscc>),no-op-function)",
        "cgscc(function(require<should-not-run-function-passes>),function<no-rerun>(no-op-loop))",
        "cgscc(function<eager-inv;no-rerun>(require<domtree>),require<fam-proxy>)",
        "coro-cond(no-op-module),no-op-module",
        "function(require<regions>,invalidate<regions>,require<regions>),no-op-module",
    ],
)
def test_parser_matches_opt(llvm, text):
    opt = Path(llvm(22).query_config("--bindir"), "opt")
    options = [
        "-disable-output",
        "-disable-verify",
        "-debug-pass-manager",
        "-print-pipeline-passes",
    ]
    pipeline = parse_pipeline(text)
    program = format_skeleton(pipeline.functions.values(), 22)

    def run_opt(options):
        command = [opt, f"-passes={text}", *options]
        return subprocess.run(command, input=program, capture_output=True, check=True, text=True)

    if ",loop(invalidate<no-op" not in text:  # opt prints no brackets for a nested loop pipeline.
        assert pipeline.to_passes() == run_opt(options).stdout.strip()
    log = re.sub(r" \(\d+ instructions?\)", "", run_opt(options[:-1]).stderr)
    assert normalize_log(pipeline.run().log()) == normalize_log(log)


def test_adjacent_passes_of_one_kind_share_an_adaptor():
    entries = ["no-op-function", "no-op-loop", "no-op-function", "no-op-module", "domtree"]
    assert Pipeline(entries, NO_OPS).to_passes() == (
        "function(no-op-function,loop(no-op-loop),no-op-function),no-op-module,"
        "function(require<domtree>)"
    )


@given(st.integers(0, 10**6))
def test_text_round_trips(seed):
    pipeline = make_random_new_pipeline(seed)
    reparsed = pipeline.replace(pipeline=pipeline.to_passes())
    assert reparsed.to_passes() == pipeline.to_passes()
    assert reparsed.run().log() == pipeline.run().log()


@pytest.mark.parametrize(
    "text", ["-passes='function(no-op-function<a;b=2>)'", "function(\n  no-op-function<a;b=2>\n)"]
)
def test_parameters_and_pasted_text(text):
    pipeline = parse_pipeline(text)
    assert pipeline.to_passes() == "function(no-op-function<a;b=2>)"
    assert pmkit.loads(pipeline.to_toml()) == pipeline


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("function(no-op-funtion)", 10, "did you mean 'no-op-function'"),
        ("function(no-op-module)", 10, "is a module pass, and this is a function pipeline"),
        ("no-op-module,require<domtree>", 14, "is a function pass, and this is a module pipeline"),
        ("require<domtre>", 9, "unknown analysis 'domtre'"),
        ("domtree", 1, "write require<domtree>"),
        ("function(no-op-function", 24, "never closed"),
        ("no-op-function)", 15, "is unmatched"),
        ("no-op-function,,no-op-function", 16, "expected the name"),
        ("function(no-op-function)no-op-module", 25, "expected a comma"),
        ("no-op-function<x", 15, "this < is never closed"),
        ("function(cgscc(no-op-cgscc))", 10, "is not valid in a function pipeline"),
        ("no-op-loop<a\tb>", 13, "expected a comma or a bracket"),
        ("structurize", 1, "no region passes"),
        ("default<O4>", 1, "invalid parameters 'O4'"),
        ("dce<x>", 1, "dce has no parameter 'x'"),
        ("function<no-rerun>(dce)", 1, "not valid in a module pipeline"),
        ("cgscc(repeat<4>(no-op-cgscc))", 7, "LLVM 22 has no repeat<>"),
    ],
)
def test_errors_point_at_the_column(text, column, message):
    with pytest.raises(InputError) as caught:
        parse_pipeline(text)
    first, excerpt, pointer = str(caught.value).split("\n")
    assert f"column {column}: " in first and message in first
    assert excerpt.strip() == text[: len(excerpt) - 2] and pointer.index("^") == column + 1


TOKENS = [*NO_OPS, *ADAPTORS, "module", "require", "invalidate", "all", "aa", *"(),<>"]


@given(st.lists(st.sampled_from([*TOKENS, " ", "\n", "-passes=", "'"]), max_size=12).map("".join))
def test_any_text_is_parsed_or_rejected(text):
    try:
        formatted = parse_pipeline(text).to_passes()
    except InputError as error:
        assert "column" in str(error)
    else:
        assert parse_pipeline(formatted).to_passes() == formatted


@pytest.mark.parametrize("text", ["default<O2>", "function(sroa,early-cse<memssa>)", "sroa,gvn"])
def test_text_can_replace_a_path(text, command):
    assert pmkit.load(text) == pmkit.loads(text)
    assert command("run", text)[:2] == (0, pmkit.read(text).log())


@pytest.mark.parametrize("name", ["sroa", "copy(1).toml", "copy (1)", "a,b/pipeline"])
def test_missing_file_is_not_parsed_as_text(name):
    with pytest.raises(InputError, match="unknown file or bundled name"):
        pmkit.load(name)
