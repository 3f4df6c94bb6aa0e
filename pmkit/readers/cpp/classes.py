"""Finds the passes that a file defines: their kind, registration, usage and requests."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from pmkit.model.cpp_source import UNKNOWN, Condition, Declaration, PassClass, Path, Request
from pmkit.model.passes import Pass
from pmkit.readers.cpp.catalog import BASE_KINDS, INHERITED_USAGE, RUN_METHODS, UNIT_KINDS
from pmkit.readers.cpp.paths import FIELDS, Interpreter, list_inherited
from pmkit.readers.cpp.requests import find_requests, list_reachable
from pmkit.readers.cpp.syntax import Function, SyntaxIndex, iter_descendants, list_children

UNNAMED = "UnnamedPass"
MAX_RECOVERIES = 8

_DEFINITION = (
    rb"\b(getAnalysisUsage|run)\s*\([^()]{0,300}Analysis(Usage|Manager)[^()]{0,300}\)[\w\s]{0,99}\{"
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"""(?s)(?<!\w)'(?:\\.|.)'|{_STRING}|(//[^\n]*|/\*.*?(?:\*/|\Z))""".encode())
_ARGUMENTS = rf'\(((?:{_STRING}|[^"()]){{0,999}}+)\)'
_REGISTRATION = re.compile(
    rf"\bINITIALIZE_(?:AG_)?PASS(\w*)\s*{_ARGUMENTS}|\bRegisterPass\s*<([\w:\s]+)>\s*\w+\s*{_ARGUMENTS}".encode()
)


class Registration(NamedTuple):
    line: int
    fields: dict[str, Any]
    dependencies: list[Declaration] | None


class ClassFinder:
    def __init__(self, index: SyntaxIndex) -> None:
        self.index, self.interpreter = index, Interpreter(index)
        self.code = _COMMENT.sub(lambda m: b" " * len(m[0]) if m[1] else m[0], index.masked)
        """The text without comments."""
        self.registrations = self._parse_registrations()

    def list_classes(self) -> list[PassClass]:
        classes = [*self._iter_legacy_classes(), *self._iter_new_classes()]
        classes = classes or self._read_statements()
        return sorted(classes, key=lambda c: (not c.is_legacy, c.line))

    def _parse_registrations(self) -> dict[str, Registration]:
        """Search the text: a macro call without a semicolon has no reliable syntax tree."""
        registrations: dict[str, Registration] = {}
        dependencies: list[Declaration] = []
        for match in _REGISTRATION.finditer(self.code):
            text = b",".join(filter(None, match.groups()[1:])).decode(errors="replace")
            arguments = [" ".join(a.split()) for a in re.findall(rf"(?:{_STRING}|[^,])+", text)]
            name = "".join(arguments[:1]).rpartition(":")[2].strip()
            line = self.index.get_line(match.start())
            if match[1] == b"_DEPENDENCY" and name == "LoopPass":  # What a loop pass requires.
                dependencies += list_inherited("getLoopAnalysisUsage", line)
            elif match[1] == b"_DEPENDENCY":
                dependencies.append(Declaration("requires", name, line))
            elif name.isidentifier() and len(arguments) >= 3:
                is_group = b"_AG_" in match[0][:15]
                argument, title, *flags = [*arguments[1 + is_group :], "", ""]
                fields = {
                    "argument": self.index.evaluate_string(argument),
                    "registered_name": self.index.evaluate_string(title),
                    "cfg_only": flags[0] in ("true", "1"),
                    "analysis": len(flags) > 1 and flags[1] in ("true", "1"),
                }
                fields = {field: value for field, value in fields.items() if value != ""}
                if (
                    match[1] != b"_END"
                ):  # Of a BEGIN and an END, LLVM uses the arguments of the END.
                    dependencies = []
                registrations[name] = Registration(line, fields, None if match[3] else dependencies)
        return registrations

    # The legacy manager.

    def _iter_legacy_classes(self) -> Iterator[PassClass]:
        index = self.index
        methods = (f for name in ("getAnalysisUsage", *RUN_METHODS) for f in index.by_name[name])
        owners = [f.owner for f in methods if self._is_pass_method(f)]
        derived = [name for name in index.classes if BASE_KINDS.keys() & index.list_bases(name)[1:]]
        names = dict.fromkeys([*self.registrations, *derived, *owners])
        if "" in names and len(self.registrations) == 1 and not derived:  # A pasted class body.
            del names[next(iter(self.registrations))]
        bases = {base for name in names for base in index.list_bases(name)[1:]}
        names = {name: None for name in names if name not in bases or name in self.registrations}
        for name in names:
            yield self._read_legacy_class(name, is_only_pass=len(names) == 1)

    def _is_pass_method(self, function: Function) -> bool:
        """A helper class can have a runOnFunction too."""
        if function.name == "getAnalysisUsage":
            return "AnalysisUsage" in dict(function.parameters)
        return function.owner not in self.index.classes and any(
            request.method.startswith("getAnalysis") and not request.receiver
            for request in find_requests(self.index, function)
        )

    def _read_legacy_class(self, owner: str, is_only_pass: bool) -> PassClass:
        index = self.index
        name = owner or (is_only_pass and next(iter(self.registrations), "")) or UNNAMED
        registration = self.registrations.get(name)
        methods = [
            function for base in index.list_bases(owner) for function in index.by_owner[base]
        ]
        usage = index.find_methods(owner, "getAnalysisUsage")
        definition = next(iter(usage), None) or index.classes.get(owner) or registration
        line = (definition or methods[0]).line
        paths = self._list_paths(usage) or [Path((), self._get_default_usage(owner, line))]
        base = self._find_base(owner, methods)
        fields = BASE_KINDS[base or "FunctionPass"] | (registration.fields if registration else {})
        fields = (
            {"name": fields.get("registered_name", name)} | fields | self._read_behavior(methods)
        )
        tested = {condition.text for path in paths for condition in path.conditions}
        requests = [r for f in methods for r in find_requests(index, f, tested) if not r.receiver]
        if is_only_pass:  # An implementation class often makes the requests through a Pass *.
            requests += [r for f in index.functions for r in find_requests(index, f) if r.receiver]
        requests = [request for request in requests if request.method.startswith("getAnalysis")]
        if base == "MachineFunctionPass":  # Its runOnFunction makes this request.
            requests.append(Request(base, "MachineModuleInfoWrapperPass", line))
        fields["tracks_changes"] = any(request.argument_count == 2 for request in requests)
        dependencies = registration.dependencies if registration else None
        return PassClass(
            *(name, line, True, Pass(fields.get("argument", name), **fields)),
            paths=tuple(paths),
            requests=tuple(requests),
            dependencies=None if dependencies is None else tuple(dependencies),
            is_kind_assumed=base is None,
            is_registered=registration is not None,
        )

    def _find_base(self, owner: str, methods: list[Function]) -> str | None:
        """If the class is defined in a header, its methods still show its base class."""
        hints = [*self.index.list_bases(owner), *(RUN_METHODS.get(f.name) for f in methods)]
        for function in methods:
            if function.name in (owner, "getAnalysisUsage"):
                text = self.index.get_text(function.body.parent)
                hints += re.findall(r"(\w+)(?:::getAnalysisUsage\(| ?\(ID\b)", text)
                hints += ["LoopPass"] * ("getLoopAnalysisUsage" in text)
        return next((hint for hint in hints if hint in BASE_KINDS), None)

    def _read_behavior(self, methods: list[Function]) -> dict[str, Any]:
        """Return the fields that getPassName and the run method determine."""
        index, fields = self.index, dict[str, Any]()
        titles = next((self._list_returned(f) for f in methods if f.name == "getPassName"), [])
        if len(titles) == 1 and (title := index.evaluate_string(titles[0])):
            fields["name"] = title
        if bodies := [function for function in methods if function.name in RUN_METHODS]:
            if all(set(self._list_returned(function)) == {"false"} for function in bodies):
                fields["changes"] = False
            text = " ".join(index.get_text(f.body) for f in list_reachable(index, bodies))
            fields["optional"] = bool(re.search(r"\bskip(Function|Loop|Module|Region|SCC)\b", text))
        return fields

    def _get_default_usage(self, owner: str, line: int) -> tuple[Declaration, ...]:
        """Return the usage of a class whose getAnalysisUsage the file does not define."""
        for base in self.index.list_bases(owner):
            if f"{base}::getAnalysisUsage" in INHERITED_USAGE:
                return list_inherited(f"{base}::getAnalysisUsage", line)
            if (
                base not in self.index.classes
                or "getAnalysisUsage" in self.index.classes[base].members
            ):
                break
        return (Declaration(UNKNOWN, f"`{base or UNNAMED}::getAnalysisUsage`", line),)

    def _list_returned(self, function: Function) -> list[str]:
        returns = (n for n in iter_descendants(function.body) if n.type == "return_statement")
        return [self.index.get_text(value) for node in returns for value in list_children(node)]

    def _list_paths(self, definitions: list[Function]) -> list[Path]:
        paths = []
        for function in definitions:
            fallback = (Condition(f"the definition at line {function.line} applies"),)
            conditions = (function.conditions or fallback) if len(definitions) > 1 else ()
            paths += self.interpreter.list_paths(function, conditions)
        return paths

    # The new manager.

    def _iter_new_classes(self) -> Iterator[PassClass]:
        overloads = defaultdict(list)
        for function in self.index.by_name["run"]:
            types = [type_name for type_name, _ in function.parameters]
            has_manager = len(types) > 1 and types[1].endswith("AnalysisManager")
            if has_manager and (
                types[0] in UNIT_KINDS or function.return_type == "PreservedAnalyses"
            ):
                overloads[function.owner, types[0]].append(function)
        for (owner, unit), definitions in overloads.items():
            yield self._read_new_class(owner, unit, definitions)

    def _read_new_class(self, owner: str, unit: str, definitions: list[Function]) -> PassClass:
        index, name, first = self.index, owner or UNNAMED, definitions[0]
        fields = {**UNIT_KINDS.get(unit, {}), "name": name}
        if first.return_type == "PreservedAnalyses":
            paths = self._list_paths(definitions)
            # By convention, a pass returns all() on the paths that change nothing.
            changing = [p for p in paths if [d.field for d in p.declarations] != ["preserves_all"]]
            paths = changing or paths[:1]
            is_required = owner in index.classes and "isRequired" in index.classes[owner].members
            fields["optional"] = not is_required
        else:
            paths = [Path((), self._read_invalidate(owner, first, fields))]
        functions = list_reachable(index, definitions)
        requests = [request for function in functions for request in find_requests(index, function)]
        return PassClass(
            *(name, first.line, False, Pass(name, **fields)),
            paths=tuple(paths) or (Path((), ()),),
            requests=tuple(r for r in requests if r.method in ("getResult", "getCachedResult")),
            is_kind_assumed=unit not in UNIT_KINDS,
        )

    def _read_invalidate(
        self, owner: str, run: Function, fields: dict[str, Any]
    ) -> tuple[Declaration, ...]:
        """Return the dependencies in Result::invalidate, and set the flags that it implies."""
        index, declarations = self.index, []
        fields["analysis"] = True
        alias = index.classes[owner].result_type if owner in index.classes else ""
        owners = f"{owner}::Result", alias or None, run.return_type
        for function in (f for f in index.by_name["invalidate"] if f.owner in owners):
            text = index.get_text(function.body)
            fields["cfg_only"] = "CFGAnalyses" in text
            is_constant = set(self._list_returned(function)) == {"false"}
            is_checked = re.search(r"\bpreserved ?\(", text)
            fields["stateless"] = is_constant or not (
                is_checked or "true" in self._list_returned(function)[-1:]
            )
            declarations += [
                Declaration("transitive", request.name, request.line)
                for request in find_requests(index, function)
                if request.method == "invalidate"
            ]
        return tuple(declarations)

    # A fragment without a function.

    def _read_statements(self) -> list[PassClass]:
        """Read the whole text as the body of getAnalysisUsage or run."""
        index, text = self.index, self.code.decode(errors="replace")
        if index.functions and not re.search(r"getAnalysisUsage\s*\(", text):
            return []
        legacy_methods = "|".join(name for name in FIELDS if name.startswith(("add", "set")))
        body = index.root
        if receiver := re.search(rf"(\w+)\s*\.\s*({legacy_methods})\s*[<(]", text):
            parameters = [("AnalysisUsage", receiver[1])]
            function = Function("", "getAnalysisUsage", "void", parameters, body, 1, ())
            index.add_function(function)
            return [self._read_legacy_class("", is_only_pass=True)]
        if re.search(r"PreservedAnalyses|get(Cached)?Result\s*<", text):
            function = Function("", "run", "PreservedAnalyses", [], body, 1, ())
            return [self._read_new_class("", "", [function])]
        return []

    def recover_definitions(self) -> int | None:
        """Parse the definitions that a syntax error hides. Return the line of one that fails."""
        index, attempt_count = self.index, 0
        for match in re.finditer(_DEFINITION, self.code):
            if index.functions and not any(
                match.end() - 1 in range(*f.body.byte_range) for f in index.functions
            ):
                line = index.get_line(match.start())
                if (attempt_count := attempt_count + 1) <= MAX_RECOVERIES:
                    index.resume_at(index.line_starts[line - 1])
                is_found = any(
                    f.body.start_byte == match.end() - 1 and f.owner for f in index.functions
                )
                if not is_found:
                    return line
        return None
