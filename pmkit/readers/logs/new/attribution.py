"""Lists every cause that is consistent with a line. If there is only one, it is a fact.

After a pass, LLVM applies what that pass returned, and then what each ending adaptor returns. The
log shows neither, so a cause is excluded only by the rules of the managers or by `behaviour`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import cache
from itertools import chain, pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple

from pmkit.model.passes import MACHINE, UNIT_LEVELS
from pmkit.model.standard import LOOP_PRESERVED, STANDARD
from pmkit.readers.logs.new import behaviour
from pmkit.readers.logs.new.behaviour import (
    CANONICALIZATION,
    CGSCC_PROXY,
    FUNCTION_PROXY,
    SCC_FUNCTION_PROXY,
    get_analysis_behaviour,
    get_pass_behaviour,
)
from pmkit.readers.logs.new.records import Execution, get_function_child
from pmkit.readers.logs.new.tree import AdaptorTree, declare_adaptor
from pmkit.trace.causes import Cause
from pmkit.trace.events import Candidate
from pmkit.trace.schedule import Node

MAX_CANDIDATES = 256

_ADAPTOR_PRESERVED = {
    "loop": {STANDARD[key].name for key in LOOP_PRESERVED},
    MACHINE: set[str](),
    "function": {FUNCTION_PROXY},
    "cgscc": {STANDARD["lcg"].name, CGSCC_PROXY, FUNCTION_PROXY},
}
"""The outer results that each kind of adaptor preserves, whatever its passes return."""

_DEFAULT_PIPELINE_PASSES = {"Annotation2MetadataPass", "InlinerPass", "AnnotationRemarksPass"}


class Relation(IntEnum):
    """How the unit of a line relates to that of the latest pass."""

    SAME_UNIT = auto()
    SAME_FUNCTION = auto()
    OTHER = auto()


class Phase(IntEnum):
    """What the lines since the latest pass line have shown."""

    RUNNING = auto()
    INVALIDATING = auto()  # A result on the unit of the pass is invalidated.
    RETURNED = auto()  # A result on an outer unit is invalidated, so its adaptor has ended.


class Analysis(NamedTuple):
    node: Node
    class_name: str
    kind: str


class Query(NamedTuple):
    """A line about `analysis`, and its context."""

    analysis: Analysis
    execution: Execution
    relation: Relation
    phase: Phase


class Boundary(NamedTuple):
    """A point where `adaptor` applies the intersection for `passes` to a unit of `unit_kind`."""

    adaptor: Node
    unit_kind: str
    passes: tuple[Node, ...]
    can_be_eager: bool = False
    is_scc_entry: bool = False  # The unit is the next SCC: CGSCCUpdateResult::CrossSCCPA.


class Attributor:
    def __init__(self, tree: AdaptorTree, not_eager: set[Node]) -> None:
        self.tree, self.root, self.not_eager = tree, tree.schedule.root, not_eager
        nodes = [*self.root.walk()]
        self.names = {node.name for node in nodes}
        self.run_counts = Counter(map(itemgetter(1), tree.positions))
        self.is_default = not self.names.isdisjoint(_DEFAULT_PIPELINE_PASSES)
        pairs = (pair for pair in pairwise(self.root.children) if all(n.manages for n in pair))
        self.adjacent_adaptors = set(chain.from_iterable(pairs))
        trailing = takewhile(lambda node: not node.manages, reversed(self.root.children))
        self.trailing_passes = {self.root, *trailing}
        """Before these, an adaptor can run without a pass line: no function need be left."""
        self.list_boundaries = cache(lambda execution: tuple(self.iter_boundaries(execution)))
        self.list_direct_causes = cache(self._list_direct_causes)
        self.list_pass_causes = cache(self._list_pass_causes)
        self.get_hidden_adaptor = cache(self._create_hidden_adaptor)

    def _create_hidden_adaptor(self, kind: str) -> Node:
        """Return a node, outside the schedule, for an adaptor that the log shows no pass of."""
        outer_kind = "function" if kind in ("loop", MACHINE) else "module"
        node = self.tree.create_node(declare_adaptor(outer_kind, kind), kind)
        node.parent = self.root
        return node

    def get_adaptor(self, node: Node, kind: str) -> Node:
        return _find_adaptor(node, kind) or self.get_hidden_adaptor(kind)

    # Why a pass runs, and which pass or analysis requests an analysis.

    def _list_pass_causes(self, node: Node) -> tuple[Candidate, ...]:
        added, implicit = Candidate(Cause.ADDED), Candidate(Cause.CANONICAL)
        if node in self.tree.canonicalization:
            return (implicit,)
        # A loop adaptor whose functions have no loops shows nothing but these two passes.
        is_ambiguous = node.name in CANONICALIZATION and self.names.issuperset(CANONICALIZATION)
        return (implicit, added) if is_ambiguous else (added,)

    def list_requesters(self, query: Query, in_progress: Sequence[Analysis]) -> list[Node]:
        """`in_progress` has the analyses that may still be running, outermost first."""
        name, kind = query.analysis.class_name, query.analysis.kind
        analyses: list[Node] = []
        for other in reversed(in_progress[-MAX_CANDIDATES:]):
            if known := get_analysis_behaviour(other.class_name, other.kind):
                if name in known.requests:  # It cannot have finished without this result.
                    return [other.node, *analyses]
                analyses += [other.node] * (name in known.optional_requests)
            elif UNIT_LEVELS[other.kind] <= UNIT_LEVELS[kind] or other.kind == MACHINE:
                analyses.append(other.node)
        node = query.execution.node
        adaptors = [*self.iter_requesting_adaptors(query)]
        requests = get_pass_behaviour(node.name).requests
        is_reachable = _is_reachable(query) or (node.decl.kind == MACHINE and kind == "function")
        is_running = not adaptors or query.phase is Phase.RUNNING
        can_request = is_reachable and is_running and (requests is None or name in requests)
        if name == SCC_FUNCTION_PROXY and query.execution.shared_depth >= 2:
            can_request = True  # It has split or merged the SCC.
        return [*adaptors, *[node] * can_request, *analyses]

    def iter_requesting_adaptors(self, query: Query) -> Iterator[Node]:
        (_, name, kind), execution = query.analysis, query.execution
        following = execution.following
        can_start = following.decl.kind != "module" or following in self.trailing_passes
        can_enter_scc = execution.shared_depth < 2 or execution.is_uncertain
        if execution.node.name == CANONICALIZATION[-1] and kind == "function":
            enters_loop = following.decl.kind == "loop" or execution.skip_cause
            if enters_loop and query.relation is Relation.SAME_UNIT:
                yield self.get_adaptor(following, "loop")
        if name in behaviour.MACHINE_ADAPTOR_REQUESTS:
            if adaptor := _find_adaptor(following, MACHINE):
                yield adaptor
        elif name == FUNCTION_PROXY and can_start and following.decl.kind != "cgscc":
            yield self.get_adaptor(following, "function")
        elif name == CGSCC_PROXY or (name == SCC_FUNCTION_PROXY and can_start and can_enter_scc):
            # If the call graph is empty, no pass line follows the request for CGSCC_PROXY.
            yield self.get_adaptor(following, "cgscc")

    # Why a result is invalidated.

    def list_invalidation_causes(
        self, query: Query, earlier: Sequence[tuple[Analysis, Sequence[Candidate]]]
    ) -> list[Candidate]:
        """`earlier` has the invalidations on the same unit that directly precede this one."""
        analysis, causes = query.analysis, [*self.list_direct_causes(query)]
        known = get_analysis_behaviour(analysis.class_name, analysis.kind)
        dependencies = earlier[-MAX_CANDIDATES:]
        if known:
            by_name = {item[0].class_name: item for item in dependencies}
            dependencies = [by_name[name] for name in known.dependencies if name in by_name]
            if analysis.class_name != behaviour.LOOP_PROXY:  # Its order depends on the release.
                dependencies = dependencies[:1]
        for dependency, candidates in dependencies:
            cause, via = Cause.DEPENDENCY_INVALIDATED, (dependency.node,)
            causes += [Candidate(cause, candidate.by, via) for candidate in candidates]
        return [*dict.fromkeys(causes)][:MAX_CANDIDATES]

    def list_outer_causes(self, query: Query, outer: Sequence[Analysis]) -> list[Candidate]:
        """Return the causes through which the invalidation of one of `outer` can reach inward."""
        _, name, kind = query.analysis
        dependencies = [other for other in outer if UNIT_LEVELS[other.kind] < UNIT_LEVELS[kind]]
        if get_analysis_behaviour(name, kind):
            registered = behaviour.OUTER_DEPENDENCIES.get(name)
            dependencies = [other for other in dependencies if other.class_name == registered]
        relations = (Relation.SAME_UNIT, Relation.SAME_FUNCTION, Relation.OTHER)
        passes = dict.fromkeys(
            candidate.by
            for other in (outer if dependencies else ())
            for relation in relations
            if relation is not Relation.SAME_UNIT or other.kind == query.execution.node.decl.kind
            for candidate in self.list_direct_causes(
                query._replace(analysis=other, relation=relation)
            )
        )
        return [
            Candidate(Cause.OUTER_INVALIDATED, by, (other.node,))
            for other in dependencies
            for by in passes
        ]

    def _list_direct_causes(self, query: Query) -> tuple[Candidate, ...]:
        """Return the causes in which a PreservedAnalyses value excludes the result itself."""
        (_, name, kind), node = query.analysis, query.execution.node
        known = get_analysis_behaviour(name, kind)
        if known and not known.can_be_abandoned:
            return ()
        is_stateless = bool(known and known.is_stateless)
        causes = []
        if _is_reachable(query) and query.phase is not Phase.RETURNED:
            _, abandons, can_change, preserves_cfg = get_pass_behaviour(node.name)
            if name in (abandons or ()) or (is_stateless and abandons is None):
                causes.append(Candidate(Cause.ABANDONED, node))
            elif can_change and not (
                is_stateless or (preserves_cfg and known and known.is_cfg_only)
            ):
                causes.append(Candidate(Cause.NOT_PRESERVED, node))
        for boundary in self.list_boundaries(query.execution):
            if not _is_covered(boundary, query):
                continue
            # What the pass returned for this unit is already applied.
            is_only_run = boundary.unit_kind == node.decl.kind or self.run_counts[node] == 1
            is_applied = is_only_run and query.relation is Relation.SAME_UNIT
            candidates = self.iter_boundary_causes(boundary, query.analysis, is_stateless)
            causes += [c for c in candidates if not (is_applied and c.by is node)]
        ends_unit = query.execution.shared_depth < 2 * (get_function_child(node).depth - 1)
        is_eager_likely = self.is_default and ends_unit

        def get_rank(candidate: Candidate) -> int:
            if candidate.cause is Cause.MACHINE_SET_LOST and candidate.by:
                return 0 if get_pass_behaviour(candidate.by.name).abandons else 4
            if candidate.cause is Cause.EAGER:
                return 0 if is_eager_likely else 3
            is_guess = candidate.by and get_pass_behaviour(candidate.by.name).abandons is None
            return 4 if candidate.cause is Cause.ABANDONED and candidate.via and is_guess else 1

        return tuple(sorted(dict.fromkeys(causes), key=get_rank))[:MAX_CANDIDATES]

    def iter_boundary_causes(
        self, boundary: Boundary, analysis: Analysis, is_stateless: bool
    ) -> Iterator[Candidate]:
        adaptor, passes, level = boundary.adaptor, boundary.passes, UNIT_LEVELS[analysis.kind]
        is_outer = level < UNIT_LEVELS[adaptor.manages]
        if is_outer and analysis.class_name in _ADAPTOR_PRESERVED[adaptor.manages]:
            return
        if boundary.can_be_eager and analysis.kind == "function" and not is_stateless:
            yield Candidate(Cause.EAGER, adaptor)
        # An adaptor preserves the set of all analyses on its inner units. Only an abandon, or the
        # intersection with what an outer pass returns, overrides that.
        is_exposed = not is_stateless and (
            is_outer
            or (boundary.is_scc_entry and analysis.kind == "cgscc")
            or any(UNIT_LEVELS[node.decl.kind] < level for node in passes)
        )
        for node in passes:
            _, abandons, can_change, _ = get_pass_behaviour(node.name)
            if analysis.class_name == behaviour.MACHINE_PROXY and abandons != ():
                yield Candidate(Cause.MACHINE_SET_LOST, node)
            if analysis.class_name in (abandons or ()) or (abandons is None and not is_exposed):
                cause = Cause.ABANDONED
            elif is_exposed and can_change:
                cause = Cause.DEFERRED
            else:
                continue
            yield Candidate(Cause.CROSS_SCC if boundary.is_scc_entry else cause, node, (adaptor,))
        # An intersection needs two values. An unknown pass can return another on each unit, and a
        # loop adaptor includes what CANONICALIZATION returned.
        is_varying = any(
            self.run_counts[node] > 1 or adaptor.manages == "loop"
            for node in passes
            if get_pass_behaviour(node.name).abandons is None
        )
        if is_exposed and (len(passes) > 1 or is_varying):
            yield Candidate(Cause.MERGED, adaptor)

    def iter_boundaries(self, execution: Execution) -> Iterator[Boundary]:
        """Yield each boundary that can lie between the pass and the next, innermost first."""
        node, following, shared_depth = execution.node, execution.following, execution.shared_depth
        is_uncertain, child = execution.is_uncertain, get_function_child(node)
        if child is not node:  # The pass is in a loop or machine function adaptor.
            if shared_depth < 2 * child.depth:
                yield Boundary(child, child.manages, _list_passes(child.children))
            if shared_depth < 2 * child.depth - 1:
                yield Boundary(child, "function", _list_passes(child.children))
        function, scc = _find_adaptor(node, "function"), _find_adaptor(node, "cgscc")
        if not (outermost := scc or function):
            return
        stays_in_function = bool(function) and shared_depth >= 2 * child.depth - 2
        # Adjacent adaptors look like one if they run on a single function or SCC.
        if stays_in_function and self.is_same_adaptor(execution):
            return
        last = child if stays_in_function else None
        all_passes = _list_passes(self.list_adjacent_adaptors(outermost), last)
        if function:
            passes = all_passes if is_uncertain else _list_passes(function.children, last)
            # Among adjacent adaptors, one node can stand for passes of several.
            is_shared = is_uncertain and outermost in self.adjacent_adaptors
            yield Boundary(function, "function", passes, is_shared or child not in self.not_eager)
            if shared_depth == 2 * function.depth - 1 and not is_uncertain:
                return
            if scc or is_uncertain:
                yield Boundary(function, "cgscc", passes)
            if not scc or is_uncertain:
                yield Boundary(function, "module", passes)
        if is_uncertain or (scc and shared_depth < 2):
            adaptor = self.get_adaptor(node, "cgscc")
            yield Boundary(adaptor, "cgscc", all_passes)
            if following is not self.root and not stays_in_function:
                yield Boundary(adaptor, "cgscc", all_passes, is_scc_entry=True)
            if is_uncertain or not shared_depth:
                yield Boundary(adaptor, "module", all_passes)

    def is_same_adaptor(self, execution: Execution) -> bool:
        """Return whether one function adaptor certainly runs the pass and the next."""
        following = execution.following
        if following.decl.kind == "loop":
            return True
        if following.name == CANONICALIZATION[-1] and following in self.tree.canonicalization:
            return True
        return not execution.is_uncertain and get_function_child(following) in self.tree.repeated

    def list_adjacent_adaptors(self, adaptor: Node) -> list[Node]:
        """Return the module's adaptors from the latest module pass up to `adaptor`."""
        preceding = self.root.children[: self.root.children.index(adaptor) + 1]
        return [*takewhile(lambda node: node.manages, reversed(preceding))][::-1]


def _find_adaptor(node: Node, kind: str) -> Node | None:
    while node.parent and node.manages != kind:
        node = node.parent
    return node if node.manages == kind else None


def _list_passes(nodes: list[Node], last: Node | None = None) -> tuple[Node, ...]:
    """Return the passes in `nodes` up to `last` that can invalidate something, latest first."""
    walked = [inner for node in nodes for inner in node.walk()]
    if last in walked:
        del walked[walked.index([*last.walk()][-1]) + 1 :]
    passes = (node for node in reversed(walked) if not node.manages)
    return tuple(node for node in passes if not get_pass_behaviour(node.name).is_inert)


def _is_reachable(query: Query) -> bool:
    """Return whether the latest pass has run on the unit of the line, or on one around it."""
    execution, kind = query.execution, query.execution.node.decl.kind
    if execution.skip_cause or execution.node.manages:
        return False
    is_inner = UNIT_LEVELS[query.analysis.kind] > UNIT_LEVELS[kind]
    is_inside = kind in ("module", "cgscc") or query.relation is Relation.SAME_FUNCTION
    return query.relation is Relation.SAME_UNIT or (is_inner and is_inside)


def _is_covered(boundary: Boundary, query: Query) -> bool:
    """Return whether the unit of `boundary` can be, or contain, that of the line."""
    kind, relation = query.analysis.kind, query.relation
    if UNIT_LEVELS[kind] < UNIT_LEVELS[boundary.unit_kind]:
        return False
    if boundary.is_scc_entry:
        return relation is Relation.OTHER
    if boundary.unit_kind in ("loop", MACHINE):
        return relation is Relation.SAME_UNIT
    return boundary.unit_kind != "function" or relation is not Relation.OTHER
