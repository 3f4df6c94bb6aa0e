"""Invalidation: after a pass, each cached result on its unit decides whether it is still valid."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from pmkit.engines.new.analysis_manager import AnalysisManager
from pmkit.errors import check_chain_length
from pmkit.model.passes import MACHINE
from pmkit.model.preservation import PreservedAnalyses, get_set_id
from pmkit.model.program import Unit
from pmkit.model.standard import INNER_PROXY, MACHINE_PROXIES
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.schedule import Node

INNER_KIND = {proxy: inner for (_, inner), proxy in INNER_PROXY.items()}


class InvalidationReason(NamedTuple):
    cause: Cause
    by: Node
    via: tuple[Node, ...] = ()


class Invalidator:
    """AnalysisManager::Invalidator for `unit`, after the pass `by` has returned `preserved`."""

    def __init__(
        self,
        manager: AnalysisManager,
        unit: Unit,
        preserved: PreservedAnalyses,
        by: Node,
        outer_reasons: Mapping[Node, InvalidationReason] | None = None,
        is_cross_scc: bool = False,
    ) -> None:
        """If `is_cross_scc`, `preserved` is what the passes on earlier SCCs have returned."""
        self.manager, self.results, self.unit, self.by = manager, manager.results, unit, by
        self.is_cross_scc = is_cross_scc
        self.outer_reasons = outer_reasons or {}  # For results whose outer dependency is invalid.
        self.preserved = preserved.abandon(*(node.key for node in self.outer_reasons))
        self.reasons: dict[Node, InvalidationReason | None] = {}  # IsResultInvalidated
        self.in_progress: list[Node] = []  # The call stack of `invalidate`.

    def invalidate_results(self) -> None:
        """AnalysisManager::invalidate: query every result, and only then free the invalid ones."""
        if self.preserved.all_analyses_in_set_preserved(self.unit.kind):
            return
        unit, cached = self.unit, list(self.results.by_unit.get(self.unit, ()))
        invalid = {node: reason for node in cached if (reason := self.invalidate(node))}
        for node, (cause, by, via) in invalid.items():
            self.manager.emit(Event(Kind.INVALIDATE, cause, node, unit, by, via, unit))
            self.manager.free_result(node, unit, Cause.INVALIDATED, by)
        self.results.mark_dangling([(node, unit) for node in invalid], unit, self.by)

    def invalidate(self, node: Node) -> InvalidationReason | None:
        """Invalidator::invalidate: return why the result of `node` is invalid, if it is."""
        if node not in self.reasons:
            if node in self.in_progress:
                cycle = self.in_progress[self.in_progress.index(node) :]
                cause = Cause.TRANSITIVE_CYCLE
                raise self.manager.emit_fatal_fault(cause, node, self.unit, self.by, *cycle)
            check_chain_length(self.in_progress, "transitive requirements")
            self.in_progress.append(node)
            reason = self.check_preserved(node) or self.check_dependencies(node)
            if node.key in INNER_KIND:
                self.invalidate_proxy(node, reason)
            self.reasons[self.in_progress.pop()] = reason
        return self.reasons[node]

    def check_preserved(self, node: Node) -> InvalidationReason | None:
        """The PreservedAnalysisChecker test in Result::invalidate, and the pass that fails it."""
        if self.preserved.check_analysis(node.decl, self.unit.kind):
            return None
        if node in self.outer_reasons:
            return self.outer_reasons[node]
        for source, returned in self.preserved.sources:
            if node.key in MACHINE_PROXIES and source.decl.kind == MACHINE:
                returned = returned.preserve(get_set_id(MACHINE))  # As its pass manager has.
            if not returned.check_analysis(node.decl, self.unit.kind):
                via = () if source is self.by else (self.by,)
                if self.is_cross_scc:
                    return InvalidationReason(Cause.CROSS_SCC, source, via)
                if node.key in returned.abandoned:
                    return InvalidationReason(Cause.ABANDONED, source, via)
                if node.key in MACHINE_PROXIES and (
                    reason := self.check_machine_set(node, source, returned)
                ):
                    return reason
                if via:
                    return InvalidationReason(Cause.DEFERRED, source, via)
                cause = Cause.EAGER if source.manages else Cause.NOT_PRESERVED
                return InvalidationReason(cause, source)
        return InvalidationReason(Cause.MERGED, self.by)

    def check_machine_set(
        self, proxy: Node, source: Node, returned: PreservedAnalyses
    ) -> InvalidationReason | None:
        """If `returned` preserves `proxy` itself, what it lacks is the set of machine analyses."""
        ids = returned.preserved_ids
        if not returned.is_preserved(proxy.key) and get_set_id(self.unit.kind) not in ids:
            return None
        abandoned = tuple(self.manager.analyses[key] for key in sorted(returned.abandoned)[:1])
        return InvalidationReason(Cause.MACHINE_SET_LOST, source, abandoned)

    def check_dependencies(self, node: Node) -> InvalidationReason | None:
        """The calls of Invalidator::invalidate in Result::invalidate."""
        for other in self.manager.list_dependencies(node, self.unit):
            if reason := self.invalidate(other):
                return InvalidationReason(Cause.DEPENDENCY_INVALIDATED, reason.by, (other,))
        return None

    def invalidate_proxy(self, proxy: Node, reason: InvalidationReason | None) -> None:
        """InnerAnalysisManagerProxy::Result::invalidate.

        Clear the inner manager if `proxy` is invalid; otherwise invalidate each inner unit.
        """
        manager, kind = self.manager, INNER_KIND[proxy.key]
        functions = manager.list_functions(self.unit)
        if reason and kind == "loop":
            for loop in reversed(functions[0].loops_in_postorder):
                manager.clear_unit(loop, Cause.PROXY_LOST, reason.by, proxy)
        elif reason:
            manager.clear_all_units(kind, reason.by, proxy)
        elif kind == MACHINE:
            pass  # This proxy is valid only if every inner result is.
        elif kind != "function":
            for unit in functions[0].loops_in_postorder if kind == "loop" else manager.sccs:
                self.invalidate_inner_unit(unit)
        elif self.has_inner_dependents() or not self.preserved.all_analyses_in_set_preserved(kind):
            for function in functions:
                callback = partial(self.invalidate_inner_unit, function.unit)
                manager.memo.run_cached(self, function, callback)

    def has_inner_dependents(self) -> bool:
        """Return whether an inner result can depend on a result on this unit."""
        cached = self.results.by_unit[self.unit]
        return any(node in cached for node in self.manager.transitively_required)

    def invalidate_inner_unit(self, unit: Unit) -> None:
        """Also abandon each result whose registerOuterAnalysisInvalidation names an invalid one."""
        reasons = {}
        for node in list(self.results.by_unit.get(unit, ())) if self.unit.kind != "cgscc" else ():
            for outer in (self.manager.analyses[key] for key in node.decl.transitive):
                is_outer = outer.decl.kind == self.unit.kind
                is_cached = is_outer and self.results.find_result(outer, self.unit)
                if is_cached and (reason := self.invalidate(outer)):
                    reasons[node] = InvalidationReason(Cause.OUTER_INVALIDATED, reason.by, (outer,))
        inner = Invalidator(self.manager, unit, self.preserved, self.by, reasons, self.is_cross_scc)
        inner.invalidate_results()
