"""How pmkit knows a statement. Sentences, JSON and line styles are derived from this."""

from enum import StrEnum, auto


class Evidence(StrEnum):
    SIMULATED = auto()  # An engine derived it from declarations.
    LOGGED = auto()  # LLVM printed it, or it follows necessarily from what LLVM printed.
    MEASURED = auto()  # Instrumentation observed it in a run of LLVM.
    INFERRED = auto()  # It is consistent with a log, but so is something else.

    @property
    def is_fact(self) -> bool:
        return self is not Evidence.INFERRED


def get_log_evidence(is_fact: bool) -> Evidence:
    return Evidence.LOGGED if is_fact else Evidence.INFERRED


def combine_evidence(first: Evidence, *others: Evidence) -> Evidence:
    """Return the evidence of a statement that depends on all of the arguments."""
    return Evidence.INFERRED if Evidence.INFERRED in others else first
