"""Resolves the names in `opt -passes=` text into pipeline entries (PassBuilder::parse*Pass)."""

import re
from collections.abc import Mapping
from typing import Any

from pmkit.errors import MAX_SCHEDULED, InputError, make_limit_error, make_name_error
from pmkit.model.catalog import (
    Registration,
    declare_references,
    declare_registered,
    get_registry,
    is_catalog_declaration,
)
from pmkit.model.nesting import ADAPTORS, get_adaptor_kinds, get_default_adaptors
from pmkit.model.passes import LEVELS, MACHINE, Pass
from pmkit.model.passes_syntax import Element, make_text_error, parse_elements
from pmkit.model.standard import STANDARD

_REMOVED = {"repeat": "LLVM 22 has no repeat<>: write the passes out as many times as they run"}


def parse_passes(text: str, declared: Mapping[str, Pass]) -> tuple[list[Any], dict[str, Pass]]:
    """Return the entries in `text`, and the passes that it uses beyond the `declared` ones."""
    option = re.fullmatch(r"""(?s)\s*--?passes[= ](['"]?)(.*)\1\s*""", text)
    return _Parser(text, declared).parse_span(*(option.span(2) if option else (0, len(text))))


def parse_opt_passes(text: str, has_plugin: bool) -> tuple[list[Any], dict[str, Pass]]:
    """Like `parse_passes`, for exactly what opt accepts. With a plugin, that is any pass name."""
    if space := re.search(r"(?:^|(?<=[,()]))\s|\s(?=[,()]|$)", text):
        raise make_text_error(text, space.start(), "opt accepts no space around a name")
    return _Parser(text, {}, has_plugin).parse_span(0, len(text)) if text else ([], {})


def _depends_on_context(decl: Pass) -> bool:
    """Whether `decl` is the catalog's, and its name means something else elsewhere in a text."""
    if decl.key in STANDARD or not is_catalog_declaration(decl):
        return False
    rows = [row for row in get_registry()[decl.argument] if row.analysis == decl.analysis]
    return len(rows) > 1 or bool(rows[0].pattern)


class _Parser:
    def __init__(self, text: str, declared: Mapping[str, Pass], has_plugin: bool = False) -> None:
        self.text, self.has_plugin = text, has_plugin
        own = [decl for decl in declared.values() if not _depends_on_context(decl)]
        self.by_name = {(d.key, d.analysis): d for d in own}
        self.by_name |= {(d.argument, d.analysis): d for d in own if d.argument}
        self.entries: list[Any] = []
        self.implicit: dict[str, Pass] = {}
        self.last_path: tuple[str, ...] = ()  # The adaptors around the previous entry.

    def make_error(self, message: str, offset: int) -> InputError:
        return make_text_error(self.text, offset, message)

    def parse_span(self, start: int, end: int) -> tuple[list[Any], dict[str, Pass]]:
        elements = parse_elements(self.text, start, end)
        self.add_elements(elements, [f"+{name}" for name in self.get_top_adaptors(elements[0])])
        return self.entries, self.implicit

    def get_top_adaptors(self, first: Element) -> tuple[str, ...]:
        """As in opt, the `first` name decides what kind of pipeline the whole text is."""
        if first.inner:
            kinds = get_adaptor_kinds(first.text) if first.name != "function" else None
            return () if not kinds or "module" in kinds[0] else kinds[0][:1]
        target, _ = self.resolve_name(first, None)
        if isinstance(target, Pass):
            return get_default_adaptors(target)
        return get_default_adaptors(declare_registered(target))

    def add_elements(self, elements: list[Element], path: list[str]) -> None:
        """`path` names the adaptors around these elements, with a + on those still empty."""
        adaptor = path[-1].removeprefix("+") if path else ""
        kinds = get_adaptor_kinds(adaptor)
        kind = kinds[1] if kinds else "module"
        for element in elements:
            entry_count = len(self.entries)
            if not element.inner:
                self.add_name(element, path, kind)
            elif element.text == kind != "loop":  # LLVM splices such a pipeline into this one.
                self.add_elements(element.inner, path)
            else:
                self.add_elements(element.inner, [*path, f"+{self.resolve_adaptor(element, kind)}"])
            if len(self.entries) > entry_count:
                path[:] = [name.removeprefix("+") for name in path]

    def resolve_adaptor(self, element: Element, kind: str) -> str:
        """Return the canonical name of the adaptor `element` in a `kind` pipeline."""
        name = element.text
        if re.fullmatch(r"function<((eager-inv|no-rerun)(;|(?=>)))*>", name):
            options = ";".join(option for option in ("eager-inv", "no-rerun") if option in name)
            name = f"function<{options}>" if options else "function"
        if (kinds := get_adaptor_kinds(name)) and kind in kinds[0]:
            return name
        if kinds or name == "module":
            message = f"{element.text}(...) is not valid in a {kind} pipeline"
        else:
            message = make_name_error("adaptor", name, [*ADAPTORS, "devirt<4>"]).message
        raise self.make_error(_REMOVED.get(element.name, message), element.offset)

    def add_name(self, element: Element, path: list[str], kind: str) -> None:
        target, parameters = self.resolve_name(element, kind)
        if target.kind != kind:
            is_inner = MACHINE not in (kind, target.kind) and LEVELS[target.kind] > LEVELS[kind]
            if element.is_utility or element.name.endswith("-callbacks") or not is_inner:
                message = f"{element.text} is a {target.kind} pass, and this is a {kind} pipeline"
                raise self.make_error(message, element.offset)
            # opt wraps a pass of an inner kind in adaptors of its own, without MemorySSA.
            wrappers = ["function"] * (target.kind == "loop" and kind != "function") + [target.kind]
            path = [*path, *(f"+{name}" for name in wrappers)]
        if isinstance(target, Registration):
            if target.expansions:
                text = target.expand_preset(parameters)
                self.add_elements(parse_elements(text, 0, len(text)) if text else [], path)
                return
            target = self.declare_registered(target, parameters)
        if element.name == "invalidate" and target.analysis:
            target = self.declare_invalidation(element, target)
        self.add_entry(target, parameters, path)

    def add_entry(self, decl: Pass, parameters: str, path: list[str]) -> None:
        if len(self.entries) == MAX_SCHEDULED:
            raise make_limit_error("the text has too many passes", MAX_SCHEDULED)
        fields: dict[str, Any] = {"pass": decl.key}
        if decl != (shared := self.implicit.get(decl.key, decl)):
            fields |= decl.get_changes(shared)
        if parameters:
            fields["parameters"] = parameters
        # A + is kept only where the previous entry would otherwise share the adaptor.
        plain = tuple(name.removeprefix("+") for name in path)
        first = next((i for i, name in enumerate(path) if name != plain[i]), len(path))
        adaptors = list(plain)
        if first < len(path) and self.last_path[: first + 1] == plain[: first + 1]:
            adaptors[first] = path[first]
        if tuple(adaptors) != (decl.adaptors or get_default_adaptors(decl)):
            fields["adaptors"] = adaptors
        self.last_path = plain
        self.entries.append(fields if len(fields) > 1 else decl.key)

    def resolve_name(self, element: Element, kind: str | None) -> tuple[Pass | Registration, str]:
        """Return what `element` names in a `kind` pipeline, and its parameters."""
        if element.text == "invalidate<all>" and kind != MACHINE:
            name = "InvalidateAllAnalysesPass"
            return self.declare_pass(element.text, name=name, kind=kind or "module"), ""
        is_utility = element.is_utility
        word = element.parameters if is_utility else element.name
        offset = element.offset + (len(element.name) + 1) * is_utility
        if decl := self.by_name.get((word, is_utility)):
            if decl.kind in ("immutable", "group"):
                message = f"{word} has no kind of IR unit, so it is not valid here"
                raise self.make_error(message, offset)
            if decl.kind == "region":
                raise self.make_error("the new pass manager has no region passes", offset)
            return decl, "" if is_utility else element.parameters
        rows = get_registry().get(word, ())
        is_declared_otherwise = (word, not is_utility) in self.by_name
        has_both_roles = len({row.analysis for row in rows}) == 2  # As `verify` has.
        if (has_both_roles or not is_declared_otherwise) and (
            match := self.find_registration(element, kind)
        ):
            return match
        if is_declared_otherwise or any(row.analysis != is_utility for row in rows):
            hint = "not an analysis" if is_utility else f"an analysis: write require<{word}>"
            raise self.make_error(f"{word} is {hint}", offset)
        word = word if is_utility else element.text
        if self.has_plugin and word and not get_adaptor_kinds(word) and kind != MACHINE:
            fields = {"analysis": is_utility, "changes": False, "unknown_usage": True}
            key = f"{word}-analysis" if is_utility else word
            return self.declare_pass(
                key, name=word, argument=word, kind=kind or "module", **fields
            ), ""
        if not is_utility and element.name in get_registry():
            raise self.make_error(f"{element.name} has no parameter {element.parameters!r}", offset)
        names = [name for name, is_analysis in self.by_name if is_analysis == is_utility]
        names += [
            n for n, rows in get_registry().items() if any(r.analysis == is_utility for r in rows)
        ]
        error = make_name_error("analysis" if is_utility else "pass", word, names)
        raise self.make_error(error.message, offset)

    def find_registration(
        self, element: Element, kind: str | None
    ) -> tuple[Registration, str] | None:
        """Prefer a pass of `kind`, and then one of the next inner kind."""
        registry, text, is_utility = get_registry(), element.text, element.is_utility
        rows = registry.get(element.parameters if is_utility else text, ())
        matches = [(row, "") for row in rows if row.analysis == is_utility]
        # The name can have brackets of its own, as in print<memoryssa><no-ensure-optimized-uses>.
        for name in () if is_utility else (element.name, text.partition("><")[0] + ">"):
            rows = registry.get(name, ()) if name != text else ()
            matches += [(row, text[len(name) + 1 : -1]) for row in rows if row.parameters]
        order = ["module", "cgscc", "function", "loop", MACHINE]
        start = order.index(kind or "module")
        matches.sort(key=lambda match: (order.index(match[0].kind) - start) % len(order))
        for row, parameters in matches[:1]:
            if not re.fullmatch(row.pattern, parameters, re.ASCII):
                problem = f"the invalid parameters {parameters!r}" if parameters else "no parameter"
                message = (
                    f"{row.name} has {problem}; `pmkit catalog {row.name}` lists the valid ones"
                )
                raise self.make_error(message, element.offset)
        return matches[0] if matches else None

    def declare_registered(self, row: Registration, parameters: str) -> Pass:
        """Declare `row` without parameters, and return its declaration with them."""
        decl = declare_registered(row, parameters)
        if decl.key not in STANDARD:
            shared = self.implicit.setdefault(decl.key, declare_registered(row))
            self.implicit |= declare_references([shared, decl], self.implicit)
        return decl

    def declare_invalidation(self, element: Element, analysis: Pass) -> Pass:
        key = f"invalidate<{analysis.key}>" if analysis.key in self.implicit else element.text
        return self.declare_pass(
            key,
            name=f"InvalidateAnalysisPass<llvm::{analysis.name}>",
            argument=element.text,
            kind=analysis.kind,
            abandons=[analysis.key],
            changes=False,
        )

    def declare_pass(self, key: str, **fields: object) -> Pass:
        decl = Pass(key, **fields)
        self.implicit.setdefault(key, decl)
        return decl
