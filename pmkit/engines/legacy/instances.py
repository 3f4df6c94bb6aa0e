"""The run-time half of PMDataManager: it binds, invalidates and frees pass instances."""

from collections.abc import Hashable, Mapping

from pmkit.engines.legacy.available import AvailableAnalyses
from pmkit.engines.legacy.scheduler import Scheduler
from pmkit.engines.results import Result, ResultId, ResultTable
from pmkit.model.program import MODULE, Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.recorder import FatalFault
from pmkit.trace.schedule import LastUse, Node


class PassInstances:
    """The state of one top-level manager. An instance has the result of one unit at a time."""

    def __init__(self, scheduler: Scheduler, outer: PassInstances | None = None) -> None:
        self.scheduler, self.schedule, self.outer = scheduler, scheduler.schedule, outer
        self.remedies, recorder = scheduler.remedies, scheduler.recorder
        self.emit, self.emit_fatal_fault = recorder.emit, recorder.emit_fatal_fault
        self.available = AvailableAnalyses(scheduler.outer_immutables + self.schedule.immutables)
        self.results = ResultTable(self.emit)
        self.result_units: dict[Node, Unit] = {}
        self.analysis_impls = dict(scheduler.immutable_impls)  # AnalysisResolver::AnalysisImpls
        self.erase_reasons: dict[str, tuple[Cause, Node]] = {}
        decls = [node.decl for node in self.schedule.walk()]
        self.optional_keys = {key for decl in decls for key in decl.uses + decl.peeks}

    def initialize_analysis_impl(self, user: Node) -> None:
        """PMDataManager::initializeAnalysisImpl. A binding outlives invalidation and freeing."""
        for key in user.decl.required:
            is_bound = (user, key) in self.analysis_impls
            if not is_bound and (node := self.available.find_analysis_pass(key, user.parent)):
                self.analysis_impls[user, key] = node

    def get_analysis(self, user: Node, key: str, unit: Unit) -> Node:
        """Pass::getAnalysis: return the instance that is bound to the requirement `key`."""
        if not (node := self.analysis_impls.get((user, key))):
            raise self.emit_null_result(user, key, unit)
        is_first_use = node.required_by is user and self.result_units.get(node) == unit
        cause = Cause.FIRST_USE if is_first_use else Cause.REQUIRED
        return self.provide_result(user, key, unit, node, cause)

    def get_analysis_if_available(self, user: Node, key: str, unit: Unit) -> Node | None:
        """Pass::getAnalysisIfAvailable, which searches the managers on every call."""
        node = self.available.find_analysis_pass(key, user.parent)
        if node and not self.is_flag_clear(node):
            cause = Cause.USED if key in user.decl.uses else Cause.UNDECLARED_USE
            return self.provide_result(user, key, unit, node, cause)
        cause, *via = (Cause.NOT_EXECUTED,) if node else self.get_miss_reason(key)
        if cause is Cause.WAS_FREED and (
            reason := self.scheduler.unavailable_uses.get((user, key))
        ):
            cause, *via = reason  # Had it been available, the declared use would have kept it.
        subject = node or self.scheduler.create_placeholder(key)
        self.emit(Event(Kind.MISS, cause, subject, unit, user, (*via,)))
        return None

    def remove_not_preserved_analysis(self, by: Node, unit: Unit, changed: bool) -> None:
        """PMDataManager::removeNotPreservedAnalysis. It erases keys, and frees no result."""
        if by.decl.preserves_all:
            return
        assert by.parent
        preserved = self.remedies.get_preserved_set(by.decl)
        # LLVM intends the enclosing managers, but uses those that scheduling left on the stack.
        managers = [by.parent, *(self.schedule.stack if unit.function else ())]
        for key, node, kind in self.available.erase_not_preserved(managers, preserved):
            self.erase_reasons[key] = Cause.WAS_INVALIDATED, by
            cause = self.remedies.get_invalidation_cause(by.decl, key)
            of = self.result_units.get(node)
            self.emit(Event(kind, cause, node, unit, by, of=of))
            if of and changed and kind is Kind.INVALIDATE:
                self.results.mark_stale(node, of, Cause.READS_UNPRESERVED, by)
        for node, of, _ in self.results.iter_overlapping(unit) if changed else ():
            is_valid = node is by or node.key in preserved or node.decl.implements in preserved
            if not is_valid and self.results.mark_stale(node, of, Cause.READS_UNPRESERVED, by):
                self.emit(Event(Kind.STALE, Cause.NOT_INVALIDATED, node, unit, by, of=of))

    def remove_dead_passes(self, by: Node, unit: Unit) -> None:
        """PMDataManager::removeDeadPasses: free the passes whose last user is `by`."""
        if not self.remedies.disables_freeing:
            self.free_passes(self.schedule.last_uses.get(by, {}), by, unit)

    def free_passes(self, last_uses: Mapping[Node, LastUse], by: Node, unit: Unit) -> None:
        """PMDataManager::freePass, for each pass. The instance remains, for the next unit."""
        assert by.parent
        freed: list[ResultId] = []
        for node, (cause, via) in last_uses.items():
            if node.parent is None:
                self.emit(Event(Kind.FREE, Cause.IMMUTABLE, node, unit, by, via, MODULE))
            else:
                self.emit(Event(Kind.FREE, cause, node, unit, by, via, self.result_units.get(node)))
                freed += self.release_memory(node)
        for node in last_uses:
            self.erase_freed_pass(node, unit, by)
        self.results.mark_dangling(freed, unit, by)
        for manager in (by.parent, by.parent.parent):
            if manager and manager.manages == "cgscc":
                graph = self.analysis_impls[manager, "basiccg"]
                if graph not in self.result_units:
                    via = last_uses[graph].via
                    raise self.emit_fatal_fault(Cause.WALKS_FREED, graph, unit, manager, *via)

    def erase_freed_pass(self, node: Node, unit: Unit, by: Node) -> None:
        """LLVM erases a freed pass by key, from the table of the manager that frees it."""
        assert by.parent
        if self.scheduler.rules.has_groups and not node.decl.registered:
            return
        group = node.decl.implements
        provides_group = group and self.available.tables.get(by.parent, {}).get(group) is node
        for key in (node.key, group) if provides_group else (node.key,):
            if erased := self.available.erase_key(by.parent, key):
                self.erase_reasons[key] = Cause.WAS_FREED, by
                if erased is not node and erased in self.result_units:
                    self.emit(Event(Kind.UNLIST, Cause.DUPLICATE_FREED, erased, unit, by))

    def release_memory(self, node: Node) -> list[ResultId]:
        """Pass::releaseMemory. Return the result, if pointers into it now dangle."""
        if not (unit := self.result_units.pop(node, None)):
            return []
        self.results.remove_result(node, unit)
        if not self.results.by_unit[unit]:
            del self.results.by_unit[unit]
        return [(node, unit)] if node.decl.releases else []

    # LLVM has no counterpart for the rest, which records events that its log omits.

    def discard_results(self, nodes: list[Node], cause: Cause, by: Node) -> None:
        """Free the results of `nodes`, because a new run overwrites them or the manager ends."""
        freed: list[ResultId] = []
        for node in nodes:
            if unit := self.result_units.get(node):
                self.emit(Event(Kind.FREE, cause, node, unit, by, of=unit))
                freed += self.release_memory(node)
        if freed:
            self.results.mark_dangling(freed, freed[0][1], by)

    def store_result(self, node: Node, unit: Unit, result: Result) -> None:
        self.result_units[node] = unit
        self.results.store_result(node, unit, result)

    def get_result(self, node: Node) -> Result:
        if node.parent is None:
            return Result()
        if node in self.result_units:
            return self.results.by_unit[self.result_units[node]][node]
        last_user = self.scheduler.last_users.last_user[node]
        return Result(invalid_reason=Cause.READS_FREED, blamed=(last_user,))

    def provide_result(self, user: Node, key: str, unit: Unit, node: Node, cause: Cause) -> Node:
        """Record that `user` reads the result of `node`, and a fault if that result is invalid."""
        if self.is_flag_clear(node):
            raise self.emit_fatal_fault(Cause.FLAG_CLEAR, node, unit, user)
        via: tuple[Node, ...] = ()
        if key != node.key:
            cause = Cause.GROUP_DEFAULT if node.decl.default else Cause.GROUP
            via = (self.scheduler.create_placeholder(key),)
        of = self.result_units.get(node) if node.parent else MODULE
        self.emit(Event(Kind.SHARE, cause, node, unit, user, via, of))
        _, reason, blamed = self.get_result(node)
        if reason and not _is_safe_read(reason, node, unit):
            self.emit(Event(Kind.FAULT, reason, node, unit, user, blamed, of))
        return node

    def is_flag_clear(self, node: Node) -> bool:
        return self.remedies.is_executed_flag_clear(node, self.get_result(node))

    def get_miss_reason(self, key: str) -> tuple[Cause, *tuple[Node, ...]]:
        is_in_outer = self.outer and self.outer.available.find_analysis_pass(key)
        return self.erase_reasons.get(key, (Cause.ISOLATED if is_in_outer else Cause.NEVER_BUILT,))

    def emit_null_result(self, user: Node, key: str, unit: Unit) -> FatalFault:
        subject, (_, *via) = self.scheduler.create_placeholder(key), self.get_miss_reason(key)
        return self.emit_fatal_fault(Cause.NULL_RESULT, subject, unit, user, *via)

    def get_outer_state(self) -> Hashable:
        """Return everything outside a function that can affect the events in it."""
        tables = tuple((manager, *t.items()) for manager, t in self.available.tables.items())
        reasons = tuple(map(self.erase_reasons.get, self.optional_keys))
        return tables, (*self.results.iter_overlapping(MODULE),), len(self.analysis_impls), reasons


def _is_safe_read(invalid_reason: Cause, node: Node, unit: Unit) -> bool:
    if invalid_reason is Cause.READS_UNPRESERVED:  # CGPassManager updates the call graph itself.
        return node.key == "basiccg" and unit.kind == "cgscc"
    if invalid_reason is Cause.READS_SKIPPED:  # A transform has no result to read.
        return not node.decl.analysis
    return invalid_reason is Cause.READS_FREED and not node.decl.releases
