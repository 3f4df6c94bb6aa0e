"""Tasks of lesson 1: dominators in the CFG of count.c."""

from collections.abc import Sequence

import pmkit
from pmkit.course.dominators import Successors, compute_idoms
from pmkit.exercises import OneOf, Prediction
from pmkit.model.graphs import iter_ancestors

_TRACE = pmkit.run("recordings/count")
assert _TRACE.ir
_FUNCTION = _TRACE.ir.before["count_multiples"]
_CFG = {block: _FUNCTION.successors(block) for block in _FUNCTION.blocks}


def _add_edge(edge: str) -> Successors:
    source, target = edge.split(" -> ")
    return _CFG | {source: (*_CFG[source], target)}


def _list_dominators(block: str) -> list[str]:
    return [*iter_ancestors(compute_idoms(_CFG), block)]


def _ask(text: str, options: Sequence[str], answer: object, hint: str, because: str) -> Prediction:
    question = OneOf(text, options, lambda _: (str(answer), None))
    return Prediction(_TRACE, question, hints=[hint], because=because, show_passes=False)


immediate_dominator = _ask(
    "Which block is the immediate dominator of `if.end`?",
    ["entry", "for.cond", "for.body", "if.then"],
    compute_idoms(_CFG)["if.end"],
    "List the paths from `entry` to `if.end`. Which is the last block that all of them contain?",
    "One path avoids `if.then`. Every path contains `for.body`.",
)

common_dominator = _ask(
    "Which is the nearest block that dominates both `if.then` and `for.end`?",
    [*_CFG],
    next(block for block in _list_dominators("if.then") if block in _list_dominators("for.end")),
    "Go up the dominator tree from both blocks, until the two paths meet.",
    "It is their nearest common ancestor in the tree. LLVM calls this "
    "`findNearestCommonDominator`.",
)

added_edge = _ask(
    "After this change, which block is the immediate dominator of `for.inc`?",
    ["for.cond", "for.body", "if.then", "if.end"],
    compute_idoms(_add_edge("if.then -> for.inc"))["for.inc"],
    "There is now a path to `for.inc` that avoids `if.end`. Where do the paths separate?",
    "The old tree says `if.end`, which is now wrong. One new edge has made the tree incorrect.",
)

_EDGES = ["entry -> for.end", "if.then -> for.end", "for.cond -> for.inc"]
harmless_edge = _ask(
    "Which new edge leaves the dominator tree unchanged?",
    _EDGES,
    next(edge for edge in _EDGES if compute_idoms(_add_edge(edge)) == compute_idoms(_CFG)),
    "Does the edge add a path that avoids the immediate dominator of its target?",
    "This edge is a `break` statement. Every path to `for.end` still contains `for.cond`. So a "
    "changed CFG may have the same tree, but a pass cannot assume that.",
)
