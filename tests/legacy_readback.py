"""Compares the trace of a legacy log with the engine's, for tests/readback.py."""

from collections import Counter, defaultdict

from pmkit import Cause, Kind
from pmkit.explain.sentences import describe_event
from pmkit.model.program import PLAN
from pmkit.trace.events import Candidate

LAST_USER_CAUSES = {Cause.UNUSED, Cause.HELD, Cause.TRANSFERRED, Cause.FOR_INNER}
"""Each says why a pass is the last user, so it implies LAST_USER."""


def get_claim(kind, cause, by, via):
    via = () if cause is Cause.IMMUTABLE else via  # Its sentence does not name them.
    return kind, cause, by and by.name, tuple(node.name for node in via)


def iter_keyed_events(trace):
    """Key a scheduling step by its pass instance, and any other by the executions before it."""
    indices = {node: index for index, node in enumerate(trace.schedule.walk())}
    execution_count = 0
    for event in trace:
        execution_count += event.kind is Kind.RUN
        node = event.subject
        if event.unit is PLAN or event.kind is Kind.SHARE:
            # A skipped pass is bound to its requirements too, although it reads none of them.
            yield indices.get(node, node.name) if event.kind is not Kind.DEFER else node.name, event
        else:
            yield (execution_count, node.name), event


def count_builds(trace):
    """A release build prints no name for an SCC, so compare only how often each one is visited."""
    kinds = Kind.RUN, Kind.INITIALIZE
    counts = Counter((e.subject.name, e.of) for e in trace if e.kind in kinds and e.of)
    return Counter((name, of.kind == "cgscc" or of, count) for (name, of), count in counts.items())


def count_printed(trace, kind):
    """Count the frees or invalidations of the run that LLVM prints."""
    events = (e for e in trace[trace.start :] if e.kind is kind)
    return Counter(e.subject.name for e in events if e.cause not in (Cause.REUSED, Cause.END))


def iter_errors(expected, actual):
    if actual.start < len(actual):  # Otherwise the log has only the structure.
        yield from iter_count_errors(expected, actual)
    yield from iter_cause_errors(expected, actual)


def iter_count_errors(expected, actual):
    if (builds := count_builds(actual)) != (expected_builds := count_builds(expected)):
        yield f"wrong builds: {[*builds - expected_builds]}, not {[*expected_builds - builds]}"
    has_details = " -- '" in actual.log("Details")
    for kind in (Kind.FREE, Kind.INVALIDATE) if has_details else (Kind.FREE,):
        if count_printed(actual, kind) != count_printed(expected, kind):
            yield f"wrong count of {kind} events"


def iter_cause_errors(expected, actual):
    """Yield each wrong fact, and each list of candidates that lacks the cause."""
    claims, events = defaultdict(set), defaultdict(list)
    latest = {}
    for key, event in iter_keyed_events(expected):
        if event.kind is Kind.PLACE:
            previous, latest[event.subject.name] = latest.get(event.subject.name), key
            if not events[previous, Kind.INVALIDATE]:  # It is scheduled again while available.
                claims[previous].add(get_claim(Kind.INVALIDATE, Cause.ADDED, None, ()))
        events[key, event.kind].append(event)
        claims[key].add(get_claim(event.kind, event.cause, event.by, event.via))
        if event.kind is Kind.FREE and event.cause in LAST_USER_CAUSES:
            claims[key].add(get_claim(event.kind, Cause.LAST_USER, event.by, ()))
    for key, event in iter_keyed_events(actual):
        is_fact = event.evidence.is_fact and event.cause is not Cause.UNKNOWN
        candidates = event.candidates or [Candidate(event.cause, event.by, event.via)] * is_fact
        counterparts = events[key, event.kind]
        if candidates and claims[key].isdisjoint(
            get_claim(event.kind, *candidate) for candidate in candidates
        ):
            problem = "wrong fact" if is_fact else "cause not among the candidates"
            sentences = (
                " ".join(dict.fromkeys(map(describe_event, counterparts))) or "no such event"
            )
            yield f"{problem}\n  log:    {describe_event(event)}\n  engine: {sentences}"
