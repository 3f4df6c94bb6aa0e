"""Totals over all functions of a recording. None of them needs its events."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pmkit.model.names import get_opt_names
from pmkit.model.passes import MACHINE
from pmkit.readers.logs import catalog
from pmkit.readers.recording.causes import make_attributor
from pmkit.readers.recording.format import (
    BROKE_DOMTREE,
    BROKE_LOOPS,
    BROKE_POSTDOMTREE,
    CFG_CHANGED,
    CHANGE,
    COMPUTED,
    DIFFERENT,
    END,
    EQUAL,
    FREE,
    HITS,
    INSTRUCTIONS_CHANGED,
    INVALIDATE,
    IR_CHANGED,
    PRESERVED,
    REPORTED,
    VERIFY,
    RecordedPass,
)
from pmkit.readers.recording.legacy import LegacyStructure
from pmkit.readers.recording.new import NewStructure
from pmkit.readers.recording.records import DETAIL, Records
from pmkit.trace.causes import LATENT_FAULTS, Cause
from pmkit.trace.schedule import Node

BROKE_ANY = BROKE_DOMTREE | BROKE_POSTDOMTREE | BROKE_LOOPS


@dataclass(slots=True)
class Builds:
    """The builds of one row, over all units."""

    count: int = 0
    seconds: float = 0.0
    equal_count: int = 0
    compared_count: int = 0
    rebuilds: dict[tuple[int, Node | None], int] = field(default_factory=lambda: defaultdict(int))
    """By the row that built the previous result, and the pass that ended that result."""


@dataclass
class Changes:
    """What all runs of one pass did to the IR."""

    run_count: int = 0
    """The runs that changed it."""
    cfg_run_count: int = 0
    broken_keys: set[str] = field(default_factory=set)
    """The analyses whose result some run made wrong, or would have if there had been one."""
    updated_keys: set[str] = field(default_factory=set)
    """The analyses whose result it updated in some run, as it changed the CFG."""


class Violation(NamedTuple):
    """One run of a pass on one unit, after which LLVM holds a false belief about the IR."""

    record_index: int
    cause: Cause
    pass_row: int
    unit_index: int
    analysis: Node | None = None

    @property
    def is_error(self) -> bool:
        return self.cause not in LATENT_FAULTS


class Measurements:
    def __init__(self, records: Records) -> None:
        self.records, self.recording = records, records.recording
        is_legacy = self.recording.header.manager == "legacy"
        self.structure = LegacyStructure(records) if is_legacy else NewStructure(records)
        self.rows, self.nodes = self.recording.passes, self.structure.nodes
        self.attributor = make_attributor(self.structure)

    @cached_property
    def builds(self) -> dict[int, Builds]:
        """By row, for the rows that are results."""
        builds = {row: Builds() for row in sorted(self.structure.result_rows)}
        key_rows = {node.key: row for row, node in enumerate(self.nodes)}
        key_ids = [key_rows[node.key] for node in self.nodes]
        unit_ids = [len(key_ids) * index for index in self.records.canonical_units]
        # By key and unit: the row of the latest build, and the pass that ended its result.
        latest: dict[int, tuple[int, Node | None]] = {}
        responsible = [*map(self.attributor.find_responsible, range(len(self.rows)))]
        opcodes = [COMPUTED, INVALIDATE, FREE] + [END] * isinstance(self.structure, LegacyStructure)
        for index, record in self.records.select(*opcodes):
            opcode, flags, row, unit, detail, seconds = record
            if not (totals := builds.get(row)):
                continue
            previous = latest.get(result := unit_ids[unit] + key_ids[row])
            if opcode in (INVALIDATE, FREE):
                if previous == (row, None):
                    by = self.nodes[detail] if opcode == FREE else responsible[detail]
                    latest[result] = row, by or self.attributor.get_cause(index, record).by
                continue
            latest[result] = row, None
            totals.count += 1
            totals.seconds += seconds
            if previous:
                totals.rebuilds[previous] += 1
                if flags & (EQUAL | DIFFERENT):
                    totals.compared_count += 1
                    totals.equal_count += bool(flags & EQUAL)
        return builds

    @cached_property
    def hits(self) -> Counter[str]:
        """The requests, by key, that obtained an existing result."""
        hits: Counter[str] = Counter()
        for (detail,), record_count in Counter(self.records.select_fields(HITS, DETAIL)).items():
            for row, count in self.recording.hit_sets[detail]:
                hits[self.nodes[row].key] += record_count * count
        return hits

    @cached_property
    def changes(self) -> dict[str, Changes]:
        """By the key of the pass. A run on several functions counts once for each."""
        changes: dict[str, Changes] = defaultdict(Changes)
        comparable = [
            (self.nodes[i].key, r.kind, r.break_flag)
            for i, r in enumerate(self.rows)
            if r.break_flag
        ]
        # A pass can update a result as it changes the CFG, which the next VERIFY then shows.
        suspects: dict[tuple[str, int, str], int] = Counter()
        pending: set[tuple[str, int, str]] = set()
        for _, (opcode, flags, row, unit, detail, _) in self.records.select(CHANGE, VERIFY):
            if opcode == VERIFY:
                pass_key, key = self.nodes[detail].key, self.nodes[row].key
                if flags & DIFFERENT:
                    changes[pass_key].broken_keys.add(key)
                elif flags & EQUAL and (suspect := (pass_key, unit, key)) in pending:
                    changes[pass_key].updated_keys.add(key)
                    pending.remove(suspect)
                    suspects[suspect] -= 1
            else:
                totals = changes[pass_key := self.nodes[row].key]
                totals.run_count += 1
                totals.cfg_run_count += bool(flags & CFG_CHANGED)
                if flags & BROKE_ANY:  # Renumbering the blocks breaks a tree of the same CFG.
                    kind = self.recording.units[unit].kind
                    for key in {key for key, k, flag in comparable if flags & flag and k == kind}:
                        pending.add((pass_key, unit, key))
                        suspects[pass_key, unit, key] += 1
        for (pass_key, _, key), count in suspects.items():
            if count:
                changes[pass_key].broken_keys.add(key)
        return changes

    @cached_property
    def violations(self) -> list[Violation]:
        violations, nodes = [], self.nodes
        for index, (opcode, flags, row, unit, detail, _) in self.records.select(CHANGE, VERIFY):
            if opcode == VERIFY:
                if flags & DIFFERENT and flags & PRESERVED:
                    cause = Cause.FALSE_CLAIM
                    violations.append(Violation(index, cause, detail, unit, nodes[row]))
            elif row and flags & INSTRUCTIONS_CHANGED and not flags & REPORTED:
                # Several of LLVM's own passes do this, so it is not an error of the user's.
                is_latent = self.is_builtin(self.rows[row])
                cause = Cause.TOLERATED_CHANGE if is_latent else Cause.UNREPORTED_CHANGE
                violations.append(Violation(index, cause, row, unit))
            # An outer pass can invalidate a function's results itself, and still preserve the CFG.
            elif flags & CFG_CHANGED and self.rows[row].kind == self.recording.units[unit].kind:
                end = self.records.find_end(row, index)
                if end >= 0 and self.recording.preserved_sets[self.records[end][4]].cfg:
                    violations.append(Violation(index, Cause.FALSE_CFG_CLAIM, row, unit))
        return violations

    def is_builtin(self, row: RecordedPass) -> bool:
        if row.kind == MACHINE and not self.recording.header.plugins:
            return True
        return row.name in get_opt_names() or row.name in catalog.get_passes()

    @cached_property
    def false_reports(self) -> Counter[Node]:
        """For each pass, the runs that reported a change although the IR stayed the same."""
        parent_rows, sets = {row.parent for row in self.rows}, self.recording.preserved_sets
        return Counter(
            self.nodes[row]
            for _, (_, flags, row, _, returned, _) in self.records.select(reported_ends=True)
            if not flags & IR_CHANGED and row not in parent_rows and not sets[returned].all
        )
