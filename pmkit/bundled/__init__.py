"""The pipelines that ship with pmkit: scenarios, and pipelines captured from LLVM releases."""

__lazy_modules__ = ["json", "tomllib"]

import json
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from pmkit.bundled.recording import Recording
from pmkit.errors import InputError, make_name_error
from pmkit.model.passes import BUILTIN, Pass
from pmkit.model.pipeline import Pipeline

DATA_DIRECTORY = Path(__file__).parent

# One for each back end. AMDGPU has two, whose pipelines are unrelated.
TRIPLES = (
    *("aarch64-linux-gnu", "amdgcn-amd-amdhsa", "arm-linux-gnueabihf", "avr", "bpf", "hexagon"),
    *("lanai", "loongarch64", "m68k", "mips-linux-gnu", "msp430", "nvptx64-nvidia-cuda"),
    *("powerpc64le-linux-gnu", "r600", "riscv64", "s390x-linux-gnu", "sparc", "spirv64", "ve"),
    *("wasm32", "x86_64-linux-gnu", "xcore", "xtensa"),
)


class Origin(NamedTuple):
    """The release, target and optimization level that a bundled pipeline was captured from."""

    llvm: int
    triple: str
    level: int

    @property
    def name(self) -> str:
        return f"llvm{self.llvm}/{self.triple.partition('-')[0]}/O{self.level}"

    @property
    def summary(self) -> str:
        if self.triple == "opt":
            return f"What opt -O{self.level} adds to its module pass manager in LLVM {self.llvm}."
        return f"What llc -O{self.level} adds for {self.triple} in LLVM {self.llvm}."


_BACK_ENDS = [Origin(22, triple, level) for triple in TRIPLES for level in range(4)]
CAPTURED = {origin.name: origin for origin in [Origin(14, "opt", 2), *_BACK_ENDS]}

LOGS = {"llvm22/opt/default-O2": DATA_DIRECTORY / "logs" / "default-O2.log"}
"""Logs of real runs, which `pmkit.sources` reads."""


class RecordedRun(NamedTuple):
    """How a bundled recording is made. Its files are in the directory `recordings`."""

    summary: str
    source: str
    passes: str | None = None  # None selects the back end.
    level: int = 2
    plugin_parts: tuple[str, ...] = ()  # The names of .inc files in the directory `plugin`.

    def read_plugin(self) -> str:
        """Return the C++ source of the plugin, or "" if the run has none."""
        paths = (DATA_DIRECTORY / f"recordings/plugin/{name}.inc" for name in self.plugin_parts)
        return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _describe_plugin_run(faults: str, *pass_parts: str) -> RecordedRun:
    passes = "function(sroa,mul-to-shift,instsimplify,check-division,early-cse)"
    summary = f"A recording of the plugin of lesson 4, with {faults}."
    return RecordedRun(summary, "scale.c", passes, 0, ("transforms", *pass_parts, "registration"))


RECORDINGS = {
    "recordings/default-O2": RecordedRun(
        "A recording of default<O2> on a small C program.", "histogram.c", "default<O2>"
    ),
    "recordings/x86_64-O2": RecordedRun(
        "A recording of llc -O2 for x86-64 on a small C program.", "histogram.c"
    ),
    "recordings/count": RecordedRun(
        "A recording of sroa, simplifycfg and licm on one loop, for lessons 1 and 2.",
        "count.c",
        "function(sroa,simplifycfg,loop-mssa(licm))",
        level=0,
    ),
    "recordings/plugin": _describe_plugin_run("both of its faults", "shift", "check"),
    "recordings/plugin-false-claim": _describe_plugin_run("a false claim", "shift-fixed", "check"),
    "recordings/plugin-none": _describe_plugin_run("a needless none()", "shift", "check-fixed"),
    "recordings/plugin-fixed": _describe_plugin_run("both fixes", "shift-fixed", "check-fixed"),
    "recordings/search": RecordedRun("A recording of llc -O2, for lesson 12.", "search.c"),
    "recordings/table": RecordedRun(
        "A recording of llc -O2 in which MachineLICM splits an edge, for lesson 12.", "table.c"
    ),
}
"""`python -m pmkit.bundled.regenerate recordings` records these again."""

FILES = LOGS | {name: DATA_DIRECTORY / f"{name}.pmrec" for name in RECORDINGS}
"""The bundled names that are read as files."""


def names() -> dict[str, str]:
    """Return each bundled name, with a one-line description."""
    scenarios = {
        name: path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
        for name, path in _find_scenarios().items()
    }
    logs = dict.fromkeys(LOGS, "The new pass manager's log of default<O2> on a small C file.")
    captured = {name: origin.summary for name, origin in CAPTURED.items()}
    return scenarios | captured | logs | {name: run.summary for name, run in RECORDINGS.items()}


def load(name: str) -> Pipeline:
    if name in CAPTURED:
        release, data = CAPTURED[name].llvm, _read_json(name)
        passes = _read_json(f"llvm{release}/passes") | data["passes"]
        return Recording(release, data["pipeline"], passes).build_pipeline()
    if path := _find_scenarios().get(name):
        return Pipeline(**tomllib.loads(path.read_text(encoding="utf-8")))
    raise make_name_error("bundled name", name, names())


def list_added_passes(name: str) -> list[Pass]:
    """Return the palette's passes that the pipeline `name` adds. Much faster than `load`."""
    passes = palette(CAPTURED[name].llvm)
    return [passes[e if isinstance(e, str) else e["pass"]] for e in _read_json(name)["pipeline"]]


@cache
def palette(llvm: int = 22) -> Mapping[str, Pass]:
    """Return every pass of release `llvm`'s pipelines, by key. It is closed under references."""
    if all(origin.llvm != llvm for origin in CAPTURED.values()):
        raise InputError(f"the bundle has no passes of LLVM {llvm}")
    table = _read_json(f"llvm{llvm}/passes")
    return MappingProxyType(BUILTIN | {key: Pass(key, **fields) for key, fields in table.items()})


def _find_scenarios() -> dict[str, Path]:
    return {f"scenarios/{p.stem}": p for p in sorted(DATA_DIRECTORY.glob("scenarios/*.toml"))}


@cache
def _read_json(name: str) -> dict[str, Any]:
    return dict(json.loads((DATA_DIRECTORY / f"{name}.json").read_bytes()))
