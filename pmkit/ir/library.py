"""The bodies of the passes in `pmkit.model.passes.LIBRARY`."""

from pmkit.ir import analyses, transforms
from pmkit.ir.api import Body
from pmkit.model.passes import BUILTIN, Pass

BODIES: dict[str, Body] = {
    "domtree": analyses.compute_domtree,
    "postdomtree": analyses.compute_postdomtree,
    "loops": analyses.compute_loops,
    "liveness": analyses.compute_liveness,
    "basiccg": analyses.compute_basiccg,
    "split-edges": transforms.split_edges,
    "merge-blocks": transforms.merge_blocks,
    "remove-dead-code": transforms.remove_dead_code,
    "remove-redundancy": transforms.remove_redundancy,
    "hoist": transforms.hoist_invariants,
    "thread-jumps": transforms.thread_jumps,
}


def get_body(decl: Pass) -> Body | None:
    """A built-in analysis has its library body by default."""
    body = decl.body or (decl.key if decl.key in BUILTIN and decl.analysis else "")
    return BODIES.get(body) if isinstance(body, str) else body
