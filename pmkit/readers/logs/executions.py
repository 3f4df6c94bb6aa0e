"""Builds the call tree of a logged run, and maps each execution to its node in the structure.

If the log has no structure, or only part of one, the missing nodes are added from the run.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from pmkit.engines.legacy.managers import MANAGERS
from pmkit.errors import MAX_SCHEDULED, MAX_SIMULATED_EVENTS, make_limit_error
from pmkit.model.program import DELETED
from pmkit.readers.logs.lines import USAGE_KINDS, Line, LineKind, Record, escape_name
from pmkit.readers.logs.stream import Block, get_distinct_records
from pmkit.readers.logs.structure import Structure, StructureNode

MAX_LINES = 2000
DEPTHS = {"module": 0, "cgscc": 1, "function": 2, "loop": 3, "region": 3}
FUNCTION_MANAGER = MANAGERS["function"].name
_MANAGED_KINDS = {decl.name: kind for kind, decl in MANAGERS.items()}


@dataclass(slots=True, eq=False)
class Execution:
    """One run of a pass on one unit: `unit_index` of its block in a function, else `unit_name`."""

    name: str
    kind: str
    unit_index: int = 0
    unit_name: str = ""
    is_logged: bool = True  # False if the excerpt starts after its Executing line.
    is_finished: bool = False
    has_changed: bool = False
    usage: tuple[Line, ...] = ()
    invalidated: tuple[str, ...] = ()
    freed: tuple[str, ...] = ()
    children: list[Execution] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)  # The functions that it iterates over.
    node: StructureNode = field(init=False)
    iteration: int = 0  # How many units its manager has finished. It identifies an unnamed unit.
    has_deleted: bool = False
    # Among the run lines of its block or else of the log: its first, its change, its last free.
    line_index: int = 0
    change_index: int = 0
    free_index: int = 0

    def get_unit_name(self, block: Block) -> str:
        name = block.unit_names[self.unit_index]
        return (
            escape_name(name)
            if name or self.kind != "loop"
            else format_unnamed_loop(self.iteration)
        )


def format_unnamed_loop(iteration: int) -> str:
    """clang discards the names of blocks. The % makes the engine print no name either."""
    return f"%unnamed{iteration + 1}"


class CallTree:
    """The executions in a sequence of records. `owners` has the execution of each record."""

    def __init__(self, kind: str) -> None:
        self.root = Execution("", kind)
        self.stack: list[Execution] = []
        self.owners: list[Execution | None] = []
        self.changed: list[Execution] = []
        self.has_manager_line = False  # A call-graph manager prints one for each function.
        self.loop_count = 0

    def add_record(self, record: Record, unit_index: int, unit_name: str, line_index: int) -> None:
        owner, head, kind = None, record.head, record.unit_kind
        if head and head.kind is LineKind.EXECUTING:
            if head.name == FUNCTION_MANAGER and kind == "function":
                self.has_manager_line = True
            else:
                owner = Execution(escape_name(head.name), kind, unit_index, unit_name)
                owner.line_index = line_index
                self.push_execution(owner)
        elif head:
            self.pop_executions(DEPTHS[kind] + 1)
            if self.stack and self.stack[-1].kind == kind:
                owner = self.stack[-1]
                owner.is_finished = True
                if head.kind is LineKind.FREEING:
                    owner.freed += (escape_name(head.name),)
                    owner.free_index, owner.has_deleted = line_index, unit_name == DELETED
                elif escape_name(head.name) == owner.name:
                    owner.has_changed, owner.change_index = True, line_index
                    self.changed.append(owner)
        self.owners.append(owner)
        if not (owner and head):
            return
        if sum(map(len, (owner.freed, owner.usage, owner.invalidated, record.tail))) > MAX_LINES:
            raise make_limit_error("one run of a pass has too many lines", MAX_LINES)
        for line in record.tail:
            if line.kind in USAGE_KINDS and head.kind is not LineKind.FREEING:
                owner.usage += (line,)
            elif line.kind is LineKind.NOT_PRESERVING:
                for execution in self.stack:
                    if execution.name == line.name:
                        execution.invalidated += (line.operand,)

    def push_execution(self, execution: Execution) -> None:
        self.pop_executions(DEPTHS[kind := execution.kind])
        managed_kind = _MANAGED_KINDS.get(self.stack[-1].name) if self.stack else None
        if kind not in (self.root.kind, managed_kind):
            manager = MANAGERS[kind]
            self.push_execution(Execution(manager.name, manager.kind, is_logged=False))
        (self.stack[-1] if self.stack else self.root).children.append(execution)
        self.stack.append(execution)

    def pop_executions(self, min_depth: int) -> None:
        while self.stack and DEPTHS[self.stack[-1].kind] >= min_depth:
            self.stack.pop().is_finished = True


class LoggedRun:
    """The run of one pipeline. Functions with the same records and manager share a `CallTree`."""

    def __init__(self, structure: Structure, blocks: list[Block]) -> None:
        self.structure, self.blocks, self.outer = structure, blocks, CallTree("module")
        self.has_details = any(record.tail for record in get_distinct_records(blocks))
        self.trees: dict[tuple[int, StructureNode], CallTree] = {}
        self.tree_by_block: dict[int, CallTree] = {}
        self.added_node_count = self.work_count = 0
        for block in blocks:
            if block.is_in_function:
                self.get_caller(block).blocks.append(block)
            else:
                self.outer.add_record(block.records[0], 0, block.unit_names[0], block.first_index)
        self.assign_nodes(self.outer.root, structure.root)
        for execution in self.outer.changed:
            execution.node.changed_units["module"] = None
        for block in blocks:
            for execution in self.tree_by_block[id(block)].changed if block.is_in_function else ():
                execution.node.changed_units[execution.get_unit_name(block)] = None

    @property
    def is_finished(self) -> bool:
        """Whether the run reaches the last pass of the top-level manager."""
        return all(node.has_run for node in self.structure.root.children[-1:])

    def get_caller(self, block: Block) -> Execution:
        """Return the function manager that runs `block`, or the pass that runs it on the fly."""
        if self.structure.root.manages == "function":
            return self.outer.root
        top = self.outer.stack[-1] if self.outer.stack else None
        if not top or top.is_finished or (top.kind == "cgscc" and top.name != FUNCTION_MANAGER):
            head, cgscc_indent = block.records[0].head, 7 + 2 * block.unit_indices[0]
            in_cgscc = head and (head.name == FUNCTION_MANAGER or head.indent == cgscc_indent)
            kind = "cgscc" if in_cgscc else "module"
            self.outer.push_execution(Execution(FUNCTION_MANAGER, kind, is_logged=False))
        return self.outer.stack[-1]

    def assign_nodes(self, caller: Execution, manager: StructureNode) -> None:
        """Map `caller` to `manager`, and its callees to nodes below it."""
        caller.node = manager
        for iteration, executions in enumerate(self.split_iterations(manager, caller.children)):
            nodes = self.align_names(manager, [e.name for e in executions], executions[0].is_logged)
            for callee, node in zip(executions, nodes, strict=True):
                callee.node, callee.iteration, node.has_run = node, iteration, True
                node.has_invalidated |= bool(callee.invalidated)
                if self.has_details and callee.is_logged and (callee.is_finished or callee.usage):
                    node.usage = (node.usage or {}) | {u.kind: u.name for u in callee.usage}
                if not callee.has_deleted:  # A deletion frees every pass, whatever its last user.
                    node.freed_names |= dict.fromkeys(callee.freed)
                node.has_unchanged_unit |= callee.is_finished and not callee.has_changed
                if callee.children or callee.blocks:
                    self.assign_nodes(callee, node)
        if caller.blocks and not manager.manages:
            manager.on_the_fly = manager.on_the_fly or Structure("function")
            manager = manager.on_the_fly.root
        for block in caller.blocks:
            if not (tree := self.trees.get(key := (id(block.records), manager))):
                self.count_work(len(block.records))
                tree = self.trees[key] = CallTree("function")
                line_index = 0
                for record, unit_index in zip(block.records, block.unit_indices, strict=True):
                    tree.add_record(record, unit_index, block.unit_names[unit_index], line_index)
                    line_index += bool(record.head)
                if block is not self.blocks[-1]:
                    tree.pop_executions(0)
                self.assign_nodes(tree.root, manager)
                loops = (e.children[-1] for e in tree.root.children if e.children)
                tree.loop_count = max(
                    (e.iteration + 1 for e in loops if e.kind == "loop"), default=0
                )
            self.tree_by_block[id(block)] = tree

    def count_work(self, count: int) -> None:
        self.work_count += count
        if self.work_count > MAX_SIMULATED_EVENTS:
            raise make_limit_error("the run has too many distinct events", MAX_SIMULATED_EVENTS)

    def split_iterations(
        self, manager: StructureNode, executions: list[Execution]
    ) -> Iterator[list[Execution]]:
        """Split `executions` where `manager` restarts at its first pass. Units may share a name."""
        start = seen_count = 0
        runs_once = {"module": True, "function": not self.structure.has_root}.get(manager.manages)
        if executions and not runs_once:
            names = [child.name for child in manager.children] or [executions[0].name]
            first, instance_count = names[0], names.count(names[0])
            for index, execution in enumerate(executions):
                is_complete = seen_count in (0, instance_count) or executions[index - 1].has_deleted
                if execution.name == first and index > start and is_complete:
                    yield executions[start:index]
                    start, seen_count = index, 0
                seen_count += execution.name == first
        if executions:
            yield executions[start:]

    def align_names(
        self, manager: StructureNode, names: list[str], from_start: bool
    ) -> list[StructureNode]:
        """Return the children of `manager` with these `names`, in order, adding missing ones."""
        children = manager.children
        existing = [child.name for child in children]
        if existing[: len(names)] == names and (from_start or len(existing) == len(names)):
            return children[: len(names)]
        if existing[-len(names) :] == names:
            return children[-len(names) :]
        if names[-(size := len(existing)) :] == existing:
            matches = [(0, len(names) - size, size), (size, len(names), 0)]
        else:
            self.count_work(size)
            matcher = SequenceMatcher(None, existing, names, autojunk=len(names) > 2000)
            matches = [*matcher.get_matching_blocks()]
        nodes: list[StructureNode] = []
        manager.children, end = [], 0
        for start, name_start, size in matches:
            manager.children += children[end:start]
            for name in names[len(nodes) : name_start]:
                nodes.append(manager.add_child(name, _MANAGED_KINDS.get(name, "")))
                self.added_node_count += 1
            nodes += children[start : (end := start + size)]
            manager.children += children[start:end]
        if self.added_node_count > MAX_SCHEDULED:
            raise make_limit_error("too many passes are scheduled", MAX_SCHEDULED)
        return nodes
