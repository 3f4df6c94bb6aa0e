"""The checks of lesson 6 reject each typical mistake, at the exercise that teaches it."""

import pytest

from pmkit.exercises import load_tasks
from tests.course.lessons import execute_cells

TASKS = load_tasks("lesson06")
STAGES = [TASKS.cache_results, TASKS.invalidate_results, TASKS.invalidate_dependents]
SOLUTION = STAGES[-1].solution_code

QUERY_ALL = "invalid = [analysis for analysis in cached if invalidator.invalidate(analysis)]"


def test_the_solution_has_at_most_40_lines():
    assert len([line for line in SOLUTION.splitlines() if line]) <= 40


@pytest.mark.parametrize(
    ("correct", "mistake", "passed_count"),
    [
        ("if (analysis, function) not in self.results", "if True", 0),
        ("return self.results.get((analysis, function))", "return None", 0),
        ("self.results.get((analysis, function))", "self.get_result(analysis, function)", 0),
        ("self.results.get((analysis, function))", 'self.results.get((analysis, "f"))', 0),
        (" if unit == function]", "]", 1),
        (QUERY_ALL, "invalid = cached", 1),
        (QUERY_ALL, "invalid = []", 1),
        ("if analysis not in self.is_invalid", "if True", 2),
        (
            "self.preserved, self)",
            "self.preserved, type('', (), {'invalidate': lambda _: False}))",
            2,
        ),
        (
            "if invalidator.invalidate(analysis)]",
            "if Invalidator(self, function, preserved).invalidate(analysis)]",
            2,
        ),
    ],
)
def test_a_mistake_fails_with_a_step_of_the_trace(correct, mistake, passed_count):
    assert SOLUTION.count(correct) == 1
    attempt = execute_cells([SOLUTION.replace(correct, mistake)], "attempt")["attempt"]
    assert all(task.check(attempt) for task in STAGES[:passed_count])
    verdict = STAGES[passed_count].check(attempt)
    assert not verdict and "In pmkit's trace" in verdict.reason
    assert verdict.trace.explain(verdict.step)


@pytest.mark.parametrize("attempt", [None, 3, "class A: pass", object, dict, lambda x: x])
def test_a_malformed_attempt_gets_a_verdict(attempt):
    verdict = STAGES[-1].check(attempt)
    assert not verdict and verdict.reason
