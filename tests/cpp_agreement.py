"""Compares the C++ reader, on LLVM's own sources, with the declarations that `capture` recorded.

    python -m tests.cpp_agreement llvm-project/llvm/lib

A pass agrees if one path through its getAnalysisUsage gives the recorded declaration.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from pmkit import InputError, bundled
from pmkit.model.cpp_source import UNKNOWN
from pmkit.model.names import get_llvm_classes
from pmkit.readers.cpp.source import parse_source

KNOWN_KEYS = {row["key"] for row in get_llvm_classes(is_legacy=True).values()}
EXACT_FIELDS = ("name", "kind", "machine", "analysis", "cfg_only", "preserves_all")


def list_differences(read, recorded, palette, own_keys):
    """Return the fields that differ. A capture omits the passes that its back end never creates."""
    differences = [f for f in EXACT_FIELDS if getattr(read, f) != getattr(recorded, f)]

    def normalize_keys(keys):
        return [key if key in own_keys else "?" for key in keys]

    if normalize_keys(read.required) != normalize_keys(recorded.required):
        differences.append("requires")
    cfg_only = {key for key, decl in palette.items() if decl.cfg_only}
    for field in ("transitive", "uses", "preserves"):
        expanded = [
            set(getattr(decl, field))
            | (cfg_only if field == "preserves" and decl.preserves_cfg else set())
            for decl in (read, recorded)
        ]
        if (expanded[0] ^ expanded[1]) & own_keys:
            differences.append(field)
    return differences


def compare_sources(directory):
    palette, counts = bundled.palette(22), Counter()
    for path in sorted(Path(directory).rglob("*.cpp")):
        data = path.read_bytes()
        if not re.search(rb"INITIALIZE_PASS", data):
            continue
        try:
            source = parse_source(data, str(path))
        except InputError as error:
            counts["files not read"] += 1
            print(error)
            continue
        pipeline = next(source.iter_pipelines())
        keys = {key for key in palette if key in pipeline or key in KNOWN_KEYS}
        for pass_class in (c for c in source.classes if c.is_legacy and c.decl.key in palette):
            recorded = palette[pass_class.decl.key]
            results = (list_differences(p.decl, recorded, palette, keys) for p in pass_class.paths)
            differences = min(results, key=len)
            if any(declaration.field == UNKNOWN for declaration in pass_class.declarations):
                outcome = "reported as incomplete"
            elif differences:
                outcome = "differs"
                print(f"{path.name}: {pass_class.name}: {', '.join(differences)}")
            else:
                outcome = "agrees on one path" if len(pass_class.paths) > 1 else "agrees"
            counts[outcome] += 1
    return counts


if __name__ == "__main__":
    print(dict(compare_sources(sys.argv[1])))
