"""The catalog of LLVM's passes, and the pipelines and advice that come from it."""

import json
import re
import subprocess

import pytest

import pmkit
from pmkit import bundled
from pmkit.llvm.catalog.corpus import DIRECTORY, X86, Corpus
from pmkit.llvm.catalog.regenerate import add_usage, measure_legacy_passes
from pmkit.llvm.confirm import normalize_log
from pmkit.model import catalog
from pmkit.model.measurements import count_intact_runs, is_refuted
from tests.catalog_accuracy import TOLERANCE, compare_builds

BACK_ENDS = [name for name in bundled.CAPTURED if name.startswith("llvm22") and "O2" in name]


def list_lines(source):
    return {(saving.key, saving.analysis): saving for saving in pmkit.savings(source)}


def test_every_pass_has_a_class_and_a_valid_declaration():
    rows = [row for row in catalog.get_registrations_by_key().values() if not row.expansions]
    assert len(rows) > 500 and all(row.class_name for row in rows)
    for row in rows:
        for parameter in row.usage or [""]:
            pipeline = pmkit.Pipeline(row.format_text(parameter))
            assert row.class_name in pipeline.added[0].name


@pytest.mark.parametrize(
    "text",
    [
        "function(sroa,gvn)",
        "function(mem2reg,early-cse<memssa>,loop-mssa(licm))",
        *(f"default<O{level}>" for level in "0123sz"),
    ],
)
def test_default_passes_are_known_and_fault_free(text):
    trace = pmkit.read(text)
    report = pmkit.check(trace, fixes=False)
    assert not trace.notes and not report.errors and not report.warnings
    assert pmkit.loads(trace.pipeline.to_toml()) == trace.pipeline


def test_parameters_select_the_usage():
    plain, with_mssa = pmkit.loads("early-cse,early-cse<memssa>").added
    assert "memoryssa" not in plain.required
    assert "memoryssa" in with_mssa.required and "memoryssa" in with_mssa.preserves


def test_log_equals_opts(llvm, data):
    path, text = (
        data / "catalog/loop.ll",
        "function(mem2reg,early-cse<memssa>,loop-mssa(licm),simplifycfg,gvn)",
    )
    options = [f"-passes={text}", "-debug-pass-manager", "-disable-verify", "-disable-output"]
    log = subprocess.run(
        [llvm(22).find_tool("opt"), *options, path], capture_output=True, text=True
    )
    expected = re.sub(r" \(\d+ instructions?\)", "", log.stderr)
    assert normalize_log(pmkit.loads(text).with_program(path).run().log()) == normalize_log(
        expected
    )


def test_conditional_requests():
    def count_builds(text, key, **functions):
        return pmkit.loads(text).replace(functions=functions).run().builds[key]

    assert count_builds("loop-vectorize", "scalar-evolution", f={}, g={"loops": ["l"]}) == 1
    program = {"leaf": {}, "caller": {"calls": ["leaf"]}, "unrelated": {}}
    assert count_builds("cgscc(inline)", "block-freq", **program) == 2
    assert count_builds("globalopt", "block-freq", **program) == 0
    assert count_builds("globalopt", "block-freq", **program | {"leaf": {"internal": True}}) == 1
    with pytest.raises(pmkit.InputError, match="did you mean 'loops'"):
        pmkit.Pass("p", conditions=["domtree if loop"])


@pytest.mark.parametrize(("adaptor", "expected"), [("loop", 2), ("loop-mssa", 1)])
def test_loop_pass_updates_memoryssa_only_under_loop_mssa(adaptor, expected):
    trace = pmkit.read(f"require<memoryssa>,{adaptor}(loop-rotate),require<memoryssa>")
    assert trace.builds["memoryssa"] == expected


def test_loop_mssa_fails_only_where_opt_does():
    assert pmkit.read("loop-mssa(loop-unroll-full)").is_faulty
    passes = "loop-idiom,indvars,loop-deletion,loop-rotate,loop-reduce,simple-loop-unswitch"
    assert not pmkit.read(f"loop-mssa({passes})").is_faulty


def test_inliner_invalidates_only_the_functions_that_it_changes():
    text = "function(require<domtree>),cgscc(inline),function(require<domtree>)"
    pipeline = pmkit.loads(text).replace(functions={"f": {}, "g": {}})
    assert pipeline.edit("inline", changes=["f"]).run().builds["domtree"] == 3


def test_added_pass_joins_the_surrounding_adaptors():
    pipeline = pmkit.loads("cgscc(devirt<4>(inline,function<eager-inv>(sroa,loop(indvars),gvn)))")
    edited = pipeline.add_llvm_pass("early-cse<memssa>", at=2).add_llvm_pass("licm")
    inner = "sroa,early-cse<memssa>,loop(indvars),gvn,loop-mssa(licm)"
    assert edited.to_passes() == f"cgscc(devirt<4>(inline,function<eager-inv>({inner})))"
    assert not edited.run().is_faulty


def test_claim_of_a_broken_analysis_is_reported():
    pipeline = pmkit.loads("function(sroa,simplifycfg,gvn)")
    assert ("simplifycfg", "domtree") not in list_lines(pipeline)
    assert pmkit.check(pipeline.toggle("simplifycfg", "preserves", "domtree")).errors


@pytest.mark.parametrize(
    ("source", "key"), [("simplifycfg", "simplifycfg"), ("llvm22/x86_64/O2", "mergeicmps")]
)
def test_real_pass_without_a_change_breaks_nothing(source, key):
    pipeline = bundled.load(source) if "/" in source else pmkit.loads(source)
    assert pipeline[key].breaks and not pipeline.edit(key, changes=False).run().is_faulty


def test_x86_savings_have_no_refuted_line():
    pipeline = bundled.load("llvm22/x86_64/O2")
    assert "machinedomtree" in pipeline["x86-cmov-conversion"].breaks
    assert "loops" in pipeline["mergeicmps"].breaks
    assert "domtree" in pipeline["codegenprepare"].breaks
    lines = list_lines(pipeline)
    refuted = {"x86-cmov-conversion", "mergeicmps", "codegenprepare", "branch-folder"}
    assert refuted.isdisjoint(key for key, _ in lines)
    # MachineLICM splits edges, and updates the dominator tree but no block frequency.
    assert lines["machinelicm", "machinedomtree"].evidence == "measured"
    assert ("machinelicm", "machine-block-freq") not in lines
    assert "cmov Conversion'.\n    + AU" not in repr(pmkit.check(pipeline))


def test_register_allocator_gets_no_line_for_results_that_it_outdates():
    lines = list_lines("llvm22/amdgcn/O0") | list_lines("llvm22/amdgcn/O2")
    assert lines and {"slotindexes", "virtregmap", "livestacks"}.isdisjoint(key for _, key in lines)


def test_pass_that_never_changed_is_unmeasured():
    assert catalog.get_legacy_passes()["ARM A15 S->D optimizer"].measurement.changes == 0
    line = list_lines("llvm22/arm/O2")["arm-a15-s-d-optimizer", "machinedomtree"]
    assert line.evidence == "unmeasured" and repr(line).endswith(": unmeasured")


def test_module_pass_gets_no_line_for_the_proxy():
    assert not pmkit.savings(pmkit.loads("function(sroa),globaldce,function(sroa)"))


def test_targets_share_evidence():
    pipelines = map(bundled.load, ("llvm22/avr/O2", "llvm22/x86_64/O2"))
    assert all("loops" in pipeline["mergeicmps"].breaks for pipeline in pipelines)


def test_other_release_gets_only_refutations():
    lines = list_lines("llvm14/opt/O2")
    assert ("simplifycfg", "domtree") not in lines
    assert {saving.evidence for saving in lines.values()} == {"unmeasured"}


def test_invented_pass_has_no_evidence():
    pipeline = pmkit.Pipeline(["simplifycfg"], {"simplifycfg": {}})
    assert not is_refuted(pipeline["simplifycfg"], pipeline["domtree"], pipeline.declared)
    assert count_intact_runs(pipeline, pipeline["simplifycfg"], "domtree") is None


@pytest.mark.parametrize("name", ["llvm14/opt/O2", *BACK_ENDS])
def test_switch_to_the_new_manager_has_no_fault(name):
    pipeline = bundled.load(name).with_function(
        "g", loops=[{"name": "a", "loops": ["b"]}], calls=["f"]
    )
    ported = pipeline.select_manager("new")
    assert not [event for event in ported.run() if event.kind is pmkit.Kind.FAULT]
    assert ported.select_manager("legacy") == pipeline
    assert name in BACK_ENDS or not pmkit.check(ported, fixes=False).warnings


def test_command(command):
    status, stdout, _ = command("catalog", "llvm::EarlyCSEPass")
    assert status == 0 and "with <memssa>:" in stdout and "the CFG analyses" in stdout
    assert "(no data)" in command("catalog", "view-cfg")[1]
    assert "preserves: unknown" in command("catalog", "kcfi")[1]
    (entry,) = json.loads(command("catalog", "view-cfg", "--json")[1])["passes"]
    assert entry["usage"] is entry["measured"] is None
    assert len(command("catalog")[1].splitlines()) > 900
    status, _, stderr = command("catalog", "instcombin")
    assert status == 2 and "did you mean 'instcombine'" in stderr


def test_newer_format_is_refused(tmp_path, monkeypatch):
    (path := tmp_path / "catalog.json").write_text('{"version": 2}')
    monkeypatch.setattr(catalog, "NEW_PATH", path)
    with pytest.raises(pmkit.InputError, match="format version 2"):
        catalog.get_registry.__wrapped__()


def test_generator_reproduces_entries(llvm, tmp_path):
    corpus, path = Corpus(llvm(22), tmp_path), DIRECTORY / "optimizer.ll"
    (row,) = catalog.get_registry()["simplifycfg"]
    rows = [{"name": r.name, "kind": r.kind, "class_name": r.class_name} for r in [row]]
    add_usage(rows, [(corpus.record_passes(path, "simplifycfg"), {})])
    assert rows[0]["usage"][""]["requires"] == row.usage[""]["requires"]
    assert "domtree" in rows[0]["usage"][""]["breaks"]
    recording = corpus.record_back_end(DIRECTORY / "codegen.ll", X86, 2)
    broken = {key: measured.broken for key, _, measured in measure_legacy_passes([recording])}
    assert "loops" in broken["mergeicmps"] and "domtree" in broken["x86-cmov-conversion"]


def test_predicted_builds_outside_the_corpus(llvm, data, tmp_path):
    options = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]
    path, clang = tmp_path / "held-out.bc", llvm(22).find_tool("clang")
    subprocess.run([clang, *options, data / "catalog/held-out.cpp", "-o", path], check=True)
    for actual, predicted in compare_builds(llvm(22), path, "default<O2>").values():
        assert actual > 50 and predicted == pytest.approx(actual, rel=TOLERANCE)


def test_measured_line_precedes_an_equal_unmeasured_one():
    ranks = [(-s.saved, s.evidence) for s in pmkit.savings("llvm22/aarch64/O2")]
    assert ranks == sorted(ranks) and {(-1, "measured"), (-1, "unmeasured")} <= set(ranks)
