"""The task of editing a pipeline until it meets goals."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike
from typing import NamedTuple

from pmkit import InputError, Pipeline, Trace, check, load
from pmkit.exercises.edit_policy import EditPolicy, iter_trivial_attempts
from pmkit.exercises.equivalence import find_miscompilation
from pmkit.exercises.goals import Goal
from pmkit.exercises.new_claims import check_new_claims, find_doubt, iter_new_claims
from pmkit.exercises.solution_code import format_solution
from pmkit.exercises.task import Task
from pmkit.exercises.verdict import Grades, Objection, Verdict
from pmkit.exercises.work import Work, check_work, compute_expected_work, find_lost_work
from pmkit.files import find_pipeline_files


class Allowances(NamedTuple):
    """All that judging takes from the solution. A hand-out has these in its place."""

    warnings: Sequence[Sequence[str]] = ()
    """The code and the passes of each of its warnings."""
    analyses: Sequence[str] = ()
    """The analyses that it newly preserves, for which the passes' `breaks` are thus complete."""
    claims: Sequence[Sequence[str]] = ()
    """Its (pass, analysis) claims that nothing else supports."""
    idle_passes: Sequence[str] = ()
    """The passes that do less work in it than in `start`."""
    changes_results: bool = False
    """Whether its program returns other values than the original."""


class Exercise(Task):
    """docs/exercises.md lists what an attempt must satisfy. None is compared with `solution`."""

    def __init__(
        self,
        start: Pipeline,
        *goals: Goal,
        may: Sequence[str],
        solution: Pipeline | None = None,
        hints: Sequence[str] = (),
        because: str = "",
    ) -> None:
        super().__init__(start, hints, because)
        self.start, self.solution, self.goals = start, solution, goals
        self.policy, self.allowances = EditPolicy(start, may), Allowances()
        texts = [*(goal.text for goal in goals), "Nothing goes wrong, and you make no false claim."]
        self.statement = [f"Goal: {' '.join(texts)}", str(self.policy)]
        if solution is not None:
            self._validate_solution(solution)

    def _validate_solution(self, solution: Pipeline) -> None:
        reason = next(self.policy.find_violations(solution), None)
        if not reason:
            self._derive_allowances(trace := solution.run())
            reason = next((objection.reason for objection in self._iter_objections(trace)), None)
        if reason:
            raise InputError(f"the solution does not pass. {reason}")
        for description, attempt in iter_trivial_attempts(self.start, self._described_keys):
            if self.judge_attempt(attempt):
                advice = "restrict `may`, add a goal, or declare each pass's `breaks`"
                raise InputError(f"{description} would solve this exercise: {advice}")
        if self._is_solved_by_claiming_more(solution):
            self._derive_allowances(trace, is_closed_world=False)

    def _is_solved_by_claiming_more(self, solution: Pipeline) -> bool:
        """Whether preserving all the solution's analyses wherever `may` permits it also passes."""
        attempt, keys = self.start, self.allowances.analyses
        for key, decl in self.start.passes.items() if keys else ():
            if decl.changes and self.policy.allows_edit("preserves", key):
                attempt = attempt.update_pass(
                    key, lambda d: {"preserves": sorted({*d.preserves, *keys})}
                )
        return any(iter_new_claims(solution, attempt)) and bool(self.judge_attempt(attempt))

    def _derive_allowances(self, trace: Trace, is_closed_world: bool = True) -> None:
        start, solution = self.start, trace.pipeline
        claims = [*iter_new_claims(start, solution)]
        self.allowances = Allowances(
            warnings=[[f.code, *f.passes] for f in check(trace, fixes=False).warnings],
            analyses=sorted({key for _, key in claims if is_closed_world and key in trace.results}),
            idle_passes=sorted({key for key, _ in find_lost_work(start, self._work, trace)}),
            changes_results=bool(find_miscompilation(trace)),
        )
        described = self._described_keys
        doubtful = [[d.key, key] for d, key in claims if find_doubt(solution, d, key, described)]
        self.allowances = self.allowances._replace(claims=doubtful)

    @property
    def _described_keys(self) -> list[str]:
        decls = (*self.start.passes.values(), *self.start.added)
        return sorted({*self.allowances.analyses, *(key for d in decls for key in d.breaks)})

    @cached_property
    def _work(self) -> Work:
        return compute_expected_work(self.start.run())

    def grade(self, folder: str | PathLike[str]) -> Grades:
        """Check every pipeline file under `folder`. An invalid file does not stop the others."""
        grades = Grades()
        for path in find_pipeline_files(folder):
            try:
                verdict = self.judge_attempt(load(path))
            except InputError as error:
                verdict = Verdict(False, f"That cannot be read: {error}")
            grades[path.relative_to(folder).as_posix()] = verdict
        if not grades:
            raise InputError("there is no .toml or .json file under it", location=str(folder))
        return grades

    def _evaluate_attempt(self, attempt: object) -> tuple[Objection | None, Trace | None]:
        pipeline = getattr(attempt, "pipeline", attempt)  # A widget is accepted too.
        if not isinstance(pipeline, Pipeline):
            return Objection("An attempt is a pipeline: edit the exercise's `start`."), None
        if violation := next(self.policy.find_violations(pipeline), None):
            return Objection(f"{violation} {self.policy}"), None
        return next(self._iter_objections(trace := pipeline.run()), None), trace

    def _iter_objections(self, trace: Trace) -> Iterator[Objection]:
        start, allowed = self.start, self.allowances
        for finding in check(trace, fixes=False):
            is_new = [finding.code, *finding.passes] not in allowed.warnings
            if finding.severity == "error" or (finding.severity == "warning" and is_new):
                yield Objection(finding.message, finding.step or _find_step(trace, finding.passes))
        yield from check_new_claims(start, trace.pipeline, self._described_keys, allowed.claims)
        yield from check_work(start, self._work, trace, allowed.idle_passes)
        if not allowed.changes_results and (objection := find_miscompilation(trace)):
            yield objection
        yield from filter(None, (goal.test(trace) for goal in self.goals))

    def _explain_pass(self, trace: Trace | None) -> str:
        """`because` describes the solution, and may be false of another correct attempt."""
        if not self.because or self.solution is None or trace is None:
            return ""
        differs = any(EditPolicy(self.solution, ()).find_violations(trace.pipeline))
        return "Your answer differs from ours, which works like this: " * differs + self.because

    @property
    def solution_code(self) -> str:
        return "" if self.solution is None else format_solution(self.start, self.solution)


def _find_step(trace: Trace, keys: Sequence[str]) -> int | None:
    """Return the first step of the pass `keys[0]`, preferring the run to the scheduling."""
    steps = [step for step, event, _ in trace.iter_distinct() if event.subject.key in keys[:1]]
    return next((step for step in steps if step >= trace.start), min(steps, default=None))
