"""Cheats are refused, correct answers pass in any spelling, and reasons are true."""

import re

import pytest

from pmkit import Pipeline, ir
from pmkit.exercises import Exercise, HowMany, OneOf, Prediction, built_at_most
from tests.exercises import example_tasks as examples

USE, TRANSITIVE, FOLD = examples.declare_use, examples.declare_transitive, examples.write_fold


SIZES = (
    Pipeline(functions={"f": {}, "g": {}})
    .declare("sizes", analysis=True)
    .add("a", requires=["sizes"])
    .add("b", requires=["sizes"])
)


@pytest.mark.parametrize("manager", ["legacy", "new"])
@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (SIZES.add("dce", at=0, kind="module", deletes=["g"]), "`dce` deletes code"),
        (SIZES.edit("sizes", kind="immutable"), "`sizes` no longer runs on function f"),
        (SIZES.edit("b", kind="immutable", requires=[]), "`b` no longer runs on function f"),
        (SIZES.edit("b", kind="loop", requires=[]), "`b` no longer runs on function f"),
    ],
)
def test_a_limit_is_not_met_by_doing_less_work(attempt, reason, manager):
    start, may = SIZES.with_rules(manager=manager), ["add", "kind", "drop"]
    verdict = Exercise(start, built_at_most("sizes", 2), may=may).check(
        attempt.with_rules(manager=manager)
    )
    assert not verdict and reason in verdict.reason


def test_a_pass_that_is_moved_past_the_bisect_limit_is_lost_work():
    start = Pipeline(rules={"bisect_limit": 2}).add("a", requires=["domtree"])
    start = start.add("b", requires=["domtree"])
    solution = start.toggle("a", "preserves", "domtree")
    task = Exercise(
        start, built_at_most("domtree", 1), may=["add", "a.preserves"], solution=solution
    )
    assert "`b` no longer runs" in task.check(solution.add("idle", at=0, changes=False)).reason


def test_work_is_required_even_if_the_start_crashes():
    start = (
        Pipeline().add("a", requires=["loops"], preserves=["loops"]).add("b", requires=["loops"])
    )
    assert start.run().stopped
    task = Exercise(start, may=["kind", "a.preserves"])
    assert task.check(start.edit("a", preserves=[]))
    assert not task.check(start.edit("a", preserves=[]).edit("b", kind="loop"))


@pytest.mark.parametrize(
    ("key", "claims", "reason"),
    [
        ("fold", ["domtree", "loops", "postdomtree"], "Your answer differs"),
        ("fold", [*USE.start.declared], "nothing in this exercise shows"),
        ("fold", ["domtree", "basiccg"], "`basiccg`, but nothing in this exercise shows"),
        ("merge-blocks", ["postdomtree"], "it changes the CFG"),
    ],
)
def test_a_new_claim_needs_evidence(key, claims, reason):
    verdict = USE.check(USE.solution.edit(key, preserves=claims))
    assert reason in verdict.reason and bool(verdict) == ("differs" in reason)


def test_without_breaks_only_the_claims_of_the_solution_are_known():
    start = Pipeline()
    for key in "abc":
        start = start.add(key, requires=["domtree"])
    solution = start.toggle("a", "preserves", "domtree")
    goal = built_at_most("domtree", 2)
    task = Exercise(start, goal, may=["a.preserves", "b.preserves"], solution=solution)
    assert task.check(solution) and not task.check(solution.toggle("b", "preserves", "domtree"))


@pytest.mark.parametrize(
    "lines",
    [
        ["bad = w == 1234567"],
        ["bad = w < -1000"],
        ["bad = w == 2147483648"],
        ["square = w * w", "bad = square < 0"],
        ["times = w * 13", "bad = times == 1300"],
        ["a = w == 91", "b = flag == 92", "bad = a * b"],
        ["sum = w + flag", "bad = sum == 15"],
    ],
    ids=lambda lines: lines[-1],
)
def test_a_miscompilation_is_refused_with_its_input(lines):
    def fold_wrongly(function, pm):
        function.blocks["entry"][:0] = map(ir.instruction, [*lines, "w = w + bad"])
        return examples.fold_sums(function, pm)

    verdict = FOLD.check(FOLD.start.edit("fold", body=fold_wrongly))
    pattern = r"`size\((\S+), (\S+)\)` should return (\S+), but now it returns (\S+)\. `fold`"
    *arguments, expected, actual = map(int, re.match(pattern, verdict.reason).groups())
    assert not verdict and verdict.trace.ir.before.run("size", *arguments) == expected
    assert verdict.trace.ir.after.run("size", *arguments) == actual != expected


def test_a_loop_that_no_longer_ends_is_refused():
    def drop_decrement(function, pm):
        return bool(function.blocks["body"].pop(0))

    code = "entry(n): goto head; head: if n then body else done; body: n = n - 1; goto head"
    start = ir.Program(f=f"{code}; done: return 7").pipeline(ir.transform("p")(lambda f, pm: False))
    verdict = Exercise(start, may=["body"]).check(start.edit("p", body=drop_decrement))
    assert "`f(1)` should return 7, but now it fails" in verdict.reason


def test_toggles_are_judged_as_python_is():
    solved = TRANSITIVE.solution
    toggled = solved.toggle("memory", "transitive", "domtree")
    assert TRANSITIVE.check(solved.edit("memory", transitive=["domtree", "aliases"]))
    assert TRANSITIVE.check(toggled)
    assert TRANSITIVE.check(toggled.toggle("memory", "transitive", "domtree"))
    reordered = solved.toggle("cse", "preserves", "domtree").toggle("cse", "preserves", "domtree")
    assert reordered != solved and TRANSITIVE.check(reordered)


def test_entries_of_one_pass_can_be_reordered():
    start = Pipeline().add("a").add("a", changes=False).add("b")
    assert Exercise(start, may=["order"]).check(start.move(1, 0))


def test_a_declared_use_is_not_called_undeclared():
    verdict = USE.check(USE.start.toggle("report", "uses", "domtree"))
    assert "without declaring" not in repr(verdict)
    assert "because 'fold' does not preserve it" in repr(verdict)


def test_a_dangling_chain_names_the_result_that_was_freed():
    verdict = TRANSITIVE.check(TRANSITIVE.start.toggle("memory", "transitive", "aliases"))
    assert "through 'aliases' into 'Dominator Tree Construction'" in verdict.reason
    assert verdict.trace.lifetimes("aliases")[0].freed > verdict.step


def test_the_explanation_is_attributed_to_the_solution():
    assert USE.check(USE.solution).reason == USE.because
    assert USE.check(USE.solution.toggle("fold", "preserves_cfg")).reason != USE.because


def test_a_prediction_ignores_later_changes_to_the_variables_of_its_question():
    key = "domtree"
    questions = [
        OneOf("?", ["domtree", "loops"], lambda trace: (key, 0)),
        HowMany("?", lambda event: event.subject.key == key),
    ]
    predictions = [Prediction(USE.start, question) for question in questions]
    key = "loops"
    assert all(prediction.check(prediction.solution) for prediction in predictions)


@pytest.mark.parametrize(
    ("key", "analysis", "reason"),
    [
        ("dce", "postdomtree", ""),
        ("dce", "memoryssa", "no real run"),
        ("simplifycfg", "postdomtree", "preserves 'PostDominatorTreeAnalysis' but breaks it"),
    ],
)
def test_a_claim_of_a_real_pass_is_judged_by_its_measured_runs(key, analysis, reason):
    start = Pipeline("function(dce,simplifycfg)").edit("dce", preserves_cfg=False)
    start = start.add("invented", breaks=["memoryssa"])
    verdict = Exercise(start, may=["preserves"]).check(start.toggle(key, "preserves", analysis))
    assert reason in verdict.reason and bool(verdict) == (not reason)
