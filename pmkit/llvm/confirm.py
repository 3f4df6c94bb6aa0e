"""Compares pmkit with real LLVM, event for event."""

import re
from itertools import groupby, zip_longest
from os import PathLike
from typing import NamedTuple

from pmkit.explain.sentences import describe_event
from pmkit.formats import debug_pass
from pmkit.llvm.harness import Outcome, run_on_llvm
from pmkit.llvm.toolchain import Progress, Toolchain
from pmkit.model.pipeline import Pipeline
from pmkit.model.rules import RELEASES
from pmkit.model.standard import PROXIES
from pmkit.trace.causes import ASSERTION_FAULTS, Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.trace import Trace

# Failures with no fixed last line. The harness reports them, and only a prefix is compared.
HARNESS_FAILURES = {
    Cause.NEVER_ENDS: "loops",
    Cause.CYCLE: "recurses",
    Cause.WALKS_FREED: "walks a freed call graph",
}

# LLVM orders consecutive lines with one of these prefixes by address.
_UNORDERED = re.compile(r" *Freeing Pass | -- '.*' is not preserving|--  |## verifies ")

# Only a build with assertions prints the nodes of an SCC.
_CALL_GRAPH_NODES = re.compile(
    r"(?s)(?<=on Call Graph Nodes ')Call graph node .*?\n\n(?='\.\.\.\n)"
)
_ASSERTION_MARKER = "## asserts\n"


class Confirmation(NamedTuple):
    version: str
    outcome: Outcome
    difference: str | None

    @property
    def agrees(self) -> bool:
        return self.difference is None

    def __repr__(self) -> str:
        if self.difference:
            return f"pmkit and LLVM {self.version} differ: {self.difference}"
        if self.outcome.failure:
            return f"LLVM {self.version} agrees: it {self.outcome.failure} where pmkit stops."
        return f"LLVM {self.version} agrees on all {self.outcome.log.count(chr(10)):,} lines."


def confirm_pipeline(
    pipeline: Pipeline,
    toolchain: Toolchain | None,
    program: str | PathLike[str] | None,
    progress: Progress,
) -> Confirmation:
    """Run `pipeline` on an installed LLVM, and in pmkit under the rules of that release."""
    toolchain = toolchain or Toolchain(release=get_release(pipeline))
    pipeline = pipeline.with_rules(llvm=toolchain.release)
    if toolchain.has_assertions:
        pipeline = pipeline.with_rules(verify=True)
    trace, outcome = pipeline.run(), run_on_llvm(pipeline, toolchain, program, progress)
    difference = find_difference(trace, outcome, toolchain.has_assertions)
    return Confirmation(toolchain.version, outcome, difference)


def get_release(pipeline: Pipeline) -> int:
    return RELEASES[-1] if pipeline.rules.manager == "new" else pipeline.rules.llvm


def find_final_fault(trace: Trace, has_assertions: bool = False) -> Event | None:
    """Return the fault at which LLVM stops, if there is one."""
    for _, event, _ in trace.iter_distinct() if has_assertions else ():
        if event.cause in ASSERTION_FAULTS:
            return event
    return trace[-1] if trace.stopped else None


def find_difference(trace: Trace, outcome: Outcome, has_assertions: bool = False) -> str | None:
    """Describe the first difference between `trace` and LLVM's `outcome`, if there is one."""
    fault = find_final_fault(trace, has_assertions)
    predicted_failure = HARNESS_FAILURES.get(fault.cause) if fault else None
    log = _CALL_GRAPH_NODES.sub("", outcome.log)
    if not trace.scheduled and "Executing Pass" not in log:
        # Before it aborts, LLVM may dump its partial schedule, which the trace does not have.
        log = "".join(re.findall(r"(?m)^ -- '.*\n", log))
    transcript = format_transcript(trace, has_assertions=has_assertions)
    if fault:  # Addresses decide which verifiers run before one that fails.
        transcript, log = (re.sub(r"(## verifies .*\n)+\Z", "", text) for text in (transcript, log))
    group_count = max(len(_group_lines(transcript)) - 1, 0) if predicted_failure else None
    pairs = zip_longest(normalize_log(transcript, group_count), normalize_log(log, group_count))
    for number, (predicted, actual) in enumerate(pairs, 1):
        if predicted != actual:
            actual = actual or f"(nothing: it {outcome.failure or 'ends'})"
            return f"line {number}\n  pmkit: {predicted or '(nothing)'}\n  LLVM:  {actual}"
    reported_failure = outcome.failure if outcome.failure in HARNESS_FAILURES.values() else None
    if bool(fault) != bool(outcome.failure) or predicted_failure != reported_failure:
        ending = describe_event(fault) if fault else "It runs to the end."
        return f"the ending\n  pmkit: {ending}\n  LLVM:  it {outcome.failure or 'runs to the end'}"
    return None


def format_transcript(trace: Trace, level: str = "Details", has_assertions: bool = False) -> str:
    """Return the expected harness output: LLVM's log, and a ## line for each requested result."""
    if not trace.scheduled:
        return "".join(map(debug_pass.format_event, trace))

    def format_annotation(event: Event) -> str:
        if has_assertions and event.cause in ASSERTION_FAULTS:
            return _ASSERTION_MARKER
        if event.kind is Kind.VERIFY:
            return f"## verifies {event.subject.key}\n"
        return _format_request(trace.pipeline, event)

    transcript = "".join(debug_pass.iter_log(trace, level, format_annotation))
    return transcript.partition(_ASSERTION_MARKER)[0]


def _format_request(pipeline: Pipeline, event: Event) -> str:
    kind, cause, node, _, by, via, unit, *_ = event
    if kind not in (Kind.SHARE, Kind.MISS) or not by or by.manages:
        return ""
    key, result = node.key, "null" if kind is Kind.MISS else "yes"
    if not pipeline.is_legacy:  # LLVM's own passes and analyses print no ## lines.
        if key in PROXIES or (by.entry is None and by.key not in pipeline.passes):
            return ""
    elif kind is Kind.SHARE:
        key = via[0].key if cause in (Cause.GROUP, Cause.GROUP_DEFAULT) else key
        state = "RELEASED" if not unit else unit.printed_name if node.parent else "immutable"
        result = f"{node.name} {state}"
    return f"## {by.key} gets {key}: {result}\n"


def normalize_log(log: str, group_count: int | None = None) -> list[str]:
    """Return the lines of the first `group_count` groups, in an order independent of addresses."""
    lines = [line for group in _group_lines(log)[:group_count] for line in sorted(group)]
    for index, line in enumerate(lines):
        # Addresses order the CFG-only passes too, and old releases list a pass twice.
        heading, _, text = line.partition(" Analyses: ")
        if text and heading.strip() in ("Required", "Preserved", "Used"):
            names = dict.fromkeys(text.split(", "))
            text = ", ".join(sorted(names) if heading.strip() == "Preserved" else names)
            lines[index] = f"{heading} Analyses: {text}"
    return lines


def _group_lines(log: str) -> list[list[str]]:
    """Group consecutive lines with the same _UNORDERED prefix. Any other line is its own group."""
    lines = log.split("\n")[:-1]
    groups = groupby(lines, lambda line: m[0] if (m := _UNORDERED.match(line)) else object())
    return [[*group] for _, group in groups]
