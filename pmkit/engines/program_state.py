"""The program during a run, and the effect of a pass on it. Both managers share this."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from pmkit.engines.results import ResultTable
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import INDIRECT, Function, Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.recorder import Recorder
from pmkit.trace.schedule import Node

type Resolve = Callable[[str, str, bool], tuple[Node, Unit | None] | None]
"""Maps a request (key, function name, is required) to an analysis and the unit of its result."""


class BodyRunner(Protocol):
    """Runs the Python bodies of passes. `pmkit.ir.bodies` implements it."""

    history: Any

    def has_body(self, node: Node, unit: Unit) -> bool: ...
    def run_body(self, node: Node, unit: Unit, scope: list[Function], resolve: Resolve) -> bool: ...
    def verify_results(self, results: ResultTable) -> None: ...


type BodyRunnerFactory = Callable[[Pipeline, Recorder, dict[str, Function]], BodyRunner]


class ProgramState:
    def __init__(
        self, pipeline: Pipeline, recorder: Recorder, make_runner: BodyRunnerFactory | None
    ) -> None:
        self.pipeline, self.functions = pipeline, dict(pipeline.functions)
        self.bisect_remaining = pipeline.rules.bisect_limit
        self.devirtualizations: list[Node] = []  # For each call that became direct, the pass.
        self.bodies = make_runner(pipeline, recorder, self.functions) if make_runner else None

    def list_definitions(self) -> list[Function]:
        return [function for function in self.functions.values() if not function.declaration]

    def get_skip_cause(self, node: Node, unit: Unit, uses_bisect: bool = True) -> Cause | None:
        """FunctionPass::skipFunction. OptBisect counts an optional pass even under optnone."""
        if not node.decl.optional:
            return None
        is_past_limit = uses_bisect and self.bisect_remaining == 0
        if uses_bisect and self.bisect_remaining:
            self.bisect_remaining -= 1
        if unit.function and self.functions[unit.function].optnone:
            return Cause.OPTNONE
        return Cause.BISECT if is_past_limit else None

    def declares_change(self, node: Node, unit: Unit, functions: Iterable[Function]) -> bool:
        if isinstance(node.decl.changes, bool):
            return node.decl.changes
        names = [function.name for function in functions] if unit.kind == "cgscc" else [unit.name]
        return not node.decl.changed_units.isdisjoint(names)

    def apply_unreported_change(self, node: Node, unit: Unit, results: ResultTable) -> None:
        """Apply the `breaks` of a pass that has run on `unit` and reported no change."""
        decl, rules = node.decl, self.pipeline.rules
        if not decl.has_unreported_change:
            return
        if self.pipeline.is_legacy:
            is_harmless = not rules.invalidates_only_on_change
        else:
            is_harmless = set(decl.breaks) <= set(decl.abandons)
        if not is_harmless:
            results.emit(Event(Kind.FAULT, Cause.UNREPORTED_CHANGE, node, unit, node))
        results.mark_broken(node, unit)

    def canonicalize_loops(self, node: Node, unit: Unit) -> bool:
        """LoopSimplifyPass::run or LCSSAPass::run. Return whether it changes the function."""
        function = self.functions[unit.function]
        if node.key == "<lcssa>" and function.needs_lcssa:
            self.functions[unit.function] = function.replace(needs_lcssa=False)
        elif node.key == "<loop-simplify>" and function.needs_loop_simplify:
            loops = function.simplified_loops or function.loops
            fields = {"needs_loop_simplify": False, "loops": loops, "simplified_loops": ()}
            self.functions[unit.function] = function.replace(**fields)
        return self.functions[unit.function] is not function

    def devirtualize_calls(self, node: Node, functions: Iterable[Function]) -> bool:
        """Apply `devirtualizes` to one call in each of `functions`. Return whether any had one."""
        names = [function.name for function in functions] if node.decl.devirtualizes else []
        callers = [f for f in map(self.functions.get, names) if f and INDIRECT in f.calls]
        for function in callers:
            self.functions[function.name] = function.remove_indirect_call()
            self.devirtualizations.append(node)
        return bool(callers)

    def delete_units(self, node: Node, unit: Unit) -> list[Unit]:
        """Apply the `deletes` of a loop pass or a module pass, and return the deleted units."""
        names = node.decl.deletes
        if unit.kind == "loop" and unit.name in names:
            function = self.functions[unit.function]
            self.functions[unit.function] = function.remove_loop(unit.name)
            return self.find_removed_loops([function])
        if unit.kind != "module":
            return []
        deleted = [self.functions.pop(name).unit for name in names if name in self.functions]
        for name, function in self.functions.items() if deleted else ():
            self.functions[name] = function.remove_references(names)
        return deleted

    def find_removed_loops(self, old_functions: Iterable[Function]) -> list[Unit]:
        loops = (loop for function in old_functions for loop in function.loops_in_postorder)
        return [loop for loop in loops if self.is_deleted_loop(loop)]

    def is_deleted_loop(self, unit: Unit) -> bool:
        return unit.kind == "loop" and unit not in self.functions[unit.function].units

    def verify_results(self, results: ResultTable) -> None:
        """If passes have bodies, recompute `results` to detect false preserve declarations."""
        if self.bodies:
            self.bodies.verify_results(results)
