"""What the reader knows of LLVM 22: its base classes, helper functions and analyses."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pmkit import bundled
from pmkit.model.catalog import declare_registered, get_registrations_by_key
from pmkit.model.cpp_source import UNKNOWN
from pmkit.model.names import get_llvm_classes
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.standard import STANDARD

BASE_KINDS: dict[str, dict[str, Any]] = {
    "ImmutablePass": {"kind": "immutable"},
    "ModulePass": {"kind": "module"},
    "CallGraphSCCPass": {"kind": "cgscc"},
    "FunctionPass": {},
    "MachineFunctionPass": {"machine": True},
    "AsmPrinter": {"machine": True},
    "SelectionDAGISelLegacy": {"machine": True},
    "LoopPass": {"kind": "loop"},
    "RegionPass": {"kind": "region"},
}

RUN_METHODS = {
    "runOnModule": "ModulePass",
    "runOnSCC": "CallGraphSCCPass",
    "runOnFunction": "FunctionPass",
    "runOnMachineFunction": "MachineFunctionPass",
    "runOnLoop": "LoopPass",
    "runOnRegion": "RegionPass",
}

UNIT_KINDS: dict[str, dict[str, Any]] = {
    "Module": {"kind": "module"},
    "SCC": {"kind": "cgscc"},
    "Function": {"kind": "function"},
    "MachineFunction": {"kind": MACHINE},
    "Loop": {"kind": "loop"},
    "LoopNest": {"kind": "loop"},
}
"""The fields of a pass whose `run` takes each class."""


def _list_calls(field: str, *keys: str) -> list[tuple[str, str]]:
    return [(field, key) for key in keys]


_LOOP_REQUIRED = "domtree", "loops", "loop-simplify", "lcssa", "lcssa-verification", "aa"
_LAZY_BRANCH_PROB = _list_calls("transitive", "lazy-branch-prob", "loops", "targetlibinfo")
_MACHINE = [
    ("requires", "machinemoduleinfo"),
    *_list_calls("preserves", "machinemoduleinfo", "basic-aa", "domfrontier", "domtree", "aa"),
    *_list_calls("preserves", "globals-aa", "iv-users", "loops", "memdep", "scalar-evolution"),
    ("preserves", "scev-aa"),
]

INHERITED_USAGE: dict[str, list[tuple[str, str]]] = {
    **{
        f"{base}Pass::getAnalysisUsage": []
        for base in ("", "Immutable", "Module", "Function", "Loop", "Region")
    },
    "CallGraphSCCPass::getAnalysisUsage": [("requires", "basiccg"), ("preserves", "basiccg")],
    "MachineFunctionPass::getAnalysisUsage": _MACHINE,
    "AsmPrinter::getAnalysisUsage": [
        ("preserves_all", ""),
        *_MACHINE,
        *_list_calls("requires", "machine-opt-remark-emitter", "collector-metadata"),
        *_list_calls("requires", "lazy-machine-block-freq", "machine-branch-prob"),
    ],
    "SelectionDAGISelLegacy::getAnalysisUsage": [
        (UNKNOWN, "`SelectionDAGISelLegacy::getAnalysisUsage`"),
        *_MACHINE,
    ],
    "getLoopAnalysisUsage": [
        *_list_calls("requires", *_LOOP_REQUIRED, "scalar-evolution"),
        *_list_calls("preserves", *_LOOP_REQUIRED, "basic-aa", "globals-aa", "scev-aa"),
        ("preserves", "scalar-evolution"),
    ],
    "getLazyBPIAnalysisUsage": _LAZY_BRANCH_PROB,
    "getLazyBFIAnalysisUsage": [*_LAZY_BRANCH_PROB, ("transitive", "lazy-block-freq")],
    "getSelectionDAGFallbackAnalysisUsage": [("preserves", "stack-protector")],
    "getLoopPassPreservedAnalyses": _list_calls(
        "preserves", "domtree", "loops", "loop-proxy", "scalar-evolution"
    ),
    "getMachineFunctionPassPreservedAnalyses": _list_calls(
        "preserves_all_on", "Module", "Function"
    ),
}
"""The field and the key of each declaration that a function of LLVM makes."""

_LEGACY_ALIASES = {
    "AliasAnalysis": "aa",
    "GISelKnownBitsAnalysis": "gisel-known-bits",
    "LCSSAWrapperPass": "lcssa",
    "LowerSwitchLegacyPass": "lowerswitch",
    "MachineDominatorsID": "machinedomtree",
    "ReachingDefAnalysis": "reaching-defs-analysis",
}


@cache
def get_llvm_passes(is_legacy: bool) -> Mapping[str, Pass]:
    """Return the declarations of LLVM's passes, by key."""
    extra = {
        row["key"]: Pass(row["key"], **{"name": name, "analysis": True, **row.get("fields", {})})
        if is_legacy or "fields" in row
        else STANDARD.get(row["key"]) or declare_registered(get_registrations_by_key()[row["key"]])
        for name, row in get_llvm_classes(is_legacy).items()
    }
    return {**extra, **({**bundled.palette(14), **bundled.palette(22)} if is_legacy else STANDARD)}


def find_llvm_key(name: str, is_legacy: bool) -> str | None:
    """Return the key of a class or ID. Before its port, a legacy analysis had no Wrapper suffix."""
    classes, stem = get_llvm_classes(is_legacy), name.removesuffix("ID")
    suffixes = ("", "WrapperPass", "WrapperLegacy", "Legacy", "ID") if is_legacy else ()
    names = (name, *(stem + suffix for suffix in suffixes))
    alias = _LEGACY_ALIASES.get(name) if is_legacy else None
    return next((classes[n]["key"] for n in names if n in classes), alias)
