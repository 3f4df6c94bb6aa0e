"""Adapts web-tree-sitter to the part of tree-sitter's Python binding that this package uses.

The binding has no wheel for Pyodide. The site's loader.js provides the module `pmkit_wasm`.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate, chain
from typing import Any

import pmkit_wasm

_get_parser = cache(pmkit_wasm.create_cpp_parser)  # The first call downloads the grammar.


def parse_cpp(data: bytes) -> Node:
    text = data.decode(errors="surrogateescape")
    offsets: Sequence[int] = range(len(data) + 1)
    if not text.isascii():
        sizes = [len(character.encode(errors="surrogateescape")) for character in text]
        # The character of a four-byte sequence is two UTF-16 code units.
        unit_sizes = chain.from_iterable((0, 4) if size == 4 else (size,) for size in sizes)
        offsets = [0, *accumulate(unit_sizes)]
    return Node(_get_parser().parse(text).rootNode, offsets)


class Node:
    def __init__(self, node: Any, offsets: Sequence[int]) -> None:
        """`offsets` has the byte offset for each of web-tree-sitter's UTF-16 indices."""
        self._node, self._offsets, self.type = node, offsets, node.type

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._node.equals(other._node)

    def __hash__(self) -> int:
        return hash(self._node.id)

    @cached_property
    def start_byte(self) -> int:
        return self._offsets[int(self._node.startIndex)]

    @cached_property
    def end_byte(self) -> int:
        return self._offsets[int(self._node.endIndex)]

    @property
    def byte_range(self) -> tuple[int, int]:
        return self.start_byte, self.end_byte

    @cached_property
    def parent(self) -> Node | None:
        return self._wrap_node(self._node.parent)

    @cached_property
    def children(self) -> list[Node]:
        return self._wrap_nodes(self._node.children)

    @cached_property
    def named_children(self) -> list[Node]:
        return self._wrap_nodes(self._node.namedChildren)

    def child_by_field_name(self, name: str) -> Node | None:
        return self._wrap_node(self._node.childForFieldName(name))

    def children_by_field_name(self, name: str) -> list[Node]:
        return self._wrap_nodes(self._node.childrenForFieldName(name))

    def descendant_for_byte_range(self, start: int, end: int) -> Node | None:
        indices = (bisect_left(self._offsets, offset) for offset in (start, end))
        return self._wrap_node(self._node.descendantForIndex(*indices))

    def _wrap_node(self, node: Any) -> Node | None:
        return Node(node, self._offsets) if node else None

    def _wrap_nodes(self, nodes: Any) -> list[Node]:
        return [Node(node, self._offsets) for node in nodes]
