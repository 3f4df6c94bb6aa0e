"""The catalog of LLVM's own passes: their names, and what they did in recordings of a corpus.

`python -m pmkit.llvm.catalog.regenerate` writes the data, and docs/catalog.md describes it.
"""

__lazy_modules__ = ["json"]

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pmkit.errors import InputError
from pmkit.model.passes import MACHINE, REFERENCE_FIELDS, Pass
from pmkit.model.standard import STANDARD

VERSION = 1
RELEASE = 22
NEW_PATH, LEGACY_PATH = (Path(__file__).with_name(f"catalog_{m}.json") for m in ("new", "legacy"))

COMPARED_ANALYSES = {
    "domtree": ("domtree", "machinedomtree", "machine-dom-tree"),
    "postdomtree": ("postdomtree", "machinepostdomtree", "machine-post-dom-tree"),
    "loops": ("loops", "machine-loops"),
}
"""The results that a recording compares, and their keys: for IR, for machine code under the
legacy manager, and under the new one."""


class Measurement(NamedTuple):
    """The runs of one pass on the corpus, and those that changed the code and the CFG."""

    runs: int = 0
    changes: int = 0
    cfg_changes: int = 0
    broken: Sequence[str] = ()
    """Of `domtree`, `postdomtree` and `loops`: the results that some run left incorrect."""
    updated: Sequence[str] = ()
    """Those that its changes affected, and that it updated every time."""


class Registration(NamedTuple):
    """A pass, analysis or preset that opt knows by name (PassRegistry.def)."""

    name: str
    kind: str
    analysis: bool = False
    class_name: str = ""
    optional: bool = True
    parameters: Sequence[str] = ()
    pattern: str = ""
    """A regular expression for the text in its angle brackets. Empty if it takes none."""
    expansions: Mapping[str, Sequence[str]] | None = None
    """For a preset such as default<O2>: its elements, by its parameters."""
    measured: Sequence[Any] = ()
    usage: Mapping[str, Mapping[str, Any]] | None = None
    """The fields of its declaration: under "", and under each parameter that alters them."""

    @property
    def measurement(self) -> Measurement:
        return Measurement(*self.measured)

    @property
    def key(self) -> str:
        return make_key(self, get_registry()[self.name])

    def format_text(self, parameters: str = "") -> str:
        """Return -passes text that denotes this pass, or `require<>` of this analysis."""
        text = f"{self.name}<{parameters}>" if parameters else self.name
        text = f"require<{text}>" if self.analysis else text
        if len(get_registry()[self.name]) == 1:
            return text
        nested = f"{self.kind}({text})"
        return f"function({nested})" if self.kind in ("loop", MACHINE) else nested

    def expand_preset(self, parameters: str) -> str:
        """Return the text of a preset. Of several optimization levels, the last applies."""
        assert self.expansions
        values = parameters.removesuffix(";").split(";")
        levels = [value for value in values if value.startswith("O")]
        return ",".join(self.expansions[";".join([levels[-1], *sorted({*values} - {*levels})])])


class LegacyPass(NamedTuple):
    """A transform of a bundled legacy pipeline. Its declaration is in `pmkit.bundled`."""

    key: str
    name: str
    measurement: Measurement


def _read_tables(path: Path) -> dict[str, Any]:
    tables: dict[str, Any] = json.loads(path.read_bytes())
    if tables["version"] != VERSION:
        message = f"the catalog has format version {tables['version']}, expected {VERSION}"
        raise InputError(f"{message}: reinstall pmkit", location=str(path))
    return tables


@cache
def get_registry() -> Mapping[str, Sequence[Registration]]:
    """Return the registrations of each name, from the outermost kind of unit to the innermost."""
    data, registry = _read_tables(NEW_PATH), defaultdict(list)
    for row in data["passes"]:
        for parameters, indices in row.get("expansions", {}).items():
            row["expansions"][parameters] = [data["elements"][index] for index in indices]
        registry[row["name"]].append(Registration(**row))
    return dict(registry)


@cache
def get_legacy_passes() -> Mapping[str, LegacyPass]:
    """Return the legacy transforms by `getPassName`, which a pass has on every target."""
    rows = _read_tables(LEGACY_PATH)["passes"]
    return {name: LegacyPass(key, name, Measurement(*measured)) for key, name, measured in rows}


@cache
def get_registrations_by_key() -> Mapping[str, Registration]:
    return {row.key: row for rows in get_registry().values() for row in rows}


def find_by_class(class_name: str) -> list[Registration]:
    class_name = class_name.removeprefix("llvm::")
    rows = (row for rows in get_registry().values() for row in rows)
    return [row for row in rows if row.class_name == class_name != ""]


_STANDARD_KEYS = {decl.name: key for key, decl in STANDARD.items()}


def make_key(row: Registration, namesakes: Sequence[Registration]) -> str:
    """Return the name of `row`, qualified as far as the other `namesakes` make necessary."""
    if row.class_name in _STANDARD_KEYS:
        return _STANDARD_KEYS[row.class_name]
    key = row.name
    if next(other for other in namesakes if other.analysis == row.analysis).kind != row.kind:
        key = f"{row.kind}-{key}"
    return f"{key}-analysis" if row.analysis and not all(r.analysis for r in namesakes) else key


def declare_registered(row: Registration, parameters: str = "") -> Pass:
    """Return the declaration of `row`. Without data, it has `unknown_usage` and does nothing."""
    variants = (value for value in parameters.split(";") if value and value in (row.usage or ()))
    return STANDARD.get(row.key) or _declare_variant(row.key, next(variants, ""))


@cache
def _declare_variant(key: str, variant: str) -> Pass:
    row = get_registrations_by_key()[key]
    usage = row.usage or {"": {"changes": False, "unknown_usage": "no-op" not in row.name}}
    return Pass(
        key,
        name=row.class_name or row.name,
        argument=row.name,
        kind=row.kind,
        analysis=row.analysis,
        optional=row.optional and not row.analysis,
        frees_machine_function=row.name == "free-machine-function",
        reports_changes="breaks" in usage[variant],
        **usage[variant],
    )


def is_catalog_declaration(decl: Pass) -> bool:
    """Return whether `decl` is one of LLVM's passes, as the catalog declares it."""
    rows = get_registry().get(decl.argument, ())
    return any(row.key == decl.key and declare_registered(row) == decl for row in rows)


def declare_references(decls: Iterable[Pass], declared: Container[str]) -> dict[str, Pass]:
    """Return the analyses that `decls` refer to, directly or not, and that are not `declared`."""
    worklist, analyses = list(decls), {}
    for decl in worklist:
        for key in (key for field in REFERENCE_FIELDS for key in getattr(decl, field)):
            if key not in declared and key not in STANDARD and key not in analyses:
                analyses[key] = declare_registered(get_registrations_by_key()[key])
                worklist.append(analyses[key])
    return analyses
