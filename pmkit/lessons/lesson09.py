"""Tasks of lesson 9: on-the-fly managers."""

from pmkit import Pipeline, load
from pmkit.exercises import Exercise, Prediction, built_at_most, gets, handed, times_built

_ISOLATED = load("scenarios/on-the-fly-isolation")
_THREE_FUNCTIONS = Pipeline(functions={"f": {}, "g": {}, "h": {}}).add(
    "cse", requires=["domtree"], preserves=["domtree"]
)

inner_request = Prediction(
    _ISOLATED,
    handed("scev", "data-layout"),
    hints=["`scev` is not in the main pipeline. Which passes can it access?"],
    because="`scev` runs in a separate manager, which has no `data-layout`. For the same reason, "
    "`dependence` gets the default alias analysis.",
)

on_the_fly_trees = Prediction(
    _THREE_FUNCTIONS.add(
        "outline", kind="module", requires=["domtree", "postdomtree"], preserves=["domtree"]
    ),
    times_built("domtree"),
    hints=[
        "Count the trees for `cse` first. Can `outline` use any of them?",
        "`postdomtree` does not need `domtree`. But which passes run when `outline` requests it?",
    ],
    because="Three trees are for `cse`. Each of the six requests computes another, because a "
    "request for `postdomtree` also runs the whole on-the-fly manager.",
)

_start = _ISOLATED.edit("scev", requires=["data-layout"], uses=[])
precise_aliases = Exercise(
    _start,
    gets("dependence", "basic-aa"),
    may=["requires"],
    hints=[
        "The on-the-fly manager contains only what its own analyses require.",
        "A group gives the implementation that is available. Which pass can require it by name?",
    ],
    solution=_start.edit("dependence", requires=["basic-aa"]),
    because="The on-the-fly manager now has its own instance of `basic-aa`, so the group does not "
    "use its default.",
)

_start = _THREE_FUNCTIONS.add("annotate", kind="module", requires=["domtree", "loops"]).add(
    "merge-blocks", requires=["domtree"], breaks=["domtree", "loops"]
)
avoid_on_the_fly = Exercise(
    _start,
    built_at_most("domtree", 3),
    may=["annotate.kind", "annotate.preserves", "annotate.preserves_cfg"],
    hints=[
        "An on-the-fly manager never shares a result. Which kind of pass needs no such manager?",
        "Then look for a pass that invalidates a tree that is still correct.",
    ],
    solution=_start.edit("annotate", kind="function", preserves=["domtree"]),
    because="As a function pass, `annotate` is in the same manager as the other two passes, and "
    "shares their tree.",
)
