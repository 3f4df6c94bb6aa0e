"""Converts logged executions to events. The log gives each event, and `scheduling` its cause."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from pmkit.model.program import MODULE, Unit
from pmkit.readers.logs import catalog
from pmkit.readers.logs.executions import CallTree, Execution, LoggedRun, format_unnamed_loop
from pmkit.readers.logs.line_index import LineIndex
from pmkit.readers.logs.lines import escape_name
from pmkit.readers.logs.scheduling import InferredSchedule
from pmkit.readers.logs.stream import Block
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.evidence import Evidence, get_log_evidence
from pmkit.trace.recorder import Recorder, Visit
from pmkit.trace.schedule import LastUse, Node

LOGGED, INFERRED = Evidence.LOGGED, Evidence.INFERRED

type _Memo = tuple[list[Unit], list[Visit], int, int]
"""The units and visits of a function's first occurrence, its first step and its first run line."""


class EventBuilder:
    def __init__(self, run: LoggedRun, inferred: InferredSchedule) -> None:
        self.run, self.inferred, self.recorder = run, inferred, Recorder()
        self.emit = self.recorder.emit
        self.line_index = LineIndex(self.recorder)
        self.first_index = 0  # Of the run lines, that of the current function's first.
        self.live: dict[Node, Unit] = {}  # Built and not yet freed.
        self.invalidated: set[Node] = set()
        self.on_the_fly = {node for inner in inferred.schedules[1:] for node in inner.root.children}
        self.outer_unit = MODULE
        self.outer_free_count = 0  # How often a function's pass has freed an outer result.
        self.memo: dict[tuple[CallTree, int, int], _Memo] = {}
        self.loops: dict[str, dict[str, None]] = {}  # Of each function, in order of first visit.
        for event in inferred.events:
            self.emit(event)
        self.recorder.end_visit()
        if run.outer.root.children or run.outer.root.blocks:
            for node in (node for schedule in inferred.schedules for node in schedule.immutables):
                self.live[node], evidence = MODULE, get_log_evidence(node in inferred.logged)
                cause = Cause.IMMUTABLE
                self.emit(Event(Kind.INITIALIZE, cause, node, MODULE, None, (), MODULE, evidence))
            self.emit_callees(run.outer.root, [])
            for user in inferred.schedule.root.children if run.is_finished else ():
                self.emit_releases(user, Cause.END)
        self.recorder.end_visit()

    def emit_callees(self, caller: Execution, units: list[Unit]) -> None:
        for execution in caller.children:
            self.emit_execution(execution, units)
        for block in caller.blocks:
            self.emit_function(block, caller)
            self.first_index = 0

    def emit_function(self, block: Block, caller: Execution) -> None:
        tree = self.run.tree_by_block[id(block)]
        units = [*_list_units(block, tree), self.outer_unit]
        loops = self.loops.setdefault((function := units[0]).name, {})
        if tree.loop_count and not loops:
            executions = (e for manager in tree.root.children for e in manager.children)
            loops |= {e.get_unit_name(block): None for e in executions if e.kind == "loop"}
        user = None if caller.node.manages else self.inferred.get_node(caller.node)
        unnamed_index = block.unit_names.index("", 1) if "" in block.unit_names[1:] else 0
        if (key := (tree, unnamed_index, self.outer_free_count)) in self.memo and not user:
            old, visits, step, index = self.memo[key]
            self.line_index.mark_repeat(step, block.first_index - index, visits)
            self.recorder.repeat_visits(visits, function.name, dict(zip(old, units, strict=True)))
            return
        first_visit, first_step = self.recorder.end_visit(), self.line_index.step
        self.first_index = block.first_index
        self.line_index.mark_line(self.first_index)
        if tree.has_manager_line:
            manager = self.inferred.get_node(tree.root.node)
            self.emit(Event(Kind.RUN, Cause.NEXT_UNIT, manager, function, evidence=LOGGED))
        if user:
            self.emit_requests(tree.root, user, units)
        else:
            self.emit_callees(tree.root, units)
        # Only the results of an on-the-fly manager outlive their function.
        for node in [n for n, of in self.live.items() if of.function and n not in self.on_the_fly]:
            del self.live[node]
        visits = self.recorder.visits[first_visit : self.recorder.end_visit()]
        self.memo[key] = units, visits, first_step, block.first_index

    def emit_requests(self, manager: Execution, user: Node, units: list[Unit]) -> None:
        """An on-the-fly manager releases its results, without a line, and reruns all its passes."""
        for _, executions in groupby(manager.children, attrgetter("iteration")):
            self.emit_releases(user, Cause.REUSED)
            for execution in executions:
                self.emit_execution(execution, units)
            for node, of in self.live.items():
                if of == units[0] and node.key in user.decl.required:
                    self.emit(
                        Event(Kind.SHARE, Cause.LOWER_LEVEL, node, of, user, (), of, INFERRED)
                    )

    def emit_releases(self, user: Node, cause: Cause) -> None:
        evidence = get_log_evidence(self.inferred.facts.is_complete)
        for node in user.on_the_fly.root.children if user.on_the_fly else ():
            if of := self.live.pop(node, None):
                self.emit(Event(Kind.FREE, cause, node, of, user, (), of, evidence))

    def emit_execution(self, execution: Execution, units: list[Unit]) -> None:
        inferred, mark_line = self.inferred, self.line_index.mark_line
        node = inferred.get_node(execution.node)
        if not units:
            name = escape_name(execution.unit_name or f"SCC {execution.iteration + 1}")
            unit = self.outer_unit = (
                MODULE if execution.kind == "module" else Unit("cgscc", f"({name})")
            )
        elif (unit := units[execution.unit_index]).kind == "loop" and not unit.name:
            unit = units[-2 - execution.iteration]
        if execution.is_logged:
            mark_line(self.first_index + execution.line_index)
        self.emit_start(execution, node, unit)
        self.emit_callees(execution, units)
        if not node.manages:
            self.live[node] = unit
            self.invalidated.discard(node)
        if execution.has_changed:
            mark_line(self.first_index + execution.change_index)
        if execution.is_finished:
            cause = Cause.CHANGED if execution.has_changed else Cause.UNCHANGED
            self.emit(Event(Kind.FINISH, cause, node, unit, None, (), None, LOGGED))
        scheduled = () if node.manages else inferred.invalidations.get(node, ())
        for name in execution.invalidated:
            if result := self.find_instance(
                escape_name(name), (e.subject for e in scheduled), node
            ):
                self.invalidated.add(result)
                of = self.live.get(result)
                self.emit(
                    Event(Kind.INVALIDATE, Cause.NOT_PRESERVED, result, unit, node, (), of, LOGGED)
                )
        for event in scheduled if execution.has_changed and not self.run.has_details else ():
            if (of := self.live.get(event.subject)) and event.subject not in self.invalidated:
                self.invalidated.add(event.subject)
                cause, result = event.cause, event.subject
                self.emit(Event(Kind.INVALIDATE, cause, result, unit, node, (), of, INFERRED))
        if execution.freed:
            self.emit_frees(execution, node, unit)

    def emit_start(self, execution: Execution, node: Node, unit: Unit) -> None:
        cause, evidence = self.inferred.reasons.get(node, (Cause.UNKNOWN, LOGGED))
        of, evidence = None if node.manages else unit, evidence if execution.is_logged else INFERRED
        self.emit(Event(Kind.RUN, cause, node, unit, node.required_by, (), of, evidence))
        for _, cause, result, _, _, _, _, evidence, *_ in self.inferred.uses.get(node, ()):
            of = self.live.get(result)
            if of and (cause is Cause.REQUIRED or result not in self.invalidated):
                # A logged use stays a fact, so it does not claim what the result was computed for.
                is_first = result.required_by is node and of == unit and evidence is INFERRED
                cause = Cause.FIRST_USE if is_first else cause
                self.emit(Event(Kind.SHARE, cause, result, unit, node, (), of, evidence))

    def find_instance(
        self, name: str, expected: Iterable[Node] = (), excluded: Node | None = None
    ) -> Node | None:
        """Return the live instance called `name`: one of `expected`, or else the newest."""
        for nodes in (expected, reversed(self.live)):
            for node in nodes:
                if node.decl.name == name and node in self.live and node is not excluded:
                    return node
        return self.inferred.by_name.get(name)

    def emit_frees(self, execution: Execution, by: Node, unit: Unit) -> None:
        """The log states that `by` is the last user. Only the declarations can say why."""
        names, expected = execution.freed, self.inferred.last_uses.get(by, {})
        # After a deletion, the loop manager frees each of its passes.
        deleted = by.parent.children if execution.has_deleted and by.parent else []
        deleted = deleted if [node.name for node in deleted] == [*names[-len(deleted) :]] else []
        for index, name in enumerate(names, -len(names)):
            self.line_index.mark_line(self.first_index + execution.free_index + index + 1)
            is_deleted = -index <= len(deleted)
            if not (node := deleted[index] if is_deleted else self.find_instance(name, expected)):
                continue  # It was built before the excerpt starts, and never runs again.
            if node.decl.kind == "immutable":
                self.emit(Event(Kind.FREE, Cause.IMMUTABLE, node, unit, by, (), MODULE, LOGGED))
                continue
            cause, via = expected.get(node) or LastUse(Cause.LAST_USER)
            if is_deleted:
                cause, via = Cause.DELETED, ()
            elif node is by and execution.node in self.inferred.facts.unused:
                cause, via = Cause.UNUSED, ()
            elif not via or not self.is_informative(name, by, cause, via[0]):
                cause, via = Cause.LAST_USER, ()
            of = self.live.pop(node, None)
            self.outer_free_count += bool(of and unit.function and not of.function)
            self.emit(Event(Kind.FREE, cause, node, unit, by, via, of, INFERRED if via else LOGGED))

    def is_informative(self, name: str, by: Node, cause: Cause, via: Node) -> bool:
        """Return whether the inferred reason why `by` is the last user adds to the logged fact."""
        if self.inferred.inference.is_bundled:
            return True
        # No log shows transitive requirements, so only a bundled pass has known ones.
        is_declared = cause is Cause.FOR_INNER or via.name in catalog.get_passes()
        return is_declared and name not in self.inferred.list_required_names(by)


def _list_units(block: Block, tree: CallTree) -> list[Unit]:
    """Return a unit for each name in `block`, and then, in reverse, one for each unnamed loop."""
    function, *inner = escape_name(block.unit_names[0]), *block.unit_names[1:]
    units = [Unit("function", function, function)]
    if inner:
        records = dict(zip(block.unit_indices, block.records, strict=True))
        for index, name in enumerate(inner, 1):
            kind = records[index].unit_kind
            units.append(Unit(kind, escape_name(name) if name or kind != "loop" else "", function))
        count = tree.loop_count if "" in inner else 0
        units += (Unit("loop", format_unnamed_loop(i), function) for i in reversed(range(count)))
    return units
