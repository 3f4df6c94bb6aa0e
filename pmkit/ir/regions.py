"""Single-entry single-exit regions, with the names and the order that LLVM gives them.

Control enters a region only at its entry and leaves it only for its exit, which is outside it.
A sequence of two regions is not listed as a third, and nor is a single block with one successor.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

import networkx as nx

from pmkit.errors import MAX_NESTING
from pmkit.model.graphs import compute_dominators
from pmkit.model.program import Nest

RETURN = "<Function Return>"

type Region = tuple[str, str]
"""An entry and an exit."""


class DominatorTree:
    """The dominator tree, numbered in preorder so that each subtree is a range."""

    def __init__(self, graph: nx.DiGraph[str], entry: str) -> None:
        self.parent = {b: idom for b, idom in compute_dominators(graph, entry).items() if idom}
        blocks = list(nx.dfs_preorder_nodes(graph, entry))
        size = dict.fromkeys(blocks, 1)
        for block in reversed(blocks[1:]):
            size[self.parent[block]] += size[block]
        self.subtree, next_number = {entry: range(len(blocks))}, {entry: 1}
        for block in blocks[1:]:  # Siblings are in depth-first order.
            start = next_number[self.parent[block]]
            self.subtree[block], next_number[block] = range(start, start + size[block]), start + 1
            next_number[self.parent[block]] += size[block]
        self.preorder = sorted(blocks, key=lambda block: self.subtree[block].start)
        self.predecessor_numbers: dict[str, list[int]] = {block: [] for block in blocks}
        self.frontier: dict[str, set[str]] = {block: set() for block in blocks}
        for block in self.preorder:
            for target in graph[block]:
                self.predecessor_numbers[target].append(self.subtree[block].start)
                ancestor = block
                while ancestor != self.parent.get(target) and target not in self.frontier[ancestor]:
                    self.frontier[ancestor].add(target)
                    ancestor = self.parent.get(ancestor, ancestor)

    def is_dominator(self, ancestor: str, block: str) -> bool:
        return self.subtree[block].start in self.subtree[ancestor]

    def count_edges(self, ancestor: str, target: str) -> int:
        """Count the predecessors of `target` that `ancestor` dominates."""
        numbers, subtree = self.predecessor_numbers[target], self.subtree[ancestor]
        return bisect_left(numbers, subtree.stop) - bisect_left(numbers, subtree.start)

    def is_region(self, entry: str, exit: str) -> bool:
        """RegionInfo::isRegion: whether `entry` and `exit` are the only entry and exit."""
        exit_edges = self.frontier[entry] - {entry, exit}
        if not self.is_dominator(entry, exit):
            return not exit_edges
        entry_edges = (self.is_dominator(entry, b) for b in self.frontier[exit] - {entry, exit})
        return not any(entry_edges) and all(
            self.count_edges(entry, block) == self.count_edges(exit, block) for block in exit_edges
        )


def build_region_tree(graph: nx.DiGraph[str], entry: str) -> Nest:
    """Return the top-level region. Each node's `targets` lists its successors, with duplicates."""
    if len(graph) == 1:
        return Nest(f"{entry} => {RETURN}")
    tree = DominatorTree(graph, entry)
    exits = _find_exits(graph, tree)
    top_level = entry, RETURN
    region_tree: nx.DiGraph[Region] = nx.DiGraph()
    region_tree.add_node(top_level)
    innermost: dict[str, Region] = {}
    for block in tree.preorder:
        region = innermost[tree.parent[block]] if block != entry else top_level
        while region[1] == block:
            (region,) = region_tree.pred[region]
        for exit in reversed(exits[block]):
            region_tree.add_edge(region, (block, exit))
            region = block, exit
        innermost[block] = region
    return _build_nest(region_tree, top_level)


def _build_nest(region_tree: nx.DiGraph[Region], region: Region, depth: int = 1) -> Nest:
    if depth < MAX_NESTING:
        nests = (_build_nest(region_tree, other, depth + 1) for other in region_tree[region])
    else:  # A long else-if chain exceeds MAX_NESTING. Flattening it keeps the visit order.
        _, *descendants = nx.dfs_preorder_nodes(region_tree, region)
        nests = (Nest(" => ".join(other)) for other in descendants)
    return Nest(" => ".join(region), tuple(nests))


def _find_exits(graph: nx.DiGraph[str], tree: DominatorTree) -> dict[str, list[str]]:
    """Return the exits of the regions that start at each block, the smallest region first."""
    reverse_graph: nx.DiGraph[str] = nx.DiGraph([(target, block) for block, target in graph.edges])
    reverse_graph.add_edges_from((RETURN, block) for block in _iter_post_dominator_roots(graph))
    post_dominator = {b: p or RETURN for b, p in compute_dominators(reverse_graph, RETURN).items()}
    exits: dict[str, list[str]] = {}
    shortcuts: dict[str, str] = {}  # The end of the region sequence that starts at a block.
    for block in reversed(tree.preorder):
        candidates, candidate = [], post_dominator[block]
        while candidate != RETURN:
            if tree.is_region(block, candidate):
                candidates.append(candidate)
            if not tree.is_dominator(block, candidate):
                break
            candidate = post_dominator[shortcuts.get(candidate, candidate)]
        if candidates:
            shortcuts[block] = shortcuts.get(candidates[-1], candidates[-1])
        exits[block] = [exit for exit in candidates if graph.nodes[block]["targets"] != [exit]]
    return exits


def _iter_post_dominator_roots(graph: nx.DiGraph[str]) -> Iterator[str]:
    """Yield the blocks without successors, and the block that LLVM picks in each infinite loop."""
    reaching_root: set[str] = set()

    def add_root(block: str) -> str:
        stack = [block]
        while stack:
            if (other := stack.pop()) not in reaching_root:
                reaching_root.add(other)
                stack += graph.pred[other]
        return block

    yield from (add_root(block) for block in graph if not graph[block])
    if len(reaching_root) == len(graph):
        return
    block_index = {block: index for index, block in enumerate(graph)}
    sort_last_first = partial(sorted, key=block_index.__getitem__, reverse=True)
    in_infinite_loop = set().union(*nx.attracting_components(graph))
    for block in graph:
        if block not in reaching_root:
            *_, last_block = nx.dfs_preorder_nodes(graph, block, sort_neighbors=sort_last_first)
            if add_root(last_block) in in_infinite_loop:
                yield last_block
