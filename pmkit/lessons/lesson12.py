"""Tasks of lesson 12: safe savings in LLVM's back ends."""

from pmkit import Trace, load
from pmkit.exercises import Exercise, OneOf, Prediction, built_at_most, times_built

_X86 = load("llvm22/x86_64/O2")


def _count_trees(trace: Trace) -> tuple[str, None]:
    return str(trace.builds["machinedomtree"] // len(trace.pipeline.functions)), None


machine_trees = Prediction(
    "recordings/search",
    OneOf(
        "How many machine dominator trees are computed for each function?",
        ["1", "3", "7", "20"],
        _count_trees,
    ),
    hints=["A legacy pass that declares nothing invalidates the tree, even if it changes nothing."],
    because="Six times, the schedule has a pass that does not preserve the tree between two users.",
    show_passes=False,
)

true_claim = Prediction(
    _X86.edit("stack-coloring", preserves_cfg=True),
    times_built("machinedomtree"),
    hints=["Is `stack-coloring` among the causes in step 2? Which passes run just before it?"],
    because="Earlier passes have already invalidated the tree. A claim saves a computation only "
    "if every pass between two users makes it.",
    show_passes=False,
)

preserve_loops = Exercise(
    _X86,
    built_at_most("machine-loops", 3),
    may=["x86-cmov-conversion.preserves", "x86-cmov-conversion.preserves_cfg"],
    hints=["The pass adds blocks, so it cannot preserve the CFG. Which result does it update?"],
    solution=_X86.toggle("x86-cmov-conversion", "preserves", "machine-loops"),
    because="The pass can declare `addPreserved<MachineLoopInfoWrapperPass>()`. That analysis "
    "does not require the tree transitively, so the rule of lesson 10 is not violated.",
)

_start = load("llvm22/aarch64/O2")
_EDITABLE = ["aarch64-simdinstr-opt", "aarch64-copyelim", "early-machinelicm"]
aarch64 = Exercise(
    _start,
    built_at_most("machinedomtree", 5),
    built_at_most("machine-loops", 2),
    may=[f"{key}.{field}" for key in _EDITABLE for field in ("preserves", "preserves_cfg")],
    hints=[
        "A pass that changes no block or edge can preserve all CFG analyses.",
        "One of the three passes changes the CFG, so it must name each result that it updates.",
    ],
    solution=_start.edit("aarch64-simdinstr-opt", preserves_cfg=True)
    .edit("aarch64-copyelim", preserves_cfg=True)
    .toggle("early-machinelicm", "preserves", "machinedomtree"),
    because="Two passes can call `setPreservesCFG()`, and the third gets this lesson's patch.",
)
