"""Memoization of per-function simulation. LLVM has no counterpart, and it changes no event.

A visit to a function depends on the function's shape, its own results, and the outer state. If
those equal an earlier visit's, so do the events and the outcome, except for the unit names.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from pmkit.engines.program_state import ProgramState
from pmkit.engines.results import Result, ResultTable
from pmkit.model.program import Function, Unit
from pmkit.trace.recorder import Recorder, Visit
from pmkit.trace.schedule import Node

type SavedResults = tuple[tuple[Unit, tuple[tuple[Node, Result], ...]], ...]


class FunctionMemo:
    def __init__(
        self,
        recorder: Recorder,
        program: ProgramState,
        results: ResultTable,
        get_outer_state: Callable[[], Hashable],
    ) -> None:
        self.recorder, self.program, self.results = recorder, program, results
        self.get_outer_state = get_outer_state
        decls = (*program.pipeline.passes.values(), *program.pipeline.added)
        lists = [decl.changes for decl in decls] + [decl.deletes for decl in decls]
        # A unit that `changes` or `deletes` names is not interchangeable with any other.
        self.named_units = {name for names in lists if isinstance(names, tuple) for name in names}
        self.representatives: dict[Hashable, Function] = {}  # The first function of each shape.
        self.entries: dict[Hashable, tuple[Function, list[Visit], SavedResults, Any]] = {}

    def run_cached[T](self, task_id: Hashable, function: Function, callback: Callable[[], T]) -> T:
        """Call `callback`, or replay it. Its value must not depend on the name of `function`."""
        if self.program.bodies:  # A body depends on the code, which the shape does not include.
            self.recorder.end_visit()
            return callback()
        representative = self.representatives.setdefault(self.get_shape(function), function)
        outer_state = self.get_context(function)
        before = self.save_results(function, representative)
        key = task_id, id(representative), outer_state, before
        if entry := self.entries.get(key):
            original, visits, after, outcome = entry
            self.recorder.repeat_visits(visits, function.name, _map_units(original, function))
            self.restore_results(function, after, representative)
            return outcome  # type: ignore[no-any-return]
        start = self.recorder.end_visit()
        outcome = callback()
        visits = self.recorder.visits[start : self.recorder.end_visit()]
        if (
            self.get_context(function) == outer_state
            and self.program.functions.get(function.name) is function
            and all(visit.function == function.name and not visit.unit_map for visit in visits)
        ):
            after = self.save_results(function, representative)
            self.entries[key] = function, visits, after, outcome
        return outcome

    def get_context(self, function: Function) -> Hashable:
        """A visit can also clear the machine results of other functions, if there are any."""
        units = self.results.machine_units
        has_others = bool(units) and len(units) > (function.machine_unit in units)
        return self.get_outer_state(), self.program.bisect_remaining, has_others

    def get_shape(self, function: Function) -> Hashable:
        named = self.named_units
        names = (u.name if u.name in named else not u.printed_name for u in function.units)
        return function.shape, *names

    def save_results(self, function: Function, representative: Function) -> SavedResults:
        """Return the results on `function`, under the unit names of `representative`."""
        tables = self.results.by_unit
        units = [unit for unit in function.units if unit in tables]
        unit_map = _map_units(function, representative) if units else {}
        return tuple(
            (unit_map[unit], tuple((n, r.rename_units(unit_map)) for n, r in tables[unit].items()))
            for unit in units
        )

    def restore_results(self, function: Function, saved: SavedResults, source: Function) -> None:
        for unit in function.units:
            self.results.by_unit.pop(unit, None)
        unit_map = _map_units(source, function) if saved else {}
        for unit, table in saved:
            self.results.by_unit[unit_map[unit]] = {n: r.rename_units(unit_map) for n, r in table}
        if self.results.by_unit.get(function.machine_unit):
            self.results.machine_units[function.machine_unit] = None
        else:
            self.results.machine_units.pop(function.machine_unit, None)


def _map_units(source: Function, target: Function) -> Mapping[Unit, Unit]:
    return dict(zip(source.units, target.units, strict=True))
