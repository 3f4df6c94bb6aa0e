"""Tasks of lesson 7: the legacy manager's schedule and last users."""

from pmkit import Pipeline
from pmkit.exercises import (
    Exercise,
    Prediction,
    built_at_most,
    freed_after,
    gets,
    handed,
    times_built,
)

unchanged_function = Prediction(
    Pipeline()
    .add("cse", requires=["domtree"], preserves=["domtree"])
    .add("simplify-cfg", requires=["domtree"], changes=False)
    .add("sink", requires=["domtree"], preserves=["domtree"]),
    times_built("domtree"),
    hints=["What does the scheduler know about `simplify-cfg` before it runs?"],
    because="`simplify-cfg` does not declare that it preserves the tree, so the schedule has a "
    "second one for `sink`. The new pass manager would compute only one.",
)

undeclared_use = Prediction(
    Pipeline()
    .add("cse", requires=["domtree"], preserves=["domtree"])
    .add("report", peeks=["domtree"], changes=False, preserves_all=True),
    handed("report", "domtree"),
    hints=["The manager knows only what `getAnalysisUsage` declares. Does it know of this call?"],
    because="`cse` is the last pass that declares a use, so the tree is freed after `cse`.",
)

last_users = Prediction(
    Pipeline()
    .add("measure", requires=["domtree", "postdomtree"], preserves_all=True, changes=False)
    .add("count", uses=["domtree"], preserves_all=True, changes=False)
    .add("report", peeks=["domtree", "postdomtree"], preserves_all=True, changes=False),
    freed_after("measure"),
    hints=["No result is invalidated here. Which pass is the last user of each tree?"],
    because="`count` declares its use, so it is the last user of `domtree`. `report` declares "
    "nothing, so `measure` is the last user of `postdomtree`.",
)

_start = (
    Pipeline()
    .add("merge-blocks", requires=["domtree"], breaks=["domtree"])
    .add("cse", requires=["domtree"], preserves=["domtree"])
    .add("fold")
    .add("report", peeks=["domtree"], preserves_all=True, changes=False)
)
extend_lifetime = Exercise(
    _start,
    gets("report", "domtree"),
    built_at_most("domtree", 2),
    may=["preserves", "preserves_cfg", "uses"],
    hints=[
        "The second tree must be neither invalidated nor freed before `report` runs.",
        "`fold` does not use the tree. Does it declare that it preserves the tree?",
    ],
    solution=_start.edit("fold", preserves=["domtree"]).edit("report", uses=["domtree"]),
    because="No pass invalidates the second tree before `report`, and its last user is now late "
    "enough.",
)

_start = (
    Pipeline()
    .add("cse", requires=["domtree"], preserves=["domtree"])
    .add("vendor", requires=["domtree"], preserves=["domtree"], breaks=["domtree"])
    .add("sink", requires=["domtree"], preserves=["domtree"])
)
isolate_false_claim = Exercise(
    _start,
    built_at_most("domtree", 2),
    may=["add"],
    hints=[
        "Adding `domtree` has no effect: the scheduler drops an analysis that is available.",
        "Add a new pass after which the old tree is not available.",
    ],
    solution=_start.add("barrier", at=2, kind="module", changes=False, preserves_all=True),
    because="A barrier forces a new tree. So does any pass that does not preserve the old one.",
)
