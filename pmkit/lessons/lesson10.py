"""Tasks of lesson 10: transitive requirements, and the order of requirements."""

from pmkit import Kind, Pipeline, Trace
from pmkit.exercises import Exercise, OneOf, Prediction, built_at_most

_ENTRIES = ["the first form-clauses", "lower-cf", "the second form-clauses"]


def _find_failing_entry(trace: Trace) -> tuple[str, int]:
    added_count = sum(event.kind is Kind.ADD and not event.subject.decl.analysis for event in trace)
    return _ENTRIES[added_count - 1], len(trace) - 1


partly_preserved = Prediction(
    "scenarios/transitive-not-preserved",
    OneOf("LLVM crashes. Which pass is it scheduling?", _ENTRIES, _find_failing_entry),
    hints=["After `lower-cf`, which of the two analyses are available? Which does the last need?"],
    because="The intervals are available, but the tree that they require transitively is not. The "
    "scheduler looks up that tree, and gets null.",
)

_start = (
    Pipeline()
    .add("rotate", requires=["loops"], preserves=["loops"])
    .add("unswitch", requires=["loops"], preserves=["loops"], breaks=["domtree"])
    .add("unroll", requires=["loops"])
)
both_or_neither = Exercise(
    _start,
    built_at_most("loops", 2),
    may=["preserves", "preserves_cfg"],
    hints=[
        "Preserving neither result is always safe. If both passes do that, `loops` runs 3 times.",
        "Which of the two passes keeps the tree correct?",
    ],
    solution=_start.edit("rotate", preserves=["loops", "domtree"]).edit("unswitch", preserves=[]),
    because="`rotate` can preserve both results. `unswitch` makes the tree incorrect, so it cannot "
    "preserve `loops` either.",
)

_start = (
    Pipeline()
    .declare("close-loops", breaks=["postdomtree"])
    .declare("simplify-loops", breaks=["postdomtree", "close-loops"])
    .edit("close-loops", preserves=["simplify-loops"])
    .add("vectorize", requires=["postdomtree", "close-loops", "simplify-loops"])
)
order_requirements = Exercise(
    _start,
    may=["vectorize.requires"],
    hints=[
        "Each requirement must be preserved by all requirements that are scheduled after it.",
        "An analysis preserves everything. What does each transform preserve?",
    ],
    solution=_start.edit("vectorize", requires=["simplify-loops", "close-loops", "postdomtree"]),
    because="No transform preserves the analysis, so it comes last. Only `close-loops` preserves "
    "the other transform, so it comes second.",
)

_start = (
    Pipeline()
    .declare("sort-globals", kind="module")
    .declare("merge-globals", kind="module", breaks=["sort-globals"])
    .add("emit", requires=["sort-globals", "merge-globals"])
)
terminate_scheduler = Exercise(
    _start,
    built_at_most("sort-globals", 1),
    may=["preserves", "emit.requires"],
    hints=[
        "One module pass must preserve the other. Only one of the two claims is true.",
        "With that claim, scheduling ends, but `sort-globals` runs twice. Now change the order.",
    ],
    solution=_start.edit("sort-globals", preserves=["merge-globals"]).edit(
        "emit", requires=["merge-globals", "sort-globals"]
    ),
    because="`sort-globals` runs second and preserves `merge-globals`, so both are available.",
)
