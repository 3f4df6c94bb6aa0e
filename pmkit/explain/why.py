"""The answer of `why` for one pass, analysis or step."""

__lazy_modules__ = ["pmkit.explain.claims"]

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from pmkit.errors import InputError
from pmkit.explain import reasons
from pmkit.explain.claims import Claims
from pmkit.explain.faults import find_faults
from pmkit.explain.formatting import (
    Line,
    format_count,
    format_times,
    join_names,
    join_words,
    make_line,
    quote_name,
)
from pmkit.explain.rebuilds import RebuildCause, count_by_pass, describe_causes, rank_causes
from pmkit.explain.trace_index import (
    Step,
    TraceIndex,
    UnitGroup,
    get_owner_unit,
    iter_rebuilds,
    iter_requirers,
    list_builds,
    list_managers,
)
from pmkit.model import preservation
from pmkit.model.passes import Pass
from pmkit.model.program import PLAN
from pmkit.model.standard import NEVER_INVALIDATED, STANDARD
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.evidence import Evidence, combine_evidence
from pmkit.trace.lifetimes import CREATION_KINDS
from pmkit.trace.trace import Trace

SUMMARY_THRESHOLD = 3
"""An answer with more groups of units than this starts with a summary."""

MAX_CAUSES, MAX_FAULTS, MAX_EXAMPLE_LINES = 10, 3, 16
"""The limits on the parts of a brief answer."""

MAX_DISTINCT_RUNS = 2000
"""A pass with more runs gets the brief answer without an attempt to group equivalent units."""

DECLARED_SHARES = {
    *(Cause.FIRST_USE, Cause.REQUIRED, Cause.USED, Cause.LOWER_LEVEL),
    *(Cause.CACHED, Cause.LOOP_STANDARD),
}


def explain_step(index: TraceIndex, number: int) -> Iterator[Line]:
    trace = index.trace
    if not -len(trace) <= number < len(trace):
        raise InputError(f"there is no step {number}: the trace has {len(trace):,}, counted from 0")
    step = Step(number % len(trace), trace[number])
    yield reasons.describe_step(step)
    yield from _indent_lines(reasons.explain_cause(index, step), 1)


def _get_described_kinds(trace: Trace) -> set[Kind]:
    """In a recording, the end of a build says whether it was needless."""
    return set(Kind) - {Kind.ADD, *[Kind.FINISH] * (trace.evidence is not Evidence.MEASURED)}


def _indent_lines(lines: Iterable[Line], depth: int) -> Iterator[Line]:
    return (line._replace(depth=depth) for line in lines)


def explain_pass(
    index: TraceIndex, decl: Pass, function: str = "", max_lines: int | None = None
) -> list[Line]:
    """Describe every unit or those of `function`. Beyond `max_lines`, aggregate them instead."""
    keys = index.pipeline.get_provider_keys(decl)
    totals = _count_runs(index, keys)
    heading = make_line(_format_heading(index, decl, totals), index.trace.evidence)
    causes = rank_causes(index, keys) if not function else []
    if max_lines is None or totals.distinct <= MAX_DISTINCT_RUNS:
        groups = index.group_units(keys, _get_described_kinds(index.trace), function)
        lines = chain(
            [heading],
            _describe_caused_rebuilds(index, decl) if index.trace.from_log and not function else (),
            _summarize_rebuilds(causes) if len(groups) > SUMMARY_THRESHOLD else (),
            _describe_groups(index, decl, groups),
            [Line(f"It has no event in function {function}.")] * bool(function and not groups),
            _describe_related_steps(index, keys),
            _explain_stateless(index, decl),
        )
        complete = list(islice(lines, max_lines and max_lines + 1))
        if max_lines is None or len(complete) <= max_lines:
            return complete
    return [heading, *_explain_briefly(index, decl, causes, totals)][:max_lines]


def _describe_groups(index: TraceIndex, decl: Pass, groups: list[UnitGroup]) -> Iterator[Line]:
    for (unit, *others), steps in groups:
        if unit != PLAN:
            suffix = f", and {format_count(len(others), f'equivalent {unit.kind}')}" * bool(others)
            yield Line(f"For {unit}{suffix}:")
        yield from _describe_builds(index, steps, subject="" if decl.kind == "group" else "It")


def _explain_briefly(
    index: TraceIndex, decl: Pass, causes: list[RebuildCause], totals: _RunCounts
) -> Iterator[Line]:
    """Yield the ranked causes, the rebuilds that `decl` causes, its faults, and one example."""
    keys, lines = index.pipeline.get_provider_keys(decl), []
    if rebuild_count := sum(cause.rebuild_count for cause in causes):
        first_count = sum(index.build_counts[key] for key in keys) - rebuild_count
        rebuilds = format_count(rebuild_count, "rebuild")
        lines += [Line(f"That is {format_count(first_count, 'first build')} and {rebuilds}:")]
        lines += describe_causes(causes, MAX_CAUSES, depth=1)
    lines += _describe_caused_rebuilds(index, decl)
    faults = (f for f in find_faults(index.trace) if not set(keys).isdisjoint(f.passes))
    lines += (Line(fault.message, fault.step) for fault in islice(faults, MAX_FAULTS))
    yield from lines
    step = causes[0].example.new.number if causes else totals.first_step
    event = index.trace[step] if step is not None else None
    function = get_owner_unit(event).function if event else ""
    groups = index.group_units(keys, _get_described_kinds(index.trace), function)
    matches = (group for group in groups if event and get_owner_unit(event) in group.units)
    example = _describe_groups(index, decl, [*islice(matches, 1)] or groups[:1])
    if shown := list(islice(example, MAX_EXAMPLE_LINES + 1)):
        yield Line("One example:")
        yield from (line._replace(depth=line.depth + 1) for line in shown[:MAX_EXAMPLE_LINES])
        yield from [Line("...", depth=2)] * (len(shown) > MAX_EXAMPLE_LINES)
    yield Line("For every build, pass --function NAME or --all (in Python: function, everything).")


def _describe_caused_rebuilds(index: TraceIndex, decl: Pass) -> Iterator[Line]:
    counts: dict[Evidence, Counter[str]] = defaultdict(Counter)
    for key in () if decl.key in index.build_counts else index.rebuild_groups:
        for cause in rank_causes(index, [key]):
            if cause.by and cause.by.key == decl.key:
                counts[cause.evidence][quote_name(index.pipeline[key])] += cause.rebuild_count
    for evidence, by_name in counts.items():
        names = join_words(f"{name} ({count:,})" for name, count in by_name.most_common())
        verb = "causes" if evidence.is_fact else "may cause"
        yield make_line(f"It {verb} {format_count(by_name.total(), 'rebuild')}: {names}.", evidence)


def iter_conclusions(trace: Trace, decl: Pass, lines: list[Line]) -> Iterator[Line]:
    """Yield what `decl` may preserve, and the fatal fault if `lines` do not mention it."""
    is_result = decl.analysis or decl.key in trace.results
    if (
        not trace.from_log
        and trace.ir
        and any(change.by.key == decl.key for change in trace.ir.changes)
    ):
        yield Line(repr(Claims(trace)[decl.key]))
    elif trace.pipeline.unknown_passes:
        yield from map(Line, trace.notes)
    elif not trace.from_log and (decl.breaks or not (decl.changes or is_result)):
        yield Line(_describe_preservable(trace, decl))
    if trace.crash:
        yield Line(f"The {trace.source_noun} ends early. {find_faults(trace)[0].message}")
    if trace.stopped and len(trace) - 1 not in (line.step for line in lines):
        yield Line(f"The trace ends early. {trace.explain(-1)}", len(trace) - 1)


class _RunCounts(NamedTuple):
    total: int
    skipped: int
    """The runs that skip their unit. A legacy log does not show that they do."""
    distinct: int
    """The runs outside the repeated visits."""
    first_step: int | None


def _count_runs(index: TraceIndex, keys: list[str]) -> _RunCounts:
    trace, total, skipped, distinct, first_step = index.trace, 0, 0, 0, None
    start = trace.start if index.has_run else 0
    for step, event, count in trace.iter_distinct(*CREATION_KINDS, Kind.SKIP):
        if event.subject.key not in keys or step < start:
            continue
        if event.kind is not Kind.SKIP:
            total, distinct = total + count, distinct + 1
            first_step = step if first_step is None else first_step
        elif event.of:
            skipped += count
    return _RunCounts(total, skipped, distinct, first_step)


def is_mentioned(trace: Trace, name: str) -> bool:
    """Return whether `name` denotes a pass that is scheduled or has an event in `trace`."""
    decl = trace.pipeline.find_declaration(name)
    keys = trace.pipeline.get_provider_keys(decl) if decl else []
    return not {*trace.results, *trace.schedule.keys}.isdisjoint(keys)


def _format_heading(index: TraceIndex, decl: Pass, runs: _RunCounts) -> str:
    trace, title = index.trace, quote_name(decl) + f" ({decl.key})" * (decl.key != decl.name)
    is_result = decl.analysis or decl.kind == "group" or decl.key in trace.results
    if runs.skipped:  # The first count is the one that a log of the same run gives.
        build_count = runs.total - runs.skipped
        text = f"{title} runs {format_times(runs.total)}, and skips its unit "
        if build_count:
            suffix = f", so it is built {format_times(build_count)}" * is_result
            return f"{text}in {runs.skipped:,} of them{suffix}."
        outcome = "is never built" if is_result else "never does any work"
        return f"{text}every time, so {quote_name(decl)} {outcome}."
    if runs.total:
        may_skip = trace.evidence is Evidence.LOGGED and not decl.analysis
        verb = "is built" if is_result and not may_skip else "runs"
        return f"{title} {verb if index.has_run else 'is scheduled'} {format_times(runs.total)}."
    if trace.from_log:
        return f"The {trace.source_noun} shows no {'build' if is_result else 'run'} of {title}."
    if is_result and trace.pipeline.unknown_passes:
        return f"No known request builds {title}, but a pass of unknown usage may request it."
    if trace.stopped or is_mentioned(trace, decl.key):
        return f"{title} {'is never built' if is_result else 'never does any work'}."
    return f"{title} never runs: the pipeline does not add it, and no pass in it requires it."


def _summarize_rebuilds(causes: list[RebuildCause]) -> Iterator[Line]:
    """Yield the passes that cause the most rebuilds, over all units."""
    names = []
    for cause, count in count_by_pass(cause for cause in causes if cause.by):
        name = f"a {cause.label}" if cause.by and cause.by.manages else f"'{cause.label}'"
        names.append(f"{'possibly ' * (not cause.evidence.is_fact)}{name} ({format_times(count)})")
    if names:
        yield Line(f"Over all units, the rebuilds are caused by {join_words(names)}.")


def _describe_builds(index: TraceIndex, steps: list[Step], subject: str) -> Iterator[Line]:
    """Describe each build in `steps`, starting with `subject`, and the lifetime of its result."""
    ordinals = {build.number: ordinal for ordinal, build in enumerate(list_builds(steps), 1)}
    previous = {new.number: old for old, new in iter_rebuilds(steps)}
    lifetimes: list[list[Step]] = [[]]
    for step in steps:
        if step.number in ordinals:
            lifetimes.append([step])
        elif step.event.kind not in CREATION_KINDS:
            lifetimes[-1].append(step)
    yield from _describe_lifetime(index, lifetimes[0], 1)
    for build, *lifetime in lifetimes[1:]:
        (number, event), line = build, reasons.describe_step(build, 1, subject)
        yield line._replace(text=f"{ordinals[number]}. " * (len(ordinals) > 1) + line.text)
        if indirect := list(iter_requirers(event.subject))[2:]:
            text = f"That in turn is required for {join_names(indirect)}."
            yield make_line(text, event.evidence, depth=2)
        if number in previous or reasons.find_on_the_fly_user(index, event.subject):
            old = previous.get(number, build)
            yield from _indent_lines(reasons.explain_rebuild(index, old, build), 2)
        yield from _describe_lifetime(index, lifetime, 2, "It")


def _describe_lifetime(
    index: TraceIndex, steps: list[Step], depth: int, subject: str = ""
) -> Iterator[Line]:
    """Describe each distinct event in `steps` once, and all declared uses in one line."""
    duplicates: dict[Hashable, list[Step]] = defaultdict(list)
    for step in steps:
        event = step.event
        if event.kind is Kind.FINISH and event.cause is not Cause.REDUNDANT:
            continue
        is_use = event.kind is Kind.SHARE and event.cause in DECLARED_SHARES
        key: Hashable = Kind.SHARE if is_use else (event.kind, event.cause, event.subject, event.by)
        duplicates[key].append(step)
    for key, group in duplicates.items():
        step, count = group[0], len(group)
        if key is Kind.SHARE:
            users = join_names((event.by for _, event in group if event.by), None)
            evidence = combine_evidence(*(event.evidence for _, event in group))
            yield make_line(f"Used by {users}.", evidence, step.number, depth)
            continue
        line = reasons.describe_step(step, depth, subject)
        yield line._replace(text=line.text + f" ({format_times(count)})" * (count > 1))
        if step.event.kind is Kind.FAULT or step.event.cause is Cause.GROUP_DEFAULT:
            yield from _indent_lines(reasons.explain_cause(index, step), depth + 1)
        elif step.event.cause in reasons.RULES:
            yield Line(reasons.RULES[step.event.cause], depth=depth + 1)


def _describe_related_steps(index: TraceIndex, keys: list[str]) -> Iterator[Line]:
    """Describe the drops, manager splits, manager skips and faults that involve `keys`."""
    by_kind = index.by_kind
    for step in by_kind[Kind.DROP] if index.has_run else ():
        if step.event.subject.key in keys:
            yield reasons.describe_step(step)
    for step in by_kind[Kind.CLOSE]:
        if (split_pass := reasons.find_split_pass(step)) and split_pass.key in keys:
            yield from explain_step(index, step.number)
    nodes = (node for node in index.trace.schedule.walk() if node.key in keys)
    managers = {manager for node in nodes for manager in list_managers(node)}
    skips = {s.event.cause: s for s in reversed(by_kind[Kind.SKIP]) if s.event.subject in managers}
    yield from map(reasons.describe_step, sorted(skips.values()))
    for number, event in by_kind[Kind.FAULT]:
        is_involved = any(node and node.key in keys for node in (event.by, *event.via))
        if is_involved and event.subject.key not in keys:
            yield from explain_step(index, number)


def _explain_stateless(index: TraceIndex, decl: Pass) -> Iterator[Line]:
    """Under the new manager, a stateless result outlives passes that do not preserve it."""
    if index.pipeline.is_legacy or not decl.is_stateless:
        return
    start = _count_runs(index, [decl.key]).first_step
    # A log does not show whether a pass preserves a stateless result.
    steps = [] if index.trace.from_log or start is None else index.by_kind[Kind.FINISH]
    finishes = (event for number, event in steps if number > (start or 0))
    names = join_names(
        node
        for node in (event.subject for event in finishes if event.cause is Cause.CHANGED)
        if preservation.get_preservation(index.pipeline, node.decl, decl.key)
        is preservation.Preservation.STATELESS
    )
    effect = f", so it does not matter that {names} did not preserve it" * bool(names)
    can_abandon = decl is not STANDARD.get(decl.key) or decl.key not in NEVER_INVALIDATED
    causes = "by explicit abandon, " * can_abandon + "with a dependency, or with its unit's cache"
    yield Line(f"It is stateless{effect}. It is invalidated only {causes}.")


def _describe_preservable(trace: Trace, decl: Pass) -> str:
    """Describe the largest set that `decl` may preserve, given its `changes` and `breaks`."""
    pipeline, name = trace.pipeline, quote_name(decl)
    if not decl.changes:
        return f"{name} changes nothing, so it may preserve everything: all() is right."
    broken_keys = preservation.find_broken_analyses(pipeline, decl)
    keys = preservation.filter_preservable(pipeline, decl, trace.results)
    intact = join_names((pipeline[key] for key in keys if key not in broken_keys), None)
    broken = join_names((pipeline[k] for k in broken_keys if k in decl.breaks or k in keys), None)
    advice = f"The most that it may preserve is {intact}." if intact else "none() is right."
    return f"{name} breaks {broken}, so all() would be wrong. {advice}"
