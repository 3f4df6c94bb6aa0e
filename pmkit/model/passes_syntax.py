"""The syntax of `opt -passes=`: names, commas and brackets (PassBuilder::parsePipelineText)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pmkit.errors import MAX_NESTING, InputError, make_limit_error

UNSIGNED = r"(0[xX][\da-fA-F]+|0[bB][01]+|0o?[0-7]+|[1-9]\d*|0)"
"""An integer, as StringRef::getAsInteger reads it."""


class Element(NamedTuple):
    text: str
    offset: int
    inner: list[Element]

    @property
    def name(self) -> str:
        return self.text.partition("<")[0]

    @property
    def parameters(self) -> str:
        return self.text.partition("<")[2].removesuffix(">")

    @property
    def is_utility(self) -> bool:
        """Whether it is require<> or invalidate<>, whose parameter is an analysis."""
        return self.name in ("require", "invalidate")

    def __str__(self) -> str:
        return f"{self.text}({','.join(map(str, self.inner))})" if self.inner else self.text


def iter_leaves(elements: list[Element]) -> Iterator[Element]:
    for element in elements:
        yield from iter_leaves(element.inner) if element.inner else [element]


def make_text_error(text: str, offset: int, message: str) -> InputError:
    """Return an error that quotes `text` and points at `offset`."""
    start = text.rfind("\n", 0, offset) + 1
    left = max(start, offset - 50)
    excerpt = text[left : offset + 30].partition("\n")[0]
    line = f"line {text.count('\n', 0, offset) + 1}, " if start else ""
    pointer = f"\n  {excerpt}\n  {' ' * (offset - left)}^"
    return InputError(f"{line}column {offset - start + 1}: {message}{pointer}", ("pipeline",))


def parse_elements(text: str, start: int, end: int) -> list[Element]:
    """Parse `text[start:end]`. Unlike opt, it accepts whitespace around names."""
    stack: list[list[Element]] = [[]]
    is_after_bracket = False
    for token in re.compile(r"([^,()]*)([,()]|\Z)").finditer(text, start, end):
        word, delimiter = token[1].strip(), token[2]
        offset = token.start() + len(token[1]) - len(token[1].lstrip())
        if is_after_bracket and (word or delimiter == "("):
            raise make_text_error(text, offset, "expected a comma after the closing bracket")
        if not is_after_bracket:
            if not word:
                raise make_text_error(text, offset, "expected the name of a pass")
            if control := re.search(r"[\x00-\x1f\ud800-\udfff]", word):
                message = "expected a comma or a bracket"
                raise make_text_error(text, offset + control.start(), message)
            if "<" in word and not word.endswith(">"):
                raise make_text_error(text, offset + word.index("<"), "this < is never closed")
            stack[-1].append(Element(word, offset, []))
        is_after_bracket = delimiter == ")"
        if delimiter == "(":
            if len(stack) > MAX_NESTING:
                limit = make_limit_error("brackets are nested too deeply", MAX_NESTING)
                raise make_text_error(text, token.start(2), limit.message)
            stack.append(stack[-1][-1].inner)
        elif is_after_bracket and (len(stack) == 1 or not stack.pop()):
            raise make_text_error(text, token.start(2), "this closing bracket is unmatched")
        elif not delimiter:
            break
    if len(stack) > 1:
        raise make_text_error(text, end, f"the bracket after {stack[-2][-1].text} is never closed")
    return stack[0]
