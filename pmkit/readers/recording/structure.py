"""What the rest of the reader needs to know of a recording's passes, under either manager."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType

from pmkit.model.pipeline import Pipeline
from pmkit.readers.recording.format import BEGIN
from pmkit.readers.recording.records import UNIT, Records
from pmkit.trace.recorder import Visit
from pmkit.trace.schedule import Node, Schedule


class Structure(ABC):
    nodes: Sequence[Node]
    """By row. A manager that only runs the passes of an adaptor has the adaptor's node."""
    schedule: Schedule
    scheduling: Sequence[Visit] = ()
    """The events of the legacy manager's scheduler."""
    result_rows: Collection[int]
    """The analyses, and the passes that others require."""
    hidden_rows: Collection[int] = ()
    """The rows that have no events of their own."""
    on_the_fly_users: Mapping[Node, Node] = MappingProxyType({})
    """For each instance in an on-the-fly manager, the module pass that owns that manager."""

    def __init__(self, records: Records) -> None:
        self.records, self.recording = records, records.recording
        self.rows = self.recording.passes

    @abstractmethod
    def build_pipeline(self) -> Pipeline:
        """Return a pipeline with the recorded passes and functions."""

    def list_functions(self) -> dict[str, dict[str, list[str]]]:
        """Return each function that a pass ran on, with its loops, as a pipeline declares it."""
        functions: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"loops": []})
        visited = dict.fromkeys(self.records.select_fields(BEGIN, UNIT))
        for unit in dict.fromkeys(self.records.units[index] for (index,) in visited):
            if unit.function:
                functions[unit.function]["loops"] += [unit.name] * (unit.kind == "loop")
        return functions
