"""Two pipelines side by side."""

from pmkit.api import contrast
from pmkit.diagrams.managers import get_title
from pmkit.explain.compare import PassRun, align_runs, describe_changes
from pmkit.explain.formatting import join_words
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data


def build_comparison_scene(left: Trace, right: Trace) -> Data:
    return {
        "changes": describe_changes(left, right) if left is not right else [],
        "pairs": _describe_pairs(left, right),
        "shown": "right",
    }


def build_contrast_scene(trace: Trace) -> Data:
    """`shown` is the side whose steps are the trace's own, if there is one."""
    result, own_manager = (
        contrast(trace),
        not trace.from_log and trace.pipeline.rules.manager,
    )
    declared = {**result.new.pipeline.declared, **result.legacy.pipeline.declared}
    return {
        "builds": [[declared[key].name, *counts] for key, counts in result.builds.items()],
        "differences": [
            {"text": text, "step": step if manager == own_manager else None}
            for manager, step, text in result.differences
        ]
        + [{"text": result.caveat, "step": None}] * bool(result.caveat),
        "pairs": _describe_pairs(result.legacy, result.new),
        "shown": own_manager and {"legacy": "left", "new": "right"}[own_manager],
    }


def _describe_pairs(left: Trace, right: Trace) -> list[Data]:
    return [
        {
            "difference": pair.difference,
            "left": _describe_run(pair.left, pair.right),
            "right": _describe_run(pair.right, pair.left),
        }
        for pair in align_runs(left, right)
    ]


def _describe_run(run: PassRun | None, other: PassRun | None) -> Data | None:
    """Describe `run`, with those of its effects that `other` does not have."""
    if run is None:
        return None
    effects: dict[str, list[str]] = {}
    for verb, name in run.effects:
        if other and (verb, name) not in other.effects:
            effects.setdefault(verb, []).append(name)
    return {
        "name": get_title(run.node),
        "key": run.node.key,
        "look": "manager" if run.node.manages else "analysis" * run.node.decl.analysis,
        "depth": run.node.depth,
        "step": run.step,
        "effects": "; ".join(f"{verb} {join_words(names)}" for verb, names in effects.items()),
    }
