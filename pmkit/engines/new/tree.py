"""Converts the adaptor tree of a pipeline into the nodes that events refer to."""

from itertools import count

from pmkit.model.nesting import Adaptor, build_adaptor_tree, wrap_analysis
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.trace.schedule import Node, Schedule

ADAPTOR_CLASSES = {
    ("", "module"): "ModulePassManager",
    ("module", "cgscc"): "ModuleToPostOrderCGSCCPassAdaptor",
    ("module", "function"): "ModuleToFunctionPassAdaptor",
    ("cgscc", "function"): "CGSCCToFunctionPassAdaptor",
    ("function", "loop"): "FunctionToLoopPassAdaptor",
    ("module", "module"): "CoroConditionalWrapper",
    ("cgscc", "cgscc"): "DevirtSCCRepeatedPass",
    ("function", MACHINE): "FunctionToMachineFunctionPassAdaptor",
    ("loop", "loop"): "LoopPassManager",
}

# LoopCanonicalizationFPM. Each changes only a function that is not in its form yet.
CANONICALIZATION_PASSES = [
    Pass(
        "<loop-simplify>",
        name="LoopSimplifyPass",
        requires=["loops", "domtree", "assumptions"],
        preserves=["domtree", "loops", "scalar-evolution", "memoryssa"],
        changes=False,
    ),
    Pass(
        "<lcssa>",
        name="LCSSAPass",
        requires=["loops", "domtree"],
        preserves=["scalar-evolution", "memoryssa"],
        preserves_cfg=True,
        changes=False,
    ),
]


def build_schedule(pipeline: Pipeline, ids: count[int]) -> Schedule:
    """The `argument` of an adaptor's declaration is its name in -passes."""

    def build_node(adaptor: Adaptor, outer: Node | None) -> Node:
        outer_kind = outer.manages if outer else ""
        decl = Pass(
            f"<{adaptor.name} adaptor>",
            name=ADAPTOR_CLASSES[outer_kind, adaptor.kind],
            argument=adaptor.name,
            kind=outer_kind or "module",
            optional=False,
        )
        node = Node(next(ids), decl, manages=adaptor.kind)
        if outer:
            outer.add_child(node)
        is_loop_adaptor = (outer_kind, adaptor.kind) == ("function", "loop")
        for canonicalization_pass in CANONICALIZATION_PASSES if is_loop_adaptor else ():
            node.add_child(Node(next(ids), canonicalization_pass, required_by=node))
        for item in adaptor.children:
            if isinstance(item, Adaptor):
                build_node(item, node)
            else:
                node.add_child(Node(next(ids), wrap_analysis(pipeline.added[item]), entry=item))
        return node

    return Schedule(build_node(build_adaptor_tree(pipeline), None))
