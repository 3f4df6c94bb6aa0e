"""Logs of -debug-pass-manager."""

import re
import shutil
import subprocess
from collections import Counter

import pytest

from pmkit import Cause, Kind, Pipeline, bundled, load
from pmkit.explain.sentences import describe_event
from pmkit.sources import read, run
from tests.logs.paste_formats import PASTE_FORMATS, snapshot_trace
from tests.readback import Score

BUNDLED_LOG = "llvm22/opt/default-O2"


def strip_counts(text):
    return re.sub(r" \(\d+ instructions?\)", "", text)


def list_invalidations(trace):
    return [event for event in trace if event.kind is Kind.INVALIDATE]


@pytest.mark.parametrize("option", ["-debug-pass-manager", "-debug-pass-manager=verbose"])
@pytest.mark.parametrize("release", [14, 19, 22])
def test_real_logs_round_trip_without_instruction_counts(run_tool, release, option):
    text = run_tool(f"opt-{release}", "-passes=default<O2>", option)
    trace = read(text)
    assert trace.log() == strip_counts(text)
    assert all(map(describe_event, trace))
    assert trace.builds["domtree"] == text.count("Running analysis: DominatorTreeAnalysis")
    assert len(list_invalidations(trace)) == text.count("Invalidating analysis")
    assert all(event.by for event in list_invalidations(trace))
    assert {event.unit.function for event in trace if event.unit.kind == "loop"} >= {"sum"}
    assert trace.pipeline.rules.manager == "new"
    assert not trace.pipeline.run().is_faulty


def test_nesting_and_invalidating_passes_are_inferred(log_directory):
    trace = run(log_directory / "new-manager.with-pass-output.txt")
    assert trace.pipeline.to_passes() == (
        "function(PromotePass,LoopPrinterPass,loop-mssa(LICMPass),SimplifyCFGPass),"
        "GlobalDCEPass,VerifierPass"
    )
    assert "8, 18-20" in trace.notes[-1]
    sq_lifetime, sum_lifetime = trace.lifetimes("DominatorTreeAnalysis")
    assert trace[sum_lifetime.invalidated].by.name == "SimplifyCFGPass"
    # This result has no line: it is freed when the proxy is invalidated.
    freed = trace[sq_lifetime.freed]
    assert (freed.cause, freed.by.name, freed.evidence) == ("proxy_lost", "GlobalDCEPass", "logged")


def test_proxy_names_from_a_gcc_build_are_recognized(log_directory):
    trace = run(log_directory / "new-manager.built-by-gcc.txt")
    assert {"function-proxy", "cgscc-proxy", "loop-proxy"} <= trace.builds.keys()
    assert {key for key in trace.builds if "Proxy" in key} == set()
    free_events = [trace[life.freed] for life in trace.lifetimes("domtree")]
    assert (free_events[-1].cause, free_events[-1].by.name) == (
        Cause.PROXY_LOST,
        "InvalidateAllAnalysesPass",
    )


def test_events_match_the_engine():
    passes = {
        "a": {"analysis": True, "requires": ["domtree"]},
        "p": {"requires": ["scalar-evolution"], "preserves_cfg": True},
        "q": {"requires": ["loops"]},
        "l": {"kind": "loop", "changes": False},
        "m": {"kind": "module"},
    }
    program = {"f": {"loops": ["x", "y"]}, "g": {"loops": ["z"]}}
    engine = Pipeline("function(p,loop(l),q,p),m,function(q,p)", passes, program).run()
    trace = read(engine.log())
    assert trace.log() == engine.log()

    def count_events(events):
        rows = (e for e in events if e.of and e.kind in (Kind.RUN, Kind.INVALIDATE, Kind.FREE))
        return Counter((e.kind, e.subject.key, e.of) for e in rows)

    assert count_events(trace) == count_events(engine)
    (score := Score()).compare_traces(engine, trace, "")
    assert score.errors == []


@pytest.mark.parametrize("paste_format", PASTE_FORMATS)
def test_pasted_log_equals_the_original(paste_format):
    clean = bundled.LOGS[BUNDLED_LOG].read_text()
    pasted = read(PASTE_FORMATS[paste_format](clean))
    assert pasted.log().splitlines() == strip_counts(clean).splitlines()
    assert snapshot_trace(pasted) == snapshot_trace(run(BUNDLED_LOG))


def get_nesting(manager):
    return [get_nesting(node) if node.manages else node.name for node in manager.children]


@pytest.mark.parametrize("preprocess", [str, strip_counts])
def test_loop_names_of_releases_16_to_18_are_recognized(preprocess):
    text = bundled.LOGS[BUNDLED_LOG].read_text()
    old_format = re.sub(r"loop %(\S+) in function \w+", r"\1", text)
    assert old_format != text
    assert [e.unit for e in read(preprocess(old_format))] == [e.unit for e in read(text)]


@pytest.mark.parametrize("release", [14, 19, 22])
def test_unnamed_loops_share_their_passes(run_tool, release):
    passes = "-passes=function(loop-mssa(licm,loop-rotate,licm,indvars),loop(loop-deletion))"
    text = run_tool(f"opt-{release}", passes, "-debug-pass-manager", program="unnamed.ll")
    ((*_, first, _, _, second),) = (
        n for n in get_nesting(read(text).schedule.root) if type(n) is list
    )
    assert first == ["LICMPass", "LoopRotatePass", "LICMPass", "IndVarSimplifyPass"]
    assert second == ["LoopDeletionPass"]


def test_function_adaptor_after_the_last_scc_belongs_to_the_module(run_tool):
    passes = "-passes=cgscc(function-attrs),function(sroa)"
    text = run_tool("opt-22", passes, "-debug-pass-manager", program="unnamed.ll")
    trace = read(text)
    assert trace.log() == strip_counts(text)
    assert get_nesting(trace.schedule.root)[:2] == [["PostOrderFunctionAttrsPass"], ["SROAPass"]]


def test_two_runs_are_two_pipelines(run_tool):
    first, second = (run_tool("opt-22", f"-O{n}", "-debug-pass-manager") for n in (0, 2))
    assert read(first + second).log() == strip_counts(first + second)
    assert "largest, 2" in read(first + second).notes[0]
    assert snapshot_trace(read(first + second, pipeline=1)) == snapshot_trace(read(first))
    assert snapshot_trace(read(first + second, pipeline=2)) == snapshot_trace(read(second))


def test_missing_units_of_filecheck_lines_are_inferred(run_tool):
    passes = "-passes=globaldce,function(sroa,loop-mssa(licm),simplifycfg),globalopt"
    text = run_tool("opt-22", passes, "-debug-pass-manager").replace("llvm::", "")
    text = re.sub(r".* on id\b.*\n", "", text)
    trace = read(re.sub(r"(?m)^(.*?) on .*", r"; CHECK-NEXT: \1", text))
    assert get_nesting(trace.schedule.root) == get_nesting(read(text).schedule.root)
    assert trace.builds == read(text).builds
    assert "name no unit" in trace.notes[-1]


def test_eager_invalidation_is_attributed_to_the_adaptor():
    first = next(e for e in list_invalidations(run(BUNDLED_LOG)) if e.subject.key == "domtree")
    assert (first.cause, first.inferred) == (Cause.EAGER, False)  # EarlyCSE preserves the CFG.


@pytest.mark.parametrize("start", range(7, 400, 49))
def test_any_excerpt_is_readable(start):
    excerpt = "".join(bundled.LOGS[BUNDLED_LOG].read_text().splitlines(keepends=True)[start:][:120])
    trace = read(excerpt)
    assert trace.log() == strip_counts(excerpt)
    assert len(list_invalidations(trace)) == excerpt.count("Invalidating analysis")
    assert all(map(describe_event, trace))


def test_bisect_skip_has_its_cause(run_tool):
    text = run_tool("opt-22", "-passes=instcombine", "-debug-pass-manager", "-opt-bisect-limit=1")
    (skip,) = (event for event in read(text) if event.kind is Kind.SKIP)
    assert (skip.subject.name, skip.unit.name, skip.cause) == (
        "InstCombinePass",
        "id",
        Cause.BISECT,
    )


def test_bundled_log_is_reproducible(tmp_path, report_missing_tool):
    if not (shutil.which("clang-22") and shutil.which("opt-22")):
        report_missing_tool("clang-22 or opt-22 is not installed")
    log = bundled.LOGS[BUNDLED_LOG]
    source = log.with_suffix(".c")
    shutil.copy(source, tmp_path)
    command = "\n".join(re.findall(r"(?m)^//  (.*)", source.read_text()))
    subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True)
    assert (tmp_path / log.name).read_text() == log.read_text()
    assert load(BUNDLED_LOG) == run(BUNDLED_LOG).pipeline
