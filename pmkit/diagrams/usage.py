"""A pipeline's declarations: its passes in order, and the AnalysisUsage of each."""

from collections.abc import Mapping
from itertools import pairwise

from pmkit.diagrams import style
from pmkit.diagrams.diagram import Diagram
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import get_preservation
from pmkit.trace.lifetimes import Status

MAX_PASSES, MAX_EDGES = 30, 90


def draw_usage(
    pipeline: Pipeline, current_entry: int | None = None, state: Mapping[str, Status] = {}
) -> Diagram | None:
    """Return None if `pipeline` is empty, or so large that the edges would hide the passes."""
    if not 0 < len(pipeline.entries) <= MAX_PASSES:
        return None
    nodes = [(f"p{index}", decl) for index, decl in enumerate(pipeline.added)]
    entry_ids = [node_id for node_id, _ in nodes]
    # An edge's target gets its own node, because dot can abort on labelled edges within a rank.
    target_ids: dict[str, str] = {}
    edges = []
    for node_id, decl in nodes:  # A worklist: each target is appended.
        if node_id not in entry_ids and decl in pipeline.added:
            continue
        preserved = [key for key in decl.preserves if get_preservation(pipeline, decl, key)]
        for field, key in style.iter_edges(decl, preserved):
            if key not in target_ids:
                target_ids[key] = f"a{len(nodes)}"
                nodes.append((target_ids[key], pipeline.declared[key]))
            edges.append((node_id, decl, field, key))
        if len(edges) > MAX_EDGES:
            return None

    graph = style.create_graph("dot")
    graph.attr(rankdir="LR", nodesep="0.22", ranksep="0.45")
    for node_id, decl in nodes:
        notes = [decl.kind] * (decl.kind != "function")
        notes += ["preserves all"] * (decl.preserves_all and not decl.analysis)
        notes += ["preserves the CFG"] * decl.preserves_cfg
        lines = style.wrap_text(decl.name, 28) + [f"({', '.join(notes)})"] * bool(notes)
        attributes = style.get_node_style(decl)
        if status := state.get(decl.key):
            lines = [*lines, f"{style.STATES[status][0]} {status}"]
            attributes |= style.get_tinted_style(style.STATES[status][1])
        attributes |= {"penwidth": "3"} if node_id == f"p{current_entry}" else {}
        graph.node(node_id, style.escape_label(lines), height="0.4", width="1.4", **attributes)
    with graph.subgraph(graph_attr={"rank": "same"}) as rank:
        for node_id in entry_ids:
            rank.node(node_id)
        for pair in pairwise(entry_ids):
            rank.edge(*pair, color=style.BORDER, penwidth="3", weight="100", arrowsize="0.4")
    description = [repr(pipeline)]
    for node_id, decl, field, key in edges:
        graph.edge(node_id, target_ids[key], **style.get_edge_style(field))
        description.append(f"{decl.name} {style.EDGES[field][0]} {pipeline.declared[key].name}")
    return Diagram(graph.source, "\n".join(description))
