"""The schedule of a recording of the legacy manager.

The recording has LLVM's own declarations, so the engine's scheduler gives the reason for each row.
"""

from collections import defaultdict, deque
from contextlib import suppress
from itertools import count, pairwise
from typing import Any

from pmkit.bundled.recording import filter_references
from pmkit.engines.legacy.scheduler import Scheduler
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.readers.recording.format import END, RecordedPass
from pmkit.readers.recording.records import DETAIL, SUBJECT, Records
from pmkit.readers.recording.structure import Structure
from pmkit.trace.recorder import FatalFault, Recorder
from pmkit.trace.schedule import Node


class LegacyStructure(Structure):
    def __init__(self, records: Records) -> None:
        super().__init__(records)
        self.declared = self.declare_passes()
        """The pipeline, without the recorded functions."""
        scheduler = Scheduler(self.declared, recorder := Recorder())
        with suppress(FatalFault):
            scheduler.schedule_entries()
        recorder.end_visit()
        self.schedule, self.scheduling = scheduler.schedule, recorder.visits
        self.on_the_fly_users = {
            node: user
            for user in self.schedule.root.children
            for node in (user.on_the_fly.walk() if user.on_the_fly else ())
        }
        self.nodes = self.match_nodes(scheduler.ids)
        required = {key for row in self.rows for key in (*row.requires, *row.uses)}
        self.result_rows = {
            index
            for index, node in enumerate(self.nodes)
            if node.decl.analysis or node.key in required
        }
        self.hidden_rows = {0}

    def declare_passes(self) -> Pipeline:
        keys = {row.key for row in self.rows if row.role != "manager"}
        ends = set(self.records.select_fields(END, SUBJECT, DETAIL))
        changing_rows = {row for row, returned in ends if returned}
        passes: dict[str, dict[str, Any]] = {}
        entries, implied_rows = [], self.find_implied_rows()
        for index, row in enumerate(self.rows):
            if row.role != "manager":
                fields = filter_references(self.list_fields(row, index in changing_rows), keys)
                base = passes.setdefault(row.key, fields)
                overrides = {name: value for name, value in fields.items() if value != base[name]}
                entries += [{"pass": row.key, **overrides}] * (index not in implied_rows)
        release = int(self.recording.header.llvm.partition(".")[0])
        return Pipeline(entries, passes, llvm=release)

    def find_implied_rows(self) -> set[int]:
        """Return the rows that the scheduler created, directly before the pass that needs them.

        The on-the-fly managers precede the last group of immutable passes, the pipeline's own.
        """
        pairs = enumerate(pairwise(row.kind == "immutable" for row in self.rows), 1)
        own_start = max((index for index, pair in pairs if pair == (False, True)), default=0)
        implied, required = set(range(own_start)), set[str]()
        for index, row in reversed([*enumerate(self.rows)]):
            if row.role != "manager" and row.kind != "immutable":
                if row.key in required:
                    implied.add(index)
                else:
                    required.clear()
                required.update(row.requires)
        return implied

    def list_fields(self, row: RecordedPass, changes: bool) -> dict[str, Any]:
        preserved = self.recording.preserved_sets[row.preserved or 0]
        cfg_keys = {other.key for other in self.rows if other.cfg_only and preserved.cfg}
        return {
            "name": row.name,
            "kind": "function" if row.kind == MACHINE else row.kind,
            "machine": row.kind == MACHINE,
            "analysis": row.role == "analysis",
            "cfg_only": bool(row.cfg_only),
            "requires": [*dict.fromkeys(row.requires)],
            "transitive": [*dict.fromkeys(row.transitive)],
            "uses": [*dict.fromkeys(row.uses)],
            "preserves": [key for key in dict.fromkeys(preserved.analyses) if key not in cfg_keys],
            "preserves_all": preserved.all,
            "preserves_cfg": preserved.cfg,
            "changes": changes,
        }

    def match_nodes(self, ids: count[int]) -> list[Node]:
        """The n-th row of a pass is its n-th instance in the schedule."""
        instances: dict[str, deque[Node]] = defaultdict(deque)
        for node in dict.fromkeys(
            [self.schedule.root, *self.on_the_fly_users, *self.schedule.walk()]
        ):
            instances["" if node.manages else node.key].append(node)
        nodes: list[Node] = []
        for row in self.rows:
            if remaining := instances["" if row.role == "manager" else row.key]:
                nodes.append(remaining.popleft())
            else:
                decl = self.declared.passes.get(row.key) or Pass(row.key, name=row.name)
                nodes.append(Node(next(ids), decl, row.kind * (row.role == "manager")))
        return nodes

    def build_pipeline(self) -> Pipeline:
        return self.declared.replace(functions=self.list_functions() or {"f": {}})
