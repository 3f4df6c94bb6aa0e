"""The adaptors and declarations of a recording of the new pass manager."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import count
from typing import Any

from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import (
    ALL_ANALYSES,
    CFG_ANALYSES,
    Preservation,
    PreservedAnalyses,
    get_set_id,
)
from pmkit.model.standard import INNER_PROXY, PROXIES, STANDARD
from pmkit.readers.logs.new.behaviour import normalize_class_name
from pmkit.readers.logs.new.tree import declare_adaptor
from pmkit.readers.recording.format import COMPUTE, END, HITS, PreservedSet, RecordedPass
from pmkit.readers.recording.records import DETAIL, SUBJECT, Records
from pmkit.readers.recording.structure import Structure
from pmkit.trace.schedule import Node, Schedule

_STANDARD_BY_NAME = {(decl.name, decl.kind): decl for decl in STANDARD.values()}
_ADAPTOR = re.compile(r"(?:llvm::)?\w+?To(\w+)PassAdaptor")
_INNER_KINDS = {
    "PostOrderCGSCC": "cgscc",
    "Function": "function",
    "Loop": "loop",
    "MachineFunction": MACHINE,
}


class NewStructure(Structure):
    def __init__(self, records: Records) -> None:
        super().__init__(records)
        self.result_rows = {i: row for i, row in enumerate(self.rows) if row.role == "analysis"}
        self.analyses: dict[str, Pass] = {}
        self.keys: dict[str, list[str]] = defaultdict(list)
        """The pipeline's keys for each key of the recording, which several kinds can share."""
        self.parent_rows = {row.parent for row in self.rows}
        self.ancestors: list[frozenset[int]] = [frozenset()]
        self.eager_adaptors: dict[int, Node] = {}
        """For each row that an adaptor with eager invalidation runs directly, that adaptor."""
        self.hidden_rows: set[int] = {0}
        self.schedule = Schedule(Node(0, declare_adaptor("", "module"), "module"))
        self.nodes: list[Node] = [self.schedule.root]
        for index, row in enumerate(self.rows[1:], 1):
            self.ancestors.append(self.ancestors[row.parent] | {row.parent})
            self.nodes.append(self.create_node(index, row))
        self.check_preserved = cache(self._check_preserved)

    def create_node(self, index: int, row: RecordedPass) -> Node:
        if row.role == "analysis":
            return Node(index, self.declare_analysis(row))
        parent = self.nodes[row.parent]
        if parent.decl.argument.startswith("function<") and row.parent not in self.hidden_rows:
            self.eager_adaptors[index] = parent
        if row.role == "manager" and "PassManager" in row.name:
            self.hidden_rows.add(index)
            return parent
        # The passes of a wrapper, such as devirt<N>, follow it in the same adaptor.
        manager = parent if parent.manages else parent.parent or self.schedule.root
        if match := _ADAPTOR.fullmatch(row.name):
            kind = _INNER_KINDS[match[1]]
            suffix = "<eager-inv>" * ("eager-inv" in row.parameters)
            argument = "loop-mssa" if row.key == "loop-mssa" else kind + suffix
            decl = declare_adaptor(manager.manages, kind).replace(argument=argument, name=row.name)
            node = Node(index, decl, kind)
        else:
            is_taken = row.key in STANDARD or any(r.key == row.key for r in self.analysis_rows)
            node = Node(index, Pass(row.key + " pass" * is_taken, name=row.name, kind=row.kind))
            if (manager.manages, row.kind) == ("loop", "function"):  # LoopSimplify or LCSSA.
                node.required_by = manager
        manager.add_child(node)
        return node

    @cached_property
    def analysis_rows(self) -> list[RecordedPass]:
        return [self.rows[index] for index in self.result_rows]

    def declare_analysis(self, row: RecordedPass) -> Pass:
        if not (decl := _STANDARD_BY_NAME.get((normalize_class_name(row.name), row.kind))):
            is_taken = row.key in STANDARD or row.key in self.analyses
            key = f"{row.key} on {row.kind}" if is_taken else row.key
            rule = {"cfg_only": bool(row.cfg_only and not row.stateless)}
            rule["stateless"] = bool(row.stateless)
            decl = Pass(key, name=row.name, kind=row.kind, analysis=True, **rule)
        self.analyses[decl.key] = decl
        self.keys[row.key].append(decl.key)
        return decl

    @cached_property
    def proxies(self) -> dict[str, Node]:
        """The proxy that owns the results on each kind of unit."""
        by_key = {self.nodes[row].key: self.nodes[row] for row in self.result_rows}
        pairs = (pair for pair in INNER_PROXY.items() if pair[0] != ("cgscc", "function"))
        return {inner: by_key[key] for (_, inner), key in pairs if key in by_key}

    @cached_property
    def preserved(self) -> list[PreservedAnalyses]:
        def convert_set(returned: PreservedSet) -> PreservedAnalyses:
            ids: list[Any] = [key for name in returned.analyses for key in self.keys[name]]
            ids += [ALL_ANALYSES] * returned.all + [CFG_ANALYSES] * returned.cfg
            abandoned = frozenset(key for name in returned.abandoned for key in self.keys[name])
            return PreservedAnalyses(
                frozenset([*ids, *map(get_set_id, returned.levels)]), abandoned
            )

        return [*map(convert_set, self.recording.preserved_sets)]

    def _check_preserved(self, row: int, returned: int) -> Preservation:
        """Apply entry `returned` of `preserved_sets` to the analysis `row` alone."""
        return self.preserved[returned].check_analysis(self.nodes[row].decl, self.rows[row].kind)

    def build_pipeline(self) -> Pipeline:
        """A pass requires what any of its runs requested, and preserves what all preserved."""
        requested, returned = self.collect_requests(), defaultdict[int, list[int]](list)
        for row, detail in dict.fromkeys(self.records.select_fields(END, SUBJECT, DETAIL)):
            returned[row] += [detail] * bool(detail)
        passes: dict[str, Any] = {}
        for row in self.result_rows:
            if (node := self.nodes[row]).key not in STANDARD:
                keys = (key for name in self.rows[row].dependencies for key in self.keys[name])
                transitive = [key for key in keys if self.analyses[key].kind == node.decl.kind]
                node.decl = node.decl.replace(requires=requested[row], transitive=transitive)
                passes[node.key] = node.decl
        entries, entry_indices = [], count()
        for node, path in _iter_passes(self.schedule.root, []):
            passes.setdefault(node.key, node.decl)
            usage = self.describe_preserved(returned[node.id])
            node.decl = node.decl.replace(requires=requested[node.id], adaptors=path, **usage)
            node.entry = next(entry_indices)
            identity = {"pass": node.key, "name": node.name, "kind": node.decl.kind}
            entries.append({**identity, **node.decl.non_default_fields})
        for node in self.schedule.root.walk():
            if node.required_by:
                passes.setdefault(node.key, node.decl)
        return Pipeline(entries, passes, self.list_functions() or None, rules={"manager": "new"})

    def collect_requests(self) -> dict[int, list[str]]:
        """Return the analyses of its own kind that each row has requested."""
        pairs = dict.fromkeys(self.records.select_fields(COMPUTE, DETAIL, SUBJECT))
        for row, hits in dict.fromkeys(self.records.select_fields(HITS, SUBJECT, DETAIL)):
            pairs |= dict.fromkeys((row, other) for other, _ in self.recording.hit_sets[hits])
        requested = defaultdict(list)
        for row, other in pairs:
            key = self.nodes[other].key
            if self.rows[other].kind == self.rows[row].kind and key not in PROXIES and row != other:
                requested[row].append(key)
        return requested

    def describe_preserved(self, returned: list[int]) -> dict[str, object]:
        """Return the fields of a pass that has returned these entries of `preserved_sets`."""
        sets = [self.preserved[index] for index in returned]
        changes = any(ALL_ANALYSES not in each.preserved_ids for each in sets)
        cfg = changes and all(CFG_ANALYSES in each.preserved_ids for each in sets)
        decls = (self.nodes[row].decl for row in self.result_rows)
        kept = [
            decl.key
            for decl in decls
            if changes and not (cfg and decl.cfg_only)
            if all(each.check_analysis(decl, decl.kind).is_declared for each in sets)
        ]
        abandoned = sorted({key for each in sets for key in each.abandoned})
        return {"changes": changes, "preserves_cfg": cfg, "preserves": kept, "abandons": abandoned}


def _iter_passes(adaptor: Node, path: list[str]) -> Iterator[tuple[Node, list[str]]]:
    """Yield each pass that the pipeline adds, with its `adaptors` field."""
    for node in adaptor.children:
        if node.manages:
            passes = [*_iter_passes(node, [*path, f"+{node.decl.argument}"])]
        else:
            passes = [] if node.required_by else [(node, path)]
        yield from passes
        path = [name.removeprefix("+") for name in path] if passes else path
