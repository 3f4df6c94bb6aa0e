"""Tasks of lesson 11: verifiers and skipped passes."""

from pmkit import Kind, Pipeline
from pmkit.exercises import Exercise, Prediction, Which, ending

verified_run = Prediction(
    "scenarios/verify-after-free",
    ending(),
    hints=["Which pass is the last user of the tree? Does a verifier run after a later pass?"],
    because="The tree is freed after `canonicalize`. After `strength-reduce`, the verifier of "
    "`loops` requests that tree.",
)

bisect = Prediction(
    Pipeline(functions={"f": {}, "g": {}}, rules={"bisect_limit": 4})
    .add("fold")
    .add("lower", optional=False)
    .add("cse", requires=["domtree"])
    .add("sink", requires=["domtree"]),
    Which("Which passes skip a function?", lambda event: event.kind is Kind.SKIP),
    hints=[
        "Only runs of optional passes are counted. The dominator tree is not optional.",
        "All passes run on `f` before any pass runs on `g`. The count continues on `g`.",
    ],
    because="Runs 1 to 3 are `fold`, `cse` and `sink` on `f`. Run 4 is `fold` on `g`. The trees "
    "for `g` are still computed, although their users skip it.",
)

_start = (
    Pipeline(rules={"verify": True})
    .declare("loops", requires=["domtree"], transitive=[], verify_reads=["domtree"])
    .declare("trip-counts", analysis=True, requires=["loops"], verify_reads=["loops"])
    .add(
        "peel",
        requires=["trip-counts", "loops", "domtree"],
        preserves=["trip-counts"],
        preserves_cfg=True,
    )
    .add("widen", requires=["loops"], preserves=["trip-counts"], preserves_cfg=True)
    .add("unroll", requires=["trip-counts"], preserves=["trip-counts"], preserves_cfg=True)
)
keep_verifiers = Exercise(
    _start,
    may=["loops.transitive", "trip-counts.transitive"],
    hints=[
        "The verdict says which verifier fails, and which result it reads.",
        "After you fix one verifier, a second one fails.",
    ],
    solution=_start.edit("loops", transitive=["domtree"]).edit("trip-counts", transitive=["loops"]),
    because="Each analysis requires transitively what its verifier reads, so the three results "
    "are freed together.",
)

flagged_run = Prediction(
    Pipeline(functions={"ordinary": {}, "debugged": {"optnone": True}})
    .with_rules(executed_flag="analyses")
    .declare("hotness", analysis=True, optional=True)
    .add("emit", requires=["hotness"], optional=False),
    ending(),
    hints=["What does `getAnalysis` do while the flag is clear?"],
    because="`getAnalysis` fails its assertion on `debugged`. The flag detects the bug, but does "
    "not fix it. `emit` must accept null, or `hotness` must never skip a function.",
)
