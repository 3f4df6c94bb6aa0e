"""Checks that an attempt's passes still run on the units on which they ran at the start."""

from collections import Counter
from collections.abc import Collection, Iterator

from pmkit import Event, Kind, Pipeline, Trace
from pmkit.exercises.verdict import Objection
from pmkit.model.program import MODULE, Unit

type Work = Counter[tuple[str, Unit]]
"""How many times each pass processes each function, loop and region."""


def compute_expected_work(start: Trace) -> Work:
    """If `start` stops at a fault, take the run of its passes without their requests."""
    if not start.stopped:
        return count_work(start)
    fields = ("requires", "transitive", "uses", "peeks", "keeps", "verify_reads")
    pipeline, cleared = start.pipeline, {**dict.fromkeys(fields, ()), "body": ""}
    for key in dict.fromkeys(decl.key for decl in pipeline.added):
        pipeline = pipeline.edit(key, **cleared)
    return count_work(start) | count_work(pipeline.run())


def count_work(trace: Trace) -> Work:
    work: Work = Counter()
    for event in trace[trace.start :]:
        node = event.subject
        if event.kind in (Kind.RUN, Kind.SKIP) and not node.manages:
            # The legacy manager starts a pass, which then skips. The new one does not start it.
            count = 1 if event.kind is Kind.RUN else -trace.pipeline.is_legacy
            for unit in _iter_covered_units(trace.pipeline, event):
                work[node.key, unit] += count
    return +work


def _iter_covered_units(pipeline: Pipeline, event: Event) -> Iterator[Unit]:
    """A run on a function also processes its loops, and a run on the module all its functions."""
    unit = event.unit
    if event.subject.decl.kind == "immutable":
        return
    if unit.kind in ("loop", "region"):
        yield unit
    elif unit.function:
        yield from pipeline.functions[unit.function].units
    else:
        names = pipeline.functions if unit == MODULE else unit.name.strip("()").split(", ")
        for function in filter(None, map(pipeline.functions.get, names)):
            if not (function.declaration or function.optnone):
                yield from function.units


def find_lost_work(start: Pipeline, expected: Work, trace: Trace) -> Iterator[tuple[str, Unit]]:
    """Yield each pass and unit of `expected` that `trace` lacks.

    How often a required pass runs is what most exercises ask to change. It counts only if its
    `kind` has changed, and one run on each unit suffices.
    """
    attempt, actual = trace.pipeline, count_work(trace)
    old_counts, new_counts = (Counter(d.key for d in p.added) for p in (start, attempt))
    units = {unit for function in attempt.functions.values() for unit in function.units}
    run_keys = {event.subject.key for _, event, _ in trace.iter_distinct()}
    for (key, unit), count in expected.items():
        if key not in start or key not in attempt or new_counts[key] < old_counts[key]:
            continue  # The edit policy has allowed its removal.
        if old_counts[key] and not start.declared[key].analysis:
            count = min(count, old_counts[key])
        elif key in run_keys and _list_kinds(start, key) != _list_kinds(attempt, key):
            count = 1
        else:
            continue
        if unit in units and actual[key, unit] < count:
            yield key, unit


def _list_kinds(pipeline: Pipeline, key: str) -> set[str]:
    decls = [decl for decl in pipeline.added if decl.key == key] or [pipeline.declared[key]]
    return {decl.kind for decl in decls}


def check_work(
    start: Pipeline, expected: Work, trace: Trace, exempt_keys: Collection[str]
) -> Iterator[Objection]:
    for key, unit in find_lost_work(start, expected, trace):
        if key not in exempt_keys:
            action = "runs fewer times" if count_work(trace)[key, unit] else "no longer runs"
            yield Objection(f"`{key}` {action} on {unit}, and its work still has to be done.")
