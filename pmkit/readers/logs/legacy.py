"""Reads the output of -debug-pass into a trace."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from pmkit.formats.debug_pass import format_arguments
from pmkit.formats.rendering import Template
from pmkit.model.pipeline import Pipeline
from pmkit.readers.logs import catalog
from pmkit.readers.logs.deduction import Deductions
from pmkit.readers.logs.events import EventBuilder
from pmkit.readers.logs.executions import CallTree, Execution, LoggedRun
from pmkit.readers.logs.line_index import LineIndex
from pmkit.readers.logs.lines import USAGE_KINDS, Line, LineKind, Record, escape_name
from pmkit.readers.logs.pipeline_inference import infer_pipeline
from pmkit.readers.logs.scheduling import InferredSchedule
from pmkit.readers.logs.separation import (
    SeparatedRun,
    is_interleaved,
    reject_interleaved_dumps,
    separate_runs,
)
from pmkit.readers.logs.stream import Block, Section, get_distinct_records
from pmkit.readers.logs.structure import Structure, StructureNode, parse_structure
from pmkit.readers.logs.trace import LoggedPipeline, LogTrace
from pmkit.trace.events import Kind
from pmkit.trace.schedule import Node


class _Part(NamedTuple):
    """The sections of one pipeline. LLVM dumps each on-the-fly manager as a section of its own."""

    prelude: list[Line]
    dumps: list[Structure]
    blocks: list[Block]
    notes: list[str]
    section_index: int
    line_numbers: Sequence[int]  # Of the run lines.


class LegacyTrace(LogTrace):
    line_index: LineIndex
    line_numbers: Sequence[int]
    entry_numbers: Mapping[Node, int]

    def get_line_number(self, step: int) -> int | None:
        """A scheduling step has the structure line of the pass that causes it, or its subject."""
        if (index := self.line_index.find_index(step := range(len(self))[step])) is not None:
            return self.line_numbers[index]
        event = self[step]
        is_effect = event.kind in (Kind.INVALIDATE, Kind.SHARE, Kind.CLOSE)
        return self.entry_numbers.get(event.by if event.by and is_effect else event.subject)


def list_pipelines(sections: list[Section], line_numbers: Sequence[int]) -> list[LoggedPipeline]:
    heads = [r.head for r in get_distinct_records(chain(*(s.blocks for s in sections))) if r.head]
    unit_kinds = {head.name: head.operand for head in heads if head.kind is LineKind.EXECUTING}
    reject_interleaved_dumps(sections)
    if is_interleaved(sections):
        parts = _match_runs(*separate_runs(sections, line_numbers), unit_kinds)
    else:
        parts = _group_sections(sections, unit_kinds, line_numbers)
    pipelines: list[LoggedPipeline] = []
    for index, part in enumerate(parts):
        run, root = LoggedRun(part.dumps[0], part.blocks), part.dumps[0].root
        count = sum(not node.manages for node in root.walk())
        summary = f"{count} passes in a {root.manages} manager"
        build_trace = partial(_build_trace, run, parts, index)
        pipelines.append(LoggedPipeline(count, summary, build_trace, partial(_iter_log, run, part)))
    has_pass = any(part.dumps[0].root.children or part.dumps[0].immutables for part in parts)
    return pipelines if has_pass else []


def _group_sections(
    sections: list[Section], unit_kinds: Mapping[str, str], line_numbers: Sequence[int]
) -> list[_Part]:
    parts: list[_Part] = []
    for index, section in enumerate(sections):
        structure = parse_structure(section.header, unit_kinds)
        _assign_line_numbers(structure, section.entry_numbers)
        if parts and not parts[-1].blocks and parts[-1].dumps[0].attach_on_the_fly(structure):
            parts[-1].dumps.append(structure)
            parts[-1].blocks.extend(section.blocks)
        else:
            parts.append(
                _Part(section.prelude, [structure], section.blocks, [], index, line_numbers)
            )
    return parts


def _assign_line_numbers(structure: Structure, numbers: list[int]) -> None:
    """The passes are in the order of the lines, which also include managers."""
    entries = [line.name for line in structure.lines if line.kind is LineKind.ENTRY]
    pairs = iter(zip(entries, numbers, strict=True))
    for node in structure.list_passes():
        node.line_number = next((n for name, n in pairs if escape_name(name) == node.name), None)


def _match_runs(
    dumps: list[Section], runs: list[SeparatedRun], unit_kinds: Mapping[str, str]
) -> list[_Part]:
    """Give each run the smallest of the earlier structures that lack the fewest of its passes."""
    parts = _group_sections(dumps, unit_kinds, ())

    def measure_mismatch(blocks: list[Block], part: _Part) -> tuple[int, int]:
        structure = parse_structure(dumps[part.section_index].header, unit_kinds)
        return LoggedRun(structure, blocks).added_node_count, len(structure.lines)

    for blocks, dump_count, notes, line_numbers in runs:
        unclaimed = [part for part in parts if not part.blocks and part.section_index < dump_count]
        if not unclaimed:
            parts.append(part := _Part([], [Structure()], [], [], len(dumps), ()))
        else:
            distinct = {tuple(dumps[p.section_index].header): p for p in reversed(unclaimed)}
            part = min(distinct.values(), key=partial(measure_mismatch, blocks))
        index = next(index for index, other in enumerate(parts) if other is part)
        parts[index] = part._replace(blocks=blocks, notes=notes, line_numbers=line_numbers)
    return parts


def _build_trace(run: LoggedRun, parts: list[_Part], index: int) -> LogTrace:
    if not (structure := run.structure).immutables:
        _infer_immutables(structure)
    # Details prints the scheduling of every pipeline before the first of them runs.
    names = {escape_name(line.name) for part in parts[: index + 1] for line in part.prelude}
    has_scheduling = parts[0].prelude and any(node.name in names for node in structure.walk())
    inference = infer_pipeline(structure, names if has_scheduling and structure.has_root else None)
    prelude = next((part.prelude for part in parts[index::-1] if part.prelude), [])
    facts = Deductions(structure, prelude, _is_complete(run))
    builder = EventBuilder(run, inferred := InferredSchedule(structure, inference, facts))
    trace = LegacyTrace(_add_program(builder), inferred.schedule, builder.recorder.visits)
    trace.line_index, trace.line_numbers = builder.line_index, parts[index].line_numbers
    trace.entry_numbers = {n: s.line_number for s, n in inferred.nodes.items() if s.line_number}
    trace.notes = [*_iter_notes(run, parts[index], inferred), *inference.notes]
    return trace


def _is_complete(run: LoggedRun) -> bool:
    """Return whether the run or Pass Arguments confirms that the structure omits no line."""
    structure, passes = run.structure, catalog.get_passes()
    if not structure.has_root or structure.is_misindented or run.added_node_count:
        return False
    decls = (passes.get(node.name) for node in structure.list_passes(on_the_fly=False))
    registered_count = sum(not decl or decl.registered for decl in decls)
    return bool(run.blocks) or 0 < len(structure.arguments or ()) <= registered_count


def _infer_immutables(structure: Structure) -> None:
    """An excerpt names its immutable passes only where they are required or freed."""
    nodes = [*structure.walk()]
    required = (node.usage.get(LineKind.REQUIRED, "").split(", ") for node in nodes if node.usage)
    present = {node.name for node in nodes}
    for name in dict.fromkeys(chain(*(node.freed_names for node in nodes), *required)):
        decl = catalog.get_passes().get(name)
        if decl and decl.kind == "immutable" and name not in present:
            structure.immutables.append(StructureNode(name))


def _iter_notes(run: LoggedRun, part: _Part, inferred: InferredSchedule) -> Iterator[str]:
    """Describe what the log lacks, and fill in an empty Pass Arguments line from the bundle."""
    structure, names = run.structure, {node.name for node in run.structure.list_passes()}
    is_bundled = names and names <= catalog.get_passes().keys()
    lacks_arguments = structure.has_root and len(part.dumps) == 1 and structure.arguments == []
    yield from part.notes
    if lacks_arguments and inferred.inference.trace and is_bundled:
        arguments = format_arguments(inferred.schedule).partition(":")[2]
        structure.lines[0] = structure.lines[0]._replace(name=arguments)
        yield "Pass Arguments is empty: its flags are inferred from the pass names."
    if any(dump.is_misindented for dump in part.dumps):
        yield "The indentation is not LLVM's: nesting is inferred from the passes' kinds."
    if run.added_node_count or not structure.has_root:
        source = "the order of the run" if run.blocks else "the remaining lines"
        yield f"The log lacks some of its structure, which is inferred from {source}."
    if not run.blocks:
        yield "The log has no run, so the trace contains only the scheduling."


def _add_program(builder: EventBuilder) -> Pipeline:
    """Return the inferred pipeline with the log's functions and each pass's `changes`."""
    nodes, pipeline = builder.inferred.nodes, builder.inferred.inference.pipeline
    if not builder.loops:
        return pipeline.replace(functions={"f": {}})
    by_key: dict[str, list[StructureNode]] = defaultdict(list)
    for logged, node in nodes.items():
        if not logged.manages and (logged.changed_units or logged.has_unchanged_unit):
            by_key[node.key].append(logged)
    entries: list[Any] = list(pipeline.entries)
    passes = dict(pipeline.passes)
    for key, instances in by_key.items():
        default = _infer_changes([n for n in instances if nodes[n].entry is None] or instances[:1])
        passes[key] = pipeline.declared[key].replace(changes=default)
        for logged in instances:
            if (index := nodes[logged].entry) is not None:
                overrides = dict(entries[index].overrides, changes=_infer_changes([logged]))
                if overrides["changes"] == default:
                    del overrides["changes"]
                entries[index] = {"pass": key, **overrides}
    functions = {name: {"loops": [*reversed(loops)]} for name, loops in builder.loops.items()}
    return pipeline.replace(pipeline=entries, passes=passes, functions=functions)


def _infer_changes(nodes: list[StructureNode]) -> bool | list[str]:
    changed = [*dict.fromkeys(escape_name(name) for node in nodes for name in node.changed_units)]
    is_partial = any(node.has_unchanged_unit for node in nodes) and nodes[0].kind != "cgscc"
    return changed if changed and is_partial else bool(changed)


def _iter_log(run: LoggedRun, part: _Part, level: int) -> Iterator[str]:
    def format_record(record: Record, owner: Execution | None, unit_name: str) -> Iterator[str]:
        """Restore damaged indentation from the depth of `owner`."""
        depth = owner.node.depth if owner else 0
        for line in filter(None, [record.head, *record.tail]):
            is_damaged = line.indent < 3 or not line.indent % 2
            if depth and (is_damaged or (run.structure.has_root and line is record.head)):
                line = line._replace(indent=2 * depth + (3 if line.kind in USAGE_KINDS else 1))
            if line.level <= level:
                # NUL is reserved for placeholders, so format with a newline, which no name has.
                yield line.format_text("\n").replace("\0", "").replace("'\n'", f"'{unit_name}'")

    header = chain(part.prelude, *(dump.lines for dump in part.dumps))
    yield from (line.format_text() for line in header if line.level <= level)
    templates: dict[CallTree, Template] = {}
    outer_owners = iter(run.outer.owners)
    for block in run.blocks if level > 1 else ():
        if not block.is_in_function:
            yield "".join(format_record(block.records[0], next(outer_owners), block.unit_names[0]))
            continue
        if (tree := run.tree_by_block[id(block)]) not in templates:
            placeholders = map(Template.make_placeholder, block.unit_indices)
            texts = map(format_record, block.records, tree.owners, placeholders, strict=True)
            templates[tree] = Template("".join(chain(*texts)))
        yield templates[tree].substitute_names(block.unit_names)
