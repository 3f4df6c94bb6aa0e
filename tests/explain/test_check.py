import json
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings

from pmkit import Kind, Pipeline, bundled, load
from pmkit.api import check
from pmkit.explain import findings
from pmkit.explain.faults import find_faults
from pmkit.explain.trace_index import TraceIndex
from pmkit.model.preservation import get_preservation
from pmkit.sources import read_source
from tests.explain.strategies import pipelines

EXPECTED_BY_CASE = {
    "barrier-forces-rerun": (0, "recomputed"),
    "loop-pass-frees-module-analysis": (1, "used-after-free"),
    "lost-after-module-pass": (0, "default-implementation"),
    "module-analysis-not-preserved": (0, "stale-result"),
    "nested-managers": (0, "manager-split"),
    "on-the-fly-isolation": (0, "default-implementation"),
    "preserved-but-rerun": (0, "recomputed"),
    "requirement-invalidates-requirement": (1, "unable-to-schedule"),
    "scheduler-never-ends": (1, "never-schedules"),
    "transitive-not-preserved": (1, "transitive-not-preserved"),
}


@pytest.mark.parametrize("name", EXPECTED_BY_CASE)
def test_recorded_case_has_expected_status_and_code(name, command, data):
    path = data / "cases" / f"{name}.toml"
    status, stdout, stderr = command("check", path, "--json")
    first_finding = json.loads(stdout)["findings"][0]
    assert (status, first_finding["code"], stderr) == (*EXPECTED_BY_CASE[name], "")
    assert first_finding["passes"]
    assert set(first_finding["passes"]) <= load(path).declared.keys()
    assert first_finding["severity"] == "note" or first_finding["fixes"][0]["summary"]


def test_real_pipelines_have_no_error_and_two_latent_faults():
    latent_faults = {}
    for name in (name for name in bundled.names() if name.startswith("llvm")):
        trace = load(name).run()
        assert [fault for fault in find_faults(trace) if fault.severity == "error"] == [], name
        if name.startswith("llvm22") and name.endswith("O2") and trace.pipeline.is_legacy:
            warnings = findings.find_unpreserved_transitive(TraceIndex(trace))
            latent_faults[name] = {warning.passes for warning in warnings}
    expand, reduce = ("expand-ir-insts", "aa", "basic-aa"), ("loop-reduce", "memoryssa", "aa")
    assert len(latent_faults) == 23
    assert all(faults - {reduce} == {expand} for faults in latent_faults.values())
    assert sum(reduce in faults for faults in latent_faults.values()) == 4


def test_report_is_truncated_without_all_option(command):
    status, short_report, _ = command("check", "llvm22/amdgcn/O2")
    full_report = command("check", "llvm22/amdgcn/O2", "--all")[1]
    assert status == 0
    assert short_report.count("\n") < 70 < full_report.count("\n")
    assert "not shown" in short_report
    assert "not shown" not in full_report
    assert "- AU.addPreserved<AAResultsWrapperPass>();" in short_report


@settings(max_examples=25)
@given(pipelines)
def test_fixes_add_no_error_and_are_sorted_by_risk(pipeline):
    report = check(pipeline)
    assert check(pipeline, fixes=False).codes == report.codes
    original_errors = {finding.message for finding in report.errors}
    for finding in report:
        assert [fix.safe for fix in finding.fixes] == sorted(f.safe for f in finding.fixes)[::-1]
        for fix in finding.fixes:
            errors = [f for f in find_faults(fix.pipeline.run()) if f.severity == "error"]
            assert finding.message not in [error.message for error in errors]
            assert all(e.message in original_errors or e.code == "not-executed" for e in errors)


@settings(max_examples=80)
@given(pipelines)
def test_removing_needless_declarations_changes_no_event(pipeline):
    reduced = pipeline
    for key, decl in pipeline.passes.items():
        if not any(entry.key == key and entry.overrides for entry in pipeline.entries):
            for field, analysis, _ in findings.iter_needless_usage(pipeline, decl):
                reduced = reduced.toggle(key, field, analysis)
    ignored_kinds = Kind.SHARE, Kind.FAULT
    before, after = (
        Counter(repr(event) for event in variant.run() if event.kind not in ignored_kinds)
        for variant in (pipeline, reduced)
    )
    assert before == after


@pytest.mark.parametrize(
    ("manager", "declaration"),
    [
        *product(["legacy", "new"], [{"preserves": ["A"]}, {"preserves_cfg": True}]),
        *product(["legacy", "new"], [{"preserves_all": True}]),
        ("new", {"preserves_all_on": ["function"]}),
        ("new", {"preserves_all": True, "preserves_cfg": True, "preserves_all_on": ["function"]}),
    ],
)
def test_false_claim_is_reported_and_fixed_for_every_declaration(manager, declaration):
    analysis = {"analysis": True, "cfg_only": True}
    passes = {"A": analysis, "P": {"requires": ["A"], "breaks": ["A"], **declaration}}
    (finding,) = check(Pipeline(["P"], passes, rules={"manager": manager})).warnings
    assert (finding.code, finding.passes) == ("false-claim", ("P", "A"))
    fixed = finding.fixes[0].pipeline
    assert not get_preservation(fixed, fixed["P"], "A")
    assert not check(fixed).warnings


def test_removing_a_listed_preserve_does_not_expand_a_remaining_set():
    usage = {"requires": ["A", "domtree"], "preserves": ["A"], "preserves_cfg": True}
    usage |= {"breaks": ["A"]}
    pipeline = Pipeline(["P"], {"A": {"analysis": True}, "P": usage}, rules={"manager": "new"})
    assert check(pipeline).warnings[0].fixes[0].code == ["- PA.preserve<A>();"]


@pytest.mark.parametrize("name", ["structure.clean", "executions.mail"])
def test_log_has_only_notes_and_no_fixes(name, data, command):
    path = data / "logs" / f"{name}.txt"
    assert all(f.severity == "note" and not f.fixes for f in check(read_source(path)))
    assert command("check", path)[0] == 0
    assert command("savings", path)[0] == 0
    status, _, stderr = command("fix", path)
    assert status == 0
    assert "infers from the log" in stderr


def test_invalid_file_does_not_stop_checking_a_directory(command, tmp_path):
    (tmp_path / "nested").mkdir()
    (tmp_path / ".ipynb_checkpoints").mkdir()
    (tmp_path / ".ipynb_checkpoints" / "old.toml").write_text("?")
    (tmp_path / "a.toml").write_text('pipeline = ["typo"]')
    load("scenarios/transitive-not-preserved").save(tmp_path / "b.json")
    load("scenarios/tour").save(tmp_path / "nested" / "c.toml")
    status, stdout, stderr = command("check", tmp_path)
    assert status == 2
    assert "a.toml:1" in stderr
    assert "[transitive-not-preserved]" in stdout
    assert stdout.endswith("3 sources: 1 sound, 1 faulty, 1 not checked.\n")
    sources = json.loads(command("check", tmp_path, "--json")[1])["sources"]
    assert ["error" in source for source in sources] == [True, False, False]
    assert command("check", tmp_path / "b.json", "scenarios/tour")[0] == 1
    assert command("check", tmp_path / "nested")[0] == 0
    (tmp_path / "empty").mkdir()
    assert command("check", tmp_path / "empty")[0] == 2
