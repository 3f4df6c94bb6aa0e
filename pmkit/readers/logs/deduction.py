"""Deduces what follows necessarily from a legacy log, without the inferred declarations.

Only these conclusions are stated as fact. They need the complete structure.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from pmkit.engines.legacy.managers import MANAGERS
from pmkit.model.passes import BUILTIN, LEVELS
from pmkit.readers.logs import catalog
from pmkit.readers.logs.declarations import parse_usage_list
from pmkit.readers.logs.lines import Line, LineKind, escape_name
from pmkit.readers.logs.structure import Structure, StructureNode

MAX_OFFSETS = 100
"""How many starts are tried for one pipeline's scheduling lines, among those of several."""

_BUILTIN_NAMES = {decl.name for decl in BUILTIN.values()}

type _Table = dict[str, StructureNode]


class Replay(NamedTuple):
    """The scheduler's actions, from the `is not preserving` lines that precede the structure."""

    invalidated: dict[StructureNode, list[StructureNode]]  # By the pass that does not preserve.
    remaining: dict[StructureNode, list[StructureNode]]  # By manager: available when it closes.
    providers: dict[StructureNode, list[StructureNode]]  # By the pass that requires them.


class _MismatchError(Exception):
    """The scheduling lines are incomplete or ambiguous, or belong to another pipeline."""


def is_known_analysis(node: StructureNode) -> bool:
    decl = catalog.get_passes().get(node.name)
    return bool(decl and decl.kind == node.kind and decl.analysis and decl.preserves_all)


class Deductions:
    def __init__(self, structure: Structure, prelude: Sequence[Line], is_complete: bool) -> None:
        self.structure, self.is_complete = structure, is_complete
        names = {node.name: node.name for node in structure.list_passes()}
        bundled = filter(None, map(catalog.get_passes().get, names))
        self.listed_names = {decl.registered_name: decl.name for decl in bundled} | names
        self.name_parts = {part for name in self.listed_names for part in name.split(", ")}
        self.required = {node: self.parse_required(node) for node in structure.walk()}
        """The names that each pass requires, or None if the log does not show all of them."""
        roots = [dump.root for dump in structure.list_structures()]
        self.unused = {node for root in roots for node in _iter_unused(root, Counter())}
        self.added: set[StructureNode] = set()
        """The passes that no other pass can have required."""
        self.requirers: dict[StructureNode, StructureNode] = {}
        """Only in on-the-fly managers. Elsewhere, adding the pass explicitly gives the same log."""
        self.closers = dict(self.iter_closers())
        """The pass after each manager that closes, and whether it certainly closes it."""
        self.replay = self.find_replay(prelude) if is_complete and prelude else None
        if is_complete:
            self.find_added()
            for user in (node for node in structure.root.children if node.on_the_fly):
                self.find_requirers(user)

    def parse_required(self, node: StructureNode) -> list[str] | None:
        if node.manages:
            return [BUILTIN[key].name for key in MANAGERS[node.manages].requires]
        if node.usage is None:
            return None
        text = node.usage.get(LineKind.REQUIRED, "")
        is_resolved = not text or self.name_parts.issuperset(text.split(", "))
        return parse_usage_list(text, self.listed_names) if is_resolved else None

    def find_added(self) -> None:
        """A requirement precedes its requirer, with only other requirements in between."""
        structure, passes = self.structure, catalog.get_passes()
        # No log shows what an immutable pass requires, or where it was scheduled.
        has_unknown_immutable = any(node.name not in passes for node in structure.immutables)
        # Since the last added pass: the deepest level that requires each name, or any name (None).
        levels: dict[str | None, int] = {}
        later_names: set[str] = set()
        for node in reversed([*structure.root.walk(on_the_fly=False)][1:]):
            level = LEVELS[node.kind]
            is_requested = level <= max(levels.get(node.name, 0), levels.get(None, 0))
            # A requirer would have used it, unless the scheduler had to create it again.
            is_requested &= node not in self.unused or node.name in later_names
            is_requested |= has_unknown_immutable and node.kind == "module"
            has_successors = bool(later_names) or node.has_run  # Else the log may be truncated.
            if not (node.manages or is_requested) and (has_successors or node in self.unused):
                self.added.add(node)
                levels, later_names = {}, set()
            elif not later_names and not node.has_run:
                levels[None] = max(LEVELS.values())
            required = self.required[node]
            for name in [None] if required is None else required:
                levels[name] = max(levels.get(name, 0), level)
            later_names.update(other.name for other in node.walk() if not node.manages)

    def find_requirers(self, user: StructureNode) -> None:
        assert user.on_the_fly
        nodes = [*user.on_the_fly.root.walk(), user]
        possible: dict[str | None, list[StructureNode]] = {}
        for node in reversed(nodes):
            candidates = possible.get(node.name, [])[:2] + possible.get(None, [])[:2]
            if len(candidates) == 1 and not node.manages:
                self.requirers[node] = candidates[0]
            required = self.required[node]
            for name in [None] if required is None else required:
                possible.setdefault(name, []).append(node)

    def iter_closers(self) -> Iterator[tuple[StructureNode, tuple[StructureNode, bool]]]:
        for dump in self.structure.list_structures():
            stack: list[StructureNode] = []
            closed: list[StructureNode] = []
            for node in dump.root.walk(on_the_fly=False):
                closed += reversed(stack[node.depth :])
                del stack[node.depth :]
                if node.manages:
                    stack.append(node)
                    continue
                # A later loop pass can close a loop manager before it schedules its requirements,
                # and a call-graph pass closes a function manager before it gets the call graph.
                is_certain = self.is_complete and not _precedes_call_graph_manager(node)
                for manager in closed:
                    yield manager, (node, is_certain and manager.manages in ("function", "cgscc"))
                closed = []

    def find_replay(self, prelude: Sequence[Line]) -> Replay | None:
        """Details prints the scheduling of every pipeline first, so other lines may precede."""
        lines = [line for line in prelude if line.kind is LineKind.NOT_PRESERVING]
        pairs = [(escape_name(line.name), escape_name(line.operand)) for line in lines]
        names = {node.name for node in self.structure.walk()}
        offset = 0
        for index, (name, group) in enumerate(groupby(pairs, lambda pair: pair[0])):
            if index < MAX_OFFSETS and name in names:
                try:
                    return _Replayer(self, pairs[offset:]).replay_structure()
                except _MismatchError:
                    pass
            offset += len([*group])
        return None


def _precedes_call_graph_manager(node: StructureNode) -> bool:
    if node.name != BUILTIN["basiccg"].name or not node.parent:
        return False
    following = node.parent.children[node.parent.children.index(node) + 1 :][:1]
    return all(other.manages == "cgscc" for other in following)


def _iter_unused(node: StructureNode, live_counts: Counter[str]) -> Iterator[StructureNode]:
    """Yield the passes that are their own last user, while no other instance is allocated."""
    if not node.manages and node.name in node.freed_names and not live_counts[node.name]:
        yield node
    live_counts[node.name] += 1
    for child in node.children:
        yield from _iter_unused(child, live_counts)
    live_counts.subtract([*node.freed_names])


def _may_lack_inheritance(node: StructureNode) -> bool:
    """A loop or region manager does not inherit from a function manager that it causes to open."""
    if node.kind not in ("loop", "region") or not (manager := node.parent) or not manager.parent:
        return False
    preceding = takewhile(lambda other: other is not manager, manager.parent.children)
    return bool(manager.parent.parent) and all(other.name in _BUILTIN_NAMES for other in preceding)


class _Replayer:
    """Maintains PMDataManager::AvailableAnalysis by name, as the scheduler did."""

    def __init__(self, deductions: Deductions, pairs: list[tuple[str, str]]) -> None:
        self.deductions, self.pending = deductions, pairs[::-1]
        self.invalidator_names = {name for name, _ in pairs}
        self.result = Replay({}, {}, {})
        self.managers_by_name: dict[str, set[StructureNode | None]] = defaultdict(set)
        for node in deductions.structure.list_passes():
            self.managers_by_name[node.name].add(node.parent)

    def replay_structure(self) -> Replay:
        self.replay_dump(self.deductions.structure)
        if self.pending:
            raise _MismatchError
        return self.result

    def replay_dump(self, dump: Structure) -> None:
        self.replay_manager(dump.root, [{node.name: node for node in dump.immutables}])

    def replay_manager(self, manager: StructureNode, outer_tables: list[_Table]) -> None:
        """`outer_tables` starts with the immutable passes, and ends with the innermost table."""
        table: _Table = {}
        tables = [*outer_tables, table]
        for node in manager.children:
            if is_known_analysis(node) and node.name in table:
                raise _MismatchError  # The scheduler would have dropped it.
            names = self.deductions.required[node] or ()
            providers = (next((t[n] for t in tables[::-1] if n in t), None) for n in names)
            self.result.providers[node] = [*filter(None, providers)]
            if node.on_the_fly:
                self.replay_dump(node.on_the_fly)
            if not node.manages:
                self.consume_lines(node, [table] if manager.manages == "cgscc" else tables[:0:-1])
            table[node.name] = node
            if node.manages:
                self.replay_manager(node, tables)
        self.result.remaining[manager] = [node for node in table.values() if not node.manages]

    def consume_lines(self, node: StructureNode, tables: list[_Table]) -> None:
        """Erase what `node` does not preserve from `tables`, which starts with its own."""
        if node.name not in self.invalidator_names and not node.has_invalidated:
            return
        text = (node.usage or {}).get(LineKind.PRESERVED, "")
        preserved = {*parse_usage_list(text, self.deductions.listed_names)}
        invalidated = self.result.invalidated[node] = []
        is_optional = _may_lack_inheritance(node)
        while self.pending and self.pending[-1][0] == node.name:
            name = self.pending[-1][1]
            if name in preserved or not (table := next((t for t in tables if name in t), None)):
                break
            if is_optional and table is tables[1] and len(self.managers_by_name[node.name]) > 1:
                raise _MismatchError  # The line may belong to a later instance.
            invalidated.append(table.pop(name))
            self.pending.pop()
        if node.usage is not None and (invalidated or node.has_invalidated):
            # An unknown pass may be listed under another name, its registered one.
            certain = tables[:1] + tables[1 + is_optional :]
            remaining = (n for table in certain for n in table.values() if n.name not in preserved)
            if any(other.manages or is_known_analysis(other) for other in remaining):
                raise _MismatchError
