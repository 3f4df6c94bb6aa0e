"""The verification of preserved analyses, which only a build with assertions performs."""

from pmkit.engines.legacy.instances import PassInstances
from pmkit.model.program import Unit
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.schedule import Node


def verify_preserved_analysis(instances: PassInstances, by: Node, unit: Unit) -> None:
    """PMDataManager::verifyPreservedAnalysis: verify each available analysis that `by` lists."""
    for key in instances.scheduler.pipeline.get_preserved_set(by.decl):
        node = instances.available.find_analysis_pass(key, by.parent)
        if node and node.decl.verify_reads:
            cause, *via = _verify_analysis(instances, node, unit, by)
            instances.emit(Event(Kind.VERIFY, cause, node, unit, by, (*via,)))


def _verify_analysis(
    instances: PassInstances, node: Node, unit: Unit, by: Node
) -> tuple[Cause, *tuple[Node, ...]]:
    """Pass::verifyAnalysis, which reads the results in `verify_reads`."""
    if instances.is_flag_clear(node):
        return (Cause.NOT_EXECUTED,)
    for key in node.decl.verify_reads:
        if instances.scheduler.rules.verify_remedy == "skip":
            available = instances.available.find_analysis_pass(key, node.parent)
            if not available or instances.is_flag_clear(available):
                return Cause.NOTHING_TO_COMPARE, instances.scheduler.create_placeholder(key)
        if not (operand := node if key == node.key else instances.analysis_impls.get((node, key))):
            raise instances.emit_null_result(node, key, unit)
        _, reason, blamed = instances.get_result(operand)
        if reason is Cause.READS_FREED:
            raise instances.emit_fatal_fault(Cause.VERIFIES_FREED, node, unit, by, operand, *blamed)
        if reason is Cause.READS_SKIPPED:
            raise instances.emit_fatal_fault(Cause.VERIFIES_SKIPPED, node, unit, by, operand)
    return (Cause.PRESERVED,)
