"""The warnings and notes that are not fault events."""

__lazy_modules__ = ["pmkit.explain.claims"]

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from pmkit.explain import reasons
from pmkit.explain.claims import Claims, iter_evidence
from pmkit.explain.faults import Finding, get_involved_keys
from pmkit.explain.formatting import Line, format_times, join_names, join_words, quote_name
from pmkit.explain.rebuilds import describe_causes, rank_causes
from pmkit.explain.sentences import describe_event
from pmkit.explain.trace_index import Step, TraceIndex
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import Preservation, get_preservation
from pmkit.model.program import MODULE
from pmkit.model.standard import MACHINE_FUNCTION, MACHINE_PROXIES, PROXIES
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.schedule import Node


def _list_instances(index: TraceIndex) -> list[Node]:
    """Return one instance of each declaration that is scheduled, run or added."""
    nodes = [node for node in index.trace.schedule.walk() if not node.manages]
    nodes += [event.subject for _, event in index.by_kind[Kind.RUN] if event.of]
    nodes += [Node(-1, decl) for decl in index.pipeline.added]
    instances: dict[Pass, Node] = {}
    for node in nodes:
        instances.setdefault(node.decl, node)
    return list(instances.values())


def _select_steps(index: TraceIndex, kind: Kind, cause: Cause | None = None) -> list[Step]:
    """Return the first step of `kind` (and `cause`) for each cause and set of involved passes."""
    if cause and cause not in index.trace.causes:  # This avoids listing every step of `kind`.
        return []
    steps = (step for step in reversed(index.by_kind[kind]) if cause in (None, step.event.cause))
    first = {(s.event.cause, s.event.by is None, get_involved_keys(s.event)): s for s in steps}
    return sorted(first.values())


def _make_finding(index: TraceIndex, step: Step, code: str, severity: str, suffix: str) -> Finding:
    message, notes = describe_event(step.event) + suffix, tuple(reasons.explain_cause(index, step))
    keys, evidence = get_involved_keys(step.event), step.event.evidence
    return Finding(code, severity, message, keys, step.number, notes, evidence=evidence)


def _get_keys(passes: Iterable[Pass | Node]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(named.key for named in passes))


# Latent faults, found in the declarations.


def find_unpreserved_transitive(index: TraceIndex) -> Iterator[Finding]:
    pipeline = index.pipeline
    if not pipeline.is_legacy or pipeline.rules.transitive_remedy == "drop":
        return
    for node in _list_instances(index):
        preserved = () if node.decl.preserves_all else pipeline.get_preserved_set(node.decl)
        for keys in pipeline.find_unpreserved_transitive(preserved):
            analysis, required = (quote_name(pipeline.declared[key]) for key in keys)
            message = f"{quote_name(node)} preserves {analysis} but not {required}, "
            message += "which that requires transitively."
            note = Line(f"LLVM crashes if a later pass gets this {analysis} without {required}.")
            passes, step = (node.key, *keys), index.scheduled_at.get(node)
            yield Finding("transitive-not-preserved", "warning", message, passes, step, (note,))


def find_false_claims(index: TraceIndex) -> Iterator[Finding]:
    """Yield each preserved analysis that a body or `breaks` shows broken, even if it is unread."""

    def make_finding(decl: Pass, key: str, *notes: Line) -> Finding:
        message = f"{quote_name(decl)} preserves {quote_name(index.pipeline[key])} but breaks it."
        return Finding("false-claim", "warning", message, (decl.key, key), None, notes)

    if history := index.trace.ir:
        for claim in Claims(index.trace):
            for key in claim.false:
                evidence = iter_evidence(history, claim.decl, key)
                yield make_finding(claim.decl, key, *evidence, Line(repr(claim)))
    for node in _list_instances(index):
        for key in node.decl.breaks if node.decl.changes else ():
            is_declared = get_preservation(index.pipeline, node.decl, key).is_declared
            if is_declared or reasons.is_preserved_by_adaptor(node, key):
                note = reasons.describe_false_claim(index, node, key)
                finding = make_finding(node.decl, key, note, Line("No later pass reads it yet."))
                if not is_declared:
                    message = f"{quote_name(node)} breaks {quote_name(index.pipeline[key])}, "
                    finding = finding._replace(message=f"{message}which its adaptor preserves.")
                yield finding


def find_undeclared_transitive(index: TraceIndex) -> Iterator[Finding]:
    for node in _list_instances(index):
        for pointee in (index.pipeline.declared[key] for key in node.decl.points_into):
            if pointee.key not in node.decl.transitive and pointee.kind != "immutable":
                message = f"{quote_name(node)} points into {quote_name(pointee)} "
                message += "without requiring it transitively."
                yield Finding("undeclared-hold", "warning", message, (node.key, pointee.key))


def find_unknown_units(index: TraceIndex) -> Iterator[Finding]:
    for node in _list_instances(index):
        if not isinstance(node.decl.changes, bool):
            units = _collect_unit_names(index.pipeline, node.decl.kind)
            if unknown := [repr(name) for name in node.decl.changes if name not in units]:
                message = f"{quote_name(node)} lists {join_words(unknown)} in `changes`, "
                message += "but runs on no unit of that name."
                notes = (Line(f"It runs on {join_words(units) or 'nothing'}."),)
                yield Finding("unknown-unit", "warning", message, (node.key,), None, notes)


def _collect_unit_names(pipeline: Pipeline, pass_kind: str) -> dict[str, None]:
    units = [MODULE, *(unit for function in pipeline.functions.values() for unit in function.units)]
    unit_kind = {"cgscc": "function", "immutable": "module"}.get(pass_kind, pass_kind)
    return dict.fromkeys(unit.name for unit in units if unit.kind == unit_kind)


# Unexpected or redundant events.


def find_default_implementations(index: TraceIndex) -> Iterator[Finding]:
    for step in _select_steps(index, Kind.SHARE, Cause.GROUP_DEFAULT):
        if added := find_added_alternatives(index.pipeline, step.event.subject.decl):
            suffix = f" The pipeline adds {join_names(added)}."
            finding = _make_finding(index, step, "default-implementation", "warning", suffix)
            yield finding._replace(passes=finding.passes + _get_keys(added))


def find_added_alternatives(pipeline: Pipeline, default: Pass) -> list[Pass]:
    """Return the other implementations of the group of `default` that `pipeline` adds."""
    return [p for p in pipeline.added if p.implements == default.implements and not p.default]


def find_null_results(index: TraceIndex) -> Iterator[Finding]:
    for step in _select_steps(index, Kind.MISS):
        event = step.event
        undeclared = {*event.by.decl.peeks} - {*event.by.decl.uses} if event.by else ()
        if index.pipeline.is_legacy and event.subject.key in undeclared:
            suffix = " It calls getAnalysisIfAvailable without declaring the use."
            yield _make_finding(index, step, "undeclared-use", "warning", suffix)
        else:
            # addUsedIfAvailable permits null, so warn only if the result can never be available.
            severity = "warning" if event.cause in (Cause.ISOLATED, Cause.OUTER) else "note"
            yield _make_finding(index, step, "not-available", severity, "")
    for step in _select_steps(index, Kind.SHARE, Cause.UNDECLARED_USE):
        if step.event.subject.decl.kind != "immutable":
            yield _make_finding(index, step, "undeclared-use", "note", "")


def find_skips(index: TraceIndex) -> Iterator[Finding]:
    by_cause = defaultdict(list)
    for step in index.by_kind[Kind.SKIP]:
        if not step.event.subject.manages:
            by_cause[step.event.cause].append(step)
    for cause, steps in by_cause.items():
        (number, event), nodes = steps[0], [step.event.subject for step in steps]
        others = [node for node in nodes if node.key != event.subject.key]
        notes = (Line(f"The same applies to {join_names(others)}."),) if others else ()
        rule = (Line(reasons.RULES[cause]),) if cause in reasons.RULES else ()
        message = describe_event(event)
        finding = Finding("skipped", "note", message, _get_keys(nodes), number, notes + rule)
        yield finding._replace(evidence=event.evidence)


def find_iteration_limits(index: TraceIndex) -> Iterator[Finding]:
    for step in _select_steps(index, Kind.SKIP, Cause.ITERATION_LIMIT):
        yield _make_finding(index, step, "iteration-limit", "note", "")


def find_orphaned_results(index: TraceIndex) -> Iterator[Finding]:
    """Yield a result that a new machine function can inherit, as its manager is not yet cleared."""
    trace = index.trace
    for step in _select_steps(index, Kind.FREE, Cause.ORPHANED):
        for event in map(trace.__getitem__, range(step.number, len(trace))):
            if event.kind is Kind.FREE and event.subject.key in MACHINE_PROXIES:
                break
            if event.kind is Kind.RUN and event.subject.key == MACHINE_FUNCTION:
                suffix = f" If the machine code of {event.unit} reuses it, it gets that result."
                yield _make_finding(index, step, "orphaned-result", "warning", suffix)
                return


def find_manager_splits(index: TraceIndex) -> Iterator[Finding]:
    for step in index.by_kind[Kind.CLOSE]:
        if split_pass := reasons.find_split_pass(step):
            finding = _make_finding(index, step, "manager-split", "note", "")
            yield finding._replace(passes=tuple(dict.fromkeys((split_pass.key, *finding.passes))))


def find_recomputations(index: TraceIndex) -> Iterator[Finding]:
    """Yield a finding for each rebuilt result, for its unit with the most builds, highest first."""
    if index.trace.from_log:
        yield from _find_logged_recomputations(index)
        return
    longest: dict[str, list[tuple[Step, Step]]] = {}
    for rebuilds in index.rebuilds:
        by_key = defaultdict(list)
        for old, new in rebuilds:
            node = new.event.subject
            if (node.decl.analysis or node.entry is None) and node.key not in PROXIES:
                by_key[node.key].append((old, new))
        longest |= {k: pairs for k, pairs in by_key.items() if len(pairs) > len(longest.get(k, ()))}
    for pairs in sorted(longest.values(), key=len, reverse=True):
        (number, event), times = pairs[0][1], format_times(len(pairs) + 1)
        invalidations = filter(None, (index.find_invalidation(*pair) for pair in pairs))
        invalidators = [e.by for _, e in invalidations if e.by and not e.by.manages]
        predicate = f"built {times} for {event.of}" if index.has_run else f"scheduled {times}"
        message = f"{quote_name(event.subject)} is {predicate}."
        notes = dict.fromkeys(n for pair in pairs for n in reasons.explain_rebuild(index, *pair))
        passes = _get_keys([event.subject, *invalidators])
        finding = Finding("recomputed", "note", message, passes, number, tuple(notes))
        yield finding._replace(evidence=index.trace.evidence)


def _find_logged_recomputations(index: TraceIndex) -> Iterator[Finding]:
    """The units of a real program all differ, so these findings are totals over all of them."""
    causes_by_key = {
        key: rank_causes(index, [key])
        for key, groups in index.rebuild_groups.items()
        for node in [groups[0].new.event.subject]
        if (node.decl.analysis or node.entry is None) and key not in PROXIES
    }
    counts = Counter({k: sum(c.rebuild_count for c in v) for k, v in causes_by_key.items()})
    for key, rebuild_count in counts.most_common():
        causes, total = causes_by_key[key], index.build_counts[key]
        number, event = causes[0].example.new
        predicate = f"{'built' if index.has_run else 'scheduled'} {format_times(total)}"
        if (unit_count := total - rebuild_count) > 1:
            predicate += f" for {unit_count:,} units"
        elif index.has_run:
            predicate += f" for {event.of}"
        invalidators = [c.by for c in causes if c.by and not c.by.manages and c.evidence.is_fact]
        message, notes = (
            f"{quote_name(event.subject)} is {predicate}.",
            describe_causes(causes, len(causes)),
        )
        finding = Finding(
            "recomputed",
            "note",
            message,
            _get_keys([event.subject, *invalidators]),
            number,
            tuple(notes),
        )
        yield finding._replace(evidence=index.trace.evidence)


# Declarations without effect.


def iter_needless_usage(pipeline: Pipeline, decl: Pass) -> Iterator[tuple[str, str, str]]:
    """Yield each (field, key, reason) of `decl` whose removal changes nothing that LLVM does."""
    for key in () if pipeline.rules.verify else decl.preserves:
        other, preservation = pipeline.declared[key], get_preservation(pipeline, decl, key)
        if other.kind == "immutable":
            yield "preserves", key, "an immutable pass is never invalidated"
        elif preservation is Preservation.ALL:
            yield "preserves", key, "it already preserves everything"
        elif not pipeline.is_legacy:
            if preservation is Preservation.PROXY_LOST:
                yield "preserves", key, "it invalidates the proxy, which clears that result"
        elif preservation is Preservation.CFG:
            yield "preserves", key, "preserving the CFG includes that"
        elif decl.kind == "module" and other.kind != "group" and other.level > decl.level:
            yield "preserves", key, "no lower-level result outlives a module pass"
    for key in decl.uses if pipeline.is_legacy else ():
        if key in decl.required and decl.kind not in ("module", "immutable"):
            yield "uses", key, "it also requires that"


def find_needless_declarations(index: TraceIndex) -> Iterator[Finding]:
    """Yield one finding for each reason: a base class can give a hundred passes the same line."""
    by_reason = defaultdict(list)
    for node in _list_instances(index):
        for field, key, reason in iter_needless_usage(index.pipeline, node.decl):
            by_reason[field, reason].append((node.decl, index.pipeline.declared[key]))
    for (field, reason), pairs in by_reason.items():
        verb = "preserve" if field == "preserves" else "declare a use of"
        message = f"{quote_name(pairs[0][0])} need not {verb} {quote_name(pairs[0][1])}: {reason}."
        users = defaultdict(list)
        for user, analysis in pairs[1:]:
            users[analysis].append(user)
        notes = [Line(f"Likewise {quote_name(a)} in {join_names(users[a], 4)}.") for a in users]
        passes = _get_keys(decl for pair in pairs for decl in pair)
        yield Finding("needless-declaration", "note", message, passes, None, tuple(notes))
    for step in _select_steps(index, Kind.DROP):
        if not step.event.by:
            suffix = " Adding it here has no effect."
            yield _make_finding(index, step, "needless-declaration", "note", suffix)


LATENT_CODES = {"transitive-not-preserved", "false-claim", "undeclared-hold"}

DECLARATION_FINDERS = (
    *(find_unpreserved_transitive, find_false_claims, find_undeclared_transitive),
    *(find_unknown_units, find_needless_declarations),
)
EVENT_FINDERS = (
    *(find_default_implementations, find_null_results, find_orphaned_results),
    *(find_skips, find_iteration_limits, find_manager_splits, find_recomputations),
)
