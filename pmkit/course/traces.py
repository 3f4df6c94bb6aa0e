"""Parts of a trace that a lesson shows by themselves."""

from pmkit import Event, Kind, Trace
from pmkit.explain.formatting import format_count, join_words
from pmkit.readers.recording.trace import RecordedTrace
from pmkit.trace.recorder import Visit
from pmkit.trace.schedule import Node


def select_analyses(trace: Trace, *keys: str) -> Trace:
    """Return `trace` without the events of analyses other than `keys`. Steps are renumbered."""

    def is_hidden(node: Node | None) -> bool:
        return node is not None and node.decl.analysis and node.key not in keys

    def is_shown(event: Event) -> bool:
        return not (is_hidden(event.subject) or (event.kind is Kind.SHARE and is_hidden(event.by)))

    visits = [Visit(it.function, [*filter(is_shown, it.iter_events())]) for it in trace.visits]
    selected = Trace(trace.pipeline, trace.schedule, [visit for visit in visits if visit.events])
    selected.from_log, selected.source_noun = trace.from_log, trace.source_noun
    selected.evidence = trace.evidence
    return selected


def print_changes(recording: RecordedTrace, *keys: str) -> None:
    """Print what each of the passes `keys` was measured to change."""
    for key in keys:
        if not (changes := recording.measurements.changes.get(recording.pipeline[key].key)):
            print(f"{key} changes no function.")
            continue
        count = format_count(changes.run_count, "function")
        broken = join_words(sorted(changes.broken_keys)) if changes.broken_keys else "none"
        print(f"{key} changes {count}, and the CFG of {changes.cfg_run_count}.", end=" ")
        print(f"Results that become incorrect: {broken}.")
