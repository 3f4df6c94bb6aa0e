"""The causes of events. `pmkit.explain.sentences` has a sentence for each."""

from enum import StrEnum, auto


class Cause(StrEnum):
    UNKNOWN = auto()  # A log shows the event, but not its cause.

    # Why a pass is scheduled, run or shared.
    ADDED = auto()
    REQUIRED = auto()
    FIRST_USE = auto()
    AVAILABLE = auto()
    USED = auto()
    UNDECLARED_USE = auto()
    GROUP = auto()
    GROUP_DEFAULT = auto()
    LOWER_LEVEL = auto()
    IMMUTABLE = auto()
    NEXT_UNIT = auto()

    # Why a manager opens or closes.
    NO_MANAGER = auto()
    OTHER_KIND = auto()
    BORROWED = auto()
    CLOSED = auto()

    # Why something is skipped.
    DECLARATION = auto()
    NO_LOOPS = auto()
    OPTNONE = auto()
    BISECT = auto()
    EXTERNAL = auto()
    NOT_EXECUTED = auto()
    NOTHING_TO_COMPARE = auto()

    # How a pass finishes, and what that invalidates.
    CHANGED = auto()
    UNCHANGED = auto()
    EARLIER_CHANGE = auto()
    REDUNDANT = auto()
    PRESERVED = auto()
    NOT_PRESERVED = auto()
    TRANSITIVE_DROPPED = auto()
    DUPLICATE_FREED = auto()
    NOT_INVALIDATED = auto()
    BROKEN = auto()
    POINTS_INTO = auto()

    # Why a result is freed.
    UNUSED = auto()
    LAST_USER = auto()
    HELD = auto()
    TRANSFERRED = auto()
    FOR_INNER = auto()
    REUSED = auto()
    DELETED = auto()
    END = auto()

    # Why a request returns null.
    NEVER_BUILT = auto()
    WAS_FREED = auto()
    WAS_INVALIDATED = auto()
    ISOLATED = auto()
    USE_NOT_PRESERVED = auto()
    USE_CLOSED = auto()

    # Causes that only the new pass manager has.
    ADAPTOR = auto()
    CANONICAL = auto()
    CACHED = auto()
    NOT_CACHED = auto()
    OUTER = auto()
    LOOP_STANDARD = auto()
    ABANDONED = auto()
    DEFERRED = auto()
    CROSS_SCC = auto()
    MERGED = auto()
    EAGER = auto()
    DEPENDENCY_INVALIDATED = auto()
    OUTER_INVALIDATED = auto()
    INVALIDATED = auto()
    PROXY_LOST = auto()
    MACHINE_SET_LOST = auto()
    MACHINE_FREED = auto()
    ORPHANED = auto()
    DEVIRT = auto()
    DEVIRTUALIZED = auto()
    NOT_DEVIRTUALIZED = auto()
    ITERATION_LIMIT = auto()
    EXPLICIT = auto()
    CLEARED = auto()

    # Faults that stop LLVM.
    REQUIREMENT_LOST = auto()
    WRONG_LEVEL = auto()
    UNREGISTERED = auto()
    NO_DEFAULT = auto()
    NEVER_ENDS = auto()
    CYCLE = auto()
    TRANSITIVE_CYCLE = auto()
    HOLD_LOST = auto()
    TRANSITIVE_REJECTED = auto()
    NOT_ON_THE_FLY = auto()
    NULL_RESULT = auto()
    WALKS_FREED = auto()
    FLAG_CLEAR = auto()
    VERIFIES_FREED = auto()
    VERIFIES_SKIPPED = auto()
    NOT_REGISTERED = auto()
    NO_IMPLEMENTATION = auto()
    NO_PROXY = auto()
    OUTER_NOT_CACHED = auto()
    REQUEST_CYCLE = auto()
    MSSA_LOST = auto()
    NO_MACHINE_FUNCTION = auto()
    UNDECLARED = auto()
    BODY_RAISED = auto()
    MALFORMED = auto()

    # Faults that only a build with assertions detects.
    READS_INVALIDATABLE = auto()
    READS_DEPENDENT = auto()
    MSSA_NOT_PROVIDED = auto()
    CHANGE_LOST = auto()

    # Faults that LLVM does not detect.
    READS_FREED = auto()
    READS_REUSED = auto()
    READS_DANGLING = auto()
    READS_BROKEN = auto()
    READS_UNPRESERVED = auto()
    READS_SKIPPED = auto()
    UNREPORTED_CHANGE = auto()
    TOLERATED_CHANGE = auto()
    FALSE_CLAIM = auto()
    FALSE_CFG_CLAIM = auto()


LATENT_FAULTS = frozenset(
    {Cause.READS_UNPRESERVED, Cause.READS_INVALIDATABLE, Cause.TOLERATED_CHANGE}
)
"""A result may be stale. Working pipelines on release builds contain them."""

ASSERTION_FAULTS = frozenset(
    {Cause.READS_INVALIDATABLE, Cause.READS_DEPENDENT, Cause.MSSA_NOT_PROVIDED, Cause.CHANGE_LOST}
)
"""A build with assertions aborts at these. The trace continues, as a release build does."""

PASS_FAULTS = frozenset(
    {
        Cause.BODY_RAISED,
        Cause.MALFORMED,
        Cause.UNREPORTED_CHANGE,
        Cause.TOLERATED_CHANGE,
        Cause.FALSE_CFG_CLAIM,
    }
)
"""The faults whose subject is the faulty pass. For the others, it is the requested analysis."""
