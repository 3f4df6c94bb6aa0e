"""Writes the catalog from the installed LLVM: `python -m pmkit.llvm.catalog.regenerate`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pmkit import bundled, files
from pmkit.llvm.catalog.corpus import VARIANTS, Corpus
from pmkit.llvm.catalog.names import Opt, list_registrations
from pmkit.llvm.catalog.runs import ChangeTally, iter_runs
from pmkit.llvm.catalog.usage import UsageTally, derive_usage, describe_program
from pmkit.llvm.toolchain import Toolchain
from pmkit.model import catalog
from pmkit.model.catalog import Measurement, Registration
from pmkit.model.program import Function
from pmkit.model.standard import STANDARD
from pmkit.readers.logs.new.behaviour import normalize_class_name
from pmkit.readers.recording.format import RecordedPass, Recording

type Row = dict[str, Any]
type ClassId = tuple[str, str]
"""A class and its kind of unit. The names of one class share its measurements."""

PIPELINE_WRAPPERS = r"ModuleInlinerWrapperPass|Extra\w+PassManager"
"""What these return depends on the passes inside them."""


def regenerate_catalog(llvm: Toolchain) -> None:
    with TemporaryDirectory() as directory:
        corpus = Corpus(llvm, Path(directory))
        rows, elements = list_registrations(Opt(llvm, directory))
        add_usage(rows, corpus.iter_optimizer_recordings(rows))
        legacy_rows = measure_legacy_passes(corpus.iter_back_end_recordings())
    write_tables(catalog.NEW_PATH, llvm, passes=rows, elements=elements)
    write_tables(catalog.LEGACY_PATH, llvm, passes=legacy_rows)


def write_tables(path: Path, llvm: Toolchain, **tables: Iterable[object]) -> None:
    """Write one row per line, so that a diff shows the passes that changed."""
    fields = [f'"version": {catalog.VERSION}, "llvm": {json.dumps(llvm.version)}']
    for name, rows in tables.items():
        fields.append(f'"{name}": [\n{",\n".join(map(json.dumps, rows))}\n]')
    files.write_text(path, f"{{{',\n'.join(fields)}}}\n")


def measure_legacy_passes(recordings: Iterable[Recording]) -> list[tuple[str, str, Measurement]]:
    """Return a row for each transform of the bundled pipelines. All targets add to one tally."""
    tallies: dict[str, ChangeTally] = defaultdict(ChangeTally)
    for recording in recordings:
        for run in iter_runs(recording):
            tallies[recording.passes[run.subject].name].add_run(run, recording)
    decls = (
        decl for release in (14, catalog.RELEASE) for decl in bundled.palette(release).values()
    )
    keys = {decl.name: decl.key for decl in decls if not decl.analysis and decl.kind != "immutable"}
    return [
        (key, name, tallies[name].measurement)
        for name, key in sorted(keys.items(), key=lambda item: item[1])
    ]


def add_usage(
    rows: list[Row], recordings: Iterable[tuple[Recording, Mapping[str, Function]]]
) -> None:
    """Set `measured` and `usage` in each of `rows` whose class ran in one of `recordings`."""
    registrations = [Registration(**row) for row in rows]
    namesakes: dict[str, list[Registration]] = defaultdict(list)
    for own in registrations:
        namesakes[own.name].append(own)
    keys = {
        (row.class_name, row.kind): catalog.make_key(row, namesakes[row.name])
        for row in registrations
    }
    keys |= {(decl.name, decl.kind): key for key, decl in STANDARD.items()}

    def find_key(row: RecordedPass, kind: str) -> str:
        name = normalize_class_name(row.name)
        return keys.get((name, kind)) or keys.get((name, row.kind), "")

    totals: dict[ClassId, ChangeTally] = defaultdict(ChangeTally)
    tallies: dict[ClassId, dict[str, UsageTally]] = defaultdict(
        lambda: defaultdict(lambda: UsageTally(find_key))
    )
    for recording, functions in recordings:
        program = describe_program(recording, functions)
        for run in iter_runs(recording):
            row = recording.passes[run.subject]
            if run.has_inner_runs and re.match(PIPELINE_WRAPPERS, row.name):
                continue
            parameters = row.parameters.split(";")
            class_id: ClassId = normalize_class_name(row.name), recording.units[run.unit].kind
            for variant in [p for p in VARIANTS.get(row.key, ()) if p in parameters] or [""]:
                tallies[class_id][variant].add_usage(run, recording, program)
            totals[class_id].add_run(run, recording)
    for fields, own in zip(rows, registrations, strict=True):
        class_id = normalize_class_name(own.class_name), own.kind
        if "" in tallies[class_id]:
            fields["measured"] = totals[class_id].measurement
            if keys[own.class_name, own.kind] not in STANDARD:
                fields["usage"] = derive_usage(own, tallies[class_id])


if __name__ == "__main__":
    regenerate_catalog(Toolchain(release=catalog.RELEASE))
