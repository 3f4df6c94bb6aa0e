"""Extracts call and reference edges from IR, in the order of LLVM's two call graphs."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path

import networkx as nx

from pmkit.errors import check_limit
from pmkit.ir import llvm_text
from pmkit.ir.llvm_text import Item, ParsedFunction, decode_name, is_symbol, parse_items
from pmkit.model.program import INDIRECT

MAX_CONSTANT_VISITS = 1_000_000
"""A table of N functions, each of which references the table, produces N * N edges."""

_CALL = re.compile(r"  (?:\S+ = |%\"[^\"]*\" = )?(?:\w*tail )?(?:call|invoke|callbr) ")
_METADATA = re.compile(r"^(!\d+) = !\{(.*)\}$", re.MULTILINE)


class EdgeExtractor:
    def __init__(self, module: str, functions: Mapping[str, ParsedFunction]) -> None:
        self.functions, self.visit_count = functions, 0
        self.types = {symbol: function.type for symbol, function in functions.items()}
        self.metadata = dict(_METADATA.findall(module)) if "!callback" in module else {}
        width = re.search(r'(?m)^target datalayout = "(?:.*-)?p0?:(\d+)', module)
        self.size_t = f"i{width[1] if width else 64}"
        lines = llvm_text.parse_globals(module)
        self.initializers = {symbol: _filter_constants(line) for symbol, line in lines.items()}
        self.reaching_symbols = self.find_reaching_symbols()
        self.get_operands = cache(self._get_operands)
        aliases = {symbol for symbol, line in lines.items() if "alias" in line or "ifunc" in line}
        exported = [
            str(line[-1])
            for line in lines.values()
            if "alias" in line and line[0] not in llvm_text.LOCAL_LINKAGES and line[-1] in functions
        ]
        constants = (c for s in lines if s not in aliases for c in self.initializers[s])
        escaping = dict.fromkeys([*exported, *self.iter_referenced(constants)])
        self.escape_order = {symbol: index for index, symbol in enumerate(escaping)}
        """The functions that exported aliases and global initializers reference."""
        headers = (f.header[f.header.index(symbol) + 1 :] for symbol, f in functions.items())
        self.address_taken = set(_iter_symbols(chain(*headers, *self.initializers.values())))
        """Complete only after `extract_fields` has run on every function."""

    def extract_fields(self, function: ParsedFunction) -> dict[str, object]:
        """Return the fields of a `Function` that describe its edges in the call graphs."""
        calls: list[str] = []
        direct: set[str] = set()
        constants: list[Item] = []
        for text in (text for block in function.blocks for text in block.instructions):
            callbacks: list[str] = []
            if _CALL.match(text):
                callee, callbacks, operands = self.parse_call(parse_items(text))
                calls += [callee, *callbacks]
                direct.add(callee)
            else:
                line = parse_items(text) if "@" in text else []
                operands = _filter_constants(_flatten_groups(line) if "phi" in line else line)
            constants += operands
            # Passing a function as a callback does not count as taking its address.
            self.address_taken.update(_iter_symbols(c for c in operands if c not in callbacks))
        referenced = self.iter_referenced(constants)
        return {
            "calls": [callee if callee == INDIRECT else decode_name(callee) for callee in calls],
            "callbacks": [decode_name(callee) for callee in calls if callee not in direct],
            "references": [decode_name(symbol) for symbol in referenced if symbol not in direct],
            "escapes": function.symbol in self.escape_order,
            "escape_order": self.escape_order.get(function.symbol, 0),
            "library": bool(function.blocks) and self.is_library_function(function),
        }

    def parse_call(self, line: list[Item]) -> tuple[str, list[str], list[Item]]:
        """Return the callee, the callback functions and the constant operands of a call."""
        index = next(index for index in range(1, len(line)) if _is_callee(line, index))
        callee, arguments = str(line[index]), llvm_text.split_commas(line[index + 1])
        operands = _filter_constants(_flatten_groups(line[index + 1 :]))
        # A call whose type differs from its callee's is an indirect call.
        if self.types.get(callee) != llvm_text.get_function_type(line, index):
            return INDIRECT, [], [*operands, *_filter_constants([line[index]])]
        values = (arguments[parameter][-1] for parameter in self.iter_callback_parameters(callee))
        return callee, [str(value) for value in values if value in self.functions], operands

    def iter_callback_parameters(self, callee: str) -> Iterator[int]:
        header = self.functions[callee].header
        if "!callback" in header:
            for encoding in self.metadata[str(header[header.index("!callback") + 1])].split(", "):
                yield int(self.metadata[encoding].split(",")[0].removeprefix("i64 "))

    def _get_operands(self, constant: Item) -> list[Item]:
        if isinstance(constant, str):
            return list(dict.fromkeys(self.initializers.get(constant, ())))
        return list(dict.fromkeys(_filter_constants(constant)))

    def find_reaching_symbols(self) -> set[Item]:
        """Return the symbols from which a function definition is reachable."""
        graph: nx.DiGraph[Item] = nx.DiGraph()
        graph.add_node("")
        graph.add_edges_from((s, "") for s, function in self.functions.items() if function.blocks)
        for symbol, constants in self.initializers.items():
            graph.add_edges_from((symbol, target) for target in _iter_symbols(constants))
        return nx.ancestors(graph, "")

    def iter_referenced(self, constants: Iterable[Item]) -> Iterator[str]:
        """LazyCallGraph::visitReferences: yield the definitions that `constants` reach."""
        worklist = list(dict.fromkeys(constants))
        visited = set(worklist)
        while worklist:
            constant = worklist.pop()
            if isinstance(constant, str) and constant not in self.reaching_symbols:
                continue
            if constant in self.functions:
                yield str(constant)
            operands = self.get_operands(constant)
            self.visit_count += len(operands)
            check_limit(self.visit_count, MAX_CONSTANT_VISITS, "functions reach too many constants")
            worklist += [other for other in operands if other not in visited]
            visited.update(operands)

    def is_library_function(self, function: ParsedFunction) -> bool:
        pattern = _load_library_types().get(decode_name(function.symbol))
        type_text = " ".join(map(str, function.type))
        return bool(pattern and re.fullmatch(pattern.replace("size_t", self.size_t), type_text))


@cache
def _load_library_types() -> dict[str, str]:
    """Return a pattern for the type of each function that TargetLibraryInfo recognizes."""
    lines = Path(__file__).with_name("llvm_library.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(": ") for line in lines if not line.startswith("#"))
    return {name: pattern for pattern, names in rows for name in names.split()}


def _is_callee(line: list[Item], index: int) -> bool:
    """The argument list is the last group before the call's attributes, bundles and labels."""
    match line[index + 1 : index + 3]:
        case [tuple()] | [tuple(), "," | "to"]:
            return True
        case [tuple(), following]:
            is_bundle = isinstance(following, tuple) and following and following[0][:1] == '"'
            return is_symbol(line[index]) or following[:1] == "#" or bool(is_bundle)
    return False


def _flatten_groups(line: Iterable[Item]) -> list[Item]:
    return [inner for item in line for inner in (item if isinstance(item, tuple) else [item])]


def _filter_constants(line: Iterable[Item]) -> list[Item]:
    """Return the symbols in `line`, and the aggregates and expressions that contain one."""
    return [item for item in line if any(_iter_symbols([item]))]


def _iter_symbols(line: Iterable[Item]) -> Iterator[Item]:
    for item in line:
        if isinstance(item, tuple):
            yield from _iter_symbols(item)
        elif is_symbol(item):
            yield item
