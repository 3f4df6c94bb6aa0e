"""Dominators and loops of any directed graph. A tree is a dict from each node to its parent."""

__lazy_modules__ = ["networkx"]

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import networkx as nx


def compute_dominators[T: Hashable](graph: nx.DiGraph[T], entry: T) -> dict[T, T | None]:
    """Map each reachable node to its immediate dominator, and `entry` to None."""
    idoms = nx.immediate_dominators(graph, entry)
    return {n: None if n == entry else idoms[n] for n in graph if n == entry or n in idoms}


def compute_post_dominators[T: Hashable](graph: nx.DiGraph[T]) -> dict[T, T | None]:
    """Map each node that reaches an exit to its immediate post-dominator, or a root to None."""
    virtual_exit = object()
    reverse_graph: nx.DiGraph[Any] = graph.reverse()
    reverse_graph.add_node(virtual_exit)
    reverse_graph.add_edges_from((virtual_exit, node) for node in graph if not graph.succ[node])
    tree = compute_dominators(reverse_graph, virtual_exit)
    return {n: None if tree[n] is virtual_exit else tree[n] for n in graph if n in tree}


def iter_ancestors[T: Hashable](tree: Mapping[T, T | None], node: T) -> Iterator[T]:
    """Yield `node` and its ancestors, nearest first, or nothing if `node` is not in `tree`."""
    current: T | None = node
    while current is not None and current in tree:
        yield current
        current = tree[current]


def find_natural_loops[T: Hashable](
    graph: nx.DiGraph[T], entry: T, tree: Mapping[T, T | None] | None = None
) -> dict[T, frozenset[T]]:
    """Map each loop's header to its nodes. `tree` is the dominator tree, if already computed."""
    tree = compute_dominators(graph, entry) if tree is None else tree
    postorder = {node: index for index, node in enumerate(nx.dfs_postorder_nodes(graph, entry))}
    loops = {}
    for header in graph:
        # A loop contains every node that reaches a latch without passing through the header.
        limit = postorder.get(header, 0)
        candidates = (node for node in graph.pred[header] if postorder.get(node, 0) <= limit)
        worklist = [node for node in candidates if header in iter_ancestors(tree, node)]
        if worklist:
            blocks = {header}
            while worklist:
                if (node := worklist.pop()) not in blocks and node in tree:
                    blocks.add(node)
                    worklist += graph.pred[node]
            loops[header] = frozenset(blocks)
    return loops
