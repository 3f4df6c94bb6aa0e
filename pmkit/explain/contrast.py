"""Runs one pipeline under both pass managers, and describes each difference."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from pmkit.explain.compare import pair_build_counts, subtract_faults
from pmkit.explain.formatting import EVIDENCE_SUFFIXES, format_count, join_names, quote_name
from pmkit.explain.legacy_conversion import convert_to_legacy
from pmkit.explain.sentences import describe_event
from pmkit.explain.trace_index import Step, TraceIndex, iter_rebuilds, iter_requirers, list_builds
from pmkit.model.pipeline import Pipeline
from pmkit.model.standard import PROXIES
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.trace import Trace

BUILD_POLICIES = {
    "legacy": "the legacy manager runs every scheduled analysis, even if no pass requests it",
    "new": "the new manager computes every requested analysis, also for adaptors and analyses",
}

MAX_LOG_DIFFERENCES = 5

type BuildsByEntry = dict[tuple[str, int | None], list[Step]]


class Difference(NamedTuple):
    manager: str
    """The manager under which it occurs."""
    step: int
    text: str


class Contrast(NamedTuple):
    legacy: Trace
    new: Trace
    differences: tuple[Difference, ...]
    caveat: str = ""
    """For a log: which side depends on inferred declarations."""

    @property
    def builds(self) -> dict[str, tuple[int, int]]:
        """The build count of each analysis under the legacy manager and under the new one."""
        return pair_build_counts(self.legacy, self.new)

    def __repr__(self) -> str:
        rows = [("builds", "legacy", "new"), *((key, *n) for key, n in self.builds.items())]
        width = max(len(row[0]) for row in rows)
        table = [f"{key:{width}}  {legacy:>6}  {new:>6}" for key, legacy, new in rows]
        bullets = [f"- {difference.text}" for difference in self.differences]
        bullets = bullets or ["Both managers build the same results."]
        return "\n".join([*table, "", *bullets, *filter(None, [self.caveat])])


def compare_with_log(trace: Trace) -> Contrast:
    """Compare a log with a run of its inferred pipeline under the other manager."""
    if trace.pipeline.is_legacy:
        text = "Both sides are runs of declarations that are inferred from the log."
        return compare_managers(trace.pipeline)._replace(caveat=text)
    legacy = convert_to_legacy(trace.pipeline).run()
    differences = [
        Difference(d.manager, d.step, d.text + EVIDENCE_SUFFIXES[Evidence.INFERRED])
        for d in islice(_describe_count_differences(legacy, trace, ""), MAX_LOG_DIFFERENCES)
    ]
    text = "The new manager's counts are the log's. The legacy manager's are an estimate: the log "
    text += "shows no request for a cached result, so the inferred passes require too little."
    suffix = " Its run stops early, so they are partial." * legacy.stopped
    return Contrast(legacy, trace, tuple(differences), text + suffix)


def compare_managers(pipeline: Pipeline) -> Contrast:
    legacy, new = pipeline.run("legacy"), pipeline.run("new")
    builds = {"legacy": _group_builds(legacy), "new": _group_builds(new)}
    is_complete = not legacy.stopped and not new.stopped
    by_text: dict[str, Difference] = {}
    for trace, other in (legacy, new), (new, legacy):
        manager, other_manager = trace.pipeline.rules.manager, other.pipeline.rules.manager
        clauses = [(f.step or 0, f": {f.message}") for f in subtract_faults(trace, other)]
        clauses += () if other.stopped else _describe_extra_misses(trace, other)
        if is_complete:
            clauses += _describe_extra_builds(trace, builds[manager], builds[other_manager])
        for step, clause in clauses:
            text = f"Only under the {manager} manager{clause}"
            by_text.setdefault(text, Difference(manager, step, text))
    differences = list(by_text.values())
    if is_complete:
        differences += _describe_count_differences(legacy, new, "".join(by_text))
    elif legacy.stopped and new.stopped:
        differences += [Difference("legacy", len(legacy) - 1, "Both stop, so counts are partial.")]
    return Contrast(legacy, new, tuple(differences))


def _list_distinct_builds(trace: Trace) -> list[Step]:
    """Return the builds of the run, outside the repeated visits."""
    return list_builds((step, e) for step, e, _ in trace.iter_distinct() if step >= trace.start)


def _describe_count_differences(legacy: Trace, new: Trace, described: str) -> Iterator[Difference]:
    """Describe each differing build count of an analysis that `described` does not name."""
    traces = {"legacy": legacy, "new": new}
    counts = pair_build_counts(legacy, new)
    for key in sorted(counts, key=lambda key: -abs(counts[key][0] - counts[key][1])):
        legacy_count, new_count = counts[key]
        trace = traces[manager := "legacy" if legacy_count > new_count else "new"]
        if legacy_count != new_count and (name := quote_name(trace.pipeline[key])) not in described:
            text = f"{name} is built {format_count(legacy_count, 'time')} under the legacy manager "
            text += f"and {new_count:,} under the new: {BUILD_POLICIES[manager]}."
            runs = trace.iter_distinct(Kind.RUN, Kind.INITIALIZE)
            yield Difference(manager, next(n for n, e, _ in runs if e.subject.key == key), text)


def _describe_extra_misses(trace: Trace, other: Trace) -> Iterator[tuple[int, str]]:
    """Describe the requests that get null or a group's default in `trace` but not in `other`."""
    misses, other_misses = (
        {
            (event.by and event.by.key, event.subject.key): Step(step, event)
            for step, event, _ in side.iter_distinct()
            if event.kind is Kind.MISS or event.cause is Cause.GROUP_DEFAULT
        }
        for side in (trace, other)
    )
    for request, (step, event) in misses.items():
        if request not in other_misses:
            yield step, f": {describe_event(event)}"


def _group_builds(trace: Trace) -> BuildsByEntry:
    """Group the builds by result and by the index of the pipeline entry that they are for."""
    results, entry = set(trace.results) - PROXIES, None
    builds: BuildsByEntry = {}
    for build in (step for step in _list_distinct_builds(trace) if step.event.kind is Kind.RUN):
        node = build.event.subject
        if node.parent:  # An analysis without a parent is built for the running entry.
            nested = (other for n in (node, node.parent) if n.depth for other in n.walk())
            entries = (n.entry for n in chain(iter_requirers(node), nested) if n.entry is not None)
            entry = next(entries, None)
        if build.event.of and node.key in results:
            builds.setdefault((node.key, entry), []).append(build)
    return builds


def _describe_extra_builds(
    trace: Trace, builds: BuildsByEntry, other_builds: BuildsByEntry
) -> Iterator[tuple[int, str]]:
    index, other_keys = TraceIndex(trace), {key for key, _ in other_builds}
    immutables, unmatched, rebuilds = [], defaultdict(list), defaultdict(list)
    for (key, entry), steps in builds.items():
        if steps[0].event.subject.decl.kind == "immutable":
            immutables.append(steps[0])
        elif key not in other_keys:
            unmatched[entry].append(steps[0])
        else:
            if (key, entry) in other_builds:  # The first build for each unit is matched.
                steps = sorted(new for _, new in iter_rebuilds(steps))
            previous = steps and index.find_previous_build(steps[0])
            if previous and (end := index.find_invalidation(previous, steps[0])):
                rebuilds[entry, end.event.cause, end.event.by].append((steps[0], end))
    for (entry, cause, _), pairs in rebuilds.items():
        steps, end = [build for build, _ in pairs], pairs[0][1]
        reason = describe_event(end.event)
        if end.number < trace.start and cause is Cause.NOT_PRESERVED:
            reason += " That is decided during scheduling, even if nothing changes."
        reason += " Likewise for the others." * (len(steps) > 1)
        yield steps[0].number, f", {_format_builds(trace, steps, entry, 'built again')}: {reason}"
    if immutables:
        names = join_names(step.event.subject for step in immutables)
        reason = "immutable passes are stateless analyses, computed for each requesting unit"
        yield immutables[0].number, f", {reason}: {names}."
    for entry, steps in unmatched.items():
        reason = BUILD_POLICIES[trace.pipeline.rules.manager]
        yield steps[0].number, f", {_format_builds(trace, steps, entry, 'built')}: {reason}."


def _format_builds(trace: Trace, builds: list[Step], entry: int | None, verb: str) -> str:
    names = join_names(build.event.subject for build in builds)
    decl = None if entry is None else trace.pipeline.added[entry]
    user = f" for {quote_name(decl)}" if decl and not decl.analysis else ""
    return f"{names} {'are' if builds[1:] else 'is'} {verb}{user}"
