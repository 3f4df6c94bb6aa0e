"""Phase one: assign every pass, and every pass that it requires, to a manager.

The scheduler assumes that every pass changes the IR, and decides everything that will run.
"""

from collections.abc import Hashable
from itertools import count

from pmkit.engines.legacy.available import AvailableAnalyses
from pmkit.engines.legacy.last_users import LastUsers
from pmkit.engines.legacy.managers import MANAGERS
from pmkit.engines.legacy.remedies import Remedies
from pmkit.errors import MAX_SCHEDULED, check_chain_length, make_limit_error
from pmkit.model.passes import LEVELS, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import PLAN
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.recorder import FatalFault, Recorder
from pmkit.trace.schedule import LastUse, Node, Schedule

type Iterations = list[tuple[Hashable, list[Node]]]
"""For each iteration of a loop: the scheduler's state after it, and the passes it scheduled."""


class Scheduler:
    """PMTopLevelManager: the pipeline's own or, given `outer`, an on-the-fly one."""

    def __init__(
        self, pipeline: Pipeline, recorder: Recorder, outer: Scheduler | None = None
    ) -> None:
        self.pipeline, self.rules, self.recorder = pipeline, pipeline.rules, recorder
        self.remedies: Remedies = outer.remedies if outer else Remedies(pipeline)
        self.ids: count[int] = outer.ids if outer else count()
        self.schedule: Schedule = Schedule(self.create_manager("function" if outer else "module"))
        self.stack = self.schedule.stack  # PMStack
        outer_schedule = outer.schedule if outer else None
        self.outer_immutables = self.remedies.get_inherited_immutables(outer_schedule)
        self.available = AvailableAnalyses(self.outer_immutables)
        self.last_users = LastUsers(
            self.schedule, self.get_transitive_requirements, self.emit_fault
        )
        self.inherited_analyses: dict[Node, list[Node]] = {}  # InheritedAnalysis, as managers.
        self.higher_level_analyses: dict[Node, dict[str, Node]] = {}  # HigherLevelAnalysis
        self.on_the_fly: dict[Node, tuple[Scheduler, list[str]]] = {}  # OnTheFlyManagers, and keys.
        self.invalidated_by: dict[str, Node] = {}  # The pass that last made each key unavailable.
        self.closed_keys: set[str] = set()  # Those of them that went with their manager.
        self.unavailable_uses: dict[tuple[Node, str], tuple[Cause, Node]] = {}
        self.immutable_impls: dict[tuple[Node, str], Node] = {}  # AnalysisImpls of immutables.
        self.pending: list[tuple[Node, Hashable]] = []  # The call stack of `schedule_pass`.

    def schedule_entries(self) -> None:
        """legacy::PassManager::add, for each entry of the pipeline."""
        for index, decl in enumerate(self.pipeline.added):
            self.schedule_pass(self.create_pass(decl, entry=index))

    def schedule_pass(self, node: Node) -> Node:
        """PMTopLevelManager::schedulePass. Return `node`, or the analysis that replaces it."""
        decl = node.decl
        if not node.manages:
            self.emit_event(Kind.ADD, node.reason, node, node.required_by)
        if decl.kind in ("loop", "region"):
            self.prepare_pass_manager(node)
        is_shareable = decl.analysis and decl.registered
        if is_shareable and (existing_pass := self.available.find_analysis_pass(decl.key)):
            self.emit_event(Kind.DROP, Cause.AVAILABLE, existing_pass, node.required_by)
            return existing_pass
        if keys := self.remedies.find_rejected_keys(decl):
            preserved, required = map(self.create_placeholder, keys)
            raise self.emit_fault(Cause.TRANSITIVE_REJECTED, preserved, node, required)
        self.schedule_requirements(node)
        if decl.kind != "immutable":
            self.add_to_manager(node, self.assign_pass_manager(node))
        elif decl.registered or not self.rules.has_groups:
            for key in decl.required:  # No manager runs it, so it is bound now.
                if provider := self.available.find_analysis_pass(key):
                    self.immutable_impls[node, key] = provider
            self.schedule.immutables.append(node)
            self.available.record_available_analysis(node)
            self.emit_event(Kind.PLACE, Cause.IMMUTABLE, node)
        else:
            raise self.emit_fault(Cause.UNREGISTERED, node, node)  # LLVM looks up its groups.
        return node

    def schedule_requirements(self, node: Node) -> None:
        """The loop over the required set in PMTopLevelManager::schedulePass."""
        self.push_pending_pass(node)
        iterations: Iterations = []
        while True:
            scheduled = []
            for key in node.decl.required:
                if not self.available.find_analysis_pass(key):
                    decl = self.find_implementation(key, node)
                    if decl.level <= node.decl.level:  # A lower-level one runs on the fly.
                        scheduled.append(self.schedule_pass(self.create_pass(decl, node)))
            # A higher-level pass pops managers and their analyses, so LLVM checks again.
            # A pass of the same level can invalidate them too, and LLVM does not check.
            if all(other.decl.level == node.decl.level for other in scheduled):
                break
            self.check_progress(node, scheduled, iterations)
        self.pending.pop()

    def prepare_pass_manager(self, node: Node) -> None:
        """LoopPass::preparePassManager: pop a manager if `node` invalidates what it uses."""
        self.pop_lower_managers(node.decl.level, node)
        if self.stack[-1].manages == node.decl.kind and not node.decl.preserves_all:
            preserved = self.remedies.get_preserved_set(node.decl)
            used = self.higher_level_analyses[self.stack[-1]]
            if invalidated := [other for key, other in used.items() if key not in preserved]:
                self.pop_manager(Cause.BORROWED, node, *invalidated)

    def assign_pass_manager(self, node: Node) -> Node:
        """Pass::assignPassManager. Return the open manager of the pass's kind, or a new one."""
        kind, root = node.decl.kind, self.schedule.root
        if kind == "cgscc" and root.manages == "function":
            user = self.pending[0][0] if self.pending else None
            raise self.emit_fault(Cause.WRONG_LEVEL, node, user)
        # An on-the-fly manager has no parent, so it accepts even a module pass.
        level = max(node.decl.level, LEVELS[root.manages])
        self.pop_lower_managers(level, node)
        if LEVELS[self.stack[-1].manages] < level:
            manager = self.create_manager(kind, node)
            # populateInheritedAnalysis runs before the manager's requirements push any manager.
            self.inherited_analyses[manager] = [] if kind == "cgscc" else [*self.stack]
            self.higher_level_analyses[manager] = {}
            if kind == "function":
                self.add_to_manager(manager, self.stack[-1])
            else:
                self.schedule_pass(manager)
            self.stack.append(manager)
        return self.stack[-1]

    def add_to_manager(self, node: Node, manager: Node) -> None:
        """PMDataManager::add: append `node`, and update last users and available analyses."""
        decl = node.decl
        # LLVM 11 iterates over the transitive requirements a second time.
        required = decl.required + (decl.transitive if self.rules.llvm < 12 else ())
        keys = decl.uses + required
        providers = {k: p for k in keys if (p := self.available.find_analysis_pass(k, manager))}
        for key in (k for k in decl.uses if k not in providers and k in self.invalidated_by):
            cause = Cause.USE_CLOSED if key in self.closed_keys else Cause.USE_NOT_PRESERVED
            self.unavailable_uses[node, key] = cause, self.invalidated_by[key]
        manager.add_child(node)
        if node.manages:
            self.emit_event(Kind.OPEN, node.reason, node, node.required_by)
        else:
            via = filter(None, [node.required_by])
            self.emit_event(Kind.PLACE, node.reason, node, manager, *via)
        for key, provider in providers.items():
            cause = Cause.REQUIRED if key in decl.required else Cause.USED
            self.emit_event(Kind.SHARE, cause, provider, node)
        for other in self.last_users.add_user(node, [providers[k] for k in keys if k in providers]):
            if other.decl.kind != "immutable":
                self.higher_level_analyses[manager][other.key] = other
        for key in required:
            if key not in providers:
                self.add_lower_level_required_pass(node, key)
        self.remove_not_preserved_analysis(node, manager)
        self.available.record_available_analysis(node)

    def remove_not_preserved_analysis(self, by: Node, manager: Node) -> None:
        """PMDataManager::removeNotPreservedAnalysis, at scheduling time."""
        if by.decl.preserves_all:
            return
        managers = [manager, *self.inherited_analyses.get(manager, ())]
        preserved = self.remedies.get_preserved_set(by.decl)
        for key, node, kind in self.available.erase_not_preserved(managers, preserved):
            self.invalidated_by[key] = by
            self.closed_keys.discard(key)
            self.emit_event(kind, self.remedies.get_invalidation_cause(by.decl, key), node, by)

    def add_lower_level_required_pass(self, user: Node, key: str) -> None:
        """MPPassManager::addLowerLevelRequiredPass. Any other manager is "Unable to schedule"."""
        node = self.create_pass(self.find_implementation(key, user), user)
        if node.decl.level <= user.decl.level and key in self.invalidated_by:
            raise self.emit_fault(Cause.REQUIREMENT_LOST, node, user, self.invalidated_by[key])
        if user.parent is not self.schedule.root or user.parent.manages != "module":
            raise self.emit_fault(Cause.WRONG_LEVEL, node, user)
        if user not in self.on_the_fly:
            self.on_the_fly[user] = Scheduler(self.pipeline, self.recorder, self), []
        inner, keys = self.on_the_fly[user]
        user.on_the_fly = inner.schedule
        if key not in keys:
            keys.append(key)
        self.emit_event(Kind.DEFER, Cause.LOWER_LEVEL, node, user)
        existing_pass = node.decl.analysis and inner.available.find_analysis_pass(node.key)
        provider = existing_pass or inner.schedule_pass(node)
        inner.last_users.current_pass = user
        inner.last_users.set_last_user([provider], user, LastUse(Cause.LAST_USER))

    def get_transitive_requirements(self, node: Node) -> list[Node]:
        """The lookup in PMTopLevelManager::setLastUser, which has no null check."""
        required = []
        for key in self.remedies.get_required_transitive_set(node.decl):
            if not (provider := self.available.find_analysis_pass(key)):
                via = filter(None, [self.create_placeholder(key), self.invalidated_by.get(key)])
                raise self.emit_fault(Cause.HOLD_LOST, node, self.last_users.current_pass, *via)
            required.append(provider)
        return required

    def pop_lower_managers(self, level: int, by: Node) -> None:
        while LEVELS[self.stack[-1].manages] > level:
            self.pop_manager(Cause.OTHER_KIND, by)

    def pop_manager(self, cause: Cause, by: Node, *via: Node) -> None:
        """PMStack::pop, which clears the available analyses of the manager."""
        manager = self.stack.pop()
        self.emit_event(Kind.CLOSE, cause, manager, by, *via)
        for key, node, kind in self.available.erase_not_preserved([manager], preserved=()):
            self.invalidated_by[key] = by
            self.closed_keys.add(key)
            if kind is Kind.INVALIDATE and not node.manages:
                self.emit_event(kind, Cause.CLOSED, node, by)

    def find_implementation(self, key: str, user: Node) -> Pass:
        """PMTopLevelManager::findAnalysisPassInfo. A group resolves to its default."""
        decl = self.pipeline.declared[key]
        if not decl.registered:
            raise self.emit_fault(Cause.UNREGISTERED, self.create_pass(decl), user)
        if decl.kind == "group" and key not in self.pipeline.defaults:
            raise self.emit_fault(Cause.NO_DEFAULT, self.create_pass(decl), user)
        return self.pipeline.defaults.get(key, decl)

    # LLVM has no counterpart for the rest. First, the detection of non-termination.

    def push_pending_pass(self, node: Node) -> None:
        """Detect infinite recursion: the same pass is pending twice in the same state."""
        check_chain_length(self.pending, "requirements")
        indices = [i for i, (other, _) in enumerate(self.pending) if other.decl is node.decl]
        state = self.get_state() if indices else None
        for index in indices:
            if self.pending[index][1] == state:
                cycle = (other for other, _ in self.pending[index:])
                raise self.emit_fault(Cause.CYCLE, node, node, *cycle)
        self.pending.append((node, state))

    def check_progress(self, node: Node, scheduled: list[Node], iterations: Iterations) -> None:
        """Detect an infinite loop: two iterations end in the same state."""
        earlier_states = [state for state, _ in iterations]
        state = self.get_state() if iterations else None  # Most loops end after one repetition.
        iterations.append((state, scheduled))
        if state in earlier_states:
            period = iterations[earlier_states.index(state) + 1 :]
            repeated = {other.key: other for _, nodes in period for other in nodes}
            raise self.emit_fault(Cause.NEVER_ENDS, node, node, *repeated.values())

    def get_state(self) -> Hashable:
        """Return everything that determines the scheduler's next decisions."""
        return len(self.available.immutables), *(
            (
                manager.manages,
                frozenset((k, n.decl) for k, n in self.available.tables.get(manager, {}).items()),
                frozenset(self.higher_level_analyses.get(manager, ())),
                tuple(other in self.inherited_analyses.get(manager, ()) for other in self.stack),
            )
            for manager in self.stack
        )

    def create_pass(self, decl: Pass, user: Node | None = None, entry: int | None = None) -> Node:
        if (node_id := next(self.ids)) > MAX_SCHEDULED:
            raise make_limit_error("too many passes are scheduled", MAX_SCHEDULED)
        return Node(node_id, decl, required_by=user, entry=entry)

    def create_manager(self, unit_kind: str, user: Node | None = None) -> Node:
        manager = self.create_pass(MANAGERS[unit_kind], user)
        manager.manages = unit_kind
        return manager

    def create_placeholder(self, key: str) -> Node:
        """Return a node for an event to name, when `key` has no instance."""
        return Node(-1, self.pipeline.declared[key])

    def emit_event(
        self, kind: Kind, cause: Cause, subject: Node, by: Node | None = None, *via: Node
    ) -> None:
        self.recorder.emit(Event(kind, cause, subject, PLAN, by, via, PLAN))

    def emit_fault(self, cause: Cause, subject: Node, by: Node | None, *via: Node) -> FatalFault:
        return self.recorder.emit_fatal_fault(cause, subject, PLAN, by, *via)
