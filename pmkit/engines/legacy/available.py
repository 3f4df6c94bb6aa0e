"""PMDataManager::AvailableAnalysis of every manager: the pass that provides each key."""

from collections.abc import Container, Iterable, Iterator

from pmkit.trace.events import Kind
from pmkit.trace.schedule import Node


def _get_provided_keys(node: Node) -> tuple[str, ...]:
    return (node.key, node.decl.implements) if node.decl.implements else (node.key,)


class AvailableAnalyses:
    def __init__(self, immutables: Iterable[Node] = ()) -> None:
        self.immutables = {key: node for node in immutables for key in _get_provided_keys(node)}
        self.tables: dict[Node, dict[str, Node]] = {}  # By manager. No table is empty.

    def find_analysis_pass(self, key: str, manager: Node | None = None) -> Node | None:
        """PMDataManager::findAnalysisPass: `manager`, the immutable passes, then all managers."""
        if manager in self.tables and key in self.tables[manager]:
            return self.tables[manager][key]
        if key in self.immutables:
            return self.immutables[key]
        managers = [other for other, table in self.tables.items() if key in table]
        return self.tables[min(managers, key=lambda m: m.id)][key] if managers else None

    def record_available_analysis(self, node: Node) -> None:
        """PMDataManager::recordAvailableAnalysis: under its own key, and under its group's."""
        table = self.tables.setdefault(node.parent, {}) if node.parent else self.immutables
        for key in _get_provided_keys(node):
            table[key] = node

    def erase_key(self, manager: Node, key: str) -> Node | None:
        table = self.tables.get(manager, {})
        node = table.pop(key, None)
        if not table:
            self.tables.pop(manager, None)
        return node

    def erase_not_preserved(
        self, managers: Iterable[Node], preserved: Container[str]
    ) -> Iterator[tuple[str, Node, Kind]]:
        """Yield each erased key, its pass, and UNLIST if another key still maps to that pass."""
        for manager in managers:
            table = self.tables.get(manager, {})
            for key, node in [item for item in table.items() if item[0] not in preserved]:
                self.erase_key(manager, key)
                is_listed = node in map(table.get, _get_provided_keys(node))
                yield key, node, Kind.UNLIST if is_listed else Kind.INVALIDATE
