"""Declarations as LLVM reports them, and the pipeline that is built from them."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from pmkit.model.catalog import COMPARED_ANALYSES, RELEASE, get_legacy_passes
from pmkit.model.passes import BUILTIN
from pmkit.model.pipeline import Pipeline

USAGE_FIELDS = ("requires", "transitive", "preserves", "uses")
"""The sets of LLVM's AnalysisUsage."""


def filter_references(fields: Mapping[str, Any], keys: Container[str]) -> dict[str, Any]:
    """Return `fields` without references to passes that are neither built in nor in `keys`."""
    return {
        name: [k for k in value if k in keys or k in BUILTIN] if name in USAGE_FIELDS else value
        for name, value in fields.items()
    }


def add_measured_breaks(key: str, fields: dict[str, Any], keys: Container[str]) -> dict[str, Any]:
    """Return `fields` with the analyses among `keys` that the catalog has seen the pass break."""
    legacy = get_legacy_passes().get(fields.get("name", key))
    if not legacy or fields.get("preserves_all") or fields.get("preserves_cfg"):
        return fields
    is_machine = fields.get("machine", False)
    broken = (COMPARED_ANALYSES[name][is_machine] for name in legacy.measurement.broken)
    preserves = fields.get("preserves", ())
    breaks = [other for other in broken if other in keys and other not in preserves]
    return fields | {"breaks": breaks, "reports_changes": bool(breaks)}


class Recording(NamedTuple):
    """Declarations keep references to unscheduled passes, so that back ends can share them."""

    llvm: int
    entries: Sequence[str | Mapping[str, Any]]
    passes: Mapping[str, Mapping[str, Any]]

    def build_pipeline(self) -> Pipeline:
        """Declare only the added passes and the closure of their requirements."""
        entries = [{"pass": entry} if isinstance(entry, str) else entry for entry in self.entries]
        worklist = [key for entry in entries for key in (entry["pass"], *entry.get("requires", ()))]
        reachable: dict[str, Mapping[str, Any]] = {}
        for key in worklist:
            if key not in reachable:
                reachable[key] = self.passes[key]
                worklist += reachable[key].get("requires", ())
        passes = {key: filter_references(fields, reachable) for key, fields in reachable.items()}
        if self.llvm == RELEASE:
            passes = {
                key: add_measured_breaks(key, fields, passes) for key, fields in passes.items()
            }
        return Pipeline([filter_references(e, reachable) for e in entries], passes, llvm=self.llvm)
