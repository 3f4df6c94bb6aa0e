"""The findings and fixes for the pipelines in data/faults, and for variations of them."""

from pathlib import Path

import pytest

import pmkit
from pmkit import Cause, Kind
from pmkit.api import check, fix
from tests.random_pipelines import make_random_pipeline

FAULTS = Path(__file__).parents[1] / "data" / "faults"


def load_fault(name):
    return pmkit.load(FAULTS / f"{name}.toml")


def list_fix_summaries(finding):
    return [fix.summary for fix in finding.fixes]


def list_causes(pipeline, kind, key):
    return [e.cause for e in pipeline.run() if (e.kind, e.subject.key) == (kind, key)]


def test_unreported_change_is_an_error():
    pipeline = load_fault("unreported-change")
    unreported, stale = check(pipeline).errors
    assert (unreported.code, unreported.passes) == ("unreported-change", ("quiet",))
    assert "'quiet' reports no change, but it breaks" in repr(stale)
    assert not check(pipeline.edit("quiet", abandons=["domtree"])).errors
    assert not check(pipeline.edit("quiet", changes=True)).errors


@pytest.mark.parametrize("manager", ["legacy", "new"])
@pytest.mark.parametrize("kind", ["module", "cgscc", "function", "loop"])
def test_unreported_change_is_found_at_every_level(manager, kind):
    passes = {"P": {"kind": kind, "changes": False, "breaks": ["postdomtree"]}}
    pipeline = pmkit.Pipeline(["P"], passes, {"f": {"loops": ["L"]}}, rules={"manager": manager})
    assert [error.code for error in check(pipeline).errors] == ["unreported-change"]
    assert not check(pipeline.with_rules(bisect_limit=0, llvm=14)).errors  # It is skipped.


def test_null_for_a_declared_use_names_the_pass_that_does_not_preserve_it():
    pipeline = load_fault("declared-use-null-cause")
    (finding,) = check(pipeline)
    assert finding.message.endswith("because 'color' does not preserve it.")
    assert "Preserve 'indexes' in 'color'." in list_fix_summaries(finding)
    assert "declares that it uses it" not in repr(finding)
    (finding,) = check(pipeline.add("other", at=1, changes=False))
    assert finding.fixes[-1].summary == (
        "Preserve 'indexes' in 'color'. Preserve 'indexes' in 'other'."
    )


def test_null_for_a_declared_use_names_the_pass_that_closes_the_manager():
    pipeline = load_fault("declared-use-null-cause").edit("color", preserves=["indexes"])
    (finding,) = check(pipeline.add("M", at=1, kind="module", preserves_all=True))[:1]
    assert finding.message == "'later' gets null for 'indexes', because 'M' closed its manager."


def test_legacy_manager_masks_a_dangling_pointer_by_freeing_later():
    pipeline = load_fault("legacy-hides-reversed")
    (error,) = check(pipeline).errors
    assert "it keeps 'indexes' allocated until its last user has run" in repr(error)
    assert "The new manager frees it at once." in repr(error)
    log = pipeline.run("legacy").log()
    assert log.index("Executing Pass 'allocate'") < log.index("Freeing Pass 'indexes'")


@pytest.mark.parametrize("claims", [[], ["scalar-evolution"]])
@pytest.mark.parametrize("outer", ["{}", "cgscc({})"])
def test_loop_adaptor_preserves_the_standard_analyses(claims, outer):
    text = (FAULTS / "loop-adaptor-preserves.toml").read_text()
    passes = "function(loop(hoist),vectorize)"
    pipeline = pmkit.loads(text.replace(passes, outer.format(passes)))
    pipeline = pipeline.edit("hoist", preserves=claims)
    (error,) = check(pipeline).errors
    assert "The loop adaptor always preserves 'ScalarEvolutionAnalysis'" in repr(error)
    fixed_passes = "function(loop(hoist),invalidate<scalar-evolution>,vectorize)"
    assert [f.pipeline.to_passes() for f in error.fixes] == [outer.format(fixed_passes)]
    (warning,) = check(pipeline.remove("vectorize")).warnings
    assert warning.code == "false-claim" and "The loop adaptor always" in repr(warning)


def test_invalidation_on_entering_an_scc_names_the_earlier_scc(command):
    path = FAULTS / "cross-scc-invalidation.toml"
    assert "ran on an earlier SCC" in command("why", path, "mf")[1]
    causes = list_causes(pmkit.load(path), Kind.INVALIDATE, "mf")
    assert causes == [Cause.ABANDONED, *[Cause.CROSS_SCC, Cause.ABANDONED] * 2]


def test_abandon_at_the_end_of_an_adaptor_names_the_adaptor():
    trace = pmkit.loads('pipeline = "function(invalidate<domtree>,require<domtree>)"').run()
    (step,) = (step for step, event in enumerate(trace) if event.kind is Kind.INVALIDATE)
    assert "the function adaptor applies that after its passes have run" in trace.explain(step)


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        ("loop(hoist)", "loop-mssa(hoist)"),
        ("require<memoryssa>,loop(hoist)", "require<memoryssa>,loop-mssa(hoist)"),
        ("loop(safe,hoist)", "loop-mssa(safe,hoist)"),
        ("loop(unsafe,hoist,unsafe)", "loop(unsafe),loop-mssa(hoist),loop(unsafe)"),
        (
            "loop-mssa(safe),loop(hoist),loop-mssa(safe)",
            "loop-mssa(safe),loop-mssa(hoist),loop-mssa(safe)",
        ),
    ],
)
def test_fix_changes_loop_to_loop_mssa(passes, expected, command, tmp_path):
    text = (FAULTS / "needs-loop-mssa.toml").read_text().replace("loop(hoist)", passes)
    text += 'passes.safe = { kind = "loop", preserves = ["memoryssa"] }\n'
    text += 'passes.unsafe = { kind = "loop" }\n'
    (path := tmp_path / "pipeline.toml").write_text(text)
    assert command("fix", path)[:2] == (0, text.replace(passes, expected))


def test_fix_does_not_only_cache_an_outer_result_that_can_be_invalidated():
    passes = {"G": {"kind": "module", "analysis": True}, "P": {"requires": ["G"]}}
    fixed = fix(pmkit.Pipeline(["P"], passes, rules={"manager": "new"}))
    assert fixed.sound and not fixed.safe and not check(fixed.pipeline).warnings


def test_no_fix_preserves_an_immutable_pass():
    original = load_fault("immutable-in-fix")
    grouped = (
        original.with_rules(llvm=14)
        .declare("group", kind="group")
        .edit("Target", implements="group")
    )
    grouped = grouped.edit("P", requires=["group", "domtree", "T"])
    for pipeline in original, grouped, *map(make_random_pipeline, range(55, 66)):
        immutables = {"group", *(k for k, d in pipeline.passes.items() if d.kind == "immutable")}
        for fixed in (f.pipeline for error in check(pipeline).errors for f in error.fixes):
            for key, decl in pipeline.passes.items():
                assert not immutables & {*fixed[key].preserves} - {*decl.preserves}


def test_stateless_outer_result_with_a_dependency_is_an_error():
    pipeline = load_fault("stateless-holds")
    (error,) = check(pipeline).errors
    assert (error.code, error.passes) == ("outer-not-stateless", ("reader", "summary", "sizes"))
    assert not check(pipeline.edit("sizes", stateless=True))
    assert check(pipeline.edit("sizes", stateless=True, kind="function")).errors  # Via the proxy.


def test_change_in_an_on_the_fly_manager_is_an_error():
    pipeline = load_fault("on-the-fly-changes")
    (error,) = check(pipeline).errors
    assert (error.code, error.passes) == ("on-the-fly-change", ("M", "A", "T"))
    assert fix(pipeline).pipeline == pipeline.edit("M", tracks_changes=True)
    assert not check(pipeline.edit("T", changes=False)).errors
