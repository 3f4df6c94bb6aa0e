"""What LLVM's own passes and analyses can do. Any other class can request and invalidate anything.

Everything here is by class name, which is all that a log prints.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from pmkit.model.catalog import declare_registered, get_registrations_by_key
from pmkit.model.names import get_opt_names
from pmkit.model.passes import Pass
from pmkit.model.standard import INNER_PROXY, NEVER_INVALIDATED, STANDARD

FUNCTION_PROXY, CGSCC_PROXY, SCC_FUNCTION_PROXY, LOOP_PROXY = (
    STANDARD[key].name
    for key in ("function-proxy", "cgscc-proxy", "cgscc-function-proxy", "loop-proxy")
)
MACHINE_PROXY, MODULE_MACHINE_PROXY, MACHINE_FUNCTION = (
    STANDARD[key].name
    for key in ("function-machine-proxy", "module-machine-proxy", "machine-function-info")
)
MACHINE_ADAPTOR_REQUESTS = (MACHINE_PROXY, MACHINE_FUNCTION)
FREE_MACHINE_FUNCTION = "FreeMachineFunctionPass"
CANONICALIZATION = ["LoopSimplifyPass", "LCSSAPass"]
"""What a loop adaptor runs first. The log shows them as ordinary function passes."""

_MANAGER_ALIASES = {
    "Module": "Module",
    "LazyCallGraph::SCC, LazyCallGraph &": "CGSCC",
    "Function": "Function",
    "MachineFunction": "MachineFunction",
    "Loop, LoopStandardAnalysisResults &": "Loop",
}


@lru_cache(maxsize=1024)
def normalize_class_name(name: str) -> str:
    """Return `name` as STANDARD spells it. The spelling depends on the compiler that built LLVM."""
    name = re.sub(r"llvm::|\b(?:class|struct) ", "", name)
    name = re.sub(" ?&", " &", re.sub(", ?", ", ", name)).replace(" >", ">")
    for arguments, alias in _MANAGER_ALIASES.items():
        name = name.replace(f"<AnalysisManager<{arguments}>", f"<{alias}AnalysisManager")
    return name


class AnalysisBehaviour(NamedTuple):
    kind: str
    requests: tuple[str, ...] = ()
    """What its `run` always requests."""
    optional_requests: tuple[str, ...] = ()
    """What it requests under some options, or in some releases."""
    dependencies: tuple[str, ...] = ()
    """The results on its unit whose invalidation invalidates it, in the order that it checks."""
    is_stateless: bool = False
    can_be_abandoned: bool = True
    is_cfg_only: bool = False


_CATALOG_KEYS = (
    *("block-freq", "branch-prob", "cycles", "da", "demanded-bits", "ephemerals", "iv-users"),
    *("function-last-run-tracking", "inline-advisor", "lazy-value-info", "opt-remark-emit"),
    *("phi-values", "profile-summary", "should-not-run-function-passes", "uniformity"),
    *("should-run-extra-vector-passes", "machine-block-freq", "machine-branch-prob"),
    *("machine-dom-tree", "machine-loops", "machine-post-dom-tree", "slot-indexes"),
)
"""The analyses whose requests in every release include those that the catalog has measured."""

_DECLARATIONS = STANDARD | {
    key: declare_registered(get_registrations_by_key()[key]) for key in _CATALOG_KEYS
}


def _describe_analysis(decl: Pass) -> AnalysisBehaviour:
    proxies = (INNER_PROXY.get((decl.kind, _DECLARATIONS[key].kind)) for key in decl.required)
    return AnalysisBehaviour(
        decl.kind,
        tuple(_DECLARATIONS[key].name for key in (*filter(None, proxies), *decl.required)),
        dependencies=tuple(_DECLARATIONS[key].name for key in decl.transitive),
        is_stateless=decl.stateless or decl.key in NEVER_INVALIDATED,
        can_be_abandoned=decl.key not in NEVER_INVALIDATED,
        is_cfg_only=decl.cfg_only and decl.kind == "function",
    )


_AA, _AC, _DT, _LI, _SE, _TLI, _TTI, _MSSA, _OUTER, _BFI, _PHI, _LVI, _ORE, _PSI = (
    _DECLARATIONS[key].name
    for key in (
        *("aa", "assumptions", "domtree", "loops", "scalar-evolution", "targetlibinfo"),
        *("target-ir", "memoryssa", "function-module-proxy", "block-freq", "phi-values"),
        *("lazy-value-info", "opt-remark-emit", "profile-summary"),
    )
)

ANALYSES = {decl.name: _describe_analysis(decl) for decl in _DECLARATIONS.values()}
# A log can come from another release or from other options than the catalog.
ANALYSES |= {
    _AA: ANALYSES[_AA]._replace(
        optional_requests=("SCEVAA", "objcarc::ObjCARCAA", "AMDGPUAA", "NVPTXAA"),
        dependencies=(*ANALYSES[_AA].dependencies, "SCEVAA"),
    ),
    LOOP_PROXY: ANALYSES[LOOP_PROXY]._replace(dependencies=(_DT, _LI, _AA, _MSSA, _SE)),
    _LVI: ANALYSES[_LVI]._replace(optional_requests=(_TLI,)),
    _ORE: ANALYSES[_ORE]._replace(
        optional_requests=(_BFI, _OUTER), dependencies=(_BFI,), can_be_abandoned=False
    ),
    _PSI: ANALYSES[_PSI]._replace(can_be_abandoned=False),
    MACHINE_FUNCTION: ANALYSES[MACHINE_FUNCTION]._replace(requests=(_OUTER,)),
    "LoopAccessAnalysis": AnalysisBehaviour(
        "function", (_SE, _AA, _DT, _LI, _TLI), (_TTI, _AC), (_AA, _SE, _LI, _DT)
    ),
    "MemoryDependenceAnalysis": AnalysisBehaviour(
        "function", (_AA, _AC, _TLI, _DT, _PHI), (), (_AA, _AC, _DT, _PHI)
    ),
    "GlobalsAA": AnalysisBehaviour(
        "module", (FUNCTION_PROXY, "CallGraphAnalysis"), (_TLI,), is_stateless=True
    ),
}

OUTER_DEPENDENCIES = {_AA: "GlobalsAA"}
"""The calls of registerOuterAnalysisInvalidation in ANALYSES."""

MACHINE_ANALYSIS = re.compile(
    r"Machine(?!(?:Function|Module)Analysis)|.*(?:MachineFunctionProxy|, MachineFunction>)$"
    r"|(?:Live[A-Z]\w+|SlotIndexes|VirtRegMap|EdgeBundles|SpillPlacement|RegAlloc\w+)Analysis$"
    r"|(?:ReachingDef|GISel\w+)Analysis$"
)


def get_analysis_behaviour(name: str, kind: str) -> AnalysisBehaviour | None:
    behaviour = ANALYSES.get(name)
    return behaviour if behaviour and behaviour.kind == kind else None


class PassBehaviour(NamedTuple):
    """None stands for any analysis."""

    requests: tuple[str, ...] | None = None
    abandons: tuple[str, ...] | None = None
    can_change: bool = True
    """Whether it can return less than all(), apart from what it abandons."""
    preserves_cfg: bool = False

    @property
    def is_inert(self) -> bool:
        return self.abandons == () and not self.can_change


_ABANDONED = {
    "CorrelatedValuePropagationPass": (_LVI,),
    "IRCEPass": (_BFI,),
    "ModuleInlinerWrapperPass": ("InlineAdvisorAnalysis",),
    "VirtRegRewriterPass": ("LiveDebugVariablesAnalysis",),
    "LowerEmuTLSPass": ("GlobalsAA", "ModuleSummaryIndexAnalysis", "StackSafetyGlobalAnalysis"),
    "DevirtSCCRepeatedPass": (),
    "SelectionDAGISelPass": (),
}
_CFG_PRESERVING = {
    *("BDCEPass", "DCEPass", "DivRemPairsPass", "EarlyCSEPass", "Float2IntPass"),
    *("InstCombinePass", "InstSimplifyPass", "LCSSAPass", "PromotePass", "ReassociatePass"),
}
_CANONICALIZATION_REQUESTS = dict(zip(CANONICALIZATION, [(_LI, _DT, _AC), (_LI, _DT)], strict=True))
_WRAPPER = re.compile(r"(Require|Invalidate)AnalysisPass<(\w[\w:]*(?:<.*?>)?)(?:, .*)?>")


@lru_cache(maxsize=1024)
def get_pass_behaviour(name: str) -> PassBehaviour:
    name = normalize_class_name(name)
    if match := _WRAPPER.fullmatch(name):
        analysis, is_require = (match[2],), match[1] == "Require"
        return PassBehaviour(analysis * is_require, analysis * (not is_require), can_change=False)
    if re.fullmatch(
        "NoOp(Module|CGSCC|Function|Loop|LoopNest|MachineFunction)Pass|FreeMachineFunctionPass",
        name,
    ):
        return PassBehaviour((), (), can_change=False)
    if name not in get_opt_names() and name not in _ABANDONED:
        return PassBehaviour()
    is_sanitizer = "Sanitizer" in name and not name.startswith("Machine")
    abandons = ("GlobalsAA",) if is_sanitizer else _ABANDONED.get(name, ())
    requests = _CANONICALIZATION_REQUESTS.get(name)
    return PassBehaviour(requests, abandons, name != "VerifierPass", name in _CFG_PRESERVING)
