"""The schedule: the tree of managers and pass instances."""

from collections.abc import Iterator
from typing import NamedTuple

from pmkit.display import Drawable
from pmkit.model.passes import Pass
from pmkit.trace.causes import Cause


class Node:
    """One instance of a pass. A manager is a pass too, which runs its `children`."""

    def __init__(
        self,
        id: int,
        decl: Pass,
        manages: str = "",
        required_by: Node | None = None,
        entry: int | None = None,
    ) -> None:
        self.id, self.decl, self.key = id, decl, decl.key
        self.manages = manages  # For a manager, the kind of unit that it iterates over.
        self.required_by = required_by  # The pass that made the scheduler create this one.
        self.entry = entry  # Its index in the pipeline, if the user added it.
        self.parent: Node | None = None
        self.depth = 0  # The number of enclosing managers, which is 0 for an immutable pass.
        self.children: list[Node] = []
        self.on_the_fly: Schedule | None = None

    @property
    def name(self) -> str:
        return self.decl.name

    @property
    def is_adaptor(self) -> bool:
        """The new manager's adaptors have a name in -passes. Legacy managers have none."""
        return bool(self.manages and self.decl.argument)

    @property
    def reason(self) -> Cause:
        """Why it was scheduled."""
        if self.manages:
            return Cause.NO_MANAGER
        return Cause.REQUIRED if self.required_by else Cause.ADDED

    def add_child(self, child: Node) -> None:
        child.parent, child.depth = self, self.depth + 1
        self.children.append(child)

    def walk(self) -> Iterator[Node]:
        yield self
        if self.on_the_fly:
            yield from self.on_the_fly.walk()
        for child in self.children:
            yield from child.walk()

    def __repr__(self) -> str:
        return f"<{self.key} #{self.id}>"


class LastUse(NamedTuple):
    """Why a pass is another's last user, and the passes that this involves."""

    cause: Cause
    via: tuple[Node, ...] = ()


class Schedule(Drawable):
    """One top-level manager: its immutable passes, and the managers nested under `root`."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self.immutables: list[Node] = []
        self.last_uses: dict[Node, dict[Node, LastUse]] = {}
        """For each pass, those that are freed after it has run."""
        self.stack = [root]
        """The PMStack: the managers that are still open, outermost first."""

    def walk(self) -> Iterator[Node]:
        yield from self.immutables
        yield from self.root.walk()

    @property
    def keys(self) -> list[str]:
        """The passes in the order that they are scheduled, without the managers."""
        return [node.key for node in self.walk() if not node.manages]

    def __repr__(self) -> str:
        from pmkit.formats.debug_pass import iter_structure

        return "".join(iter_structure(self)).rstrip("\n")
