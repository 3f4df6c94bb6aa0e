"""Tasks of lesson 4: the return values of a plugin's passes."""

from pmkit import Pipeline
from pmkit.exercises import Exercise, OneOf, Prediction, built_at_most, times_built

plugin_trees = Prediction(
    "recordings/plugin",
    times_built("domtree"),
    hints=["The pass manager trusts each return value. Which pass does not preserve the tree?"],
    because="`mul-to-shift` invalidates the first tree, so `instsimplify` computes another. "
    "`check-division` claims to preserve that one, so `early-cse` shares it.",
    show_passes=False,
)

conservative_fix = Prediction(
    Pipeline(rules={"manager": "new"})
    .add("sroa", requires=["domtree"], preserves_cfg=True)
    .add("mul-to-shift", preserves_cfg=True)
    .add("instsimplify", requires=["domtree"], preserves_cfg=True)
    .add("check-division", breaks=["domtree"])
    .add("early-cse", requires=["domtree"], preserves_cfg=True),
    times_built("domtree"),
    hints=["Which passes request the tree after it is invalidated?"],
    because="`early-cse` needs a new tree. This fix is correct, and costs one computation.",
)

_start = (
    Pipeline(rules={"manager": "new"})
    .add("count-loops", requires=["domtree", "loops"], changes=False)
    .add("rename-values")
    .add("split-edges", requires=["domtree", "loops"], breaks=["loops"])
    .add("hoist", requires=["domtree", "loops"])
)
plugin_claims = Exercise(
    _start,
    built_at_most("domtree", 1),
    built_at_most("loops", 2),
    may=["preserves", "preserves_cfg"],
    hints=["One pass is like `mul-to-shift`. The other is like the fixed `check-division`."],
    solution=_start.edit("rename-values", preserves_cfg=True).edit(
        "split-edges", preserves=["domtree"]
    ),
    because="`rename-values` preserves the CFG. `split-edges` preserves only what it updates.",
)

_RESULTS = ["the dominator tree", "the loops", "a table of facts about each instruction", "none"]
unreported_change = Prediction(
    "recordings/plugin",
    OneOf("Which cached result can become incorrect?", _RESULTS, lambda _: (_RESULTS[2], None)),
    hints=["The pass deletes one instruction and creates another. Which result refers to them?"],
    because="The table would refer to the deleted instruction, and lack the new one. LLVM's "
    "`DemandedBits` is such a table. `all()` makes a claim about every analysis, not only about "
    "those in your pipeline.",
    show_passes=False,
)
