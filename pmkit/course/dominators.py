"""A control-flow graph and its dominator tree, with only the names of the blocks."""

from collections.abc import Mapping, Sequence

import networkx as nx

from pmkit.diagrams import style
from pmkit.diagrams.diagram import Diagram
from pmkit.model.graphs import compute_dominators

type Successors = Mapping[str, Sequence[str]]
"""The successors of each block. The first key is the entry."""


def compute_idoms(successors: Successors) -> dict[str, str | None]:
    """Map each reachable block to its immediate dominator."""
    return compute_dominators(nx.DiGraph(dict(successors)), next(iter(successors)))


def draw_cfg(successors: Successors) -> Diagram:
    return _draw_graphs({"CFG": (successors, style.INK)})


def draw_dominator_tree(successors: Successors) -> Diagram:
    """Draw the CFG, and its dominator tree beside it."""
    idoms = compute_idoms(successors)
    children = {block: [child for child in idoms if idoms[child] == block] for block in idoms}
    return _draw_graphs({"CFG": (successors, style.INK), "Dominator tree": (children, style.BLUE)})


def _draw_graphs(panels: Mapping[str, tuple[Successors, str]]) -> Diagram:
    graph, description = style.create_graph("dot"), []
    graph.attr(nodesep="0.3", ranksep="0.3")
    graph.attr("node", fontname="Courier", fontsize="12", fillcolor="white")
    for index, (title, (successors, color)) in enumerate(panels.items()):
        edges: nx.DiGraph[str] = nx.DiGraph(dict(successors))
        ids = {block: f"p{index}b{number}" for number, block in enumerate(edges)}
        with graph.subgraph(name=f"cluster{index}") as cluster:
            cluster.attr(label=title, color=style.BORDER, fontsize="13", margin="14")
            for block in edges:
                cluster.node(ids[block], style.escape_label([block]), color=color)
            for source, target in edges.edges:
                cluster.edge(ids[source], ids[target], color=color)
        description.append(f"{title}: {', '.join(f'{a} -> {b}' for a, b in edges.edges)}")
    return Diagram(graph.source, "\n".join(description))
