"""What a preserve line saves under the new manager: a replay of each function's cache.

One replay covers all lines. Each has a bit, and each result has a mask of the lines with which it
would still be cached. A recorded build is saved by every line in the mask of its result, which
includes the results that survive only because their dependencies do.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from graphlib import TopologicalSorter
from itertools import compress, count

from pmkit.model.passes import MACHINE
from pmkit.model.preservation import Preservation
from pmkit.model.standard import STANDARD
from pmkit.readers.recording.format import (
    APPLY,
    BEGIN,
    CHANGE,
    CLEAR,
    COMPUTED,
    END,
    EXPLICIT,
    FREE,
    INVALIDATE,
    Record,
)
from pmkit.readers.recording.new import NewStructure
from pmkit.readers.recording.records import SUBJECT, UNIT
from pmkit.repair.savings import CFG, FUNCTION_PROXY, Effect

RECORDED, EVERY_LINE = 1, -1
"""The bit of the pipeline as it was recorded, and the mask with all bits."""

type Cache = dict[int, int]
"""The mask of each analysis, by row."""


def replay_caches(
    structure: NewStructure, lines: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], Effect]:
    """Return the effect of each (pass, analysis) of `lines`."""
    replay, effects = _Replay(structure, lines), defaultdict[tuple[str, str], Effect](Effect)
    for (row, mask), times in replay.collect_avoidable_builds().items():
        for line in (line for line, bit in replay.bits.items() if mask & bit):
            effects[line].builds[structure.nodes[row].key] += len(times)
            effects[line].seconds += sum(times)
            effects[line].needs_proxy = line[0] in replay.clearing_passes
    return {
        line: effect for line, effect in effects.items() if line[0] not in replay.refuted_passes
    }


class _Replay:
    def __init__(self, structure: NewStructure, lines: Sequence[tuple[str, str]]) -> None:
        self.structure, self.records, self.rows = structure, structure.records, structure.rows
        self.bits = {line: RECORDED << position for position, line in enumerate(lines, 1)}
        self.masks_by_pass: Counter[str] = Counter()
        for (pass_key, _), bit in self.bits.items():
            self.masks_by_pass[pass_key] |= bit
        analyses = {
            (self.rows[row].key, self.rows[row].kind): row
            for row in structure.result_rows
            if self.rows[row].kind in ("function", MACHINE)
        }
        graph = {
            row: [analyses[k, kind] for k in self.rows[row].dependencies if (k, kind) in analyses]
            for (_, kind), row in analyses.items()
        }
        self.dependencies = {row: graph[row] for row in TopologicalSorter(graph).static_order()}
        self.clearing_passes: set[str] = set()
        """The module passes that do not preserve the function manager's proxy."""
        self.refuted_passes: set[str] = set()
        """Those of them that need the loss of the proxy, to discard a result that they broke."""
        self.caches: dict[int, Cache] = defaultdict(dict)
        self.explicit_calls: set[tuple[int, int]] = set()
        """The row and the unit of each call of `invalidate` from inside a pass."""
        self.get_masks = cache(self._get_masks)

    def collect_avoidable_builds(self) -> dict[tuple[int, int], list[float]]:
        """Return the time of each build that a line would save, by its row and its mask."""
        caches, builds = self.caches, defaultdict(list)
        for index, record in self.iter_cache_records():
            opcode, flags, row, unit, detail, seconds = record
            results = caches[unit]
            if opcode == COMPUTED:
                if row in self.dependencies:
                    if mask := results.get(row):
                        builds[row, mask * (not mask & RECORDED)].append(seconds)
                    results[row] = EVERY_LINE
            elif opcode == APPLY and not unit:
                self.apply_to_cleared(index, row, detail)
            elif not results:
                continue
            elif opcode == APPLY:
                if not (is_returned := self.is_returned(index, row, detail)):
                    self.explicit_calls.add((row, unit))
                caches[unit] = self.apply_masks(results, self.get_masks(row, detail, is_returned))
            elif opcode == INVALIDATE:
                if results.get(row, 0) & RECORDED:  # The value that did this is unknown.
                    del results[row]
                    caches[unit] = {r: mask for r, mask in results.items() if mask & RECORDED}
            else:
                caches[unit] = (
                    {} if flags & EXPLICIT else self.clear_cache(results, index, detail, unit)
                )
        return builds

    def iter_cache_records(self) -> Iterator[tuple[int, Record]]:
        """If LLVM's calls could not be intercepted, derive APPLY and CLEAR from the others."""
        if self.structure.recording.header.has_cache_hits:
            yield from self.records.select(COMPUTED, INVALIDATE, APPLY, CLEAR)
            return
        for index, record in self.records.select(COMPUTED, INVALIDATE, FREE, END):
            opcode, _, row, unit, detail, _ = record
            if opcode == END and row in self.structure.eager_adaptors:
                yield index, (CLEAR, EXPLICIT, 0, unit, row, 0)
            elif opcode == END:
                yield from [(index, (APPLY, 0, row, unit, detail, 0))] * bool(detail)
            elif opcode == FREE:
                yield index, (CLEAR, EXPLICIT, 0, unit, detail, 0)
            elif opcode == COMPUTED or self.rows[detail].kind != self.rows[row].kind:
                yield index, record

    def is_returned(self, index: int, row: int, applied: int) -> bool:
        """Return whether the value that is being applied is the one that the pass returns."""
        if row in self.structure.eager_adaptors or row in self.structure.parent_rows:
            return False
        end = self.records.find_end(row, index)
        return end >= 0 and self.records[end][4] == applied

    def _get_masks(self, pass_row: int, applied: int, is_returned: bool) -> Mapping[int, int]:
        """Return, for each analysis, the lines with which `applied` preserves it."""
        structure, masks = self.structure, {}
        pass_key = structure.nodes[pass_row].key if is_returned else ""
        for row in self.dependencies:
            preservation = structure.check_preserved(row, applied)
            masks[row] = EVERY_LINE if preservation else 0
            if preservation is Preservation.NOT_DECLARED:
                masks[row] = self.bits.get((pass_key, structure.nodes[row].key), 0)
                masks[row] |= self.bits.get((pass_key, CFG), 0) * bool(self.rows[row].cfg_only)
        return masks

    def apply_masks(self, results: Cache, masks: Mapping[int, int]) -> Cache:
        remaining: Cache = {}
        for row, dependencies in self.dependencies.items():
            if row in results and (mask := results[row] & masks[row]):
                for dependency in dependencies:
                    if dependency in results:
                        mask &= remaining.get(dependency, 0)
                if mask:
                    remaining[row] = mask
        return remaining

    def apply_to_cleared(self, index: int, row: int, applied: int) -> None:
        """LLVM applies a module's value only to functions that have a result in the recording."""
        returned = self.structure.preserved[applied]
        keeps_proxy = returned.check_analysis(STANDARD[FUNCTION_PROXY], "module")
        masks = self.get_masks(row, applied, self.is_returned(index, row, applied))
        if keeps_proxy and returned.all_analyses_in_set_preserved("function"):
            return
        for unit, results in self.caches.items():
            if results and not any(mask & RECORDED for mask in results.values()):
                self.caches[unit] = (
                    self.apply_masks(results, masks)
                    if keeps_proxy
                    else self.clear_cache(results, index, row, unit)
                )

    def clear_cache(self, results: Cache, index: int, row: int, unit: int) -> Cache:
        """The proxy is lost. Each line of a module pass preserves that too."""
        key, end = self.structure.nodes[row].key, self.records.find_end(row, index)
        if self.rows[row].kind != "module" or row in self.structure.parent_rows or end < 0:
            return {}
        self.clearing_passes.add(key)
        returned = self.records[end][4]
        may_be_deleted = (row, 0) in self.changed_units and self.last_runs.get(unit, end) < end
        is_changed = (row, unit) in self.changed_units and (row, unit) not in self.explicit_calls
        is_claimed = "function" in self.structure.recording.preserved_sets[returned].levels
        if may_be_deleted or (is_changed and is_claimed):
            self.refuted_passes.add(key)
        results = {other: mask & self.masks_by_pass[key] for other, mask in results.items()}
        return self.apply_masks(results, self.get_masks(row, returned, True))

    @cached_property
    def changed_units(self) -> set[tuple[int, ...]]:
        return set(self.records.select_fields(CHANGE, SUBJECT, UNIT))

    @cached_property
    def last_runs(self) -> dict[int, int]:
        """The index of the last BEGIN on each unit. A declaration has none."""
        pairs = zip(self.records.get_column(UNIT), count())
        return dict(compress(pairs, self.records.make_mask(BEGIN)))
