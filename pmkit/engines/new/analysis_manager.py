"""The cache of results: one for each analysis and IR unit, computed on first request."""

from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from itertools import count

from pmkit.engines.memo import FunctionMemo
from pmkit.engines.program_state import ProgramState
from pmkit.engines.results import Result, ResultId, ResultTable
from pmkit.errors import check_chain_length
from pmkit.model.callgraph import iter_lazy_sccs
from pmkit.model.conditions import select_functions
from pmkit.model.passes import MACHINE, UNIT_LEVELS
from pmkit.model.preservation import NONE
from pmkit.model.program import MODULE, Function, Unit
from pmkit.model.standard import (
    INNER_PROXY,
    MACHINE_FUNCTION,
    MACHINE_PROXIES,
    OUTER_PROXY,
    PROXIES,
    STANDARD,
)
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.recorder import Recorder
from pmkit.trace.schedule import Node


class AnalysisManager:
    """AnalysisManager<IRUnitT> for every kind of IR unit. `user` is the requesting pass."""

    def __init__(self, program: ProgramState, recorder: Recorder, ids: count[int]) -> None:
        self.program, pipeline = program, program.pipeline
        self.emit, self.emit_fatal_fault = recorder.emit, recorder.emit_fatal_fault
        self.results = ResultTable(self.emit, self.iter_overlapping_units)
        self.memo = FunctionMemo(recorder, program, self.results, self.get_outer_state)
        self.analyses = {key: Node(next(ids), decl) for key, decl in pipeline.declared.items()}
        self.analyses |= {g: self.analyses[key] for g, key in pipeline.implementations.items()}
        keys = {key for decl in pipeline.passes.values() for key in decl.transitive}
        self.transitively_required = [self.analyses[key] for key in keys]
        self.in_progress: list[ResultId] = []  # The call stack of `get_result`.
        self.sccs: dict[Unit, list[str]] = {}  # The LazyCallGraph, as last computed.
        self.current_scc: Unit | None = None
        self.loop_standard_keys: tuple[str, ...] = ()  # LoopStandardAnalysisResults, in a loop.

    def get_result(self, user: Node, key: str, unit: Unit) -> ResultId:
        """AnalysisManager::getResult: run the analysis `key`, unless its result is cached."""
        node = self.analyses[key]
        if self.results.find_result(node, unit):
            return self.provide_result(user, node, unit, unit, Cause.CACHED)
        self.check_no_cycle(user, node, unit, unit)
        check_chain_length(self.in_progress, "requirements")
        self.results.by_unit.setdefault(unit, {})
        self.emit(Event(Kind.RUN, Cause.NOT_CACHED, node, unit, user, of=unit))
        self.in_progress.append((node, unit))
        dependencies, _ = self.run_on_unit(node, unit)
        self.in_progress.pop()
        if node.key == "lcg":
            self.sccs = dict(iter_lazy_sccs(self.program.functions))
        self.results.store_result(node, unit, Result(dependencies))
        self.emit(Event(Kind.FINISH, Cause.CACHED, node, unit))
        return self.provide_result(user, node, unit, unit, Cause.FIRST_USE)

    def get_cached_result(self, user: Node, key: str, unit: Unit) -> ResultId | None:
        """AnalysisManager::getCachedResult, which never runs the analysis."""
        node = self.analyses[key]
        if self.results.find_result(node, unit):
            return self.provide_result(user, node, unit, unit, Cause.CACHED)
        self.check_no_cycle(user, node, unit, unit)
        self.emit(Event(Kind.MISS, Cause.NOT_CACHED, node, unit, user))
        return None

    def get_outer_result(
        self, user: Node, node: Node, unit: Unit, required: bool
    ) -> list[ResultId]:
        """OuterAnalysisManagerProxy::Result::getCachedResult. An outer analysis is never run."""
        kind = node.decl.kind
        if (unit.kind, kind) not in OUTER_PROXY:
            raise self.emit_fatal_fault(Cause.NO_PROXY, node, unit, user)
        self.get_result(user, OUTER_PROXY[unit.kind, kind], unit)
        outer = {"module": MODULE, "cgscc": self.current_scc}.get(kind)
        outer = self.program.functions[unit.function].unit if kind == "function" else outer
        if outer and self.results.find_result(node, outer):
            if required and node.decl is STANDARD["memoryssa"]:  # AR.MSSA is null here.
                self.emit(Event(Kind.FAULT, Cause.MSSA_NOT_PROVIDED, node, unit, user, of=outer))
            else:
                self.verify_not_invalidated(user, node, outer, unit)
            return [self.provide_result(user, node, outer, unit, Cause.OUTER)]
        if outer:
            self.check_no_cycle(user, node, outer, unit)
        if required:
            raise self.emit_fatal_fault(Cause.OUTER_NOT_CACHED, node, unit, user)
        self.emit(Event(Kind.MISS, Cause.OUTER, node, unit, user))
        return []

    def verify_not_invalidated(self, user: Node, node: Node, of: Unit, unit: Unit) -> None:
        """AnalysisManager::verifyNotInvalidated: a result must survive PreservedAnalyses::none."""
        worklist = [node]
        for current in worklist:
            if not NONE.check_analysis(current.decl, of.kind):
                cause = Cause.READS_INVALIDATABLE if current is node else Cause.READS_DEPENDENT
                via = () if current is node else (current,)
                self.emit(Event(Kind.FAULT, cause, node, unit, user, via, of))
                return
            worklist += [d for d in self.list_dependencies(current, of) if d not in worklist]

    def list_dependencies(self, node: Node, unit: Unit) -> list[Node]:
        """Return the results on `unit` that Result::invalidate of `node` queries."""
        dependencies = [self.analyses[key] for key in node.decl.transitive]
        if node.key == "loop-proxy":
            result_ids = self.results.by_unit[unit][node].dependencies
            dependencies = sorted((other for other, _ in result_ids), key=lambda other: other.id)
        # An inner result is queried through its proxy. An outer result is not queried.
        proxies = (INNER_PROXY.get((unit.kind, other.decl.kind)) for other in dependencies)
        queried = (self.analyses[p] if p else d for p, d in zip(proxies, dependencies, strict=True))
        return [other for other in queried if self.results.find_result(other, unit)]

    def free_result(self, node: Node, unit: Unit, cause: Cause, by: Node, *via: Node) -> None:
        """Remove a result from the cache, and run its destructor."""
        self.emit(Event(Kind.FREE, cause, node, unit, by, via, unit))
        self.results.remove_result(node, unit)
        if node.key in MACHINE_PROXIES:
            self.clear_all_units(MACHINE, by, node)
        elif node.key == MACHINE_FUNCTION:
            self.clear_unit(unit._replace(kind=MACHINE), Cause.ORPHANED, by, log=False)

    def clear_unit(self, unit: Unit, cause: Cause, by: Node, *via: Node, log: bool = True) -> None:
        """AnalysisManager::clear(IR, Name): free every result on `unit`, unconditionally."""
        if unit not in self.results.by_unit:
            return
        if log:
            self.emit(Event(Kind.CLEAR, cause, via[0] if via else by, unit, by))
        freed = [(node, unit) for node in self.results.by_unit[unit]]
        for node, _ in freed:
            self.free_result(node, unit, cause, by, *via)
        del self.results.by_unit[unit]
        self.results.mark_dangling(freed, unit, by)

    def clear_all_units(self, unit_kind: str, by: Node, proxy: Node) -> None:
        """AnalysisManager::clear(). Destroying a function's loop proxy clears its loops too."""

        def clear_units(units: Iterable[Unit]) -> None:
            for unit in units:
                if unit.kind in (unit_kind, "loop"):
                    self.clear_unit(unit, Cause.PROXY_LOST, by, proxy, log=False)

        if unit_kind == "cgscc":
            clear_units([unit for unit in self.results.by_unit if unit.kind == "cgscc"])
        elif unit_kind == MACHINE:
            clear_units(sorted(self.results.machine_units))
        else:
            for function in self.program.list_definitions():
                callback = partial(clear_units, function.units)
                self.memo.run_cached((unit_kind, by, proxy), function, callback)

    # The rest simulates the pass itself, and records its events.

    def run_on_unit(self, user: Node, unit: Unit) -> tuple[frozenset[ResultId], bool | None]:
        """The `run` of a pass or analysis. Return its dependencies, and what a body reports."""
        decl, bodies = user.decl, self.program.bodies
        dependencies: set[ResultId] = set()

        def resolve_request(key: str, function_name: str, required: bool) -> ResultId | None:
            results = self.request_analysis(user, key, unit, required, function_name)
            if key in decl.transitive or key in decl.points_into:
                dependencies.update(results)
            return results[0] if results else None

        changed = None
        if bodies and bodies.has_body(user, unit):
            changed = bodies.run_body(user, unit, self.list_functions(unit), resolve_request)
        else:
            for key in decl.required + decl.uses + decl.peeks:
                for function_name in self.select_targets(user, key, unit):
                    resolve_request(key, function_name, key in decl.required)
        return frozenset(dependencies), changed

    def select_targets(self, user: Node, key: str, unit: Unit) -> Iterable[str]:
        """Return the functions on which `user` requests `key`. "" stands for all of `unit`."""
        match user.decl.condition_by_key.get(key):
            case None | "loop-mssa":
                return ("",)
            case "unmodeled":
                return ()
            case "changed":
                return [function.name for function in self.list_changed_functions(user, unit)]
            case condition:
                scope = self.list_functions(unit)
                return select_functions(condition, scope, self.program.functions)

    def list_changed_functions(self, user: Node, unit: Unit) -> list[Function]:
        """Return the functions of `unit` that `changes` names, or all if it only names `unit`."""
        functions = self.list_functions(unit)
        if not self.program.declares_change(user, unit, functions):
            return []
        return [f for f in functions if f.name in user.decl.changed_units] or functions

    def request_analysis(
        self, user: Node, key: str, unit: Unit, required: bool, function_name: str
    ) -> list[ResultId]:
        """Request `key` from `unit`: through a proxy, if it analyzes another kind of unit."""
        node = self.analyses[key]
        if node.decl.kind == "group" or not node.decl.registered:
            cause = Cause.NO_IMPLEMENTATION if node.decl.kind == "group" else Cause.NOT_REGISTERED
            raise self.emit_fatal_fault(cause, node, unit, user)
        if unit.kind == "loop" and node.key in self.loop_standard_keys:
            of = self.program.functions[unit.function].unit
            return [self.provide_result(user, node, of, unit, Cause.LOOP_STANDARD)]
        kind = unit.kind if node.decl.kind == "immutable" else node.decl.kind
        get_result = self.get_result if required else self.get_cached_result
        if kind == unit.kind:
            return [result] if (result := get_result(user, key, unit)) else []
        if (unit.kind, kind) == (MACHINE, "function"):  # This outer proxy can run analyses too.
            self.get_result(user, OUTER_PROXY[MACHINE, kind], unit)
            return [result] if (result := get_result(user, key, unit._replace(kind=kind))) else []
        if UNIT_LEVELS[kind] < UNIT_LEVELS[unit.kind]:
            return self.get_outer_result(user, node, unit, required)
        # Only the loop adaptor has a loop analysis's arguments.
        if kind == "loop" or (unit.kind, kind) not in INNER_PROXY:
            raise self.emit_fatal_fault(Cause.NO_PROXY, node, unit, user)
        self.get_result(user, INNER_PROXY[unit.kind, kind], unit)
        if kind == "cgscc":
            inner_units = list(self.sccs)
            for scc in inner_units:
                get_result(user, key, scc)
        else:
            named = self.program.functions.get(function_name)
            functions = [named] if named else self.list_functions(unit)
            inner_units = [function.unit._replace(kind=kind) for function in functions]
            if (unit.kind, kind) == ("module", MACHINE):
                self.get_result(user, "function-proxy", unit)

            def request_on_unit(inner: Unit) -> None:
                if kind == MACHINE:
                    self.get_result(user, MACHINE_FUNCTION, inner._replace(kind="function"))
                get_result(user, key, inner)

            for function, inner in zip(functions, inner_units, strict=True):
                callback = partial(request_on_unit, inner)
                self.memo.run_cached((user, node, required), function, callback)
        return [(node, inner) for inner in inner_units if self.results.find_result(node, inner)]

    def provide_result(
        self, user: Node, node: Node, of: Unit, unit: Unit, cause: Cause
    ) -> ResultId:
        """Record that `user` reads the result of `node`, and a fault if that result is invalid."""
        self.emit(Event(Kind.SHARE, cause, node, unit, user, of=of))
        _, reason, blamed = self.results.by_unit[of][node]
        if reason and node.key not in PROXIES:
            self.emit(Event(Kind.FAULT, reason, node, unit, user, blamed, of))
        return node, of

    def check_no_cycle(self, user: Node, node: Node, of: Unit, unit: Unit) -> None:
        if (node, of) in self.in_progress:
            cycle = [other for other, _ in self.in_progress[self.in_progress.index((node, of)) :]]
            raise self.emit_fatal_fault(Cause.REQUEST_CYCLE, node, unit, user, *cycle)

    def get_outer_state(self) -> Hashable:
        """Return everything outside a function that can affect the events in it."""
        return self.results.outer_version, self.current_scc

    def list_functions(self, unit: Unit) -> list[Function]:
        """Return the function definitions that `unit` contains, or the one that contains it."""
        if unit.kind == "module":
            return self.program.list_definitions()
        names = self.sccs.get(unit, ()) if unit.kind == "cgscc" else [unit.function]
        return [self.program.functions[name] for name in names if name in self.program.functions]

    def iter_overlapping_units(self, unit: Unit) -> Iterator[Unit]:
        if unit.kind == "module":
            yield from list(self.results.by_unit)
            return
        yield MODULE
        if scc := unit if unit.kind == "cgscc" else self.current_scc:
            yield scc
        for function in self.list_functions(unit):
            yield from (function.unit, function.machine_unit)
            yield from [unit] if unit.kind == "loop" else function.loops_in_postorder
