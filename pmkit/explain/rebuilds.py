"""Ranks the causes of the rebuilds of a result, over all units."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from pmkit.explain import reasons
from pmkit.explain.formatting import Line, format_count
from pmkit.explain.sentences import describe_manager
from pmkit.explain.trace_index import RebuildGroup, Step, TraceIndex, iter_requirers
from pmkit.model.names import shorten_name
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event
from pmkit.trace.evidence import Evidence, combine_evidence
from pmkit.trace.schedule import Node


class RebuildCause(NamedTuple):
    """The rebuilds of one analysis that have the same explanation."""

    rebuild_count: int
    by: Node | None
    """The pass or manager that causes them or, if `evidence` is not a fact, that precedes them."""
    evidence: Evidence
    line: Line
    """The explanation, with the step of one example."""
    example: RebuildGroup

    @property
    def label(self) -> str:
        return get_label(self.by)

    def format_line(self, depth: int = 0) -> Line:
        text = f"{format_count(self.rebuild_count, 'rebuild')}: {self.line.text}"
        return self.line._replace(text=text, depth=depth)


def get_label(by: Node | None) -> str:
    if not by:
        return "unknown"
    return describe_manager(by) if by.manages else shorten_name(by.name)


def rank_causes(index: TraceIndex, keys: Iterable[str]) -> list[RebuildCause]:
    """Return the causes of the rebuilds of the results `keys`, the most frequent first."""
    groups_by_cause: dict[Hashable, list[RebuildGroup]] = defaultdict(list)
    for group in (group for key in keys for group in index.rebuild_groups.get(key, ())):
        groups_by_cause[_get_cause_signature(index, group)].append(group)
    causes = (_make_cause(index, groups) for groups in groups_by_cause.values())
    return sorted(causes, key=lambda cause: -cause.rebuild_count)


def count_by_pass(causes: Iterable[RebuildCause]) -> Iterator[tuple[RebuildCause, int]]:
    """Yield one of `causes` for each pass and evidence, with their total, the highest first."""
    counts: Counter[Hashable] = Counter()
    first: dict[Hashable, RebuildCause] = {}
    for cause in causes:
        counts[cause.label, cause.evidence] += cause.rebuild_count
        first.setdefault((cause.label, cause.evidence), cause)
    return ((first[signature], count) for signature, count in counts.most_common())


def _get_cause_signature(index: TraceIndex, group: RebuildGroup) -> Hashable:
    """Instances of one pass are merged. So are the candidate lists that follow one pass."""
    if node := reasons.find_forced_rebuilder(index, group.old, group.new):
        return node.key
    if not group.end:
        return None
    event = group.end.event
    by = get_responsible_pass(event)
    certainty = event.evidence, event.responsible is event.by
    return event.cause, by and by.key, *(node.key for node in event.via), *certainty


def get_responsible_pass(end: Event) -> Node | None:
    return next(iter_requirers(end.by), end.by) if end.cause is Cause.CLOSED else end.by


def _make_cause(index: TraceIndex, groups: list[RebuildGroup]) -> RebuildCause:
    example = max(groups, key=lambda group: group.rebuild_count)
    count, old, new, end = sum(g.rebuild_count for g in groups), *example[1:]
    by, evidence = reasons.find_forced_rebuilder(index, old, new), index.trace.evidence
    if by:
        line = next(reasons.explain_rebuild(index, old, new))._replace(step=new.number)
        evidence = combine_evidence(evidence, line.evidence or evidence)
    elif not end:
        evidence = Evidence.INFERRED
        line = Line("The source does not show what ended the previous result.", new.number)
    else:
        # The sentence covers every group, so it names the candidates of all of them.
        candidates = (c for g in groups if g.end for c in g.end.event.candidates)
        distinct = {(c.cause, *(n and n.key for n in (c.by, *c.via))): c for c in candidates}
        event = end.event._replace(candidates=tuple(distinct.values()))
        by, line = get_responsible_pass(event), reasons.describe_end(Step(end.number, event), "It")
        evidence = Evidence.INFERRED if event.cause is Cause.UNKNOWN else event.evidence
        if by and event.candidates and end.event.responsible is by:
            evidence = index.trace.evidence  # The pass is certain, though the mechanism is not.
        if by and event.cause is Cause.DELETED:
            line = line._replace(text=line.text.replace(str(event.unit), "its unit"))
    return RebuildCause(count, by, evidence, line, example)


def describe_causes(causes: list[RebuildCause], limit: int, depth: int = 0) -> list[Line]:
    """Return at most `limit` lines: one for each of the first `causes`, and one for the rest."""
    shown = causes if len(causes) <= limit else causes[: limit - 1]
    lines = [cause.format_line(depth) for cause in shown]
    if rest := causes[len(shown) :]:
        count = format_count(sum(cause.rebuild_count for cause in rest), "rebuild")
        lines.append(Line(f"{count}: {len(rest):,} other causes.", depth=depth))
    return lines
