from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit.explain.compare import align_runs, describe_changes, find_matching_step, list_runs
from tests.random_pipelines import make_random_pipeline

TOUR = pmkit.load("scenarios/tour")
PRESERVING = TOUR.toggle("simplify-cfg", "preserves", "domtree")


def test_changes_count_builds():
    assert describe_changes(TOUR.run(), PRESERVING.run()) == [
        "Dominator Tree Construction: 1 build, was 2"
    ]
    assert describe_changes(TOUR.run(), TOUR.run()) == []


def test_changes_name_faults_and_count_nothing_of_a_run_that_stops():
    broken = TOUR.toggle("domtree", "requires", "loops").run()
    assert describe_changes(TOUR.run(), broken) == ["New error: dependency-cycle"]
    assert describe_changes(broken, TOUR.run()) == ["Fixed: dependency-cycle"]


def test_alignment_marks_what_differs():
    pairs = align_runs(TOUR.run(), PRESERVING.add("last").run())
    assert [((p.left or p.right).node.key, p.difference) for p in pairs if p.difference] == [
        ("simplify-cfg", "changed"),
        ("domtree", "removed"),
        ("last", "added"),
    ]


def test_a_step_keeps_its_meaning_across_an_edit():
    before = TOUR.replace(functions={"f": {}, "g": {}, "h": {}})
    before, after = before.run(), before.add("first", at=0, requires=["regions"]).run()
    steps = [step for step, event in enumerate(before) if event.subject.key == "sink"]
    for step in steps:
        assert after.explain(find_matching_step(before, step, after)) == before.explain(step)
    assert len(steps) > 9


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_alignment_loses_and_reorders_nothing(seed, other):
    left, right = make_random_pipeline(seed).run(), make_random_pipeline(other).run()
    pairs = align_runs(left, right)
    assert [pair.left for pair in pairs if pair.left] == list_runs(left)
    assert [pair.right for pair in pairs if pair.right] == list_runs(right)
    assert not any(pair.difference for pair in align_runs(left, left))
    step = other % len(left)
    assert find_matching_step(left, step, left) == step
    assert find_matching_step(left, step, right) in range(len(right))
