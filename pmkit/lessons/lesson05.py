"""Tasks of lesson 5: adaptors and proxies."""

from itertools import pairwise

from pmkit import Kind, Pipeline, Trace
from pmkit.exercises import (
    Exercise,
    Goal,
    InWhatOrder,
    Objection,
    Prediction,
    built_at_most,
    times_built,
)

_PASSES = (
    Pipeline(functions={"f": {}, "g": {}}, rules={"manager": "new"})
    .declare("cse", requires=["domtree"], preserves_cfg=True)
    .declare("fold", requires=["domtree"], preserves_cfg=True)
)

module_pass = Prediction(
    _PASSES.add("cse").add("rename", kind="module", preserves=["domtree"]).add("fold"),
    times_built("domtree"),
    hints=["`rename` could have deleted a function. Does its return value say that it did not?"],
    because="`rename` does not preserve the proxy, so the caches of both functions are cleared.",
)

_CALLS = {"main": ["parse", "report"], "parse": ["token"], "token": [], "report": ["token"]}
visit_order = Prediction(
    _PASSES.replace(functions={name: {"calls": calls} for name, calls in _CALLS.items()}).replace(
        pipeline="cgscc(function(cse))"
    ),
    InWhatOrder(
        "In what order does `cgscc(function(cse))` run `cse`?",
        lambda event: event.kind is Kind.RUN and event.subject.key == "cse",
    ),
    hints=["Follow the calls from `main`, in order. Visit a function after all its callees."],
    because="Each function is visited once, after every function that it calls.",
    show_passes=False,
)


def _check_order(trace: Trace) -> Objection | None:
    runs = [(step, e.subject.key) for step, e in enumerate(trace) if e.kind is Kind.RUN]
    steps = {key: [step for step, other in runs if other == key] for key in ("cse", "fold")}
    if max(steps["cse"], default=0) > (first := min(steps["fold"], default=len(trace))):
        return Objection("`fold` runs before the last run of `cse`.", first)
    return None


def _check_one_tree(trace: Trace) -> Objection | None:
    for earlier, later in pairwise(trace.lifetimes("domtree")):
        if earlier.freed is None or earlier.freed > later.created:
            return Objection("Two trees are in memory at the same time.", later.created)
    return None


_start = _PASSES.replace(pipeline="function(cse,fold)")
limit_memory = Exercise(
    _start,
    Goal("`cse` runs on both functions before `fold` runs on either.", _check_order),
    Goal("At most one dominator tree is in memory at a time.", _check_one_tree),
    may=["adaptors", "add"],
    hints=[
        "One adaptor runs all its passes on one function. You need two adaptors.",
        "A result stays in the cache until it is invalidated. This lesson shows two ways to do it.",
    ],
    solution=_start.replace(pipeline="function<eager-inv>(cse),function<eager-inv>(fold)"),
    because="Two adaptors give the order, and each tree is invalidated before the next function. "
    "The pipeline uses less memory, but computes more trees.",
)

_start = (
    _PASSES.declare("globals", kind="module", analysis=True, stateless=True)
    .add("cse")
    .add("rename", kind="module", preserves_cfg=True)
    .add("hoist", requires=["globals", "domtree"], preserves=["globals"])
)
use_proxies = Exercise(
    _start,
    built_at_most("domtree", 2),
    may=["add", "rename.preserves_proxies"],
    hints=[
        "`hoist` cannot compute a module analysis. Adding an analysis means `require<...>`.",
        "A function's result survives a module pass only if that pass preserves two things.",
    ],
    solution=_start.add("globals", at=0).edit("rename", preserves_proxies=True),
    because="`globals` is cached before the adaptor starts, and `rename` preserves the proxy.",
)
