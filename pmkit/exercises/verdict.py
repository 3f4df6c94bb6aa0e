"""The results of checking attempts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pmkit import InputError, Trace, explore
from pmkit.exercises.markup import render_box, render_paragraph
from pmkit.explain.formatting import format_count

if TYPE_CHECKING:
    from pmkit_widgets import Explorer


class Objection(NamedTuple):
    """Why an attempt fails, and the step of its trace that shows it."""

    reason: str
    step: int | None = None


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the attempt passes. `step` is None if no step shows why, as for a forbidden edit."""

    passed: bool
    reason: str
    step: int | None = None
    trace: Trace | None = None
    pending: bool = False
    """Whether it is false only because a hand-out cannot complete the check."""

    def __bool__(self) -> bool:
        return self.passed

    def explore(self) -> Explorer:
        """Open the attempt in the explorer, at `step`."""
        if self.trace is None:
            raise InputError(f"the attempt was not run, so it has no trace. {self.reason}")
        explorer = explore(self.trace)
        explorer.step = explorer.step if self.step is None else self.step
        return explorer

    def format_lines(self) -> list[str]:
        heading = "✓ Right" if self.passed else "● Recorded" if self.pending else "✗ Not yet"
        lines = [f"{heading}. {self.reason}".strip()]
        if self.trace is not None and self.step is not None:
            sentence = self.trace.explain(self.step)
            suffix = "." if sentence in self.reason else f": {sentence}"
            lines.append(f"Look at step {self.step}{suffix}")
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.format_lines())

    def _repr_html_(self) -> str:
        color = "success" if self.passed else "brand" if self.pending else "warn"
        return render_box(map(render_paragraph, self.format_lines()), color)


class Grades(dict[str, Verdict]):
    """The verdict on each file, by its path relative to the graded directory."""

    def __repr__(self) -> str:
        lines = [f"✓ {name}" if v else f"✗ {name}: {v.reason}" for name, v in self.items()]
        passed_count = sum(map(bool, self.values()))
        return "\n".join([*lines, f"{format_count(len(self), 'file')}: {passed_count} passed."])
