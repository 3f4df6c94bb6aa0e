"""Answers stay short however many functions a source has."""

import random
import re

import pytest

import pmkit

DEFAULT_O2 = "llvm22/opt/default-O2"


@pytest.fixture(scope="module")
def log_trace():
    """A log of 80 functions, nearly all with a different history."""
    rng, functions = random.Random(1), {f"f{index}": {} for index in range(80)}
    passes = {
        f"P{index}": {"requires": ["domtree"], "changes": rng.sample([*functions], 5 * index + 1)}
        for index in range(14)
    }
    return pmkit.read(pmkit.Pipeline([*passes], passes, functions).run("new").log())


def test_why_ranks_the_causes_and_gives_one_example(log_trace):
    lines = repr(pmkit.why(log_trace, "domtree")).split("\n")
    rebuild_count = sum(5 * index + 1 for index in range(13))
    assert len(lines) <= 60 and f"is built {80 + rebuild_count} times" in lines[0]
    assert lines[1] == f"That is 80 first builds and {rebuild_count} rebuilds:"
    assert lines[2].startswith("  61 rebuilds: It was invalidated by 'P12'")
    assert sum(int(line.split()[0]) for line in lines[2:12]) == rebuild_count
    assert sum("For function" in line for line in lines) == 1 and "--function" in lines[-1]


def test_why_of_a_pass_counts_the_rebuilds_that_it_causes(log_trace):
    lines = [line.text for line in pmkit.why(log_trace, "P3").lines]
    assert lines[:2] == [
        "'P3' runs 80 times.",
        "It causes 16 rebuilds: 'DominatorTreeAnalysis' (16).",
    ]


def test_why_selects_one_function_or_everything(log_trace):
    selected = repr(pmkit.why(log_trace, "domtree", function="f7"))
    assert selected.count("For function") == 1 and "For function f7:" in selected
    assert len(pmkit.why(log_trace, "domtree", everything=True).lines) > 500
    with pytest.raises(pmkit.InputError, match="unknown function 'g7'; did you mean 'f7'"):
        pmkit.why(log_trace, "domtree", function="g7")


@pytest.mark.parametrize("source", [DEFAULT_O2, "llvm22/amdgcn/O0"])
def test_why_has_at_most_60_lines_for_every_analysis(source):
    trace = pmkit.run(source)
    for key in trace.results:
        assert repr(pmkit.why(trace, key)).count("\n") < 60, key


def test_check_of_a_healthy_log_starts_with_its_verdict(command):
    status, stdout, _ = command("check", DEFAULT_O2)
    lines = stdout.splitlines()
    assert status == 0 and lines[0].startswith("The log shows no fault.") and len(lines) <= 14
    assert "'DominatorTreeAnalysis' is built 12 times" in lines[1]


def test_log_says_nothing_of_a_pass_that_ran_while_the_result_was_not_cached(command, data):
    stdout = command("check", data / "answers/false-not-preserved.log", "--all")[1]
    assert "invalidated by 'DCEPass'" in stdout and "LCSSAPass" not in stdout


def test_skipped_runs_are_counted_as_in_the_log(command, data):
    for name in ("skipped-run.log", "skipped-run.toml"):
        assert command("why", data / "answers" / name, "p0")[1].startswith("'p0' runs 6 times")


def test_log_does_not_prove_that_an_analysis_never_runs(data):
    answer = repr(pmkit.why(data / "answers/opt-name.log", "domtree"))
    assert answer == "The log shows no build of 'DominatorTreeAnalysis' (domtree)."


def test_contrast_takes_the_new_managers_counts_from_the_log():
    trace = pmkit.run(DEFAULT_O2)
    result = pmkit.contrast(trace)
    assert result.new is trace and not result.legacy.stopped and "estimate" in repr(result)
    assert result.builds["domtree"][1] == trace.builds["domtree"]


def test_selected_functions_keep_their_events(log_trace):
    excerpt = pmkit.select_functions(log_trace, ["f3", "f70"])
    expected = [event for event in log_trace if event.unit.function in ("f3", "f70")]
    assert [event for event in excerpt if event.unit.function] == expected
    assert excerpt.from_log and len(excerpt) < len(expected) + 10


def test_html_takes_functions_and_says_so(command, monkeypatch, tmp_path):
    source = pmkit.load("scenarios/tour").replace(functions={f"f{i}": {} for i in range(50)})
    source.save(path := tmp_path / "many.toml")
    monkeypatch.setattr("pmkit_widgets.page.MAX_STEPS", 200)
    status, _, stderr = command("html", path, "-o", tmp_path / "page.html")
    assert status == 2 and "--function NAME" in stderr
    assert command("html", path, "-o", tmp_path / "page.html", "--function", "f9")[0] == 0
    pmkit.html(source, tmp_path / "api.html", functions=["f8", "f9"])
    assert "builds: domtree 4" in (tmp_path / "api.html").read_text()


def test_why_answers_from_the_pipeline_that_has_the_analysis(command, data):
    log = data / "answers/two-pipelines.log"
    stdout = command("why", log, "domtree")[1]
    assert stdout.startswith("'DominatorTreeAnalysis' (domtree) is built once.")
    assert stdout.endswith("This is pipeline 1 of the log.\n")
    assert command("why", log, "domtree", "--pipeline", 2)[1].startswith("The log shows no build")


def test_answer_about_a_log_cites_its_lines(command, data):
    log = data / "answers/four-functions.log"
    assert "which does not preserve it. [line 7]" in command("why", log, "domtree")[1]
    path = data / "logs/executions.clean.txt"
    stdout, log_lines = command("why", path, "domtree")[1], path.read_text().split("\n")
    cited = re.findall(r"It is computed .*\[line (\d+)\]", stdout)
    assert cited and "[step" not in stdout
    assert all("Executing Pass 'Dominator Tree" in log_lines[int(n) - 1] for n in cited)
