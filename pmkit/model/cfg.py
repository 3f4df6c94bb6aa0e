"""The code of one function: mutable basic blocks of instructions."""

__lazy_modules__ = ["networkx"]

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx

from pmkit.display import Drawable

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
TERMINATORS = ("goto", "if", "return")


class Instruction(NamedTuple):
    op: str
    """One of OPERATORS or TERMINATORS, `copy` or `call`."""
    target: str = ""
    """The variable that it assigns."""
    args: tuple[str | int, ...] = ()
    labels: tuple[str, ...] = ()
    """The successor blocks of a terminator."""
    callee: str = ""

    @property
    def reads(self) -> set[str]:
        return {arg for arg in self.args if isinstance(arg, str)}

    @property
    def pure(self) -> bool:
        """Whether its only effect is to assign its target."""
        return self.op == "copy" or self.op in OPERATORS

    def __repr__(self) -> str:
        args = [str(arg) for arg in self.args]
        if self.op == "if":
            return f"if {', '.join(args)} then {' else '.join(self.labels)}"
        if self.op in TERMINATORS:
            return " ".join([self.op, *args, *self.labels])
        if self.op == "call":
            return f"{self.target} = {self.callee}({', '.join(args)})"
        return f"{self.target} = {f' {self.op} '.join(args)}"


@dataclass(repr=False)
class Cfg(Drawable):
    """The first block is the entry, and every block ends in its one terminator."""

    name: str
    parameters: tuple[str, ...]
    blocks: dict[str, list[Instruction]]

    @property
    def entry(self) -> str:
        return next(iter(self.blocks))

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    @property
    def graph(self) -> nx.DiGraph[str]:
        """A snapshot of the control-flow graph. To change an edge, change a terminator."""
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self.blocks)
        graph.add_edges_from((a, b) for a in self.blocks for b in self.successors(a))
        return graph

    @property
    def callees(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(i.callee for i in self.instructions() if i.op == "call"))

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks.values():
            yield from block

    def successors(self, block: str) -> tuple[str, ...]:
        return self.blocks[block][-1].labels

    def redirect(self, block: str, old: str, new: str) -> None:
        """Replace the successor `old` with `new` in the terminator of `block`."""
        labels = tuple(new if label == old else label for label in self.successors(block))
        self.blocks[block][-1] = self.blocks[block][-1]._replace(labels=labels)

    def split_edge(self, source: str, target: str) -> str:
        """Insert an empty block on the edge from `source` to `target`, and return its name."""
        name = f"{source}.{target}"
        while name in self.blocks:
            name += "_"
        self.blocks[name] = [Instruction("goto", labels=(target,))]
        self.redirect(source, target, name)
        return name

    def format_header(self, block: str) -> str:
        has_parameters = self.parameters and block == self.entry
        return f"{block}({', '.join(self.parameters)}):" if has_parameters else f"{block}:"

    def match_names(self, newer: Cfg) -> Cfg:
        """Return this function with the names that its blocks and values have in `newer`."""
        return self

    def make_copy(self) -> Cfg:
        return Cfg(self.name, self.parameters, {n: [*block] for n, block in self.blocks.items()})

    def __repr__(self) -> str:
        return "\n".join(
            "\n  ".join([self.format_header(name), *map(repr, block)])
            for name, block in self.blocks.items()
        )
