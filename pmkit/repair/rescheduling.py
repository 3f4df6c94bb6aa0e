"""What a preserve line saves under the legacy manager, whose scheduler decides every build."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pmkit.engines.legacy.scheduler import Scheduler
from pmkit.model.preservation import get_preservation
from pmkit.readers.recording.legacy import LegacyStructure
from pmkit.readers.recording.measurements import Builds, Measurements
from pmkit.repair.logged_savings import make_preserve_fix
from pmkit.repair.savings import CFG, Effect
from pmkit.trace.events import Kind
from pmkit.trace.recorder import FatalFault, Recorder
from pmkit.trace.schedule import Node


def reschedule_passes(
    measurements: Measurements, structure: LegacyStructure, lines: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], Effect]:
    """Schedule the pipeline with each (pass, analysis) of `lines`, and count what is left out.

    An instance that is left out saves the average builds and time of its pass's instances.
    """
    pipeline, effects = structure.declared, {}
    instances: dict[str, list[Builds]] = defaultdict(list)
    for row, builds in measurements.builds.items():
        if (node := structure.nodes[row]) not in structure.on_the_fly_users:
            instances[node.key].append(builds)
    candidates, scheduled = {*_iter_candidates(structure)}, Counter(structure.schedule.keys)
    for pass_key, key in (line for line in lines if line in candidates):
        edited = make_preserve_fix(pipeline, pipeline[pass_key], key, "").pipeline
        preserved = edited.get_preserved_set(edited[pass_key])
        if any(analysis == key for analysis, _ in edited.find_unpreserved_transitive(preserved)):
            continue
        try:
            (scheduler := Scheduler(edited, Recorder())).schedule_entries()
        except FatalFault:
            continue
        remaining, effect = Counter(scheduler.schedule.keys), Effect()
        for result, builds_list in instances.items():
            share = (scheduled[result] - remaining[result]) / len(builds_list)
            effect.builds[result] = round(share * sum(builds.count for builds in builds_list))
            effect.seconds += share * sum(builds.seconds for builds in builds_list)
        effects[pass_key, key] = effect
    return effects


def _iter_candidates(structure: LegacyStructure) -> Iterator[tuple[str, str]]:
    """Yield each line whose pass alone invalidates a result before its next instance."""
    pipeline = structure.declared
    invalidators: dict[str, set[str]] = {}
    for event in (event for visit in structure.scheduling for event in visit.events):
        node: Node = event.subject
        if event.kind is Kind.INVALIDATE and event.by and not event.by.manages:
            invalidators.setdefault(node.key, set()).add(event.by.key)
        elif event.kind is Kind.PLACE:
            if len(pass_keys := invalidators.pop(node.key, set())) == 1:
                keys = [node.key, CFG] if node.decl.cfg_only else [node.key]
                yield from ((*pass_keys, key) for key in keys)  # type: ignore[misc]
            for key in () if node.decl.preserves_all else invalidators:
                if len(invalidators[key]) < 2 and not get_preservation(pipeline, node.decl, key):
                    invalidators[key].add(node.key)
