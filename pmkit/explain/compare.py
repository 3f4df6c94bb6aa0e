"""Compares two traces: aligns their pass runs and steps, and describes what differs."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pmkit.explain.faults import Finding, find_faults
from pmkit.explain.formatting import format_count
from pmkit.model.program import PLAN, Unit
from pmkit.model.standard import PROXIES
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.schedule import Node
from pmkit.trace.trace import Trace

EFFECTS = {
    Kind.MISS: "gets null for",
    Kind.INVALIDATE: "invalidates",
    Kind.STALE: "leaves stale",
    Kind.DANGLE: "leaves dangling",
    Kind.FREE: "frees",
    Kind.FAULT: "fails on",
}


class PassRun(NamedTuple):
    """The run of a pass on its first unit, and its effects on results there."""

    node: Node
    step: int
    effects: list[tuple[str, str]]
    """Pairs of a verb from `EFFECTS` and the name of a result."""


class RunPair(NamedTuple):
    left: PassRun | None
    right: PassRun | None

    @property
    def difference(self) -> str:
        """`added`, `removed`, `changed`, or the empty string."""
        if self.left and self.right:
            return "changed" if set(self.left.effects) != set(self.right.effects) else ""
        return "removed" if self.left else "added"


def list_runs(trace: Trace) -> list[PassRun]:
    """Return the runs in order or, if scheduling fails, the passes scheduled until then."""
    start_kinds = (Kind.RUN, Kind.INITIALIZE) if trace.scheduled else (Kind.OPEN, Kind.PLACE)
    results = set(trace.results)
    runs: list[PassRun] = []
    latest: dict[Node, tuple[Unit, PassRun]] = {}
    finish_steps: dict[int, int] = {}
    for step, event, _ in trace.iter_distinct():
        node, unit = event.subject, event.unit
        if event.kind in start_kinds and (node not in latest or latest[node][0] == unit):
            runs.append(PassRun(node, step, []))
            latest[node] = unit, runs[-1]
        elif event.kind is Kind.FINISH and node in latest and not node.manages:
            finish_steps.setdefault(latest[node][1].step, step)
        elif event.kind in EFFECTS and event.by and event.cause is not Cause.IMMUTABLE:
            if event.kind is Kind.FAULT and event.by not in latest:
                runs.append(PassRun(event.by, step, []))
                latest[event.by] = unit, runs[-1]
            first_unit, run = latest.get(event.by, (None, None))
            if run and first_unit == unit and node.key in results:
                run.effects.append((EFFECTS[event.kind], node.name))
    # Sorting by finish puts an analysis computed on request before its user, like a scheduled one.
    return sorted(runs, key=lambda run: finish_steps.get(run.step, run.step))


def align_runs(left: Trace, right: Trace) -> list[RunPair]:
    """Return the runs of both traces in order, with the runs of the same pass paired."""
    left_runs, right_runs = list_runs(left), list_runs(right)
    tokens = ([r.node.manages or r.node.key for r in runs] for runs in (left_runs, right_runs))
    pairs: list[RunPair] = []
    for tag, left_start, left_stop, right_start, right_stop in _compute_opcodes(*tokens):
        old, new = left_runs[left_start:left_stop], right_runs[right_start:right_stop]
        if tag == "equal":
            pairs += map(RunPair, old, new, strict=True)
        else:
            pairs += [RunPair(run, None) for run in old] + [RunPair(None, run) for run in new]
    return pairs


def subtract_faults(trace: Trace, other: Trace) -> list[Finding]:
    """Return the faults of `trace` for which `other` has none with the same code and passes."""
    excluded = {(fault.code, fault.passes) for fault in find_faults(other)}
    return [fault for fault in find_faults(trace) if (fault.code, fault.passes) not in excluded]


def pair_build_counts(left: Trace, right: Trace) -> dict[str, tuple[int, int]]:
    """Return the build count of each result, except the proxies, in `left` and in `right`."""
    keys = (key for key in {**left.builds, **right.builds} if key not in PROXIES)
    return {key: (left.builds.get(key, 0), right.builds.get(key, 0)) for key in keys}


def describe_changes(before: Trace, after: Trace) -> list[str]:
    """Return the new and the fixed faults, and lines like "dominator tree: 3 builds, was 4"."""
    lines = [f"New {fault.severity}: {fault.code}" for fault in subtract_faults(after, before)]
    if after.stopped:  # The faults and builds after a fatal fault are unknown.
        return list(dict.fromkeys(lines)) or ["LLVM still stops"]
    if before.ir and after.ir and (answer := before.ir.after.answer) != after.ir.after.answer:
        lines.insert(0, after.ir.after.outcome + f", was {answer}" * (answer is not None))
    lines += [f"Fixed: {fault.code}" for fault in subtract_faults(before, after)]
    declared = {**before.pipeline.declared, **after.pipeline.declared}
    for key, (new, old) in pair_build_counts(after, before).items():
        if new != old and not before.stopped:
            lines.append(f"{declared[key].name}: {format_count(new, 'build')}, was {old:,}")
    return list(dict.fromkeys(lines))


def find_matching_step(before: Trace, step: int, after: Trace) -> int:
    """Return the step of `after` that best matches `step` of `before`."""
    last_step = max(len(after) - 1, 0)
    if not before:
        return min(after.start, last_step)
    old, new = (dict(_tokenize_steps(trace, before[step].unit)) for trace in (before, after))
    if not new:
        return last_step if after.stopped else min(after.start, last_step)
    position, steps, left, right = [*old].index(step), [*new], [*old.values()], [*new.values()]
    # Most edits are local, so the common prefix or suffix usually contains the step.
    if left[: position + 1] == right[: position + 1]:
        return steps[position]
    if left[position:] == right[position - len(left) :]:
        return steps[position - len(left)]
    for tag, start, stop, new_start, _ in _compute_opcodes(left, right):
        if start <= position < stop:
            return steps[min(new_start + (position - start) * (tag == "equal"), len(steps) - 1)]
    return last_step


def _tokenize_steps(trace: Trace, unit: Unit) -> Iterator[tuple[int, Hashable]]:
    """Yield each step on `unit`, with a token that is comparable across traces."""
    for offset, visit in zip(trace.offsets, trace.visits, strict=False):
        if visit.function == unit.function and (offset < trace.start) == (unit == PLAN):
            for step, event in enumerate(visit.iter_events(), offset):
                if event.unit == unit:
                    yield step, (event.kind, event.subject.key, event.by and event.by.key)


def _compute_opcodes(
    left: Sequence[Hashable], right: Sequence[Hashable]
) -> Sequence[tuple[str, int, int, int, int]]:
    # Without autojunk, difflib is quadratic in repeated tokens. With it, it is less precise.
    return SequenceMatcher(None, left, right, autojunk=len(right) > 5000).get_opcodes()
