"""The lifetime chart, what an edit changed in it, and the history of each bar."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby

from pmkit.diagrams.chart import Chart, Track
from pmkit.diagrams.managers import get_title
from pmkit.explain import reasons
from pmkit.explain.formatting import join_names
from pmkit.explain.trace_index import Step
from pmkit.model.program import PLAN
from pmkit.trace.lifetimes import Lifetime
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data


def build_chart_scene(chart: Chart, previous: Trace | None) -> Data:
    """A bar is `changed` if `previous` has no result with the same unit, users and end."""
    trace, old_signatures = chart.index.trace, defaultdict[str, Counter[Hashable]](Counter)
    is_scheduling = chart.span.start < trace.start
    for lifetime in previous.get_lifetimes_in(chart.functions) if previous else ():
        if previous and (lifetime.unit is PLAN) == is_scheduling:
            old_signatures[lifetime.node.key][_get_signature(previous, lifetime)] += 1

    def build_track(track: Track) -> Data:
        bars, unmatched = [], old_signatures[track.decl.key]
        for lifetime, lane, pieces in track.bars:
            bars.append(bar := {"lane": lane, "pieces": pieces})
            if previous:
                unmatched[signature := _get_signature(trace, lifetime)] -= 1
                bar |= {"changed": True} if unmatched[signature] < 0 else {}
        key = track.decl.key
        count_changed = previous is not None and previous.builds.get(key) != trace.builds.get(key)
        return {
            "lanes": track.lanes,
            "marks": track.marks,
            "rebuilt": any(bar.lifetime in chart.predecessors for bar in track.bars),
            "changed": count_changed or any("changed" in bar for bar in bars),
            "bars": bars,
        }

    units = groupby(column.unit for column in chart.columns)
    return {
        "columns": [[get_title(node), step, node.decl.analysis] for node, _, step in chart.columns],
        "units": [["as scheduled" if u is PLAN else str(u), len([*run])] for u, run in units],
        "tracks": [*map(build_track, chart.tracks)],
    }


def _get_signature(trace: Trace, lifetime: Lifetime) -> Hashable:
    def get_agent(step: int) -> str | None:
        return node.key if (node := trace[step].by) else None

    ends = tuple((status, get_agent(step)) for step, status in lifetime.changes[1:])
    return lifetime.unit, tuple(map(get_agent, lifetime.uses)), ends


def explain_rebuild(chart: Chart, lifetime: Lifetime) -> Data | None:
    """Return why the previous result was not reused, and the step that shows it."""
    if not (previous := chart.predecessors.get(lifetime)):
        return None
    old, new = (Step(it.created, chart.index.trace[it.created]) for it in (previous, lifetime))
    lines = [*reasons.explain_rebuild(chart.index, old, new)]
    step = chart.losses.get(previous, lines[0].step if lines else None)
    return {"text": " ".join(line.text for line in lines), "step": step} if lines else None


def iter_history(chart: Chart, lifetime: Lifetime) -> Iterator[tuple[str, int, str]]:
    """Yield a heading, a step and a sentence for each event in `lifetime`."""
    trace = chart.index.trace
    yield "Created", lifetime.created, trace.explain(lifetime.created)
    if cause := explain_rebuild(chart, lifetime):
        yield "Cause", cause["step"] or lifetime.created, cause["text"]
    if lifetime.is_redundant:
        yield "Needless", lifetime.created, "It equals the result that was discarded."
    if users := [user for step in lifetime.uses if (user := trace[step].by)]:
        yield "Shared", lifetime.uses[0], f"It is used by {join_names(users, 12)}."
    for step, status in lifetime.changes[1:]:
        yield status.capitalize(), step, trace.explain(step)
