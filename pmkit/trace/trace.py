"""A trace is a sequence of events, and the status of every analysis at each of them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain, compress
from operator import itemgetter
from typing import TYPE_CHECKING, overload

from pmkit.display import Drawable
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import PLAN
from pmkit.trace.build_counts import BuildCounts
from pmkit.trace.causes import PASS_FAULTS, Cause
from pmkit.trace.crash import Crash
from pmkit.trace.events import Event, Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.lifetimes import Lifetime, Status, changes_status, compute_lifetimes, select_builds
from pmkit.trace.recorder import Visit
from pmkit.trace.schedule import Node, Schedule

if TYPE_CHECKING:
    from pmkit.ir.history import History


class Trace(Sequence[Event], Drawable):
    """The steps before `start` are scheduling, and the rest are the run."""

    from_log = False
    """Whether it was read from a log or a recording, so that `pipeline` is only inferred."""
    source_noun = "log"
    """What sentences call its source, if `from_log`."""
    evidence = Evidence.SIMULATED
    """The evidence of its counts. Each event has its own for its cause."""
    pipeline_number = 1
    """For a log: the position of this trace among its pipelines, counted from 1."""
    notes: Sequence[str] = ()
    """For a log: what was inferred, and which lines were not understood."""
    crash: Crash | None = None
    """The crash that LLVM printed, alone or at the end of a log."""
    ir: History | None = None
    """If the program has code: the changes to it, and the values of the results."""

    def __init__(
        self, pipeline: Pipeline, schedule: Schedule, visits: list[Visit], stopped: bool = False
    ) -> None:
        self.pipeline, self.schedule, self.visits = pipeline, schedule, visits
        self.stopped = stopped
        """Whether LLVM would crash or hang, in which case the last event says why."""

    @cached_property
    def offsets(self) -> list[int]:
        """The first step of each visit, and then the length."""
        return [0, *accumulate(len(visit.events) for visit in self.visits)]

    @cached_property
    def start(self) -> int:
        return self.offsets[sum(visit.events[0].unit is PLAN for visit in self.visits)]

    @cached_property
    def get_lifetimes_in(self) -> Callable[[frozenset[str]], list[Lifetime]]:
        return lru_cache(maxsize=16)(self._compute_lifetimes_in)

    def __len__(self) -> int:
        return self.offsets[-1]

    def __iter__(self) -> Iterator[Event]:
        for visit in self.visits:
            yield from visit.iter_events()

    @overload
    def __getitem__(self, step: int) -> Event: ...
    @overload
    def __getitem__(self, step: slice) -> list[Event]: ...
    def __getitem__(self, step: int | slice) -> Event | list[Event]:
        if isinstance(step, slice):
            return [self[index] for index in range(len(self))[step]]
        step = range(len(self))[step]
        index = self.get_visit_index(step)
        return self.visits[index].get_event(step - self.offsets[index])

    def get_visit_index(self, step: int) -> int:
        return bisect_right(self.offsets, step) - 1

    @property
    def scheduled(self) -> bool:
        """Whether scheduling completed."""
        return not self.stopped or self.start < len(self)

    @property
    def is_crash_only(self) -> bool:
        """Whether its source is a crash message alone, which has no pipeline and no events."""
        return bool(self.crash) and not len(self)

    def iter_other_traces(self, manager: str | None = None) -> Iterator[Trace]:
        """Yield the traces of the other pipelines of its log, if there is a log."""
        return iter(())

    def get_line_number(self, step: int) -> int | None:
        """Return the line of the log that shows `step`, counted from 1, if there is a log."""
        return None

    def iter_distinct(self, *kinds: Kind) -> Iterator[tuple[int, Event, int]]:
        """Yield the step, event and repetition count of each event outside the repeated visits.

        If there are `kinds`, yield only the events of those.
        """
        if kinds and self._event_kinds.isdisjoint(kinds):
            return
        is_selected = frozenset(kinds or Kind).__contains__
        for offset, events, count in self._distinct_visits:
            selectors = map(is_selected, map(itemgetter(0), events))
            for step, event in compress(enumerate(events, offset), selectors):
                yield step, event, count

    @cached_property
    def _signatures(self) -> list[tuple[Kind, Cause, Node]]:
        """The distinct (kind, cause, subject) of the events, in order of appearance."""
        events = chain.from_iterable(events for _, events, _ in self._distinct_visits)
        return list(dict.fromkeys(map(itemgetter(0, 1, 2), events)))

    @cached_property
    def causes(self) -> set[Cause]:
        return {cause for _, cause, _ in self._signatures}

    @cached_property
    def _event_kinds(self) -> set[Kind]:
        return {kind for kind, _, _ in self._signatures}

    @cached_property
    def _distinct_visits(self) -> list[tuple[int, list[Event], int]]:
        counts = Counter(map(id, map(itemgetter(1), self.visits)))
        return [
            (offset, events, counts[id(events)])
            for offset, (_, events, unit_map) in zip(self.offsets, self.visits, strict=False)
            if not unit_map
        ]

    @property
    def is_faulty(self) -> bool:
        faults = self.iter_distinct(Kind.FAULT)
        return bool(self.crash) or any(event.is_error for _, event, _ in faults)

    def find_builds(self, key: str) -> list[int]:
        """Return the steps of the run at which the pass `key` is built, over all units."""
        key = self.pipeline[key].key
        steps = ((step, event) for step, event in enumerate(self) if event.subject.key == key)
        return [step for step in select_builds(steps) if step >= self.start]

    @cached_property
    def results(self) -> list[str]:
        """The keys of the analyses and of other requested passes, in order of appearance."""
        requests = {Kind.SHARE, Kind.MISS, Kind.DEFER, Kind.FAULT}
        subjects = [
            (kind, node)
            for kind, cause, node in self._signatures
            if not node.manages and cause not in PASS_FAULTS
        ]
        keys = {node.key for kind, node in subjects if kind in requests or node.decl.analysis}
        order = dict.fromkeys(node.key for kind, node in subjects if kind is not Kind.ADD)
        return [key for key in order if key in keys]

    @cached_property
    def builds(self) -> BuildCounts:
        """How many times each of `results` is computed, over all units."""
        counts: Counter[str] = Counter()
        for offset, events, count in self._distinct_visits:
            for event in select_builds(enumerate(events)).values() if offset >= self.start else ():
                counts[event.subject.key] += count if event.of else 0
        return BuildCounts({key: counts[key] for key in self.results if counts[key]}, self.pipeline)

    def lifetimes(self, analysis: str | None = None) -> list[Lifetime]:
        """Return the lifetime of every result in the run, or only those of `analysis`."""
        keys = {self.pipeline[analysis].key} if analysis else set(self.results)
        steps = ((step, e) for step, e in enumerate(self) if e.subject.key in keys)
        return [lifetime for lifetime in compute_lifetimes(steps) if lifetime.unit is not PLAN]

    def _compute_lifetimes_in(self, functions: Collection[str]) -> list[Lifetime]:
        """Return the lifetimes visible in `functions`, without expanding the other visits."""
        keys, steps = set(self.results), dict(self._outer_steps[""])
        for function in functions:
            steps |= self._outer_steps.get(function, {})
        for offset, visit in zip(self.offsets, self.visits, strict=False):
            if visit.function and visit.function in functions:
                steps.update(enumerate(visit.iter_events(), offset))
        return compute_lifetimes(
            (i, steps[i]) for i in sorted(steps) if steps[i].subject.key in keys
        )

    @cached_property
    def _outer_steps(self) -> dict[str, dict[int, Event]]:
        """By a result's function, or "": its events outside that function's visits.

        Of another function's visit, only the events that change the result's status count.
        """
        keys, indices = set(self.results), dict[int, list[int]]()
        steps: dict[str, dict[int, Event]] = {"": {}}
        for offset, visit in zip(self.offsets, self.visits, strict=False):
            if id(visit.events) not in indices:
                indices[id(visit.events)] = [
                    index
                    for index, event in enumerate(visit.iter_events())
                    if event.of and event.subject.key in keys
                    if not visit.function
                    or (event.of.function != visit.function and changes_status(event))
                ]
            for index in indices[id(visit.events)]:
                event = visit.get_event(index)
                steps.setdefault(event.of.function if event.of else "", {})[offset + index] = event
        return steps

    def get_function_at(self, step: int) -> str:
        """Return the name of the function that was most recently visited at `step`."""
        indices = range(self.get_visit_index(step), -1, -1)
        return next(filter(None, (self.visits[index].function for index in indices)), "")

    def state(self, step: int) -> dict[str, Status]:
        """Return the status of each analysis after `step`, as the current function sees it."""
        step = range(len(self))[step]
        function = self.get_function_at(step)
        lifetimes = self.get_lifetimes_in(frozenset([function]))
        newest = {
            lifetime.node.key: lifetime
            for lifetime in lifetimes
            if lifetime.created <= step
            and lifetime.unit.function in ("", function)
            and (lifetime.unit is PLAN) == (step < self.start)
        }
        if (event := self[step]).kind is Kind.SHARE:  # The shared result need not be the newest.
            for lifetime in lifetimes:
                if lifetime.node is event.subject and lifetime.is_used_at(step):
                    newest[lifetime.node.key] = lifetime
        return {
            key: newest[key].get_status(step) if key in newest else Status.NOT_COMPUTED
            for key in self.results
        }

    def explain(self, step: int) -> str:
        """Describe the event at `step` and its cause, in one sentence."""
        from pmkit.explain.sentences import describe_event

        return describe_event(self[step])

    def iter_log(self, level: str = "Executions") -> Iterator[str]:
        from pmkit.formats.debug_pass import iter_log

        return iter_log(self, level)

    def log(self, level: str = "Executions") -> str:
        """Return the output of -debug-pass=`level`, without timestamps and addresses."""
        return "".join(self.iter_log(level))

    def __repr__(self) -> str:
        builds = ", ".join(f"{key} {count}" for key, count in self.builds.most_common(8))
        ending = f"\nLLVM stops: {self.explain(-1)}" if self.stopped else ""
        return f"<Trace of {len(self):,} steps; builds: {builds or 'none'}>{ending}"
