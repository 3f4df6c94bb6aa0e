import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit_widgets import Contrast, Findings, Installed, Opener, Savings, Why, Workbench
from pmkit_widgets.scenes.code import build_frames
from tests.random_pipelines import make_random_pipeline


def test_a_token_is_invalid_once_the_pipeline_is_edited():
    bench = Workbench("scenarios/tour")
    savings = Savings(bench)
    (saving,) = savings.build_scene()["savings"]
    bench.pipeline = edited = bench.pipeline.add("more")
    savings.apply_fix(saving["token"])
    assert bench.pipeline == edited


def test_the_browser_can_name_neither_a_file_nor_a_program(tmp_path):
    bench = Workbench("scenarios/tour")
    pmkit.Pipeline().add("private").save(path := tmp_path / "private.toml")
    with pytest.raises(pmkit.InputError, match="unknown bundled name"):
        Opener(bench).open_bundled(str(path))
    assert "private" not in bench.pipeline
    with pytest.raises(pmkit.InputError, match="unknown llvm-config"):
        Installed(bench).confirm_pipeline("true")


def test_undoing_a_load_compares_with_what_was_opened_before():
    bench = Workbench("scenarios/tour")
    first = bench.opened
    bench.pipeline = bench.pipeline.add("more")
    bench.load("scenarios/verify-skipped")
    bench.undo()
    assert bench.opened is first and "more" in bench.pipeline


@pytest.mark.parametrize("manager", ["legacy", "new"])
def test_the_code_is_drawn_at_every_step_with_any_selection(manager):
    trace = pmkit.load("scenarios/false-preserve").run(manager)
    scenes = [
        build_frames(trace, [step], selected, "")["frames"][0][1]
        for step in range(len(trace))
        for selected in ("", "gone", "thread-jumps", *trace.results)
    ]
    assert {scene["outcome"] for scene in scenes} == {"main() returns 42", "main() returns 0"}
    assert sum("is stale: ≠" in scene["caption"] for scene in scenes) > 1


@given(st.integers(0, 10**6))
@settings(max_examples=40)
def test_any_pipeline_has_answers_that_can_be_sent(seed):
    bench = Workbench(pipeline := make_random_pipeline(seed))
    scenes = [
        Savings(bench).build_scene(),
        *map(Why(bench).build_scene, [0, "gone", *bench.trace.results]),
    ]
    if all(decl.kind != "region" for decl in pipeline.added):
        scenes.append(Contrast(bench).build_contrast())
    findings = Findings(bench)
    json.dumps([*scenes, scene := findings.build_scene()])
    if scene["whole"]:
        findings.apply_fix(scene["whole"]["token"])
        assert not pmkit.check(bench.trace, fixes=False).errors
