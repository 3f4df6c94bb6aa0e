"""Groups the records of a recording by run, and tallies what a pass did to the code."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pmkit.model.catalog import COMPARED_ANALYSES, Measurement
from pmkit.model.passes import MACHINE
from pmkit.readers.recording import format as recorded
from pmkit.readers.recording.format import BREAK_FLAGS, PreservedSet, Recording


@dataclass
class Run:
    """One run of a pass. Passes and units are indices into the tables of its recording."""

    subject: int
    unit: int
    flags: int = 0
    returned: PreservedSet = field(default_factory=PreservedSet)
    requests: dict[int, set[int]] = field(default_factory=dict)
    """The units on which it requested each analysis, in the order of the first requests."""
    changes: dict[int, int] = field(default_factory=dict)
    """The flags of each unit that it changed."""
    verified: dict[int, int] = field(default_factory=dict)
    """The break flags of the results on each unit that were still correct after it."""
    invalidated: set[int] = field(default_factory=set)
    """The analyses of which it invalidated a result."""
    has_inner_runs: bool = False


def iter_runs(recording: Recording) -> Iterator[Run]:
    """Yield each finished run of a pass, an adaptor or an analysis."""
    stack, passes, sets = [Run(0, 0)], recording.passes, recording.preserved_sets
    for opcode, flags, subject, unit, detail, _ in recording.iter_records():
        run = stack[-1]
        match opcode:
            case recorded.BEGIN:
                run.has_inner_runs = True
                stack.append(Run(subject, unit))
            case recorded.COMPUTE:
                run.requests.setdefault(subject, set()).add(unit)
                stack.append(Run(subject, unit))
            case recorded.HITS:
                for analysis, _ in recording.hit_sets[detail]:
                    run.requests.setdefault(analysis, set()).add(unit)
            case recorded.CHANGE if subject == run.subject:
                run.changes[unit] = flags
            case recorded.VERIFY if flags & recorded.EQUAL:
                run.verified[unit] = run.verified.get(unit, 0) | passes[subject].break_flag
            case recorded.INVALIDATE:
                run.invalidated.add(subject)
            case recorded.END:
                run.flags, run.returned = flags, sets[detail]
                yield stack.pop()
            case recorded.COMPUTED:
                yield stack.pop()


@dataclass
class ChangeTally:
    """What the runs of one pass did to the code. Both managers record this."""

    runs: int = 0
    changes: int = 0
    cfg_changes: int = 0
    broken_flags: int = 0
    updated_flags: int = 0

    def add_run(self, run: Run, recording: Recording) -> None:
        is_machine = recording.passes[run.subject].kind == MACHINE
        self.runs += 1
        self.changes += bool(run.flags & recorded.IR_CHANGED)
        self.cfg_changes += bool(run.flags & recorded.CFG_CHANGED)
        # The update of a preserved result is visible only if that result is cached.
        claimed = sum(
            BREAK_FLAGS[name]
            for name, keys in COMPARED_ANALYSES.items()
            if any(key in run.returned.analyses for key in (keys[1:] if is_machine else keys[:1]))
        )
        for unit, flags in run.changes.items():
            self.broken_flags |= flags & ~run.verified.get(unit, 0) & ~claimed
            self.updated_flags |= flags & run.verified.get(unit, 0)

    @property
    def measurement(self) -> Measurement:
        broken = [key for key, flag in BREAK_FLAGS.items() if flag & self.broken_flags]
        updated = [k for k, f in BREAK_FLAGS.items() if f & self.updated_flags & ~self.broken_flags]
        return Measurement(self.runs, self.changes, self.cfg_changes, broken, updated)
