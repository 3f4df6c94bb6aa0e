"""Infers the adaptors from the order in which passes run on units."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice

from pmkit.engines.new.tree import ADAPTOR_CLASSES
from pmkit.errors import MAX_SCHEDULED, make_limit_error
from pmkit.formats.debug_pass_manager import UNNAMED_LOOP
from pmkit.model.passes import Pass
from pmkit.model.program import MODULE, Unit
from pmkit.readers.logs.lines import escape_name
from pmkit.readers.logs.new.behaviour import CANONICALIZATION, SCC_FUNCTION_PROXY
from pmkit.readers.logs.new.lines import Log, Verb
from pmkit.trace.schedule import Node, Schedule

LOOKAHEAD = 200


@dataclass(eq=False, slots=True)
class Frame:
    """One run of `adaptor` over the units in `outer`. `cursor` indexes its next child on `unit`."""

    adaptor: Node
    outer: Unit
    unit: Unit | None = None
    cursor: int = 0
    visited: set[Unit] = field(default_factory=set)
    unit_count: int = 0  # Includes the units that share a name or are revisited.
    unnamed_count: int = 0  # The number of unnamed loops that it has visited.
    certain_end: int = 0
    """For a call-graph adaptor: a row of the log before which it certainly has not ended."""

    def list_names(self, start: int, count: int) -> list[str]:
        return [node.name for node in self.adaptor.children[start : start + count]]


type TreePosition = tuple[int, Node, tuple[Frame, ...], int]
"""A row of the log, its pass, the enclosing frames from the outermost, and its shared depth.

The shared depth says how much of the previous pass's nesting continues: each frame counts 1, and
1 more if it is still on the same unit.
"""


class AdaptorTree:
    def __init__(self, log: Log) -> None:
        self.log, self.ids = log, count()
        self.schedule = Schedule(self.create_node(declare_adaptor("", "module"), "module"))
        self.stack = [Frame(self.schedule.root, MODULE, MODULE)]
        self.first_scc: Unit | None = None  # Since the latest module pass.
        self.shared_depth = 0
        self.repeated: set[Node] = set()
        """The passes that a function adaptor has run before it continued with another function."""
        self.rows = [row for row, action in enumerate(log.actions) if action.is_pass]
        self.outer_rows = [row for row in self.rows if not log.units[row].function]
        self.positions = [*self.iter_positions()]
        self.canonicalization = dict.fromkeys(self.iter_canonicalization_passes())

    def iter_canonicalization_passes(self) -> Iterator[Node]:
        for children in (node.children for node in self.schedule.root.walk()):
            for *passes, adaptor in zip(children, children[1:], children[2:], strict=False):
                if adaptor.manages == "loop" and [node.name for node in passes] == CANONICALIZATION:
                    yield from passes

    def iter_positions(self) -> Iterator[TreePosition]:
        actions, units = self.log.actions, self.log.units
        frame, frames, previous_unit = self.stack[0], tuple[Frame, ...](), None
        for index, row in enumerate(self.rows):
            unit, children = units[row], frame.adaptor.children
            if unit is previous_unit and unit.function and frame.cursor < len(children):
                node = children[frame.cursor]  # Most passes follow the previous one.
                if node.decl.name == actions[row].name:
                    frame.cursor += 1
                    yield row, node, frames, 2 * len(frames)
                    continue
            node, previous_unit = self.locate_pass(index), unit
            frame, frames = self.stack[-1], tuple(self.stack[1:])
            yield row, node, frames, self.shared_depth

    def locate_pass(self, index: int) -> Node:
        row = self.rows[index]
        name, own_unit = self.log.actions[row].name, self.log.units[row]
        units = self.list_enclosing_units(index, name, own_unit)
        self.shared_depth = 2 * len(units)
        for depth, unit in enumerate(units, 1):
            frame = self.stack[depth] if depth < len(self.stack) else None
            if not frame or not self.accepts_unit(frame, unit):
                del self.stack[depth:]
                adaptor = self.advance_cursor(outer := self.stack[-1], "", unit.kind)
                self.stack.append(frame := Frame(adaptor, outer.unit or MODULE))
                self.shared_depth = min(self.shared_depth, 2 * depth - 2)
            if unit != frame.unit:
                del self.stack[depth + 1 :]
                self.enter_unit(frame, unit, name if unit is own_unit else "")
        del self.stack[len(units) + 1 :]
        frame = self.stack[-1]
        if own_unit is MODULE:
            self.first_scc = None
        elif own_unit.kind == "cgscc" and len(frame.visited) > 1:
            frame.certain_end = row
        if own_unit.kind in ("loop", "cgscc"):
            self.rewind_cursor(frame, name, index)
        return self.advance_cursor(frame, name, "")

    def accepts_unit(self, frame: Frame, unit: Unit) -> bool:
        """A function adaptor visits each function once, and no adaptor returns to the first SCC."""
        if frame.adaptor.manages != unit.kind:
            return False
        is_revisit = unit in frame.visited if unit.kind == "function" else unit is self.first_scc
        return unit == frame.unit or not is_revisit

    def list_enclosing_units(self, index: int, name: str, unit: Unit) -> list[Unit]:
        """Return the unit of each adaptor around the pass, outermost first."""
        if not unit.function:
            return [unit] * (unit.kind == "cgscc")
        units = (
            [unit]
            if unit.kind == "function"
            else [Unit("function", unit.function, unit.function), unit]
        )
        frame = self.stack[1] if len(self.stack) > 1 else None
        if frame and frame.unit and _has_member(frame.unit, unit.function):
            # The module's next adaptor may start with a function of the last SCC.
            is_inside = len(units) > 1 or len(frame.visited) == 1 or self.precedes_scc(index)
            return [frame.unit, *units] if is_inside or self.is_ahead(name, unit) else units
        scc = self.find_entered_scc(index)
        return [scc, *units] if scc and _has_member(scc, unit.function) else units

    def precedes_scc(self, index: int) -> bool:
        """Return whether the next pass outside a function continues the call-graph adaptor."""
        position = bisect(self.outer_rows, self.rows[index])
        units = [self.log.units[row] for row in self.outer_rows[position : position + 1]]
        return any(unit.kind == "cgscc" and unit is not self.first_scc for unit in units)

    def is_ahead(self, name: str, function: Unit) -> bool:
        """Return whether an earlier SCC had the pass `name` after the current position."""
        frame, inner = self.stack[1], self.stack[2:3]
        children = frame.adaptor.children[frame.cursor : frame.cursor + LOOKAHEAD]
        return any(
            name in f.list_names(f.cursor if function in f.visited else 0, LOOKAHEAD) for f in inner
        ) or any(node.name == name for child in children for node in child.children[:LOOKAHEAD])

    def find_entered_scc(self, index: int) -> Unit | None:
        """A call-graph adaptor requests a proxy for each SCC, even if no pass runs on the SCC."""
        actions, units = self.log.actions, self.log.units
        sccs = [
            units[row]
            for row in range(self.rows[index - 1] if index else 0, self.rows[index])
            if actions[row].class_name == SCC_FUNCTION_PROXY and actions[row].verb is Verb.ANALYSIS
        ]
        return sccs[0] if len(sccs) == 1 else None

    def enter_unit(self, frame: Frame, unit: Unit, name: str) -> None:
        """Restart at the first child, unless a pass has only renamed the loop or SCC."""
        if unit.kind == "function" and frame.unit_count == 1:
            self.repeated.update(frame.adaptor.children[: frame.cursor])
        if unit.kind == "function" or not name or not frame.unit or _is_restart(frame, name):
            self.restart_frame(frame, 0)
        if unit.kind == "cgscc":
            self.first_scc = self.first_scc or unit
        frame.unit = unit
        frame.visited.add(unit)

    def restart_frame(self, frame: Frame, cursor: int) -> None:
        frame.cursor, frame.unit_count = cursor, frame.unit_count + 1
        self.shared_depth = min(self.shared_depth, 2 * frame.adaptor.depth - 1)

    def rewind_cursor(self, frame: Frame, name: str, index: int) -> None:
        """Loops may share a name, and an adaptor may revisit a loop or an SCC."""
        is_unnamed = frame.unit and frame.unit.name == UNNAMED_LOOP
        if not (len(frame.visited) > 1 or is_unnamed) or frame.list_names(frame.cursor, 1) == [
            name
        ]:
            return
        names = [self.log.actions[row].name for row in self.rows[index : index + 2]]
        # An SCC's passes may repeat from the second one, because the first is what repeats them.
        for start in range(1 if frame.adaptor.manages == "loop" else 2):
            if frame.list_names(start, 2) in (names, [name]):
                if name not in frame.list_names(frame.cursor, LOOKAHEAD):
                    self.restart_frame(frame, start)
                return

    def advance_cursor(self, frame: Frame, name: str, manages: str) -> Node:
        """Return the next pass or adaptor, and insert it if it ran on no earlier unit."""
        children, kind = frame.adaptor.children, frame.adaptor.manages
        for index in islice(range(frame.cursor, len(children)), 1 if manages else LOOKAHEAD):
            if children[index].manages == manages and (manages or children[index].name == name):
                frame.cursor = index + 1
                return children[index]
        decl = declare_adaptor(kind, manages) if manages else Pass(name, kind=kind)
        frame.adaptor.add_child(node := self.create_node(decl, manages))
        children.insert(frame.cursor, children.pop())
        frame.cursor += 1
        return node

    def create_node(self, decl: Pass, manages: str = "") -> Node:
        if (node_id := next(self.ids)) > MAX_SCHEDULED:
            raise make_limit_error("too many passes are scheduled", MAX_SCHEDULED)
        return Node(node_id, decl, manages)


def declare_adaptor(outer_kind: str, kind: str) -> Pass:
    name = ADAPTOR_CLASSES[outer_kind, kind]
    return Pass(f"<{kind} adaptor>", name=name, argument=kind, kind=outer_kind or "module")


def _has_member(unit: Unit, function: str) -> bool:
    """Return whether `unit` is an SCC that contains `function`, or whose name is abbreviated."""
    if unit.kind != "cgscc":
        return False
    members = f", {escape_name(unit.name[1:-1])}, "
    return f", {function}, " in members or ", ..., " in members


def _is_restart(frame: Frame, name: str) -> bool:
    is_next = frame.cursor > 0 and frame.list_names(frame.cursor, 1) == [name]
    return frame.list_names(0, 1) == [name] and not is_next
