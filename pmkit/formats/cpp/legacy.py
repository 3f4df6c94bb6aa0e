"""Writes passes for the legacy pass manager."""

from collections.abc import Iterable, Iterator

from pmkit.formats.cpp.statements import format_usage_call
from pmkit.formats.cpp.writer import Writer, format_block, format_comment, format_literal
from pmkit.model.passes import Pass

BASES = {
    "immutable": ("ImmutablePass", "", "Pass.h"),
    "group": ("ImmutablePass", "", "Pass.h"),
    "module": ("ModulePass", "runOnModule(Module &)", "Pass.h"),
    "cgscc": ("CallGraphSCCPass", "runOnSCC(CallGraphSCC &)", "Analysis/CallGraphSCCPass.h"),
    "function": ("FunctionPass", "runOnFunction(Function &)", "Pass.h"),
    "loop": ("LoopPass", "runOnLoop(Loop *, LPPassManager &)", "Analysis/LoopPass.h"),
    "region": ("RegionPass", "runOnRegion(Region *, RGPassManager &)", "Analysis/RegionPass.h"),
}
"""For each kind of pass: its base class, the method that runs it, and the header."""


class LegacyWriter(Writer):
    def iter_blocks(self) -> Iterator[Iterable[str]]:
        self.headers.update(["Pass.h", "IR/LegacyPassManager.h"])
        yield [f"extern char &{name}ID;" for name in self.names.values()]
        for decl in self.pipeline.passes.values():
            if decl not in self.names:
                title = f"{self.reference_class(decl)} is LLVM's own. The pipeline assumes:"
                yield [
                    f"// {line}" for line in (title, *(f"  {c}" for c in self._iter_calls(decl)))
                ]
        yield from (self._iter_class(decl, name) for decl, name in self.names.items())
        statements = map(self._format_add, self.pipeline.added)
        yield format_block("void addPasses(legacy::PassManagerBase &PM)", statements)

    def _iter_calls(self, decl: Pass) -> Iterator[str]:
        calls = [
            *(
                ("transitive" if key in decl.transitive else "requires", key)
                for key in decl.required
            ),
            *((field, key) for field in ("uses", "preserves") for key in getattr(decl, field)),
        ]
        for field, key in calls:
            analysis = self.resolve_key(key)
            yield format_usage_call(
                field, self.reference_class(analysis) + "ID" * (analysis in self.names)
            )
        for flag in ("preserves_cfg", "preserves_all"):
            if getattr(decl, flag):
                yield format_usage_call(flag, "")

    def _iter_class(self, decl: Pass, name: str) -> Iterator[str]:
        base, method, header = BASES[decl.kind]
        self.headers.add(header)
        members = [
            "static inline char ID = 0;",
            f"{name}() : {base}(ID) {{}}",
            f"StringRef getPassName() const override {{ return {format_literal(decl.name)}; }}",
            *format_block(
                "void getAnalysisUsage(AnalysisUsage &AU) const override", self._iter_calls(decl)
            ),
        ]
        if method:
            members.append(
                f"bool {method} override {{ return {format_literal(bool(decl.changes))}; }}"
            )
        yield format_comment(decl)
        yield from format_block(f"struct {name} : {base}", members, "};")
        yield f"char &{name}ID = {name}::ID;"
        if decl.registered and self.pipeline[decl.key] == decl:
            values: list[str | bool] = [decl.argument, decl.registered_name]
            arguments = ", ".join(map(format_literal, [*values, decl.cfg_only, decl.analysis]))
            yield f"static RegisterPass<{name}> register{name}({arguments});"

    def _format_add(self, decl: Pass) -> str:
        name = self.reference_class(decl)
        if decl in self.names:
            return f"PM.add(new {name}());"
        # Some of LLVM's constructors take arguments, so the registry creates the pass.
        return f"PM.add(Pass::createPass(&{name if name.endswith('ID') else f'{name}::ID'}));"
