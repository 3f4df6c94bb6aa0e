import json

import pygraphviz
import pytest
from ipywidgets.widgets import widget

import pmkit
import pmkit_widgets as parts
from pmkit import InputError, Pipeline, Rules, sources
from pmkit.errors import MAX_CHAIN
from pmkit_widgets import Explorer, Rule, Toggle, Workbench, page
from pmkit_widgets.scenes.forms import build_palette

TOUR = pmkit.load("scenarios/tour")


def find_step(trace, words):
    return next(step for step in range(trace.start, len(trace)) if words in trace.explain(step))


@pytest.fixture
def bench():
    return Workbench(TOUR)


def test_an_edit_runs_again_keeps_the_step_and_says_what_changed(bench):
    bench.step = find_step(bench.trace, "'sink' runs")
    bench.try_edit("toggle", "simplify-cfg", "preserves", "domtree")
    assert bench.trace.builds["domtree"] == 1
    assert "'sink' runs" in bench.trace.explain(bench.step)
    assert bench.notice["lines"] == ["Dominator Tree Construction: 1 build, was 2"]


def test_the_step_outlasts_a_broken_pipeline(bench):
    bench.step = step = find_step(bench.trace, "'cse' runs")
    bench.try_edit("toggle", "domtree", "requires", "loops")
    assert bench.trace.stopped
    assert bench.step == len(bench.trace) - 1
    bench.undo()
    assert (bench.pipeline, bench.step) == (TOUR, step)


def test_undo_and_redo(bench):
    bench.pipeline = longer = TOUR.add("a")
    bench.load("scenarios/verify-skipped")
    bench.undo()
    assert (bench.pipeline, bench.title) == (longer, "pipeline")
    bench.undo()
    bench.undo()
    assert (bench.pipeline, bench.notice["undo"]) == (TOUR, False)
    bench.redo()
    assert bench.pipeline == longer
    bench.pipeline = TOUR.add("b")
    assert not bench.notice["redo"]


def test_undo_gives_a_log_back_and_not_a_run_of_it(data):
    trace = sources.run(data / "logs/structure.clean.txt")
    bench = Workbench(trace)
    bench.try_edit("remove", -1)
    bench.undo()
    assert bench.trace is trace


def test_observers_see_all_traits_consistent(bench):
    observations = []

    def record_change(change):
        observations.append(
            (change.name, bench.trace.pipeline == bench.pipeline, bench.step < len(bench.trace))
        )

    bench.step = -1
    bench.observe(record_change, ["pipeline", "trace", "step"])
    bench.pipeline = TOUR.remove("sink")
    bench.trace = TOUR.run()
    assert set(observations) == {(name, True, True) for name in ("pipeline", "trace", "step")}
    assert len(observations) == 6


def test_a_refused_edit_changes_nothing(bench):
    bench.try_edit("set_field", "cse", "kind", "group")
    assert "no analysis groups" in bench.notice["error"]
    chain = {f"a{i}": {"requires": [f"a{i + 1}"]} for i in range(2 * MAX_CHAIN)}
    with pytest.raises(InputError, match="too long"):
        bench.pipeline = Pipeline(["a0"], chain | {f"a{2 * MAX_CHAIN}": {}})
    assert (bench.pipeline, bench.notice["undo"]) == (TOUR, False)


def test_a_pass_from_the_palette_brings_what_it_names(bench):
    bench.try_edit("add", "machine-cse", 1)
    assert bench.pipeline.entries[1].key == "machine-cse"
    assert bench.trace.builds["machinedomtree"] == 1


def test_the_palette_offers_the_catalog_under_the_new_manager(bench):
    bench.pipeline = Pipeline("function<eager-inv>(sroa,gvn)")
    offers = {offer["label"]: offer for offer in build_palette(bench.pipeline)}
    assert offers["kcfi"]["unknown"] and "unknown" not in offers["licm"]
    bench.try_edit("add_llvm", offers["early-cse<memssa>"]["text"], 1)
    assert bench.pipeline.to_passes() == "function<eager-inv>(sroa,early-cse<memssa>,gvn)"
    assert bench.trace.builds["memoryssa"] == 1


def test_a_pass_that_no_longer_requires_an_analysis_drops_the_transitive_requirement(bench):
    bench.try_edit("set_field", "hoist", "transitive", ["domtree"])
    assert bench.pipeline["hoist"].required == ("domtree", "loops")
    bench.try_edit("set_field", "hoist", "requires", ["loops"])
    assert bench.pipeline["hoist"].required == ("loops",)


def test_removing_a_function_removes_the_calls_to_it():
    bench = Workbench(TOUR.with_function("g", calls=["f", "g"]))
    bench.try_edit("remove_function", "f")
    assert bench.pipeline.functions["g"].calls == ("g",)


def get_values(control):
    return [description["value"] for description in control.describe_controls()]


def test_a_toggle_and_the_pipeline_follow_each_other(bench):
    toggle = Toggle(bench, "simplify-cfg", "preserves", "domtree")
    assert toggle.set_value(0, True) and toggle.set_value(0, True)
    assert bench.pipeline["simplify-cfg"].preserves == ("domtree",)
    bench.undo()
    assert get_values(toggle) == [False]
    with pytest.raises(InputError, match="did you mean 'preserves'"):
        Toggle(bench, "cse", "preserve", "domtree")


def test_a_refused_rule_keeps_its_value():
    rule = Rule("scenarios/on-the-fly-isolation", "llvm")
    assert not rule.set_value(0, 22)
    assert get_values(rule) == [14]
    assert "no analysis groups" in rule.workbench.notice["error"]


def test_every_rule_has_a_control(bench):
    board = parts.RuleBoard(bench)
    for field, value in {
        "bisect_limit": " 2 ",
        "verify": True,
        "transitive_remedy": "drop",
    }.items():
        board.set_value([*Rules.VALIDATORS].index(field), value)
    assert bench.pipeline.rules == Rules(bisect_limit=2, verify=True, transitive_remedy="drop")


def test_flipping_the_manager_back_restores_a_log(data):
    bench = Workbench(trace := sources.run(data / "logs/executions.clean.txt"))
    assert bench.try_edit("set_rule", "manager", "new") and not bench.trace.from_log
    assert bench.try_edit("set_rule", "manager", "legacy") and bench.trace is trace


def test_undoing_a_load_returns_to_the_step(bench):
    bench.step = 40
    bench.load("scenarios/verify-skipped")
    bench.undo()
    assert bench.step == 40


def test_a_stale_entry_index_is_refused(bench):
    reference = {"index": 1, "digest": json.loads(bench._scene)["digest"]}
    assert bench.try_edit("remove", reference) and not bench.try_edit("remove", reference)
    assert bench.pipeline == TOUR.remove("cse")


def test_deleting_a_declaration_removes_its_entries_and_references(bench):
    extended = TOUR.declare("ranges", analysis=True).toggle("cse", "transitive", "ranges")
    bench.pipeline = extended.add("ranges").add("sink", preserves=["ranges"])
    assert bench.try_edit("delete_declaration", "ranges")
    assert bench.pipeline == TOUR.add("sink", preserves=[])


def test_the_timeline_diagram_shows_the_step(bench):
    def get_playhead_x():
        graph = pygraphviz.AGraph(string=bench.diagram("timeline").dot)
        [node] = [node for node in graph.nodes() if node.attr["id"] == "step"]
        return float(node.attr["pos"].partition(",")[0])

    initial_x = get_playhead_x()
    bench.step = 40
    assert get_playhead_x() > initial_x
    assert bench.trace.explain(40) in repr(bench.diagram("timeline"))


def test_the_edges_of_a_log_are_drawn_as_inferred(data):
    bench = Workbench(data / "logs/executions.clean.txt")
    bench.step = find_step(bench.trace, "'Early CSE' runs")
    assert '"requires?"' in bench.diagram("analyses").dot


def test_500_edits_make_no_widget():
    explorer = Explorer(TOUR)
    explorer.children[0].call("Findings", "build_scene", [])
    before = len(widget._instances)
    for _ in range(250):
        explorer.try_edit("duplicate", 0)
        explorer.try_edit("remove", 0)
    assert (len(widget._instances), explorer.pipeline) == (before, TOUR)


@pytest.mark.parametrize("name", sorted({*parts.__all__} - {"html", "Toggle", "Rule"}))
def test_without_a_kernel_a_part_is_a_picture_or_text(name):
    output = getattr(parts, name)("scenarios/tour")._repr_mimebundle_()
    bundle = output[0] if isinstance(output, tuple) else output
    assert " at 0x" not in bundle["text/plain"]
    if name in ("Explorer", "Workbench", "Stage", "Managers", "Analyses", "Timeline"):
        assert "Dominator Tree" in bundle["image/svg+xml"]
    elif name not in ("RuleBoard", "Comparison", "Changes", "Program"):
        assert "domtree" in bundle["text/plain"] or "Dominator Tree" in bundle["text/plain"]


def test_html_reports_faults_and_still_writes_the_page(command, tmp_path):
    path = tmp_path / "page.html"
    assert command("html", "scenarios/tour", "-o", path) == (0, "", "")
    status, _, errors = command("html", "scenarios/transitive-not-preserved", "-o", path)
    assert (status, "[transitive-not-preserved]" in errors) == (1, True)
    assert "<h1>scenarios/transitive-not-preserved</h1>" in path.read_text(encoding="utf-8")
    assert command("html", "scenarios/tour", "-o", tmp_path / "no/page.html")[0] == 2


def test_html_refuses_a_trace_that_is_too_long(tmp_path):
    functions = {f"f{i}": {} for i in range(page.MAX_STEPS // 1000)}
    with pytest.raises(InputError, match="too many for a page"):
        parts.html(pmkit.load("llvm22/x86_64/O2").replace(functions=functions), tmp_path / "a.html")
