"""Derives the declaration of a pass under the new manager from its recorded runs."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from statistics import mean
from typing import Any, NamedTuple

from pmkit.llvm.catalog.runs import ChangeTally, Run
from pmkit.model.catalog import COMPARED_ANALYSES, Registration
from pmkit.model.conditions import SELECTORS, select_functions
from pmkit.model.passes import MACHINE
from pmkit.model.program import Function
from pmkit.model.standard import LOOP_PRESERVED
from pmkit.readers.recording import format as recorded
from pmkit.readers.recording.format import RecordedPass, Recording

ALWAYS, NEVER = "", "unmodeled"

MSSA_USERS = ("licm", "lnicm")
"""They abort unless their adaptor passes MemorySSA, which is not a request."""

READ_ONLY_PASSES = (
    r"(print|verify|no-op|extra)\b.*|annotation-remarks|transform-warning|recompute-globalsaa"
    r"|aa-eval|count-visits|helloworld|instcount|lint|kernel-info|free-machine-function"
    r"|check-debugify|func-properties-stats|pa-eval"
)
"""They never change the IR, so the absence of a change in the corpus leaves nothing unknown."""

type Hypothesis = tuple[str, str]
"""Where a pass requests an analysis, on its own `unit` or its `functions`, and the condition."""

type UnitName = tuple[str, str]
"""The kind and the name of a unit."""


class Program(NamedTuple):
    functions: Mapping[str, Function]
    """The functions of the input on which a pass ran."""
    analyses: Mapping[str, RecordedPass]
    """The rows of the analyses, by the recording's own keys."""


def describe_program(recording: Recording, functions: Mapping[str, Function]) -> Program:
    """`functions` are those of the input. Inlining can give a loop to any of them."""
    units = recording.units
    names = {unit.name for unit in units if unit.kind == "function"}
    with_loops = {units[unit.functions[0]].name for unit in units if unit.kind == "loop"}
    definitions = {
        name: function.replace(loops=["loop"]) if name in with_loops else function
        for name, function in functions.items()
        if name in names and not function.declaration
    }
    return Program(definitions, {r.key: r for r in recording.passes if r.role == "analysis"})


type KeyFinder = Callable[[RecordedPass, str], str]
"""Returns the catalog's key of a recorded row, preferably for the given kind of unit."""


class UsageTally(ChangeTally):
    """The runs of one pass or analysis under the new manager, with one kind of parameters."""

    def __init__(self, find_key: KeyFinder) -> None:
        super().__init__()
        self.find_key = find_key
        self.predicted: Counter[Hypothesis] = Counter()
        self.matched: dict[str, Counter[Hypothesis]] = defaultdict(Counter)
        """For each analysis, how many of the requests in `predicted` were made."""
        self.positions: dict[str, list[int]] = defaultdict(list)
        self.returned: Counter[tuple[bool, bool, tuple[str, ...]]] = Counter()
        """The sets that it preserved in each run with a change: all, the CFG, and kinds of unit."""
        self.abandoned: set[str] = set()
        self.listed: Counter[str] = Counter()
        self.invalidated: Counter[str] = Counter()
        """The runs in `returned` that preserved each analysis by name, and that invalidated it."""
        self.invalidation: dict[str, Any] = {}
        self.dependencies: tuple[str, ...] = ()

    def add_usage(self, run: Run, recording: Recording, program: Program) -> None:
        self.add_run(run, recording)
        row = recording.passes[run.subject]

        def get_keys(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(sorted(self.find_key(program.analyses[n], row.kind) for n in names))

        if row.role == "analysis":
            self.invalidation = {"cfg_only": row.cfg_only, "stateless": row.stateless}
            self.dependencies = get_keys(row.dependencies)
        else:
            self._add_returned(run, recording, get_keys)
        if [recording.passes[index].key for index in run.requests] != ["last-run-tracking"]:
            self._add_requests(run, recording, program)  # Otherwise the pass skipped its work.

    def _add_requests(self, run: Run, recording: Recording, program: Program) -> None:
        predictions = _predict_requests(run, recording, program)
        self.predicted.update({hypothesis: len(units) for hypothesis, units in predictions.items()})
        for position, (index, unit_indices) in enumerate(run.requests.items()):
            units = {(recording.units[i].kind, recording.units[i].name) for i in unit_indices}
            key = self.find_key(recording.passes[index], kind := min(units)[0])
            if kind == MACHINE:  # A stateless result outlives its unit, whose address is reused.
                units = {(kind, recording.units[run.unit].name)}
            self.positions[key].append(position)
            for hypothesis, predicted in predictions.items():
                self.matched[key][hypothesis] += len(units & predicted)

    def _add_returned(
        self, run: Run, recording: Recording, get_keys: Callable[[Iterable[str]], tuple[str, ...]]
    ) -> None:
        returned = run.returned
        self.abandoned.update(get_keys(returned.abandoned))
        if returned.all and not run.flags & recorded.IR_CHANGED:
            return
        self.returned[returned.all, returned.cfg, tuple(returned.levels)] += 1
        self.listed.update(get_keys(returned.analyses))
        self.invalidated.update(get_keys(recording.passes[row].key for row in run.invalidated))

    def select_condition(self, key: str) -> str:
        """Return the condition that mispredicts the fewest requests of `key`."""
        gains = {h: 2 * count - self.predicted[h] for h, count in self.matched[key].items()}
        best = max(gains, key=gains.__getitem__)
        return best[1] if gains[best] > 0 else NEVER

    def derive_fields(self, row: Registration) -> dict[str, Any]:
        """Return the fields of the declaration of `row`, except those with a default value."""
        requires = sorted(self.positions, key=lambda key: mean(self.positions[key]))
        conditions = {key: self.select_condition(key) for key in requires}
        transitive = [key for key in requires if key in self.dependencies]
        fields = self._derive_preservation(row) if not row.analysis else {"transitive": transitive}
        fields |= self.invalidation
        if row.name in MSSA_USERS:
            requires.insert(0, "memoryssa")
        elif row.kind == "loop" and self.listed["memoryssa"]:
            conditions["memoryssa"] = "loop-mssa"
        fields["conditions"] = [f"{key} if {when}" for key, when in conditions.items() if when]
        items = {"requires": requires, **fields}.items()
        return {name: value for name, value in items if value or name == "changes"}

    def _derive_preservation(self, row: Registration) -> dict[str, Any]:
        """A declaration has one return value, so each part of it follows the majority of runs."""
        if not self.returned:
            is_unknown = not re.fullmatch(READ_ONLY_PASSES, row.name)
            return {"changes": False, "unknown_usage": is_unknown}
        # all() after a change counts only if the pass never returned less.
        preserves_all, preserves_cfg, kinds = max(
            self.returned, key=lambda sets: (not sets[0], self.returned[sets])
        )
        # Many passes list a result only if it is cached, and a loop pass only under `loop-mssa`.
        preserves = sorted(
            key
            for key, count in self.listed.items()
            if count > self.invalidated[key] or (row.kind, key) == ("loop", "memoryssa")
        )
        fields = {"preserves": preserves, "preserves_all": preserves_all}
        if row.kind in ("module", "cgscc") and "function" in kinds and self.invalidated:
            fields["invalidates_functions"] = True
            preserves_cfg, kinds = "domtree" not in self.invalidated, ()
        if not (preserves_all or preserves_cfg or row.kind in kinds):
            kept = (*preserves, *LOOP_PRESERVED * (row.kind == "loop"))
            column = -1 if row.kind == MACHINE else 0
            keys = (COMPARED_ANALYSES[name][column] for name in self.measurement.broken)
            fields["breaks"] = [key for key in keys if key not in kept]
        sets = {"preserves_cfg": preserves_cfg, "preserves_all_on": kinds}
        return fields | sets | {"abandons": sorted(self.abandoned)}


def derive_usage(row: Registration, tallies: Mapping[str, UsageTally]) -> dict[str, dict[str, Any]]:
    """Return the fields of `row` for each parameter in `tallies`, and for none under ""."""
    usage = {parameter: tallies[parameter].derive_fields(row) for parameter in sorted(tallies)}
    for parameter, fields in usage.items():
        if fields.get("unknown_usage") and parameter:  # The parameter disabled it on this target.
            usage[parameter] = {**usage[""], "changes": False}
    return usage


def _predict_requests(
    run: Run, recording: Recording, program: Program
) -> dict[Hypothesis, Set[UnitName]]:
    """Return the units on which each hypothesis predicts a request."""
    unit, functions = recording.units[run.unit], program.functions
    predictions: dict[Hypothesis, Set[UnitName]] = {("unit", ALWAYS): {(unit.kind, unit.name)}}
    if unit.kind == "loop":
        return predictions
    members = [recording.units[index].name for index in unit.functions or [run.unit]]
    names = {*functions} if unit.kind == "module" else {*members}
    scope = [functions[name] for name in names if name in functions]
    selections = {
        ALWAYS: names,
        **{condition: select_functions(condition, scope, functions) for condition in SELECTORS},
        "changed": names & {recording.units[index].name for index in run.changes},
    }
    for condition, selected in selections.items():
        if condition != "calls" or unit.kind == "cgscc":  # No other pass may analyze a callee.
            predictions["functions", condition] = {("function", name) for name in selected}
    return predictions
