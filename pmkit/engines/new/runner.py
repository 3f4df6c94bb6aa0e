"""The pass managers and adaptors. An adaptor is a pass that runs passes on inner IR units.

Each `run_` method returns a `PreservedAnalyses`. Nothing is scheduled in advance.
"""

from collections.abc import Iterable
from functools import cache, partial
from itertools import count

from pmkit.engines.new.analysis_manager import AnalysisManager
from pmkit.engines.new.invalidator import Invalidator
from pmkit.engines.new.tree import build_schedule
from pmkit.engines.program_state import ProgramState
from pmkit.model import preservation
from pmkit.model.nesting import get_max_repetitions
from pmkit.model.passes import MACHINE, UNIT_LEVELS
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import ALL, NONE, PreservedAnalyses, get_set_id
from pmkit.model.program import MODULE, Unit
from pmkit.model.standard import (
    INNER_PROXY,
    LOOP_PRESERVED,
    LOOP_STANDARD,
    MACHINE_FUNCTION,
    MACHINE_MODULE,
    PROXIES,
)
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.recorder import Recorder
from pmkit.trace.schedule import Node


class NewRunner:
    def __init__(self, pipeline: Pipeline, recorder: Recorder, program: ProgramState) -> None:
        ids = count()
        self.schedule = build_schedule(pipeline, ids)
        self.manager = AnalysisManager(program, recorder, ids)
        self.get_preserved_analyses = cache(partial(preservation.get_preserved_analyses, pipeline))
        self.emit, self.program, self.results = recorder.emit, program, self.manager.results
        self.cross_scc_preserved = ALL  # CGSCCUpdateResult::CrossSCCPA

    def run_on_module(self) -> PreservedAnalyses:
        if self.program.pipeline.precomputes_machine_module:
            self.manager.get_result(self.schedule.root, MACHINE_MODULE, MODULE)
        return self.run_passes(self.schedule.root.children, MODULE)

    def run_passes(self, nodes: Iterable[Node], unit: Unit) -> PreservedAnalyses:
        """PassManager::run: invalidate after each pass, and intersect what the passes preserve."""
        preserved = ALL
        self.results.by_unit.setdefault(unit, {})  # LLVM caches PassInstrumentationAnalysis here.
        for node in nodes:
            if cause := self.program.get_skip_cause(node, unit):
                self.emit(Event(Kind.SKIP, cause, node, unit))
                continue
            returned = self.run_adaptor(node, unit) if node.manages else self.run_pass(node, unit)
            preserved &= returned
            if unit_exists := unit in self.results.by_unit:  # A loop pass can delete its loop.
                self.invalidate_results(unit, returned, node)
            self.program.verify_results(self.results)
            if not unit_exists:
                break
        return preserved

    def invalidate_results(self, unit: Unit, preserved: PreservedAnalyses, by: Node) -> None:
        Invalidator(self.manager, unit, preserved, by).invalidate_results()

    def run_adaptor(self, adaptor: Node, unit: Unit) -> PreservedAnalyses:
        """An adaptor also preserves the inner analyses, which it has already invalidated."""
        is_devirt = adaptor.manages == unit.kind == "cgscc"
        self.emit(Event(Kind.RUN, Cause.DEVIRT if is_devirt else Cause.ADAPTOR, adaptor, unit))
        if adaptor.manages == unit.kind:
            run = self.run_devirt if is_devirt else self.run_nested
        else:
            run = {
                "cgscc": self.run_on_sccs,
                "function": self.run_on_functions,
                "loop": self.run_on_loops,
                MACHINE: self.run_on_machine_function,
            }[adaptor.manages]
        preserved = run(adaptor, unit)
        self.emit(Event(Kind.FINISH, Cause.ADAPTOR, adaptor, unit))
        return preserved

    def run_nested(self, adaptor: Node, unit: Unit) -> PreservedAnalyses:
        """A pass manager on the same unit, or CoroConditionalWrapper::run."""
        has_coroutines = (name.startswith("llvm.coro.") for name in self.program.functions)
        if adaptor.decl.argument == "coro-cond" and not any(has_coroutines):
            return ALL
        return self.run_passes(adaptor.children, unit).preserve(get_set_id(unit.kind))

    def run_on_functions(self, adaptor: Node, unit: Unit) -> PreservedAnalyses:
        """ModuleToFunctionPassAdaptor::run and CGSCCToFunctionPassAdaptor::run."""

        def run_on_function(function: Unit) -> PreservedAnalyses:
            if marker and self.results.find_result(marker, function):
                return ALL
            inner = self.run_passes(adaptor.children, function).preserve(get_set_id("function"))
            applied = NONE.with_source(adaptor) if "eager-inv" in adaptor.decl.argument else inner
            self.invalidate_results(function, applied, adaptor)
            return inner

        is_no_rerun = "no-rerun" in adaptor.decl.argument
        marker = is_no_rerun and self.manager.analyses.get("should-not-run-function-passes")
        proxy = INNER_PROXY[unit.kind, "function"]
        self.manager.get_result(adaptor, proxy, unit)
        preserved = ALL
        for function in self.manager.list_functions(unit):
            callback = partial(run_on_function, function.unit)
            preserved &= self.manager.memo.run_cached(adaptor, function, callback)
        updated = ["lcg"] if unit.kind == "cgscc" else []
        return preserved.preserve(get_set_id("function"), proxy, *updated)

    def run_on_sccs(self, adaptor: Node, unit: Unit) -> PreservedAnalyses:
        """ModuleToPostOrderCGSCCPassAdaptor::run."""
        self.manager.get_result(adaptor, "cgscc-proxy", unit)
        self.manager.get_result(adaptor, "lcg", unit)
        preserved = self.cross_scc_preserved = ALL
        for scc in self.manager.sccs:
            self.manager.current_scc = scc
            self.manager.get_result(adaptor, "cgscc-function-proxy", scc)
            earlier = self.cross_scc_preserved  # A pass on an earlier SCC can change its callers.
            Invalidator(self.manager, scc, earlier, adaptor, is_cross_scc=True).invalidate_results()
            inner = self.run_scc_passes(adaptor, scc)
            self.cross_scc_preserved &= inner
            preserved &= inner
            self.invalidate_results(scc, inner, adaptor)
        self.manager.current_scc = None
        return preserved.preserve(get_set_id("cgscc"), "lcg", "cgscc-proxy", "function-proxy")

    def run_scc_passes(self, adaptor: Node, scc: Unit) -> PreservedAnalyses:
        """CGSCCPassManager::run."""
        preserved = self.run_passes(adaptor.children, scc)
        self.cross_scc_preserved &= preserved
        return preserved.preserve(get_set_id("cgscc"))

    def run_devirt(self, adaptor: Node, unit: Unit) -> PreservedAnalyses:
        """DevirtSCCRepeatedPass::run: repeat while calls become direct, at most N times."""
        preserved, devirtualizations = ALL, self.program.devirtualizations
        for iteration in count():
            old_count = len(devirtualizations)
            inner = self.run_scc_passes(adaptor, unit)
            preserved &= inner
            self.invalidate_results(unit, inner, adaptor)
            if len(devirtualizations) == old_count:
                self.emit(Event(Kind.SKIP, Cause.NOT_DEVIRTUALIZED, adaptor, unit))
                break
            by = devirtualizations[old_count]
            if iteration == get_max_repetitions(adaptor.decl.argument):
                self.emit(Event(Kind.SKIP, Cause.ITERATION_LIMIT, adaptor, unit, by))
                break
            self.emit(Event(Kind.RUN, Cause.DEVIRTUALIZED, adaptor, unit, by))
        return preserved

    def run_on_machine_function(self, adaptor: Node, unit: Unit) -> PreservedAnalyses:
        """FunctionToMachineFunctionPassAdaptor::run. It does not preserve its own proxy."""
        function = self.program.functions[unit.function]
        self.manager.get_result(adaptor, INNER_PROXY["function", MACHINE], unit)
        if function.available_externally:
            self.emit(Event(Kind.SKIP, Cause.EXTERNAL, adaptor, unit))
            return ALL
        self.manager.get_result(adaptor, MACHINE_FUNCTION, unit)
        inner = self.run_passes(adaptor.children, function.machine_unit)
        inner = inner.preserve(get_set_id(MACHINE))
        self.invalidate_results(function.machine_unit, inner, adaptor)
        return inner

    def run_on_loops(self, adaptor: Node, unit: Unit) -> PreservedAnalyses:
        """FunctionToLoopPassAdaptor::run."""
        manager = self.manager
        canonicalization = [node for node in adaptor.children if node.decl.kind == "function"]
        loop_passes = adaptor.children[len(canonicalization) :]
        preserved = self.run_passes(canonicalization, unit)
        manager.get_result(adaptor, "loops", unit)
        if not (loops := self.program.functions[unit.function].loops_in_postorder):
            self.emit(Event(Kind.SKIP, Cause.NO_LOOPS, adaptor, unit))
            return preserved
        mssa = ("memoryssa",) if adaptor.decl.argument == "loop-mssa" else ()
        standard = [manager.get_result(adaptor, key, unit) for key in mssa + LOOP_STANDARD]
        proxy, _ = manager.get_result(adaptor, "loop-proxy", unit)
        result = self.results.by_unit[unit][proxy]
        dependencies = result.dependencies.union(standard)
        self.results.store_result(proxy, unit, result._replace(dependencies=dependencies))
        manager.loop_standard_keys = mssa + LOOP_STANDARD
        for loop in loops:
            inner = self.run_passes(loop_passes, loop).preserve(get_set_id("loop"))
            if mssa and not inner.is_preserved("memoryssa"):
                blamed = (node for node, own in inner.sources if not own.is_preserved("memoryssa"))
                by = next(blamed, adaptor)
                raise manager.emit_fatal_fault(Cause.MSSA_LOST, standard[0][0], loop, by)
            self.invalidate_results(loop, inner, adaptor)
            preserved &= inner
        manager.loop_standard_keys = ()
        return preserved.preserve(get_set_id("loop"), *LOOP_PRESERVED, *mssa)

    # The rest simulates the pass itself, and records its events.

    def run_pass(self, node: Node, unit: Unit) -> PreservedAnalyses:
        """The `run` of a transform: its Python body, or its declaration."""
        self.emit(Event(Kind.RUN, Cause.CANONICAL if node.required_by else Cause.ADDED, node, unit))
        old_functions = self.manager.list_functions(unit)
        _, changed = self.manager.run_on_unit(node, unit)
        if node.decl.frees_machine_function:
            self.free_machine_function(node, unit)
        has_deleted = self.delete_units(node, unit)
        has_devirtualized = self.program.devirtualize_calls(node, old_functions)
        if changed is None and node.required_by:
            changed = self.program.canonicalize_loops(node, unit)
        elif changed is None:
            is_declared = self.program.declares_change(node, unit, old_functions)
            changed = is_declared or has_deleted or has_devirtualized
            if not changed:
                self.program.apply_unreported_change(node, unit, self.results)
        else:
            for loop in self.program.find_removed_loops(old_functions):
                self.manager.clear_unit(loop, Cause.DELETED, node)
        self.emit(Event(Kind.FINISH, Cause.CHANGED if changed else Cause.UNCHANGED, node, unit))
        preserved = self.get_preserved_analyses(node.decl, changed)
        if has_deleted and unit is MODULE:
            preserved = preserved.abandon("lcg", "basiccg")
        if node.decl.condition_by_key.get("memoryssa") == "loop-mssa":
            has_mssa = "memoryssa" in self.manager.loop_standard_keys
            lost = () if has_mssa else ("memoryssa",)
            preserved = preserved._replace(preserved_ids=preserved.preserved_ids.difference(lost))
        if changed and node.decl.invalidates_functions and unit.kind in ("module", "cgscc"):
            for function in self.manager.list_changed_functions(node, unit):
                self.results.mark_broken(node, function.unit)
                self.invalidate_results(function.unit, preserved.with_source(node), node)
            preserved = preserved.preserve(get_set_id("function"))
        elif changed:
            self.results.mark_broken(node, unit)
        if changed:
            self.mark_outer_results_stale(node, unit, preserved)
        return preserved.with_source(node)

    def free_machine_function(self, node: Node, unit: Unit) -> None:
        """FreeMachineFunctionPass::run, which bypasses invalidation and assumes a cached result."""
        analysis = self.manager.analyses[MACHINE_FUNCTION]
        if not self.results.find_result(analysis, unit):
            raise self.manager.emit_fatal_fault(Cause.NO_MACHINE_FUNCTION, analysis, unit, node)
        self.manager.free_result(analysis, unit, Cause.MACHINE_FREED, node)
        self.results.mark_dangling([(analysis, unit)], unit, node)

    def delete_units(self, node: Node, unit: Unit) -> bool:
        """A pass that deletes a unit must clear its results, which are keyed by its address."""
        if unit is MODULE and node.decl.deletes:
            self.manager.get_result(node, "function-proxy", unit)
            loop_proxy = self.manager.analyses["loop-proxy"]
            for function in filter(None, map(self.program.functions.get, node.decl.deletes)):
                if self.results.find_result(loop_proxy, function.unit):
                    self.manager.clear_all_units("loop", node, loop_proxy)  # In every function.
        deleted_units = self.program.delete_units(node, unit)
        for deleted_unit in deleted_units:
            self.manager.clear_unit(deleted_unit, Cause.DELETED, node)
        return bool(deleted_units)

    def mark_outer_results_stale(self, by: Node, unit: Unit, preserved: PreservedAnalyses) -> None:
        """LLVM invalidates outer results only after the adaptor returns, so they can be stale."""
        updated_keys = PROXIES.union(["lcg"], self.manager.loop_standard_keys)
        is_inner_ir = unit.kind not in ("module", MACHINE)
        for node, of, _ in self.results.iter_overlapping(unit) if is_inner_ir else ():
            if (
                node.key not in updated_keys
                and UNIT_LEVELS[of.kind] < UNIT_LEVELS[unit.kind]
                and not preserved.check_analysis(node.decl, of.kind)
                and self.results.mark_stale(node, of, Cause.READS_UNPRESERVED, by)
            ):
                self.emit(Event(Kind.STALE, Cause.DEFERRED, node, unit, by, of=of))
