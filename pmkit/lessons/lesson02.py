"""Tasks of lesson 2: real passes that share and invalidate results."""

from pmkit import Pipeline
from pmkit.exercises import (
    Exercise,
    Prediction,
    built_at_most,
    in_order,
    invalidated_by,
    times_built,
)

count_trees = Prediction(
    "recordings/count",
    times_built("domtree"),
    hints=["Two passes need the tree. Is the first tree still correct when the second pass runs?"],
    because="The first tree is for `sroa`. `simplifycfg` changes the CFG and invalidates it, so "
    "the loop passes need a second one.",
    show_passes=False,
)

# LLVM's passes, without the analyses that this lesson does not teach.
_PASSES = (
    Pipeline(rules={"manager": "new"})
    .declare("sroa", requires=["domtree"], preserves=["domtree"])
    .declare("early-cse", requires=["domtree"], preserves=["domtree"])
    .declare("instcombine", requires=["domtree"], preserves=["domtree"])
    .declare("adce", requires=["postdomtree"], preserves=["domtree", "postdomtree"])
    .declare("simplifycfg")
)


def _make_pipeline(text: str) -> Pipeline:
    keys = text.split(",")
    passes = {key: _PASSES[key] for key in keys}
    return _PASSES.replace(pipeline=keys, passes=passes)


longer_pipeline = Prediction(
    _make_pipeline("sroa,simplifycfg,early-cse,simplifycfg,instcombine,simplifycfg"),
    times_built("domtree"),
    hints=["A tree is computed when a pass requests it, and not when it is invalidated."],
    because="Each pass that requests the tree finds the cache empty. No pass requests a tree after "
    "the last `simplifycfg`.",
)

invalidated_results = Prediction(
    _make_pipeline("sroa,adce,simplifycfg"),
    invalidated_by("simplifycfg"),
    hints=["Which results are in the cache when `simplifycfg` starts?"],
    because="`simplifycfg` requests neither tree, but both are in the cache, and it preserves "
    "neither.",
)

_start = _make_pipeline("sroa,simplifycfg,early-cse,instcombine")
reorder_passes = Exercise(
    _start,
    built_at_most("domtree", 1),
    in_order("sroa", "simplifycfg"),
    may=["order"],
    hints=["An invalidation costs nothing if no later pass requests the result."],
    solution=_start.move("simplifycfg", 3),
    because="All users of the tree run before it is invalidated. In a real pipeline, the order "
    "also changes the quality of the code, and that usually matters more.",
)
