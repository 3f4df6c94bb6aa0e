"""What a student can be asked to predict. Each answer is computed from the trace."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple, Self

from pmkit import Cause, Event, InputError, Kind, Trace
from pmkit.errors import MAX_DIGITS, make_name_error
from pmkit.exercises.goals import find_requests, is_caused_by, iter_run_events
from pmkit.exercises.verdict import Objection
from pmkit.explain.faults import find_faults
from pmkit.model.standard import PROXIES
from pmkit.model.validators import validate_count, validate_list, validate_name, validate_names


class Control(NamedTuple):
    """The input for an answer: a `number`, or `one`, a `set` or a `list` of `options`."""

    kind: str
    options: Sequence[str] = ()


@dataclass(frozen=True)
class Question(ABC):
    text: str

    @abstractmethod
    def freeze_answer(self, trace: Trace) -> Self:
        """Return a copy that no longer calls `pick` or `decide`, whose globals can change."""

    @abstractmethod
    def describe_control(self, trace: Trace) -> Control: ...

    @property
    @abstractmethod
    def answer_format(self) -> str: ...

    @abstractmethod
    def compute_answer(self, trace: Trace) -> object: ...

    @abstractmethod
    def check_answer(self, trace: Trace, answer: object) -> Objection | None:
        """Raise InputError if `answer` is malformed."""


@dataclass(frozen=True)
class EventQuestion(Question):
    """A question about the events that `pick` accepts, in the run or else in the `scheduling`."""

    pick: Callable[[Event], object]
    scheduling: bool = False
    frozen_steps: list[int] | None = None

    def freeze_answer(self, trace: Trace) -> Self:
        return replace(self, frozen_steps=self.find_steps(trace))

    def find_steps(self, trace: Trace) -> list[int]:
        if self.frozen_steps is not None:
            return self.frozen_steps
        events = enumerate(trace[: trace.start]) if self.scheduling else iter_run_events(trace)
        return [step for step, event in events if self.pick(event)]


class HowMany(EventQuestion):
    answer_format = "a number"

    def describe_control(self, trace: Trace) -> Control:
        return Control("number")

    def compute_answer(self, trace: Trace) -> int:
        return len(self.find_steps(trace))

    def check_answer(self, trace: Trace, answer: object) -> Objection | None:
        if isinstance(answer, str) and answer.isdecimal() and len(answer) < MAX_DIGITS:
            answer = int(answer)
        steps, count = self.find_steps(trace), validate_count(answer)
        if count < len(steps):
            return Objection(f"It is more than {count}.", steps[count])
        reason = f"It is fewer than {count}." + " The step below is the last that counts." * bool(
            steps
        )
        return Objection(reason, max(steps, default=None)) if count > len(steps) else None


class Which(EventQuestion):
    """The answer is the keys of the events' subjects, in any order."""

    answer_format = 'a list of names, such as `["a", "b"]`'

    def describe_control(self, trace: Trace) -> Control:
        """Offer the analyses except proxies, and every pass if the answer has anything else."""
        keys, answer = {*trace.results} - {*PROXIES}, {*self.compute_answer(trace)}
        if not answer <= keys or not keys:
            keys |= answer | {decl.key for decl in trace.pipeline.added}
        return Control("set", sorted(keys))

    def compute_answer(self, trace: Trace) -> list[str]:
        return sorted({trace[step].subject.key for step in self.find_steps(trace)})

    def check_answer(self, trace: Trace, answer: object) -> Objection | None:
        names = validate_names(sorted(answer, key=str) if isinstance(answer, set) else answer)
        keys, steps = {trace.pipeline[name].key for name in names}, self.find_steps(trace)
        for key in sorted(keys - {*self.compute_answer(trace)}):
            # Show the nearest step at which the same kind of event does happen to `key`.
            pairs = {(trace[step].kind, key) for step in steps}
            others = [s for s, e in iter_run_events(trace) if (e.kind, e.subject.key) in pairs]
            nearest = min(others, key=lambda other: abs(other - steps[0]), default=None)
            return Objection(f"`{key}` is not among them.", nearest or min(steps, default=None))
        missing = [step for step in steps if trace[step].subject.key not in keys]
        return Objection("At least one is missing.", missing[0]) if missing else None


class InWhatOrder(EventQuestion):
    """The answer lists each event as its subject's key and its unit's name."""

    answer_format = 'a list of runs, each a pass and what it runs on, such as `["a f", "b g"]`'

    def describe_control(self, trace: Trace) -> Control:
        return Control("list", sorted({*self.compute_answer(trace)}))

    def compute_answer(self, trace: Trace) -> list[str]:
        return [f"{trace[s].subject.key} {trace[s].unit.name}" for s in self.find_steps(trace)]

    def check_answer(self, trace: Trace, answer: object) -> Objection | None:
        items = [" ".join(validate_name(item).split()) for item in validate_list(answer)]
        rows = zip_longest(items, self.compute_answer(trace), steps := self.find_steps(trace))
        for number, (item, expected, step) in enumerate(rows, 1):
            if expected is None:
                return Objection(f"The right list ends before `{item}`.", max(steps, default=None))
            if item != expected:
                reason = f"Item {number} is not `{item}`." if item else "The right list is longer."
                return Objection(reason, step)
        return None


@dataclass(frozen=True)
class OneOf(Question):
    """`decide` returns the correct option, and the step that shows it."""

    options: Sequence[str]
    decide: Callable[[Trace], tuple[str, int | None]]

    def freeze_answer(self, trace: Trace) -> Self:
        decision = self.decide(trace)
        return replace(self, decide=lambda _: decision)

    def describe_control(self, trace: Trace) -> Control:
        return Control("one", [*self.options])

    @property
    def answer_format(self) -> str:
        *others, last = (f'`"{option}"`' for option in self.options)
        return f"{', '.join(others)} or {last}" if others else last

    def compute_answer(self, trace: Trace) -> str:
        return self.decide(trace)[0]

    def check_answer(self, trace: Trace, answer: object) -> Objection | None:
        option = str(answer) if isinstance(answer, int) else validate_name(answer)
        if option not in self.options:
            raise make_name_error("option", option, self.options)
        expected, step = self.decide(trace)
        return None if option == expected else Objection(f'It is not `"{option}"`.', step)


def times_built(key: str) -> HowMany:
    class BuildCount(HowMany):
        def find_steps(self, trace: Trace) -> list[int]:
            return trace.find_builds(key)

    return BuildCount(f"How many times is `{key}` computed?", bool)


def _select_events(kind: Kind, key: str) -> Callable[[Event], bool]:
    return lambda e: e.kind is kind and e.subject.decl.analysis and is_caused_by(e, key)


def freed_after(key: str) -> Which:
    return Which(f"Which analyses are freed right after `{key}`?", _select_events(Kind.FREE, key))


def invalidated_by(key: str) -> Which:
    text = f"Which analyses does `{key}` invalidate as it runs?"
    return Which(text, _select_events(Kind.INVALIDATE, key))


def handed(user: str, key: str, *options: str) -> OneOf:
    """Ask for the result of the last request by `user` for the analysis or group `key`."""

    def find_result(trace: Trace) -> tuple[str, int]:
        if not (requests := find_requests(trace, user, key)):
            raise InputError(f"{user!r} never requests {key!r}")
        step, result = requests.popitem()
        return result or "null", step

    text = f"What does `{user}` get, the last time that it requests `{key}`?"
    return OneOf(text, (*(options or [key]), "null"), find_result)


def ending() -> OneOf:
    def classify_run(trace: Trace) -> tuple[str, int]:
        if trace.stopped:
            return "hangs" if trace[-1].cause is Cause.NEVER_ENDS else "crashes", len(trace) - 1
        steps = [fault.step for fault in find_faults(trace) if fault.severity == "error"]
        return ("reads a bad result", steps[0] or 0) if steps else ("runs well", len(trace) - 1)

    options = "runs well", "reads a bad result", "crashes", "hangs"
    return OneOf("What does LLVM do with this pipeline?", options, classify_run)
