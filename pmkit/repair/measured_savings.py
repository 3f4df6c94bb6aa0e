"""The preserve lines that no run of a recording refutes, and the builds that each would save."""

__lazy_modules__ = ["pmkit.repair.replay", "pmkit.repair.rescheduling"]

from collections.abc import Iterator, Mapping

from pmkit.formats.cpp.statements import NEW_MANAGER_STATEMENTS, format_statement
from pmkit.model.passes import Pass
from pmkit.readers.recording.legacy import LegacyStructure
from pmkit.readers.recording.measurements import Measurements
from pmkit.readers.recording.new import NewStructure
from pmkit.readers.recording.trace import RecordedTrace
from pmkit.repair.logged_savings import is_known_unsafe, make_preserve_fix
from pmkit.repair.replay import replay_caches
from pmkit.repair.rescheduling import reschedule_passes
from pmkit.repair.savings import CFG, FUNCTION_PROXY, Effect, Saving, Savings
from pmkit.trace.evidence import Evidence

FUNCTION_DELETING_PASSES = (
    *("deadargelim", "elim-avail-extern", "globaldce", "mergefunc", "partial-inliner"),
    "strip-dead-prototypes",
)
"""LLVM's passes that rely on the loss of the proxy to free the results of what they delete."""


def find_measured_savings(trace: RecordedTrace, analysis: str | None) -> Savings:
    """A result that cannot be compared gets a line of its own only if it is `analysis`."""
    measurements, structure = trace.measurements, trace.measurements.structure
    selected = analysis and trace.pipeline[analysis].key
    decls = {node.key: node.decl for node in measurements.nodes}
    rows = zip(measurements.nodes, measurements.rows, strict=True)
    comparable = {node.key for node, row in rows if row.break_flag}
    keys = [CFG, *sorted(comparable | ({selected} if selected else set()))]
    pass_keys = _list_transforms(measurements)
    lines = [
        (pass_key, key)
        for pass_key in pass_keys
        for key in keys
        if not _is_refuted(measurements, decls, pass_key, key, key in comparable)
    ]
    if isinstance(structure, LegacyStructure):
        effects = reschedule_passes(measurements, structure, lines)
    else:
        assert isinstance(structure, NewStructure)
        module_keys = (key for key in pass_keys if decls[key].kind == "module")
        lines = [*dict.fromkeys([*lines, *((key, FUNCTION_PROXY) for key in module_keys)])]
        effects = replay_caches(structure, lines)

    def make_saving(pass_key: str, key: str, effect: Effect) -> Saving:
        if isinstance(structure, LegacyStructure):
            usage = ("preserves_cfg", "") if key == CFG else ("preserves", key)
            line = format_statement(structure.declared, *usage)
        else:
            line = " ".join(_iter_statements(key, decls, effect.needs_proxy))
        changes, decl = measurements.changes[pass_key], decls[pass_key]
        builds = {result: count for result, count in effect.builds.most_common() if count}
        return Saving(
            *(pass_key, decl.name, key, builds, line),
            make_fix=lambda: make_preserve_fix(trace.pipeline, decl, key, line),
            intact_runs=changes.run_count if key in (CFG, FUNCTION_PROXY, *comparable) else None,
            cfg_runs=changes.cfg_run_count * (key != FUNCTION_PROXY),
            seconds=effect.seconds,
        )

    def is_relevant(pass_key: str, key: str, effect: Effect) -> bool:
        """A line in a module pass must save more than the proxy's line alone."""
        proxy_effect = effects.get((pass_key, FUNCTION_PROXY)) if key != FUNCTION_PROXY else None
        if effect.builds.total() <= (proxy_effect.builds.total() if proxy_effect else 0):
            return False
        if effect.needs_proxy and pass_key in FUNCTION_DELETING_PASSES:
            return False
        return not selected or selected == key or effect.builds[selected] > 0

    savings = [
        make_saving(*pair, effect) for pair, effect in effects.items() if is_relevant(*pair, effect)
    ]
    savings.sort(key=lambda saving: (-saving.saved, saving.analysis != CFG))
    return Savings(savings, Evidence.MEASURED)


def _list_transforms(measurements: Measurements) -> list[str]:
    parent_rows = {row.parent for row in measurements.rows}
    rows = (i for i, row in enumerate(measurements.rows) if row.role == "pass")
    return [*dict.fromkeys(measurements.nodes[i].key for i in rows if i not in parent_rows)]


def _is_refuted(
    measurements: Measurements, decls: dict[str, Pass], pass_key: str, key: str, is_comparable: bool
) -> bool:
    """`key` is not in `decls` for the line that preserves the CFG."""
    decl, analysis, changes = decls[pass_key], decls.get(key), measurements.changes[pass_key]
    is_updated = analysis and analysis.key in changes.updated_keys
    if not is_updated and is_known_unsafe(decl, analysis, decls):
        return True
    if analysis and is_comparable:
        return analysis.key in changes.broken_keys
    return bool(changes.cfg_run_count or changes.broken_keys)


def _iter_statements(key: str, decls: Mapping[str, Pass], needs_proxy: bool) -> Iterator[str]:
    if needs_proxy:
        yield NEW_MANAGER_STATEMENTS["preserves_proxies"]
    if key == CFG:
        yield NEW_MANAGER_STATEMENTS["preserves_cfg"]
    elif key != FUNCTION_PROXY:
        yield NEW_MANAGER_STATEMENTS["preserves"].format(decls[key].name)
