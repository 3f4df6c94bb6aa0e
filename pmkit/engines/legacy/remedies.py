"""The remedies in `Rules`, which were proposed for LLVM and which no release has.

With the default rules, each method returns what the pass declares, or has no effect.
"""

from functools import cache

from pmkit.engines.results import Result
from pmkit.model import preservation
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.trace.causes import Cause
from pmkit.trace.schedule import Node, Schedule


class Remedies:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.rules = pipeline, pipeline.rules
        self.get_preserved_set = cache(self._compute_preserved_set)
        self.disables_freeing = self.rules.verify and self.rules.verify_remedy == "keep"

    def _compute_preserved_set(self, decl: Pass) -> frozenset[str]:
        return frozenset(preservation.get_effective_preserved_set(self.pipeline, decl))

    def get_invalidation_cause(self, decl: Pass, key: str) -> Cause:
        outcome = preservation.get_legacy_preservation(self.pipeline, decl, key)
        is_dropped = outcome is preservation.Preservation.TRANSITIVE_DROPPED
        return Cause.TRANSITIVE_DROPPED if is_dropped else Cause.NOT_PRESERVED

    def get_required_transitive_set(self, decl: Pass) -> tuple[str, ...]:
        """AnalysisUsage::getRequiredTransitiveSet, plus what `verify_remedy = "hold"` adds."""
        if self.rules.verify_remedy == "hold":
            return decl.transitive + tuple(key for key in decl.verify_reads if key in decl.requires)
        return decl.transitive

    def find_rejected_keys(self, decl: Pass) -> tuple[str, str] | None:
        """`transitive_remedy = "reject"`: a preserved key, and its unpreserved requirement."""
        if self.rules.transitive_remedy != "reject" or decl.preserves_all:
            return None
        preserved = self.pipeline.get_preserved_set(decl)
        return next(self.pipeline.find_unpreserved_transitive(preserved), None)

    def get_inherited_immutables(self, outer: Schedule | None) -> list[Node]:
        """`inherit_immutables`: the passes of `outer` that an on-the-fly manager can find."""
        return [*outer.immutables] if outer and self.rules.inherit_immutables else []

    def is_executed_flag_clear(self, node: Node, result: Result) -> bool:
        """`executed_flag`: running a pass sets its flag, and freeing or skipping it clears it."""
        scope = self.rules.executed_flag
        has_flag = scope == "all" or (scope == "analyses" and node.decl.analysis)
        return has_flag and result.invalid_reason in (Cause.READS_FREED, Cause.READS_SKIPPED)
