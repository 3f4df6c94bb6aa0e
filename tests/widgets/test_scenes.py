import json
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit import Pass, Pipeline
from pmkit.diagrams import spans
from pmkit.diagrams.views import VIEWS, draw_view
from pmkit.model.preservation import get_preservation
from pmkit_widgets import assets
from pmkit_widgets.scenes import forms
from pmkit_widgets.scenes.comparison import build_comparison_scene
from pmkit_widgets.scenes.declarations import BITS
from pmkit_widgets.scenes.overview import Overview
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

TOUR = pmkit.load("scenarios/tour")
GENERATORS = st.sampled_from(
    [make_random_pipeline, lambda seed: make_random_pipeline(seed, 14), make_random_new_pipeline]
)


def list_steps(overview):
    return [s for index in range(len(overview.spans)) for s in overview.build_span(index)["steps"]]


def assert_scene_matches(trace, stride=1):
    """The browser gets what the trace says, and every index in a span is valid in the scene."""
    overview = Overview(trace)
    scene, scene_assets = json.loads(json.dumps(overview.build_scene(0)))
    steps = list_steps(overview)
    assert len(steps) == len(trace)
    for index in range(0, len(steps), stride):
        states = (scene_assets["states"][int(digit)][0] for digit in steps[index]["state"])
        assert dict(zip(overview.result_rows, states, strict=True)) == trace.state(index)
        parts = (part if isinstance(part, str) else f"'{part[0]}'" for part in steps[index]["say"])
        assert "".join(parts) == trace.explain(index)
    for item in [*scene["bands"], *scene["analyses"]]:
        assert item.get("closes") or "<text" in scene_assets["shapes"][item["shape"]]
    if not trace.from_log:
        entries = {band["entry"] for band in scene["bands"] if "entry" in band}
        assert entries == {*range(len(trace.pipeline.entries))}
    for index, summary in enumerate(scene["spans"]):
        span = overview.build_span(index)
        assert all((it["declaration"] or 0) < len(scene["declarations"]) for it in span["passes"])
        assert {step["result"] for step in span["steps"]} <= {None, *summary["results"]}
        assert summary["faulty"] or not any("fault" in step["stops"] for step in span["steps"])
        for step in span["steps"][-1:]:
            [alone] = overview.build_span(index, overview.spans[index][-1])["steps"]
            assert alone | {"pass": None} == step | {"pass": None}
    names = [name for name in VIEWS if trace.ir or name != "code"]
    assert all(draw_view(trace, name, len(trace) // 2).svg for name in names)
    json.dumps(build_comparison_scene(TOUR.run(), trace))


@pytest.mark.parametrize("name", [n for n in pmkit.bundled.names() if n.startswith("scenarios/")])
def test_scenarios(name):
    assert_scene_matches(pmkit.run(name))


def test_a_back_end():
    assert_scene_matches(pmkit.run("llvm22/x86_64/O2"), stride=7)


def test_logs(data):
    for path in (data / "logs").glob("*.txt"):
        assert_scene_matches(pmkit.run(path), stride=29)


def test_an_empty_pipeline():
    assert_scene_matches(Pipeline().run())


@settings(max_examples=60)
@given(st.integers(0, 10**6), GENERATORS, st.sampled_from([17, spans.MAX_STEPS]))
def test_any_pipeline_in_spans_of_any_length(seed, generate, length):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spans, "MAX_STEPS", length)
        assert_scene_matches(generate(seed).run())


@settings(max_examples=100)
@given(st.integers(0, 10**6), GENERATORS)
def test_every_rebuild_has_a_cause(seed, generate):
    trace = generate(seed).run()
    steps, built = list_steps(Overview(trace)), set()
    for lifetime in trace.lifetimes():
        assert bool(steps[lifetime.created]["cause"]) == (
            (lifetime.node.key, lifetime.unit) in built
        )
        built.add((lifetime.node.key, lifetime.unit))


@settings(max_examples=40)
@given(st.integers(0, 10**6), GENERATORS, st.randoms(use_true_random=True))
def test_cells_after_an_edit_follow_the_preservation_rule(seed, generate, rng):
    before = generate(seed)
    after = before.toggle(rng.choice([*before.passes]), rng.choice(["preserves_cfg", "cfg_only"]))
    scene, _ = Overview(after.run(), Overview(before.run())).build_scene(0)
    for row in scene["declarations"]:
        for analysis, cell in zip(scene["analyses"], row["cells"], strict=True):
            if row["which"] == row["key"]:
                preservation = get_preservation(after, after[row["key"]], analysis["key"])
                is_marked = int(cell, 32) & (BITS["preserves"] | BITS["implied"])
                assert is_marked or not preservation.is_declared
                assert preservation.is_declared or not int(cell, 32) & BITS["implied"]


def test_only_what_an_edit_changed_is_marked():
    edited = TOUR.toggle("simplify-cfg", "preserves", "domtree")
    scene, _ = Overview(edited.run(), Overview(TOUR.run())).build_scene(40)
    assert [band["key"] for band in scene["bands"] if band.get("changed")] == ["simplify-cfg"]
    assert [it["key"] for it in scene["analyses"] if it["changed"]] == ["domtree"]
    tracks = scene["span"]["chart"]["tracks"]
    assert [[bar.get("changed") for bar in it["bars"]] for it in tracks] == [[True], [None]]


def test_a_toggle_leaves_the_assets_unchanged():
    pipeline = pmkit.load("llvm22/x86_64/O2")
    before = Overview(pipeline.run())
    after = Overview(
        pipeline.toggle("x86-cmov-conversion", "preserves", "machinedomtree").run(), before
    )
    assert after.build_scene(1600)[1] == before.build_scene(1600)[1]


def test_key_events_leave_out_bookkeeping():
    trace = TOUR.run()
    steps = list_steps(Overview(trace))[trace.start :]
    counts = Counter(step["headline"][0] for step in steps if "key" in step["stops"])
    assert counts == Counter(Runs=5, Created=3, Shared=6, Finishes=4, Invalidated=2, Freed=3)


def test_the_span_size_does_not_grow_with_the_trace():
    def measure_span(function_count):
        trace = TOUR.replace(functions={f"f{i}": {} for i in range(function_count)}).run()
        return len(json.dumps(Overview(trace).build_scene(len(trace) // 2)[0]["span"]))

    assert measure_span(3000) < 1.1 * measure_span(30)


def test_an_entry_with_overrides_has_its_own_row():
    scene, _ = Overview(TOUR.add("cse", preserves=[]).add("sink").run()).build_scene(0)
    rows = [row for row in scene["declarations"] if row["key"] in ("cse", "sink")]
    assert [(row["which"], bool(int(row["cells"][0], 32) & BITS["preserves"])) for row in rows] == [
        ("cse", True),
        ("sink", True),
        ({"index": 4, "digest": scene["digest"]}, False),
    ]


def test_every_field_of_a_pass_has_a_control():
    fields = forms.build_entries_scene(TOUR, "cse", None)["form"]["fields"]
    assert {field["name"] for field in fields} == Pass.VALIDATORS.keys()


def test_the_modules_can_share_one_scope():
    script = assets.bundle_script(*(path.stem for path in assets.STATIC_DIRECTORY.glob("*.js")))
    names = re.findall(r"(?m)^(?:export )?(?:async )?(?:const|let|class|function) (\w+)", script)
    assert len(names) == len(set(names)) > 20
    assert not re.search(r"(?m)^import ", script)
