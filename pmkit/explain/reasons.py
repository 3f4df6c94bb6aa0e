"""The cause of one step: the earlier steps that led to it, and the LLVM rule that applies."""

__lazy_modules__ = ["pmkit.explain.claims"]

from collections.abc import Iterator
from itertools import islice

from pmkit.errors import InputError
from pmkit.explain.claims import iter_evidence
from pmkit.explain.formatting import Line, join_names, join_words, make_line, quote_name
from pmkit.explain.sentences import describe_event
from pmkit.explain.trace_index import (
    INVALIDATION_KINDS,
    Step,
    TraceIndex,
    get_owner_unit,
    iter_requirers,
    list_managers,
)
from pmkit.model.preservation import Preservation, get_preservation
from pmkit.model.program import PLAN
from pmkit.model.standard import LOOP_PRESERVED
from pmkit.trace.causes import ASSERTION_FAULTS, Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.lifetimes import CREATION_KINDS
from pmkit.trace.schedule import Node

RULES = {
    Cause.REQUIREMENT_LOST: "LLVM schedules requirements in declaration order and does not "
    "reschedule one that a later one invalidates, so their order matters.",
    Cause.NEVER_ENDS: "Scheduling an outer pass closes the inner manager and makes its results "
    "unavailable, so LLVM checks the requirements again.",
    Cause.WRONG_LEVEL: "Only a module pass may require a lower-level pass, and only a "
    "function, loop or region pass.",
    Cause.HOLD_LOST: "A pass that preserves an analysis must also preserve all that the analysis "
    "requires transitively.",
    Cause.READS_FREED: "A pass stays bound to the first instance that it gets, even a freed one.",
    Cause.READS_REUSED: "An on-the-fly manager has one instance of each analysis, and releases it "
    "at every request. Copy what you need before you request it for the next function.",
    Cause.READS_SKIPPED: "A pass that skips a function still counts as having run.",
    Cause.WAS_FREED: "Freed is not invalidated: preserving a result does not extend its lifetime. "
    "Only a later pass that requires it, or declares that it uses it, does.",
    Cause.USE_NOT_PRESERVED: "The scheduler assumes that every pass changes the IR, and a declared "
    "use keeps only a result that is still available under that assumption.",
    Cause.USE_CLOSED: "No result outlives its manager, whatever is preserved or declared as used.",
    Cause.CHANGE_LOST: "An on-the-fly manager may change the function only if the module pass "
    "calls getAnalysis<A>(F, &Changed) and reports that change.",
    Cause.READS_DEPENDENT: "verifyNotInvalidated requires an outer result to survive "
    "PreservedAnalyses::none(), and its invalidate() also checks its dependencies.",
    Cause.ISOLATED: "A module pass gets function analyses from a new, empty manager.",
    Cause.OUTER: "Have an outer pass require it before the adaptor starts, as require<> does.",
    Cause.OUTER_NOT_CACHED: "The level is wrong, not the registration. An inner pass cannot "
    "compute an outer analysis, so an outer pass has to require it before the adaptor starts.",
    Cause.NOT_REGISTERED: "No analysis manager has registered it, at any level.",
    Cause.MACHINE_SET_LOST: "The proxy does not ask each machine result whether it is valid. It "
    "keeps all of them, or clears those of every function.",
    Cause.NO_MACHINE_FUNCTION: "FreeMachineFunctionPass does not check the cache, and the "
    "machine-function adaptor creates nothing for an available_externally function.",
    Cause.ITERATION_LIMIT: "devirt<N> runs its passes at most N + 1 times, so a call that becomes "
    "direct in the last iteration is not optimized further.",
    Cause.OPTNONE: "clang marks every function optnone at -O0, unless it is given "
    "-Xclang -disable-O0-optnone.",
}

DECLARATIONS = {
    Preservation.ALL: "claims to preserve everything",
    Preservation.ALL_ON_UNIT: "claims to preserve all {kind} analyses",
    Preservation.CFG: "claims to preserve the CFG, and {name} is registered as CFG-only",
    Preservation.LISTED: "lists it as preserved",
    Preservation.STATELESS: "does not abandon it, and {name} is stateless",
}


def describe_step(step: Step, depth: int = 0, subject: str = "") -> Line:
    """Return the sentence for `step`. `subject`, such as "It", replaces its leading name."""
    text, name = describe_event(step.event), quote_name(step.event.subject)
    if subject and text.startswith(name):
        text = subject + text.removeprefix(name).removeprefix(f" for {step.event.of}")
    return Line(text, step.number, depth, step.event.evidence)


def explain_cause(index: TraceIndex, step: Step) -> Iterator[Line]:
    """Yield the lines that follow the sentence for `step`."""
    event = step.event
    if event.kind is Kind.FAULT:
        yield from _explain_fault(index, step)
    elif event.kind is Kind.CLOSE:
        yield from _explain_split(index, step)
    elif event.kind in CREATION_KINDS and not event.subject.manages:
        yield from _describe_requirers(event.subject, event.evidence)
        if previous := index.find_previous_build(step):
            yield from explain_rebuild(index, previous, step)
    elif event.kind is Kind.MISS:
        yield from _describe_lifetime_end(index, step, event.subject.key)
    elif event.cause is Cause.GROUP_DEFAULT:
        yield from _explain_group_default(index, step)
    elif event.of:
        yield from _describe_latest(index, step, event.subject.key, *CREATION_KINDS)
    if lacks_mssa_adaptor(event):
        yield Line("A loop pass gets MemorySSA only from a loop-mssa adaptor, in AR.MSSA.")
    elif event.cause in RULES:
        yield Line(RULES[event.cause])


def lacks_mssa_adaptor(event: Event) -> bool:
    """Return whether the fault `event` is a request for MemorySSA inside a plain loop adaptor."""
    causes = Cause.OUTER_NOT_CACHED, Cause.MSSA_NOT_PROVIDED, Cause.READS_INVALIDATABLE
    return event.cause in causes and (event.subject.key, event.unit.kind) == ("memoryssa", "loop")


def _describe_latest(index: TraceIndex, step: Step, key: str, *kinds: Kind) -> list[Line]:
    return [describe_step(latest)] if (latest := index.find_latest(step, key, *kinds)) else []


def _describe_lifetime_end(index: TraceIndex, step: Step, key: str) -> list[Line]:
    """Describe the latest free of `key`, or the invalidation that caused that free."""
    latest = index.find_latest(step, key, Kind.FREE, *INVALIDATION_KINDS)
    causes = (step.event.cause, latest and latest.event.cause)
    if Cause.WAS_INVALIDATED in causes or Cause.INVALIDATED in causes:
        latest = index.find_latest(step, key, *INVALIDATION_KINDS)
    return [describe_step(latest)] if latest else []


def _describe_requirers(node: Node, evidence: Evidence) -> Iterator[Line]:
    if len(chain := [*map(quote_name, iter_requirers(node))]) > 2:
        yield make_line(f"The requirement chain is {' → '.join(reversed(chain))}.", evidence)


def explain_rebuild(index: TraceIndex, old: Step, new: Step) -> Iterator[Line]:
    """Yield the reason, if known, why the result of build `old` was not reused for `new`."""
    node = new.event.subject
    if user := find_on_the_fly_user(index, node):
        text = f"It is computed on the fly for {quote_name(user)}: every request builds it again"
        yield Line(f"{text}, whatever is preserved.")
    elif user := find_on_the_fly_user(index, old.event.subject):
        text = f"The previous result was computed on the fly for {quote_name(user)}"
        yield Line(f"{text}, and is available to no other pass, whatever is preserved.")
    elif _find_copy_owner(index, old, new):
        yield Line("An on-the-fly manager creates its own copy of each immutable pass it requires.")
    elif node.entry is not None and not (node.decl.analysis and node.decl.registered):
        rule = ", and only registered analyses are deduplicated" * index.pipeline.is_legacy
        evidence = Evidence.INFERRED if new.event.cause is Cause.UNKNOWN else new.event.evidence
        yield make_line(f"The pipeline adds it again{rule}.", evidence)
    elif invalidation := index.find_invalidation(old, new):
        yield _describe_invalidation(index, invalidation, new)
    elif index.trace.from_log:
        yield Line(f"The {index.trace.source_noun} does not show what ended the previous result.")


def find_forced_rebuilder(index: TraceIndex, old: Step, new: Step) -> Node | None:
    """Return the pass that makes build `new` follow build `old` whatever is preserved, if any."""
    node = new.event.subject
    user = find_on_the_fly_user(index, node) or find_on_the_fly_user(index, old.event.subject)
    is_added = node.entry is not None and not (node.decl.analysis and node.decl.registered)
    return user or _find_copy_owner(index, old, new) or (node if is_added else None)


def _find_copy_owner(index: TraceIndex, *builds: Step) -> Node | None:
    """Return the module pass whose on-the-fly manager has one of `builds` as an immutable pass."""
    nodes, users = {build.event.subject for build in builds}, index.trace.schedule.root.children
    return next((u for u in users if u.on_the_fly and nodes & {*u.on_the_fly.immutables}), None)


def describe_end(end: Step, subject: str) -> Line:
    """Describe the invalidation or freeing at `end`, starting with `subject`."""
    event = end.event
    if event.by and not event.by.manages and event.cause is Cause.NOT_PRESERVED:
        text = f"{subject} was invalidated by {quote_name(event.by)}, which does not preserve it."
    elif event.by and event.cause is Cause.CLOSED:
        closer = next(iter_requirers(event.by), event.by)
        text = f"{subject} became unavailable when the {closer.decl.kind} pass "
        text += f"{quote_name(closer)} closed its manager. No addPreserved can prevent that."
    else:
        return describe_step(end, subject=subject)
    return make_line(text, event.evidence, end.number)


def _describe_invalidation(index: TraceIndex, invalidation: Step, rebuild: Step) -> Line:
    line, event = describe_end(invalidation, "The previous result"), invalidation.event
    is_unpreserved = event.by and not event.by.manages and event.cause is Cause.NOT_PRESERVED
    # A log shows nothing of a pass that runs while the result is not cached.
    if not is_unpreserved or index.trace.from_log:
        return line
    others = index.find_other_invalidators(invalidation, rebuild)
    verb = "do" if len({other.name for other in others}) > 1 else "does"
    suffix = f" Nor {verb} {join_names(others, 4)}, before its next use." * bool(others)
    return line._replace(text=line.text + suffix)


def find_on_the_fly_user(index: TraceIndex, node: Node) -> Node | None:
    """Return the module pass whose on-the-fly manager runs `node`, if any."""
    if not index.pipeline.is_legacy:
        return None
    outermost, users = list_managers(node)[:1], index.trace.schedule.root.children
    return next((u for u in users if u.on_the_fly and [u.on_the_fly.root] == outermost), None)


def find_split_pass(close: Step) -> Node | None:
    """Return the pass that has the kind of the manager closed at `close`, but could not join it."""
    kind = close.event.subject.manages
    return next((node for node in iter_requirers(close.event.by) if node.decl.kind == kind), None)


def _explain_split(index: TraceIndex, close: Step) -> Iterator[Line]:
    """Explain why a manager closes before a pass of its kind, and the resulting order of runs."""
    manager, closer = close.event.subject, close.event.by
    if not (following := find_split_pass(close)) or not closer:
        return
    name = quote_name(following)
    if closer is not following:
        yield Line(f"{quote_name(closer)} is scheduled here because {name} requires it.")
        yield from _describe_latest(index, close, closer.key, *INVALIDATION_KINDS)
    preceding = [node for node in manager.children if not node.manages][-1:]
    if preceding:
        text = f"So {join_names(preceding)} runs on every {manager.manages} before {name} starts"
        yield Line(f"{text}: the two are not interleaved.")
    runs = [e for _, e in index.by_kind[Kind.RUN] if e.subject in (*preceding, following)]
    if manager.manages in ("loop", "region") and runs:
        runs = [event for event in runs if event.unit.function == runs[0].unit.function]
        order = join_words((f"{quote_name(e.subject)} on {e.unit.name}" for e in runs), 8)
        yield Line(f"In {runs[0].unit.function} the order is {order}.")


def _explain_group_default(index: TraceIndex, step: Step) -> Iterator[Line]:
    """Explain why no other implementation of the group is available at `step`."""
    if not (requester := step.event.by):
        return
    if user := find_on_the_fly_user(index, requester):
        text = f"{quote_name(requester)} is computed on the fly for {quote_name(user)}"
        yield Line(f"{text}, by a separate manager that has none of the pipeline's passes.")
        return
    group, end = step.event.subject.decl.implements, index.scheduled_at.get(requester, 0)
    for node, (invalidation, *_) in reversed(index.scheduled_invalidations.items()):
        if node.decl.implements == group and invalidation.number < end:
            yield describe_step(invalidation)
            return


def _explain_fault(index: TraceIndex, step: Step) -> Iterator[Line]:
    event, subject = step.event, step.event.subject
    if event.unit is PLAN and event.by:
        yield from _describe_requirers(event.by, event.evidence)
    if event.cause in (Cause.REQUIREMENT_LOST, Cause.NEVER_ENDS) and event.by:
        required = (index.pipeline.declared[key] for key in event.by.decl.required)
        yield Line(f"{quote_name(event.by)} requires {join_names(required, None)}, in that order.")
        for key in event.by.decl.required:
            latest = index.find_latest(step, key, Kind.PLACE, *INVALIDATION_KINDS)
            invalidation = index.find_latest(step, key, *INVALIDATION_KINDS)
            if invalidation and (latest == invalidation or event.cause is Cause.NEVER_ENDS):
                yield describe_step(invalidation)
    elif event.cause is Cause.HOLD_LOST:
        yield from _describe_latest(index, step, event.via[0].key, *INVALIDATION_KINDS)
    elif event.cause is Cause.READS_DANGLING:
        yield from _explain_dangling(index, step)
    elif event.cause is Cause.READS_BROKEN:
        yield from _describe_latest(index, step, subject.key, Kind.STALE)
        yield describe_false_claim(index, event.via[0], subject.key)
        if index.trace.ir:
            yield from iter_evidence(index.trace.ir, event.via[0].decl, subject.key)
        yield from _compare_with_legacy(index, event)
    elif event.cause is Cause.READS_SKIPPED:
        yield from _describe_latest(index, step, subject.key, Kind.SKIP)
    elif event.cause is Cause.VERIFIES_FREED:
        yield from _describe_latest(index, step, event.via[0].key, Kind.FREE)
    elif event.unit is not PLAN and event.cause not in ASSERTION_FAULTS:
        kinds, owner = (Kind.FREE, Kind.STALE, *INVALIDATION_KINDS), get_owner_unit(event)
        steps = (s for s in index.iter_earlier_steps(step, subject.key) if s.event.of == owner)
        yield from map(describe_step, islice((s for s in steps if s.event.kind in kinds), 1))


def _explain_dangling(index: TraceIndex, step: Step) -> Iterator[Line]:
    *_, result, pointee, _ = step.event.subject, *step.event.via  # The last link of the chain.
    name, pointee_name = quote_name(result), quote_name(pointee)
    yield from _describe_lifetime_end(index, step, pointee.key)
    if pointee.key in result.decl.transitive:
        yield from [Line(RULES[Cause.HOLD_LOST])] * index.pipeline.is_legacy
    elif index.pipeline.is_legacy:
        yield Line(f"{name} does not require {pointee_name} transitively, so it can outlive that.")
    else:
        yield Line(f"The invalidate() of {name} does not check {pointee_name}.")
    yield from _compare_with_legacy(index, step.event)


def _compare_with_legacy(index: TraceIndex, fault: Event) -> Iterator[Line]:
    """Yield a line if the legacy manager masks `fault` by freeing a result earlier or later."""
    if index.pipeline.is_legacy or index.trace.from_log:
        return
    try:
        legacy = index.pipeline.run(manager="legacy")
    except InputError:  # The pipeline uses a feature of the new manager.
        return
    if legacy.is_faulty or not fault.by:
        return
    key, pointee, culprit = fault.subject.key, fault.via[0], fault.via[-1]
    events = [event for _, event, _ in legacy.iter_distinct() if event.unit is not PLAN]
    actions = [(event.kind, event.subject.key) for event in events]
    if (Kind.FINISH, culprit.key) not in actions:
        return
    start = actions.index((Kind.FINISH, culprit.key))
    requests = (i for i, e in enumerate(events) if e.kind in (Kind.SHARE, Kind.MISS) and i > start)
    by_reader = (i for i in requests if (user := events[i].by) and user.key == fault.by.key)
    if not (end := next((i for i in by_reader if events[i].subject.key == key), None)):
        return
    prefix, between = "The legacy manager masks this:", actions[start:end]
    if events[end].kind is Kind.MISS or (Kind.RUN, key) in between:
        frees = [events[i] for i in range(end) if actions[i] == (Kind.FREE, key)]
        if frees and (Kind.INVALIDATE, key) not in between:
            text = f"{prefix} {describe_event(frees[-1])}"
            yield Line(f"{text} The new manager keeps a result until it is invalidated.")
    elif fault.cause is Cause.READS_DANGLING and (Kind.FREE, pointee.key) not in between:
        text = f"{prefix} it keeps {quote_name(pointee)} allocated until its last user has run, "
        yield Line(f"{text}even if it is invalidated. The new manager frees it at once.")


def is_preserved_by_adaptor(node: Node, key: str) -> bool:
    """Return whether `node` runs in a loop adaptor, which reports `key` as preserved for it."""
    adaptors = [manager.decl.argument for manager in list_managers(node) if manager.is_adaptor]
    if key == "memoryssa":
        return "loop-mssa" in adaptors
    return key in LOOP_PRESERVED and node.decl.kind == "loop" and bool(adaptors)


def describe_false_claim(index: TraceIndex, node: Node, key: str) -> Line:
    """Contrast what `node` declares about the analysis `key` with what it breaks."""
    changes, declared = index.trace.ir.changes if index.trace.ir else (), index.pipeline.declared
    unreported = (c for c in changes if c.by is node and c.functions and not c.reported)
    if any(unreported) or (node.decl.has_unreported_change and not changes):
        claim = "reports no change"
    elif is_preserved_by_adaptor(node, key):
        text = f"The loop adaptor always preserves {quote_name(declared[key])}, whatever "
        text += f"{quote_name(node)} returns. So the pass must update the result, "
        return Line(f"{text}or invalidate<{declared[key].argument}> must follow the adaptor.")
    elif preservation := get_preservation(index.pipeline, node.decl, key):
        analysis = declared[key]
        claim = DECLARATIONS[preservation].format(name=quote_name(analysis), kind=analysis.kind)
    else:
        return Line(f"{quote_name(node)} does not claim to preserve it, but it is not rebuilt.")
    broken = join_names(declared[broken_key] for broken_key in node.decl.breaks or [key])
    return Line(f"{quote_name(node)} {claim}, but it breaks {broken}.")
