"""Invariants of every trace, under either manager."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import pmkit
from pmkit import Cause, Kind, Pipeline, Status
from pmkit.engines.memo import FunctionMemo
from pmkit.explain.faults import find_faults
from pmkit.formats.debug_pass import LEVELS
from pmkit.model.program import PLAN
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

seeds = st.integers(0, 10**6)
pipelines = st.one_of(
    seeds.map(make_random_pipeline),
    seeds.map(lambda seed: make_random_pipeline(seed, 14)),
    seeds.map(make_random_new_pipeline),
)


def add_function_copies(pipeline):
    """Add three copies of each function, so that most visits, but not all, are memoized."""

    def rename_loops(nests, copy):
        return [{"name": f"{n.name}.{copy}", "loops": rename_loops(n.inner, copy)} for n in nests]

    copies = {
        f"{name}.{copy}": {
            **function.non_default_fields,
            "loops": rename_loops(function.loops, copy),
        }
        for copy in range(3)
        for name, function in pipeline.functions.items()
    }
    return pipeline.replace(functions={**pipeline.functions, **copies})


def serialize_events(trace):
    return [(*e[:2], e.subject.id, e.unit, e.by and e.by.id, len(e.via), e.of) for e in trace]


@given(pipelines.map(add_function_copies))
@example(
    add_function_copies(make_random_new_pipeline(340))
)  # A function reads a result of its own SCC.
@settings(max_examples=150)
def test_memoization_does_not_change_the_trace(pipeline):
    memoized = pipeline.run()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            FunctionMemo, "run_cached", lambda self, task_id, function, callback: callback()
        )
        unmemoized = pipeline.run()
    assert not any(visit.unit_map for visit in unmemoized.visits)
    assert serialize_events(memoized) == serialize_events(unmemoized)
    assert memoized.builds == unmemoized.builds
    assert [memoized.log(level) for level in LEVELS] == [unmemoized.log(level) for level in LEVELS]
    assert [f[:4] for f in find_faults(memoized)] == [f[:4] for f in find_faults(unmemoized)]
    for step in range(0, len(unmemoized), 37):
        assert memoized.state(step) == unmemoized.state(step)


@pytest.mark.parametrize("manager", ["legacy", "new"])
def test_equivalent_functions_are_stored_once(manager):
    functions = {f"f{i}": {"loops": [f"L{i}"] * (i % 2)} for i in range(200)}
    trace = pmkit.load("scenarios/tour").replace(functions=functions).run(manager)
    assert trace.builds["domtree"] == 400
    assert sum(1 for _ in trace.iter_distinct()) < len(trace) / 20


@given(pipelines)
@settings(max_examples=200)
def test_every_event_has_a_one_sentence_explanation(pipeline):
    trace = pipeline.run()
    for step in range(len(trace)):
        sentence = trace.explain(step)
        assert sentence.endswith(".") and not set(sentence) & set("{}[]\n")
        assert "  " not in sentence and " ," not in sentence and "plan " not in sentence


@given(pipelines)
def test_scheduling_is_first_and_a_fatal_fault_is_last(pipeline):
    trace = pipeline.run()
    assert [event.unit is PLAN for event in trace] == [s < trace.start for s in range(len(trace))]
    assert not trace.stopped or trace[-1].kind is Kind.FAULT


@given(pipelines)
def test_a_result_is_shared_only_once_it_exists(pipeline):
    trace = pipeline.run()
    shares = {s for s, e in enumerate(trace) if e.kind is Kind.SHARE and e.of and s >= trace.start}
    lifetimes = trace.lifetimes()
    assert shares == {step for lifetime in lifetimes for step in lifetime.uses}
    for lifetime in lifetimes:
        assert all(
            lifetime.created < step < (lifetime.freed or len(trace)) for step in lifetime.uses
        )


def test_state_follows_the_lifetime_of_a_result():
    trace = pmkit.run("scenarios/tour")
    first, second = trace.lifetimes("domtree")
    steps = [trace.start, first.created, first.uses[0], first.invalidated, first.freed]
    assert [trace.state(step)["domtree"] for step in [*steps, second.created]] == [
        *(Status.NOT_COMPUTED, Status.LIVE, Status.SHARED),
        *(Status.INVALIDATED, Status.FREED, Status.LIVE),
    ]
    assert trace[first.invalidated].by.key == "simplify-cfg"


def test_each_function_has_its_own_state():
    trace = pmkit.load("scenarios/tour").with_function("g").run()
    start_of_g = next(step for step, event in enumerate(trace) if event.unit.name == "g")
    assert trace.state(start_of_g - 1)["loops"] is Status.FREED
    assert trace.state(start_of_g)["loops"] is Status.NOT_COMPUTED


def test_stale_and_dangling_are_distinguished():
    passes = {
        "B": {"analysis": True},
        "A": {"analysis": True, "requires": ["B"]},
        "P": {"requires": ["A"], "preserves": ["A"]},
        "Q": {"requires": ["A"]},
    }
    pipeline = Pipeline(["P", "Q"], passes)
    for edited, status, cause in [
        (pipeline.edit("A", points_into=["B"]), Status.DANGLING, Cause.READS_DANGLING),
        (pipeline.edit("P", breaks=["A"]), Status.STALE, Cause.READS_BROKEN),
    ]:
        for manager in ("legacy", "new"):
            trace = edited.run(manager)
            (finding,) = find_faults(trace)
            assert (trace[finding.step].cause, trace.state(finding.step)["A"]) == (cause, status)


def test_read_of_a_freed_result_is_reported(data, command):
    status, out, err = command("run", data / "cases/loop-pass-frees-module-analysis.toml")
    assert status == 1 and out.endswith("on Module 'module'...\n")
    assert "'hoist' reads 'globals' after it was freed" in err


@pytest.mark.parametrize("manager", ["legacy", "new"])
def test_requirement_cycle_lists_its_passes(manager):
    requirements = {"P": "A", "A": "B", "B": "C", "C": "A"}
    passes = {
        key: {"analysis": key != "P", "requires": [other]} for key, other in requirements.items()
    }
    assert "'A' → 'B' → 'C' → 'A'" in Pipeline(["P"], passes).run(manager).explain(-1)


def test_old_releases_invalidate_after_an_unchanged_pass():
    pipeline = Pipeline(["P"], {"P": {"requires": ["domtree"], "changes": False}})
    invalidation_steps = [
        pipeline.with_rules(llvm=n).run().lifetimes("domtree")[0].invalidated for n in (11, 12)
    ]
    assert invalidation_steps[0] is not None and invalidation_steps[1] is None
