"""One sentence template for each kind of event and cause.

In a template, {it} is `Event.subject`, and {by}, {unit}, {of} and {detail} are the fields of those
names. {0} and {1} index `Event.via`, and {all} and {chain} list it. A [bracketed] clause is omitted
if one of its placeholders is empty.
"""

import re

from pmkit.explain.formatting import EVIDENCE_SUFFIXES, quote_name
from pmkit.model.program import PLAN
from pmkit.trace.causes import Cause as C
from pmkit.trace.events import Event
from pmkit.trace.events import Kind as K
from pmkit.trace.schedule import Node

SCHEDULING = {
    (K.ADD, C.ADDED): "The pipeline adds {it}.",
    (K.ADD, C.REQUIRED): "{by} requires {it}, which is not available, so that is scheduled first.",
    (K.DROP, C.AVAILABLE): "{it} is still available, so it is not scheduled again.",
    (K.OPEN, C.NO_MANAGER): "{it} opens, because no open manager can run {by}.",
    (K.CLOSE, C.OTHER_KIND): "{it} closes, because {by} has to run outside it.",
    (K.CLOSE, C.BORROWED): "{it} closes, because its passes use {all}, "
    "which {by} does not preserve.",
    (K.PLACE, C.ADDED): "{it} is added to {by}, after the passes that it requires.",
    (K.PLACE, C.REQUIRED): "{it} is added to {by}[, before {0}, which requires it].",
    (K.PLACE, C.IMMUTABLE): "{it} is immutable, so it is in no manager and is always available.",
    (K.DEFER, C.LOWER_LEVEL): "{by} is a module pass, so it gets {it} from an on-the-fly manager.",
    (K.SHARE, C.REQUIRED): "{by} requires {it}, which is available and will be kept for it.",
    (K.SHARE, C.USED): "{by} uses {it} if it is available; it is, and will be kept for it.",
    (K.INVALIDATE, C.NOT_PRESERVED): "{by} does not preserve {it}, so it is no longer available.",
    (K.INVALIDATE, C.CLOSED): "{it} is now unavailable, preserved or not: {by} closed its manager.",
}

RUNNING = {
    (K.PLACE, C.UNKNOWN): "{it} is scheduled[ in {by}]; the log does not say why.",
    (K.CLOSE, C.UNKNOWN): "{it} closes[ before {by}]; the log does not say why.",
    (K.RUN, C.UNKNOWN): "{it} runs on {unit}; the log does not say which pass requested it.",
    (K.SKIP, C.UNKNOWN): "{it} skips {unit}; the log does not say why.",
    (K.FINISH, C.UNKNOWN): "{it} finishes with {unit}; the log does not say what it changed.",
    (K.INVALIDATE, C.UNKNOWN): "{it} is invalidated[ after {by}]; the log does not say why.",
    (K.FREE, C.UNKNOWN): "{it} is freed[ after {by}]; the log does not say why it lived so long.",
    (K.INITIALIZE, C.IMMUTABLE): "{it} is initialized once, because it is immutable.",
    (K.RUN, C.ADDED): "{it} runs on {unit}, because the pipeline adds it.",
    (K.RUN, C.REQUIRED): "{it} is computed for {unit}, because {by} requires it.",
    (K.RUN, C.NO_MANAGER): "{it} starts on {unit}, to run {by} and the passes grouped with it.",
    (K.RUN, C.NEXT_UNIT): "{it} continues with {unit}, the next in this call-graph SCC.",
    (K.SKIP, C.DECLARATION): "No pass runs on {unit}, because it is only declared.",
    (K.SKIP, C.NO_LOOPS): "{it} runs no pass, because {unit} has no loops.",
    (K.SKIP, C.OPTNONE): "{it} skips {unit}, because it is optional and the function is optnone.",
    (K.SKIP, C.BISECT): "{it} skips {unit}, because the opt-bisect limit has been reached.",
    (K.SKIP, C.EXTERNAL): "{it} skips {unit}, because available_externally gets no machine code.",
    (K.FINISH, C.CHANGED): "{it} finishes, and reports that it changed {unit}[{detail}].",
    (K.FINISH, C.REDUNDANT): "{it} for {unit} equals the result that was discarded, so this "
    "rebuild was needless.",
    (K.FINISH, C.UNCHANGED): "{it} finishes with {unit}, and reports no change.",
    (K.FINISH, C.EARLIER_CHANGE): "{it} finishes with {unit}, and reports no change. LLVM 11 still "
    "logs one, because an earlier pass in this manager made one.",
    (K.VERIFY, C.PRESERVED): "{it} is verified, because {by} claims to preserve it.",
    (K.VERIFY, C.NOT_EXECUTED): "{it} is not verified, because its executed flag is clear.",
    (K.VERIFY, C.NOTHING_TO_COMPARE): "{it} is not verified: that needs {0}, which is unavailable.",
    (K.SHARE, C.FIRST_USE): "{by} gets {it}, which was computed for it.",
    (K.SHARE, C.REQUIRED): "{by} requires {it}, and shares the existing result without a rebuild.",
    (K.SHARE, C.USED): "{by} uses {it} if it is available, and shares the existing result.",
    (K.SHARE, C.UNDECLARED_USE): "{by} requests {it} without declaring it, and it is available.",
    (K.SHARE, C.GROUP): "{by} requests the group {0} and gets {it}, the available implementation.",
    (K.SHARE, C.GROUP_DEFAULT): "{by} requests the group {0} and gets its default, {it}, "
    "because no other implementation is available.",
    (K.SHARE, C.LOWER_LEVEL): "{by} gets {it}, just computed on the fly for {unit}.",
    (K.MISS, C.NEVER_BUILT): "{by} gets null for {it}, because nothing has computed it.",
    (K.MISS, C.WAS_FREED): "{by} gets null for {it}, which was freed after its last user, {0}.",
    (K.MISS, C.WAS_INVALIDATED): "{by} gets null for {it}, because {0} did not preserve it.",
    (K.MISS, C.USE_NOT_PRESERVED): "{by} gets null for {it}, because {0} does not preserve it.",
    (K.MISS, C.USE_CLOSED): "{by} gets null for {it}, because {0} closed its manager.",
    (K.MISS, C.ISOLATED): "{by} gets null for {it}, because an on-the-fly manager has no access "
    "to the enclosing pipeline.",
    (K.MISS, C.NOT_EXECUTED): "{by} gets null for {it}, because its executed flag is clear.",
    (K.INVALIDATE, C.NOT_PRESERVED): "{it} is invalidated, because {by} does not preserve it.",
    (K.INVALIDATE, C.TRANSITIVE_DROPPED): "{it} is invalidated, because {by} preserves it but not "
    "all that it requires transitively.",
    (K.UNLIST, C.NOT_PRESERVED): "{it} is no longer available under one of its two IDs, its own "
    "and its group's, because {by} does not preserve that ID.",
    (K.UNLIST, C.TRANSITIVE_DROPPED): "{it} is no longer available under one of its two IDs, its "
    "own and its group's, because {by} does not preserve all that it requires transitively.",
    (K.UNLIST, C.DUPLICATE_FREED): "{it} is no longer available, because freeing an older instance "
    "after {by} erased the entry for their shared ID.",
    (K.STALE, C.NOT_INVALIDATED): "{it} may be stale: {by} changed {unit} without preserving it, "
    "and LLVM does not invalidate it from this manager.",
    (K.STALE, C.BROKEN): "{it} is now stale, because {by} breaks it.",
    (K.DANGLE, C.POINTS_INTO): "{it} dangles: it points into {0}, which was invalidated or freed.",
    (K.FREE, C.UNUSED): "{it} is freed immediately, because no later pass declares a use of it.",
    (K.FREE, C.LAST_USER): "{it} is freed, because {by} was its last user.",
    (K.FREE, C.HELD): "{it} is freed after {by}: until then {0} required it transitively.",
    (K.FREE, C.TRANSFERRED): "{it} is freed, because {by} replaced {0} as its last user.",
    (K.FREE, C.FOR_INNER): "{it} is freed: {by} kept it for {0}, and has finished with {unit}.",
    (K.FREE, C.IMMUTABLE): "{it} is logged as freed after {by}, but is immutable and stays valid.",
    (K.FREE, C.REUSED): "{it} for {of} is released, because its only instance is about to rerun.",
    (K.FREE, C.DELETED): "{it} is freed, because {by} has deleted {unit}.",
    (K.FREE, C.END): "{it} for {of} is released, because the pipeline has finished.",
    # The new pass manager only.
    (K.RUN, C.ADAPTOR): "{it} starts on {unit}, to run its passes on each inner unit.",
    (K.RUN, C.DEVIRT): "{it} starts on {unit}, to repeat its passes while calls become direct.",
    (K.RUN, C.DEVIRTUALIZED): "{it} repeats its passes on {unit}, because {by} made an indirect "
    "call direct.",
    (K.SKIP, C.NOT_DEVIRTUALIZED): "{it} does not repeat its passes on {unit}, because this "
    "iteration made no indirect call direct.",
    (K.SKIP, C.ITERATION_LIMIT): "{it} does not repeat its passes on {unit}, although {by} made an "
    "indirect call direct, because it has reached its limit of repetitions.",
    (K.FINISH, C.ADAPTOR): "{it} finishes with {unit}, and returns what all its passes preserved.",
    (K.RUN, C.CANONICAL): "{it} runs on {unit}, because the loop adaptor always runs it first.",
    (K.RUN, C.NOT_CACHED): "{it} is computed for {unit}: {by} requests it, and it is not cached.",
    (K.FINISH, C.CACHED): "{it} for {unit} is cached until it is invalidated.",
    (K.SHARE, C.CACHED): "{by} requests {it}, and shares the cached result without a rebuild.",
    (K.SHARE, C.OUTER): "{by} reads {it} through a proxy, because it is cached for {of}.",
    (K.SHARE, C.LOOP_STANDARD): "{by} shares {it}, which the adaptor passes to every loop pass.",
    (K.MISS, C.NOT_CACHED): "{by} gets null for {it} from getCachedResult: {unit} has none cached.",
    (K.MISS, C.OUTER): "{by} gets null for {it}, because it is not cached and an inner pass "
    "cannot compute an outer analysis.",
    (K.INVALIDATE, C.ABANDONED): "{it} is invalidated, because {by} abandons it explicitly"
    "[, and {0} applies that after its passes have run].",
    (K.INVALIDATE, C.CROSS_SCC): "{it} is invalidated, because {by} ran on an earlier SCC without "
    "preserving it, and {0} applies what that returned on entering each later SCC.",
    (K.INVALIDATE, C.DEFERRED): "{it} is invalidated only now, by {0}, because {by} inside it "
    "did not preserve it.",
    (K.INVALIDATE, C.MERGED): "{it} is invalidated, because the passes in {by} preserve it through "
    "different IDs, and only their intersection is kept.",
    (K.INVALIDATE, C.EAGER): "{it} is invalidated, because {by} invalidates everything eagerly.",
    (K.INVALIDATE, C.DEPENDENCY_INVALIDATED): "{it} is invalidated, because it depends on {0}, "
    "which {by} invalidates.",
    (K.INVALIDATE, C.OUTER_INVALIDATED): "{it} is invalidated, because it registered a dependency "
    "on the outer {0}, which {by} invalidates.",
    (K.INVALIDATE, C.MACHINE_SET_LOST): "{it} is invalidated, because {by} [abandons {0}, and so ]"
    "does not preserve all machine function analyses as a set.",
    (K.FREE, C.MACHINE_FREED): "{it} is freed, and the machine code of {unit} with it, because "
    "{by} removes it from the cache.",
    (K.FREE, C.ORPHANED): "{it} is lost, because {by} destroys {of}. LLVM keeps it cached under "
    "the freed address.",
    (K.INVALIDATE, C.EXPLICIT): "{it} is invalidated by an explicit call from {by}, and not by a "
    "return value.",
    (K.FREE, C.CLEARED): "{it} is freed, because {by} clears the cache of {unit}, as it must for "
    "a unit that it deletes.",
    (K.STALE, C.DEFERRED): "{it} may be stale: {by} changed {unit} without preserving it, "
    "and an outer result is not invalidated until the adaptor finishes.",
    (K.FREE, C.INVALIDATED): "{it} is freed immediately, as this manager keeps no invalid result.",
    (K.FREE, C.PROXY_LOST): "{it} for {of} is freed, preserved or not, because {by} invalidates "
    "{0}, which clears every inner result.",
    (K.CLEAR, C.UNKNOWN): "The cache of {unit} is cleared[ after {by}]; the log does not say why.",
    (K.CLEAR, C.PROXY_LOST): "The cache of {unit} is cleared, because {by} invalidates {it}.",
    (K.CLEAR, C.DELETED): "The cache of {unit} is cleared, because {by} has deleted it.",
}

FAULTS = {
    C.REQUIREMENT_LOST: "LLVM is unable to schedule {by}: it requires {it}, which becomes "
    "unavailable when {0} is scheduled.",
    C.WRONG_LEVEL: "LLVM is unable to schedule {it}[ for {by}]: no manager there runs its kind.",
    C.UNREGISTERED: "LLVM is unable to schedule {by}: it looks up {it}, which is not registered.",
    C.NO_DEFAULT: "LLVM is unable to schedule {by}: no implementation of the group {it} is "
    "available, and it has no default.",
    C.NEVER_ENDS: "LLVM never finishes scheduling {it}: it schedules {all} repeatedly, "
    "because the requirements of {it} are never all available at once.",
    C.CYCLE: "LLVM overflows its stack, because the requirements form a cycle: {chain} → {it}.",
    C.TRANSITIVE_CYCLE: "LLVM overflows its stack, because the transitive requirements form a "
    "cycle: {chain} → {it}.",
    C.HOLD_LOST: "LLVM crashes while scheduling {by}: {it} is available, but {0}, which it "
    "requires transitively, is not[, because {1} did not preserve it].",
    C.TRANSITIVE_REJECTED: "{by} is rejected: it preserves {it} but not its transitive "
    "requirement {0}.",
    C.NOT_ON_THE_FLY: "LLVM runs the module pass {it} on {unit} as if that were a module, "
    "because {by} requires it inside an on-the-fly manager.",
    C.NULL_RESULT: "LLVM crashes in {by}: it requires {it}, whose result is null[ after {0}].",
    C.WALKS_FREED: "LLVM frees {it} while {by} is still iterating over it, because {0}, inside "
    "that manager, has made its own manager the last user.",
    C.FLAG_CLEAR: "getAnalysis fails in {by}, because the executed flag of {it} is clear: "
    "it was skipped or freed.",
    C.VERIFIES_FREED: "LLVM fails verifying {it} after {by}: that reads {0}, which was freed after "
    "its last user, {1}.",
    C.VERIFIES_SKIPPED: "LLVM fails verifying {it} after {by}: {0} skipped {unit}, so there is no "
    "result to check.",
    C.NOT_REGISTERED: "LLVM fails in {by}: it requests {it}, which is not registered.",
    C.NO_IMPLEMENTATION: "LLVM fails in {by}: it requests {it}, which nothing implements.",
    C.NO_PROXY: "LLVM fails in {by}: {it} is registered, but no proxy reaches it from {unit}.",
    C.OUTER_NOT_CACHED: "LLVM fails in {by}: {it} is registered, but with an outer analysis "
    "manager, so from {unit} it can only be read if it is cached, and it is not.",
    C.REQUEST_CYCLE: "LLVM reads a result that it is still computing, because the requests form a "
    "cycle: {chain} → {it}.",
    C.MSSA_LOST: "LLVM aborts, because {by} runs in a loop-mssa adaptor without preserving {it}.",
    C.NO_MACHINE_FUNCTION: "LLVM crashes in {by}: it frees {it}, which is not cached for {unit}.",
    C.UNDECLARED: "LLVM fails in {by}: it calls getAnalysis for {it} without requiring it.",
    C.BODY_RAISED: "{it} fails on {unit} with {detail}.",
    C.MALFORMED: "{it} produces invalid IR: {detail}.",
    C.UNREPORTED_CHANGE: "{it} changes {unit} and reports no change, so nothing is invalidated.",
    C.TOLERATED_CHANGE: "{it} changes the instructions of {unit} and reports no change.",
    C.FALSE_CFG_CLAIM: "{it} claims to preserve the CFG, but changes that of {unit}.",
    C.FALSE_CLAIM: "{by} preserves {it}, but has made it wrong for {of}.",
    C.READS_INVALIDATABLE: "{by} reads the outer {it}, which is not stateless: a build with "
    "assertions aborts here, because inner passes could make it stale.",
    C.READS_DEPENDENT: "{by} reads the outer {it}, which is stateless but is invalidated with {0}: "
    "a build with assertions aborts here.",
    C.MSSA_NOT_PROVIDED: "{by} requires {it}, which is cached, but its loop adaptor does not "
    "provide it: reading it through the proxy instead aborts a build with assertions.",
    C.CHANGE_LOST: "{by} requests {it} for {unit}, and {0} changes that function in the on-the-fly "
    "manager: a build with assertions aborts here.",
    C.READS_FREED: "{by} reads {it} after it was freed[ by its last user, {0}], and LLVM does not "
    "detect that.",
    C.READS_REUSED: "{by} reads the {it} that it got for an earlier function, but that instance "
    "has since been reused for another.",
    C.READS_DANGLING: "{by} reads {it}, whose pointers into {0} have dangled since {1} ran.",
    C.READS_BROKEN: "{by} reads {it}, which has been wrong since {0} broke it.",
    C.READS_UNPRESERVED: "{by} gets {it} although {0} has changed the IR without preserving it.",
    C.READS_SKIPPED: "{by} reads {it}, which was skipped and computed nothing.",
}

INDIRECT_DANGLING = {
    (C.POINTS_INTO, 2): "{it} dangles: it points through {0} into {1}, "
    "which was invalidated or freed.",
    (C.READS_DANGLING, 3): "{by} reads {it}, whose pointers lead through {0} into {1}, "
    "and have dangled there since {2} ran.",
}
"""By cause and length of `via`. The result {0} is still allocated."""

CLAUSES = {
    (K.INVALIDATE, C.NOT_PRESERVED): "{by} does not preserve it",
    (K.INVALIDATE, C.ADDED): "it is no analysis, and stays valid while it is added again",
    (K.RUN, C.NOT_CACHED): "{by} requests it",
    (K.FREE, C.PROXY_LOST): "{by} invalidates {0}",
    (K.INVALIDATE, C.ABANDONED): "{by} abandons it[ and {0} applies that when it ends]",
    (K.INVALIDATE, C.CROSS_SCC): "{by} did not preserve it on an earlier SCC",
    (K.INVALIDATE, C.DEFERRED): "{by} inside {0} did not preserve it",
    (K.INVALIDATE, C.MACHINE_SET_LOST): "{by} abandons an analysis",
    (K.INVALIDATE, C.MERGED): "the passes in {by} preserve it only through different IDs",
}
"""How a candidate cause is named, if not by what follows "because" in its sentence."""

MAX_CANDIDATES = 4

type Fragments = list[str | Node]


def split_sentence(event: Event) -> Fragments:
    """Return the sentence for `event` as strings and nodes, so that a view can style the nodes."""
    template = _get_template(event)
    if event.candidates:
        fragments = _fill_template(template.partition("; the log")[0].removesuffix("."), event)
        fragments += ["; the log cannot tell why: either ", *_list_candidates(event), "."]
    else:
        fragments = _fill_template(template, event)
    if isinstance(fragments[0], str):
        fragments[0] = fragments[0][0].upper() + fragments[0][1:]
    return [*fragments, suffix] if (suffix := EVIDENCE_SUFFIXES[event.evidence]) else fragments


def _get_template(event: Event) -> str:
    if template := INDIRECT_DANGLING.get((event.cause, len(event.via))):
        return template
    key = event.kind, event.cause
    templates = SCHEDULING if event.unit is PLAN and key in SCHEDULING else RUNNING
    return FAULTS[event.cause] if event.kind is K.FAULT else templates[key]


def _list_candidates(event: Event) -> Fragments:
    """Name each candidate once: two instances of a pass have the same clause."""
    distinct = {(c.cause, *(n and n.key for n in (c.by, *c.via))): c for c in event.candidates}
    fragments: Fragments = []
    for cause, by, via in [*distinct.values()][:MAX_CANDIDATES]:
        candidate = event._replace(cause=cause, by=by, via=via)
        clause = CLAUSES.get((event.kind, cause)) or _get_template(candidate).split("because ")[-1]
        fragments += [", or ", *_fill_template(clause.removesuffix("."), candidate)]
    if (omitted_count := len(distinct) - MAX_CANDIDATES) > 0:
        fragments.append(f", or one of {omitted_count:,} more")
    return fragments[1:]


def _fill_template(template: str, event: Event) -> Fragments:
    values: dict[str, Fragments] = {
        "it": [event.subject],
        "by": [event.by] if event.by else [],
        "unit": [str(event.unit)],
        "of": [str(event.of)] if event.of else [],
        "detail": [event.detail] if event.detail else [],
        "all": _join_nodes(event.via, ", ", " and "),
        "chain": _join_nodes(event.via, " → ", " → "),
        **{str(position): [node] for position, node in enumerate(event.via)},
    }

    def resolve_clause(match: re.Match[str]) -> str:
        return match[1] if all(map(values.get, re.findall(r"{(\w+)}", match[1]))) else ""

    tokens = re.split(r"{(\w+)}", re.sub(r"\[(.*?)\]", resolve_clause, template))
    return [
        f"the {describe_manager(part)}" if isinstance(part, Node) and part.manages else part
        for position, token in enumerate(tokens)
        for part in (values[token] if position % 2 else [token])
        if part
    ]


def describe_event(event: Event) -> str:
    return "".join(p if isinstance(p, str) else quote_name(p) for p in split_sentence(event))


def describe_manager(node: Node) -> str:
    if node.decl.argument.startswith("devirt<"):
        return f"{node.decl.argument} adaptor"
    kind = "call-graph" if node.manages == "cgscc" else node.manages
    return f"{kind} adaptor" if node.is_adaptor and node.parent else f"{kind} manager"


def _join_nodes(nodes: tuple[Node, ...], separator: str, last_separator: str) -> Fragments:
    fragments: Fragments = [part for node in nodes for part in (separator, node)][1:]
    if len(fragments) > 1:
        fragments[-2] = last_separator
    return fragments
