"""An event: one action of a pass manager, and its cause."""

from collections.abc import Mapping
from enum import StrEnum, auto
from typing import NamedTuple

from pmkit.model.program import Unit
from pmkit.trace.causes import LATENT_FAULTS, Cause
from pmkit.trace.evidence import Evidence
from pmkit.trace.schedule import Node


class Kind(StrEnum):
    """What happens to an event's subject."""

    ADD = auto()  # It is passed to schedulePass.
    DROP = auto()  # The scheduler deletes it, because an instance is available.
    OPEN = auto()  # A manager is pushed onto the PMStack.
    CLOSE = auto()  # A manager is popped.
    PLACE = auto()  # It is appended to a manager.
    DEFER = auto()  # It is added to an on-the-fly manager.

    INITIALIZE = auto()  # An immutable pass is initialized.
    RUN = auto()
    SKIP = auto()
    FINISH = auto()
    VERIFY = auto()

    SHARE = auto()  # A pass obtains its result.
    MISS = auto()  # A request for it returns null.
    INVALIDATE = auto()  # Its result is no longer available.
    UNLIST = auto()  # One of its keys is erased, but its result is still valid.
    FREE = auto()  # Its result is destroyed.
    CLEAR = auto()  # All cached results on a unit are destroyed.
    STALE = auto()  # Its result becomes incorrect without being invalidated.
    DANGLE = auto()  # A result that its result points into is destroyed.

    FAULT = auto()


class Candidate(NamedTuple):
    """One possible value of an event's `cause`, `by` and `via`."""

    cause: Cause
    by: Node | None = None
    via: tuple[Node, ...] = ()


class Event(NamedTuple):
    kind: Kind
    cause: Cause
    subject: Node
    unit: Unit
    """The unit that the manager is running on."""
    by: Node | None = None
    """The pass that causes the event."""
    via: tuple[Node, ...] = ()
    """Other passes that the cause involves."""
    of: Unit | None = None
    """The unit that the subject's result was computed for, if there is such a result."""
    evidence: Evidence = Evidence.SIMULATED
    """INFERRED if either the event or its cause is not certain."""
    detail: str = ""
    """The error message, if a body failed. In a recording, what a pass really changed."""
    candidates: tuple[Candidate, ...] = ()
    """If `cause` is UNKNOWN: the causes that are consistent with the log, the likeliest first."""

    @property
    def inferred(self) -> bool:
        return self.evidence is Evidence.INFERRED

    @property
    def responsible(self) -> Node | None:
        """The pass that the cause names, or that all the candidates name."""
        if self.cause is not Cause.UNKNOWN:
            return self.by
        passes = {candidate.by for candidate in self.candidates}
        return passes.pop() if len(passes) == 1 else None

    def with_candidates(self, *candidates: Candidate) -> Event:
        """Return the event with the only one of `candidates` as a fact, or with all as possible."""
        if len(distinct := tuple(dict.fromkeys(candidates))) == 1:
            cause, by, via = distinct[0]
            return self._replace(cause=cause, by=by, via=via, evidence=Evidence.LOGGED)
        evidence = Evidence.INFERRED
        return self._replace(cause=Cause.UNKNOWN, via=(), evidence=evidence, candidates=distinct)

    @property
    def is_error(self) -> bool:
        """Whether LLVM would crash or hang, or a pass read an invalid result. False if inferred."""
        return self.kind is Kind.FAULT and self.cause not in LATENT_FAULTS and not self.inferred

    def rename_units(self, unit_map: Mapping[Unit, Unit]) -> Event:
        of = self.of and unit_map.get(self.of, self.of)
        return self._replace(unit=unit_map.get(self.unit, self.unit), of=of)

    def __repr__(self) -> str:
        from pmkit.explain.sentences import describe_event

        return f"<{self.kind}: {describe_event(self)}>"
