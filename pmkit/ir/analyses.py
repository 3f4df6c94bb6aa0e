"""The bodies of the library analyses. Each result is a dict, so that results are comparable."""

from collections.abc import Mapping

from pmkit.ir.api import Requests
from pmkit.model import graphs
from pmkit.model.cfg import Cfg


def compute_domtree(function: Cfg, pm: Requests) -> dict[str, str | None]:
    """Map each block to its immediate dominator."""
    return graphs.compute_dominators(function.graph, function.entry)


def compute_postdomtree(function: Cfg, pm: Requests) -> dict[str, str | None]:
    """Map each block to its immediate post-dominator."""
    return graphs.compute_post_dominators(function.graph)


def compute_loops(function: Cfg, pm: Requests) -> dict[str, frozenset[str]]:
    """Map the header of each natural loop to its blocks."""
    return graphs.find_natural_loops(function.graph, function.entry, pm.get_analysis("domtree"))


def get_live_out(function: Cfg, block: str, live_in: Mapping[str, frozenset[str]]) -> set[str]:
    return {variable for successor in function.successors(block) for variable in live_in[successor]}


def compute_liveness(function: Cfg, pm: Requests) -> dict[str, frozenset[str]]:
    """Map each block to its live-in variables."""
    graph = function.graph
    live_in = dict.fromkeys(graph, frozenset[str]())
    worklist = list(graph)
    while worklist:
        block = worklist.pop()
        live = get_live_out(function, block, live_in)
        for instruction in reversed(function.blocks[block]):
            live.discard(instruction.target)
            live |= instruction.reads
        if live != live_in[block]:
            live_in[block] = frozenset(live)
            worklist += graph.pred[block]
    return live_in


def compute_basiccg(functions: Mapping[str, Cfg], pm: Requests) -> dict[str, frozenset[str]]:
    """Map each function to its callees."""
    return {name: frozenset(function.callees) for name, function in functions.items()}
