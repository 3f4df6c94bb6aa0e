"""What an edited pipeline must achieve. A goal tests only the trace of the attempt."""

from collections.abc import Callable, Iterator
from functools import wraps
from inspect import signature
from itertools import pairwise, zip_longest
from typing import NamedTuple

from pmkit import Event, Kind, Trace
from pmkit.exercises.verdict import Objection
from pmkit.explain.formatting import format_count, format_times


class Goal(NamedTuple):
    text: str
    test: Callable[[Trace], Objection | None]
    call: tuple[object, ...] = ()
    """The name and the arguments of its factory, from which a hand-out rebuilds it."""


GOAL_FACTORIES: dict[str, Callable[..., Goal]] = {}


def register_goal[**P](factory: Callable[P, Goal]) -> Callable[P, Goal]:
    @wraps(factory)
    def build_goal(*args: P.args, **kwargs: P.kwargs) -> Goal:
        arguments = signature(factory).bind(*args, **kwargs).args
        return factory(*args, **kwargs)._replace(call=(factory.__name__, *arguments))

    GOAL_FACTORIES[factory.__name__] = build_goal
    return build_goal


def iter_run_events(trace: Trace) -> Iterator[tuple[int, Event]]:
    """Yield the events after scheduling, with their step numbers."""
    return enumerate(trace[trace.start :], trace.start)


def is_caused_by(event: Event, key: str) -> bool:
    return event.by is not None and event.by.key == key


def find_requests(trace: Trace, user: str, key: str) -> dict[int, str | None]:
    """Return, by step, what `user` gets for the analysis or group `key`: a key, or None."""
    return {
        step: event.subject.key if event.kind is Kind.SHARE else None
        for step, event in iter_run_events(trace)
        if event.kind in (Kind.SHARE, Kind.MISS) and is_caused_by(event, user)
        if key in (event.subject.key, event.subject.decl.implements)
    }


@register_goal
def built_at_most(key: str, n: int) -> Goal:
    def check_trace(trace: Trace) -> Objection | None:
        if len(steps := trace.find_builds(trace.pipeline[key].key)) > n:
            return Objection(f"`{key}` is built {format_times(len(steps))}.", steps[n])
        return None

    return Goal(f"`{key}` is built at most {format_times(n)}.", check_trace)


@register_goal
def scheduled_as(*keys: str) -> Goal:
    """`keys` are the passes, analyses included, in the order of -debug-pass=Structure."""

    def check_trace(trace: Trace) -> Objection | None:
        nodes = [node for node in trace.schedule.walk() if not node.manages]
        for expected, node in zip_longest(keys, nodes):
            if node is None:
                return Objection(f"The schedule ends before `{expected}`.", max(trace.start - 1, 0))
            if node.key != expected:
                kinds = Kind.PLACE, Kind.RUN
                steps = (i for i, e in enumerate(trace) if e.subject is node and e.kind in kinds)
                expectation = f"`{expected}` should be" if expected else "it should end"
                actual = ", ".join(trace.schedule.keys)
                reason = f"The schedule is `{actual}`, with `{node.key}` where {expectation}."
                return Objection(reason, next(steps, None))
        return None

    return Goal(f"The schedule is `{', '.join(keys)}`.", check_trace)


@register_goal
def in_order(*keys: str) -> Goal:
    def check_trace(trace: Trace) -> Objection | None:
        runs = [(e.subject.key, step) for step, e in iter_run_events(trace) if e.kind is Kind.RUN]
        first_steps = dict(reversed(runs))
        if missing := [key for key in keys if key not in first_steps]:
            return Objection(f"`{missing[0]}` never runs.")
        for earlier, later in pairwise(keys):
            if first_steps[later] < first_steps[earlier]:
                return Objection(f"`{later}` runs before `{earlier}`.", first_steps[later])
        return None

    return Goal(f"`{keys[0]}` runs{''.join(f' before `{key}`' for key in keys[1:])}.", check_trace)


@register_goal
def gets(user: str, key: str) -> Goal:
    """Every request of `user` returns `key`: never null, or another implementation of its group."""

    def check_trace(trace: Trace) -> Objection | None:
        requests = find_requests(trace, user, trace.pipeline[key].implements or key)
        if steps := [step for step, result in requests.items() if result != key]:
            return Objection(f"`{user}` does not get `{key}`.", steps[0])
        return None if requests else Objection(f"`{user}` never requests `{key}`.")

    return Goal(f"`{user}` always gets `{key}`.", check_trace)


@register_goal
def freed_right_after(key: str, user: str) -> Goal:
    """`user` is the last user of at least one result of `key`."""

    def check_trace(trace: Trace) -> Objection | None:
        steps = [lifetime.freed for lifetime in trace.lifetimes(key) if lifetime.freed is not None]
        if any(is_caused_by(trace[step], user) for step in steps):
            return None
        return Objection(f"`{key}` is not freed right after `{user}`.", min(steps, default=None))

    return Goal(f"`{key}` is freed right after `{user}`.", check_trace)


@register_goal
def at_most_managers(kind: str, n: int) -> Goal:
    """`kind` is the managers' kind of IR unit. The new pass manager's adaptors count too."""

    def check_trace(trace: Trace) -> Objection | None:
        managers = [node for node in trace.schedule.walk() if node.manages == kind]
        if len(managers) <= n:
            return None
        steps = (
            step
            for step, e in enumerate(trace)
            if e.subject is managers[n] or (e.kind is Kind.CLOSE and e.subject is managers[n - 1])
        )
        reason = f"The schedule has {format_count(len(managers), f'{kind} manager')}."
        return Objection(reason, next(steps, None))

    return Goal(f"The schedule has at most {format_count(n, f'{kind} manager')}.", check_trace)
