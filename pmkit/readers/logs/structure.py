"""Parses the lines of -debug-pass=Structure into a tree of managers and passes."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from pmkit.engines.legacy.managers import MANAGERS
from pmkit.errors import MAX_NESTING, MAX_SCHEDULED, check_limit, make_limit_error
from pmkit.model.passes import LEVELS
from pmkit.readers.logs import catalog
from pmkit.readers.logs.lines import MANAGED_KINDS, Line, LineKind, escape_name

UNNAMED = "Unnamed pass: implement Pass::getPassName()"
"""What old releases print for an on-the-fly manager."""

type _Stack = list[tuple[StructureNode, int, int]]
"""Each open manager, with its indentation and its printed depth."""


class StructureNode:
    """A pass or a manager, with the facts that the log states about it."""

    def __init__(self, name: str, parent: StructureNode | None = None, manages: str = "") -> None:
        self.name = MANAGERS[manages].name if manages else escape_name(name)
        self.parent, self.manages = parent, manages
        self.kind: str = parent.manages if parent else "immutable"
        self.depth: int = parent.depth + 1 if parent else 0
        check_limit(self.depth, MAX_NESTING, "managers are nested too deeply")
        self.children: list[StructureNode] = []
        self.on_the_fly: Structure | None = None
        self.line_number: int | None = None
        # `executions` sets the rest from the run.
        self.usage: dict[LineKind, str] | None = None  # The lists that Details prints.
        self.freed_names: dict[str, None] = {}
        self.changed_units: dict[str, None] = {}
        self.has_run = self.has_unchanged_unit = self.has_invalidated = False

    def add_child(self, name: str, manages: str = "") -> StructureNode:
        self.children.append(child := StructureNode(name, self, manages))
        return child

    def walk(self, on_the_fly: bool = True) -> Iterator[StructureNode]:
        yield self
        if self.on_the_fly and on_the_fly:
            yield from self.on_the_fly.walk()
        for child in self.children:
            yield from child.walk(on_the_fly)


class Structure:
    """One top-level manager. `lines` are the log's, with LLVM's indentation restored."""

    def __init__(self, manages: str = "module") -> None:
        self.root = StructureNode("", manages=manages)
        self.immutables: list[StructureNode] = []
        self.arguments: list[str] | None = None
        self.lines: list[Line] = []
        self.has_root = self.is_misindented = False  # Both describe the input lines.

    def walk(self, on_the_fly: bool = True) -> Iterator[StructureNode]:
        yield from self.immutables
        yield from self.root.walk(on_the_fly)

    def list_passes(self, on_the_fly: bool = True) -> list[StructureNode]:
        return [node for node in self.walk(on_the_fly) if not node.manages]

    def list_structures(self) -> list[Structure]:
        """Return this structure and those of its on-the-fly managers."""
        return [self, *(user.on_the_fly for user in self.root.children if user.on_the_fly)]

    def attach_on_the_fly(self, inner: Structure) -> bool:
        """Adopt `inner` and return True if it is the second dump of an on-the-fly manager."""
        if inner.root.manages != "function":
            return False
        names = [node.name for node in inner.root.walk()]
        for user in self.root.children:
            first = user.on_the_fly
            if first and not first.lines and [n.name for n in first.walk()] in (names, names[:1]):
                user.on_the_fly = inner
                return True
        return self.root.manages == "module" and not self.has_root  # The first dump is missing.


def parse_structure(header: list[Line], unit_kinds: Mapping[str, str]) -> Structure:
    """`unit_kinds` maps the name of each pass that ran to the kind of unit that it ran on."""
    if len(header) > 2 * MAX_SCHEDULED:
        raise make_limit_error("too many passes are scheduled", MAX_SCHEDULED)
    tree = [line for line in header if line.kind is LineKind.ENTRY and line.indent]
    first = MANAGED_KINDS.get(tree[0].name, "") if tree else ""
    has_preamble = any(not line.indent for line in header)
    has_root = first == "module" or (first == "function" and (has_preamble or tree[0].indent < 4))
    structure = Structure(first if has_root else "module")
    structure.has_root, structure.is_misindented = has_root, _is_misindented(tree, has_root)
    stack = [(structure.root, tree[0].indent if has_root else 0, 0)]
    depths = iter([0] * has_root + [*_nest_lines(structure, tree[has_root:], stack, unit_kinds)])
    for line in header:
        if line.kind is LineKind.ARGUMENTS:
            structure.arguments = [argument.removeprefix("-") for argument in line.name.split()]
        elif line.kind is LineKind.ENTRY and not line.indent:
            structure.immutables.append(StructureNode(line.name))
        elif line.kind is LineKind.ENTRY and (has_root or structure.is_misindented):
            line = line._replace(indent=2 * next(depths) + 2)
        structure.lines.append(line)
    return structure


def _is_misindented(tree: list[Line], has_root: bool) -> bool:
    for previous, line in pairwise(tree):
        increase = line.indent - previous.indent
        maximum = 2 if MANAGED_KINDS.get(line.name) == "function" or line.name == UNNAMED else 0
        if increase != 2 if previous.name in MANAGED_KINDS else increase % 2 or increase > maximum:
            return True
    return has_root and any(line.indent <= tree[0].indent for line in tree[1:])


def _infer_kind(name: str, unit_kinds: Mapping[str, str]) -> str | None:
    if name in MANAGED_KINDS:
        return MANAGERS[MANAGED_KINDS[name]].kind
    decl = catalog.get_passes().get(name)
    return unit_kinds.get(name) or (decl.kind if decl and decl.kind in MANAGERS else None)


def _nest_lines(
    structure: Structure, tree: list[Line], stack: _Stack, unit_kinds: Mapping[str, str]
) -> Iterator[int]:
    """Add each line of `tree` to its manager, and yield the depth at which LLVM prints it.

    LLVM's own indentation decides. If it was altered, the kinds of known passes take precedence.
    """
    trusts_indent = structure.has_root and not structure.is_misindented
    kinds = [None if trusts_indent else _infer_kind(line.name, unit_kinds) for line in tree]
    # A manager stays open for the next pass of a known kind, unless a heading comes first.
    next_kinds: list[str | None] = [None] * (len(tree) + 1)
    for index in reversed(range(len(tree))):
        if tree[index].name not in MANAGED_KINDS:
            next_kinds[index] = kinds[index] or next_kinds[index + 1]

    for index, (_, indent, name, _) in enumerate(tree):
        manages, kind = MANAGED_KINDS.get(name, ""), kinds[index]
        top, _, depth = stack[-1]
        user = top.children[-1] if top.children and top.manages == "module" else None
        if user and (manages == "function" or name == UNNAMED) and not user.on_the_fly:
            is_expected = not trusts_indent and catalog.needs_on_the_fly_manager(user.name)
            if not user.manages and (is_expected or indent > tree[index - 1].indent + 1):
                user.on_the_fly = Structure("function")
                if manages:
                    stack.append((user.on_the_fly.root, indent, depth + 2))
                yield depth + 2
                continue
        enclosing = (m.manages for m, i, _ in stack if i < indent or structure.is_misindented)
        if manages == "function" and "cgscc" in enclosing:
            kind = "cgscc"
        if not index and not structure.has_root:
            default_kind = "module" if indent < 5 else "function"
            _push_missing_managers(stack, kind or next_kinds[0] or default_kind, indent)
        is_open = any(manager.manages == kind for manager, _, _ in stack)
        while len(stack) > 1 and (top := stack[-1][0]).children:
            encloses = stack[-1][1] < indent or (not manages and top.manages == next_kinds[index])
            if top.manages == kind if is_open else encloses:
                break
            stack.pop()
        manager, _, depth = stack[-1]
        node = manager.add_child(name, manages)
        if manages:
            stack.append((node, indent, depth + 1))
        yield depth + 1


def _push_missing_managers(stack: _Stack, kind: str, indent: int) -> None:
    """Open the managers around an excerpt's first pass, which has this `kind` and `indent`."""
    kinds = [other for other in dict.fromkeys([MANAGERS[kind].kind, kind]) if other != "module"]
    if LEVELS[kind] >= LEVELS["function"] and indent >= 2 * len(kinds) + 6:
        kinds.insert(0, "cgscc")
    for depth, manages in enumerate(kinds, 1):
        manager = stack[-1][0].add_child("", manages)
        stack.append((manager, indent - 2 * (len(kinds) - depth + 1), depth))
