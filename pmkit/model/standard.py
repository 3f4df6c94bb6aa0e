"""The analyses that the new pass manager's own adaptors use, as LLVM 22 has them."""

from pmkit.model.passes import MACHINE, Pass

MACHINE_FUNCTION, MACHINE_MODULE = "machine-function-info", "machine-module-info"
"""The analysis whose result owns a MachineFunction, and the module analysis that it reads."""

INNER_PROXY = {
    ("module", "cgscc"): "cgscc-proxy",
    ("module", "function"): "function-proxy",
    ("cgscc", "function"): "cgscc-function-proxy",
    ("function", "loop"): "loop-proxy",
    ("module", MACHINE): "module-machine-proxy",
    ("function", MACHINE): "function-machine-proxy",
}
"""From an outer kind of unit to an inner one: the proxy that owns the inner analysis manager."""

OUTER_PROXY = {
    ("cgscc", "module"): "cgscc-module-proxy",
    ("function", "module"): "function-module-proxy",
    ("function", "cgscc"): "function-cgscc-proxy",
    ("loop", "function"): "loop-function-proxy",
    ("loop", "module"): "loop-function-proxy",
    (MACHINE, "function"): "machine-function-proxy",
    (MACHINE, "module"): "machine-module-proxy",
}
"""From an inner kind of unit to an outer one: the proxy that reads the outer analysis manager."""

PROXIES = frozenset([*INNER_PROXY.values(), *OUTER_PROXY.values()])

MACHINE_PROXIES = frozenset(key for (_, inner), key in INNER_PROXY.items() if inner == MACHINE)
"""Each is valid only while all machine function analyses are preserved, as a set."""

NEVER_INVALIDATED = frozenset(
    [
        *OUTER_PROXY.values(),
        *("cgscc-function-proxy", "assumptions", "targetlibinfo", "target-ir"),
        *("basic-aa", "scoped-noalias-aa", "tbaa", MACHINE_MODULE),
    ]
)
"""Results that ignore PreservedAnalyses altogether, even an abandon."""

LOOP_STANDARD = (
    *("aa", "assumptions", "domtree", "loops"),
    *("scalar-evolution", "targetlibinfo", "target-ir"),
)
"""What the loop adaptor computes, in order, and passes to every loop pass."""

LOOP_PRESERVED = ("loop-proxy", "domtree", "loops", "scalar-evolution")
"""What it reports as preserved, whatever the loop passes return."""


def _declare_analysis(key: str, name: str, *requires: str, **fields: object) -> Pass:
    return Pass(key, name=name, analysis=True, requires=requires, **fields)


def _declare_proxy(
    key: str, direction: str, arguments: str, kind: str, *requires: str, **fields: object
) -> Pass:
    return _declare_analysis(
        key, f"{direction}AnalysisManagerProxy<{arguments}>", *requires, kind=kind, **fields
    )


_SCC = "LazyCallGraph::SCC, LazyCallGraph &"
_LOOP = "Loop, LoopStandardAnalysisResults &"
_MACHINE_MANAGER = "MachineFunctionAnalysisManager"
_ALIAS = ("basic-aa", "scoped-noalias-aa", "tbaa")

STANDARD = {
    decl.key: decl
    for decl in [
        _declare_analysis("domtree", "DominatorTreeAnalysis", cfg_only=True),
        _declare_analysis("postdomtree", "PostDominatorTreeAnalysis", cfg_only=True),
        _declare_analysis("loops", "LoopAnalysis", "domtree", cfg_only=True),
        _declare_analysis("domfrontier", "DominanceFrontierAnalysis", "domtree", cfg_only=True),
        _declare_analysis(
            "regions", "RegionInfoAnalysis", "domtree", "postdomtree", "domfrontier", cfg_only=True
        ),
        _declare_analysis("basiccg", "CallGraphAnalysis", argument="callgraph", kind="module"),
        _declare_analysis("lcg", "LazyCallGraphAnalysis", "targetlibinfo", kind="module"),
        _declare_analysis(
            "targetlibinfo", "TargetLibraryAnalysis", argument="target-lib-info", stateless=True
        ),
        _declare_analysis("target-ir", "TargetIRAnalysis", stateless=True),
        _declare_analysis("assumptions", "AssumptionAnalysis", "target-ir", stateless=True),
        _declare_analysis("scoped-noalias-aa", "ScopedNoAliasAA", stateless=True),
        _declare_analysis("tbaa", "TypeBasedAA", stateless=True),
        _declare_analysis(
            *("basic-aa", "BasicAA", "targetlibinfo"),
            transitive=["assumptions", "domtree"],
            stateless=True,
        ),
        _declare_analysis(
            *("aa", "AAManager", "targetlibinfo", *_ALIAS, "function-module-proxy"),
            transitive=_ALIAS,
            stateless=True,
        ),
        _declare_analysis("memoryssa", "MemorySSAAnalysis", transitive=["domtree", "aa"]),
        _declare_analysis(
            *("scalar-evolution", "ScalarEvolutionAnalysis", "targetlibinfo"),
            transitive=["assumptions", "domtree", "loops"],
        ),
        _declare_proxy("function-proxy", "Inner", "FunctionAnalysisManager, Module", "module"),
        _declare_proxy(
            *("cgscc-proxy", "Inner", "CGSCCAnalysisManager, Module", "module"),
            transitive=["function-proxy", "lcg"],
        ),
        _declare_proxy("loop-proxy", "Inner", "LoopAnalysisManager, Function", "function", "loops"),
        _declare_analysis(
            "cgscc-function-proxy",
            "FunctionAnalysisManagerCGSCCProxy",
            "cgscc-module-proxy",
            argument="fam-proxy",
            kind="cgscc",
        ),
        _declare_proxy("cgscc-module-proxy", "Outer", f"ModuleAnalysisManager, {_SCC}", "cgscc"),
        _declare_proxy(
            "function-module-proxy", "Outer", "ModuleAnalysisManager, Function", "function"
        ),
        _declare_proxy(
            "function-cgscc-proxy", "Outer", "CGSCCAnalysisManager, Function", "function"
        ),
        _declare_proxy("loop-function-proxy", "Outer", f"FunctionAnalysisManager, {_LOOP}", "loop"),
        _declare_analysis(MACHINE_MODULE, "MachineModuleAnalysis", kind="module", stateless=True),
        _declare_analysis(
            MACHINE_FUNCTION, "MachineFunctionAnalysis", MACHINE_MODULE, stateless=True
        ),
        _declare_proxy("module-machine-proxy", "Inner", f"{_MACHINE_MANAGER}, Module", "module"),
        _declare_proxy(
            "function-machine-proxy", "Inner", f"{_MACHINE_MANAGER}, Function", "function"
        ),
        _declare_proxy(
            "machine-module-proxy", "Outer", "ModuleAnalysisManager, MachineFunction", MACHINE
        ),
        _declare_analysis(
            "machine-function-proxy", "FunctionAnalysisManagerMachineFunctionProxy", kind=MACHINE
        ),
    ]
}
