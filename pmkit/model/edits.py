"""The edit methods of `Pipeline`. Each returns a new, validated pipeline."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from pmkit.errors import InputError, make_name_error
from pmkit.model.passes import LIBRARY, MACHINE, REFERENCE_FIELDS, Pass
from pmkit.model.pipeline_data import Entry, PipelineData
from pmkit.model.standard import LOOP_STANDARD
from pmkit.model.validators import validate_bool

_MACHINE_MODULE_INFO = "machinemoduleinfo"
"""Every legacy back end has this pass, which owns its machine functions."""

_LLVM_PIPELINE_KEYS = frozenset([_MACHINE_MODULE_INFO, "tti"])
"""Every legacy pipeline of llc or opt has one of these passes."""

_PORTED_KINDS = {
    "structurizecfg": ("region", "function"),
    "stack-safety": ("module", "immutable"),
    "spirv-module-analysis": ("module", "immutable"),
}
"""The legacy and new kind of each back-end pass that cannot keep its kind.

The new manager has no region passes, and computes no module analysis for an inner pass.
"""

_OUTER_ANALYSES = ("basiccg", "globals-aa", "amdgpu-resource-usage")
"""LLVM's inner passes read these under the legacy manager, and their ports do without them."""


class EditablePipeline(PipelineData):
    def replace(self, /, **arguments: Any) -> Self:
        """Return a copy with some of the constructor's arguments changed."""
        current = {name: getattr(self, name) for name in ("passes", "functions", "rules")}
        current["pipeline"] = arguments.pop("entries", self.entries)
        return type(self)(**current | arguments)

    def lower_machine_functions(self) -> Self:
        """Under the legacy manager, make each `machine-function` pass a `machine` function pass."""
        decls = (*self.passes.values(), *self.added)
        if not self.is_legacy or not any(decl.kind == MACHINE for decl in decls):
            return self
        fields = {"kind": "function", "machine": True}
        passes = {
            k: d.replace(**fields) if d.kind == MACHINE else d for k, d in self.passes.items()
        }
        entries = [
            {"pass": key, **dict(overrides), **(fields if decl.kind == MACHINE else {})}
            for (key, overrides), decl in zip(self.entries, self.added, strict=True)
        ]
        return self.replace(passes=passes, entries=entries)

    def declare(self, key: str | Pass, /, **fields: object) -> Self:
        """Declare a pass without adding it, or change fields of a declared pass.

        A `Pass` replaces any declaration of its key, and declares the library passes that it names.
        """
        if isinstance(key, Pass):
            decl = key.replace(**fields)
            if not self.is_legacy and _MACHINE_MODULE_INFO in decl.required:
                decl = port_back_end_pass(decl, "new")
            keys = [k for field in REFERENCE_FIELDS for k in getattr(decl, field) if decl.body]
            library = {k: LIBRARY[k] for k in keys if k in LIBRARY and k not in self}
            return self.replace(passes={**self.passes, **library, decl.key: decl})
        current = self.declared[key].non_default_fields if key in self else {}
        return self.replace(passes={**self.passes, key: {**current, **fields}})

    def add(self, key: str | Pass, /, *, at: int | None = None, **fields: object) -> Self:
        """Add a pass at the end, or before the entry at index `at`.

        `fields` declare a new key. For a declared key, they apply to this entry alone.
        """
        if isinstance(key, Pass):
            return self.declare(key, **fields).add(key.key, at=at)
        entries: list[Any] = list(self.entries)
        entry = {"pass": key, **fields} if key in self else key
        entries.insert(len(entries) if at is None else at, entry)
        passes = self.passes if key in self else {**self.passes, key: fields}
        return self.replace(pipeline=entries, passes=passes)

    def remove(self, which: str | int) -> Self:
        """Remove the entry at an index, or every entry of a pass. Its declaration remains."""
        removed = set(self._find_indices(which))
        return self.replace(pipeline=[e for i, e in enumerate(self.entries) if i not in removed])

    def move(self, which: str | int, to: int) -> Self:
        """Move the entry at an index, or the first entry of a pass, to index `to`."""
        entries = list(self.entries)
        entries.insert(to, entries.pop(self._find_indices(which)[0]))
        return self.replace(pipeline=entries)

    def edit(self, which: str | int, /, **fields: object) -> Self:
        """Change fields of a pass in all its entries, or of the entry at an index alone."""
        entries: list[Any] = list(self.entries)
        if isinstance(which, int):
            key, overrides = self.entries[self._find_indices(which)[0]]
            entries[which] = {"pass": key, **dict(overrides), **fields}
            return self.replace(pipeline=entries)
        key = self[which].key
        for index, entry in enumerate(self.entries):
            if entry.key == key:
                entries[index] = Entry(key, tuple(o for o in entry.overrides if o[0] not in fields))
        return self.declare(key, **fields).replace(pipeline=entries)

    def update_pass(self, key: str, get_changes: Callable[[Pass], Mapping[str, object]]) -> Self:
        """Apply `get_changes` to the declaration of `key`, and to each entry that overrides it."""
        edited = self.declare(key, **get_changes(self.declared.get(key) or Pass(key)))
        for index, entry in enumerate(self.entries):
            if entry.key == key and entry.overrides:
                expected, actual = get_changes(self.added[index]), edited.added[index]
                if changes := {f: v for f, v in expected.items() if v != getattr(actual, f)}:
                    edited = edited.edit(index, **changes)
        return edited

    def toggle(self, which: str | int, field: str, analysis: str = "") -> Self:
        """Invert the flag `field` of a pass, or the membership of `analysis` in the set `field`."""
        decl = self.added[self._find_indices(which)[0]] if isinstance(which, int) else self[which]
        if field not in (valid_fields := REFERENCE_FIELDS if analysis else Pass.VALIDATORS):
            raise make_name_error("field", field, valid_fields)
        if not analysis:
            if field != "changes" and Pass.VALIDATORS[field] is not validate_bool:
                raise InputError(f"{field} is not a flag: name an analysis, or use edit()")
            return self.edit(which, **{field: not getattr(decl, field)})
        key = self[analysis].key
        include = key not in (decl.required if field == "requires" else getattr(decl, field))
        if isinstance(which, int):
            return self.edit(which, **_set_membership(decl, field, key, include))
        return self.update_pass(decl.key, lambda old: _set_membership(old, field, key, include))

    def with_function(self, name: str, /, **fields: object) -> Self:
        """Add a function to the program, or change fields of one."""
        current = self.functions[name].non_default_fields if name in self.functions else {}
        return self.replace(functions={**self.functions, name: {**current, **fields}})

    def with_rules(self, **fields: object) -> Self:
        """Change the manager, the release, an option or a remedy."""
        rules, passes = self.rules.replace(**fields), self.passes
        if rules.manager != self.rules.manager and not _LLVM_PIPELINE_KEYS.isdisjoint(passes):
            passes = {key: port_back_end_pass(decl, rules.manager) for key, decl in passes.items()}
            passes = passes | _port_outer_requests(
                {**self.declared, **passes}, passes, rules.manager
            )
        return self.replace(rules=rules, passes=passes)

    def _find_indices(self, which: str | int) -> list[int]:
        if isinstance(which, int):
            if not -len(self.entries) <= which < len(self.entries):
                raise InputError(f"there is no entry {which}: the pipeline has {len(self.entries)}")
            return [which % len(self.entries)]
        key = self[which].key
        if indices := [index for index, entry in enumerate(self.entries) if entry.key == key]:
            return indices
        raise InputError(f"{key!r} is declared, but the pipeline does not add it")


def port_back_end_pass(decl: Pass, manager: str) -> Pass:
    """Return a pass of one of LLVM's legacy pipelines in the form that it has under `manager`."""
    is_new = manager == "new"
    if decl.kind in (kinds := _PORTED_KINDS.get(decl.key, ())):
        return decl.replace(kind=kinds[is_new])
    if decl.key == "free-machinefunction" and decl.kind == "function":
        return decl.replace(frees_machine_function=is_new)
    if not decl.machine or decl.kind not in ("function", MACHINE):
        return decl
    # getMachineFunctionPassPreservedAnalyses: a machine pass does not change the IR.
    sets = ("module", "function") if is_new and not decl.analysis else ()
    return decl.replace(kind=MACHINE if is_new else "function", preserves_all_on=sets)


def _port_outer_requests(
    declared: Mapping[str, Pass], passes: Mapping[str, Pass], manager: str
) -> dict[str, Pass]:
    """Return the `passes` that read an outer result that their ports do not request."""
    ported = {}
    for key, decl in passes.items():
        reads = (declared[other] for other in (*decl.required, *decl.uses))
        if outer := [other.key for other in reads if _is_omitted_by_port(decl, other)]:
            conditions = [f"{other} if unmodeled" for other in outer] * (manager == "new")
            ported[key] = decl.replace(conditions=conditions)
    return ported


def _is_omitted_by_port(user: Pass, other: Pass) -> bool:
    if (user.kind, other.kind) == ("loop", "function"):  # The adaptor canonicalizes the loops.
        return other.key not in (*LOOP_STANDARD, "memoryssa")
    return other.key in _OUTER_ANALYSES and other.level < user.level


def _set_membership(decl: Pass, field: str, key: str, include: bool) -> dict[str, object]:
    """Return the field changes that include `key` in the set `field`, or exclude it."""

    def update_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*keys, key)) if include else (k for k in keys if k != key))

    if field == "requires":
        transitive = decl.transitive if include else update_keys(decl.transitive)
        return {"requires": update_keys(decl.required), "transitive": transitive}
    if field == "transitive":
        # A requirement that stops being transitive keeps its position in `requires`.
        required = update_keys(decl.required) if include else decl.required
        return {"requires": required, "transitive": update_keys(decl.transitive)}
    return {field: update_keys(getattr(decl, field))}
