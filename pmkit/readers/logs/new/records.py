"""Completes the log with what it omits: the ends of passes, adaptors, and results that are freed.

The output is a sequence of records that name no unit, so that functions can share their events.
"""

from array import array
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from pmkit.formats.debug_pass_manager import INVALIDATED_LOOP, UNNAMED_LOOP
from pmkit.model.passes import MACHINE, UNIT_LEVELS
from pmkit.model.program import MODULE, Unit
from pmkit.readers.logs.new import behaviour
from pmkit.readers.logs.new.behaviour import CGSCC_PROXY, LOOP_PROXY, MACHINE_PROXY
from pmkit.readers.logs.new.lines import Action, Log, Verb
from pmkit.readers.logs.new.tree import AdaptorTree, Frame, TreePosition
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit.trace.schedule import Node


@dataclass(eq=False, slots=True)
class Execution:
    """A pass line, and what is known of the interval up to the next one. Equal means identical."""

    node: Node
    """The root, for the lines before the first pass."""
    skip_cause: Cause | None
    following: Node
    """The next pass, or the root at the end of the log."""
    shared_depth: int  # Of `following`: see TreePosition.
    is_uncertain: bool
    """Whether a call-graph adaptor can end, or be running, without a sign of it in the log."""
    outer_invalidations: tuple[tuple[str, str], ...]
    """The class and kind of each result that is invalidated after one on an inner unit."""


@dataclass(eq=False, slots=True)
class Transition:
    """An adaptor starts or finishes. Without `adaptor`, the running pass finishes."""

    kind: Kind
    adaptor: Node | None = None


class Loss(NamedTuple):
    """The results that a unit loses without a line for each: with `proxy`, or by a pass."""

    results: tuple[Action, ...]
    proxy: str = ""
    is_printed: bool = False  # Whether the log has a CLEAR line for it.


type Record = Execution | Transition | Loss | Action

PASS_END = Transition(Kind.FINISH)

_INNER_KINDS = {
    behaviour.FUNCTION_PROXY: ("function", "loop", MACHINE),
    CGSCC_PROXY: ("cgscc",),
    LOOP_PROXY: ("loop",),
    MACHINE_PROXY: (MACHINE,),
    behaviour.MODULE_MACHINE_PROXY: (MACHINE,),
}
"""The kinds of unit whose results are freed with each proxy."""

_ADAPTOR_REQUESTS = {
    *(behaviour.FUNCTION_PROXY, CGSCC_PROXY, behaviour.SCC_FUNCTION_PROXY),
    *behaviour.MACHINE_ADAPTOR_REQUESTS,
}
_STARTUP_ANALYSES = _ADAPTOR_REQUESTS.union(
    *(behaviour.ANALYSES[name].requests for name in (CGSCC_PROXY, behaviour.SCC_FUNCTION_PROXY)),
    behaviour.ANALYSES["LazyCallGraphAnalysis"].requests,
)
_STATEFUL = {name for name, analysis in behaviour.ANALYSES.items() if not analysis.is_stateless}


def get_function_child(node: Node) -> Node:
    """Return the child of a function adaptor that is, or contains, the pass `node`."""
    return node.parent if node.parent and node.decl.kind in ("loop", MACHINE) else node


class RecordBuilder:
    def __init__(self, log: Log, tree: AdaptorTree) -> None:
        self.log, self.tree = log, tree
        # Parallel columns: each record, its unit, and its row of the log.
        self.records: list[Record] = []
        self.units: list[Unit] = []
        self.rows = array("I")
        self.not_eager: set[Node] = set()
        """The children of function adaptors directly after which a stateful result has survived."""
        self.caches: dict[str, dict[str, dict[Unit, dict[str, Action]]]]
        self.caches = defaultdict(lambda: defaultdict(dict))
        """The cached results, by kind of unit, function, unit and class name."""
        self.frames: tuple[Frame, ...] = ()
        self.running: Unit | None = None  # The unit of the pass that has not finished.
        self.loop = MODULE  # The latest unnamed loop, with its ordinal.
        self.executions: dict[object, Execution] = {}
        self.make_transition, self.make_unit = cache(Transition), cache(Unit)

        root = tree.schedule.root
        positions = chain([(-1, root, (), 0)], tree.positions, [(len(log.actions), root, (), 0)])
        for position, following in pairwise(positions):
            self.add_interval(position, following)

    def add_record(self, record: Record, unit: Unit, row: int) -> None:
        self.records.append(record)
        self.units.append(unit)
        self.rows.append(row)

    def add_interval(self, position: TreePosition, following: TreePosition) -> None:
        """Add the records of one pass line and of the other lines up to the next."""
        (row, node, frames, _), (end, next_node, next_frames, shared_depth) = position, following
        actions = self.log.actions
        unit = self.log.units[row] if row >= 0 else MODULE
        if unit.name == UNNAMED_LOOP:
            unit = self.number_loop(unit, position)
        skip_cause = None
        if actions[row].verb is Verb.SKIP and row >= 0:
            skip_cause = _find_skip_cause(actions[max(row - 2, 0) : row])
        is_uncertain = bool(frames) and (
            row >= frames[0].certain_end
            and (frames[0].adaptor.manages == "cgscc" or CGSCC_PROXY in self.get_cache(MODULE))
        )
        index, self.running = len(self.records), None if skip_cause or row < 0 else unit
        self.add_record(PASS_END, unit, max(row, 0))  # A placeholder for the Execution.
        if node.name == behaviour.FREE_MACHINE_FUNCTION and not skip_cause:
            freed = self.get_cache(unit).pop(behaviour.MACHINE_FUNCTION, None)
            self.add_record(Loss((freed,) if freed else ()), unit, row)
        outer = self.add_lines(position, following, unit) if end > row + 1 else ()
        fields = node, skip_cause, next_node, shared_depth, is_uncertain, outer
        if not (execution := self.executions.get(fields)):
            execution = self.executions[fields] = Execution(*fields)
        self.records[index] = execution
        if self.running:
            self.add_record(PASS_END, unit, end - 1)
        if next_frames is not self.frames:
            self.running = None
            self.switch_frames(next_frames, end - 1)
        if unit.function and (child := get_function_child(node)) not in self.not_eager:
            enters_loop = next_node.decl.kind == "loop" and shared_depth >= 2 * child.depth - 2
            cached = self.get_cache(Unit("function", unit.function, unit.function))
            if not enters_loop and not _STATEFUL.isdisjoint(cached):
                self.not_eager.add(child)

    def add_lines(
        self, position: TreePosition, following: TreePosition, pass_unit: Unit
    ) -> tuple[tuple[str, str], ...]:
        """Add the lines between two passes, and return `Execution.outer_invalidations`."""
        actions, units = self.log.actions, self.log.units
        start, end = position[0] + 1, following[0]
        has_new_frame = following[3] < 2 * len(following[2])
        adaptor_start = self.find_adaptor_start(position, following) if has_new_frame else end
        losses: list[tuple[Loss, Unit, int]] = []  # They follow the invalidations on their unit.
        loop_clears: list[int] = []  # They precede the invalidation of their proxy.
        outer: dict[tuple[str, str], None] = {}
        unit, cached, deepest_level = pass_unit, self.get_cache(pass_unit), 0
        for row in range(start, end):
            action, verb = actions[row], actions[row].verb
            if losses and (verb is not Verb.INVALIDATE or units[row] is not unit):
                self.add_losses(losses)
            if units[row] is not unit:
                if (unit := units[row]).name == UNNAMED_LOOP:
                    unit = self.find_unnamed_loop(action, unit)
                cached = self.get_cache(unit)
            if verb is Verb.ANALYSIS:
                if row == adaptor_start:
                    self.finish_pass(row)
                    self.switch_frames(following[2][: _count_frames(following[2], unit) + 1], row)
                cached[action.class_name] = action
                self.add_record(action, unit, row)
            elif verb is Verb.INVALIDATE:
                self.finish_pass(row)
                if (level := UNIT_LEVELS[unit.kind]) < deepest_level:
                    outer[action.class_name, unit.kind] = None
                deepest_level = max(level, deepest_level)
                if level < UNIT_LEVELS[pass_unit.kind]:
                    self.switch_frames(self.frames[: _count_frames(self.frames, unit)], row)
                cached.pop(action.class_name, None)
                self.add_record(action, unit, row)
                if action.class_name in _INNER_KINDS:
                    losses += self.list_proxy_losses(action.class_name, unit, row)
                    losses += [self.make_loop_clear(unit, clear) for clear in loop_clears]
                    loop_clears.clear()
            elif verb is Verb.CLEAR and unit.name == INVALIDATED_LOOP:
                loop_clears.append(row)
            elif verb is Verb.CLEAR:
                self.delete_unit(unit, row)
        self.add_losses(losses)
        return tuple(outer)

    def get_cache(self, unit: Unit) -> dict[str, Action]:
        return self.caches[unit.kind][unit.function].setdefault(unit, {})

    # Passes and adaptors.

    def finish_pass(self, row: int) -> None:
        if self.running:
            self.add_record(PASS_END, self.running, row)
            self.running = None

    def switch_frames(self, frames: tuple[Frame, ...], row: int) -> None:
        """Finish and start adaptors so that exactly `frames` are active."""
        for frame in reversed(self.frames):
            if frame not in frames:
                self.add_record(self.make_transition(Kind.FINISH, frame.adaptor), frame.outer, row)
        for frame in frames:
            if frame not in self.frames:
                transition = self.make_transition(Kind.RUN, frame.adaptor)
                self.add_record(transition, frame.outer, max(row, 0))
        self.frames = frames

    def find_adaptor_start(self, position: TreePosition, following: TreePosition) -> int:
        """Return the row of the first analysis that the adaptors of `following` need to start."""
        start = end = following[0]
        enters_loop = following[1].decl.kind == "loop" and position[1].decl.kind == "function"
        for row in range(end - 1, position[0], -1):
            action = self.log.actions[row]
            if action.verb is Verb.ANALYSIS and (
                enters_loop or action.class_name in _STARTUP_ANALYSES
            ):
                start = row if enters_loop or action.class_name in _ADAPTOR_REQUESTS else start
            elif action.verb is not Verb.OTHER:
                break
        return start

    # Unnamed loops are numbered in the order of their visits.

    def number_loop(self, unit: Unit, position: TreePosition) -> Unit:
        _, _, frames, shared_depth = position
        if shared_depth < 2 * len(frames) or self.loop.function != unit.function:
            frames[-1].unnamed_count += 1
            self.loop = self.make_unit("loop", f"%unnamed{frames[-1].unnamed_count}", unit.function)
        return self.loop

    def find_unnamed_loop(self, action: Action, unit: Unit) -> Unit:
        """Return the latest unnamed loop, unless only another has the result to invalidate."""
        current = self.loop if self.loop.function == unit.function else unit
        if action.verb is not Verb.INVALIDATE or action.class_name in self.get_cache(current):
            return current
        loops = self.caches["loop"][unit.function]
        unnamed = (loop for loop in loops if not loop.printed_name)
        return next((loop for loop in unnamed if action.class_name in loops[loop]), current)

    # Results that are freed without a line.

    def list_proxy_losses(self, proxy: str, outer: Unit, row: int) -> list[tuple[Loss, Unit, int]]:
        """Clear the caches in `outer` that `proxy` owns. A machine proxy owns every function's."""
        losses, is_local = [], outer.function and proxy != MACHINE_PROXY
        for by_function in map(self.caches.__getitem__, _INNER_KINDS[proxy]):
            for function in [outer.function] if is_local else [*by_function]:
                losses += [
                    (Loss(tuple(cached.values()), proxy), unit, row)
                    for unit, cached in by_function.pop(function, {}).items()
                    if cached
                ]
        return losses

    def make_loop_clear(self, function: Unit, row: int) -> tuple[Loss, Unit, int]:
        loop = self.make_unit("loop", INVALIDATED_LOOP, function.function)
        return Loss((), LOOP_PROXY, is_printed=True), loop, row

    def add_losses(self, losses: list[tuple[Loss, Unit, int]]) -> None:
        for loss in losses:
            self.add_record(*loss)
        losses.clear()

    def delete_unit(self, unit: Unit, row: int) -> None:
        """Destroying a function's inner proxy clears that manager, in every function."""
        cached = self.get_cache(unit)
        for proxy in (LOOP_PROXY, MACHINE_PROXY):
            if proxy in cached:
                self.add_losses(self.list_proxy_losses(proxy, MODULE, row))
        self.add_record(Loss(tuple(cached.values()), is_printed=True), unit, row)
        cached.clear()


def _find_skip_cause(preceding: list[Action]) -> Cause:
    """The optnone check prints its line first, and then -opt-bisect-limit prints its own."""
    verbs = [action.verb for action in takewhile(lambda a: not a.name, reversed(preceding))]
    if Verb.OPTNONE in verbs:
        return Cause.OPTNONE
    return Cause.BISECT if Verb.BISECT in verbs else Cause.UNKNOWN


def _count_frames(frames: tuple[Frame, ...], unit: Unit) -> int:
    """Return how many of `frames` iterate over units of the kind of `unit`, or of an outer kind."""
    return sum(UNIT_LEVELS[frame.adaptor.manages] <= UNIT_LEVELS[unit.kind] for frame in frames)
