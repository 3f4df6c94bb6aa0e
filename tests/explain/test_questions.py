"""Common questions about analysis lifetimes, each answered from a minimal pipeline."""

import pytest

from pmkit import Cause, Kind, Pipeline
from pmkit.api import check, confirm, fix, savings, why
from pmkit.explain.compare import align_runs

ANALYSIS = {"analysis": True}
NEW_MANAGER = {"manager": "new"}
TWO_FUNCTIONS = {"f": {}, "g": {}}

CONFLICT = Pipeline(["P"], {"A": ANALYSIS, "T": {}, "P": {"requires": ["A", "T"]}})
TRANSITIVE = Pipeline(
    ["P", "Q"],
    {
        "B": ANALYSIS,
        "A": {**ANALYSIS, "transitive": ["B"]},
        "P": {"requires": ["A"], "preserves": ["A"]},
        "Q": {"requires": ["A"]},
    },
)
UNDECLARED_POINTER = TRANSITIVE.edit("A", transitive=[], requires=["B"], points_into=["B"])
UNDECLARED_USE = Pipeline(
    ["P", "Q"],
    {"A": ANALYSIS, "P": {"requires": ["A"], "preserves": ["A"]}, "Q": {"peeks": ["A"]}},
)
REBUILDS = Pipeline(
    ["P", "T", "P", "U", "P", "T", "P"],
    {"A": ANALYSIS, "P": {"requires": ["A"], "preserves": ["A"]}, "T": {}, "U": {}},
)
ON_THE_FLY = Pipeline(
    ["M", "P"],
    {
        "A": ANALYSIS,
        "M": {"kind": "module", "requires": ["A"], "preserves": ["A"]},
        "P": {"requires": ["A"]},
    },
    TWO_FUNCTIONS,
)
LOOPS = Pipeline(
    ["P", "Q"],
    {
        "A": ANALYSIS,
        "P": {"kind": "loop", "requires": ["A"], "preserves_cfg": True},
        "Q": {"kind": "loop", "requires": ["A"], "preserves_cfg": True, "preserves": ["A"]},
    },
    {"f": {"loops": ["one", "two"]}},
)
FALSE_CFG_CLAIM = Pipeline(
    ["P", "Q"],
    {
        "A": {**ANALYSIS, "cfg_only": True},
        "P": {"requires": ["A"], "preserves_cfg": True, "breaks": ["A"]},
        "Q": {"requires": ["A"]},
    },
)
ALL_FROM_MODULE = Pipeline(
    ["P", "M", "P"],
    {
        "P": {"requires": ["domtree"], "changes": False},
        "M": {"kind": "module", "preserves_all": True, "breaks": ["domtree"]},
    },
    rules=NEW_MANAGER,
)
OUTER = Pipeline(
    ["P"],
    {"G": {**ANALYSIS, "kind": "module", "stateless": True}, "P": {"uses": ["G"]}},
    rules=NEW_MANAGER,
)
STATELESS = Pipeline(
    "function(P,invalidate<all>,P)",
    {"A": {**ANALYSIS, "stateless": True}, "P": {"requires": ["A"], "changes": False}},
)
OPTNONE = Pipeline(["P"], {"P": {}}, {"f": {"optnone": True}})
PORTED = Pipeline(
    ["P", "T", "Q"],
    {
        "A": ANALYSIS,
        "P": {"requires": ["A"], "preserves_all": True},
        "T": {"preserves": ["A"], "breaks": ["A"]},
        "Q": {"peeks": ["A"]},
    },
)


def get_finding(pipeline, code):
    (finding,) = (finding for finding in check(pipeline) if finding.code == code)
    return finding


def assert_mentions(value, *phrases):
    for phrase in phrases:
        assert phrase in repr(value)


@pytest.mark.parametrize(
    "pipeline",
    [
        *(
            CONFLICT,
            CONFLICT.add("T", at=0),
            TRANSITIVE,
            UNDECLARED_POINTER,
            UNDECLARED_USE,
            REBUILDS,
            ON_THE_FLY,
            LOOPS,
        ),
        *(
            FALSE_CFG_CLAIM,
            ALL_FROM_MODULE,
            OUTER,
            OUTER.edit("P", uses=[], requires=["G"]),
            STATELESS,
        ),
        *(OPTNONE, PORTED, PORTED.with_rules(**NEW_MANAGER)),
    ],
)
def test_example_pipelines_match_real_llvm(pipeline, llvm):
    for variant in {pipeline, fix(pipeline).pipeline}:
        assert confirm(variant, llvm(22)).difference is None


def test_which_preserve_is_missing():
    finding = get_finding(CONFLICT, "unable-to-schedule")
    assert set(finding.passes) == {"P", "A", "T"}
    assert_mentions(finding, "'T' does not preserve 'A'", "order matters")
    safe, *_, claim = finding.fixes
    assert safe.safe
    assert safe.pipeline["P"].required == ("T", "A")
    assert claim.pipeline["T"].preserves == ("A",)
    assert claim.assumes == ["'T' keeps 'A' valid"]


def test_why_does_it_crash_only_when_i_remove_a_pass():
    working = CONFLICT.add("T", at=0)
    assert not check(working).errors
    assert working.schedule().keys == ["T", "A", "P"]
    assert CONFLICT.schedule().keys == ["A", "T", "P"]
    assert any(None in pair[:2] for pair in align_runs(working.run(), CONFLICT.run()))
    assert working in [
        option.pipeline for option in get_finding(CONFLICT, "unable-to-schedule").fixes
    ]


def test_may_i_preserve_a_but_not_the_b_that_it_points_into():
    finding = get_finding(TRANSITIVE, "transitive-not-preserved")
    assert finding.severity == "error"
    assert_mentions(finding, "must also preserve", "'P' does not preserve 'B'")
    assert finding.fixes[0].pipeline["P"].preserves == ()
    assert finding.fixes[-1].pipeline["P"].preserves == ("A", "B")


def test_why_did_a_use_a_wrong_b():
    finding = get_finding(UNDECLARED_POINTER, "used-after-free")
    assert_mentions(finding, "'B' is freed", "last user", "does not require 'B' transitively")
    fixed = fix(UNDECLARED_POINTER.edit("P", preserves=["A", "B"]))
    assert fixed.pipeline["A"].transitive == ("B",)
    assert fixed.code == ["- AU.addRequiredID(BID);", "+ AU.addRequiredTransitiveID(BID);"]


def test_i_preserved_a_so_why_is_it_null():
    trace = UNDECLARED_USE.run()
    finding = get_finding(UNDECLARED_USE, "undeclared-use")
    assert_mentions(
        why(trace, finding.step), "after its last user, 'P'", "Freed is not invalidated"
    )
    declared = finding.fixes[0].pipeline
    assert declared["Q"].uses == ("A",)
    assert Kind.MISS not in {event.kind for event in declared.run()}


def test_why_is_a_built_so_often():
    answer = why(REBUILDS.run(), "A")
    assert_mentions(answer, "'A' is built 4 times.")
    invalidations = [line.text for line in answer.lines if "was invalidated by" in line.text]
    assert [text.split("'")[1] for text in invalidations] == ["T", "U", "T"]
    assert [(saving.key, saving.saved) for saving in answer.savings] == [("T", 2), ("U", 1)]


def test_why_does_a_request_for_g_release_my_result_for_f():
    finding = get_finding(ON_THE_FLY.edit("M", keeps=["A"]), "used-after-free")
    assert finding.passes == ("M", "A")
    assert_mentions(
        finding, "reused", "one instance of each analysis, and releases it at every request"
    )


def test_why_can_m_not_preserve_my_function_analysis():
    assert_mentions(why(ON_THE_FLY, "A"), "on the fly for 'M': every request builds it again")
    assert_mentions(get_finding(ON_THE_FLY, "needless-declaration"), "'M' need not preserve 'A'")
    assert not savings(ON_THE_FLY)


def test_why_is_my_loop_pipeline_split():
    assert_mentions(
        why(LOOPS, "Q"),
        "The loop manager closes",
        "'P' does not preserve 'A'",
        "'P' on two, 'P' on one, 'Q' on two and 'Q' on one",
    )
    assert "manager-split" in check(LOOPS).codes
    assert "manager-split" not in check(savings(LOOPS)[0].pipeline).codes


def test_why_does_preserving_the_cfg_keep_a_wrong_result():
    finding = get_finding(FALSE_CFG_CLAIM, "stale-result")
    assert_mentions(finding, "'P' claims to preserve the CFG", "CFG-only", "breaks 'A'")
    assert [option.pipeline.run().builds["A"] for option in finding.fixes] == [2, 2]


def test_why_is_the_dominator_tree_stale_after_a_module_pass():
    finding = get_finding(ALL_FROM_MODULE, "stale-result")
    trace = ALL_FROM_MODULE.run()
    assert trace[finding.step].by.entry == 2
    assert_mentions(finding, "since 'M' broke it", "'M' claims to preserve everything")
    assert finding.fixes[0].code == ["- return PreservedAnalyses::all();"]
    assert finding.fixes[1].code == ["+ PA.abandon<DominatorTreeAnalysis>();"]


def test_why_is_the_module_analysis_null_in_my_function_pass():
    finding = get_finding(OUTER, "not-available")
    assert_mentions(finding, "an inner pass cannot compute an outer analysis", "require it before")
    assert finding.fixes[0].pipeline.to_passes() == "require<G>,function(P)"
    assert finding.fixes[0].code == ["+ PM.addPass(RequireAnalysisPass<G, Module>());"]


def test_why_is_a_built_in_analysis_reported_as_unregistered():
    requires_outer = OUTER.edit("P", uses=[], requires=["basiccg"])
    assert_mentions(
        get_finding(requires_outer, "wrong-level"),
        "'CallGraphAnalysis' is registered",
        "The level is wrong",
    )
    unregistered = OUTER.edit("P", uses=[], requires=["G"]).edit("G", argument="")
    assert [finding.code for finding in check(unregistered).errors] == ["not-registered"]


def test_why_does_it_survive_invalidate_all():
    assert_mentions(
        why(STATELESS, "A"),
        "built once",
        "stateless",
        "InvalidateAllAnalysesPass",
        "explicit abandon",
    )
    abandoning = STATELESS.replace(pipeline="function(P,invalidate<A>,P)")
    assert_mentions(why(abandoning, "A"), "built twice", "abandons it explicitly")


@pytest.mark.parametrize("manager", ["legacy", "new"])
def test_why_does_my_pass_print_nothing(manager):
    trace = OPTNONE.run(manager)
    assert_mentions(why(trace, "P"), "'P' never does any work", "optnone")
    assert trace[get_finding(trace, "skipped").step].cause is Cause.OPTNONE


def test_why_does_my_ported_pass_fail_only_under_the_new_manager():
    assert not check(PORTED).errors
    assert get_finding(PORTED, "false-claim").passes == ("T", "A")
    finding = get_finding(PORTED.with_rules(**NEW_MANAGER), "stale-result")
    assert_mentions(finding, "since 'T' broke it", "The legacy manager masks this", "'A' is freed")


def test_do_i_return_all_or_none():
    pipeline = Pipeline(
        ["P"],
        {
            "A": ANALYSIS,
            "B": {**ANALYSIS, "transitive": ["A"]},
            "P": {"requires": ["B", "domtree"], "breaks": ["A"]},
        },
        rules=NEW_MANAGER,
    )
    assert_mentions(
        why(pipeline, "P"), "breaks 'A' and 'B'", "may preserve is 'DominatorTreeAnalysis'."
    )
    assert_mentions(why(pipeline.edit("P", breaks=["A", "domtree"]), "P"), "none() is right")
    assert_mentions(why(pipeline.edit("P", breaks=[], changes=False), "P"), "all() is right")
