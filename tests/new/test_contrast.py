from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from tests.random_pipelines import make_random_pipeline


def test_rebuild_under_one_manager_has_a_cause(data, command):
    status, out, _ = command("contrast", data / "cases/barrier-forces-rerun.toml")
    assert status == 0 and out.split("\n")[1].split() == ["A", "2", "1"]
    assert "legacy manager, 'A' is built again for 'second'" in out and "'barrier' closed" in out


def test_invalidated_proxy_and_group_default_are_reported():
    result = pmkit.contrast(pmkit.load("scenarios/lost-after-module-pass"))
    assert result.builds["estimator"] == (2, 4)
    default, rebuild, *_ = result.differences
    assert result.legacy[default.step].cause is pmkit.Cause.GROUP_DEFAULT
    assert result.new[rebuild.step].subject.key == "estimator"
    assert "'Lower Set Jump' invalidates" in rebuild.text


def test_fault_under_one_manager_is_reported():
    (difference,) = pmkit.contrast(pmkit.load("scenarios/transitive-not-preserved")).differences
    assert difference.manager == "legacy" and "crashes while scheduling" in difference.text


def test_equal_runs_are_reported():
    assert "Both managers build the same" in repr(pmkit.contrast(pmkit.load("scenarios/tour")))


@given(st.integers(0, 10**6))
@settings(max_examples=300)
def test_different_counts_are_always_explained(seed):
    pipeline = make_random_pipeline(seed)
    if all(decl.kind != "region" for decl in pipeline.added):
        result = pmkit.contrast(pipeline)
        assert result.differences or all(
            legacy_count == new_count for legacy_count, new_count in result.builds.values()
        )
