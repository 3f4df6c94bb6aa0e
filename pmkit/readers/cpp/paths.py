"""Executes getAnalysisUsage or run symbolically, to list the declarations on each path.

The only values are those of AnalysisUsage and PreservedAnalyses variables: lists of declarations.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pmkit.errors import make_limit_error
from pmkit.formats.cpp.names import USAGE_METHODS
from pmkit.model.cpp_source import UNKNOWN, Condition, Declaration, Path, Span
from pmkit.readers.cpp.catalog import INHERITED_USAGE
from pmkit.readers.cpp.grammar import Node
from pmkit.readers.cpp.syntax import (
    PREPROCESSOR_BRANCHES,
    Call,
    Function,
    SyntaxIndex,
    iter_descendants,
    list_children,
    negate_condition,
    strip_brackets,
)

MAX_PATHS = 256
MAX_STEPS = 200_000

TRACKED_TYPES = ("AnalysisUsage", "PreservedAnalyses")
LOOP_STATEMENTS = {"for_statement", "for_range_loop", "while_statement", "do_statement"}

FIELDS = {
    **{method + suffix: field for field, method in USAGE_METHODS.items() for suffix in ("", "ID")},
    "preserve": "preserves",
    "abandon": "abandons",
    "preserveSet": "preserves_all_on",
    "allInSet": "preserves_all_on",
}
"""The field of `Pass` that each method of the tracked types sets."""

_READ_ONLY_CALLS = {
    *("invalidate", "runAfterPass", "assert", "getChecker", "getPreservesAll"),
    *("areAllPreserved", "allAnalysesInSetPreserved"),
}

type Value = tuple[Declaration, ...]
type Outcomes = list[tuple[State, Value | None]]
"""The value of an expression on each path through it. It is None unless its type is tracked."""


class State(NamedTuple):
    conditions: tuple[Condition, ...]
    variables: Mapping[str, Value]
    jump: str = ""
    """The return, break or continue statement that skips the following statements."""
    returned: Value | None = None
    returned_span: Span = (0, 0)

    def assign_variable(self, name: str, value: Value) -> State:
        return self._replace(variables={**self.variables, name: value})

    def assume_condition(self, condition: bool | Condition) -> list[State]:
        """Return the state in which `condition` holds, or none if it contradicts this one."""
        if not condition or negate_condition(condition) in self.conditions:
            return []
        if isinstance(condition, bool) or condition in self.conditions:
            return [self]
        return [self._replace(conditions=(*self.conditions, condition))]


class Interpreter:
    def __init__(self, index: SyntaxIndex) -> None:
        self.index, self.step_count = index, 0
        self.stack: list[Function] = []

    def list_paths(self, function: Function, conditions: tuple[Condition, ...]) -> list[Path]:
        """`function` takes an AnalysisUsage, or else returns a PreservedAnalyses."""
        usage = [name for type_name, name in function.parameters if type_name == "AnalysisUsage"]
        states = self.run_function(function, State(conditions, dict.fromkeys(usage, ())))
        if usage:
            return [
                Path(
                    s.conditions,
                    s.variables[usage[0]],
                    function.body.byte_range,
                    usage[0],
                    s.returned_span,
                )
                for s in states
            ]
        returning = [state for state in states if state.jump == "return"]
        paths = [Path(s.conditions, s.returned or (), s.returned_span) for s in returning]
        # A fragment may end before its return statement.
        unknown = (Declaration(UNKNOWN, "the missing return statement", function.line),)
        return paths or [Path(s.conditions, [unknown, *s.variables.values()][-1]) for s in states]

    def run_function(self, function: Function, state: State) -> list[State]:
        self.stack.append(function)
        states = self.execute_nodes(list_children(function.body), [state])
        self.stack.pop()
        return states

    # Statements.

    def execute_nodes(self, nodes: Iterable[Node], states: list[State]) -> list[State]:
        for node in nodes:
            states = [
                new for s in states for new in ([s] if s.jump else self.execute_node(node, s))
            ]
            if len(states) > MAX_PATHS:
                message = f"{self.stack[0].name} has too many combinations of conditions"
                raise make_limit_error(message, MAX_PATHS)
        return states

    def execute_node(self, node: Node, state: State) -> list[State]:
        self.step_count += 1
        if self.step_count > MAX_STEPS:
            raise make_limit_error("the paths through the passes have too many steps", MAX_STEPS)
        states = self._execute_statement(node, state)
        # A branch that has no effect on the tracked values needs no condition.
        if len(states) > 1 and all(other[1:] == states[0][1:] for other in states):
            common = [c for c in state.conditions if all(c in s.conditions for s in states)]
            return [states[0]._replace(conditions=tuple(common))]
        return states

    def _execute_statement(self, node: Node, state: State) -> list[State]:
        get_field, children = node.child_by_field_name, list_children(node)
        match node.type:
            case "if_statement":
                test, branches = get_field("condition"), ("consequence", "alternative")
                states = self.execute_nodes(list_children(test), [state])
                return [
                    new
                    for value, branch in zip((True, False), map(get_field, branches), strict=True)
                    for old in states
                    for new in self.execute_nodes(
                        [branch] if branch else [], self.assume_expression(test, value, old)
                    )
                ]
            case kind if kind in PREPROCESSOR_BRANCHES:
                return self._execute_branches(*self.index.split_branches(node), state)
            case kind if kind in LOOP_STATEMENTS:  # Later iterations would declare the same.
                line = self.index.get_line(node.start_byte)
                runs = kind == "do_statement" or Condition(f"the loop at line {line} runs")
                body = [child for child in children if child == get_field("body")]
                return _end_jumps(
                    self._execute_branches(runs, body, [], state), "break", "continue"
                )
            case "switch_statement":
                return _end_jumps(self._execute_switch(node, state), "break")
            case "break_statement" | "continue_statement":
                return [state._replace(jump=node.type.removesuffix("_statement"))]
            case "return_statement":
                return self._execute_return(node, children, state)
            case "declaration":
                return self._execute_declaration(node, state)
            case "ERROR" | "goto_statement":
                return self.execute_nodes(
                    children, [self._mark_unknown(node, state.variables, state)]
                )
            case kind if kind.endswith(("_statement", "_clause", "_else")):
                return self.execute_nodes(children, [state])
            case "comment" | "function_definition":
                return [state]
        return [new for new, _ in self.evaluate_expression(node, state)]

    def _execute_branches(
        self, test: bool | Condition, body: list[Node], alternative: list[Node], state: State
    ) -> list[State]:
        taken = self.execute_nodes(body, state.assume_condition(test))
        return taken + self.execute_nodes(
            alternative, state.assume_condition(negate_condition(test))
        )

    def _execute_switch(self, node: Node, state: State) -> list[State]:
        subject = self.index.quote_code(strip_brackets(node.child_by_field_name("condition")))
        cases = list_children(node.child_by_field_name("body"))
        states, unmatched, default = [], [state], len(cases)
        for position, case in enumerate(cases):
            if label := case.child_by_field_name("value"):
                test = Condition(f"{subject[:-1]} == {self.index.quote_code(label)[1:]}")
                matched = [new for old in unmatched for new in old.assume_condition(test)]
                states += self.execute_nodes(cases[position:], matched)
                unmatched = [
                    n for s in unmatched for n in s.assume_condition(negate_condition(test))
                ]
            elif case.type == "case_statement":
                default = position
        return states + self.execute_nodes(cases[default:], unmatched)

    def _execute_return(self, node: Node, children: list[Node], state: State) -> list[State]:
        if not children or self.stack[-1].return_type != "PreservedAnalyses":
            states = self.execute_nodes(children, [state])
            return [s._replace(jump="return", returned_span=node.byte_range) for s in states]
        span = children[0].byte_range
        return [
            new._replace(jump="return", returned=value, returned_span=span)
            for new, value in self.evaluate_tracked(children[0], state)
        ]

    def _execute_declaration(self, node: Node, state: State) -> list[State]:
        type_name = self.index.get_class_name(node.child_by_field_name("type"))
        states = [state]
        for declarator in node.children_by_field_name("declarator"):
            states = [
                new for s in states for new in self._declare_variable(type_name, declarator, s)
            ]
        return states

    def _declare_variable(self, type_name: str, node: Node, state: State) -> list[State]:
        value = node.child_by_field_name("value") or node.child_by_field_name("parameters")
        target = node.child_by_field_name("declarator") or node
        name = self.index.get_class_name(target)
        if value and value.type.endswith("_list") and len(items := list_children(value)) < 2:
            value = next(iter(items), None)
        if not value:
            return [state.assign_variable(name, ()) if type_name in TRACKED_TYPES else state]
        if target.type in ("reference_declarator", "pointer_declarator"):
            state = self._mark_mentioned(value, state)  # Calls through an alias are not followed.
        evaluate = self.evaluate_tracked if type_name in TRACKED_TYPES else self.evaluate_expression
        return [s if v is None else s.assign_variable(name, v) for s, v in evaluate(value, state)]

    def assume_expression(self, node: Node | None, value: bool, state: State) -> list[State]:
        """Return the state in which the expression `node` has `value`, unless it cannot."""
        node = strip_brackets(node)
        operator = self.index.get_text(node and node.child_by_field_name("operator"))
        if node and operator == "!":
            return self.assume_expression(node.child_by_field_name("argument"), not value, state)
        if node and operator in ("&&", "||"):
            sides = [node.child_by_field_name(side) for side in ("left", "right")]
            if value != (operator == "&&"):  # One side suffices, and it may be either.
                options = [self.assume_expression(side, value, state) for side in sides]
                if not all(options) or [state] in options:
                    return [state] if [state] in options else options[0] or options[1]
            else:
                states = self.assume_expression(sides[0], value, state)
                is_refuted = Condition(self.index.quote_code(node), not value) in state.conditions
                states = [] if is_refuted else states
                return [new for s in states for new in self.assume_expression(sides[1], value, s)]
        condition = self.index.parse_condition(node)
        return state.assume_condition(condition if value else negate_condition(condition))

    # Expressions.

    def evaluate_tracked(self, node: Node, state: State) -> list[tuple[State, Value]]:
        """Evaluate an expression that is known to have a tracked type."""
        outcomes, unknown = self.evaluate_expression(node, state), (self._make_unknown(node),)
        return [(new, unknown if value is None else value) for new, value in outcomes]

    def evaluate_expression(self, node: Node, state: State) -> Outcomes:
        node = strip_brackets(node) or node
        get_field = node.child_by_field_name
        match node.type:
            case "identifier" | "parameter_declaration":
                return [(state, state.variables.get(self.index.get_text(node)))]
            case "initializer_list" if not list_children(node):
                return [
                    (state, () if node.parent and node.parent.type == "return_statement" else None)
                ]
            case "call_expression":
                return self._evaluate_call(node, self.index.parse_call(node), state)
            case "conditional_expression":
                return [
                    outcome
                    for value, field in ((True, "consequence"), (False, "alternative"))
                    for new in self.assume_expression(get_field("condition"), value, state)
                    if (branch := get_field(field))
                    for outcome in self.evaluate_expression(branch, new)
                ] or [(state, None)]
            case "assignment_expression" if right := get_field("right"):
                name = self.index.get_text(get_field("left"))
                if name in state.variables:
                    outcomes = self.evaluate_tracked(right, state)
                    return [(new.assign_variable(name, value), value) for new, value in outcomes]
                # A later test of the variable is independent of an earlier one.
                line = self.index.get_line(node.start_byte)
                conditions = tuple(
                    Condition(f"{c} before line {line}")
                    if name in re.findall(r"\w+", c.text) and c.text.endswith("`")
                    else c
                    for c in state.conditions
                )
                state = state._replace(conditions=conditions)
        return [(self._mark_mentioned(node, state), None)]

    def _evaluate_call(self, node: Node, call: Call, state: State) -> Outcomes:
        if call.receiver:
            if call.name not in FIELDS and call.name != "intersect":
                return [(self._mark_mentioned(node, state), None)]
            outcomes = self.evaluate_expression(call.receiver, state)
            return [self._apply_method(node, call, *outcome) for outcome in outcomes]
        line = self.index.get_line(node.start_byte)
        match call.scope, call.name, call.arguments:
            case ("PreservedAnalyses", "none", []) | (_, "PreservedAnalyses", []):
                return [(state, ())]
            case "PreservedAnalyses", "all", []:
                return [(state, (Declaration("preserves_all", "", line),))]
            case "PreservedAnalyses", "allInSet", []:
                return [(state, (self._parse_declaration(node, call),))]
            case _, "move" | "PreservedAnalyses", [argument]:
                return self.evaluate_expression(argument, state)
        if function := self._find_callee(call, state):
            return self._evaluate_inline(function, call, state)
        if (inherited := self._find_inherited(call, line)) is not None:
            if not call.arguments:
                return [(state, inherited)]
            inherited = tuple(self._add_statement(declaration, node) for declaration in inherited)
            if (name := self.index.get_text(call.arguments[0])) in state.variables:
                return [(state.assign_variable(name, state.variables[name] + inherited), None)]
        if set(re.findall(r"\w+", self.index.macros.get(call.name, ""))) & {*state.variables}:
            return [(self._mark_unknown(node, state.variables, state), None)]
        return [(self._mark_mentioned(node, state), None)]

    def _apply_method(
        self, node: Node, call: Call, state: State, value: Value | None
    ) -> tuple[State, Value | None]:
        if value is None:
            return self._mark_mentioned(node, state), None
        if call.name == "intersect":
            value = (self._make_unknown(node),)
        else:
            value = (*value, self._parse_declaration(node, call))
        name = self.index.get_text(strip_brackets(self._list_receivers(node)[-1]))
        return state.assign_variable(name, value) if name in state.variables else state, value

    def _parse_declaration(self, node: Node, call: Call) -> Declaration:
        index, field = self.index, FIELDS[call.name]
        operand = next(iter(call.template_arguments + call.arguments), None)
        name = index.get_class_name(operand)
        if operand and operand.type == "string_literal":  # addPreserved(StringRef Arg)
            name = index.evaluate_string(index.get_text(operand))
        elif field == "preserves_all_on":
            if name == "CFGAnalyses":
                field, name = "preserves_cfg", ""
            elif unit := re.search(r"AllAnalysesOn ?<[\w: ]*?(\w+) ?>", index.get_text(operand)):
                name = unit[1]
            else:
                return self._make_unknown(node)
        elif operand and not name.isidentifier():
            return self._make_unknown(node)
        elif call.arguments and not re.search(r"(ID|Key)( ?\(\))?$", index.get_text(operand)):
            return self._make_unknown(node)  # The ID is computed.
        if not name and field not in ("preserves_cfg", "preserves_all"):
            return self._make_unknown(node)
        callee = node.child_by_field_name("function")
        if not (operator := callee and callee.child_by_field_name("operator")):
            return Declaration(field, name, index.get_line(node.start_byte))
        line, span = index.get_line(operator.start_byte), (operator.start_byte, node.end_byte)
        return self._add_statement(Declaration(field, name, line, span), node)

    def _add_statement(self, declaration: Declaration, node: Node) -> Declaration:
        """Record the statement that consists of the chain of calls that has `node`, if any."""
        while (parent := node.parent) and parent.type in ("field_expression", "call_expression"):
            node = parent
        if not parent or parent.type != "expression_statement":
            return declaration
        block = parent.parent.type if parent.parent else ""
        return declaration._replace(
            statement=parent.byte_range,
            chain_length=len(self._list_receivers(node)),
            is_in_block=block.startswith(("compound", "case", "preproc", "translation")),
        )

    def _list_receivers(self, node: Node) -> list[Node]:
        """Return the receiver of each call in a chain, from the last call to the first."""
        receivers = []
        while node.type == "call_expression" and (receiver := self.index.parse_call(node).receiver):
            receivers.append(node := receiver)
        return receivers

    def _find_callee(self, call: Call, state: State) -> Function | None:
        """Return the file's only matching definition, if it takes or returns a tracked value."""
        candidates = self.index.find_methods(call.scope or self.stack[-1].owner, call.name)
        is_member = call.scope in self.index.classes or call.name == "getAnalysisUsage"
        candidates = candidates or ([] if is_member else self.index.find_methods("", call.name))
        candidates = [f for f in candidates if len(f.parameters) == len(call.arguments)]
        if len(candidates) != 1 or candidates[0] in self.stack:
            return None
        has_tracked = any(self.index.get_text(a) in state.variables for a in call.arguments)
        return candidates[0] if has_tracked or candidates[0].return_type in TRACKED_TYPES else None

    def _evaluate_inline(self, function: Function, call: Call, state: State) -> Outcomes:
        pairs = zip(function.parameters, map(self.index.get_text, call.arguments), strict=True)
        arguments = {name: argument for (_, name), argument in pairs if argument in state.variables}
        variables = {name: state.variables[argument] for name, argument in arguments.items()}
        outcomes: Outcomes = []
        for result in self.run_function(function, State(state.conditions, variables)):
            changes = {argument: result.variables[name] for name, argument in arguments.items()}
            caller = State(result.conditions, {**state.variables, **changes})
            outcomes.append((caller, result.returned))
        return outcomes

    def _find_inherited(self, call: Call, line: int) -> Value | None:
        """Return what a function of LLVM declares."""
        names = [call.name]
        if call.name == "getAnalysisUsage":
            bases = self.index.list_bases(call.scope)
            classes = (self.index.classes.get(base) for base in bases)
            is_defined_elsewhere = any(c and call.name in c.members for c in classes)
            names = [] if is_defined_elsewhere else [f"{base}::{call.name}" for base in bases]
        return next((list_inherited(n, line) for n in names if n in INHERITED_USAGE), None)

    def _mark_mentioned(self, node: Node, state: State) -> State:
        """Code that is not understood may change each variable that it mentions."""
        if not (names := set(re.findall(r"\w+", self.index.get_text(node))) & {*state.variables}):
            return state
        if node.type == "call_expression" and self.index.parse_call(node).name in _READ_ONLY_CALLS:
            return state
        if node.type in ("unary_expression", "binary_expression", "assignment_expression"):
            for child in list_children(node):
                state = self._mark_mentioned(child, state)
            return state
        names &= {self.index.get_text(n) for n in iter_descendants(node) if n.type == "identifier"}
        return self._mark_unknown(node, names, state)

    def _mark_unknown(self, node: Node, names: Iterable[str], state: State) -> State:
        for name in names:
            state = state.assign_variable(name, (*state.variables[name], self._make_unknown(node)))
        return state

    def _make_unknown(self, node: Node) -> Declaration:
        line = self.index.get_line(node.start_byte)
        return Declaration(UNKNOWN, self.index.quote_code(node), line)


def list_inherited(function_name: str, line: int) -> Value:
    """Return the declarations of a function in INHERITED_USAGE, which is called at `line`."""
    calls = INHERITED_USAGE[function_name]
    return tuple(Declaration(*call, line, inherited_from=function_name) for call in calls)


def _end_jumps(states: Sequence[State], *jumps: str) -> list[State]:
    return [state._replace(jump="") if state.jump in jumps else state for state in states]
