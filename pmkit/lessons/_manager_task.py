"""Runs a student's analysis manager on seeded pipelines, and compares it with the engine."""

import inspect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product, zip_longest
from random import Random
from typing import Any

from pmkit import Kind, Pass, Pipeline, Trace
from pmkit.exercises import Objection, Task
from pmkit.model.preservation import PreservedAnalyses, get_preserved_analyses

PIPELINE_COUNT = 30
ANALYSES, FUNCTIONS = ("A", "B", "C", "D"), ("f", "g")


class ManagerTask(Task):
    """An attempt is a class. It passes if it behaves as the engine does on every pipeline."""

    start = ...

    def __init__(
        self,
        goal: str,
        solution_classes: Sequence[type],
        *,
        hints: Sequence[str],
        because: str,
        has_invalidation: bool = False,
        has_dependencies: bool = False,
    ) -> None:
        super().__init__(None, hints, because)
        self.solution, self._solution_classes = solution_classes[-1], solution_classes
        self.has_invalidation, self.has_dependencies = has_invalidation, has_dependencies
        method = f"Your class is compared with pmkit's traces of {PIPELINE_COUNT} pipelines."
        self.statement = [f"Goal: {goal}", method]

    @property
    def solution_code(self) -> str:
        sources = map(inspect.getsource, self._solution_classes)
        return "\n\n".join([*sources, f"attempt = {self.solution.__name__}"])

    @cached_property
    def traces(self) -> list[Trace]:
        """The shortest pipelines come first, so that a verdict has a small example."""
        seeds = range(PIPELINE_COUNT)
        return [self._generate_pipeline(Random(seed), 2 + seed // 4).run() for seed in seeds]

    def _generate_pipeline(self, random: Random, pass_count: int) -> Pipeline:
        def draw_keys(keys: Iterable[str], probability: float) -> list[str]:
            return [key for key in keys if random.random() < probability]

        passes: dict[str, Any] = {}
        for index, key in enumerate(ANALYSES):
            required = draw_keys(ANALYSES[:index], 0.5)
            transitive = draw_keys(required, 0.7 * self.has_dependencies)
            required = [key for key in required if key not in transitive]
            passes[key] = {"analysis": True, "requires": required, "transitive": transitive}
        for key in (keys := [f"pass{number}" for number in range(1, pass_count + 1)]):
            required = draw_keys(ANALYSES, 0.4)
            passes[key] = {
                "requires": required,
                "uses": [key for key in draw_keys(ANALYSES, 0.3) if key not in required],
                "preserves": draw_keys(ANALYSES, 0.6),
                "changes": self.has_invalidation and random.random() < 0.8,
            }
        text = f"function({','.join(keys[:-1])}),function({keys[-1]})"
        functions: dict[str, Any] = {name: {} for name in FUNCTIONS}
        return Pipeline(text, passes, functions, rules={"manager": "new"})

    def _evaluate_attempt(self, attempt: object) -> tuple[Objection | None, Trace | None]:
        if not callable(attempt):
            return Objection("An attempt is your class itself, without parentheses."), None
        for trace in self.traces:
            steps, expected = zip(*iter_expected_events(trace), strict=True)
            driver = Driver(trace.pipeline)
            try:
                driver.run_pipeline(attempt(), self.has_invalidation)
            except Exception as error:
                driver.events.append(f"{type(error).__name__} is raised ({error})")
            for step, correct, actual in zip_longest(steps, expected, driver.events):
                if actual != correct:
                    reason = f"With your class, {actual}. In pmkit's trace, {correct or 'no'}"
                    return Objection(reason + ("." if correct else " event follows."), step), trace
        return None, None


def describe_computation(key: str, function: str) -> str:
    return f"`{key}` is computed for `{function}`"


def describe_request(user: str, key: str, function: str, result: object) -> str:
    return f"`{user}` requests `{key}` for `{function}` and gets {result or 'None'}"


def describe_cache(user: str, function: str, results: Iterable[object]) -> str:
    content = ", ".join(sorted(map(str, filter(None, results)))) or "nothing"
    return f"the cache has {content} after `{user}` runs on `{function}`"


def name_result(key: str, function: str, number: int) -> str:
    return f"`{key}({function})#{number}`"


def iter_expected_events(trace: Trace) -> Iterator[tuple[int, str]]:
    """Yield the events that `Driver` records for a correct manager, each with its step."""
    cache: dict[tuple[str, str], str] = {}
    counts = Counter[tuple[str, str]]()
    finished = None
    for step, event in enumerate(trace):
        entry = key, function = event.subject.key, event.unit.name
        if finished and event.kind not in (Kind.INVALIDATE, Kind.FREE):
            yield step - 1, describe_cache(*finished, cache.values())
            finished = None
        if key not in ANALYSES:
            if event.kind is Kind.FINISH and key in trace.pipeline.passes:
                finished = entry
        elif event.kind is Kind.RUN:
            counts[entry] += 1
            cache[entry] = name_result(*entry, counts[entry])
            yield step, describe_computation(*entry)
        elif event.kind is Kind.FREE:
            del cache[entry]
        elif event.kind in (Kind.SHARE, Kind.MISS) and event.by:
            yield step, describe_request(event.by.key, key, function, cache.get(entry))


class Driver:
    """The pass manager, passes and analyses that call a student's analysis manager."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.analyses = {key: Analysis(pipeline[key], self) for key in ANALYSES}
        self.events: list[str] = []
        self.computation_counts = Counter[tuple[str, str]]()
        self.queried: set[Result] = set()

    def run_pipeline(self, manager: Any, has_invalidation: bool) -> None:
        for adaptor, function in product(self.pipeline.schedule().root.children, FUNCTIONS):
            for node in adaptor.children:
                self.request_analyses(node.decl, function, manager)
                if has_invalidation:
                    self.queried.clear()
                    changed = bool(node.decl.changes)
                    preserved = get_preserved_analyses(self.pipeline, node.decl, changed)
                    manager.invalidate(function, preserved)
                entries = product(self.analyses.values(), FUNCTIONS)
                results = [manager.get_cached_result(*entry) for entry in entries]
                self.events.append(describe_cache(node.key, function, results))

    def request_analyses(self, user: Pass, function: str, manager: Any) -> None:
        for key in user.required + user.uses:
            request = manager.get_result if key in user.required else manager.get_cached_result
            result = request(self.analyses[key], function)
            self.events.append(describe_request(user.key, key, function, result))


@dataclass(eq=False)
class Analysis:
    decl: Pass
    driver: Driver

    def run(self, function: str, manager: Any) -> Result:
        entry = self.decl.key, function
        self.driver.events.append(describe_computation(*entry))
        self.driver.computation_counts[entry] += 1
        name = name_result(*entry, self.driver.computation_counts[entry])
        self.driver.request_analyses(self.decl, function, manager)
        return Result(name, self)

    def __repr__(self) -> str:
        return self.decl.key


@dataclass(eq=False)
class Result:
    name: str
    analysis: Analysis = field(repr=False)

    def invalidate(self, function: str, preserved: PreservedAnalyses, invalidator: Any) -> bool:
        decl, driver = self.analysis.decl, self.analysis.driver
        if self in driver.queried:
            driver.events.append(f"{self} is queried twice after one pass")
        driver.queried.add(self)
        if not preserved.check_analysis(decl, "function"):
            return True
        return any(invalidator.invalidate(driver.analyses[key]) for key in decl.transitive)

    def __repr__(self) -> str:
        return self.name
