"""Executable passes, and the small IR that they transform. See docs/bodies.md."""

from pmkit.ir.api import Requests, analysis, transform
from pmkit.ir.program import Program
from pmkit.model.cfg import Cfg, Instruction
from pmkit.model.cfg_text import instruction
from pmkit.model.passes import LIBRARY

liveness = LIBRARY["liveness"]
split_edges = LIBRARY["split-edges"]
merge_blocks = LIBRARY["merge-blocks"]
remove_dead_code = LIBRARY["remove-dead-code"]
remove_redundancy = LIBRARY["remove-redundancy"]
hoist = LIBRARY["hoist"]
thread_jumps = LIBRARY["thread-jumps"]

__all__ = [
    "Cfg",
    "Instruction",
    "Program",
    "Requests",
    "analysis",
    "hoist",
    "instruction",
    "liveness",
    "merge_blocks",
    "remove_dead_code",
    "remove_redundancy",
    "split_edges",
    "thread_jumps",
    "transform",
]
