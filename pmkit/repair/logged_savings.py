"""The savings that a log shows. Nothing is simulated, so each count is a lower bound.

A rebuild counts for a pass only if that pass invalidated the previous result, and the log shows
that every other pass before the rebuild would have kept it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from pmkit.explain.formatting import quote_name
from pmkit.explain.trace_index import TraceIndex
from pmkit.formats.cpp.statements import format_statement
from pmkit.model.measurements import changes_cfg, is_refuted
from pmkit.model.names import is_one_of
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.repair import logged_invalidations, logged_schedule
from pmkit.repair.edits import Edit, Risk
from pmkit.repair.savings import CFG, Saving, Savings
from pmkit.repair.search import Fix
from pmkit.trace.evidence import Evidence

CHANGE_MARKERS = (
    *("last-run-tracking", "should-not-run-function-passes", "should-run-extra-vector-passes"),
    "should-run-extra-simple-loop-unswitch",
)
"""LLVM's analyses whose invalidation is how one pass tells another that the IR has changed."""


def find_logged_savings(index: TraceIndex, analysis: str | None) -> Savings:
    pipeline = index.pipeline
    module = logged_schedule if pipeline.is_legacy else logged_invalidations
    builds_by_pass: dict[str, Counter[str]] = defaultdict(Counter)
    for (pass_key, key), count in module.count_avoidable_rebuilds(index).items():
        if count and not is_known_unsafe(pipeline[pass_key], pipeline[key], pipeline.declared):
            builds_by_pass[pass_key][key] = count
    selected = analysis and pipeline[analysis].key
    savings = [
        saving
        for pass_key, builds in builds_by_pass.items()
        for saving in _iter_savings(pipeline, pipeline[pass_key], builds)
        if analysis is None or selected in saving.builds
    ]
    return Savings(sorted(savings, key=lambda saving: -saving.saved), Evidence.LOGGED)


def is_known_unsafe(decl: Pass, analysis: Pass | None, declared: Mapping[str, Pass]) -> bool:
    """Return whether `decl` is known to break `analysis` or, if that is None, the CFG."""
    if not analysis:
        return changes_cfg(decl)
    breaks_cfg = is_refuted(decl, analysis, declared)
    # A log does not show the deletion of a function, after which a call graph dangles.
    is_call_graph = is_one_of(analysis, ("lcg", "callgraph"))
    return breaks_cfg or is_call_graph or is_one_of(analysis, CHANGE_MARKERS)


def _iter_savings(pipeline: Pipeline, decl: Pass, builds: Counter[str]) -> Iterator[Saving]:
    """Yield a line for each analysis, and one for the CFG if that covers several."""
    cfg_builds = {key: count for key, count in builds.most_common() if pipeline[key].cfg_only}
    if len(cfg_builds) > 1:
        yield _make_saving(pipeline, decl, CFG, cfg_builds)
    for key, count in builds.items():
        yield _make_saving(pipeline, decl, key, {key: count})


def _make_saving(pipeline: Pipeline, decl: Pass, key: str, builds: dict[str, int]) -> Saving:
    usage = ("preserves_cfg", "") if key == CFG else ("preserves", key)
    line = format_statement(pipeline, *usage)
    make_fix = partial(make_preserve_fix, pipeline, decl, key, line)
    return Saving(decl.key, decl.name, key, builds, line, make_fix)


def make_preserve_fix(pipeline: Pipeline, decl: Pass, key: str, line: str) -> Fix:
    """Return the edit that adds `line`, which preserves the analysis `key` or the CFG."""

    def get_changes(old: Pass) -> dict[str, object]:
        return {"preserves_cfg": True} if key == CFG else {"preserves": (*old.preserves, key)}

    edit = Edit(f"Add {line} to {quote_name(decl)}.", (f"+ {line}",), decl.key, get_changes)
    edit = edit.with_risk(Risk.CLAIM, f"{quote_name(decl)} keeps the result valid")
    return Fix((edit,), edit.edit_pipeline(pipeline))
