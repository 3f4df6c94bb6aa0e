"""Phase two: run each scheduled pass on each IR unit of its manager.

Each `run_` method returns whether a pass reported a change.
"""

from collections.abc import Iterable
from functools import partial

from pmkit.engines.legacy.instances import PassInstances
from pmkit.engines.legacy.scheduler import Scheduler
from pmkit.engines.legacy.verification import verify_preserved_analysis
from pmkit.engines.memo import FunctionMemo
from pmkit.engines.program_state import ProgramState
from pmkit.engines.results import Result
from pmkit.model.callgraph import iter_legacy_sccs
from pmkit.model.program import DELETED, MODULE, Function, Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.schedule import LastUse, Node

type Providers = dict[str, Node | None]
"""The instance that a running pass obtained for each key that it requested."""


class LegacyRunner:
    """PassManagerImpl or, given `outer`, the FunctionPassManagerImpl of an on-the-fly manager."""

    def __init__(
        self, scheduler: Scheduler, program: ProgramState, outer: PassInstances | None = None
    ) -> None:
        self.program, recorder = program, scheduler.recorder
        self.schedule, self.rules, self.emit = scheduler.schedule, scheduler.rules, recorder.emit
        self.instances = instances = PassInstances(scheduler, outer)
        self.memo = FunctionMemo(recorder, program, instances.results, instances.get_outer_state)
        self.has_tracked_change = False  # The `Changed` argument of getAnalysis.
        self.on_the_fly = {
            user: (LegacyRunner(inner, program, instances), keys)
            for user, (inner, keys) in scheduler.on_the_fly.items()
        }

    def run_on_module(self) -> None:
        """MPPassManager::runOnModule."""
        for runner in (self, *(inner for inner, _ in self.on_the_fly.values())):
            for node in runner.schedule.immutables:
                self.emit(Event(Kind.INITIALIZE, Cause.IMMUTABLE, node, MODULE, of=MODULE))
        for node in self.schedule.root.children:
            self.run_pass(node, MODULE, list(self.program.functions.values()))
        for user, (inner, _) in self.on_the_fly.items():
            inner.instances.discard_results(inner.schedule.root.children, Cause.END, user)

    def run_pass(
        self, node: Node, unit: Unit, functions: list[Function], earlier_change: bool = False
    ) -> bool:
        """The loop body of FPPassManager::runOnFunction, which every other manager repeats."""
        instances = self.instances
        self.emit_start(node, unit)
        instances.initialize_analysis_impl(node)
        changed = (self.run_manager if node.manages else self.run_on_unit)(node, unit, functions)
        if changed and self.program.is_deleted_loop(unit):
            unit = unit._replace(name=DELETED)
        self.emit_finish(node, unit, changed, earlier_change)
        if self.rules.verify and unit.name != DELETED:
            verify_preserved_analysis(instances, node, unit)
        if changed or not self.rules.invalidates_only_on_change:
            instances.remove_not_preserved_analysis(node, unit, changed)
        self.program.verify_results(instances.results)
        instances.available.record_available_analysis(node)
        instances.remove_dead_passes(node, unit)
        return changed

    def run_manager(self, manager: Node, unit: Unit, functions: list[Function]) -> bool:
        """The loop over inner units in {FP,CG,LP,RG}PassManager."""
        if manager.manages == "function":
            return True in [self.run_on_function(manager, unit, f.name) for f in functions]
        analysis = self.instances.get_analysis(manager, manager.decl.requires[0], unit)
        if analysis not in self.instances.result_units:
            if manager.manages == "loop":  # A freed LoopInfo is empty. The others are null.
                return False
            raise self.instances.emit_fatal_fault(Cause.NULL_RESULT, analysis, unit, manager)
        worklist: Iterable[tuple[Unit, list[Function]]] = iter_legacy_sccs(self.program.functions)
        if manager.manages != "cgscc":
            function = self.program.functions[unit.function]
            order = function.loop_order if manager.manages == "loop" else function.region_order
            if not order:
                self.emit(Event(Kind.SKIP, Cause.NO_LOOPS, manager, unit))
            worklist = [(inner_unit, functions) for inner_unit in order]
        changed = False
        for item in worklist:
            changed |= self.run_passes(manager, *item, changed and manager.manages == "region")
        return changed

    def run_on_function(self, manager: Node, outer_unit: Unit, name: str) -> bool:
        """FPPassManager::runOnFunction."""
        function = self.program.functions[name]
        if outer_unit.kind == "cgscc":
            self.emit(Event(Kind.RUN, Cause.NEXT_UNIT, manager, function.unit))
        if function.declaration:
            self.emit(Event(Kind.SKIP, Cause.DECLARATION, manager, function.unit))
            return False
        callback = partial(self.run_passes, manager, function.unit, [function])
        return self.memo.run_cached(manager, function, callback)

    def run_passes(
        self, manager: Node, unit: Unit, functions: list[Function], changed: bool = False
    ) -> bool:
        """Run the passes of `manager` on `unit`. LPPassManager frees all if a loop is deleted."""
        for node in manager.children:
            changed |= self.run_pass(node, unit, functions, changed)
            if self.program.is_deleted_loop(unit):
                last_uses = dict.fromkeys(manager.children, LastUse(Cause.DELETED))
                self.instances.free_passes(last_uses, node, unit._replace(name=DELETED))
                break
        return changed

    def get_on_the_fly_pass(self, user: Node, key: str, function: Function) -> Node:
        """MPPassManager::getOnTheFlyPass: each request reruns this manager's same instances."""
        instances, root = self.instances, self.schedule.root
        instances.discard_results(root.children, Cause.REUSED, user)
        instances.available.tables.clear()
        changing_passes = [n for n in root.children if self.run_pass(n, function.unit, [function])]
        bindings = instances.analysis_impls.items()
        instances.analysis_impls = {k: node for k, node in bindings if k[0].parent is not root}
        if not (node := instances.available.find_analysis_pass(key)):
            raise instances.emit_null_result(user, key, function.unit)
        if changing_passes and user.decl.tracks_changes:
            self.has_tracked_change = True
        elif changing_passes:
            via = (changing_passes[0],)
            self.emit(Event(Kind.FAULT, Cause.CHANGE_LOST, node, function.unit, user, via))
        return instances.provide_result(user, key, function.unit, node, Cause.LOWER_LEVEL)

    # The rest simulates the pass itself, and records its events.

    def run_on_unit(self, node: Node, unit: Unit, functions: list[Function]) -> bool:
        """The pass's runOnFunction, runOnLoop and so on: its Python body, or its declaration."""
        decl, instances, program = node.decl, self.instances, self.program
        if cause := self.get_skip_cause(node, unit):
            self.emit(Event(Kind.SKIP, cause, node, unit, of=unit))
            instances.store_result(node, unit, Result(invalid_reason=Cause.READS_SKIPPED))
            return False
        providers: Providers = {}
        if program.bodies and program.bodies.has_body(node, unit):
            resolve = partial(self.resolve_body_request, node, unit, providers)
            changed = program.bodies.run_body(node, unit, functions, resolve)
        else:
            self.request_declared(node, unit, providers)
            deleted = program.delete_units(node, unit)
            changed = bool(deleted) or program.declares_change(node, unit, functions)
            if not changed:
                program.apply_unreported_change(node, unit, instances.results)
        if node in self.on_the_fly:
            changed |= self.on_the_fly[node][0].has_tracked_change
        pointees = map(providers.get, decl.transitive + decl.points_into)
        units = instances.result_units
        dependencies = frozenset((other, units[other]) for other in pointees if other in units)
        instances.store_result(node, unit, Result(dependencies))
        return changed

    def get_skip_cause(self, node: Node, unit: Unit) -> Cause | None:
        function = self.program.functions.get(unit.function)
        if function and function.available_externally and node.decl.machine:
            return Cause.EXTERNAL
        # LLVM 19 removed skipSCC, so call-graph passes ignore opt-bisect from that release on.
        return self.program.get_skip_cause(node, unit, unit.kind != "cgscc" or self.rules.llvm < 19)

    def request_declared(self, user: Node, unit: Unit, providers: Providers) -> None:
        """A pass without a body requests every analysis that it declares."""
        decl, instances = user.decl, self.instances
        inner, on_the_fly_keys = self.on_the_fly.get(user, (self, []))
        for key in on_the_fly_keys:
            functions = self.program.list_definitions()
            nodes = [inner.get_on_the_fly_pass(user, key, function) for function in functions]
            if key in decl.keeps and len(nodes) > 1:
                self.emit(Event(Kind.FAULT, Cause.READS_REUSED, nodes[0], unit, user))
        for key in decl.required:
            if key not in on_the_fly_keys:
                providers[key] = instances.get_analysis(user, key, unit)
        for key in decl.uses + decl.peeks:
            providers[key] = instances.get_analysis_if_available(user, key, unit)

    def resolve_body_request(
        self, user: Node, unit: Unit, providers: Providers, key: str, function: str, required: bool
    ) -> tuple[Node, Unit | None] | None:
        instances = self.instances
        inner, on_the_fly_keys = self.on_the_fly.get(user, (self, []))
        if required and key not in user.decl.required:
            subject = instances.scheduler.create_placeholder(key)
            raise instances.emit_fatal_fault(Cause.UNDECLARED, subject, unit, user)
        if required and key in on_the_fly_keys:
            if not function:
                raise instances.emit_null_result(user, key, unit)
            provider = inner.get_on_the_fly_pass(user, key, self.program.functions[function])
            return provider, inner.instances.result_units.get(provider)
        get_provider = instances.get_analysis if required else instances.get_analysis_if_available
        node = providers[key] = get_provider(user, key, unit)
        return (node, instances.result_units.get(node)) if node else None

    def emit_start(self, node: Node, unit: Unit) -> None:
        self.instances.discard_results([node], Cause.REUSED, node)
        of = None if node.manages else unit
        self.emit(Event(Kind.RUN, node.reason, node, unit, node.required_by, of=of))
        if node.decl.kind == "module" and unit is not MODULE and not node.manages:
            cause = Cause.NOT_ON_THE_FLY
            raise self.instances.emit_fatal_fault(cause, node, unit, node.required_by)

    def emit_finish(self, node: Node, unit: Unit, changed: bool, earlier_change: bool) -> None:
        # In LLVM 11, these two managers log their accumulated flag instead of the pass's own.
        is_logged = earlier_change and self.rules.llvm < 12 and unit.kind in ("cgscc", "region")
        cause = Cause.CHANGED if changed else Cause.EARLIER_CHANGE if is_logged else Cause.UNCHANGED
        self.emit(Event(Kind.FINISH, cause, node, unit))
        if changed:
            self.instances.results.mark_broken(node, unit)
