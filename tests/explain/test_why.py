import re

import pytest
from hypothesis import given, settings

from pmkit import InputError, Kind, Pipeline, load
from pmkit.api import why
from pmkit.explain.trace_index import TraceIndex, get_owner_unit
from pmkit.sources import read_source
from tests.explain.strategies import pipelines


def test_machine_dominator_tree_rebuilds_on_x86(command):
    status, stdout, _ = command("why", "llvm22/x86_64/O2", "machinedomtree")
    assert status == 0
    assert "is built 7 times." in stdout
    assert stdout.count("The previous result was invalidated by") == 6
    assert "addPreserved<MachineDominatorTreeWrapperPass>(); in 'Early Machine Loop" in stdout
    assert "(); in 'X86 cmov Conversion'" not in stdout
    assert command("why", "llvm22/x86_64/O2", "MachineDominator Tree Construction")[1] == stdout


def test_many_unit_groups_start_with_a_summary():
    passes = {key: {"requires": ["domtree"], "changes": [key, "both"]} for key in "PQ"}
    functions = {name: {} for name in ("P", "Q", "both", "neither")}
    pipeline = load("scenarios/tour").replace(pipeline=["P", "Q", "P"], passes=passes)
    _, summary, *_ = why(pipeline.replace(functions=functions).run("new"), "domtree").lines
    assert summary.text.endswith("caused by 'P' (twice) and 'Q' (twice).")


def test_equivalent_functions_are_described_once():
    tour = load("scenarios/tour")
    functions = {f"f{i}": {"loops": ["L"] * (i % 2)} for i in range(1000)}
    many_functions = tour.replace(functions={**functions, "odd": {"optnone": True}})
    answer = why(many_functions.run(), "domtree")
    assert "For function f0, and 999 equivalent functions:" in repr(answer)
    assert "For function odd:" in repr(answer)
    assert len(answer.lines) < 2 * len(why(tour, "domtree").lines)


@settings(max_examples=60)
@given(pipelines)
def test_units_in_a_group_have_the_events_of_the_first(pipeline):
    trace = pipeline.run()
    index = TraceIndex(trace)
    events = list(trace)[trace.start if index.has_run else 0 :]

    def get_signature(events):
        return [(e.kind, e.cause, e.subject.id, e.by) for e in events if e.kind is not Kind.SHARE]

    for key in trace.results:
        key_events = [event for event in events if event.subject.key == key]
        groups = index.group_units([key])
        units = {unit for group in groups for unit in group.units}
        assert units == set(map(get_owner_unit, key_events))
        for group in groups:
            assert all(trace[number] == event for number, event in group.steps)
            for unit in group.units:
                expected = get_signature(event for _, event in group.steps)
                assert get_signature(e for e in key_events if get_owner_unit(e) == unit) == expected


@settings(max_examples=60)
@given(pipelines)
def test_every_pass_and_step_has_an_answer(pipeline):
    trace = pipeline.run()
    for key in pipeline.passes:
        answer = why(trace, key)
        assert all(0 <= step < len(trace) for step in answer.steps)
        if (builds := trace.builds[key]) > 2:
            assert f"is built {builds} times" in answer.lines[0].text
    for step in range(0, len(trace), 1 + len(trace) // 30):
        first, *causes = why(trace, step).lines
        assert (first.text, first.step) == (trace.explain(step), step)
        assert all(line.step is None or line.step < step for line in causes)


@pytest.mark.parametrize("manager", ["legacy", "new"])
@pytest.mark.parametrize("entry_count", [1, 2])
def test_step_is_a_rerun_only_if_the_pass_has_run_on_the_same_unit(manager, entry_count):
    passes = {"L": {"kind": "loop", "preserves_all": True}, "F": {"preserves_all": True}}
    entries = ["L", "F"] * entry_count
    trace = Pipeline(entries, passes, {"f": {"loops": ["one", "two"]}}).run(manager)
    reruns = ["adds it again" in repr(why(trace, step)) for step in trace.find_builds("L")]
    assert reruns == [False, False, True, True][: 2 * entry_count]


@pytest.mark.parametrize("changes", [False, []])
def test_pass_that_changes_no_unit_may_preserve_everything(changes):
    assert "all() is right" in repr(why(Pipeline(["P"], {"P": {"changes": changes}}), "P"))


def test_analysis_group_is_described_through_its_implementations():
    answer = repr(why(load("scenarios/lost-after-module-pass"), "profile"))
    assert "For function f1, and 1 equivalent function:\n  'Profile Estimator' runs" in answer
    assert "gets its default, 'No Profile Information'" in answer
    assert "'Lower Set Jump' closed its manager" in answer


def test_pass_that_never_runs_has_a_reason():
    pipeline = Pipeline(["L"], {"L": {"kind": "loop"}, "A": {"analysis": True}})
    assert "has no loops" in repr(why(pipeline, "L"))
    assert "no pass in it requires it" in repr(why(pipeline, "A"))


def test_failed_schedule_is_described_up_to_the_fault(command):
    status, stdout, _ = command("why", "scenarios/transitive-not-preserved", "machine-dom")
    assert status == 1
    assert "is scheduled once" in stdout
    assert "LLVM crashes while scheduling" in stdout


def test_a_log_marks_what_is_inferred(data):
    answer = repr(why(read_source(data / "logs" / "structure.clean.txt"), "domtree"))
    assert "is scheduled twice" in answer
    assert re.search(r"module pass 'Dead Global Elimination'.*\(Inferred\.\)", answer)


def test_invalid_step_or_name_is_an_input_error(command):
    with pytest.raises(InputError, match="there is no step 9999"):
        why(load("scenarios/tour"), 9999)
    assert "did you mean 'domtree'" in command("why", "scenarios/tour", "domtre")[2]
    for arguments in [["domtre"], [], ["domtree", "--step", "1"]]:
        assert command("why", "scenarios/tour", *arguments)[:2] == (2, "")
    assert command("why", "scenarios/tour", "--step", "0")[1].endswith("[step 0]\n")
