"""Parses C++ with tree-sitter, and indexes its definitions. Macros are not expanded."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pmkit.model.cpp_source import Condition
from pmkit.readers.cpp.grammar import Node, parse_cpp

MAX_QUOTE_LENGTH = 80

PREPROCESSOR_BRANCHES = {"preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef"}

# Text that the grammar would reject. Spaces replace it, so that byte offsets do not change.
_IGNORED = re.compile(
    rb"(?m)\xef\xbb\xbf|\xc2\xa0|^[ \t]*```.*|^(?:> ?)+"
    rb"|^[ \t]*#[ \t]*(?:(?:include|undef|pragma)\b.*|define[ \t]+\w+[ \t\r]*$)"
    rb"|\bLLVM_(?:ABI\w*|\w+_VISIBILITY|ATTRIBUTE_\w+|DUMP_METHOD|NODISCARD|READ(?:ONLY|NONE))\b"
    rb"|(?:(?<=\bclass )|(?<=\bstruct ))[A-Z]+_[A-Z_]+(?= \w+ *(?:final\b|:|\{))"
)
_STRING_ESCAPE = re.compile(r"\\([0-7]{3}|.)")


class Function(NamedTuple):
    owner: str
    """The class that it is a member of, or "". For a nested class, the outermost and the path."""
    name: str
    return_type: str
    parameters: list[tuple[str, str]]
    """The type and the name of each parameter."""
    body: Node
    line: int
    conditions: tuple[Condition, ...]
    """Those of the enclosing #if directives."""


class Call(NamedTuple):
    receiver: Node | None
    scope: str
    name: str
    template_arguments: list[Node]
    arguments: list[Node]


@dataclass
class Class:
    line: int
    bases: list[str]
    members: set[str] = field(default_factory=set)
    """The member functions that it declares or defines."""
    result_type: str = ""


class SyntaxIndex:
    def __init__(self, data: bytes) -> None:
        self.data = data
        masked = re.sub(rb"\r(?!\n)", b"\n", data)
        self.masked = _IGNORED.sub(lambda match: b" " * len(match[0]), masked)
        self.line_starts = [0, *(match.end() for match in re.finditer(b"\n", self.masked))]
        self.root = parse_cpp(self.masked)
        self.functions: list[Function] = []
        self.by_name: dict[str, list[Function]] = defaultdict(list)
        self.by_owner: dict[str, list[Function]] = defaultdict(list)
        self.classes: dict[str, Class] = {}
        self.macros: dict[str, str] = {}
        self.aliases: dict[str, str] = {}
        """The class that each type alias or `char &XID = X::ID` refers to."""
        self._index_node(self.root, "", ())

    def resume_at(self, offset: int) -> None:
        """Index the text from `offset` again: recovery from a syntax error can skip definitions."""
        self._index_node(parse_cpp(b" " * offset + self.masked[offset:]), "", ())

    def get_text(self, node: Node | None) -> str:
        """Return the text of `node` on one line."""
        text = self.masked[node.start_byte : node.end_byte] if node else b""
        return " ".join(re.sub(r"[\x00-\x1f]", " ", text.decode(errors="replace")).split())

    def get_line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def quote_code(self, node: Node | None) -> str:
        text = self.get_text(node)
        return f"`{text if len(text) <= MAX_QUOTE_LENGTH else text[:MAX_QUOTE_LENGTH] + '...'}`"

    def get_class_name(self, node: Node | None) -> str:
        """Return the class in a type, `X::ID` or `&X::Key`, without its namespace and arguments."""
        text = re.sub(r"::(ID|Key)( ?\(\))?$", "", self.get_text(node).partition("<")[0].strip())
        name = re.split(r"[\s:&*]", text.strip("&* "))[-1]
        return self.aliases.get(name, name)

    def evaluate_string(self, text: str, depth: int = 0) -> str:
        """Concatenate the literals and the string constants in `text`. Return "" for other code."""
        parts = []
        for literal, name, _ in re.findall(r'("(?:[^"\\]|\\.)*+")|(\w+)|(\S)', text):
            if literal:
                parts.append(_STRING_ESCAPE.sub(_decode_escape, literal[1:-1]))
            elif depth < 3 and (
                value := self.evaluate_string(self.macros.get(name, ""), depth + 1)
            ):
                parts.append(value)
            else:
                return ""
            if len(parts) > 16:
                return ""
        return "".join(parts)

    def parse_call(self, node: Node) -> Call:
        """Split `receiver.scope::name<template_arguments>(arguments)`."""
        callee, receiver, scope = node.child_by_field_name("function"), None, ""
        template_arguments: list[Node] = []
        while callee:
            if callee.type == "field_expression":
                receiver = callee.child_by_field_name("argument")
                callee = callee.child_by_field_name("field")
            elif callee.type == "dependent_name":
                callee = next(iter(callee.named_children), None)
            elif callee.type in ("qualified_identifier", "template_function", "template_method"):
                scope = self.get_class_name(callee.child_by_field_name("scope")) or scope
                template_arguments = list_children(callee.child_by_field_name("arguments"))
                callee = callee.child_by_field_name("name")
            else:
                break
        receiver = None if receiver and receiver.type == "this" else receiver
        arguments = list_children(node.child_by_field_name("arguments"))
        return Call(receiver, scope, self.get_text(callee), template_arguments, arguments)

    def parse_condition(self, node: Node | None) -> bool | Condition:
        """Return the value of a constant expression, or else a normalized condition."""
        node = strip_brackets(node)
        if (text := self.get_text(node)) in ("true", "false", "0", "1") or not node:
            return text in ("true", "1")
        operator = self.get_text(node.child_by_field_name("operator"))
        if node.type == "unary_expression" and operator in ("!", "not"):
            return negate_condition(self.parse_condition(node.child_by_field_name("argument")))
        if node.type == "preproc_defined":
            return Condition(f"`defined({self.get_class_name(list_children(node)[-1])})`")
        if operator == "!=":
            sides = (self.quote_code(node.child_by_field_name(side)) for side in ("left", "right"))
            return Condition("{} == {}".format(*sides).replace("` == `", " == "), False)
        return Condition(self.quote_code(node))

    def split_branches(self, node: Node) -> tuple[bool | Condition, list[Node], list[Node]]:
        """Return the condition of an #if directive, and the nodes of its two branches."""
        alternative = node.child_by_field_name("alternative")
        name, test = node.child_by_field_name("name"), node.child_by_field_name("condition")
        body = [child for child in node.named_children if child not in (name, test, alternative)]
        is_defined = not node.children[0].type.endswith("ndef")
        defined = Condition(f"`defined({self.get_text(name)})`", is_defined)
        condition = defined if name else self.parse_condition(test)
        return condition, body, [alternative] if alternative else []

    def list_bases(self, name: str) -> list[str]:
        """Return `name` and its direct and indirect base classes, nearest first."""
        names = [name]
        for current in names:  # A worklist.
            bases = self.classes[current].bases if current in self.classes else []
            names += [base for base in dict.fromkeys(bases) if base not in names]
        return names

    def find_methods(self, owner: str, name: str) -> list[Function]:
        """Return the definitions of `name` in the nearest of `owner` and its bases that has it."""
        for base in self.list_bases(owner):
            methods = [f for f in self.by_name.get(name, ()) if f.owner == base]
            if methods or (base in self.classes and name in self.classes[base].members):
                return methods
        return []

    def add_function(self, function: Function) -> None:
        if any(f.body.start_byte == function.body.start_byte for f in self.by_name[function.name]):
            return
        self.functions.append(function)
        self.by_name[function.name].append(function)
        self.by_owner[function.owner].append(function)
        if function.owner in self.classes:
            self.classes[function.owner].members.add(function.name)

    def _index_node(self, node: Node, owner: str, conditions: tuple[Condition, ...]) -> None:
        get_field, children = node.child_by_field_name, node.named_children
        if node.type in PREPROCESSOR_BRANCHES:
            condition, *branches = self.split_branches(node)
            for test, branch in zip(
                (condition, negate_condition(condition)), branches, strict=True
            ):
                inner = conditions if isinstance(test, bool) else (*conditions, test)
                for child in branch if test else ():
                    self._index_node(child, owner, inner)
            return
        match node.type:
            case "function_definition" if self._index_function(node, owner, conditions):
                return
            case "class_specifier" | "struct_specifier" if get_field("body"):
                scope, name = self._split_qualified_name(get_field("name"), owner)
                is_nested = scope in self.classes or name == "Result"
                owner = f"{scope}::{name}" if scope and is_nested else name
                clauses = (child for child in children if child.type == "base_class_clause")
                types = (t for c in clauses for t in list_children(c) if "specifier" not in t.type)
                bases = list(map(self.get_class_name, types))
                self.classes[owner] = Class(self.get_line(node.start_byte), bases)
            case "function_declarator" if owner in self.classes:
                self.classes[owner].members.add(self.get_text(get_field("declarator")))
            case "preproc_def" | "preproc_function_def":
                value = re.sub(r'\\ |//[^"]*$', "", self.get_text(get_field("value")))
                self.macros.setdefault(self.get_text(get_field("name")), value)
            case "alias_declaration" | "type_definition":
                alias = self.get_text(get_field("name") or get_field("declarator"))
                if not owner:
                    self.aliases[alias] = self.get_class_name(get_field("type"))
                elif alias == "Result":
                    self.classes[owner].result_type = self.get_class_name(get_field("type"))
            case "init_declarator":
                self._index_variable(get_field("declarator"), get_field("value"))
                return
        if not node.type.endswith("_expression"):
            for child in children:
                self._index_node(child, owner, conditions)

    def _index_variable(self, declarator: Node | None, value: Node | None) -> None:
        if value and (names := re.findall(r"\w+", self.get_text(declarator))):
            if value.type in ("string_literal", "concatenated_string"):
                self.macros.setdefault(names[-1], self.get_text(value))
            elif value.type != "initializer_list" and self.get_text(value).endswith("::ID"):
                self.aliases[names[-1]] = self.get_class_name(value)

    def _index_function(self, node: Node, owner: str, conditions: tuple[Condition, ...]) -> bool:
        declarator, body = node.child_by_field_name("declarator"), node.child_by_field_name("body")
        while declarator and declarator.type != "function_declarator":
            declarator = next(reversed(declarator.named_children), None)
        if not declarator or not body:
            return False
        owner, name = self._split_qualified_name(
            declarator.child_by_field_name("declarator"), owner
        )
        trailing = [child for child in declarator.children if child.type == "trailing_return_type"]
        return_type = self.get_text(trailing[0] if trailing else node.child_by_field_name("type"))
        parameters = [
            (
                self.get_class_name(parameter.child_by_field_name("type")),
                self.get_class_name(parameter.child_by_field_name("declarator")),
            )
            for parameter in list_children(declarator.child_by_field_name("parameters"))
        ]
        line = self.get_line(declarator.start_byte)
        return_type = re.split(r"[\s:>]", return_type.partition("<")[0])[-1]
        self.add_function(Function(owner, name, return_type, parameters, body, line, conditions))
        return True

    def _split_qualified_name(self, node: Node | None, owner: str) -> tuple[str, str]:
        """Return the class and the last name. A scope is a namespace unless it is a known class."""
        text, count = self.get_text(node), 1
        while count:
            text, count = re.subn(r"<[^<>]*>", "", text)
        *scopes, name = (part.strip() for part in text.split("::"))
        scopes = [scope for scope in scopes if scope and scope != "llvm"]
        while len(scopes) > 1 and scopes[0] not in self.classes and scopes[1] != "Result":
            del scopes[0]
        return "::".join(filter(None, [owner, *scopes])), name


def _decode_escape(match: re.Match[str]) -> str:
    return match[1] if match[1] in "\\\"'?" else " "


def negate_condition(condition: bool | Condition) -> bool | Condition:
    if isinstance(condition, bool):
        return not condition
    return condition._replace(value=not condition.value)


def list_children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def strip_brackets(node: Node | None) -> Node | None:
    while node and node.type in ("parenthesized_expression", "condition_clause"):
        node = next(reversed(list_children(node)), None)
    return node


def iter_descendants(node: Node) -> Iterator[Node]:
    """Yield `node` and every named node below it, in source order."""
    stack = [node]
    while stack:
        yield (current := stack.pop())
        stack += reversed(current.named_children)
