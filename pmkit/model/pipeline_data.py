"""The fields of a pipeline, and read-only queries on them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from types import MappingProxyType
from typing import Any, NamedTuple

from pmkit.errors import InputError, make_name_error
from pmkit.model.names import find_declarations
from pmkit.model.passes import BUILTIN, MACHINE, Pass
from pmkit.model.program import Function
from pmkit.model.rules import Rules
from pmkit.model.standard import MACHINE_FUNCTION, MACHINE_MODULE, STANDARD

BUILTIN_BY_MANAGER = {"legacy": BUILTIN, "new": STANDARD}


class Entry(NamedTuple):
    """One pass that the user adds, and the fields that differ for this entry alone."""

    key: str
    overrides: tuple[tuple[str, Any], ...] = ()

    def to_data(self) -> str | dict[str, Any]:
        """Return the entry in the form of a pipeline file."""
        return {"pass": self.key, **dict(self.overrides)} if self.overrides else self.key


@dataclass(frozen=True, eq=False, repr=False)
class PipelineData:
    entries: tuple[Entry, ...]
    passes: Mapping[str, Pass]
    functions: Mapping[str, Function]
    rules: Rules

    @cached_property
    def declared(self) -> Mapping[str, Pass]:
        """`passes`, and the built-in passes that they do not override."""
        return MappingProxyType({**BUILTIN_BY_MANAGER[self.rules.manager], **self.passes})

    def __getitem__(self, name: str) -> Pass:
        """Return the declaration with the key, display name, C++ class or `opt` name `name`."""
        if decl := self.find_declaration(name):
            return decl
        names = [decl.name for decl in self.declared.values()]
        raise make_name_error("pass", name, [*self.declared, *names])

    def find_declaration(self, name: str) -> Pass | None:
        """Like `self[name]`, but return None if no declaration has that name."""
        if name in self.declared:
            return self.declared[name]
        matches = find_declarations(self.declared.values(), name)
        matches = [decl for decl in matches if decl.key in self.passes] or matches
        if len(matches) > 1:
            keys = ", ".join(decl.key for decl in matches)
            raise InputError(f"several passes are named {name!r}; give a key: {keys}")
        return matches[0] if matches else None

    def __contains__(self, key: str) -> bool:
        return key in self.declared

    @cached_property
    def added(self) -> tuple[Pass, ...]:
        """The declaration of each entry, with its overrides applied."""
        return tuple(
            self.declared[key].replace(**dict(overrides)) if overrides else self.declared[key]
            for key, overrides in self.entries
        )

    @cached_property
    def unknown_passes(self) -> tuple[Pass, ...]:
        """The declarations that do not say what the pass requests and preserves."""
        return tuple(decl for decl in self.passes.values() if decl.unknown_usage)

    @cached_property
    def defaults(self) -> Mapping[str, Pass]:
        """The default implementation of each analysis group."""
        return {decl.implements: decl for decl in self.passes.values() if decl.default}

    @cached_property
    def implementations(self) -> Mapping[str, str]:
        """The key that each group resolves to under the new manager, which has no groups."""
        decls = (*self.defaults.values(), *self.added)
        return {decl.implements: decl.key for decl in decls if decl.implements}

    @property
    def is_legacy(self) -> bool:
        return self.rules.manager == "legacy"

    @cached_property
    def has_code(self) -> bool:
        return any(function.code for function in self.functions.values())

    @cached_property
    def has_machine_functions(self) -> bool:
        """Whether a run under the new manager can create a MachineFunction."""
        decls = (*self.passes.values(), *self.added)
        return any(d.kind == MACHINE or MACHINE_FUNCTION in (d.key, *d.required) for d in decls)

    @property
    def precomputes_machine_module(self) -> bool:
        """Like `llc -passes`, compute MachineModuleAnalysis first, unless a leading pass does."""
        leading = takewhile(lambda decl: decl.kind == "module", self.added)
        requests = ((decl.key, *decl.required) for decl in leading)
        return self.has_machine_functions and not any(MACHINE_MODULE in keys for keys in requests)

    @cached_property
    def cfg_only(self) -> tuple[str, ...]:
        return tuple(key for key, d in self.declared.items() if d.cfg_only and d.registered)

    def get_provider_keys(self, decl: Pass) -> list[str]:
        """Return the key of `decl` and, if it is a group, the keys of its implementations."""
        return [decl.key, *(p.key for p in self.passes.values() if p.implements == decl.key)]

    def get_preserved_set(self, decl: Pass) -> tuple[str, ...]:
        """AnalysisUsage::getPreservedSet, to which setPreservesCFG adds every CFG-only pass."""
        if not decl.preserves_cfg:
            return decl.preserves
        return tuple(dict.fromkeys(self.cfg_only + decl.preserves))

    def find_unpreserved_transitive(self, preserved: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each (A, B) where A is in `preserved` and transitively requires B, which is not."""
        keys = dict.fromkeys(preserved)
        for key in keys:
            for required in self.declared[key].transitive:
                if required not in keys and self.declared[required].kind != "immutable":
                    yield key, required

    def drop_unpreserved_transitive(self, preserved: Iterable[str]) -> list[str]:
        """Return the largest subset of `preserved` that is closed under transitive requirements."""
        keys = list(preserved)
        while dropped := dict(self.find_unpreserved_transitive(keys)):
            keys = [key for key in keys if key not in dropped]
        return keys

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PipelineData) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> object:
        # The order of functions affects a run, and the order of declarations does not.
        declared = frozenset(self.declared.values())
        return self.entries, declared, tuple(self.functions.values()), self.rules
