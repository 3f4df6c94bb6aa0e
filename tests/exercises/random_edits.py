"""Compares verdicts on random edits with the oracle: `python -m tests.exercises.random_edits N`."""

import re
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

from pmkit import InputError, Pass, Rules, ir
from pmkit.exercises import Exercise, list_lessons, load_tasks
from pmkit.model.rules import CHOICES
from pmkit_widgets.edits import apply_edit
from tests.exercises.oracle import Oracle, count_runs

EXAMPLES = Path(__file__).with_name("example_tasks.py")
KINDS = ["immutable", "module", "cgscc", "function", "loop"]


def list_tasks(source):
    return load_tasks(source, student="student")


def draw_body(random, body):
    """Return `body`, followed by a change that is harmless, or wrong for one argument value."""
    value, is_wrong = random.randint(-12, 12), random.random() < 0.5

    def run_and_mutate(function, pm):
        changed = body(function, pm)
        if not function.parameters:
            return changed
        name = function.parameters[0]
        lines = f"is_hit = {name} == {value}", f"{name} = {name} + {'is_hit' if is_wrong else 0}"
        function.blocks[function.entry][:0] = map(ir.instruction, lines)
        return True

    return run_and_mutate


def draw_edit(random, exercise, pipeline):
    """Return the arguments of `apply_edit`, which the mouse calls, for an edit in `may`."""
    key, _, edit = random.choice(exercise.policy.may).rpartition(".")
    start, index = exercise.start, random.randrange(len(pipeline.entries))
    results = sorted({other for decl in start.passes.values() for other in decl.required})
    analysis = random.choice((results if random.random() < 0.8 else []) or [*start.declared])
    target = key or random.choice([*start.passes, pipeline.entries[index].key, analysis])
    decl = pipeline[target]
    match edit:
        case "order":
            return "move", index, random.randrange(len(pipeline.entries))
        case "remove":
            return "remove", key or index
        case "add" if key or random.random() < 0.4:
            return "add", key or analysis, index + random.randrange(2)
        case "add":
            kind = random.choice(KINDS)
            deletes = [*start.functions][:1] if kind == "module" and random.random() < 0.3 else []
            fields = {"requires": [analysis][: random.randrange(2)], "deletes": deletes}
            new = Pass(f"new{len(pipeline.passes)}", kind=kind, changes=index % 2 == 0, **fields)
            return lambda: pipeline.add(new, at=index + random.randrange(2))
        case "drop":
            return "toggle", target, "requires", random.choice(decl.required)
        case "requires" if analysis in decl.required:
            return "set_field", target, edit, random.sample(decl.required, len(decl.required))
        case "uses" if analysis in start.declared.get(target, decl).uses:
            return None
        case "requires" | "transitive" | "preserves" | "uses" | "abandons":
            return "toggle", target, edit, analysis
        case "kind":
            return "set_field", target, edit, random.choice(KINDS)
        case "adaptors":
            adaptors = [random.choice(["function", "function<eager-inv>"])]
            return "set_field", index, edit, adaptors
        case "body":
            body = random.choice([start, exercise.solution, exercise.solution])[target].body
            return "set_field", target, edit, draw_body(random, body) if callable(body) else body
        case _ if edit in CHOICES:
            return "set_rule", edit, random.choice(CHOICES[edit])
        case _ if edit in Rules.VALIDATORS:
            return "set_rule", edit, getattr(exercise.solution.rules, edit)
        case _ if isinstance(getattr(decl, edit, None), bool):
            return "toggle", target, edit
    return "set_field", target, edit, getattr(exercise.solution[target], edit)


def draw_attempt(random, exercise):
    """Start from the solution too, since few edits of the start come near a correct answer."""
    pipeline = random.choice([exercise.start, exercise.solution, exercise.solution])
    for _ in range(random.randint(1, 3)):
        with suppress(InputError, IndexError):  # The explorer refuses an invalid pipeline too.
            if edit := draw_edit(random, exercise, pipeline):
                pipeline = edit() if callable(edit) else apply_edit(pipeline, *edit)
    return pipeline


def respell_pipeline(pipeline):
    """Return the same declarations as they would be typed: no repeated or sorted keys."""
    for key, decl in pipeline.passes.items():
        plain = [other for other in decl.required if other not in decl.transitive]
        requires = plain if (*plain, *decl.transitive) == decl.required else decl.required
        pipeline = pipeline.declare(key, requires=requires, preserves=decl.preserves[::-1])
    return pipeline


def compare_verdicts(exercise, seeds):
    """Assert that each verdict agrees with the oracle. Return how often each outcome occurred."""
    oracle, outcomes = Oracle(exercise), Counter()
    for seed in seeds:
        attempt = draw_attempt(Random(f"{exercise.id}/{seed}"), exercise)
        verdict = exercise.check(attempt)
        try:
            trace = attempt.run()
        except InputError:  # For example, a pass is in the wrong adaptor.
            assert not verdict
            continue
        failure = oracle.find_failure(trace)
        context = f"{exercise.id}, seed {seed}: the oracle says {failure}, and pmkit {verdict}"
        assert bool(verdict) == (failure is None), context
        assert "You may" not in verdict.reason or "deletes code" in verdict.reason, context
        if match := re.match(r"`(.*)` is built (\d+) times", verdict.reason):
            assert count_runs(trace, match[1]) == int(match[2]), context
        if seed % 4 == 0:
            assert bool(exercise.check(respell_pipeline(attempt))) == bool(verdict), context
        outcomes[failure or "passed"] += 1
    return outcomes


def compare_all_verdicts(source, count):
    """A real back end takes far longer to run, and gets a quarter of `count` attempts."""
    exercises = [task for task in list_tasks(source).values() if isinstance(task, Exercise)]
    counts = [count // 4 if len(it.start.entries) > 30 else count for it in exercises]
    return sum(map(compare_verdicts, exercises, map(range, counts), strict=True), Counter())


if __name__ == "__main__":
    for source in [EXAMPLES, *list_lessons()]:
        print(Path(source).stem, dict(compare_all_verdicts(source, int(sys.argv[1]))))
