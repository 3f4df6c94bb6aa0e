"""The causes, findings and fixes of machine functions and devirt<N>. LLVM's logs are in data/."""

import re
from pathlib import Path

import pytest

import pmkit
from pmkit import Cause, InputError, Kind, Pipeline
from pmkit.formats.cpp import to_cpp

RECORDED = Path(__file__).parents[1] / "data" / "recorded"
MACHINE = {"kind": "machine-function"}


def list_causes(trace, *causes):
    return [(e.cause, e.by and e.by.key, e.unit.name) for e in trace if e.cause in causes]


def test_one_abandon_frees_the_machine_results_of_every_function():
    trace = pmkit.run(RECORDED / "machine-functions.toml")
    assert list_causes(trace, Cause.MACHINE_SET_LOST)[0] == (Cause.MACHINE_SET_LOST, "rewrite", "f")
    assert "'rewrite' abandons 'vars', and so" in repr(pmkit.why(trace, "function-machine-proxy"))
    frees = [e for e in trace if e.cause is Cause.PROXY_LOST and e.subject.key == "mdt"]
    assert [str(event.of) for event in frees[:2]] == ["machine function f", "machine function h"]
    assert trace.builds["machine-function-info"] == 3


def test_freeing_a_missing_machine_function_is_an_error_with_a_fix():
    pipeline = pmkit.load(RECORDED / "free-without-machine-function.toml")
    assert [finding.code for finding in pmkit.check(pipeline).errors] == ["null-result"]
    assert not pmkit.fix(pipeline).pipeline.run().is_faulty


def test_orphaned_result_has_a_fix_and_needs_a_later_machine_function():
    text = "function(machine-function(require<A>),free-machine-function)"
    pipeline = Pipeline(text, {"A": {**MACHINE, "analysis": True}}, {"f": {}, "g": {}})
    (finding,) = pmkit.check(pipeline).warnings
    assert not pmkit.check(finding.fixes[0].pipeline).warnings
    assert not pmkit.check(pipeline.replace(functions={"f": {}})).warnings


@pytest.mark.parametrize("kind", ["function", "module"])
def test_an_ir_pass_saves_a_machine_build_by_preserving_the_set(kind):
    passes = {"A": {**MACHINE, "analysis": True}, "ir": {"kind": kind}}
    passes["P"] = {**MACHINE, "requires": ["A"], "changes": False}
    (saving,) = pmkit.savings(Pipeline(["P", "ir", "P"], passes, rules={"manager": "new"}), "A")
    assert "AllAnalysesOn<MachineFunction>" in saving.line
    assert saving.pipeline.run().builds["A"] == 1


@pytest.mark.parametrize(("entries", "requester"), [("MP", "M"), ("PM", "<module adaptor>")])
def test_the_machine_module_is_cached_before_the_first_machine_pass(entries, requester):
    passes = {"P": MACHINE, "M": {"kind": "module", "requires": ["machine-module-info"]}}
    trace = Pipeline([*entries], passes, rules={"manager": "new"}).run()
    assert not trace.is_faulty
    assert list_causes(trace, Cause.NOT_CACHED)[0] == (Cause.NOT_CACHED, requester, "module")


def test_devirt_names_the_pass_behind_each_repetition():
    trace = pmkit.run(RECORDED / "devirt-repeats.toml")
    causes = Cause.DEVIRTUALIZED, Cause.NOT_DEVIRTUALIZED, Cause.ITERATION_LIMIT
    assert list_causes(trace, *causes) == [
        (Cause.NOT_DEVIRTUALIZED, None, "(f)"),
        (Cause.DEVIRTUALIZED, "fold", "(g)"),
        (Cause.NOT_DEVIRTUALIZED, None, "(g)"),
        *[(Cause.DEVIRTUALIZED, "fold", "(h)")] * 2,
        (Cause.ITERATION_LIMIT, "fold", "(h)"),
    ]


@pytest.mark.parametrize(("limit", "run_count"), [("0", 1), ("010", 9), ("0xa", 11), ("99", 13)])
def test_the_limit_is_read_as_llvm_reads_an_integer(limit, run_count):
    passes = {"P": {"kind": "cgscc", "devirtualizes": True}}
    pipeline = Pipeline(f"cgscc(devirt<{limit}>(P))", passes, {"f": {"calls": ["*"] * 12}})
    assert pipeline.run().log().count("Running pass: P on") == run_count
    assert pmkit.loads(pipeline.to_toml()) == pipeline


@pytest.mark.parametrize("field", ["devirtualizes", "frees_machine_function"])
def test_a_machine_pass_cannot_have_the_fields_of_an_ir_pass(field):
    with pytest.raises(InputError, match=f"can set {field}"):
        Pipeline(["P"], {"P": {**MACHINE, field: True}})


@pytest.mark.parametrize("target", ["x86_64", "aarch64", "amdgcn", "spirv64"])
def test_a_back_end_runs_in_machine_function_adaptors(target):
    legacy = pmkit.load(f"llvm22/{target}/O2")
    trace = (ported := legacy.select_manager("new")).run()
    assert not trace.is_faulty
    runs = [e for e in trace if e.kind is Kind.RUN and e.subject.decl.machine]
    assert {event.unit.kind for event in runs} == {"machine-function"}
    assert trace.builds["machine-function-info"] == 1
    assert ported.select_manager("legacy") == legacy


def test_the_machine_flag_alone_keeps_a_function_pass():
    trace = Pipeline(["P"], {"P": {"machine": True}}).run("new")
    assert "Machine" not in trace.log()


def test_exported_cpp_reads_back_with_machine_kinds():
    text = to_cpp(pmkit.load(RECORDED / "machine-functions.toml"))
    assert "createFunctionToMachineFunctionPassAdaptor" in text
    sink = pmkit.loads(text)["Sink"]
    assert (sink.kind, sink.preserves_all_on) == ("machine-function", ("module", "function"))


def test_the_documented_examples_have_no_fault():
    page = (Path(__file__).parents[2] / "docs" / "machine-functions.md").read_text("utf-8")
    machine, devirt = map(pmkit.loads, re.findall(r"(?s)```toml\n(.*?)```", page))
    assert not pmkit.check(machine.with_function("g")).warnings
    assert devirt.run().log().count("Running pass: fold") == 3
