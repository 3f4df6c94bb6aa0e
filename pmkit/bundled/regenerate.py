"""Captures the bundled LLVM pipelines again: `python -m pmkit.bundled.regenerate`.

It also records the bundled recordings and, with the argument `recordings`, only those.

A release's directory has `passes.json`, with the most common declaration of each key, and a file
for each pipeline, with its entries and the declarations that differ.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any

from pmkit import files
from pmkit.bundled import CAPTURED, DATA_DIRECTORY, RECORDINGS
from pmkit.bundled.recording import Recording, filter_references
from pmkit.llvm.capture import record_declarations
from pmkit.llvm.record import write_recording
from pmkit.llvm.record.bundled_runs import record_bundled_run
from pmkit.llvm.toolchain import Toolchain

LINE_WIDTH = 100


def regenerate_bundle(llvm: Toolchain, output_directory: Path = DATA_DIRECTORY) -> None:
    recordings = {
        name: record_declarations(llvm, origin.triple, origin.level)
        for name, origin in CAPTURED.items()
        if origin.llvm == llvm.release
    }
    keys = {key for recording in recordings.values() for key in recording.passes}
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    for recording in recordings.values():
        for key, fields in recording.passes.items():
            variants[key][json.dumps(_prune_fields(fields, keys))] += 1
    shared = {key: json.loads(counts.most_common(1)[0][0]) for key, counts in variants.items()}
    texts = {f"llvm{llvm.release}/passes": _format_table(shared)}
    texts |= {name: _format_pipeline(recording, shared) for name, recording in recordings.items()}
    for name, text in texts.items():
        path = output_directory / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_text(path, text + "\n")


def regenerate_recordings(
    llvm: Toolchain, output_directory: Path = DATA_DIRECTORY, names: Iterable[str] = RECORDINGS
) -> None:
    (output_directory / "recordings").mkdir(exist_ok=True)
    for name in names:
        run = RECORDINGS[name]
        recording = record_bundled_run(llvm, run, run.read_plugin())
        write_recording(output_directory / f"{name}.pmrec", recording)


def _prune_fields(fields: Mapping[str, Any], keys: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in filter_references(fields, keys).items() if value != []}


def _format_pipeline(recording: Recording, shared: Mapping[str, Any]) -> str:
    passes = {key: _prune_fields(fields, shared) for key, fields in recording.passes.items()}
    overrides = {key: fields for key, fields in passes.items() if fields != shared[key]}
    entries = (e if isinstance(e, str) else filter_references(e, shared) for e in recording.entries)
    return f'{{"pipeline": {_format_list(entries)},\n"passes": {_format_table(overrides)}}}'


def _format_table(passes: Mapping[str, Any]) -> str:
    """Write one declaration per line, so that a diff shows the passes that changed."""
    rows = (f"\n {json.dumps(key)}: {json.dumps(passes[key])}" for key in sorted(passes))
    return f"{{{','.join(rows)}\n}}"


def _format_list(entries: Iterable[object]) -> str:
    rows: list[str] = []
    for text in map(json.dumps, entries):
        if rows and len(rows[-1]) + len(text) + 3 <= LINE_WIDTH:
            rows[-1] += f", {text}"
        else:
            rows.append(f" {text}")
    return "[\n" + ",\n".join(rows) + "\n]"


if __name__ == "__main__":
    regenerate_recordings(Toolchain(release=22))
    if sys.argv[1:] != ["recordings"]:
        for release in sorted({origin.llvm for origin in CAPTURED.values()}):
            regenerate_bundle(Toolchain(release=release))
