"""Splits a module, as LLVM itself prints it, into functions, blocks and instructions.

llvmlite exposes neither a constant's operands nor a block's number, and printing one value costs
as much as printing the module. So the module is printed once, in LLVM's fixed layout, and parsed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pmkit.model.program import INDIRECT

type Item = str | tuple[Item, ...]
"""A token, or the items between a pair of brackets."""

LOCAL_LINKAGES = ("internal", "private")

_NAME = r'(?:"[^"]*"|[-\w$.]+)'
_TOKEN = re.compile(rf"blockaddress\(@{_NAME}|[@%!#$]?{_NAME}|[][(){{}}<>,]")
_GLOBAL = re.compile(rf"^(@{_NAME}) = (.*)", re.MULTILINE)
_FUNCTION = re.compile(r"^(?:(declare .*)|(define .*) \{\n((?:.*\n)*?)\}$)", re.MULTILINE)
_LABEL = re.compile(rf"^({_NAME}):.*\n", re.MULTILINE)
_TARGET = re.compile(rf'\blabel %({_NAME})|"[^"]*"')
_INSTRUCTION = re.compile(r"^  [^ \]].*(?:\n(?:   (?! *#)|  \]).*)*", re.MULTILINE)


class Block(NamedTuple):
    name: str
    instructions: list[str]

    @property
    def successors(self) -> list[str]:
        labels = _TARGET.findall(self.instructions[-1])
        return [decode_name(f"%{label}") for label in labels if label]


class ParsedFunction(NamedTuple):
    """`header` is its first line. A declaration has no `blocks`."""

    symbol: str
    header: list[Item]
    blocks: list[Block]

    @property
    def type(self) -> tuple[Item, ...]:
        return get_function_type(self.header, self.header.index(self.symbol))


def parse_items(text: str) -> list[Item]:
    groups: list[list[Item]] = [[]]
    for token in _TOKEN.findall(text):
        if token[0] in "([{<" or token.startswith("blockaddress("):
            groups.append([])
        elif token in ")]}>":
            group = tuple(groups.pop())
            groups[-1].append(group)
        else:
            groups[-1].append(token)
    return groups[0]


def split_commas(group: Item) -> list[list[Item]]:
    parts: list[list[Item]] = [[]]
    for item in group:
        if item == ",":
            parts.append([])
        else:
            parts[-1].append(item)
    return parts if group else []


def get_function_type(line: list[Item], index: int) -> tuple[Item, ...]:
    """Return the result type and the parameter types of the function at `line[index]`."""
    if line[index - 1][-1:] == ("...",):  # A variadic call states its callee's type.
        result, parameters = line[index - 2 : index]
    else:
        result, parameters = line[index - 1], line[index + 1]
    return result, *(parameter[0] for parameter in split_commas(parameters))


def is_symbol(item: Item) -> bool:
    return isinstance(item, str) and item[0] == "@"


def decode_name(symbol: str) -> str:
    """Convert @f to f. An unnamed value keeps its sigil, as in @0 and %5."""
    if symbol[1] != '"':
        return symbol if symbol[1:].isdecimal() else symbol[1:]
    data = re.sub(rb"\\(\\|..)", _unescape_byte, symbol[2:-1].encode())
    name = data.decode(errors="surrogateescape")
    return name if name.isprintable() and name != INDIRECT else symbol[1:]


def _unescape_byte(match: re.Match[bytes]) -> bytes:
    return b"\\" if match[1] == b"\\" else bytes.fromhex(match[1].decode())


def parse_globals(module: str) -> dict[str, list[Item]]:
    """Return the global variables and aliases that reference a symbol."""
    return {symbol: parse_items(rest) for symbol, rest in _GLOBAL.findall(module) if "@" in rest}


def iter_functions(module: str) -> Iterator[ParsedFunction]:
    for declare, define, body in _FUNCTION.findall(module):
        header = parse_items(declare or define)
        index = next(i for i, item in enumerate(header) if is_symbol(item))
        # An entry block without a label has the next number after the unnamed parameters.
        parameters = split_commas(header[index + 1])
        numbered_count = sum(bool(re.fullmatch(r"%\d+", str(p[-1]))) for p in parameters)
        parts = [str(numbered_count), *_LABEL.split(body)]
        blocks = [
            Block(decode_name(f"%{label}"), _INSTRUCTION.findall(text))
            for label, text in zip(parts[::2], parts[1::2], strict=True)
            if text
        ]
        yield ParsedFunction(str(header[index]), header, blocks)
