"""The preservation rule of each pass manager: does a pass preserve an analysis, and why?"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline_data import PipelineData
from pmkit.model.standard import INNER_PROXY, MACHINE_PROXIES, NEVER_INVALIDATED, PROXIES, STANDARD


class Preservation(Enum):
    """The outcome of the rule, true if the analysis is preserved. The first that applies wins."""

    ALL = auto()  # preserves_all
    ALL_ON_UNIT = auto()  # preserves_all_on
    CFG = auto()  # preserves_cfg
    LISTED = auto()  # preserves
    STATELESS = auto()  # The analysis is immutable or stateless, so it needs no declaration.
    NOT_DECLARED = auto()
    ABANDONED = auto()
    TRANSITIVE_DROPPED = auto()  # Declared, but removed by `Rules.transitive_remedy`.
    PROXY_LOST = auto()  # Declared, but the proxy of its analysis manager is not preserved.

    def __bool__(self) -> bool:
        return self._value_ <= Preservation.STATELESS._value_  # `value` is a slow descriptor.

    @property
    def is_declared(self) -> bool:
        """Whether the analysis is preserved because of a declaration of the pass."""
        return bool(self) and self is not Preservation.STATELESS


def get_preservation(pipeline: PipelineData, decl: Pass, key: str) -> Preservation:
    """Return whether `decl` preserves the analysis `key` when it changes the IR, and why."""
    rule = get_legacy_preservation if pipeline.is_legacy else get_new_preservation
    return rule(pipeline, decl, key)


def get_legacy_preservation(pipeline: PipelineData, decl: Pass, key: str) -> Preservation:
    """The condition in PMDataManager::removeNotPreservedAnalysis."""
    if decl.preserves_all:
        return Preservation.ALL
    in_cfg_set = decl.preserves_cfg and key in pipeline.cfg_only
    if not in_cfg_set and key not in decl.preserves:
        is_immutable = key in pipeline and pipeline.declared[key].kind == "immutable"
        return Preservation.STATELESS if is_immutable else Preservation.NOT_DECLARED
    if key not in get_effective_preserved_set(pipeline, decl):
        return Preservation.TRANSITIVE_DROPPED
    return Preservation.CFG if in_cfg_set else Preservation.LISTED


def get_effective_preserved_set(pipeline: PipelineData, decl: Pass) -> Sequence[str]:
    """AnalysisUsage::getPreservedSet, less what `transitive_remedy = "drop"` removes."""
    keys = pipeline.get_preserved_set(decl)
    is_dropping = pipeline.rules.transitive_remedy == "drop"
    return pipeline.drop_unpreserved_transitive(keys) if is_dropping else keys


def get_new_preservation(pipeline: PipelineData, decl: Pass, key: str) -> Preservation:
    """Apply the `PreservedAnalyses` of `decl` to `key`, and to the proxy that owns its result."""
    if not (analysis := pipeline.declared.get(pipeline.implementations.get(key, key))):
        return Preservation.NOT_DECLARED
    preserved = get_preserved_analyses(pipeline, decl)
    unit_kind = decl.kind if analysis.kind == "immutable" else analysis.kind
    preservation = preserved.check_analysis(analysis, unit_kind)
    proxy = INNER_PROXY.get((decl.kind, analysis.kind))
    if preservation and proxy and not preserved.check_analysis(STANDARD[proxy], decl.kind):
        return Preservation.PROXY_LOST
    return preservation


def find_broken_analyses(pipeline: PipelineData, decl: Pass) -> list[str]:
    """Return `decl.breaks`, their groups, and every analysis that points into one of them."""
    worklist = list(decl.breaks)
    for key in worklist:
        group = pipeline.declared[key].implements
        worklist += [
            other.key
            for other in pipeline.declared.values()
            if other.key not in worklist
            and (other.key == group or key in other.transitive + other.points_into)
        ]
    return worklist


def filter_preservable(pipeline: PipelineData, decl: Pass, keys: Iterable[str]) -> list[str]:
    """Return the `keys` that `decl` invalidates unless it declares them preserved."""
    analyses = (pipeline[key] for key in keys if key in pipeline and key not in PROXIES)
    return [a.key for a in analyses if not a.is_stateless and a.key != decl.key]


# A set ID is a tuple, so that it cannot collide with the key of an analysis.
ALL_ANALYSES = ("all",)
CFG_ANALYSES = ("cfg",)


def get_set_id(unit_kind: str) -> tuple[str]:
    """AllAnalysesOn<IRUnitT>::ID."""
    return (unit_kind,)


class PreservedAnalyses(NamedTuple):
    """LLVM's PreservedAnalyses: the return value of a pass under the new manager."""

    preserved_ids: frozenset[str | tuple[str]] = frozenset()
    abandoned: frozenset[str] = frozenset()
    """LLVM's NotPreservedAnalysisIDs, which take precedence over every preserved set."""
    sources: tuple[tuple[Any, PreservedAnalyses], ...] = ()
    """Each pass instance that narrowed this value, and what it returned. LLVM has no such field."""

    @property
    def are_all_preserved(self) -> bool:
        return not self.abandoned and ALL_ANALYSES in self.preserved_ids

    def all_analyses_in_set_preserved(self, unit_kind: str) -> bool:
        ids = self.preserved_ids
        return not self.abandoned and (ALL_ANALYSES in ids or get_set_id(unit_kind) in ids)

    def is_preserved(self, key: str) -> bool:
        """PreservedAnalysisChecker::preserved, which ignores the sets."""
        ids = self.preserved_ids
        return key not in self.abandoned and (ALL_ANALYSES in ids or key in ids)

    def check_analysis(self, analysis: Pass, unit_kind: str) -> Preservation:
        """The test in Result::invalidate, before it queries the result's dependencies."""
        key, ids = analysis.key, self.preserved_ids
        if key in NEVER_INVALIDATED and analysis is STANDARD[key]:
            return Preservation.STATELESS
        if key in self.abandoned:
            return Preservation.ABANDONED
        if key in MACHINE_PROXIES and not self.all_analyses_in_set_preserved(MACHINE):
            return Preservation.NOT_DECLARED
        if ALL_ANALYSES in ids:
            return Preservation.ALL
        if get_set_id(unit_kind) in ids:
            return Preservation.ALL_ON_UNIT
        if analysis.cfg_only and CFG_ANALYSES in ids:
            return Preservation.CFG
        if key in ids:
            return Preservation.LISTED
        return Preservation.STATELESS if analysis.is_stateless else Preservation.NOT_DECLARED

    def preserve(self, *ids: str | tuple[str]) -> PreservedAnalyses:
        abandoned = self.abandoned.difference(ids)
        if not abandoned and ALL_ANALYSES in self.preserved_ids:
            ids = ()
        return PreservedAnalyses(self.preserved_ids.union(ids), abandoned, self.sources)

    def abandon(self, *keys: str) -> PreservedAnalyses:
        ids = self.preserved_ids.difference(keys)
        return PreservedAnalyses(ids, self.abandoned.union(keys), self.sources)

    def __and__(self, other: PreservedAnalyses) -> PreservedAnalyses:
        """PreservedAnalyses::intersect. It compares IDs, so a set does not match its members."""
        if other.are_all_preserved or self.are_all_preserved:
            return self if other.are_all_preserved else other
        if self.preserved_ids <= other.preserved_ids and self.abandoned >= other.abandoned:
            return self
        ids, sources = self.preserved_ids & other.preserved_ids, self.sources + other.sources
        return PreservedAnalyses(ids, self.abandoned, sources).abandon(*other.abandoned)

    def with_source(self, node: object) -> PreservedAnalyses:
        return self._replace(sources=((node, self),))


ALL = PreservedAnalyses(frozenset([ALL_ANALYSES]))
NONE = PreservedAnalyses()


def get_preserved_analyses(
    pipeline: PipelineData, decl: Pass, changed: bool = True
) -> PreservedAnalyses:
    """Return what `decl` returns from `run`, given whether it `changed` the IR."""
    preserved, resolve = ALL, pipeline.implementations.get
    if changed and not decl.preserves_all:
        preserved = NONE.preserve(
            *(resolve(key, key) for key in decl.preserves),
            *([CFG_ANALYSES] if decl.preserves_cfg else []),
            *(INNER_PROXY.values() if decl.preserves_proxies else []),
            *map(get_set_id, decl.preserves_all_on),
        )
    return preserved.abandon(*(resolve(key, key) for key in decl.abandons))
