"""Infers a pipeline in which each pass requests and invalidates the results that the log shows."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pmkit.model.passes import MACHINE
from pmkit.model.pipeline import Pipeline
from pmkit.model.standard import MACHINE_PROXIES, PROXIES, STANDARD
from pmkit.readers.logs.new.behaviour import FREE_MACHINE_FUNCTION
from pmkit.readers.logs.new.events import EventBuilder
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.schedule import Node


class Usage:
    """What each pass requests and invalidates, if every line has its likeliest cause."""

    def __init__(self, builder: EventBuilder) -> None:
        self.requested: dict[Node, dict[str, None]] = defaultdict(dict)
        self.invalidated: dict[Node, set[str]] = defaultdict(set)
        self.eager: set[Node] = set()
        kinds = Kind.RUN, Kind.INVALIDATE
        lines = (e for s in builder.segments.values() for e in s.events if e.kind in kinds and e.of)
        for kind, node, (cause, by, _) in dict.fromkeys(
            (e.kind, e.subject, e.candidates[0] if e.candidates else (e.cause, e.by, ()))
            for e in lines
        ):
            if by and kind is Kind.RUN and node.key not in PROXIES:
                outer_kind = "function" if by.decl.kind == MACHINE else None
                if by.manages or node.decl.kind in (by.decl.kind, outer_kind):
                    self.requested[by][node.key] = None
            elif by and cause is Cause.EAGER:
                self.eager.add(by)
            elif by and kind is Kind.INVALIDATE and cause is not Cause.UNKNOWN:
                self.invalidated[by].add(node.key)


def infer_pipeline(builder: EventBuilder, usage: Usage) -> Pipeline:
    analyses = {analysis.node.key: analysis.node.decl for analysis in builder.analyses.values()}
    requested, invalidated = usage.requested, usage.invalidated

    def iter_passes(adaptor: Node, path: list[str]) -> Iterator[tuple[Node, list[str]]]:
        """Yield each pass with its `adaptors` field."""
        for node in adaptor.children:
            if node.manages:
                uses_mssa = node.manages == "loop" and "memoryssa" in requested[node]
                suffix = "<eager-inv>" if node in usage.eager else "-mssa" * uses_mssa
                yield from iter_passes(node, [*path, f"+{node.manages}{suffix}"])
            elif node in builder.tree.canonicalization:
                continue
            else:
                yield node, path
            path = [name.removeprefix("+") for name in path]

    passes: dict[str, Any] = {node.key: node.decl for node in builder.tree.canonicalization}
    entries: list[dict[str, Any]] = []
    for node, path in iter_passes(builder.tree.schedule.root, []):
        if node.key in analyses or node.key in STANDARD:
            node.key = f"{node.name} pass"
        passes.setdefault(node.key, node.decl)
        keys = invalidated[node] - {"memoryssa"} if node.decl.kind == "loop" else invalidated[node]
        node.entry = len(entries)
        is_outer = node.decl.kind != MACHINE and not MACHINE_PROXIES.isdisjoint(analyses)
        keeps_machine_results = is_outer and bool(keys) and MACHINE_PROXIES.isdisjoint(keys)
        node.decl = node.decl.replace(
            changes=bool(keys),
            requires=[*requested[node]],
            preserves=[key for key in STANDARD | analyses if keys and key not in keys],
            abandons=[key for key in sorted(keys) if analyses[key].stateless],
            preserves_all_on=[MACHINE] * keeps_machine_results,
            frees_machine_function=node.name == FREE_MACHINE_FUNCTION
            and node.decl.kind == "function",
            adaptors=path,
        )
        entries.append({"pass": node.key, "kind": node.decl.kind, **node.decl.non_default_fields})

    functions: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"loops": []})
    for unit in builder.pass_units:
        if unit.function:
            functions[unit.function]["loops"] += [unit.name] * (unit.kind == "loop")
    return Pipeline(entries, passes | analyses, functions or None, rules={"manager": "new"})
