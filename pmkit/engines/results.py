"""Which results exist, and whether each is stale or dangling. LLVM tracks only the former."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from pmkit.model.passes import MACHINE
from pmkit.model.program import Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.schedule import Node

type ResultId = tuple[Node, Unit]


class Result(NamedTuple):
    dependencies: frozenset[ResultId] = frozenset()
    """The results that it has pointers into."""
    invalid_reason: Cause | None = None
    """The fault that a read of it causes, for which the passes in `blamed` are responsible."""
    blamed: tuple[Node, ...] = ()

    def rename_units(self, unit_map: Mapping[Unit, Unit]) -> Result:
        renamed = frozenset((node, unit_map.get(unit, unit)) for node, unit in self.dependencies)
        return Result(renamed, self.invalid_reason, self.blamed) if renamed else self


class ResultTable:
    def __init__(
        self,
        emit: Callable[[Event], None],
        find_overlapping_units: Callable[[Unit], Iterable[Unit]] | None = None,
    ) -> None:
        """`find_overlapping_units` replaces a linear scan, for a table with many functions."""
        self.emit, self.find_overlapping_units = emit, find_overlapping_units or self._scan_units
        self.by_unit: dict[Unit, dict[Node, Result]] = {}  # In order of completion.
        self.outer_version = 0  # Incremented when a module or SCC result changes.
        self.machine_units: dict[Unit, None] = {}  # The machine functions that have a result.

    def _scan_units(self, unit: Unit) -> list[Unit]:
        return [u for u in self.by_unit if not unit.function or u.function in ("", unit.function)]

    def find_result(self, node: Node, unit: Unit) -> Result | None:
        return self.by_unit[unit].get(node) if unit in self.by_unit else None

    def store_result(self, node: Node, unit: Unit, result: Result) -> None:
        self.by_unit.setdefault(unit, {})[node] = result
        if unit.kind == MACHINE:
            self.machine_units[unit] = None
        self.outer_version += not unit.function

    def remove_result(self, node: Node, unit: Unit) -> None:
        del self.by_unit[unit][node]
        self.outer_version += not unit.function
        if unit.kind == MACHINE and not self.by_unit[unit]:
            del self.machine_units[unit]

    def iter_overlapping(self, unit: Unit) -> Iterator[tuple[Node, Unit, Result]]:
        """Yield the results that describe any of the IR in `unit`."""
        for other in self.find_overlapping_units(unit):
            if other in self.by_unit:
                yield from [(node, other, result) for node, result in self.by_unit[other].items()]

    def mark_stale(self, node: Node, unit: Unit, reason: Cause, *blamed: Node) -> bool:
        """Set `invalid_reason`, unless the result has one as severe. Return whether it was set."""
        result = self.find_result(node, unit)
        weaker = None, Cause.READS_UNPRESERVED
        if not result or result.invalid_reason is reason or result.invalid_reason not in weaker:
            return False
        self.store_result(node, unit, Result(result.dependencies, reason, blamed))
        return True

    def mark_broken(self, by: Node, changed_unit: Unit) -> None:
        """Mark the results in `by.decl.breaks` as stale, after `by` has changed `changed_unit`."""
        for node, unit, _ in self.iter_overlapping(changed_unit) if by.decl.breaks else ():
            if node.key in by.decl.breaks and self.mark_stale(node, unit, Cause.READS_BROKEN, by):
                self.emit(Event(Kind.STALE, Cause.BROKEN, node, changed_unit, by, of=unit))

    def mark_dangling(self, freed: list[ResultId], current_unit: Unit, by: Node) -> None:
        """Mark every result that points into one of `freed`, directly or transitively.

        The event of an indirect pointer also names the freed result at the end of the chain.
        """
        roots: dict[Node, Node] = {}
        while freed:
            targets, freed = set(freed), []
            for node, unit, result in self.iter_overlapping(current_unit):
                if pointees := [other for other, _ in targets & result.dependencies]:
                    pointee = min(pointees, key=lambda other: other.id)
                    via = (pointee, roots[pointee]) if pointee in roots else (pointee,)
                    if self.mark_stale(node, unit, Cause.READS_DANGLING, *via, by):
                        cause = Cause.POINTS_INTO
                        self.emit(Event(Kind.DANGLE, cause, node, current_unit, by, via, unit))
                        freed.append((node, unit))
                        roots[node] = via[-1]
