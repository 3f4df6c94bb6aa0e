import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit import InputError, Pipeline
from pmkit.diagrams import style
from pmkit.diagrams.chart import Chart
from pmkit.diagrams.spans import MAX_FUNCTIONS, MAX_STEPS, find_span, iter_spans
from pmkit.explain.trace_index import TraceIndex
from tests import awkward
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

TOUR = pmkit.load("scenarios/tour")


def extract_texts(svg):
    """The lines of text in a picture. Graphviz writes a second space as a no-break one."""
    items = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [(element.text or "").replace("\xa0", " ") for element in items]


def list_drawables(pipeline):
    return pipeline, pipeline.schedule(), pipeline.run()


def test_a_pipeline_has_a_distinct_edge_style_for_each_set():
    pipeline = Pipeline().add(
        "p", requires=["domtree"], transitive=["loops"], preserves=["regions"], uses=["basiccg"]
    )
    graph = pygraphviz.AGraph(string=pipeline.diagram().dot)
    styles = {
        e.attr["label"]: (e.attr["style"], e.attr["arrowhead"]) for e in graph.out_edges("p0")
    }
    assert styles.keys() == {"requires", "requires transitively", "preserves", "uses if available"}
    assert len(set(styles.values())) == 4
    assert "p uses if available CallGraph Construction" in repr(pipeline.diagram())


def test_a_schedule_nests_its_managers_in_order(data):
    schedule = pmkit.load(data / "cases/nested-managers.toml").schedule()
    lines = repr(schedule.diagram()).splitlines()
    assert [len(line) - len(line.lstrip()) for line in lines] == [
        2 * node.depth for node in schedule.walk()
    ]
    assert extract_texts(schedule._repr_svg_()) == [line.strip() for line in lines]


def test_a_trace_is_drawn_as_its_lifetimes():
    trace = TOUR.run()
    assert "Dominator Tree Construction: 2 builds" in extract_texts(trace._repr_svg_())
    tree, loops = Chart(TraceIndex(trace), find_span(trace, trace.start)).tracks
    assert [mark.kind for mark in tree.marks] == [
        *(*["being shared"] * 3, "last", "invalidated", "freed"),
        *("last", "freed"),
    ]
    assert [status for _, _, status in loops.bars[0].pieces] == ["live", "invalidated"]


def test_a_pipeline_that_cannot_be_scheduled_shows_why_and_the_unscheduled_passes(data):
    trace = pmkit.load(data / "cases/scheduler-never-ends.toml").add("later").run()
    text = " ".join(extract_texts(trace._repr_svg_()))
    assert "Never scheduled" in text
    assert "later" in text
    assert trace.explain(-1) in text


def test_a_back_end_is_drawn_as_its_schedule():
    assert "Greedy Register Allocator" in extract_texts(pmkit.load("llvm22/x86_64/O2")._repr_svg_())


def test_names_show_as_typed():
    for value in list_drawables(awkward.PIPELINE):
        text = "".join(extract_texts(value._repr_svg_())).replace(" ", "")
        for name in (awkward.ANALYSIS, awkward.TRANSFORM, "<b>"):
            assert name.replace(" ", "") in text


@given(st.text("\\\"'<>&;{}|Nln#a語-", min_size=1, max_size=20))
def test_any_name_shows_as_typed(name):
    assert extract_texts(Pipeline().add(name).schedule()._repr_svg_())[-1] == name


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([make_random_pipeline, make_random_new_pipeline]))
def test_any_pipeline_can_be_drawn(seed, generate):
    for value in list_drawables(generate(seed)):
        assert extract_texts(value._repr_svg_())


def test_an_empty_pipeline_can_be_drawn():
    assert all(
        extract_texts(value._repr_svg_()) == ["Module manager"]
        for value in list_drawables(Pipeline())
    )


@pytest.mark.parametrize(
    "functions",
    [{f"f{i}": {} for i in range(50)}, {"f": {"loops": [f"l{i}" for i in range(2000)]}}],
)
def test_spans_cover_a_trace_in_short_pieces(functions):
    trace = TOUR.add("rotate", kind="loop").replace(functions=functions).run()
    items = list(iter_spans(trace))
    assert [step for span in items for step in span] == list(range(len(trace)))
    assert trace.start in [span.start for span in items]
    for span in items:
        assert len(span) <= MAX_STEPS
        assert len({trace[step].unit.function for step in span} - {""}) <= MAX_FUNCTIONS


def test_saving(tmp_path):
    diagram = TOUR.diagram()
    for name, text in {"a.svg": diagram.svg, "a.dot": diagram.dot}.items():
        diagram.save(tmp_path / name)
        assert (tmp_path / name).read_text(encoding="utf-8") == text
    with pytest.raises(InputError, match=r"must end in \.svg"):
        diagram.save(tmp_path / "a.png")


def test_drawing_needs_no_dot_and_prints_nothing():
    code = "import pmkit; assert '<svg' in pmkit.Pipeline(['p'] * 1100, {'p': {}})._repr_svg_()"
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, env=os.environ | {"PATH": ""}
    )
    assert (process.returncode, process.stdout, process.stderr) == (0, b"", b"")


def test_missing_system_libraries_are_named(command, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    status, _, error = command("html", "scenarios/tour", "-o", tmp_path / "page.html")
    packages = (Path(__file__).parents[2] / "binder/apt.txt").read_text().split()
    assert status == 2 and all(name in error for name in packages if name.startswith("lib"))


def test_no_glyph_or_arrowhead_has_two_meanings():
    glyphs = [glyph for glyph, _ in style.MARKS.values()]
    arrowheads = [attributes["arrowhead"] for _, attributes in style.EDGES.values()]
    assert len({*glyphs}) == len(glyphs) and len({*arrowheads}) == len(arrowheads)
    assert "diamond" not in arrowheads  # ◆ is a use.


def test_each_lane_has_one_unit_and_its_label():
    trace = TOUR.with_function("g").edit("sink", changes=False).run("new")
    chart = Chart(TraceIndex(trace), find_span(trace, 0))
    [track] = [track for track in chart.tracks if track.decl.key == "domtree"]
    assert track.lanes == ["f", "g"]
    assert [track.lanes[bar.lane] for bar in track.bars] == ["f", "f", "g", "g"]
    assert {"f", "g"} <= {text.strip() for text in extract_texts(trace._repr_svg_())}
