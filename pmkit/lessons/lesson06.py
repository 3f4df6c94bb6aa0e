"""Tasks of lesson 6: a student's analysis manager, which is compared with the engine's traces."""

from pmkit import Pipeline
from pmkit.exercises import Prediction, invalidated_by
from pmkit.lessons import _analysis_manager as solution
from pmkit.lessons._manager_task import ManagerTask

dependent_result = Prediction(
    Pipeline(rules={"manager": "new"})
    .declare("trip-counts", analysis=True, transitive=["loops"])
    .add("measure", requires=["trip-counts", "postdomtree"], changes=False)
    .add("peel", requires=["domtree"], preserves=["domtree", "trip-counts"]),
    invalidated_by("peel"),
    hints=[
        "Four results are in the cache when `peel` starts.",
        "The `invalidate` method of `trip-counts` also queries `loops`.",
    ],
    because="`peel` preserves neither `postdomtree` nor `loops`. `trip-counts` depends on `loops`, "
    "so it is invalidated although `peel` preserves it.",
)

cache_results = ManagerTask(
    "Each analysis runs once for each function, at its first `get_result`.",
    [solution.ResultCache],
    hints=[
        "The key of the dictionary needs both the analysis and the function.",
        "`get_cached_result` never calls `analysis.run`.",
    ],
    because="A result is computed at the first request, and shared afterwards.",
)

_CLASSES = [solution.ResultCache, solution.Invalidator, solution.AnalysisManager]

invalidate_results = ManagerTask(
    "`invalidate` removes the results that a pass does not preserve, on that function only.",
    _CLASSES,
    has_invalidation=True,
    hints=[
        "Call `result.invalidate(function, preserved, invalidator)` for each result on `function`.",
        "Python does not allow deleting from a dictionary during iteration. Collect keys first.",
    ],
    because="Each result decides whether it is invalid, and the manager removes it.",
)

invalidate_dependents = ManagerTask(
    "A result is also removed if its dependency is. Each result is queried at most once per pass.",
    _CLASSES,
    has_invalidation=True,
    has_dependencies=True,
    hints=[
        "`Invalidator.invalidate` needs the dependency's result. Remove nothing until all "
        "results have answered.",
        "Store each answer in the `Invalidator`, and let the manager query through it too.",
    ],
    because="This is the algorithm of `AnalysisManager::invalidate` in LLVM.",
)
