"""Tasks of lesson 3: true and false claims in a PreservedAnalyses."""
# mypy: allow-untyped-defs

from typing import Any

from pmkit import Pipeline, Trace, ir, load
from pmkit.exercises import Exercise, Goal, Objection, OneOf, Prediction, built_at_most


def _get_return_value(trace: Trace) -> tuple[str, int]:
    assert trace.ir
    return str(trace.ir.after.answer), len(trace) - 1


return_value = Prediction(
    load("scenarios/false-preserve").with_rules(manager="new"),
    OneOf("What does the program return after both passes?", ["42", "84", "0"], _get_return_value),
    hints=["In the old tree, `check` dominates `done`. Which value does `done` reuse from it?"],
    because="`done` reuses `area` from `check`. The new path skips `check`, so `area` is not set.",
    show_passes=False,
)

_start = (
    Pipeline(rules={"manager": "new"})
    .declare("aliases", analysis=True)
    .add("fold", requires=["loops", "aliases"], breaks=["aliases"])
    .add("split-edges", requires=["loops", "aliases"], breaks=["loops"])
    .add("hoist", requires=["domtree", "loops", "aliases"])
)
choose_claims = Exercise(
    _start,
    built_at_most("domtree", 1),
    built_at_most("loops", 2),
    built_at_most("aliases", 2),
    may=["preserves", "preserves_cfg"],
    hints=[
        "`preserves_cfg` preserves both the tree and the loops.",
        "`split-edges` changes the CFG, so it must name each analysis that it keeps correct.",
    ],
    solution=_start.edit("fold", preserves_cfg=True).edit(
        "split-edges", preserves=["domtree", "aliases"]
    ),
    because="Each pass preserves the results that it keeps correct, and no others.",
)


def _change_nothing(function: Any, pm: Any) -> bool:
    return False


def _iter_instructions(trace: Trace) -> Any:
    assert trace.ir
    blocks = trace.ir.after["size"].blocks
    return ((name, instruction) for name, block in blocks.items() for instruction in block)


def _check_sunk(trace: Trace) -> Objection | None:
    names = [
        name for name, instruction in _iter_instructions(trace) if instruction.target == "area"
    ]
    return None if names == ["yes"] else Objection("`area` is not only in `yes`.", len(trace) - 1)


def _check_folded(trace: Trace) -> Objection | None:
    for _, instruction in _iter_instructions(trace):
        if instruction.op == "+" and not instruction.reads:
            return Objection(f"`{instruction}` is not folded.", len(trace) - 1)
    return None


def sink(function, pm):
    live = pm.get_analysis("liveness")
    for name, block in function.blocks.items():
        if len(block) < 2 or not block[-2].pure or block[-2].target in block[-1].reads:
            continue
        users = [it for it in function.successors(name) if block[-2].target in live[it]]
        if len(users) == 1 and function.graph.in_degree(users[0]) == 1:
            moved = block.pop(-2)
            function.blocks[users[0]].insert(0, moved)
            live[users[0]] = (live[users[0]] - {moved.target}) | moved.reads
            return True
    return False


def fold(function, pm):
    changed = False
    for block in function.blocks.values():
        for index, old in enumerate(block):
            if old.op == "+" and not old.reads:
                block[index] = ir.instruction(f"{old.target} = {sum(old.args)}")
                changed = True
    return changed


SINKABLE = ir.Program(
    main="entry: x = size(3, 1); return x",
    size="""
    entry(half, flag): w = half + half; area = w * 7; if flag then yes else no
    yes: return area
    no: return 0
    """,
)
_sink = ir.transform("sink", requires=[ir.liveness], preserves=[ir.liveness], preserves_cfg=True)
_start = SINKABLE.pipeline(_sink(_change_nothing), ir.remove_dead_code).with_rules(manager="new")
update_liveness = Exercise(
    _start,
    Goal("`area` is computed only in `yes`.", _check_sunk),
    may=["sink.body"],
    hints=[
        "`live` is the cached result. It maps each block to a set. One entry must change.",
        "At the start of that block, `moved.target` is no longer live, and `moved.reads` are.",
    ],
    solution=_start.edit("sink", body=sink),
    because="The pass updates the cached result, so its claim is true. One line replaces a "
    "complete recomputation.",
)

FOLDABLE = ir.Program(
    size="""
    entry(w, flag): h = 3 + 4; area = w * h; if flag then yes else no
    yes: edge = 1 + 1; all = area + edge; return all
    no: return area
    """
)
_start = FOLDABLE.pipeline(ir.transform("fold", preserves_cfg=True)(_change_nothing))
_start = _start.with_rules(manager="new")
fold_constants = Exercise(
    _start,
    Goal("No sum of two constants remains.", _check_folded),
    may=["fold.body"],
    hints=[
        'A block is a list. Replace an element with `ir.instruction("x = 5")`.',
        "Return `True` if you changed the function. `False` claims that every result is preserved.",
    ],
    solution=_start.edit("fold", body=fold),
    because="The pass changes instructions and no edge, so `preserves_cfg` is true.",
)
