from itertools import count

from hypothesis import given, settings

from pmkit import Pipeline, load, loads
from pmkit.api import fix
from pmkit.llvm.harness import run_on_llvm
from pmkit.repair.search import find_cycle
from tests.explain.strategies import pipelines
from tests.random_pipelines import make_random_pipeline

BEHAVIOR_FIELDS = ("changes", "breaks", "points_into", "peeks", "keeps", "optional", "deletes")


def assert_retains_passes_and_behavior(before, after):
    added = iter(after.added)
    pairs = [(old, next(new for new in added if new.key == old.key)) for old in before.added]
    entries = iter(entry.key for entry in after.entries)
    assert all(entry.key in entries for entry in before.entries)
    assert (before.functions, before.rules) == (after.functions, after.rules)
    if len(before.entries) < len(after.entries):  # An inserted entry makes the pairs ambiguous.
        pairs = []
    for old, new in pairs + [(old, after[key]) for key, old in before.passes.items()]:
        assert set(old.required) <= set(new.required)
        assert all(getattr(old, field) == getattr(new, field) for field in BEHAVIOR_FIELDS)
        assert not (set(new.preserves) - set(old.preserves)) & set(old.breaks)


def test_pipelines_that_crash_or_hang_llvm_run_on_it_once_fixed(llvm):
    """Uses consecutive seeds, and skips only requirement cycles, which have no fix."""
    remaining_count = 50
    for seed in count():
        pipeline = make_random_pipeline(seed)
        if not find_cycle(pipeline) and pipeline.run().stopped:
            assert run_on_llvm(pipeline, llvm(22)).failure, seed
            fixed = loads(fix(pipeline).pipeline.to_toml())
            assert run_on_llvm(fixed, llvm(22)).failure is None, seed
            assert_retains_passes_and_behavior(pipeline, fixed)
            if not (remaining_count := remaining_count - 1):
                break


@settings(max_examples=50)
@given(pipelines)
def test_sound_flag_matches_the_run_and_passes_are_retained(pipeline):
    result = fix(pipeline)
    assert result.sound != result.pipeline.run().is_faulty
    assert result.safe != bool(result.assumes)
    assert_retains_passes_and_behavior(pipeline, result.pipeline)
    if not pipeline.run().is_faulty:
        assert (result.pipeline, result.edits) == (pipeline, ())


def test_command_prints_the_file_and_the_assumptions(command, data):
    status, stdout, stderr = command("fix", data / "cases" / "scheduler-never-ends.toml")
    assert status == 0
    assert loads(stdout)["canonicalize"].preserves == ("globals",)
    assert "+ AU.addPreservedID(GlobalsID);" in stderr
    assert "correct only if 'canonicalize' keeps 'globals' valid" in stderr


def test_a_sound_pipeline_is_printed_unchanged(command):
    status, stdout, stderr = command("fix", "llvm22/x86_64/O2")
    assert (status, loads(stdout)) == (0, load("llvm22/x86_64/O2"))
    assert "nothing is changed" in stderr


def test_cycle_has_no_fix_even_if_another_fault_masks_it(command, tmp_path):
    passes = {"A": {"requires": ["B"]}, "B": {"requires": ["A"], "argument": ""}}
    Pipeline(["A"], passes).save(tmp_path / "cycle.toml")
    status, stdout, stderr = command("fix", tmp_path / "cycle.toml")
    assert (status, stdout) == (1, "")
    assert "There is no fix" in stderr
    assert "'A' → 'B' → 'A'" in stderr


def test_broken_analysis_is_never_preserved():
    passes = {"S": {}, "T": {"breaks": ["S"]}, "P": {"requires": ["S", "T"]}}
    result = fix(Pipeline(["P"], passes))
    assert result.sound
    assert (result.pipeline["S"].preserves, result.pipeline["T"].preserves) == (("T",), ())
    assert not fix(Pipeline(["P"], passes).edit("S", breaks=["T"])).sound


def test_each_fault_gets_its_safest_fix():
    passes = {
        **{key: {} for key in "STU"},
        "P": {"requires": ["domtree", "U"]},
        "Q": {"requires": ["S", "T"]},
    }
    result = fix(Pipeline(["P", "Q"], passes))
    assert [edit.summary for edit in result.edits] == [
        "Require 'Dominator Tree Construction' last in 'P'.",
        "Preserve 'S' in 'T'.",
    ]


def test_masked_invalidation_is_fixed():
    passes = {"M": {"kind": "module"}, "S": {}, "T": {"preserves": ["S"]}}
    result = fix(Pipeline(["P"], {**passes, "P": {"requires": ["S", "M", "T"]}}))
    assert [result.pipeline[key].preserves for key in "ST"] == [("M",), ("S", "M")]
    assert len(result.edits) == 2


def test_one_edit_that_fixes_two_faults_is_preferred():
    passes = {
        "T": {"preserves": ["loops"]},
        "P": {"requires": ["loops"], "preserves_all": True},
    }
    assert len(fix(Pipeline(["P", "T", "P", "T", "P"], passes)).edits) == 1


def test_entry_overrides_are_retained():
    entry = {"pass": "P", "requires": ["domtree", "T", "postdomtree"]}
    result = fix(Pipeline([entry], {"T": {}, "P": {}}))
    assert result.sound
    assert result.pipeline.added[-1].required == ("T", "postdomtree", "domtree")
    assert result.pipeline["P"].required == ()


def test_missing_preserve_in_a_real_back_end_is_fixed():
    broken = load("llvm22/amdgcn/O2").toggle("si-wqm", "preserves", "machinedomtree")
    assert broken.run().stopped
    result = fix(broken)
    assert result.sound
    assert result.code == ["- AU.addPreserved<LiveIntervalsWrapperPass>();"]
