"""The C++ statement for one declaration or one entry, under the pipeline's pass manager."""

from pmkit.formats.cpp.names import USAGE_METHODS, find_llvm_name, get_cpp_name
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline import Pipeline

NEW_MANAGER_STATEMENTS = {
    "requires": "AM.getResult<{}>(IR);",
    "transitive": "if (Inv.invalidate<{}>(IR, PA)) return true; // in Result::invalidate()",
    "uses": "AM.getCachedResult<{}>(IR);",
    "preserves": "PA.preserve<{}>();",
    "abandons": "PA.abandon<{}>();",
    "preserves_cfg": "PA.preserveSet<CFGAnalyses>();",
    "preserves_all": "return PreservedAnalyses::all();",
    "preserves_proxies": "PA.preserve<FunctionAnalysisManagerModuleProxy>();",
}

UNIT_CLASSES = {
    "cgscc": "LazyCallGraph::SCC",
    "function": "Function",
    "loop": "Loop",
    MACHINE: "MachineFunction",
}

_REQUIRE_ARGUMENTS = {
    "cgscc": ", CGSCCAnalysisManager, LazyCallGraph &, CGSCCUpdateResult &",
    "loop": ", LoopAnalysisManager, LoopStandardAnalysisResults &, LPMUpdater &",
}


def format_statement(pipeline: Pipeline, field: str, key: str = "") -> str:
    """Return the statement that sets the flag `field`, or that adds `key` to the set `field`."""
    if field == "preserves_all_on":
        return f"PA.preserveSet<AllAnalysesOn<{UNIT_CLASSES.get(key, 'Module')}>>();"
    name = key and _get_name(pipeline, pipeline[key])
    if not pipeline.is_legacy:
        return NEW_MANAGER_STATEMENTS[field].format(name)
    is_generated = key not in pipeline.cpp_names and key and not find_llvm_name(pipeline[key], True)
    return format_usage_call(field, f"{name}ID" if is_generated else name)


def format_usage_call(field: str, name: str) -> str:
    """Return the call on AnalysisUsage. `name` is a class, an ID, or empty for a flag."""
    method = USAGE_METHODS[field]
    if name.endswith("ID"):
        return f"AU.{method}ID({name});"
    return f"AU.{method}<{name}>();" if name else f"AU.{method}();"


def format_add(pipeline: Pipeline, decl: Pass) -> str:
    """Return the statement that adds `decl` to a pass manager."""
    name = _get_name(pipeline, decl)
    if not pipeline.is_legacy:
        return f"PM.addPass({format_pass_class(decl, name)}());"
    return (
        f"PM.add(Pass::createPass(&{name}));" if name.endswith("ID") else f"PM.add(new {name}());"
    )


def format_pass_class(decl: Pass, name: str) -> str:
    """Return the class to add to a new pass manager, where an analysis needs a wrapper."""
    arguments = UNIT_CLASSES.get(decl.kind, "Module") + _REQUIRE_ARGUMENTS.get(decl.kind, "")
    return f"RequireAnalysisPass<{name}, {arguments}>" if decl.analysis else name


def _get_name(pipeline: Pipeline, decl: Pass) -> str:
    return pipeline.cpp_names.get(decl.key) or get_cpp_name(pipeline, decl)
