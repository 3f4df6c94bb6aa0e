"""Finds the rebuilds in a legacy log that have one pass's invalidation as their only cause.

The legacy manager decides on rebuilds while it schedules, so the order of the passes shows them.
"""

from collections import Counter
from collections.abc import Iterator

from pmkit.explain.trace_index import TraceIndex
from pmkit.model.preservation import get_preservation
from pmkit.readers.logs import catalog
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.schedule import Node


def count_avoidable_rebuilds(index: TraceIndex) -> Counter[tuple[str, str]]:
    """Return, by key of pass and of analysis, the rebuilds that preserving it would avoid."""
    pipeline, known = index.pipeline, catalog.get_passes()
    surviving = set(_iter_survivals(index))
    shared = {event.subject for _, event in index.by_kind[Kind.SHARE]}

    def is_preserved(node: Node, key: str) -> bool:
        if node.name in known and pipeline[key].name in known:  # The declarations are LLVM's own.
            return bool(get_preservation(pipeline, node.decl, key))
        return (node.key, key) in surviving

    counts: Counter[tuple[str, str]] = Counter()
    for key, groups in index.rebuild_groups.items():
        for count, old_build, new_build, end in groups:
            old, new = old_build.event.subject, new_build.event.subject
            if not end or not old.parent or old.parent is not new.parent or old.id >= new.id:
                continue
            siblings = old.parent.children
            between = siblings[siblings.index(old) + 1 : siblings.index(new)]
            start = next((i for i, node in enumerate(between) if node is end.event.by), None)
            # A log does not tell an analysis from a transform that the pipeline adds twice.
            is_analysis = old.decl.analysis and (old.name in known or new in shared)
            if start is None or not is_analysis:
                continue
            # Unless the log proves the invalidation, an earlier pass may be responsible too.
            is_proven = end.event.evidence.is_fact and end.event.cause is Cause.NOT_PRESERVED
            by, window = between[start], between[start if is_proven else 0 :]
            suspects = [
                node
                for sibling in window
                for node in sibling.walk()
                if node is by or not (node.manages or is_preserved(node, key))
            ]
            required = (
                other for other in old.decl.transitive if pipeline[other].kind != "immutable"
            )
            if suspects == [by] and all(is_preserved(by, other) for other in required):
                counts[by.key, key] += count
    return counts


def _iter_survivals(index: TraceIndex) -> Iterator[tuple[str, str]]:
    """Yield the keys of a pass and an analysis if the pass runs between its build and a use."""
    uses = {(e.subject, e.by) for _, e in index.by_kind[Kind.SHARE] if e.evidence.is_fact}
    for analysis, user in uses:
        if user and analysis.parent and analysis.parent is user.parent:
            siblings = analysis.parent.children
            for node in siblings[siblings.index(analysis) + 1 : siblings.index(user)]:
                yield node.key, analysis.key
