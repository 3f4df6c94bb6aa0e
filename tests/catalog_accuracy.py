"""Compares the builds that the catalog predicts with opt's: `python -m tests.catalog_accuracy`.

From a recording, the prediction takes only which passes changed which functions, which functions
were deleted, and which had a loop. The requests and the preserved analyses are the catalog's.
"""

import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from pmkit import Function, Pipeline
from pmkit.collector import pause_collector
from pmkit.ir.llvm_ir import read_functions
from pmkit.llvm.catalog.runs import iter_runs
from pmkit.llvm.record import record_compilation
from pmkit.llvm.toolchain import Toolchain
from pmkit.model.nesting import wrap_analysis
from pmkit.model.standard import STANDARD

ANALYSES = ("domtree", "loops", "scalar-evolution", "memoryssa")
TOLERANCE = 0.05


def match_entries(recording, pipeline):
    """Return the index of the entry of `pipeline` for each row of the recording that has one."""
    children = defaultdict(list)
    for index, row in enumerate(recording.passes):
        if index and row.role != "analysis":
            children[row.parent].append(index)

    def iter_rows(parent):
        for child in children[parent]:
            yield child
            yield from iter_rows(child)

    rows = [*iter_rows(0)]
    recorded = [recording.passes[index].name.partition("<")[0] for index in rows]
    declared = [wrap_analysis(decl).name.partition("<")[0] for decl in pipeline.added]
    blocks = SequenceMatcher(None, recorded, declared, autojunk=False).get_matching_blocks()
    return {rows[row + n]: entry + n for row, entry, size in blocks for n in range(size)}


def build_prediction(recording, functions):
    """Return the recorded pipeline as the catalog declares it, with the recorded `changes`."""
    pipeline, units = Pipeline(recording.header.passes), recording.units
    entry_by_row = match_entries(recording, pipeline)
    changes, last_entry = defaultdict(set), {}
    for run in iter_runs(recording):
        if (index := entry_by_row.get(run.subject)) is None:
            continue
        unit = units[run.unit]
        if unit.kind == "function":
            last_entry[unit.name] = max(index, last_entry.get(unit.name, 0))
        if not run.returned.all:
            changed = [units[u].name for u in run.changes or unit.functions or [run.unit] if u]
            suffix = ":loop" * (unit.kind == "loop")
            changes[index].update(name + suffix for name in changed)
            changes[index].update(["module"] * (unit.kind == "module"))
    with_loops = {units[unit.functions[0]].name for unit in units if unit.kind == "loop"}
    program = {
        name: function.replace(loops=[f"{name}:loop"], regions=[], simplified_loops=[])
        if function.loops or name in with_loops
        else function
        for name, function in functions.items()
    }
    # A deleted function takes its calls with it, although they were inlined, so add another caller.
    program["<root>"] = Function("<root>", references=[*functions], optnone=True)
    # A function that no later pass runs on is deleted before the next module pass.
    deleted, entries = defaultdict(list), []
    boundaries = [i for i, decl in enumerate(pipeline.added) if decl.kind == "module"]
    for name, index in last_entry.items():
        if index < max(last_entry.values()):
            deleted[next((i for i in boundaries if i > index), None)].append(name)
    for index, (key, overrides) in enumerate(pipeline.entries):
        if index in deleted:
            entries.append({"pass": "<delete>", "deletes": deleted[index]})
        fields = {} if pipeline.added[index].analysis else {"changes": sorted(changes[index])}
        entries.append({"pass": key, **dict(overrides), **fields})
    passes = {**pipeline.passes, "<delete>": {"kind": "module", "preserves_all": True}}
    return pipeline.replace(pipeline=entries, passes=passes, functions=program)


def compare_builds(llvm, path, passes):
    """Return opt's and the predicted number of builds of each of ANALYSES."""
    opt = llvm.find_tool("opt")
    with TemporaryDirectory() as directory:
        subprocess.run([opt, "-S", path, "-o", text_path := Path(directory, "in.ll")], check=True)
        functions = read_functions(text_path)
    recording = record_compilation(path, passes=passes, llvm_config=llvm.llvm_config)
    with mock.patch("pmkit.trace.recorder.MAX_SIMULATED_EVENTS", sys.maxsize), pause_collector():
        trace = build_prediction(recording, functions).run()
    assert not trace.is_faulty
    command = [opt, f"-passes={passes}", "-debug-pass-manager", "-disable-output", path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        lines = (line.split() for line in process.stderr)
        logged = Counter(words[2] for words in lines if words[:2] == ["Running", "analysis:"])
    return {key: (logged[STANDARD[key].name], trace.builds[key]) for key in ANALYSES}


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE", help="LLVM IR or bitcode")
    parser.add_argument("--passes", default="default<O2>")
    arguments, is_accurate = parser.parse_args(), True
    for path in arguments.files:
        for key, (actual, predicted) in compare_builds(Toolchain(), path, arguments.passes).items():
            error = (predicted - actual) / max(actual, 1)
            print(
                f"{Path(path).name} {key}: opt {actual:,}, predicted {predicted:,} ({error:+.1%})"
            )
            is_accurate &= abs(error) <= TOLERANCE
    return int(not is_accurate)


if __name__ == "__main__":
    sys.exit(main())
