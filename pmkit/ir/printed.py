"""A function of LLVM IR or machine IR, as LLVM printed it, in the form that pmkit draws."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import chain, repeat
from typing import Any

from pmkit.ir.llvm_text import iter_functions
from pmkit.model import graphs
from pmkit.model.cfg import Cfg, Instruction

_MACHINE_LABEL = re.compile(r"^(?:\w+B\t)?bb\.\d+.*:$", re.MULTILINE)
_MACHINE_LINE = re.compile(r"^(?:\w*\t)?  (?!successors:|liveins:)(.*)", re.MULTILINE)
_SLOTS = re.compile(r", ![\w.]+ !\d+| #\d+|, debug-location .*")
"""Metadata attachments and attribute groups, whose numbers change with the rest of the module."""

_NUMBERED = {False: re.compile(r"%\d+\b"), True: re.compile(r"\bbb\.\d+")}
"""The names that LLVM assigns by position, in IR and in machine IR."""

CFG_RESULTS: dict[str, Callable[[Cfg], Any]] = {
    "domtree": lambda cfg: graphs.compute_dominators(cfg.graph, cfg.entry),
    "postdomtree": lambda cfg: graphs.compute_post_dominators(cfg.graph),
    "loops": lambda cfg: graphs.find_natural_loops(cfg.graph, cfg.entry),
}
"""The analyses whose value follows from the CFG."""


class PrintedInstruction(Instruction):
    """`op` is the whole text."""

    def __repr__(self) -> str:
        return self.op


@dataclass(repr=False)
class PrintedCfg(Cfg):
    edges: dict[str, tuple[str, ...]]
    """The successors of each block. A machine block need not have a terminator."""
    text: str
    is_machine: bool

    def successors(self, block: str) -> tuple[str, ...]:
        return self.edges[block]

    def match_names(self, newer: Cfg) -> Cfg:
        """Give each numbered block and value the number that it has in `newer`.

        LLVM renumbers them after a change, so that every later line would otherwise differ.
        """
        if isinstance(newer, PrintedCfg) and newer.is_machine != self.is_machine:
            return PrintedCfg(
                self.name, (), {}, {}, "", True
            )  # Instruction selection replaces all.
        pattern = _NUMBERED[self.is_machine]
        old, new = (_list_lines(cfg) for cfg in (self, newer))
        old_masked, new_masked = ([pattern.sub("", line) for line in lines] for lines in (old, new))
        names = {self.entry: newer.entry} if pattern.fullmatch(self.entry) else {}
        for tag, a, b, c, d in SequenceMatcher(None, old_masked, new_masked).get_opcodes():
            pairs = zip(old[a:b], new[c:d], strict=True) if b - a == d - c else ()
            for old_line, new_line in pairs:
                first, second = pattern.match(old_line), pattern.match(new_line)
                is_edit = old_line.split()[1:3] == new_line.split()[1:3]  # It keeps the opcode.
                if first and second and (tag == "equal" or is_edit):
                    names[first[0]] = second[0]
        defined = {match[0] for match in map(pattern.match, new) if match}
        removed = {match[0] for match in map(pattern.match, old) if match} - names.keys()
        names |= {name: f"{name}.old" for name in removed & defined}

        def rename(text: str) -> str:
            return pattern.sub(lambda match: names.get(match[0], match[0]), text)

        blocks: dict[str, list[Instruction]] = {
            rename(name): [PrintedInstruction(rename(line.op)) for line in block]
            for name, block in self.blocks.items()
        }
        edges = {rename(name): tuple(map(rename, others)) for name, others in self.edges.items()}
        return PrintedCfg(self.name, (), blocks, edges, self.text, self.is_machine)


def _list_lines(cfg: Cfg) -> list[str]:
    return [line for name, block in cfg.blocks.items() for line in (f"{name}:", *map(repr, block))]


def parse_function(
    name: str, text: str, labels: Sequence[str], successors: Sequence[Sequence[int]]
) -> PrintedCfg:
    """`text` is the output of Function::print or MachineFunction::print, or else it is empty.

    `successors` has indices into `labels`, which are in the order of `text`.
    """
    if is_machine := text.lstrip().startswith("# Machine code"):
        lines = [_MACHINE_LINE.findall(body) for body in _MACHINE_LABEL.split(text)[1:]]
    else:
        lines = [
            block.instructions for function in iter_functions(text) for block in function.blocks
        ]
    labels = [f"%{label}" if label.isdecimal() else label for label in labels]
    blocks: dict[str, list[Instruction]] = {
        label: [PrintedInstruction(_SLOTS.sub("", " ".join(line.split()))) for line in block]
        for label, block in zip(labels, chain(lines, repeat([])), strict=False)
    }
    edges = {a: tuple(labels[i] for i in b) for a, b in zip(labels, successors, strict=True)}
    return PrintedCfg(name, (), blocks, edges, text, is_machine)
