"""The scheduling events of a legacy log: the inferred pipeline's, corrected by `deduction`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from pmkit.engines.legacy.managers import MANAGERS
from pmkit.model.program import PLAN
from pmkit.readers.logs.deduction import Deductions, is_known_analysis
from pmkit.readers.logs.pipeline_inference import Inference, pair_nodes
from pmkit.readers.logs.structure import Structure, StructureNode
from pmkit.trace.causes import Cause
from pmkit.trace.events import Candidate, Event, Kind
from pmkit.trace.evidence import Evidence, get_log_evidence
from pmkit.trace.schedule import Node, Schedule

MAX_CANDIDATES = 200


def _make_event(kind: Kind, cause: Cause, subject: Node, by: Node | None, is_fact: bool) -> Event:
    return Event(kind, cause, subject, PLAN, by, (), PLAN, get_log_evidence(is_fact))


class InferredSchedule:
    """The schedule and scheduling events that a structure implies, and a `Node` for each pass."""

    def __init__(self, structure: Structure, inference: Inference, facts: Deductions) -> None:
        self.structure, self.inference, self.facts = structure, inference, facts
        trace = inference.trace
        self.nodes: dict[StructureNode, Node] = dict(pair_nodes(structure, trace)) if trace else {}
        self.schedule = schedule = trace.schedule if trace else self.copy_structure(structure)
        self.schedules = [schedule, *(n.on_the_fly for n in schedule.root.children if n.on_the_fly)]
        self.pair_immutables()
        self.immutable_counts = Counter(node.name for node in structure.immutables)
        self.logged = {node: logged for logged, node in self.nodes.items()}
        self.by_name = {node.name: node for node in schedule.walk()}
        self.last_uses = {u: f for s in reversed(self.schedules) for u, f in s.last_uses.items()}
        guesses = trace[: trace.start] if trace else [*self.iter_placements()]

        self.uses: dict[Node, list[Event]] = defaultdict(list)
        for event in guesses:
            if event.by and event.kind is Kind.SHARE:
                self.uses[event.by].append(self.grade_use(event, event.by))
        self.reasons = self.infer_reasons()
        """The cause for which each pass or manager is scheduled, and its evidence."""
        self.add_logged_uses()
        self.invalidations: dict[Node, list[Event]] = defaultdict(list)
        """By the pass after which they occur or, if a manager closes, by that manager."""
        for event in self.iter_replayed() if facts.replay else self.iter_inferred(guesses):
            owner = event.subject.parent if event.cause is Cause.CLOSED else event.by
            self.invalidations[owner or event.subject].append(event)
        self.events = [*self.merge_events(guesses)]

    def copy_structure(self, structure: Structure) -> Schedule:
        for logged in structure.root.walk(on_the_fly=False):
            node = self.get_node(logged)
            node.on_the_fly = self.copy_structure(logged.on_the_fly) if logged.on_the_fly else None
        schedule = Schedule(self.nodes[structure.root])
        schedule.immutables = [*map(self.get_node, structure.immutables)]
        return schedule

    def get_node(self, logged: StructureNode) -> Node:
        """Return the node for `logged`, and create it if the engine's schedule has none."""
        if logged not in self.nodes:
            pipeline, trace, keys, *_ = self.inference
            decl = MANAGERS.get(logged.manages) or pipeline.declared[keys[logged.name]]
            first_id = len(trace or ())  # Greater than every ID that the engine assigned.
            self.nodes[logged] = node = Node(first_id + len(self.nodes), decl, logged.manages)
            if logged.parent:
                self.get_node(logged.parent).add_child(node)
        return self.nodes[logged]

    def pair_immutables(self) -> None:
        """A complete dump determines the immutable passes, which the inference does not compare."""
        for dump, schedule in zip(self.structure.list_structures(), self.schedules, strict=False):
            unpaired = defaultdict(list)
            for node in reversed(schedule.immutables):
                unpaired[node.name].append(node)
            for logged in (logged for logged in dump.immutables if unpaired[logged.name]):
                self.nodes[logged] = unpaired[logged.name].pop()
            if self.facts.is_complete and dump.arguments:
                schedule.immutables = [*map(self.get_node, dump.immutables)]

    def iter_placements(self) -> Iterator[Event]:
        """Yield the events that the structure shows by itself."""
        closed = defaultdict(list)
        for manager, (closer, _) in self.facts.closers.items():
            closed[closer].append(self.nodes[manager])
        for logged in self.structure.list_passes():
            node = self.nodes[logged]
            for closed_manager in closed[logged]:
                yield _make_event(Kind.CLOSE, Cause.OTHER_KIND, closed_manager, node, False)
            cause = Cause.UNKNOWN if node.parent else Cause.IMMUTABLE
            yield _make_event(Kind.PLACE, cause, node, node.parent, False)

    def list_required_names(self, node: Node) -> list[str]:
        return (node in self.logged and self.facts.required[self.logged[node]]) or []

    def grade_use(self, event: Event, user: Node) -> Event:
        is_listed = event.subject.name in self.list_required_names(user)
        is_fact = is_listed and event.cause is Cause.REQUIRED
        # The log does not show where each of two immutable passes with one name is added.
        is_fact &= self.immutable_counts[event.subject.name] < 2
        return event._replace(evidence=get_log_evidence(is_fact))

    def add_logged_uses(self) -> None:
        """The inferred declarations may lack a requirement that would cause a fault."""
        for logged, providers in self.facts.replay.providers.items() if self.facts.replay else ():
            if self.facts.required[logged] is not None:
                user = self.get_node(logged)
                events = [
                    self.grade_use(
                        Event(Kind.SHARE, Cause.REQUIRED, node, PLAN, user, (), PLAN), user
                    )
                    for node in map(self.get_node, providers)
                ]
                names = self.list_required_names(user)
                optional = (e for e in self.uses[user] if e.subject.name not in names)
                self.uses[user] = [*(e for e in optional if e.cause is Cause.USED), *events]

    def infer_reasons(self) -> dict[Node, tuple[Cause, Evidence]]:
        """Also set each `required_by`: the inferred pipeline may add a required analysis."""
        inference, facts, reasons = self.inference, self.facts, {}
        first_users: dict[Node, Node] = {}
        for user, events in self.uses.items() if not inference.is_bundled else ():
            for event in (event for event in events if event.cause is Cause.REQUIRED):
                first_users.setdefault(event.subject, user)
        for logged, node in [*self.nodes.items()]:
            requirer = facts.requirers.get(logged)
            if logged.manages and facts.is_complete and logged.children and logged.parent:
                requirer = logged.children[0]
            if is_fact := bool(requirer) or logged in facts.added:
                node.required_by = self.get_node(requirer) if requirer else None
                reasons[node] = node.reason, Evidence.LOGGED
                continue
            is_analysis = inference.pipeline.declared.get(node.key, node.decl).analysis
            if is_analysis and node.parent:
                node.required_by = node.required_by or first_users.get(node)
            is_unexplained = node.manages or not inference.trace
            is_unexplained = is_unexplained or (is_analysis and not inference.is_bundled)
            cause = Cause.UNKNOWN if is_unexplained and not node.required_by else node.reason
            reasons[node] = cause, get_log_evidence(is_fact or cause is Cause.UNKNOWN)
        return reasons

    def make_closing(self, logged: StructureNode, is_available: bool) -> Iterator[Event]:
        """Yield the event that ends the result of `logged` with its manager, if that closes."""
        if logged.parent and (closing := self.facts.closers.get(logged.parent)):
            node, closer = self.get_node(logged), self.get_node(closing[0])
            yield _make_event(
                Kind.INVALIDATE, Cause.CLOSED, node, closer, is_available & closing[1]
            )

    def iter_replayed(self) -> Iterator[Event]:
        assert self.facts.replay
        for logged, results in self.facts.replay.invalidated.items():
            for node in map(self.get_node, results):
                by = self.get_node(logged)
                yield _make_event(Kind.INVALIDATE, Cause.NOT_PRESERVED, node, by, True)
        for results in self.facts.replay.remaining.values():
            for logged in results:
                yield from self.make_closing(logged, is_available=True)

    def iter_inferred(self, guesses: list[Event]) -> Iterator[Event]:
        """Without the scheduling lines, only a second instance shows that a result was lost."""
        invalidators = {e.subject: e.by for e in guesses if e.cause is Cause.NOT_PRESERVED}
        for dump in self.structure.list_structures():
            order = dump.list_passes(on_the_fly=False)[len(dump.immutables) :]
            next_indices: dict[str, int] = {}
            events: list[Event] = []
            for index, logged in reversed([*enumerate(order)]):
                end, next_indices[logged.name] = next_indices.get(logged.name), index
                is_rebuilt = end is not None and order[end].parent is logged.parent
                stop = min(end or 0, index + MAX_CANDIDATES + 2)
                between = order[index + 1 : stop] if is_rebuilt else None
                guess = invalidators.get(self.get_node(logged))
                events += self.infer_invalidation(logged, guess, between)
            yield from reversed(events)

    def infer_invalidation(
        self, logged: StructureNode, guess: Node | None, between: list[StructureNode] | None
    ) -> Iterator[Event]:
        """`between` has the passes before the next instance, if that is in the same manager."""
        node, is_analysis = self.nodes[logged], is_known_analysis(logged)
        suspects = [self.get_node(other) for other in between or () if not is_known_analysis(other)]
        is_fact = self.facts.is_complete and is_analysis and len(suspects) == 1
        by = suspects[0] if is_fact else guess
        if by and (is_fact or by.key not in self.inference.unknown_keys):
            yield _make_event(Kind.INVALIDATE, Cause.NOT_PRESERVED, node, by, is_fact)
        elif between is None:
            is_last = bool(logged.parent and logged.parent.children[-1] is logged)
            yield from self.make_closing(logged, is_available=is_last)
        elif suspects and (node.decl.analysis or node.required_by):
            event = _make_event(Kind.INVALIDATE, Cause.UNKNOWN, node, by or suspects[-1], False)
            suspects.sort(key=lambda suspect: suspect is not by)
            candidates = [Candidate(Cause.NOT_PRESERVED, suspect) for suspect in suspects]
            candidates += [] if is_analysis else [Candidate(Cause.ADDED)]
            is_exhaustive = self.facts.is_complete and len(between) <= MAX_CANDIDATES
            yield event.with_candidates(*candidates) if is_exhaustive else event

    def merge_events(self, guesses: Iterable[Event]) -> Iterator[Event]:
        """Yield `guesses` with their evidence, and with `uses` and `invalidations` substituted."""
        immutables = {node for schedule in self.schedules for node in schedule.immutables}
        for event in guesses:
            kind, node = event.kind, event.subject
            is_absent = node.decl.kind == "immutable" and node not in immutables
            if kind in (Kind.SHARE, Kind.INVALIDATE, Kind.UNLIST) or is_absent:
                continue
            if graded := self.grade_event(event):
                yield graded
            if kind in (Kind.PLACE, Kind.OPEN):
                yield from self.uses.get(node, ())
            if kind is Kind.PLACE:
                yield from self.invalidations.get(node, ())
            elif kind is Kind.CLOSE:
                for closing in self.invalidations.get(node, ()):
                    yield closing._replace(by=event.by) if closing.inferred else closing

    def grade_event(self, event: Event) -> Event | None:
        kind, node, logged = event.kind, event.subject, self.logged.get(event.subject)
        if event.cause is Cause.IMMUTABLE:
            return event._replace(evidence=get_log_evidence(bool(logged)))
        if kind in (Kind.ADD, Kind.PLACE, Kind.OPEN) and logged and logged.parent:
            (cause, evidence), user = self.reasons[node], node.required_by
            if kind is Kind.PLACE:
                return event._replace(cause=cause, via=(user,) if user else (), evidence=evidence)
            is_refuted = (event.cause, event.by) != (cause, user)
            return None if is_refuted else event._replace(evidence=evidence)
        closing = self.facts.closers.get(logged) if logged and kind is Kind.CLOSE else None
        if closing and closing[1]:
            return _make_event(kind, Cause.OTHER_KIND, node, self.get_node(closing[0]), True)
        is_listed = event.by and node.name in self.list_required_names(event.by)
        return event._replace(evidence=get_log_evidence(kind is Kind.DEFER and bool(is_listed)))
