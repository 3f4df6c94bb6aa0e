"""The lifetime of each result, derived from its events."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from enum import StrEnum

from pmkit.model.program import Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.schedule import Node


class Status(StrEnum):
    NOT_COMPUTED = "not computed"
    LIVE = "live"
    SHARED = "being shared"
    INVALIDATED = "invalidated"
    FREED = "freed"
    STALE = "stale"
    DANGLING = "dangling"


CREATION_KINDS = frozenset({Kind.PLACE, Kind.INITIALIZE, Kind.RUN})

STATUS_AFTER = {
    **dict.fromkeys(CREATION_KINDS, Status.LIVE),
    Kind.SKIP: Status.NOT_COMPUTED,
    Kind.INVALIDATE: Status.INVALIDATED,
    Kind.FREE: Status.FREED,
    Kind.STALE: Status.STALE,
    Kind.DANGLE: Status.DANGLING,
}


def changes_status(event: Event) -> bool:
    # LLVM logs the freeing of an immutable pass, but the pass remains available.
    is_no_op = event.kind is Kind.FREE and event.cause is Cause.IMMUTABLE
    return event.of is not None and event.kind in STATUS_AFTER and not is_no_op


def select_builds(steps: Iterable[tuple[int, Event]]) -> dict[int, Event]:
    """Return the `steps` that are builds: the pass starts, and does not then skip its unit."""
    builds, latest_step = {}, {}
    for step, event in steps:
        if event.kind in CREATION_KINDS:
            builds[step], latest_step[event.subject] = event, step
        elif event.kind is Kind.SKIP and event.of:
            builds.pop(latest_step.get(event.subject, -1), None)
    return builds


class Lifetime:
    """One result of one pass instance, from the step that created it."""

    def __init__(self, node: Node, unit: Unit, created: int) -> None:
        self.node, self.unit, self.created = node, unit, created
        self.uses: list[int] = []
        self.changes: list[tuple[int, Status]] = []
        self.is_redundant = False
        """Whether a recording shows that it equals the previous result, which was discarded."""

    def find_first_step(self, status: Status) -> int | None:
        return next((step for step, new_status in self.changes if new_status is status), None)

    @property
    def invalidated(self) -> int | None:
        return self.find_first_step(Status.INVALIDATED)

    @property
    def freed(self) -> int | None:
        return self.find_first_step(Status.FREED)

    def is_used_at(self, step: int) -> bool:
        return bisect_left(self.uses, step) < bisect_right(self.uses, step)

    def get_status(self, step: int) -> Status:
        statuses = [new_status for change_step, new_status in self.changes if change_step <= step]
        status = statuses[-1] if statuses else Status.NOT_COMPUTED
        return Status.SHARED if status is Status.LIVE and self.is_used_at(step) else status

    def __repr__(self) -> str:
        changes = ", ".join(f"{status} at {step}" for step, status in self.changes)
        return f"<{self.node.key} on {self.unit}: {changes}>"


def compute_lifetimes(steps: Iterable[tuple[int, Event]]) -> list[Lifetime]:
    lifetimes: list[Lifetime] = []
    latest: dict[tuple[Node, Unit], Lifetime] = {}
    for step, event in steps:
        if event.of is None:
            continue
        result = event.subject, event.of
        if event.kind in CREATION_KINDS:
            latest[result] = Lifetime(*result, step)
            lifetimes.append(latest[result])
        if lifetime := latest.get(result):
            if event.kind is Kind.SHARE:
                lifetime.uses.append(step)
            elif event.cause is Cause.REDUNDANT:
                lifetime.is_redundant = True
            elif changes_status(event):
                lifetime.changes.append((step, STATUS_AFTER[event.kind]))
    return lifetimes
