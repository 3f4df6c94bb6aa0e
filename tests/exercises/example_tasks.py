"""One exercise for each kind of edit. Several are those of the lessons of release 0.1.0."""

from pmkit import Pipeline, ir
from pmkit.exercises import (
    Exercise,
    Goal,
    Objection,
    at_most_managers,
    built_at_most,
    freed_right_after,
    gets,
    in_order,
    scheduled_as,
)

start = (
    Pipeline()
    .add("merge-blocks", requires=["domtree"], breaks=["domtree"])
    .add("cse", requires=["domtree"], preserves=["domtree"])
    .add("fold")
    .add("report", peeks=["domtree"], preserves_all=True, changes=False)
)
declare_use = Exercise(
    start,
    gets("report", "domtree"),
    built_at_most("domtree", 2),
    may=["preserves", "preserves_cfg", "uses"],
    solution=start.edit("fold", preserves=["domtree"]).edit("report", uses=["domtree"]),
    because="`fold` preserves the tree.",
)

analyses = ["domtree", "aliases", "memory"]
start = (
    Pipeline()
    .declare("aliases", analysis=True, requires=["domtree"], points_into=["domtree"])
    .declare("memory", analysis=True, requires=["aliases"], points_into=["aliases"])
    .add("cse", requires=analyses, preserves=analyses)
    .add("dead-stores", requires=["memory"])
)
declare_transitive = Exercise(
    start,
    may=["aliases.transitive", "memory.transitive"],
    solution=start.edit("aliases", transitive=["domtree"]).edit("memory", transitive=["aliases"]),
)

start = (
    Pipeline(functions={"f": {"loops": ["f.loop"]}, "g": {}})
    .add("cse", requires=["domtree"], preserves=["domtree"])
    .add("annotate", kind="module", requires=["domtree"])
    .add("merge-blocks", requires=["domtree"], breaks=["domtree"])
)
share_tree = Exercise(
    start,
    built_at_most("domtree", 2),
    may=["kind", "preserves", "add", "order"],
    solution=start.edit("annotate", kind="function", preserves=["domtree"]),
)

start = (
    Pipeline(functions={"f": {}, "g": {}})
    .add("cse", requires=["domtree"], preserves=["domtree"])
    .add("link", kind="module")
    .add("sink", requires=["domtree"])
)
join_managers = Exercise(
    start,
    at_most_managers("function", 1),
    in_order("link", "sink"),
    freed_right_after("domtree", "sink"),
    may=["order", "add"],
    solution=start.move("link", 0),
)

start = Pipeline().add("first").add("second")
match_schedule = Exercise(
    start,
    scheduled_as("domtree", "first", "loops", "second"),
    may=["requires", "preserves"],
    solution=start.edit("first", requires=["domtree"], preserves=["domtree"]).edit(
        "second", requires=["loops"]
    ),
)


def fold_sums(function, pm):
    for block in function.blocks.values():
        for index, old in enumerate(block):
            if old.op == "+" and not old.reads:
                block[index] = ir.instruction(f"{old.target} = {sum(old.args)}")
    return True


def find_sum(trace):
    sums = [it for it in trace.ir.after["size"].instructions() if it.op == "+" and not it.reads]
    return Objection(f"`{sums[0]}` is still there.") if sums else None


start = ir.Program(
    size="""
    entry(w, flag): h = 3 + 4; area = w * h; if flag then yes else no
    yes: edge = 1 + 1; all = area + edge; return all
    no: return area
    """
).pipeline(ir.transform("fold")(lambda function, pm: False))
write_fold = Exercise(
    start,
    Goal("No sum of two numbers is left.", find_sum),
    may=["fold.body"],
    solution=start.edit("fold", body=fold_sums),
)
