"""Last-user tracking: a pass is freed after its last user runs."""

from collections.abc import Callable

from pmkit.errors import MAX_LAST_USER_UPDATES, check_chain_length, make_limit_error
from pmkit.trace.causes import Cause
from pmkit.trace.recorder import FatalFault
from pmkit.trace.schedule import LastUse, Node, Schedule

type Path = tuple[tuple[Node, Node], ...]


class LastUsers:
    def __init__(
        self,
        schedule: Schedule,
        get_transitive_requirements: Callable[[Node], list[Node]],
        emit_fatal_fault: Callable[..., FatalFault],
    ) -> None:
        self.get_transitive_requirements = get_transitive_requirements
        self.emit_fatal_fault = emit_fatal_fault
        self.last_user: dict[Node, Node] = {}  # PMTopLevelManager::LastUser
        self.last_uses = schedule.last_uses  # PMTopLevelManager::InversedLastUser
        self.update_count = 0
        self.current_pass: Node | None = None  # The pass being added, which a fault names.

    def add_user(self, node: Node, used: list[Node]) -> list[Node]:
        """The last-user part of PMDataManager::add. Return the `used` passes of outer managers."""
        assert node.parent
        self.current_pass = node
        same_level = [other for other in used if other.depth == node.depth]
        higher_level = [other for other in used if other.depth < node.depth]
        self.set_last_user(same_level, node, LastUse(Cause.LAST_USER))
        if not node.manages:
            self.assign_user(node, node, LastUse(Cause.UNUSED))
        # An outer result must survive all units of this manager, so the manager is its last user.
        # LLVM goes up one level only, whatever the depth of the result.
        self.set_last_user(higher_level, node.parent, LastUse(Cause.FOR_INNER, (node,)))
        return higher_level

    def set_last_user(self, nodes: list[Node], user: Node, use: LastUse, path: Path = ()) -> None:
        """PMTopLevelManager::setLastUser. `path` is the recursion stack, for cycle detection."""
        check_chain_length(path, "transitive requirements")
        for node in nodes:
            self.assign_user(node, user, use)
            if required := self.get_transitive_requirements(node):
                if (node, user) in path:
                    cycle = [other for other, _ in path[path.index((node, user)) :]]
                    cause = Cause.TRANSITIVE_CYCLE
                    raise self.emit_fatal_fault(cause, node, self.current_pass, *cycle)
                inner_use, inner_path = LastUse(Cause.HELD, (node,)), (*path, (node, user))
                same_level = [other for other in required if other.depth == user.depth]
                higher_level = [other for other in required if other.depth < user.depth]
                self.set_last_user(same_level, user, inner_use, inner_path)
                if user.parent:
                    self.set_last_user(higher_level, user.parent, inner_use, inner_path)
            # Every pass whose last user was `node` moves to `user`, transitive or not.
            for other in list(self.last_uses.get(node, ())):
                self.assign_user(other, user, LastUse(Cause.TRANSFERRED, (node,)))

    def assign_user(self, node: Node, user: Node, use: LastUse) -> None:
        self.update_count += 1
        if self.update_count > MAX_LAST_USER_UPDATES:
            raise make_limit_error("last users change too many times", MAX_LAST_USER_UPDATES)
        if node in self.last_user:
            del self.last_uses[self.last_user[node]][node]
        self.last_user[node] = user
        self.last_uses.setdefault(user, {})[node] = use
