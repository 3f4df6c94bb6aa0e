"""Finds the calls that request an analysis, and the conditions around each."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from pmkit.model.cpp_source import Condition, Request
from pmkit.readers.cpp.grammar import Node
from pmkit.readers.cpp.syntax import (
    PREPROCESSOR_BRANCHES,
    Function,
    SyntaxIndex,
    negate_condition,
)

METHODS = ("getAnalysis", "getAnalysisIfAvailable", "getResult", "getCachedResult", "invalidate")

_METHOD_NAME = re.compile(rf"\b(?:{'|'.join(METHODS)})\s*<".encode())


def find_requests(
    index: SyntaxIndex, function: Function, tested: Collection[str] = ()
) -> list[Request]:
    """An earlier `if (...) return` counts as a condition only if `tested` has its text."""
    requests = []
    for match in _METHOD_NAME.finditer(index.masked, *function.body.byte_range):
        node = function.body.descendant_for_byte_range(match.start(), match.start() + 1)
        while (
            node
            and node.type != "call_expression"
            and node.type not in ("comment", "string_content")
        ):
            node = node.parent
        if node and node.type == "call_expression":
            call = index.parse_call(node)
            name = index.get_class_name(next(iter(call.template_arguments), None))
            tests = list(_iter_enclosing_conditions(index, node, function, tested))
            if call.name in METHODS and name.isidentifier() and all(tests):
                conditions = tuple(test for test in reversed(tests) if isinstance(test, Condition))
                receiver = index.quote_code(call.receiver) if call.receiver else ""
                line = index.get_line(match.start())
                requests.append(
                    Request(call.name, name, line, conditions, len(call.arguments), receiver)
                )
    return requests


def _iter_enclosing_conditions(
    index: SyntaxIndex, node: Node, function: Function, tested: Collection[str]
) -> Iterator[bool | Condition]:
    """Yield the conditions for reaching `node`, from the innermost. Loops are assumed to run."""
    while node != function.body and (parent := node.parent):
        get_field, line = parent.child_by_field_name, index.get_line(parent.start_byte)
        test: bool | Condition = True
        if parent.type in PREPROCESSOR_BRANCHES:
            test = index.split_branches(parent)[0]
        elif parent.type in ("if_statement", "conditional_expression"):
            test = node == get_field("condition") or index.parse_condition(get_field("condition"))
        elif parent.type == "binary_expression" and node == get_field("right"):
            if (operator := index.get_text(get_field("operator"))) in ("&&", "||"):
                test = index.parse_condition(get_field("left"))
                test = test if operator == "&&" else negate_condition(test)
        elif parent.type == "lambda_expression" and node == get_field("body"):
            test = Condition(f"the lambda at line {line} is called")
        elif parent.type == "compound_statement":
            yield from _iter_early_returns(index, parent, node, tested)
        elif parent.type == "case_statement":
            test = Condition(f"the case at line {line} applies")
        yield negate_condition(test) if node == get_field("alternative") else test
        node = parent


def _iter_early_returns(
    index: SyntaxIndex, block: Node, statement: Node, tested: Collection[str]
) -> Iterator[bool | Condition]:
    for earlier in takewhile(
        lambda child: child != statement, block.named_children if tested else ()
    ):
        if earlier.type == "if_statement":
            test = index.parse_condition(earlier.child_by_field_name("condition"))
            has_return = "return" in index.get_text(earlier.child_by_field_name("consequence"))
            if (
                has_return
                and isinstance(test, Condition)
                and any(t[1:-1] in test.text for t in tested)
            ):
                yield negate_condition(test)


def list_reachable(index: SyntaxIndex, functions: list[Function]) -> list[Function]:
    """Return `functions`, and the helpers that they call with an analysis manager or `this`."""
    reachable = list(functions)
    for caller in reachable:  # A worklist.
        for name in dict.fromkeys(re.findall(r"(\w+) ?\(", index.get_text(caller.body))):
            for callee in index.by_name.get(name, ()):
                is_method = callee.owner in index.list_bases(caller.owner) and bool(callee.owner)
                has_manager = any(t.endswith("AnalysisManager") for t, _ in callee.parameters)
                is_other_pass = name == "run" and len(index.by_name[name]) > 1
                if (is_method or has_manager) and not is_other_pass and callee not in reachable:
                    reachable.append(callee)
    return reachable
