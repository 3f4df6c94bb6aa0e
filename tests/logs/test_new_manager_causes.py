"""Causes and units in logs of -debug-pass-manager: a guess is never stated as a fact."""

import re
from itertools import islice

import pytest

from pmkit import Cause, Evidence, Kind, Pipeline, bundled, check, loads, read, run, why
from pmkit.explain.sentences import describe_event
from pmkit.model.names import shorten_name
from tests.readback import Score, iter_cases, score_cases


@pytest.fixture
def read_fault(data):
    return lambda name: run(data / "faults" / name)


def list_events(trace, kind, name):
    key = trace.pipeline[name].key
    return [event for event in trace if event.kind is kind and event.subject.key == key]


def list_candidates(event):
    return [(c.cause, c.by.manages or shorten_name(c.by.name)) for c in event.candidates]


def test_facts_and_candidates_agree_with_the_engine(llvm):
    score = score_cases(islice(iter_cases("new", llvm(22)), 40))
    assert score.errors == []
    assert score.facts.total() > 0.7 * score.totals.total()


@pytest.mark.parametrize("seed", [751, 862, 919, 1197, 1709, 1865, 4245, 5482])
def test_seeds_that_once_disagreed(llvm, seed):
    assert score_cases(islice(iter_cases("new", llvm(22), seed), 1)).errors == []


def test_referee_detects_a_wrong_cause_and_a_wrong_count():
    passes = {"p": {"requires": ["domtree"]}, "q": {"requires": ["domtree"], "changes": False}}
    expected = Pipeline("function(p,q)", passes, {"f": {}, "g": {}}).run()
    score = Score()
    score.compare_traces(expected, read(expected.log().replace(": p on", ": r on")), "renamed")
    assert any("wrong fact" in error for error in score.errors)
    score.compare_traces(expected, read(expected.log().rpartition("Running analysis")[0]), "cut")
    assert any("too few builds" in error for error in score.errors)


def test_adaptor_applies_an_earlier_abandon(read_fault):
    (event,) = list_events(read_fault("abandon-at-adaptor-end.log"), Kind.INVALIDATE, "domtree")
    assert list_candidates(event) == [("abandoned", "invalidate<domtree>"), ("eager", "function")]
    assert "'invalidate<domtree>' abandons it and the function adaptor" in describe_event(event)


def test_eager_adaptor_is_the_only_cause_after_a_no_op(read_fault):
    (event,) = list_events(read_fault("eager-adaptor.log"), Kind.INVALIDATE, "domtree")
    assert (event.cause, event.evidence) == (Cause.EAGER, Evidence.LOGGED)


def test_eager_adaptor_is_a_candidate_after_an_unknown_pass(data):
    text = (data / "faults" / "eager-adaptor.log").read_text().replace("NoOpFunctionPass", "MyPass")
    (event,) = list_events(read(text), Kind.INVALIDATE, "domtree")
    assert event.inferred
    assert list_candidates(event) == [("not_preserved", "MyPass"), ("eager", "function")]


def test_invalidated_dependency_is_the_cause(read_fault):
    trace = read_fault("transitive-invalidation.log")
    (event,) = list_events(trace, Kind.INVALIDATE, "scalar-evolution")
    assert describe_event(event) == (
        "'ScalarEvolutionAnalysis' is invalidated, because it depends on 'LoopAnalysis', "
        "which 'invalidate<loops>' invalidates."
    )


def test_nothing_is_said_of_a_pass_that_ran_while_the_result_was_not_cached(read_fault):
    trace = read_fault("false-not-preserved.log")
    (event,) = list_events(trace, Kind.INVALIDATE, "scalar-evolution")
    assert (event.cause, event.by.name) == (Cause.NOT_PRESERVED, "DCEPass")
    assert "LCSSAPass" not in check(trace).text(everything=True)


def test_unnamed_loops_are_distinct_units(read_fault):
    builds = list_events(read_fault("unnamed-loops.log"), Kind.RUN, "IVUsersAnalysis")
    assert len({event.of for event in builds}) == len(builds) == 3


@pytest.mark.parametrize("pattern", ["", "<{{.*}}>"])
def test_truncated_proxy_names_do_not_split_a_pipeline(data, pattern):
    text = (data / "faults" / "filecheck-two-proxies.ll").read_text()
    trace = read(text.replace("ManagerProxy", f"ManagerProxy{pattern}"))
    assert (len(trace.pipelines), trace.builds["domtree"]) == (1, 1)


def test_machine_functions_are_units(read_fault):
    trace = read_fault("machine-function-as-loop.log")
    builds = list_events(trace, Kind.RUN, "MachineDominatorTreeAnalysis")
    assert [str(event.of) for event in builds] == [
        "machine function first",
        "machine function second",
    ]
    assert trace.pipeline["MachineCSEPass"].kind == "machine-function"
    assert "built twice" in repr(why(trace, "MachineDominatorTreeAnalysis"))


def test_log_of_llc_has_machine_functions_and_a_runnable_pipeline(run_tool):
    flags = "-enable-new-pm", "-O2", "-mtriple=x86_64-linux-gnu", "-debug-pass-manager"
    trace = read(text := run_tool("llc-22", *flags))
    builds = list_events(trace, Kind.RUN, "MachineDominatorTreeAnalysis")
    assert {event.of.kind for event in builds} == {"machine-function"}
    assert len(builds) == text.count("Running analysis: MachineDominatorTreeAnalysis")
    assert {event.of.kind for event in list_events(trace, Kind.RUN, "domtree")} == {"function"}
    frees = list_events(trace, Kind.FREE, "MachineFunctionAnalysis")
    assert len(frees) == text.count("Running pass: FreeMachineFunctionPass") > 0
    assert {event.cause for event in frees} == {Cause.MACHINE_FREED}
    assert loads(trace.pipeline.to_toml()) == trace.pipeline
    assert not trace.pipeline.run().is_faulty


@pytest.mark.parametrize("manager", ["legacy", "new"])
def test_machine_function_kind_runs_under_both_managers(manager):
    kind = {"kind": "machine-function"}
    passes = {"a": {**kind, "analysis": True}, "p": {**kind, "requires": ["a"]}}
    assert Pipeline(["p", "p"], passes, {"f": {}, "g": {}}).run(manager).builds["a"] == 4


def test_line_numbers_point_at_the_lines_of_the_events():
    lines = ["$ opt -O2", *bundled.LOGS["llvm22/opt/default-O2"].read_text().splitlines()]
    trace = read("\n".join(lines))
    for step, event in enumerate(trace):
        line = lines[trace.get_line_number(step) - 1]
        if event.kind in (Kind.RUN, Kind.INVALIDATE) and not event.subject.manages:
            assert re.match(rf"\w+ \w+: {re.escape(event.subject.name)} on ", line)
            assert event.unit.kind == "module" or event.unit.name in line


def test_equivalent_functions_share_their_events():
    def count_distinct_events(function_count):
        functions = {f"f{index}": {} for index in range(function_count)}
        log = Pipeline("function(p,p)", {"p": {"requires": ["loops"]}}, functions).run().log()
        return len([*read(log).iter_distinct()])

    assert count_distinct_events(50) == count_distinct_events(5)
