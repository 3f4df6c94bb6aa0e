"""A legacy log's causes are facts only where they follow from the log."""

import re
from itertools import islice

import pytest

from pmkit import Cause, Kind, Pipeline, check, fix, loads, read, run, why
from pmkit.readers import document
from tests.legacy_readback import iter_errors
from tests.logs.paste_formats import PASTE_FORMATS
from tests.readback import iter_cases


@pytest.mark.parametrize("level", ["Structure", "Executions", "Details"])
def test_facts_and_counts_equal_the_engine(llvm, level):
    for seed, trace, log in islice(iter_cases("legacy", llvm(22), level=level), 15):
        assert [*iter_errors(trace, read(log))] == [], seed


def test_referee_detects_a_wrong_cause_and_a_wrong_count():
    passes = {"p": {"requires": ["domtree"], "preserves": ["domtree"]}, "q": {}}
    pipeline = Pipeline(["p", "q", "p"], passes, {"f": {}})
    trace = read(pipeline.run().log("Details"))
    assert [*iter_errors(pipeline.run(), trace)] == []
    assert "wrong fact" in "".join(iter_errors(pipeline.edit("p", preserves=[]).run(), trace))
    assert "wrong builds" in next(iter_errors(pipeline.replace(functions={"g": {}}).run(), trace))


def test_requirement_is_inferred_because_an_explicit_add_gives_the_same_log():
    passes, functions = {"p": {"requires": ["domtree"]}}, {"f": {}}
    logs = {
        Pipeline(keys, passes, functions).run().log("Details") for keys in (["p"], ["domtree", "p"])
    }
    (log,) = logs
    runs = {e.subject.key: e for e in read(log) if e.kind is Kind.RUN}
    assert (runs["domtree"].cause, runs["domtree"].inferred) == (Cause.REQUIRED, True)
    assert (runs["p"].cause, runs["p"].inferred) == (Cause.ADDED, False)


@pytest.mark.parametrize(
    ("between", "level", "expected"),
    [
        (["a", "b"], "Details", "by 'b', which does not preserve it. ["),
        (["a", "b"], "Structure", "either 'a' does not preserve it, or 'b' does not preserve it"),
        (["b"], "Structure", "by 'b', which does not preserve it. ["),
    ],
)
def test_invalidation_is_a_fact_or_has_candidates(between, level, expected):
    passes = {"a": {"preserves": ["domtree"]}, "b": {}}
    log = Pipeline(["domtree", *between, "domtree"], passes, {"f": {}}).run().log(level)
    assert expected in repr(why(read(log), "domtree"))


def test_abbreviated_structure_has_no_invalidation_as_a_fact():
    passes = {"a": {"preserves": ["domtree"]}, "b": {}}
    log = Pipeline(["domtree", "a", "b", "domtree"], passes, {"f": {}}).run().log("Structure")
    invalidations = [e for e in read(log.replace("      b\n", "")) if e.kind is Kind.INVALIDATE]
    assert invalidations
    assert all(event.inferred for event in invalidations)


def test_free_after_a_loop_deletion_does_not_show_a_last_user():
    passes = {"a": {"kind": "loop", "deletes": ["l"]}, "b": {"kind": "loop", "requires": ["a"]}}
    engine = Pipeline(["b"], passes, {"f": {"loops": ["l"]}}).run()
    assert [*iter_errors(engine, read(engine.log("Details")))] == []


def test_module_pass_ends_the_function_manager(data):
    answer = repr(why(data / "faults" / "module-boundary.log", "domtree"))
    assert "the module pass 'Rename Globals' closed its manager" in answer
    assert "invalidated" not in answer


def test_on_the_fly_manager_has_its_own_immutable_pass(data):
    assert "its own copy" in check(data / "faults" / "on-the-fly-copy.log").text(True)


def test_fix_and_check_agree_on_the_inferred_pipeline(data):
    result = fix(data / "faults" / "fix-adds-error.log")
    assert result.sound
    assert check(loads(result.pipeline.to_toml())).errors == []


def test_unnamed_loops_and_sccs_are_distinct_units():
    passes = {"l": {"kind": "loop", "analysis": True}, "c": {"kind": "cgscc", "analysis": True}}
    functions = {name: {"loops": ["%1", "%2", "%3"]} for name in "fg"}
    engine = Pipeline(["l", "c"], passes, functions).run()
    trace = read(engine.log())
    for key in passes:
        units = [trace[step].of for step in trace.find_builds(key)]
        assert len({*units}) == len(units) == len(engine.find_builds(key))
    assert trace.pipeline.run().log() == engine.log()


@pytest.mark.parametrize("paste_format", ["windows", "mail", "double spaced"])
def test_steps_have_their_line_numbers(paste_format, monkeypatch):
    passes = {"p": {"requires": ["loops"]}, "l": {"kind": "loop"}}
    functions = {f"f{n}": {"loops": [f"loop{n}"] * (n % 2)} for n in range(6)}
    log = Pipeline(["p", "l", "p"], passes, functions).run().log("Details")
    text = PASTE_FORMATS[paste_format](
        re.sub(r"(?m)^(?= +\w+ \w+ ')", "[2027-01-04 1:00] 0x1", log)
    )
    monkeypatch.setattr(document, "CHUNK_BYTES", 1500)
    trace, lines = read(text), text.splitlines()
    verbs = {Kind.PLACE: "", Kind.RUN: "Executing Pass '", Kind.FREE: "Freeing Pass '"}
    for step, event in enumerate(trace):
        if event.kind in verbs:
            line, *following = lines[trace.get_line_number(step) - 1 :][:2]
            assert f"{verbs[event.kind]}{event.subject.name.split()[0]}" in line
            assert event.kind is Kind.PLACE or f"'{event.unit.name}'" in "".join([line, *following])


def test_repeated_function_without_events_has_no_mark():
    lines = [f"      Freeing Pass 'A' on Function '{name}'...\n" for name in "fg"]
    trace = read("".join([*lines, "   Executing Pass 'B' on Module 'm'...\n"]))
    numbers = [trace.get_line_number(step) for step in range(trace.start, len(trace))]
    assert numbers[-1] == 3


def test_separated_runs_keep_their_line_numbers(data):
    trace = run(path := data / "faults" / "interleaved-threads.log", pipeline=2)
    numbers = map(trace.get_line_number, trace.find_builds("domtree"))
    assert [path.read_text().splitlines()[n - 1][-10:] for n in numbers] == ["'right'..."] * 2
