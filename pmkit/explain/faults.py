"""The distinct faults of a trace, as findings with stable codes."""

__lazy_modules__ = ["pmkit.explain.crashes"]

from typing import Any, NamedTuple

from pmkit.display import Drawable
from pmkit.explain.crashes import describe_crash, get_signature, iter_crash_notes, list_suspects
from pmkit.explain.formatting import Line
from pmkit.explain.sentences import describe_event
from pmkit.trace.causes import Cause as C
from pmkit.trace.crash import Crash
from pmkit.trace.events import Event, Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.trace import Trace

CAUSES_BY_CODE = {
    "unable-to-schedule": [C.REQUIREMENT_LOST, C.WRONG_LEVEL, C.UNREGISTERED, C.NO_DEFAULT],
    "never-schedules": [C.NEVER_ENDS],
    "dependency-cycle": [C.CYCLE, C.TRANSITIVE_CYCLE, C.REQUEST_CYCLE],
    "transitive-not-preserved": [C.HOLD_LOST, C.TRANSITIVE_REJECTED],
    "wrong-level": [C.NOT_ON_THE_FLY, C.NO_PROXY, C.OUTER_NOT_CACHED, C.MSSA_NOT_PROVIDED],
    "null-result": [C.NULL_RESULT, C.NO_MACHINE_FUNCTION],
    "not-executed": [C.FLAG_CLEAR, C.READS_SKIPPED],
    "use-in-verifier": [C.VERIFIES_FREED, C.VERIFIES_SKIPPED],
    "used-after-free": [C.WALKS_FREED, C.READS_FREED, C.READS_REUSED, C.READS_DANGLING],
    "stale-result": [C.READS_BROKEN, C.READS_UNPRESERVED],
    "not-registered": [C.NOT_REGISTERED, C.NO_IMPLEMENTATION],
    "memoryssa-not-preserved": [C.MSSA_LOST],
    "outer-not-stateless": [C.READS_INVALIDATABLE, C.READS_DEPENDENT],
    "on-the-fly-change": [C.CHANGE_LOST],
    "undeclared-requirement": [C.UNDECLARED],
    "body-failed": [C.BODY_RAISED, C.MALFORMED],
    "false-claim": [C.FALSE_CLAIM, C.FALSE_CFG_CLAIM],
    "unreported-change": [C.UNREPORTED_CHANGE, C.TOLERATED_CHANGE],
}
CODES = {cause: code for code, causes in CAUSES_BY_CODE.items() for cause in causes}


class Finding(NamedTuple):
    code: str
    severity: str
    """`error` (LLVM crashes or hangs, or a pass reads an invalid result), `warning` or `note`."""
    message: str
    passes: tuple[str, ...]
    step: int | None = None
    """The first step that shows it."""
    notes: tuple[Line, ...] = ()
    fixes: tuple[Any, ...] = ()
    """Alternatives of type `repair.search.Fix`, the safest first. `api.check` attaches them."""
    evidence: Evidence = Evidence.SIMULATED
    """The evidence of `message`."""
    location: str | None = None
    """For C++: the file and the line, as `file:line`."""
    condition: str | None = None
    """For C++: what has to be true for the finding to apply. `message` starts with it."""
    functions: tuple[str, ...] = ()
    """For a recording: every function that shows it."""
    picture: str | None = None
    """For a recording: one of them before and after the pass, as text."""
    drawable: Drawable | None = None
    """The same change, for `diagram()`."""

    @property
    def headline(self) -> str:
        prefix = f"{self.location}: " if self.location else ""
        return f"{prefix}{self.severity}: {self.message} [{self.code}]"

    def to_data(self) -> dict[str, Any]:
        """Return its fields, except `drawable`."""
        return {field: value for field, value in self._asdict().items() if field != "drawable"}

    def __repr__(self) -> str:
        lines = [self.headline, *(f"  note: {note}" for note in self.notes)]
        lines += [f"    {line}" for line in (self.picture or "").splitlines()]
        for fix in self.fixes:
            label = "fix" if fix.safe else "possible fix"
            lines += [f"  {'and' if i else label}: {edit!r}" for i, edit in enumerate(fix.edits)]
        return "\n".join(lines)


def get_involved_keys(event: Event) -> tuple[str, ...]:
    nodes = (event.by, event.subject, *event.via)
    return tuple(dict.fromkeys(node.key for node in nodes if node and not node.manages))


def find_faults(trace: Trace) -> list[Finding]:
    """Return one finding for each cause of a fault and set of involved passes."""
    faults: dict[object, Finding] = {}
    for step, event, _ in trace.iter_distinct(Kind.FAULT):
        cause, keys = event.cause, get_involved_keys(event)
        if (cause, keys) not in faults:
            code, severity = CODES[cause], "error" if event.is_error else "warning"
            finding = Finding(code, severity, describe_event(event), keys, step)
            faults[cause, keys] = finding._replace(evidence=event.evidence)
    return [*([make_crash_finding(trace.crash)] if trace.crash else ()), *faults.values()]


def make_crash_finding(crash: Crash) -> Finding:
    code, passes = get_signature(crash).code, list_suspects(crash)
    notes = tuple(iter_crash_notes(crash))
    return Finding(code, "error", describe_crash(crash), passes, None, notes, (), Evidence.LOGGED)
