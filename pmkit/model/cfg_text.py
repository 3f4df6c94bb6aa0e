"""Parses the code of a function. docs/bodies.md gives the syntax."""

import re
import reprlib
from collections.abc import Iterator
from typing import NamedTuple

from pmkit.errors import InputError, check_limit, make_name_error
from pmkit.model.cfg import OPERATORS, TERMINATORS, Cfg, Instruction

MAX_INSTRUCTIONS = 1_000

NAME = r"(?!(?:goto|if|then|else|return)(?![\w.]))[^\W\d][\w.]*+"
VALUE = rf"(?:{NAME}|-?[0-9]{{1,18}}+(?![\w.]))"
OPERATOR = "|".join(map(re.escape, OPERATORS))


def _compile_form(pattern: str) -> re.Pattern[str]:
    """A space in `pattern` matches optional whitespace."""
    return re.compile(pattern.replace(" ", r"\s*+"))


BLOCK_HEADER = _compile_form(rf" ({NAME}) (?:\( ((?:{NAME}(?: , {NAME})*)?) \) )?:")
FORMS = {
    "goto": _compile_form(rf"goto\s (?P<labels>{NAME})"),
    "if": _compile_form(rf"if\s (?P<a>{VALUE}) then\s (?P<labels>{NAME}) else\s (?P<other>{NAME})"),
    "return": _compile_form(rf"return\s (?P<a>{VALUE})"),
    "copy": _compile_form(rf"(?P<target>{NAME}) = (?P<a>{VALUE})"),
    "binary": _compile_form(
        rf"(?P<target>{NAME}) = (?P<a>{VALUE}) (?P<op>{OPERATOR}) (?P<b>{VALUE})"
    ),
    "call": _compile_form(
        rf"(?P<target>{NAME}) = (?P<callee>{NAME}) \( (?P<a>{VALUE}(?: , {VALUE})*)? \)"
    ),
}
EXPECTED = {
    "goto": "`goto BLOCK`",
    "if": "`if x then BLOCK else BLOCK`",
    "return": "`return x`",
    "": f"`BLOCK:`, `x = a`, `x = f(a, b)` or `x = a + b` with one of {' '.join(OPERATORS)}",
}


class Position(NamedTuple):
    line: int
    column: int

    def make_error(self, message: str) -> InputError:
        return InputError(f"line {self.line}, column {self.column}: {message}")


def instruction(text: str) -> Instruction:
    """Parse `text` as one instruction."""
    for op, form in FORMS.items():
        if match := form.fullmatch(text.strip()):
            groups = match.groupdict("")
            words = _split_names(f"{groups.get('a', '')},{groups.get('b', '')}")
            args = tuple(int(word) if word[0] in "-0123456789" else word for word in words)
            labels = _split_names(f"{groups.get('labels', '')},{groups.get('other', '')}")
            target, callee = groups.get("target", ""), groups.get("callee", "")
            return Instruction(groups.get("op", op), target, args, labels, callee)
    first_word, *_ = *text.split(), ""
    expected = EXPECTED.get(first_word, EXPECTED[""])
    hint = "; a number has at most 18 digits" if re.search("[0-9]{19}", text) else ""
    raise InputError(f"expected {expected}, got {reprlib.repr(text.strip())}{hint}")


def parse_cfg(text: str, name: str = "main", strict: bool = True) -> Cfg:
    """If `strict`, reading a variable that nothing assigns is an error."""
    cfg, block = Cfg(name, (), {}), ""
    headers: dict[str, Position] = {}
    instructions: list[tuple[Instruction, Position]] = []
    for position, statement in _iter_statements(text):
        if header := BLOCK_HEADER.fullmatch(statement):
            block, parameters = header[1], _split_names(header[2] or "")
            if block in headers:
                raise position.make_error(f"two blocks are named {block!r}")
            if parameters and headers:
                raise position.make_error("only the first block takes parameters")
            if len(set(parameters)) < len(parameters):
                raise position.make_error("two parameters have the same name")
            cfg.blocks[block], headers[block] = [], position
            cfg.parameters += parameters
            continue
        try:
            instructions.append((instruction(statement), position))
        except InputError as error:
            raise position.make_error(error.message) from None
        if not block:
            raise position.make_error("code starts with a block's name, such as `entry:`")
        if _has_terminator(cfg.blocks[block]):
            message = f"block {block!r} already has a terminator: start another, as in `next:`"
            raise position.make_error(message)
        cfg.blocks[block].append(instructions[-1][0])
        check_limit(len(instructions), MAX_INSTRUCTIONS, "the function has too many instructions")
    if not block:
        raise Position(1, 1).make_error("the code is empty: the minimum is `entry: return 0`")
    for block, position in headers.items():
        if not _has_terminator(cfg.blocks[block]):
            raise position.make_error(f"block {block!r} must end in goto, if or return")
    _check_names(cfg, instructions, strict)
    return cfg


def _check_names(cfg: Cfg, instructions: list[tuple[Instruction, Position]], strict: bool) -> None:
    variables = {*cfg.parameters, *(i.target for i in cfg.instructions() if i.target)}
    for parsed, position in instructions:
        for label in parsed.labels:
            if label not in cfg.blocks:
                raise position.make_error(make_name_error("block", label, cfg.blocks).message)
            if label == cfg.entry:
                raise position.make_error(f"a branch cannot target the entry block, {label!r}")
        for variable in sorted(parsed.reads - variables) if strict else ():
            error = make_name_error("variable", variable, sorted(variables))
            raise position.make_error(error.message)


def _iter_statements(text: str) -> Iterator[tuple[Position, str]]:
    """Yield each block header, including its colon, and each instruction."""
    for number, line in enumerate(text.split("\n"), 1):
        for statement in re.finditer(r"[^\s;][^:;]*:?", line.partition("#")[0]):
            yield Position(number, statement.start() + 1), statement[0]


def _split_names(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def _has_terminator(block: list[Instruction]) -> bool:
    return bool(block) and block[-1].op in TERMINATORS
