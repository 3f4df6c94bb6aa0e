"""The changes to the code and the values of the results during one run: `trace.ir`."""

from bisect import bisect_right
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

from pmkit.display import Drawable
from pmkit.ir.program import Program
from pmkit.model.program import Unit
from pmkit.trace.schedule import Node


@dataclass(frozen=True, repr=False)
class Change(Drawable):
    """One run of a transform's body, which may have changed nothing."""

    step: int
    by: Node
    unit: Unit
    before: Program
    after: Program
    functions: tuple[str, ...]
    """The functions whose code changed."""
    reported: bool
    obtained_keys: frozenset[str]
    """The analyses whose results the body obtained, and so could update."""
    unavailable_keys: frozenset[str]
    """The analyses for which a request returned None."""

    def __repr__(self) -> str:
        lines = [f"'{self.by.name}' {'changes' if self.functions else 'leaves'} {self.unit}"]
        for name in self.functions:
            functions = self.before[name].match_names(self.after[name]), self.after[name]
            old, new = (repr(function).split("\n") for function in functions)
            diff = list(unified_diff(old, new, n=len(old)))[3:]
            lines += [f"function {name}"] * (not self.unit.function) + diff
        return "\n".join(lines)


@dataclass(frozen=True, repr=False)
class StaleResult(Drawable):
    """A result that remains available although `change` has made it incorrect."""

    step: int
    change: Change
    node: Node
    unit: Unit
    cached: Any
    true: Any
    result_kind: str = ""
    """In a recording: the library analysis whose results have the same form."""

    def __repr__(self) -> str:
        from pmkit.explain.claims import describe_stale_result

        return "\n".join(describe_stale_result(self))


class History:
    def __init__(self, before: Program) -> None:
        self.before = before
        self.changes: list[Change] = []
        self.values: dict[tuple[str, str], list[tuple[int, Any]]] = {}
        """The steps and values of each analysis key and function name (empty for outer units)."""
        self.lies: list[StaleResult] = []

    @property
    def after(self) -> Program:
        return self.changes[-1].after if self.changes else self.before

    def change_at(self, step: int) -> Change | None:
        """Return the last run of a transform at or before `step`."""
        index = bisect_right(self.changes, step, key=lambda change: change.step)
        return self.changes[index - 1] if index else None

    def program_at(self, step: int) -> Program:
        change = self.change_at(step)
        return change.after if change else self.before

    def get_result_kind(self, analysis: str) -> str:
        """Return the key under which a result of `analysis` is drawn."""
        return analysis

    def value_at(self, step: int, analysis: str, function: str = "") -> Any:
        """Return the latest value of `analysis` at `step`, even if stale or freed, or None."""
        values = self.values.get((analysis, function)) or self.values.get((analysis, ""), [])
        index = bisect_right(values, step, key=lambda version: version[0])
        return values[index - 1][1] if index else None

    def __repr__(self) -> str:
        changes = (f"'{c.by.name}' changes {c.unit}." for c in self.changes if c.functions)
        before, after = f"Before: {self.before.outcome}.", f"After: {self.after.outcome}."
        return "\n".join([before, *changes, after])
