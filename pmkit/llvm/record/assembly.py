"""Assembles a recording from the two files that recorder.cpp writes (see output.h)."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pmkit.errors import InputError
from pmkit.model.names import shorten_name
from pmkit.model.passes_syntax import Element, iter_leaves, parse_elements
from pmkit.readers.recording import format as fmt

type Row = dict[str, Any]
type Tables = defaultdict[str, list[Row]]

# The names in -passes text of adaptors and wrappers, which LLVM registers wrongly or not at all.
ADAPTOR_NAMES = {
    "ModuleToFunctionPassAdaptor": ("function",),
    "CGSCCToFunctionPassAdaptor": ("function",),
    "ModuleToPostOrderCGSCCPassAdaptor": ("cgscc",),
    "FunctionToLoopPassAdaptor": ("loop", "loop-mssa"),
    "FunctionToMachineFunctionPassAdaptor": ("machine-function",),
    "DevirtSCCRepeatedPass": ("devirt",),
    "ModuleInlinerWrapperPass": ("inliner-wrapper",),
    "CoroConditionalWrapper": ("coro-cond",),
}
ANONYMOUS_NAMESPACE = re.compile(r"(\(anonymous namespace\)|\{anonymous\})::")
REFERENCE_FIELDS = ("requires", "transitive", "uses", "dependencies", "analyses", "abandoned")


def read_tables(directory: Path) -> Tables:
    """Merge the lines `[table, index, fields]` into rows. A crash can truncate the last line."""
    tables: Tables = defaultdict(list)
    if (path := directory / "tables").exists():
        lines = path.read_bytes().rpartition(b"\n")[0]
        for name, index, fields in json.loads(b"[%s]" % lines.replace(b"\n", b",")):
            if index == len(rows := tables[name]):
                rows.append(fields)
            else:
                rows[index] |= fields
    return tables


def assemble_recording(header: fmt.Header, tables: Tables, directory: Path) -> fmt.Recording:
    passes = tables["passes"]
    if header.manager == "new":
        _assign_new_keys(passes, header)
    else:
        _assign_legacy_keys(passes)
    for row in [*passes, *tables["preserved_sets"]]:
        for field in row.keys() & REFERENCE_FIELDS:
            row[field] = [passes[r]["key"] if isinstance(r, int) else r for r in row[field]]
            if field == "analyses":  # Its order in LLVM depends on addresses.
                row[field].sort()
    tables["units"][0]["name"] = header.source
    records = (directory / "records").read_bytes()
    record_count = -(-len(records.rstrip(b"\0")) // fmt.RECORD.size)
    records = records[: record_count * fmt.RECORD.size]
    opcodes = records[:: fmt.RECORD.size]
    if header.outcome == "complete" and opcodes.count(fmt.BEGIN) != opcodes.count(fmt.END):
        header = header._replace(outcome="crashed", message="Exit status 0")  # A pass called exit.
    if header.outcome != "complete":
        header = header._replace(stack=_find_open_runs(fmt.RECORD.iter_unpack(records)))
    return fmt.Recording(
        header,
        [fmt.RecordedPass(**_drop_empty_lists(row)) for row in passes],
        [fmt.RecordedUnit(**_drop_empty_lists(row)) for row in tables["units"]],
        [fmt.PreservedSet(**_drop_empty_lists(row)) for row in tables["preserved_sets"]],
        [row["pairs"] for row in tables["hit_sets"]],
        json.dumps(tables["snapshots"]).encode(),
        records,
    )


def _drop_empty_lists(row: Row) -> Row:
    return {field: value for field, value in row.items() if value != []}


def _find_open_runs(records: Iterable[fmt.Record]) -> list[tuple[int, int]]:
    stack = []
    for opcode, _, subject, unit, _, _ in records:
        if opcode in (fmt.BEGIN, fmt.COMPUTE):
            stack.append((subject, unit))
        elif opcode in (fmt.END, fmt.COMPUTED):
            stack.pop()
    return stack


def _assign_legacy_keys(passes: list[Row]) -> None:
    """A pass without an argument gets a slug of its name, as in `pmkit capture`."""
    for row in passes:
        row.setdefault("role", "pass")
        row["key"] = row.get("key") or "-".join(re.findall("[a-z0-9]+", row["name"].lower()))


def _assign_new_keys(passes: list[Row], header: fmt.Header) -> None:
    """Give each position the name and the parameters of its element in `header.pipeline`."""
    expansion = _parse_pipeline(header.pipeline)
    plugin_elements = _find_plugin_elements(_parse_pipeline(header.passes), expansion)
    children = defaultdict(list)
    for index, row in enumerate(passes):
        name = ANONYMOUS_NAMESPACE.sub("", shorten_name(row["name"]))
        row["key"] = next(iter(ADAPTOR_NAMES.get(name, ())), None) or row.get("key") or name
        if "parent" in row:
            children[row["parent"]].append(index)

    def match_children(parent: int, elements: list[Element], counts: Counter[object]) -> None:
        """The nth child with a name is the nth element with it. Some wrappers print no element."""
        for index in children[parent]:
            row = passes[index]
            names = ADAPTOR_NAMES.get(row["name"], (row["key"], row["name"]))
            matches = [e for e in elements if e.name in names or e.text in names]
            if counts[names] >= len(matches):
                match_children(index, elements, counts)
                continue
            element = matches[counts[names]]
            counts[names] += 1
            if row["name"] in ADAPTOR_NAMES or element.offset in plugin_elements:
                element = plugin_elements.get(element.offset, element)
                row["key"] = element.name
            if element.text not in names:
                row["parameters"] = element.parameters
            match_children(index, element.inner, Counter())
            if passes[parent]["name"] == "ModuleInlinerWrapperPass" and element.name == "cgscc":
                elements = []  # It does not print the passes that follow its adaptor.

    match_children(0, expansion, Counter())


def _find_plugin_elements(written: list[Element], printed: list[Element]) -> dict[int, Element]:
    """Map the offset of each class name in `printed` to the element in `written` that caused it.

    A plugin rarely registers the names of its classes. The result is empty if it is ambiguous.
    """
    leaves = [*iter_leaves(printed)]
    offsets = [leaf.offset for leaf in leaves if leaf.name != leaf.name.lower()]
    printed_names = {leaf.name for leaf in leaves}
    unknown = [
        leaf
        for leaf in iter_leaves(written)
        if leaf.name not in printed_names and not re.match("O[0-3sz]", leaf.parameters)
    ]
    return dict(zip(offsets, unknown, strict=True)) if len(offsets) == len(unknown) else {}


def _parse_pipeline(text: str) -> list[Element]:
    """Parse `text`, or return no elements: -print-pipeline-passes is only a best effort."""
    text = ANONYMOUS_NAMESPACE.sub("", text).replace("()", "")
    with suppress(InputError):
        return parse_elements(text, 0, len(text))
    return []
