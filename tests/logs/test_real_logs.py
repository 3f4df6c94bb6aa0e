"""Logs from installed releases round-trip, and get the engine's explanations."""

from collections import Counter

import pytest

from pmkit import Cause, InputError, Kind, bundled
from pmkit.explain.faults import find_faults
from pmkit.explain.sentences import describe_event
from pmkit.sources import loads, read

LEVELS = ["Arguments", "Structure", "Executions", "Details"]
OPT = "opt-14", "-enable-new-pm=0", "-O2"


@pytest.mark.parametrize("level", LEVELS[1:])
@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "amdgcn-amd-amdhsa"])
@pytest.mark.parametrize("release", [14, 19, 22])
def test_llc_logs_round_trip(run_llc, strip_stamps, release, triple, level):
    text = run_llc(level, release, triple)
    trace = read(text)
    assert trace.from_log
    assert trace.log("Details") == strip_stamps(text)
    assert not any("not understood" in note for note in trace.notes)
    assert all(map(describe_event, trace))
    assert find_faults(trace) == []

    # The inferred pipeline has no fault, and has the schedule that LLVM printed.
    rerun = trace.pipeline.run()
    assert [f for f in find_faults(rerun) if f.severity == "error"] == []
    assert rerun.log("Structure") == run_llc("Structure", release, triple)


@pytest.mark.parametrize("level", LEVELS)
def test_details_log_prints_at_every_level(run_llc, strip_stamps, level):
    def count_lines(text):  # LLVM frees a pass's results in the order of their addresses.
        return Counter(text.splitlines())

    assert count_lines(read(run_llc("Details")).log(level)) == count_lines(
        strip_stamps(run_llc(level))
    )


def test_arguments_level_is_rejected(run_llc):
    with pytest.raises(InputError, match="-debug-pass=Structure"):
        read(run_llc("Arguments"))


@pytest.mark.parametrize("flag", ["-print-after-all", "-opt-bisect-limit=9", "-time-passes"])
def test_output_of_other_options_is_skipped(run_tool, flag):
    text = run_tool("llc-22", "-mtriple=x86_64-linux-gnu", "-debug-pass=Structure", flag)
    trace = read(text)
    assert text.startswith(trace.log())
    assert trace.log().endswith("Free MachineFunction\n")
    assert "not understood" in trace.notes[-1]


@pytest.mark.parametrize("release", [14, 19, 22])
def test_build_counts_match_the_log(run_llc, release):
    text = run_llc("Executions", release)
    trace = read(text)
    assert trace.builds["machinedomtree"] == text.count("Executing Pass 'MachineDominator Tree")
    assert all(life.freed for life in trace.lifetimes("machinedomtree"))


@pytest.mark.parametrize("release", [14, 19, 22])
def test_inferred_pipeline_reproduces_the_executions(run_llc, strip_stamps, release):
    text = run_llc("Executions", release)
    expected = strip_stamps(text).replace("'program.ll'", "'module'")

    def list_executions(log):
        return [line for line in log.splitlines() if "Executing Pass" in line]

    assert list_executions(loads(text).run().log()) == list_executions(expected)


def test_matching_bundled_pipeline_provides_the_causes(run_llc):
    trace = read(run_llc("Executions"))
    assert "llvm22/x86_64/O2" in trace.notes[0]
    engine = trace.pipeline.run()

    def count_events(source):
        kinds = Kind.RUN, Kind.FREE
        rows = (e for e in source[source.start :] if e.kind in kinds and e.subject.decl.analysis)
        return Counter((e.kind, e.cause, e.subject.id, e.by and e.by.id, e.unit) for e in rows)

    assert count_events(trace) == count_events(engine)
    assert Cause.UNKNOWN not in {event.cause for event in trace}


@pytest.mark.parametrize("release", [14, 22])
def test_invalidations_are_read_from_details_and_inferred_without(run_llc, release):
    def list_invalidations(level):
        trace = read(run_llc(level, release))
        return [e for e in trace[trace.start :] if e.kind is Kind.INVALIDATE]

    logged, inferred = list_invalidations("Details"), list_invalidations("Executions")
    run_text = run_llc("Details", release).partition("Pass Arguments")[2]
    assert len(logged) == run_text.count("is not preserving") > 0
    assert not any(event.inferred for event in logged)
    assert inferred
    assert all(event.inferred for event in inferred)
    if release == 22:
        expected = {(e.subject.name, e.by.name, e.unit) for e in logged}
        assert {(e.subject.name, e.by.name, e.unit) for e in inferred} <= expected


def test_every_stated_invalidation_is_in_the_log(run_llc):
    text = run_llc("Details", 19, "amdgcn-amd-amdhsa")  # One of its passes preserves less in 22.
    invalidations = [
        e for e in read(text) if e.cause is Cause.NOT_PRESERVED and e.subject.decl.analysis
    ]
    stated = {(e.by.name, e.subject.name) for e in invalidations if not e.inferred}
    assert stated
    assert [s for s in stated if "'{}' is not preserving '{}'".format(*s) not in text] == []


def test_structure_log_explains_recomputation(run_llc):
    trace = read(run_llc("Structure"))
    assert trace.start == len(trace)
    engine = bundled.load("llvm22/x86_64/O2").run()

    def list_invalidators(source):
        invalidations = (e for e in source[: source.start] if e.kind is Kind.INVALIDATE)
        return [e.by.name for e in invalidations if e.subject.key == "machinedomtree"]

    assert list_invalidators(trace) == list_invalidators(engine) != []
    assert any(event.inferred for event in trace if event.kind is Kind.INVALIDATE)
    assert trace.state(len(trace) // 2)


def test_logged_preserved_set_overrides_the_bundle():
    upstream = bundled.load("llvm22/x86_64/O2")
    fork = upstream.toggle("machine-sink", "preserves", "machinepostdomtree")
    assert fork != upstream
    trace = read(fork.run().log("Details"))
    assert not any("llvm22/x86_64" in note for note in trace.notes)
    is_preserved = "machinepostdomtree" in fork["machine-sink"].preserves
    assert ("machinepostdomtree" in trace.pipeline["machine-sink"].preserves) == is_preserved


@pytest.mark.parametrize("level", LEVELS[1:])
def test_opt_has_two_pipelines_and_prints_on_the_fly_managers_twice(run_tool, strip_stamps, level):
    text = run_tool(*OPT, f"-debug-pass={level}")
    trace = read(text)
    assert text.count("Pass Arguments") > len(trace.pipelines) == 2
    assert trace.log("Details") == strip_stamps(text)
    assert "largest, 2" in trace.notes[0]
    assert "Lower 'expect' Intrinsics" in {d.name for d in loads(text, pipeline=1).added}
    assert any(node.on_the_fly for node in trace.schedule.walk())
    first, second = (read(text, pipeline=number).log("Details") for number in (1, 2))
    assert first + second == strip_stamps(text)
    with pytest.raises(InputError, match="no pipeline 3"):
        read(text, pipeline=3)
