"""Tasks of lesson 8: nested managers."""

from pmkit import Kind, Pipeline
from pmkit.exercises import (
    Exercise,
    InWhatOrder,
    Prediction,
    at_most_managers,
    built_at_most,
    handed,
    in_order,
)

after_module_pass = Prediction(
    "scenarios/lost-after-module-pass",
    handed("verifier", "profile", "estimator", "no-profile"),
    hints=["`estimator` stores the profile of one function. Which function would that be?"],
    because="The estimator's results end with the first function pass manager. The scheduler then "
    "finds no implementation of the group, and uses the default.",
)

execution_order = Prediction(
    Pipeline(functions={"f": {}, "g": {}}).add("a").add("b").add("m", kind="module").add("c"),
    InWhatOrder(
        "In what order do the passes run? Omit the managers.",
        lambda event: event.kind is Kind.RUN and not event.subject.manages,
    ),
    hints=["Draw the schedule as a tree. Which passes share a function pass manager?"],
    because="`a` and `b` share a manager, so both run on `f` before either runs on `g`.",
)

_start = (
    Pipeline(functions={"f": {}, "g": {}})
    .add("cse", requires=["domtree"], preserves=["domtree"])
    .add("link", kind="module", preserves=["domtree"])
    .add("hoist", requires=["domtree"], preserves=["domtree"])
    .add("strip", kind="module", preserves=["domtree"])
    .add("sink", requires=["domtree"], preserves=["domtree"])
)
one_function_manager = Exercise(
    _start,
    at_most_managers("function", 1),
    built_at_most("domtree", 2),
    in_order("link", "hoist", "strip"),
    may=["order"],
    hints=[
        "Each module pass between two function passes ends a manager.",
        "`hoist` must stay between the module passes. The other function passes can move there.",
    ],
    solution=_start.move("link", 0).move("strip", 4),
    because="The function passes are consecutive, so they share one manager and one tree.",
)

_LOOP_ANALYSES = ["domtree", "loops", "trip-counts"]
_start = (
    Pipeline(functions={"f": {"loops": ["first", "second"]}})
    .declare("trip-counts", analysis=True)
    .declare("aliases", analysis=True)
    .add("rotate", kind="loop", requires=["trip-counts"], preserves=_LOOP_ANALYSES)
    .add("hoist", kind="loop", requires=["aliases"], preserves=[*_LOOP_ANALYSES, "aliases"])
    .add("delete", kind="loop", preserves=_LOOP_ANALYSES)
)
one_loop_manager = Exercise(
    _start,
    at_most_managers("loop", 1),
    may=["requires", "preserves"],
    hints=[
        "`aliases` must be available before the first loop pass runs.",
        "After the last pass, the first pass runs on the next loop. What must the last pass "
        "preserve?",
    ],
    solution=_start.toggle("rotate", "requires", "aliases")
    .toggle("rotate", "preserves", "aliases")
    .toggle("delete", "preserves", "aliases"),
    because="The first pass requires both analyses, and every pass preserves them. "
    "`getLoopAnalysisUsage` does the same for LLVM's loop passes.",
)
