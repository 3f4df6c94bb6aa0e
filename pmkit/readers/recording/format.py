"""The file format of a recording. docs/recordings.md specifies it.

Opcodes and flags are plain integers, because loops over millions of records compare them.
"""

__lazy_modules__ = ["gzip", "zlib"]

import gzip
import json
import re
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pmkit.errors import InputError
from pmkit.readers.document import Document

MAGIC = b"pmkit recording "
VERSION = 1
RECORD = struct.Struct("<HHIIIf")

BEGIN, END, SKIP, COMPUTE, COMPUTED, HITS, INVALIDATE, FREE, CHANGE, VERIFY, SNAPSHOT = range(1, 12)
APPLY, CLEAR = 12, 13

IR_CHANGED = 1 << 0
INSTRUCTIONS_CHANGED = 1 << 1
CFG_CHANGED = 1 << 2
BROKE_DOMTREE = 1 << 3
BROKE_POSTDOMTREE = 1 << 4
BROKE_LOOPS = 1 << 5
REPORTED = 1 << 6
DELETED = 1 << 7
RECOMPUTED = 1 << 8
EQUAL = 1 << 9
DIFFERENT = 1 << 10
PRESERVED = 1 << 11
EXPLICIT = 1 << 12

BREAK_FLAGS = {"domtree": BROKE_DOMTREE, "postdomtree": BROKE_POSTDOMTREE, "loops": BROKE_LOOPS}

type Record = tuple[int, int, int, int, int, float]
"""(opcode, flags, subject, unit, detail, seconds)"""

type Level = Literal[
    "module", "cgscc", "function", "loop", "region", "machine-function", "immutable"
]


class Header(NamedTuple):
    llvm: str
    manager: Literal["new", "legacy"]
    tool: Literal["opt", "llc"]
    source: str
    triple: str = ""
    level: int = 2
    passes: str = ""
    pipeline: str = ""
    plugins: Sequence[str] = ()
    has_cache_hits: bool = True
    outcome: Literal["complete", "crashed", "interrupted"] = "complete"
    message: str = ""
    stack: Sequence[tuple[int, int]] = ()


class RecordedPass(NamedTuple):
    """One position in the pipeline, or one analysis of the new manager."""

    key: str
    name: str
    kind: Level
    role: Literal["pass", "analysis", "manager"]
    parent: int = 0
    parameters: str = ""
    break_flag: int = 0
    # The legacy manager's AnalysisUsage.
    requires: Sequence[str] = ()
    transitive: Sequence[str] = ()
    uses: Sequence[str] = ()
    preserved: int | None = None
    # The behavior of `Result::invalidate`, or the legacy manager's `isCFGOnlyPass`.
    cfg_only: bool | None = None
    stateless: bool | None = None
    dependencies: Sequence[str] = ()


class RecordedUnit(NamedTuple):
    kind: Level
    name: str
    functions: Sequence[int] = ()


class PreservedSet(NamedTuple):
    all: bool = False
    cfg: bool = False
    levels: Sequence[Level] = ()
    analyses: Sequence[str] = ()
    abandoned: Sequence[str] = ()


class Snapshot(NamedTuple):
    text: str
    blocks: Sequence[str]
    successors: Sequence[Sequence[int]]


@dataclass(frozen=True, repr=False)
class Recording:
    header: Header
    passes: Sequence[RecordedPass]
    units: Sequence[RecordedUnit]
    preserved_sets: Sequence[PreservedSet]
    hit_sets: Sequence[Sequence[tuple[int, int]]]
    snapshot_data: bytes
    record_data: bytes

    def __len__(self) -> int:
        return len(self.record_data) // RECORD.size

    def iter_records(self, start: int = 0, stop: int | None = None) -> Iterator[Record]:
        end = None if stop is None else stop * RECORD.size
        return RECORD.iter_unpack(memoryview(self.record_data)[start * RECORD.size : end])

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        return [Snapshot(**fields) for fields in json.loads(self.snapshot_data)]


def encode_recording(recording: Recording) -> bytes:
    def omit_defaults(row: Any) -> Mapping[str, Any]:
        defaults = row._field_defaults
        return {k: v for k, v in row._asdict().items() if k not in defaults or v != defaults[k]}

    tables = {
        "header": recording.header._asdict(),
        "passes": [*map(omit_defaults, recording.passes)],
        "units": [*map(omit_defaults, recording.units)],
        "preserved_sets": [*map(omit_defaults, recording.preserved_sets)],
        "hit_sets": recording.hit_sets,
        "record_count": len(recording),
    }
    sections = [b"%s%d" % (MAGIC, VERSION), json.dumps(tables).encode(), recording.snapshot_data]
    return gzip.compress(b"\n".join([*sections, recording.record_data]), compresslevel=1, mtime=0)


def is_recording(document: Document) -> bool:
    return document.head.startswith(MAGIC)


def is_recording_file(path: Path) -> bool:
    with suppress(OSError, EOFError, zlib.error), gzip.open(path) as stream:
        return stream.read(len(MAGIC)) == MAGIC
    return False


def decode_recording(document: Document) -> Recording:
    """Raise InputError if `document` is truncated, damaged or of a newer version."""
    if not (match := re.match(rb"%s(\d{1,9})\n" % MAGIC, document.head)):
        raise InputError("this is not a recording of `pmkit record`", location=document.name)
    if (version := int(match[1])) > VERSION:
        message = f"this recording has format version {version}, and this pmkit reads {VERSION}"
        raise InputError(f"{message}: upgrade pmkit", location=document.name)
    content = document.read_bytes()
    try:
        _, table_data, snapshot_data, record_data = content.split(b"\n", 3)
        tables = json.loads(table_data)
        if len(record_data) != tables["record_count"] * RECORD.size:
            raise ValueError(f"it does not have its {tables['record_count']} records")
        return Recording(
            Header(**tables["header"]),
            [RecordedPass(**fields) for fields in tables["passes"]],
            [RecordedUnit(**fields) for fields in tables["units"]],
            [PreservedSet(**fields) for fields in tables["preserved_sets"]],
            tables["hit_sets"],
            snapshot_data,
            record_data,
        )
    except (ValueError, TypeError, KeyError) as error:
        message = f"this recording is truncated or damaged ({error}): record it again"
        raise InputError(message, location=document.name) from None
