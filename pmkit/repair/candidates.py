"""Proposes candidate edits for a fault. They are heuristics: the search runs each one."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, product, starmap

from pmkit.explain.findings import find_added_alternatives
from pmkit.explain.formatting import quote_name
from pmkit.explain.reasons import is_preserved_by_adaptor, lacks_mssa_adaptor
from pmkit.explain.trace_index import INVALIDATION_KINDS, iter_requirers, list_managers
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.standard import INNER_PROXY
from pmkit.repair import adaptor_edits, edits, preserve_edits
from pmkit.repair.edits import Edit, Risk
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.schedule import Node
from pmkit.trace.trace import Trace

type Candidate = tuple[Edit, ...]
type Proposals = Iterable[Edit | Candidate | None]
type Strategy = Callable[[Proposer], Proposals]

STRATEGIES: dict[Cause, Strategy] = {}


def register_strategy(*causes: Cause) -> Callable[[Strategy], Strategy]:
    def add_strategy(strategy: Strategy) -> Strategy:
        STRATEGIES.update(dict.fromkeys(causes, strategy))
        return strategy

    return add_strategy


def list_candidates(trace: Trace, step: int) -> list[Candidate]:
    event = trace[step]
    strategy = Proposer.fix_miss if event.kind is Kind.MISS else STRATEGIES.get(event.cause)
    if lacks_mssa_adaptor(event):
        strategy = Proposer.fix_missing_mssa
    return sort_proposals(strategy(Proposer(trace, step))) if strategy else []


def sort_proposals(proposals: Proposals) -> list[Candidate]:
    """Return the distinct, non-empty `proposals` as candidates, the safest first."""
    candidates = ((p,) if isinstance(p, Edit) else p for p in proposals if p)
    unique = {tuple((e.key, e.summary) for e in candidate): candidate for candidate in candidates}
    return sorted(unique.values(), key=get_risk)


def get_risk(candidate: Candidate) -> Risk:
    return max((edit.risk for edit in candidate), default=Risk.SAFE)


def build_requirement_graph(pipeline: Pipeline, decls: Iterable[Pass]) -> dict[Pass, list[Pass]]:
    """Map each pass reachable from `decls` to its requirements. A group resolves to its default."""
    graph: dict[Pass, list[Pass]] = {}
    worklist = list(decls)
    for decl in worklist:
        if decl not in graph:
            graph[decl] = [pipeline.defaults.get(k, pipeline.declared[k]) for k in decl.required]
            worklist += graph[decl]
    return graph


class Proposer:
    """Proposes edits that remove the event at `step`. Each `fix_` method is a strategy."""

    def __init__(self, trace: Trace, step: int) -> None:
        self.trace, self.pipeline, self.step = trace, trace.pipeline, step
        self.event = event = trace[step]
        self.subject = event.subject.decl
        requester = event.via[0] if event.cause is Cause.WALKS_FREED and event.via else event.by
        self.users = list(iter_requirers(requester or event.subject))
        self.user = self.users[0].decl if self.users else self.subject

    @cached_property
    def entry(self) -> int | None:
        """The index of the entry that `users` are scheduled for, or else of the running one."""
        events = (self.trace[step] for step in range(self.step, -1, -1))
        running = (event.subject for event in events if event.kind is Kind.RUN)
        return next((n.entry for n in chain(self.users, running) if n.entry is not None), None)

    def iter_scheduling_events(self) -> Iterator[Event]:
        """Yield the scheduling events since the failing entry was added, latest first."""
        for step in range(min(self.step, self.trace.start) - 1, -1, -1):
            yield (event := self.trace[step])
            if event.kind is Kind.ADD and event.subject.entry is not None:
                return

    def iter_invalidators(self, node: Node) -> Iterator[Node]:
        for _, event, _ in self.trace.iter_distinct():
            if event.kind is Kind.INVALIDATE and event.subject is node and event.by:
                yield event.by

    def list_providers(self, decl: Pass) -> list[Pass]:
        """Return the implementations of the group `decl`, or else `decl` itself."""
        return [self.pipeline[key] for key in self.pipeline.get_provider_keys(decl)[1:]] or [decl]

    def add_before_entry(self, *decls: Pass) -> Proposals:
        if self.entry is not None:
            for provider in chain.from_iterable(map(self.list_providers, decls)):
                yield edits.add_pass(self.pipeline, provider, self.entry)

    def add_barrier(self) -> Edit | None:
        if not (self.entry and self.pipeline.is_legacy):
            return None
        return edits.add_empty_pass(self.pipeline, "barrier", self.entry, "to force recomputation")

    def add_preserved(self, node: Node, key: str) -> Edit | None:
        return None if node.manages else preserve_edits.add_preserved(self.pipeline, node.decl, key)

    def remove_preserved(self, node: Node) -> Edit | None:
        """Stop preserving the subject in `node`, so that the subject is recomputed."""
        arguments = self.pipeline, node.decl, self.subject.key, self.trace.results
        return None if node.manages else preserve_edits.remove_preserved(*arguments)

    def match_kinds(self, *decls: Pass) -> Proposals:
        """Give each of `decls` the kind of a user, or the reverse."""
        for provider in chain.from_iterable(map(self.list_providers, decls)):
            for user in self.users:
                yield edits.change_kind(provider, user.decl.kind)
                yield edits.change_kind(user.decl, provider.kind)
        # A module pass may require anything but a loop, region or call-graph pass.
        graph = build_requirement_graph(self.pipeline, [user.decl for user in self.users])
        mutable = (decl for decl in graph if decl.kind != "immutable")
        yield tuple(filter(None, (edits.change_kind(decl, "module") for decl in mutable)))

    # Faults in scheduling.

    @register_strategy(Cause.REQUIREMENT_LOST, Cause.NEVER_ENDS)
    def fix_conflicting_requirements(self) -> Proposals:
        pipeline, declared, via = self.pipeline, self.pipeline.declared, self.event.via
        requirers = [n for node in via for n in iter_requirers(node) if n not in self.users]
        nodes = [self.event.subject, *via, *requirers]
        keys = dict.fromkeys(k for node in nodes for k in (node.key, node.decl.implements) if k)
        for key, user, last in product(keys, self.users, (True, False)):
            yield edits.move_requirement(pipeline, user.decl, key, last)
        required = dict.fromkeys([*self.user.required, *self.subject.required, self.subject.key])
        involved = (declared[key] for key in required if key in keys and key != self.user.key)
        yield from self.add_before_entry(*involved)
        yield self.add_barrier()
        graph = build_requirement_graph(pipeline, [self.user])
        reachable = {key for decl in graph for key in decl.required}
        events = list(self.iter_scheduling_events())
        for event in events:
            if event.kind in INVALIDATION_KINDS and event.by:
                ids = (event.subject.key, event.subject.decl.implements)
                yield from (self.add_preserved(event.by, key) for key in ids if key in reachable)
        # One invalidation masks the next, so try every preserve at once. The search prunes them.
        scheduled = {e.subject.key: e.subject for e in events if e.kind is Kind.PLACE}
        others = [node for node in scheduled.values() if node not in self.users]
        pairs = ((node, key) for node in others for key in self.user.required if key != node.key)
        yield tuple(filter(None, starmap(self.add_preserved, pairs)))
        yield from self.match_kinds(*(declared[key] for key in required))

    @register_strategy(Cause.WRONG_LEVEL, Cause.NOT_ON_THE_FLY, Cause.NO_PROXY)
    def fix_wrong_level(self) -> Proposals:
        yield from self.match_kinds(self.subject)
        yield from (edits.change_kind(user.decl, "module") for user in self.users)
        yield edits.change_kind(self.subject, "function")
        if self.event.cause is Cause.WRONG_LEVEL:
            yield from self.fix_conflicting_requirements()

    @register_strategy(Cause.UNREGISTERED, Cause.NOT_REGISTERED)
    @register_strategy(Cause.NO_DEFAULT, Cause.NO_IMPLEMENTATION)
    def fix_registration(self) -> Proposals:
        yield edits.register_pass(self.subject)
        yield from self.add_before_entry(self.subject)
        for provider in self.list_providers(self.subject) if self.subject.kind == "group" else ():
            yield edits.add_requirement(self.pipeline, self.user, provider.key, first=True)
            yield edits.make_default(provider) if provider.implements else None

    @register_strategy(Cause.CYCLE, Cause.REQUEST_CYCLE)
    def fix_cycle(self) -> Proposals:
        """Only a cycle through a group's default is fixable, by adding another implementation."""
        groups = [node.decl.implements for node in self.event.via if node.decl.default]
        yield from self.add_before_entry(*(self.pipeline.declared[group] for group in groups))

    @register_strategy(Cause.TRANSITIVE_CYCLE)
    def fix_transitive_cycle(self) -> Proposals:
        yield from self.fix_cycle()
        yield self.add_barrier()
        for decl in (node.decl for node in (self.event.subject, *self.event.via)):
            yield from (edits.remove_transitive(self.pipeline, decl, k) for k in decl.transitive)

    @register_strategy(Cause.HOLD_LOST, Cause.TRANSITIVE_REJECTED)
    def fix_unpreserved_transitive(self) -> Proposals:
        required, *invalidators = self.event.via
        if self.event.cause is Cause.TRANSITIVE_REJECTED and self.event.by:
            invalidators = [self.event.by]
        for node in invalidators:
            yield self.remove_preserved(node)
            yield self.add_preserved(node, required.key)
        yield from self.add_before_entry(required.decl)
        yield self.add_barrier()
        yield edits.move_requirement(self.pipeline, self.user, self.subject.key, last=True)
        yield edits.remove_transitive(self.pipeline, self.subject, required.key)
        for provider in self.list_providers(required.decl):
            yield edits.change_kind(provider, self.subject.kind)
            yield edits.change_kind(self.subject, provider.kind)

    # Faults in the run.

    @register_strategy(Cause.NULL_RESULT)
    def fix_null_result(self) -> Proposals:
        yield from self.add_before_entry(self.subject)
        yield self.add_barrier()
        for node in self.event.via:
            yield self.remove_preserved(node)
            yield self.add_preserved(node, self.subject.key)
        yield from self.match_kinds(self.subject)
        yield edits.change_kind(self.user, "module")

    @register_strategy(Cause.FLAG_CLEAR, Cause.WALKS_FREED, Cause.READS_FREED)
    def fix_early_free(self) -> Proposals:
        """Give the subject a later last user."""
        key, pipeline = self.subject.key, self.pipeline
        if self.entry is not None:
            purpose = f"that requires {quote_name(self.subject)} to extend its lifetime"
            usage = {"requires": (key,), "preserves_all": True}
            for at in (self.entry + 1, len(pipeline.entries)):
                yield (add := edits.add_empty_pass(pipeline, f"keep-{key}", at, purpose, **usage))
            if preserve := preserve_edits.add_preserved(pipeline, self.user, key):
                yield preserve, add
        # The last inner pass that uses a module result decides its lifetime, whichever reads it.
        users = self.users[:1]
        for last_uses in self.trace.schedule.last_uses.values():
            if (last_use := last_uses.get(self.event.subject)) and self.subject.kind == "module":
                users += [node for node in last_use.via if not node.manages]
        for user in dict.fromkeys(users):
            if kinds := [manager.manages for manager in list_managers(user)[1:-1]]:
                yield tuple(edits.extend_lifetime(pipeline, user.decl, key, kinds))
        yield edits.add_use(pipeline, self.user, key)
        yield edits.add_requirement(pipeline, self.user, key)
        yield from self.fix_null_result()

    @register_strategy(Cause.READS_DANGLING)
    def fix_dangling_result(self) -> Proposals:
        pointee, *_, invalidator = self.event.via
        yield edits.add_transitive(self.pipeline, self.subject, pointee.key)
        for node in dict.fromkeys([invalidator, *self.iter_invalidators(pointee)]):
            yield self.remove_preserved(node)
            yield preserve_edits.abandon_analysis(self.pipeline, node.decl, self.subject.key)
            yield self.add_preserved(node, pointee.key)
        yield from self.fix_early_free()
        yield edits.remove_transitive(self.pipeline, self.subject, pointee.key)
        yield edits.change_kind(pointee.decl, self.subject.kind)
        yield edits.change_kind(self.subject, pointee.decl.kind)

    @register_strategy(Cause.READS_BROKEN, Cause.READS_UNPRESERVED)
    def fix_stale_result(self) -> Proposals:
        (transform,) = self.event.via
        if is_preserved_by_adaptor(transform, self.subject.key):
            yield adaptor_edits.invalidate_after(self.pipeline, transform, self.subject)
        yield self.remove_preserved(transform)
        yield preserve_edits.abandon_analysis(self.pipeline, transform.decl, self.subject.key)
        yield preserve_edits.clear_cfg_only(self.subject)
        yield self.add_barrier()
        if self.event.cause is Cause.READS_UNPRESERVED:
            yield self.add_preserved(transform, self.subject.key)
        yield edits.change_kind(transform.decl, self.subject.kind)
        yield from self.match_kinds(self.subject)

    @register_strategy(Cause.READS_REUSED)
    def fix_reused_instance(self) -> Proposals:
        yield edits.change_kind(self.subject, "module")

    @register_strategy(Cause.VERIFIES_FREED, Cause.VERIFIES_SKIPPED)
    def fix_verification(self) -> Proposals:
        yield edits.add_transitive(self.pipeline, self.subject, self.event.via[0].key)
        yield self.remove_preserved(self.event.by) if self.event.by else None

    @register_strategy(Cause.UNDECLARED)
    def fix_undeclared_requirement(self) -> Proposals:
        yield edits.add_requirement(self.pipeline, self.user, self.subject.key)

    @register_strategy(Cause.OUTER_NOT_CACHED)
    def fix_uncached_outer_result(self) -> Proposals:
        invalidators = self.iter_invalidators(self.event.subject)
        preserves = (self.add_preserved(node, self.subject.key) for node in invalidators)
        # Caching is not enough: a build with assertions accepts only a stateless outer result.
        extra = () if self.subject.is_stateless else (preserve_edits.make_stateless(self.subject),)
        for edit in chain(self.add_before_entry(self.subject), preserves):
            yield (edit, *extra) if isinstance(edit, Edit) else None
        yield from self.match_kinds(self.subject)

    @register_strategy(Cause.READS_INVALIDATABLE)
    def fix_invalidatable_outer_result(self) -> Proposals:
        yield preserve_edits.make_stateless(self.subject)

    @register_strategy(Cause.READS_DEPENDENT)
    def fix_dependent_outer_result(self) -> Proposals:
        yield preserve_edits.make_stateless(self.event.via[0].decl)
        keys = self.subject.transitive
        removals = [edits.remove_transitive(self.pipeline, self.subject, key) for key in keys]
        yield from removals
        yield tuple(filter(None, removals))
        yield from self.match_kinds(self.subject)

    @register_strategy(Cause.CHANGE_LOST)
    def fix_lost_change(self) -> Proposals:
        yield edits.track_changes(self.user)

    @register_strategy(Cause.MSSA_NOT_PROVIDED)
    def fix_missing_mssa(self) -> Proposals:
        if self.entry is not None:
            decl = self.pipeline.added[self.entry]
            yield from (
                adaptor_edits.add_mssa_adaptor(decl, siblings) for siblings in (True, False)
            )

    @register_strategy(Cause.MSSA_LOST)
    def fix_unpreserved_mssa(self) -> Proposals:
        key = self.subject.key
        yield adaptor_edits.remove_mssa_adaptor(self.user)
        yield preserve_edits.add_preserved(self.pipeline, self.user, key, transitive=False)

    @register_strategy(Cause.NO_MACHINE_FUNCTION)
    def fix_missing_machine_function(self) -> Proposals:
        yield edits.add_requirement(self.pipeline, self.user, self.subject.key)

    # Warnings and notes.

    @register_strategy(Cause.ORPHANED)
    def fix_orphaned_result(self) -> Proposals:
        """Clear the machine function analysis manager whenever a machine function is destroyed."""
        proxy = INNER_PROXY["function", MACHINE]
        yield preserve_edits.abandon_analysis(self.pipeline, self.user, proxy)

    def fix_miss(self) -> Proposals:
        key = self.subject.key
        yield (use := edits.add_use(self.pipeline, self.user, key))
        preserves = [self.add_preserved(node, key) for node in self.list_scheduled_invalidators()]
        yield tuple(filter(None, [use, *preserves]))
        yield from self.add_before_entry(self.subject)
        yield edits.add_requirement(self.pipeline, self.user, key)

    def list_scheduled_invalidators(self) -> list[Node]:
        """Return the pass that makes the subject unavailable for the user, and those after it."""
        nodes: list[Node] = []
        for event in map(self.trace.__getitem__, range(self.trace.start)):
            if event.kind is Kind.PLACE and event.subject is self.event.by:
                break
            if event.subject.key == self.subject.key and event.kind in INVALIDATION_KINDS:
                nodes = [event.by] if event.by and event.cause is not Cause.CLOSED else []
            elif nodes and event.kind is Kind.PLACE:
                nodes.append(event.subject)
        return [*{node.key: node for node in nodes}.values()]

    @register_strategy(Cause.GROUP_DEFAULT)
    def fix_default_implementation(self) -> Proposals:
        for decl in find_added_alternatives(self.pipeline, self.subject):
            yield from self.add_before_entry(decl)
            yield edits.add_requirement(self.pipeline, self.user, decl.key, first=True)
