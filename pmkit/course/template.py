"""The tasks of the notebook with the same name. Each top-level variable is one task."""

from pmkit import Pipeline
from pmkit.exercises import Exercise, Prediction, built_at_most, times_built

start = (
    Pipeline(rules={"manager": "new"})
    .add("fold", requires=["domtree"])
    .add("merge-blocks", requires=["domtree"], breaks=["domtree"])
    .add("hoist", requires=["domtree"])
)

tree_count = Prediction(
    start,
    times_built("domtree"),
    hints=["Which passes preserve the tree?"],
    because="No pass preserves the tree, so each pass computes a new one.",
)

share_tree = Exercise(
    start,
    built_at_most("domtree", 2),
    may=["preserves"],
    hints=["Which pass invalidates a tree that is still correct?"],
    solution=start.toggle("fold", "preserves", "domtree"),
    because="`fold` does not change the CFG, so it can preserve the tree.",
)
