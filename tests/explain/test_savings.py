import re
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmkit import Pipeline, load
from pmkit.api import savings
from pmkit.llvm.harness import run_on_llvm


@pytest.mark.parametrize("target", ["x86_64", "aarch64", "amdgcn"])
def test_top_savings_match_llvm(target, llvm):
    def count_runs(pipeline):
        outcome = run_on_llvm(pipeline, llvm(22))
        assert outcome.failure is None
        return Counter(re.findall(r"Executing Pass '(.*)' on ", outcome.log))

    pipeline = load(f"llvm22/{target}/O2")
    before, ranked = count_runs(pipeline), savings(pipeline)
    assert [saving.saved for saving in ranked] == sorted(s.saved for s in ranked)[::-1]
    assert len(ranked) >= 3
    for saving in ranked[:3]:
        assert saving.pipeline == pipeline.toggle(saving.key, "preserves", saving.analysis)
        saved_runs = before.copy()
        saved_runs.subtract(count_runs(saving.pipeline))
        predicted = {pipeline[key].name: count for key, count in saving.builds.items()}
        assert {name: count for name, count in saved_runs.items() if count} == predicted


@st.composite
def draw_small_pipeline(draw):
    def draw_subset(keys):
        return draw(st.lists(st.sampled_from(keys), unique=True, max_size=3)) if keys else []

    passes = {}
    for key in "ABC":
        requires = draw_subset(list(passes))
        passes[key] = {"analysis": True, "requires": requires, "transitive": draw_subset(requires)}
    for key in "PQRS":
        kind = draw(st.sampled_from(["function"] * 4 + ["loop", "module"]))
        usage = {"requires": draw_subset([*"ABC"]), "preserves": draw_subset([*"ABC"])}
        passes[key] = {"kind": kind, "preserves_cfg": kind == "loop", **usage}
    entries = draw(st.lists(st.sampled_from("PQRS"), min_size=3, max_size=7))
    return Pipeline(entries, passes, {"f": {"loops": ["L"]}, "g": {}})


@settings(max_examples=60)
@given(draw_small_pipeline())
def test_ranking_matches_exhaustive_search(pipeline):
    trace = pipeline.run()
    if trace.is_faulty:
        return
    expected = {}
    for key, analysis in product("PQRS", [*"ABC", "domtree", "loops"]):
        if analysis in pipeline[key].preserves:
            continue
        after = pipeline.toggle(key, "preserves", analysis).run()
        if not after.is_faulty and (saved := trace.builds.total() - after.builds.total()) > 0:
            expected[key, analysis] = saved
    assert {(s.key, s.analysis): s.saved for s in savings(pipeline)} == expected


def test_broken_analysis_is_not_a_saving():
    pipeline = Pipeline(["P", "P"], {"P": {"requires": ["domtree"]}})
    assert savings(pipeline)[0].line == "AU.addPreserved<DominatorTreeWrapperPass>();"
    assert not savings(pipeline.edit("P", breaks=["domtree"]))


def test_new_manager_module_pass_also_preserves_the_proxy():
    passes = {"P": {"requires": ["domtree"], "changes": False}, "M": {"kind": "module"}}
    (saving,) = savings(Pipeline("function(P),M,function(P)", passes))
    assert saving.builds["domtree"] == 1
    assert saving.line == (
        "PA.preserve<DominatorTreeAnalysis>(); PA.preserve<FunctionAnalysisManagerModuleProxy>();"
    )


def test_command_prints_savings(command):
    status, stdout, _ = command("savings", "scenarios/tour", "domtree")
    assert status == 0
    assert stdout.startswith(
        "1 build saved by AU.addPreserved<DominatorTreeWrapperPass>(); in 'simp"
    )
    assert "only if" in stdout
    assert command("savings", "scenarios/tour", "loops")[1].startswith("No single preserve")
    assert command("savings", "scenarios/transitive-not-preserved")[0] == 1
