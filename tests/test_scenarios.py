"""Each bundled scenario shows its problem, and each remedy has the effect that it claims."""

import pytest

import pmkit
from pmkit import Cause, Kind
from pmkit.explain.faults import find_faults


def load_scenario(name):
    return pmkit.load(f"scenarios/{name}")


def list_providers(pipeline, user):
    """Return the key of each result that `user` obtains, or None for a null result."""
    trace = pipeline.run()
    requests = [e for e in trace[trace.start :] if e.kind in (Kind.SHARE, Kind.MISS)]
    user_requests = [e for e in requests if e.by.key == user and "proxy" not in e.subject.key]
    return [e.subject.key if e.kind is Kind.SHARE else None for e in user_requests]


def get_stop_cause(pipeline):
    trace = pipeline.run()
    return trace[-1].cause if trace.stopped else None


def with_new_manager(pipeline):
    return pipeline.with_rules(manager="new")


class TestLostAfterModulePass:
    pipeline = load_scenario("lost-after-module-pass")

    def test_the_second_verifier_gets_the_default(self):
        assert list_providers(self.pipeline, "verifier") == ["estimator"] * 2 + ["no-profile"] * 2

    def test_preserves_all_has_no_effect(self):
        edited = self.pipeline.edit("lower-setjmp", preserves_all=True)
        assert list_providers(edited, "verifier")[2:] == ["no-profile"] * 2

    def test_adding_the_estimator_again_provides_it(self):
        assert list_providers(self.pipeline.add("estimator", at=3), "verifier") == ["estimator"] * 4

    def test_a_module_level_estimator_survives(self):
        edited = self.pipeline.edit("estimator", kind="module")
        assert list_providers(edited, "verifier") == ["estimator"] * 4
        assert edited.run().builds["estimator"] == 1

    def test_the_new_manager_rebuilds_it_unless_the_proxy_is_preserved(self):
        assert list_providers(with_new_manager(self.pipeline), "verifier") == ["estimator"] * 4
        assert with_new_manager(self.pipeline).run().builds["estimator"] == 4
        with_proxies = with_new_manager(self.pipeline).edit("lower-setjmp", preserves_proxies=True)
        assert with_proxies.run().builds["estimator"] == 2


class TestPreservedIsNotKept:
    pipeline = load_scenario("preserved-is-not-kept")

    def test_a_preserved_analysis_is_freed_after_its_last_user(self):
        trace = self.pipeline.run()
        first = trace.lifetimes("B")[0]
        assert first.invalidated is None
        assert (trace[first.freed].by.key, trace[first.freed].cause) == ("T", Cause.LAST_USER)

    def test_a_preserved_pass_runs_again(self):
        assert self.pipeline.schedule().keys.count("T") == 2

    def test_a_preserved_analysis_outlives_its_input(self):
        trace = self.pipeline.run()
        assert trace.lifetimes("B")[0].freed < trace.lifetimes("D")[0].uses[-1]

    def test_a_barrier_forces_a_rerun(self):
        before = self.pipeline.run().builds["D"]
        assert self.pipeline.add("barrier", at=1).run().builds["D"] == before + 1

    def test_preserved_set_of_a_required_pass_affects_scheduling(self):
        assert get_stop_cause(self.pipeline.toggle("C", "preserves", "A")) is Cause.REQUIREMENT_LOST

    def test_the_new_manager_needs_invalidate_instead_of_a_barrier(self):
        ported = with_new_manager(self.pipeline)
        before = ported.run().builds["D"]
        assert ported.add("barrier", at=1).run().builds["D"] == before
        forced = ported.replace(pipeline="function(T,invalidate<D>,U,F,T)")
        assert forced.run().builds["D"] == before + 1


class TestVerifyAfterFree:
    pipeline = load_scenario("verify-after-free")

    def run_with_remedy(self, remedy):
        trace = self.pipeline.with_rules(verify_remedy=remedy).run()
        assert not trace.stopped
        return [e.cause for e in trace if e.kind is Kind.VERIFY], trace

    def test_loop_info_is_verified_against_a_freed_tree(self):
        assert get_stop_cause(self.pipeline) is Cause.VERIFIES_FREED
        assert get_stop_cause(self.pipeline.with_rules(verify=False)) is None

    def test_executed_flag_alone_does_not_prevent_the_fault(self):
        assert get_stop_cause(self.pipeline.with_rules(executed_flag="all")) is Cause.VERIFIES_FREED

    def test_skip_remedy_omits_the_second_verification(self):
        assert self.run_with_remedy("skip")[0] == [Cause.PRESERVED, Cause.NOTHING_TO_COMPARE]

    def test_keep_remedy_frees_nothing(self):
        causes, trace = self.run_with_remedy("keep")
        assert causes == [Cause.PRESERVED] * 2
        assert all(lifetime.freed is None for lifetime in trace.lifetimes())

    def test_hold_remedy_frees_the_tree_with_the_loops(self):
        causes, trace = self.run_with_remedy("hold")
        assert causes == [Cause.PRESERVED] * 2
        assert trace[trace.lifetimes("domtree")[0].freed].cause is Cause.HELD

    def test_the_new_manager_frees_nothing_early(self):
        trace = self.pipeline.run("new")
        assert not trace.stopped and trace.state(-1)["domtree"] == "live"


class TestExecutedFlag:
    pipeline = load_scenario("verify-skipped")

    def test_a_skipped_tree_is_verified(self):
        assert get_stop_cause(self.pipeline) is Cause.VERIFIES_SKIPPED

    @pytest.mark.parametrize(
        ("flag", "expected_providers"),
        [("all", ["frame-setup", None]), ("analyses", ["frame-setup", "frame-setup"])],
    )
    def test_flag_prevents_the_fault_and_can_exclude_transforms(self, flag, expected_providers):
        flagged = self.pipeline.with_rules(executed_flag=flag)
        assert get_stop_cause(flagged) is None
        assert list_providers(flagged, "emit") == expected_providers

    @pytest.mark.parametrize(
        ("function", "fields", "rules", "expected_cause"),
        [
            ({"optnone": True}, {"optional": True}, {}, Cause.OPTNONE),
            ({}, {"optional": True}, {"bisect_limit": 0}, Cause.BISECT),
            ({"available_externally": True}, {"machine": True}, {}, Cause.EXTERNAL),
        ],
    )
    def test_every_kind_of_skip_clears_the_flag(self, function, fields, rules, expected_cause):
        passes = {"A": {"analysis": True, **fields}, "P": {"optional": False, "uses": ["A"]}}
        plain = pmkit.Pipeline(["A", "P"], passes, {"f": function}, rules=rules)
        assert [e.cause for e in plain.run() if e.kind is Kind.SKIP] == [expected_cause]
        assert list_providers(plain, "P") == ["A"]
        assert [finding.code for finding in find_faults(plain.run())] == ["not-executed"]
        flagged = plain.with_rules(executed_flag="all")
        assert list_providers(flagged, "P") == [None]
        assert get_stop_cause(flagged.edit("P", uses=[], requires=["A"])) is Cause.FLAG_CLEAR

    def test_freeing_clears_the_flag_except_on_an_immutable_pass(self, data):
        freed = pmkit.load(data / "cases/loop-pass-frees-module-analysis.toml")
        flagged = freed.with_rules(executed_flag="all")
        assert get_stop_cause(freed) is None and get_stop_cause(flagged) is Cause.FLAG_CLEAR
        assert list_providers(flagged.edit("globals", kind="immutable"), "hoist") == ["globals"] * 2

    def test_the_new_manager_never_skips_an_analysis(self):
        assert not find_faults(self.pipeline.run("new"))


class TestOnTheFlyIsolation:
    pipeline = load_scenario("on-the-fly-isolation")

    def test_the_inner_analyses_get_null_and_the_default(self):
        assert list_providers(self.pipeline, "vectorize") == [
            "dependence",
            "basic-aa",
            "data-layout",
        ]
        assert list_providers(self.pipeline, "scev") == [None]
        assert list_providers(self.pipeline, "dependence") == ["no-aa", "scev"]

    def test_requirement_of_the_module_pass_is_not_visible(self):
        assert list_providers(
            self.pipeline.toggle("vectorize", "requires", "data-layout"), "scev"
        ) == [None]

    def test_a_second_instance_fixes_only_the_null_result(self):
        edited = self.pipeline.edit("scev", uses=[], requires=["data-layout"])
        assert list_providers(edited, "scev") == ["data-layout"]
        assert edited.run().builds["data-layout"] == 2
        assert list_providers(edited, "dependence")[0] == "no-aa"

    def test_inherit_immutables_fixes_both_results(self):
        inheriting = self.pipeline.with_rules(inherit_immutables=True)
        assert list_providers(inheriting, "scev") == ["data-layout"]
        assert list_providers(inheriting, "dependence") == ["basic-aa", "scev"]
        assert inheriting.run().builds["data-layout"] == 1

    def test_the_new_manager_has_one_cache_and_needs_get_result(self):
        assert list_providers(with_new_manager(self.pipeline), "dependence") == ["basic-aa", "scev"]
        assert list_providers(with_new_manager(self.pipeline), "scev") == [None]
        requiring = with_new_manager(self.pipeline).edit("scev", uses=[], requires=["data-layout"])
        assert list_providers(requiring, "scev") == ["data-layout"]


class TestTransitiveNotPreserved:
    pipeline = load_scenario("transitive-not-preserved")

    def test_scheduling_the_next_user_crashes(self):
        fault = self.pipeline.run()[-1]
        assert fault.cause is Cause.HOLD_LOST
        assert [node.key for node in (fault.subject, *fault.via)] == [
            *("intervals", "machine-dom", "lower-cf")
        ]

    def test_reject_remedy_reports_the_pass_even_without_a_crash(self):
        without_later_user = self.pipeline.remove(2)
        assert get_stop_cause(without_later_user) is None
        fault = without_later_user.with_rules(transitive_remedy="reject").run()[-1]
        assert (fault.cause, fault.by.key) == (Cause.TRANSITIVE_REJECTED, "lower-cf")

    def test_drop_remedy_rebuilds_both_analyses(self):
        builds = self.pipeline.with_rules(transitive_remedy="drop").run().builds
        assert builds == {"machine-dom": 2, "intervals": 2}

    def test_preserving_both_builds_each_once(self):
        edited = self.pipeline.toggle("lower-cf", "preserves", "machine-dom")
        assert edited.with_rules(transitive_remedy="reject").run().builds["intervals"] == 1

    def test_the_new_manager_invalidates_it_if_the_dependency_is_transitive(self):
        assert self.pipeline.run("new").builds["intervals"] == 2
        without_transitive = self.pipeline.edit(
            "intervals", requires=["machine-dom"], transitive=[], points_into=["machine-dom"]
        )
        assert [finding.code for finding in find_faults(without_transitive.run("new"))] == [
            "used-after-free"
        ]
