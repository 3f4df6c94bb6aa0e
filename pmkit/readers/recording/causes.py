"""Why a recorded result was invalidated or freed. The recording has every return value."""

from itertools import takewhile

from pmkit.model.preservation import Preservation
from pmkit.readers.recording.format import APPLY, CLEAR, EXPLICIT, INVALIDATE, Record
from pmkit.readers.recording.new import NewStructure
from pmkit.readers.recording.structure import Structure
from pmkit.trace.causes import Cause
from pmkit.trace.events import Candidate
from pmkit.trace.schedule import LastUse, Node

MAX_CLEAR_DISTANCE = 999
"""In records, from a CLEAR to its last FREE. It bounds the search in a recording without CLEAR."""


def make_attributor(structure: Structure) -> Attributor:
    return (
        _NewAttributor(structure) if isinstance(structure, NewStructure) else Attributor(structure)
    )


class Attributor:
    """The legacy manager's causes, which its schedule determines."""

    def __init__(self, structure: Structure) -> None:
        self.schedule, self.records = structure.schedule, structure.records
        self.rows, self.nodes = structure.rows, structure.nodes

    def find_responsible(self, pass_row: int) -> Node | None:
        """Return the `by` of every invalidation by `pass_row`, or None if that varies."""
        return self.nodes[pass_row]

    def get_cause(self, index: int, record: Record) -> Candidate:
        """Return the cause of the INVALIDATE or FREE `record`, which is at `index`."""
        opcode, _, row, _, pass_row, _ = record
        by = self.nodes[pass_row]
        if opcode == INVALIDATE:
            return Candidate(Cause.NOT_PRESERVED, by)
        last_use = self.schedule.last_uses.get(by, {}).get(self.nodes[row])
        cause, via = last_use or LastUse(Cause.LAST_USER)
        return Candidate(cause, by, via)


class _NewAttributor(Attributor):
    def __init__(self, structure: NewStructure) -> None:
        super().__init__(structure)
        self.structure = structure

    def find_responsible(self, pass_row: int) -> Node | None:
        eager_adaptor = self.structure.eager_adaptors.get(pass_row)
        if pass_row in self.structure.parent_rows:
            return eager_adaptor
        return None if eager_adaptor else self.nodes[pass_row]

    def get_cause(self, index: int, record: Record) -> Candidate:
        opcode, _, row, _, pass_row, _ = record
        by = self.nodes[pass_row]
        if opcode == INVALIDATE:
            return self.get_invalidation_cause(index, record)
        # The loop proxy calls `clear` for each loop, where the other proxies clear all units.
        kind = self.rows[row].kind
        clear = self.records.opcodes.rfind(CLEAR, max(index - MAX_CLEAR_DISTANCE, 0), index)
        flags = self.records[clear][1] if clear >= 0 else 0
        is_cleared = flags & EXPLICIT and (kind != "loop" or self.rows[pass_row].kind == "loop")
        proxy = None if is_cleared else self.structure.proxies.get(kind)
        return Candidate(Cause.PROXY_LOST, by, (proxy,)) if proxy else Candidate(Cause.CLEARED, by)

    def get_invalidation_cause(self, index: int, record: Record) -> Candidate:
        _, _, row, unit, pass_row, _ = record
        structure, by, analysis = self.structure, self.nodes[pass_row], self.rows[row]
        if analysis.kind == self.rows[pass_row].kind == "loop":  # These follow the END.
            returned = next(self.records.iter_earlier_ends(index), record)[4]
        elif (end := self.records.find_end(pass_row, index)) >= 0:
            returned = self.records[end][4]
        else:
            return Candidate(Cause.EXPLICIT, by)
        preservation = structure.check_preserved(row, returned)
        eager_adaptor = structure.eager_adaptors.get(pass_row)
        if not preservation and pass_row not in structure.parent_rows:
            is_abandoned = preservation is Preservation.ABANDONED
            return Candidate(Cause.ABANDONED if is_abandoned else Cause.NOT_PRESERVED, by)
        if eager_adaptor and not self.nodes[row].decl.is_stateless:
            return Candidate(Cause.EAGER, eager_adaptor)
        if not preservation and not eager_adaptor:
            if not (inner := self.find_inner_pass(pass_row, index, row)):
                return Candidate(Cause.MERGED, by)
            is_abandoned = preservation is Preservation.ABANDONED
            return Candidate(Cause.ABANDONED if is_abandoned else Cause.DEFERRED, inner, (by,))
        # A result is invalidated after the results that it depends on.
        for earlier_index in range(index - 1, -1, -1):
            opcode, _, other, other_unit, *_ = earlier = self.records[earlier_index]
            if opcode < INVALIDATE or (opcode, other_unit) == (APPLY, unit):
                break
            if (opcode, other_unit) == (INVALIDATE, unit) and (
                analysis.stateless is None or self.rows[other].key in analysis.dependencies
            ):
                responsible = self.get_invalidation_cause(earlier_index, earlier).by
                return Candidate(Cause.DEPENDENCY_INVALIDATED, responsible, (self.nodes[other],))
        return (
            Candidate(Cause.EAGER, eager_adaptor)
            if eager_adaptor
            else Candidate(Cause.EXPLICIT, by)
        )

    def find_inner_pass(self, manager_row: int, index: int, row: int) -> Node | None:
        """Return the last pass in the current run of `manager_row` that did not preserve `row`."""
        structure = self.structure
        ends = takewhile(
            lambda end: manager_row in structure.ancestors[end[2]],
            self.records.iter_earlier_ends(index),
        )
        for _, _, pass_row, _, returned, _ in ends:
            is_leaf = pass_row not in structure.parent_rows
            if is_leaf and not structure.check_preserved(row, returned):
                return self.nodes[pass_row]
        return None
