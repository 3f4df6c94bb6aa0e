"""Maps the steps of a legacy log's run to its run lines."""

from array import array
from bisect import bisect_right

from pmkit.trace.recorder import Recorder, Visit


class LineIndex:
    """Each mark applies from its step to the next mark. Run lines are counted from 0."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.repeated_count = recorder, 0
        self.steps, self.indices = array("q"), array("q")
        self.originals: dict[int, range] = {}  # For a mark of a repeat, the steps that it repeats.

    @property
    def step(self) -> int:
        return self.recorder.step_count + self.repeated_count

    def mark_line(self, index: int) -> None:
        self.steps.append(self.recorder.step_count + self.repeated_count)
        self.indices.append(index)

    def mark_repeat(self, original_step: int, index_offset: int, visits: list[Visit]) -> None:
        if step_count := sum(len(visit.events) for visit in visits):
            self.originals[len(self.steps)] = range(original_step, original_step + step_count)
            self.mark_line(index_offset)
            self.repeated_count += step_count

    def find_index(self, step: int) -> int | None:
        if (mark := bisect_right(self.steps, step) - 1) < 0:
            return None
        if mark not in self.originals:
            return self.indices[mark]
        original = self.originals[mark]  # A step after the repeat gets the line of its last step.
        index = self.find_index(original[min(step - self.steps[mark], len(original) - 1)])
        return (index or 0) + self.indices[mark]
