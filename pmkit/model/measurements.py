"""Decides from the catalog's measurements whether a real pass could preserve an analysis."""

from collections.abc import Mapping
from functools import cache

from pmkit.model.catalog import (
    COMPARED_ANALYSES,
    RELEASE,
    Measurement,
    find_by_class,
    get_legacy_passes,
    get_registry,
)
from pmkit.model.names import is_one_of
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline import Pipeline

CFG_DEPENDENT_ANALYSES = (
    *(key for keys in COMPARED_ANALYSES.values() for key in keys),
    *("block-freq", "branch-prob", "cycles", "lazy-block-freq", "lazy-branch-prob", "memdep"),
    *("lazy-value-info", "memoryssa", "scalar-evolution", "lazy-machine-block-freq"),
    *("machine-block-freq", "slotindexes", "livevars"),
)
"""LLVM's analyses that store blocks or edges, even where a declaration lacks `cfg_only`."""

INSTRUCTION_DEPENDENT_ANALYSES = (
    *("slotindexes", "liveintervals", "livevars", "livestacks", "virtregmap", "liveregmatrix"),
    *("machine-trace-metrics", "gisel-known-bits"),
)
"""LLVM's analyses with an entry for each machine instruction, register or stack slot."""


def is_refuted(decl: Pass, analysis: Pass, declared: Mapping[str, Pass]) -> bool:
    """Return whether real runs show that `decl` must not preserve `analysis`.

    A change refutes the line even if it altered the result of no function in the corpus.
    """
    measurements = _find_measurements(decl.name, decl.kind)
    if not measurements or _is_machine(analysis) != _is_machine(decl):
        return False
    if (own := measurements[0]).changes and is_one_of(analysis, INSTRUCTION_DEPENDENT_ANALYSES):
        return True
    if not changes_cfg(decl):
        return False
    # Loop info is computed from the dominator tree, so it is not trusted without that.
    updated = [name for name in own.updated if name != "loops" or "domtree" not in own.broken]
    is_updated = is_one_of(analysis, [key for name in updated for key in COMPARED_ANALYSES[name]])
    return not is_updated and _depends_on_cfg(analysis, declared)


def count_intact_runs(pipeline: Pipeline, decl: Pass, key: str) -> int | None:
    """Return how many real runs of `decl` changed the code and left the result of `key` valid.

    Return None if there was no such run, if a run refutes the line, or if that was not measured.
    """
    analysis, measurements = pipeline.declared[key], _find_measurements(decl.name, decl.kind)
    is_same_code = pipeline.rules.llvm == RELEASE and not pipeline.describes_cpp
    is_comparable = analysis.cfg_only and _is_machine(analysis) == _is_machine(decl)
    if not (measurements and is_same_code and is_comparable):
        return None
    return (
        None if is_refuted(decl, analysis, pipeline.declared) else measurements[0].changes or None
    )


def is_llvm_pass(decl: Pass) -> bool:
    return bool(_find_measurements(decl.name, decl.kind))


def changes_cfg(decl: Pass) -> bool:
    """Return whether `decl` is one of LLVM's passes, and a run of it has changed the CFG."""
    return any(measured.cfg_changes for measured in _find_measurements(decl.name, decl.kind))


@cache
def _find_measurements(name: str, kind: str) -> list[Measurement]:
    """Return the measurement of the pass `name`, then those of its port to the other manager."""
    legacy_passes = get_legacy_passes()
    if legacy := legacy_passes.get(name):
        ports = get_registry().get(legacy.key, ())
        return [legacy.measurement, *(row.measurement for row in ports if not row.analysis)]
    rows = sorted(find_by_class(name), key=lambda row: row.kind != kind)
    keys = {row.name for row in rows}
    originals = (other.measurement for other in legacy_passes.values() if other.key in keys)
    return [*(row.measurement for row in rows), *originals]


def _is_machine(decl: Pass) -> bool:
    return decl.machine or decl.kind == MACHINE


def _depends_on_cfg(analysis: Pass, declared: Mapping[str, Pass]) -> bool:
    """Whether `analysis` or one of its requirements on the same code is computed from the CFG."""
    worklist = [analysis]
    for decl in worklist:
        if decl.cfg_only or is_one_of(decl, CFG_DEPENDENT_ANALYSES):
            return True
        required = (declared[key] for key in decl.required if key in declared)
        worklist += [
            other
            for other in required
            if other not in worklist and (other.kind, other.machine) == (decl.kind, decl.machine)
        ]
    return False
