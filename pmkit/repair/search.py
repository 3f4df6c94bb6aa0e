"""Searches for the fewest, safest edits after which a pipeline runs without an error."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from pmkit.errors import InputError
from pmkit.explain.faults import Finding, find_faults, get_involved_keys
from pmkit.explain.formatting import quote_name
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.repair import candidates
from pmkit.repair.candidates import STRATEGIES, Candidate, get_risk
from pmkit.repair.edits import Risk
from pmkit.trace.causes import ASSERTION_FAULTS
from pmkit.trace.events import Kind
from pmkit.trace.trace import Trace

STALL_LIMITS = {Risk.SAFE: 4, Risk.CLAIM: 12, Risk.REWRITE: 60}
"""The number of attempts that are expanded without progress before the search at a risk ends."""

DEFAULT_BUDGET = 5_000_000
"""The number of events and declarations that one search may process, over all its runs."""

PASS_BODY_CODES = {"not-executed", "unreported-change", "body-failed", "false-claim"}


class Fix(NamedTuple):
    """Edits, the resulting pipeline, and the errors that remain in its run."""

    edits: Candidate
    pipeline: Pipeline
    errors: tuple[Finding, ...] = ()
    patch: str = ""
    """For C++: the edits as a unified diff of the file."""

    @property
    def sound(self) -> bool:
        return not self.errors

    @property
    def safe(self) -> bool:
        """Whether it is correct whatever the code of the passes does."""
        return get_risk(self.edits) is Risk.SAFE

    @property
    def summary(self) -> str:
        return " ".join(edit.summary for edit in self.edits)

    @property
    def assumes(self) -> list[str]:
        return [edit.assumes for edit in self.edits if edit.assumes]

    @property
    def code(self) -> list[str]:
        return [line for edit in self.edits for line in edit.code]

    def __repr__(self) -> str:
        if self.errors and self.errors[0].step is None:
            return f"{self.errors[0]}\nA crash message has no declarations for pmkit to edit."
        lines = [*map(repr, self.edits), *(error.headline for error in self.errors)]
        if self.errors:
            lines.append(explain_missing_fix(self.pipeline, self.errors))
        elif self.edits:
            lines.append("The edited pipeline runs without an error.")
        return "\n".join(lines) or "The pipeline has no error, so nothing is changed."


def find_cycle(pipeline: Pipeline) -> list[Pass]:
    """Return a cycle of requirements, with its first pass repeated at the end, or []."""
    try:
        TopologicalSorter(candidates.build_requirement_graph(pipeline, pipeline.added)).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def explain_missing_fix(pipeline: Pipeline, errors: tuple[Finding, ...]) -> str:
    if cycle := " → ".join(map(quote_name, find_cycle(pipeline))):
        return f"There is no fix: only removing a requirement breaks the cycle {cycle}."
    if any(error.code == "dependency-cycle" for error in errors):
        return "There is no fix: only removing a request breaks that cycle."
    if all(error.code in PASS_BODY_CODES for error in errors):
        return "No declaration can fix that: the code of the pass has to change."
    return "No fix was found that keeps every pass and every requirement."


class Attempt:
    """The run of a pipeline after `edits`."""

    def __init__(self, trace: Trace, edits: Candidate = ()) -> None:
        self.trace, self.pipeline, self.edits = trace, trace.pipeline, edits
        self.faults = find_faults(trace)
        self.errors = tuple(fault for fault in self.faults if fault.severity == "error")
        self.fix = Fix(edits, self.pipeline, self.errors)
        steps = [error.step or 0 for error in self.errors]
        self.unresolved = [s for s in steps if trace[s].cause in STRATEGIES or trace.stopped]
        """The steps of the errors that edits have to fix. The others are in the passes' code."""

    @cached_property
    def distance(self) -> tuple[int, ...]:
        """The search heuristic: whether scheduling fails, the entries not reached, the errors."""
        trace, remaining = self.trace, 0
        if trace.stopped:
            kind = Kind.RUN if trace.scheduled else Kind.ADD
            reached = (e.subject.entry or 0 for _, e, _ in trace.iter_distinct() if e.kind is kind)
            remaining = len(self.pipeline.entries) - max(reached, default=0)
        return not trace.scheduled, remaining, len(self.errors)

    @cached_property
    def error_signature(self) -> Hashable:
        events = (self.trace[step] for step in self.unresolved)
        errors = ((e.cause, e.subject.key, frozenset(get_involved_keys(e))) for e in events)
        return self.distance, *errors

    @cached_property
    def cost(self) -> tuple[int, ...]:
        """The counts of rewrites, claims, edits, warnings and entries, in order of weight."""
        risks = Counter(edit.risk for edit in self.edits)
        counts = len(self.edits), len(self.faults) - len(self.errors), len(self.pipeline.entries)
        return risks[Risk.REWRITE], risks[Risk.CLAIM], *counts

    @property
    def assertion_count(self) -> int:
        """The number of faults that abort a build with assertions. Some are only warnings."""
        return sum(self.trace[fault.step or 0].cause in ASSERTION_FAULTS for fault in self.faults)

    def has_new_errors(self, baseline: Attempt) -> bool:
        return bool({e.message for e in self.errors} - {e.message for e in baseline.errors})


class Search:
    def __init__(self, trace: Trace, budget: float = DEFAULT_BUDGET) -> None:
        self.start, self.budget = Attempt(trace), budget

    def try_edits(self, edits: Candidate, base: Attempt | None = None) -> Attempt | None:
        """Run `base` with `edits`. Return None if that is invalid or the budget is exhausted."""
        base = base or self.start
        if self.budget <= 0:
            return None
        try:
            pipeline = base.pipeline
            for edit in edits:
                pipeline = edit.edit_pipeline(pipeline)
            trace = pipeline.run()
        except InputError:
            self.budget -= len(base.pipeline.declared)
            return None
        event_count = sum(len(visit.events) for visit in trace.visits if not visit.unit_map)
        self.budget -= event_count + len(trace.visits) + len(pipeline.declared)
        return Attempt(trace, base.edits + edits)

    def iter_successors(self, attempt: Attempt, max_risk: Risk) -> Iterator[Attempt]:
        # A fatal fault masks the errors after it, so it is fixed first.
        step = attempt.unresolved[-1 if attempt.trace.stopped else 0]
        for edits in candidates.list_candidates(attempt.trace, step):
            if get_risk(edits) <= max_risk and (successor := self.try_edits(edits, attempt)):
                yield successor

    def resolve_errors(self, start: Attempt, max_risk: Risk) -> Attempt:
        """Best-first search for an attempt with nothing `unresolved`, or else the least `distance`.

        The queue is ordered by how often an error signature has recurred, and then by distance.
        """
        sequence, recurrences = count(), Counter([start.error_signature])
        queue = [(0, start.distance, start.cost, next(sequence), start)]
        visited, nearest, stall_count = {start.pipeline}, start, 0
        while queue and queue[0][-1].unresolved and stall_count < STALL_LIMITS[max_risk]:
            *_, current = heappop(queue)
            if current.distance < nearest.distance:
                nearest, stall_count = current, 0
            stall_count += 1
            for attempt in sorted(self.iter_successors(current, max_risk), key=lambda a: a.cost):
                if attempt.pipeline not in visited:
                    visited.add(attempt.pipeline)
                    priority = recurrences[attempt.error_signature], attempt.distance, attempt.cost
                    heappush(queue, (*priority, next(sequence), attempt))
                    recurrences[attempt.error_signature] += 1
        return queue[0][-1] if queue and not queue[0][-1].unresolved else nearest

    def minimize_edits(self, best: Attempt) -> Attempt:
        """Remove each edit of `best` that is redundant, or that safer edits can replace."""
        position = len(best.edits)
        while position := min(position, len(best.edits)):
            position -= 1
            if not (trial := self.try_edits(_remove_edit(best.edits, position))):
                continue
            if trial.unresolved and (risk := best.edits[position].risk) and best.edits[1:]:
                trial = self.resolve_errors(trial, Risk(risk - 1))
            is_better = trial.distance <= best.distance and trial.cost < best.cost
            if is_better and not trial.unresolved and trial.assertion_count <= best.assertion_count:
                best, position = trial, len(trial.edits)
        return best

    @cached_property
    def best_fix(self) -> Fix:
        """The safest sound fix, or else one that leaves only errors that no edit can fix."""
        attempts = [self.start]
        for max_risk in Risk:
            attempts.append(self.resolve_errors(self.start, max_risk))
            if not attempts[-1].errors:
                break
        resolved = (attempt for attempt in attempts if not attempt.unresolved)
        best = min(resolved, key=lambda attempt: attempt.distance, default=None)
        return (self.minimize_edits(best) if best else self.start).fix


def _remove_edit(edits: Candidate, position: int) -> Candidate:
    """Remove the edit at `position`. If it inserts an entry, shift the later insertions."""
    at, later = edits[position].at, edits[position + 1 :]
    if at is not None:
        later = tuple(e._replace(at=e.at - 1) if e.at and e.at > at else e for e in later)
    return edits[:position] + later


def find_fix(trace: Trace) -> Fix:
    """Return the edits that make the pipeline sound. `sound` is false if none were found."""
    if trace.from_log:  # Ignore errors that only the inferred declarations cause.
        if not trace.is_faulty:
            return Fix((), trace.pipeline)
        trace = trace.pipeline.run()
    return Search(trace).best_fix
