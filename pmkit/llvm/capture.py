"""Records the declarations of a back end's passes, which no log shows completely."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

from pmkit.bundled.recording import USAGE_FIELDS, Recording
from pmkit.errors import InputError
from pmkit.llvm.toolchain import Progress, Toolchain, ignore_progress
from pmkit.model.passes import BUILTIN, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.pipeline_data import Entry
from pmkit.model.rules import RELEASES

LEVELS = range(4)
TIMEOUT_SECONDS = 60

type Record = dict[str, Any]


def capture(
    triple: str,
    level: int = 2,
    llvm_config: str | None = None,
    options: Sequence[str] = (),
    progress: Progress = ignore_progress,
) -> Pipeline:
    """Return the pipeline of `llc -mtriple=TRIPLE -OLEVEL OPTIONS`.

    If `triple` is "opt", return the module pipeline of `opt`, which needs LLVM 14 or older.
    """
    toolchain = Toolchain(llvm_config)
    return record_declarations(toolchain, triple, level, options, progress).build_pipeline()


def record_declarations(
    llvm: Toolchain,
    triple: str,
    level: int,
    options: Sequence[str] = (),
    progress: Progress = ignore_progress,
) -> Recording:
    if type(level) is not int or level not in LEVELS:
        raise InputError(f"the level is 0, 1, 2 or 3, not {level!r}")
    if llvm.release < RELEASES[0]:
        raise InputError(f"LLVM {llvm.version} is too old: pmkit needs {RELEASES[0]} or later")
    if (release := min(llvm.release, RELEASES[-1])) != llvm.release:
        progress(f"LLVM {llvm.version} is newer than pmkit: assuming the rules of LLVM {release}")
    records = _run_capture(llvm, triple, level, options, progress)
    registry = {record["id"]: record for record in records["registered"]}
    instances = records["added"] + records["created"]
    keys = _assign_keys(instances, registry)
    optional_names = {record["name"] for record in records["asks"]}
    used_ids = {record["id"] for record in instances} | {i for i in keys if keys[i] in BUILTIN}
    cfg_only_ids = {pass_id for pass_id, info in registry.items() if info["cfg_only"]} & used_ids

    def build_declaration(record: Record) -> Pass:
        fields = {**record, **registry.get(record["id"], {"argument": ""})}
        # `preserves_cfg` would also cover a CFG-only pass that was registered later.
        fields["preserves_cfg"] = bool(record["cfg"]) and cfg_only_ids <= set(record["cfg"])
        if not fields["preserves_cfg"]:
            fields["preserves"] = record["preserves"] + sorted(record["cfg"], key=keys.__getitem__)
        for field in USAGE_FIELDS:
            fields[field] = [keys[pass_id] for pass_id in fields[field] if pass_id in keys]
        if not fields.get("analysis") or fields["kind"] == "immutable":
            del fields["releases"]  # It has no result to release.
        if records["ran"]:  # Some releases report a pass's name, and others its argument.
            fields["optional"] = bool(optional_names & {fields["name"], fields["argument"]})
        return Pass(keys[record["id"]], **{f: v for f, v in fields.items() if f in Pass.VALIDATORS})

    added, created = ([*map(build_declaration, records[kind])] for kind in ("added", "created"))
    # A requirement gets the instance that the registry creates, so that one takes precedence.
    passes = {decl.key: decl.non_default_fields for decl in [*reversed(added), *created]}
    progress(f"recorded {len(added)} passes and {len(passes)} declarations")
    entries = []
    for decl in added:
        entry, common = decl.non_default_fields, passes[decl.key]
        fields = [name for name in Pass.VALIDATORS if entry.get(name) != common.get(name)]
        entries.append(Entry(decl.key, tuple((f, getattr(decl, f)) for f in fields)).to_data())
    return Recording(release, entries, passes)


def _run_capture(
    llvm: Toolchain, triple: str, level: int, options: Sequence[str], progress: Progress
) -> dict[str, list[Record]]:
    """Run capture.cpp. If LLVM fails while it schedules, record the declarations alone."""
    program, arguments = llvm.build_program("capture.cpp", progress), [triple, str(level), *options]
    progress(f"recording {triple} -O{level} from LLVM {llvm.version}")
    records, message = _collect_records([str(program), "run", *arguments])
    if not records["complete"]:
        if records["added"]:
            records, _ = _collect_records([str(program), "declare", *arguments])
        if not records["complete"]:
            if "no back end" in message:
                targets = llvm.query_config("--targets-built").replace(" ", ", ")
                message += f" (spell it as in x86_64-linux-gnu); it was built for {targets}"
            failure = f"cannot capture {triple} -O{level} from LLVM {llvm.version}"
            raise InputError(f"{failure}: {message}")
        progress(
            f"LLVM fails to schedule these passes ({message}): `pmkit check` on the result says "
            "why. `optional` keeps its default."
        )
    elif not records["ran"]:
        progress(f"`optional` keeps its default, as LLVM fails on a trial function: {message}")
    elif message:
        progress(f"LLVM reports: {message}")
    return records


def _collect_records(command: list[str]) -> tuple[dict[str, list[Record]], str]:
    """Return the JSON records of `command` by their "what" field, and its message, if any."""
    try:
        result = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS)
        output, status = result.stdout, result.returncode
        message = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        if status and not message:
            message = f"it dies on signal {-status}" if status < 0 else f"it exits with {status}"
    except subprocess.TimeoutExpired as error:
        output, message = error.stdout or b"", f"it timed out after {TIMEOUT_SECONDS} seconds"
    records = defaultdict(list)
    for record in map(json.loads, re.findall(rb'(?m)^\{".*\}$', output)):  # LLVM may print too.
        records[record["what"]].append(record)
    return records, message


def _assign_keys(instances: list[Record], registry: dict[int, Record]) -> dict[int, str]:
    """Map each pass ID to a unique key: its argument or, if it has none, a slug of its name."""
    keys: dict[int, str] = {}
    for record in [*instances, *registry.values()]:
        name = record.get("name") or record.get("registered_name", "")
        slug = "-".join(re.findall("[a-z0-9]+", name.lower())) or "unnamed"
        stem = registry.get(record["id"], {}).get("argument") or slug
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        keys.setdefault(record["id"], next(key for key in candidates if key not in keys.values()))
    return keys
