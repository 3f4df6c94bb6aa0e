import json

import pytest

from pmkit import Pipeline, load, read, savings
from tests.savings_referee import GENERATORS, compare_savings


def read_savings(passes_text, **passes):
    """Return the savings in the log of `passes_text`, in which `use` requests two analyses."""
    passes = {"use": {"requires": ["domtree", "postdomtree"], "changes": False}, **passes}
    trace = Pipeline(passes_text, passes, {"f": {}, "g": {}, "h": {}}).run()
    return {(s.key, s.analysis): s.saved for s in savings(read(trace.log()))}


def test_only_the_functions_that_a_pass_changed_count():
    assert read_savings("function(use,P,use)", P={"changes": ["f"]}) == {
        ("P", "cfg"): 2,
        ("P", "domtree"): 1,
        ("P", "postdomtree"): 1,
    }


def test_rebuild_with_a_second_possible_cause_does_not_count():
    assert read_savings("function(use,P,Q,use)", P={}, Q={}) == {}


def test_intervening_pass_that_the_log_shows_unchanged_is_no_cause():
    passes = {
        "P": {"preserves": ["postdomtree"], "changes": ["f", "g"]},
        "Q": {"changes": ["g"]},
    }
    assert read_savings("function(use,P,Q,use)", **passes)["P", "domtree"] == 1


def test_analysis_whose_dependency_is_invalidated_too_is_left_out():
    use = {"requires": ["memoryssa"], "changes": False}
    assert set(read_savings("function(use,P,use)", use=use, P={})) == {("P", "domtree")}


def test_pass_that_changes_the_cfg_is_left_out(command, data):
    log = (data / "answers/four-functions.log").read_text()
    assert not savings(read(log))
    (saving,) = savings(read(log.replace("SimplifyCFGPass", "MyPass")))
    assert (saving.key, saving.analysis, saving.saved) == ("MyPass", "domtree", 1)
    assert "domtree" in saving.pipeline["MyPass"].preserves


def test_proxy_saves_only_its_own_build(command, data):
    log = data / "answers/proxy-only-saving.log"
    assert "each inner analysis needs its own line" in command("savings", log)[1]
    assert json.loads(command("savings", log, "--json")[1])["savings"] == [
        {
            "pass": "GlobalDCEPass",
            "analysis": "function-proxy",
            "line": "PA.preserve<FunctionAnalysisManagerModuleProxy>();",
            "saved": 1,
            "evidence": "unmeasured",
            "seconds": None,
            "intact_runs": None,
            "builds": {"function-proxy": 1},
        }
    ]


@pytest.mark.parametrize("generator", GENERATORS)
def test_logged_saving_never_exceeds_the_engines(generator):
    pairs = [pair for seed in range(20) for pair in compare_savings(GENERATORS[generator](seed))]
    assert pairs or "all levels" in generator
    assert all(saving.saved <= actual for saving, actual in pairs)


def test_logged_savings_of_a_back_end_never_exceed_the_engines():
    pairs = list(compare_savings(load("llvm22/x86_64/O2"), "Executions"))
    assert len(pairs) >= 3 and all(saving.saved <= actual for saving, actual in pairs)
    assert "X86 cmov Conversion" not in {s.name for s, _ in pairs if s.analysis == "machinedomtree"}
