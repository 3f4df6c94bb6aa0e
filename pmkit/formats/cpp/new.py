"""Writes passes and analyses for the new pass manager."""

from collections.abc import Iterable, Iterator

from pmkit.formats.cpp.statements import UNIT_CLASSES, format_pass_class, format_statement
from pmkit.formats.cpp.writer import Writer, format_block, format_comment, format_literal
from pmkit.model.nesting import Adaptor, build_adaptor_tree, get_max_repetitions
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.standard import INNER_PROXY, LOOP_STANDARD, MACHINE_FUNCTION, OUTER_PROXY

PREFIXES = {
    "module": "Module",
    "cgscc": "CGSCC",
    "function": "Function",
    "loop": "Loop",
    MACHINE: "MachineFunction",
}
HEADERS = {
    "cgscc": "Analysis/CGSCCPassManager.h",
    "loop": "Transforms/Scalar/LoopPassManager.h",
    MACHINE: "CodeGen/MachinePassManager.h",
}

EXTRA_PARAMETERS = {
    "cgscc": (", LazyCallGraph &Extra", ", CGSCCUpdateResult &"),
    "loop": (", LoopStandardAnalysisResults &Extra", ", LPMUpdater &"),
}
"""What `run` takes after the analysis manager: in an analysis, and additionally in a transform."""

OUTER_UNITS = {
    ("cgscc", "module"): "*IR.begin()->getFunction().getParent()",
    ("function", "module"): "*IR.getParent()",
    ("loop", "function"): "*IR.getHeader()->getParent()",
    (MACHINE, "module"): "*IR.getFunction().getParent()",
}
INNER_LOOPS = {
    ("module", "function"): ("for (Function &f : IR) if (!f.isDeclaration())", "f"),
    ("cgscc", "function"): ("for (LazyCallGraph::Node &node : IR)", "node.getFunction()"),
}
"""The loop over the inner units of `IR`, and the expression for one of them."""

ADAPTOR_FACTORIES = {
    ("module", "cgscc"): "createModuleToPostOrderCGSCCPassAdaptor",
    ("module", "function"): "createModuleToFunctionPassAdaptor",
    ("cgscc", "function"): "createCGSCCToFunctionPassAdaptor",
    ("function", "loop"): "createFunctionToLoopPassAdaptor",
    ("function", MACHINE): "createFunctionToMachineFunctionPassAdaptor",
}


class NewWriter(Writer):
    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(pipeline)
        fields = "required", "uses", "peeks", "preserves", "abandons"
        keys = (key for decl in self.names for field in fields for key in getattr(decl, field))
        referenced = set(map(self.resolve_key, keys))
        self.analyses = {
            decl: name
            for decl, name in self.names.items()
            if decl.analysis or decl in referenced or decl.kind not in PREFIXES
        }
        # A transform that is also requested as an analysis needs a class for each role.
        self.transforms = {
            decl: self.make_name(decl) if decl in self.analyses else name
            for decl, name in self.names.items()
            if decl not in self.analyses
            or (not decl.analysis and decl.kind in PREFIXES and decl in pipeline.added)
        }

    def iter_blocks(self) -> Iterator[Iterable[str]]:
        self.headers.update(["IR/Module.h", "IR/PassManager.h"])
        yield from (self._declare_analysis(*item) for item in self.analyses.items())
        for decl, name in self.analyses.items():
            if decl.kind in PREFIXES:
                head = f"{name}::Result {name}::run({self._format_parameters(decl.kind, False)})"
                yield format_block(head, [*self._iter_requests(decl), "return {};"])
                head = (
                    f"bool {name}::Result::invalidate({_format_invalidate_parameters(decl.kind)})"
                )
                yield format_block(head, self._iter_invalidation(decl, name))
        yield from (self._define_transform(*item) for item in self.transforms.items())
        for kind, prefix in PREFIXES.items():
            analyses = (
                n
                for d, n in self.analyses.items()
                if d.kind in (kind, "immutable") and d.registered
            )
            kinds = {decl.kind for decl in self.names}
            if kind in kinds and (
                lines := [f"AM.registerPass([] {{ return {n}(); }});" for n in analyses]
            ):
                yield format_block(f"void registerAnalyses({prefix}AnalysisManager &AM)", lines)
        statements = self._iter_additions(build_adaptor_tree(self.pipeline), "PM")
        yield format_block("void addPasses(ModulePassManager &PM)", statements)

    def _format_parameters(self, kind: str, is_transform: bool) -> str:
        self.headers.add(HEADERS.get(kind, "IR/PassManager.h"))
        extra = "".join(EXTRA_PARAMETERS.get(kind, ())[: 1 + is_transform])
        return f"{UNIT_CLASSES.get(kind, 'Module')} &IR, {PREFIXES[kind]}AnalysisManager &AM{extra}"

    def _declare_analysis(self, decl: Pass, name: str) -> list[str]:
        invalidate = "template <class... Ts> bool invalidate(Ts &...) { return false; }"
        run = "template <class... Ts> Result run(Ts &...) { return {}; }"
        if decl.kind in PREFIXES:  # Otherwise it is valid on any unit, and never invalidated.
            invalidate = f"bool invalidate({_format_invalidate_parameters(decl.kind)});"
            run = f"Result run({self._format_parameters(decl.kind, False)});"
        members = [
            "static inline AnalysisKey Key;",
            f"static StringRef name() {{ return {format_literal(decl.name)}; }}",
            *format_block("struct Result", [invalidate], "};"),
            run,
        ]
        head = f"struct {name} : AnalysisInfoMixin<{name}>"
        return [format_comment(decl), *format_block(head, members, "};")]

    def _define_transform(self, decl: Pass, name: str) -> list[str]:
        head = f"PreservedAnalyses run({self._format_parameters(decl.kind, True)})"
        members = [
            f"static StringRef name() {{ return {format_literal(decl.name)}; }}",
            *["static bool isRequired() { return true; }"] * (not decl.optional),
            *format_block(head, [*self._iter_requests(decl), *self._iter_preserved(decl)]),
        ]
        head = f"struct {name} : PassInfoMixin<{name}>"
        return [format_comment(decl), *format_block(head, members, "};")]

    def _iter_requests(self, decl: Pass) -> Iterator[str]:
        arguments = "IR, Extra" if decl.kind in EXTRA_PARAMETERS else "IR"
        for key in dict.fromkeys(decl.required + decl.uses + decl.peeks):
            analysis = self.resolve_key(key)
            name, kinds = self.reference_class(analysis), (decl.kind, analysis.kind)
            method = "getResult" if key in decl.required else "getCachedResult"
            if analysis.kind in (decl.kind, "immutable"):
                yield f"AM.{method}<{name}>({arguments if key in decl.required else 'IR'});"
            elif decl.kind == "loop" and analysis.key in (*LOOP_STANDARD, "memoryssa"):
                yield f"// The loop adaptor passes the result of {name} in Extra."
            elif kinds == (MACHINE, "function"):
                proxy = f"AM.getResult<{self._reference_key(OUTER_PROXY[kinds])}>(IR)"
                yield f"{proxy}.getManager().{method}<{name}>(IR.getFunction());"
            elif kinds == ("function", MACHINE):
                proxy = f"AM.getResult<{self._reference_key(INNER_PROXY[kinds])}>(IR)"
                code = f"AM.getResult<{self._reference_key(MACHINE_FUNCTION)}>(IR).getMF()"
                yield f"{proxy}.getManager().{method}<{name}>({code});"
            elif kinds in OUTER_UNITS:
                proxy = f"AM.getResult<{self._reference_key(OUTER_PROXY[kinds])}>({arguments})"
                yield f"{proxy}.getCachedResult<{name}>({OUTER_UNITS[kinds]});"
            elif kinds in INNER_LOOPS:
                proxy = f"AM.getResult<{self._reference_key(INNER_PROXY[kinds])}>({arguments})"
                yield INNER_LOOPS[kinds][0]
                yield f"  {proxy}.getManager().{method}<{name}>({INNER_LOOPS[kinds][1]});"
            else:
                yield f"// Not translated: a request for the {analysis.kind} analysis {name}."
        if decl.frees_machine_function:
            yield f"AM.clearAnalysis<{self._reference_key(MACHINE_FUNCTION)}>(IR);"
        if decl.devirtualizes:
            yield "// Not translated: it makes an indirect call direct."

    def _reference_key(self, key: str) -> str:
        return self.reference_class(self.resolve_key(key))

    def _iter_preserved(self, decl: Pass) -> Iterator[str]:
        preserves_all = decl.preserves_all or not decl.changes
        yield f"PreservedAnalyses PA = PreservedAnalyses::{'all' if preserves_all else 'none'}();"
        if not preserves_all:
            proxies = [
                proxy
                for (outer, inner), proxy in INNER_PROXY.items()
                if outer == decl.kind and (inner != MACHINE or self.pipeline.has_machine_functions)
            ]
            for key in (*decl.preserves, *proxies * decl.preserves_proxies):
                yield f"PA.preserve<{self._reference_key(key)}>();"
            yield from [format_statement(self.pipeline, "preserves_cfg")] * decl.preserves_cfg
            for kind in decl.preserves_all_on:
                self.headers.add(HEADERS.get(kind, "IR/PassManager.h"))
                yield format_statement(self.pipeline, "preserves_all_on", kind)
        yield from (f"PA.abandon<{self._reference_key(key)}>();" for key in decl.abandons)
        yield "return PA;"

    def _iter_invalidation(self, decl: Pass, name: str) -> Iterator[str]:
        unit = UNIT_CLASSES.get(decl.kind, "Module")
        tests = ["preserved()", f"preservedSet<AllAnalysesOn<{unit}>>()"]
        tests += ["preservedSet<CFGAnalyses>()"] * decl.cfg_only
        tests = ["preservedWhenStateless()"] if decl.stateless else tests
        yield f"auto checker = PA.getChecker<{name}>();"
        yield f"if ({' && '.join(f'!checker.{test}' for test in tests)}) return true;"
        for analysis in map(self.resolve_key, decl.transitive):
            if analysis.kind == decl.kind:
                yield f"if (Inv.invalidate<{self.reference_class(analysis)}>(IR, PA)) return true;"
            elif analysis.kind != "immutable":
                yield f"// Not translated: the dependency on {self.reference_class(analysis)}."
        yield "return false;"

    def _iter_additions(self, adaptor: Adaptor, manager: str) -> Iterator[str]:
        for child in adaptor.children:
            if isinstance(child, int):
                decl = self.pipeline.added[child]
                self.headers.add(HEADERS.get(decl.kind, "IR/PassManager.h"))
                name = self.transforms.get(decl) or self.reference_class(decl)
                yield f"{manager}.addPass({format_pass_class(decl, name)}());"
                continue
            inner = f"inner{manager}" if manager == "PM" else f"{manager}_"
            argument = f"std::move({inner})"
            if factory := ADAPTOR_FACTORIES.get((adaptor.kind, child.kind)):
                options = ", true" * ("eager-inv" in child.name or child.name == "loop-mssa")
                if "no-rerun" in child.name:
                    options = f"{options or ', false'}, true"
                argument = f"{factory}({argument}{options})"
            elif (limit := get_max_repetitions(child.name)) is not None:
                argument = f"createDevirtSCCRepeatedPass({argument}, {limit})"
            elif child.name != child.kind:
                yield f"// Not translated: the {child.name} adaptor around these passes."
            self.headers.add(HEADERS.get(child.kind, "IR/PassManager.h"))
            lines = [
                f"{PREFIXES[child.kind]}PassManager {inner};",
                *self._iter_additions(child, inner),
            ]
            yield from format_block("", [*lines, f"{manager}.addPass({argument});"])


def _format_invalidate_parameters(kind: str) -> str:
    invalidator = f"{PREFIXES[kind]}AnalysisManager::Invalidator"
    return (
        f"{UNIT_CLASSES.get(kind, 'Module')} &IR, const PreservedAnalyses &PA, {invalidator} &Inv"
    )
