"""The other names of a pass: its C++ class under either manager, and its name in `opt`."""

__lazy_modules__ = ["json", "pathlib", "pmkit.model.catalog"]

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pmkit.model.catalog import get_registry
from pmkit.model.passes import BUILTIN, Pass
from pmkit.model.standard import STANDARD

_WRAPPER_PASS = re.compile(r"(?:llvm::)?(Require|Invalidate)AnalysisPass<([^,<>]+)(?:,.*)?>")
_QUALIFIER = re.compile(r"^(?:class |struct )?(?:(?:\w+|\(anonymous namespace\)|{anonymous})::)*")


@cache
def get_llvm_classes(is_legacy: bool) -> Mapping[str, Mapping[str, Any]]:
    """Return the `key` and the `header` of each of LLVM 22's well-known classes for one manager.

    An ID stands for a private class. `fields` declares an analysis that no other table has.
    """
    tables = json.loads(Path(__file__).with_name("llvm_classes.json").read_bytes())
    return dict(tables["legacy" if is_legacy else "new"])


@cache
def get_classes_by_key(is_legacy: bool) -> Mapping[str, str]:
    return {row["key"]: name for name, row in get_llvm_classes(is_legacy).items()}


@cache
def get_opt_names() -> Mapping[str, str]:
    """Return the name in -passes of each class that LLVM 22's new pass manager registers."""
    rows = (row for rows in get_registry().values() for row in rows if row.class_name)
    rows_by_length = sorted(rows, key=lambda row: -len(row.name))  # The shortest name wins.
    return {row.class_name: row.name for row in rows_by_length}


def get_opt_name(class_name: str) -> str:
    """Return the name of `class_name` in -passes, or `class_name` if LLVM has no such class."""
    return get_opt_names().get(class_name.removeprefix("llvm::"), class_name)


@lru_cache(maxsize=1024)
def shorten_name(name: str) -> str:
    """Return `require<domtree>` for RequireAnalysisPass<...>, and likewise for `invalidate<>`."""
    match = _WRAPPER_PASS.fullmatch(name)
    return f"{match[1].lower()}<{get_opt_name(match[2].strip())}>" if match else name


def _normalize_name(name: str) -> str:
    """Drop the namespace, case and separators: the two managers differ in those."""
    return re.sub(r"[-_ ]", "", _QUALIFIER.sub("", name)).lower()


@cache
def _get_synonyms() -> Mapping[str, str]:
    """Map each normalized name of one of LLVM's passes to one that is shared by all its names."""
    classes = get_classes_by_key(is_legacy=True)
    pairs = [*get_opt_names().items(), *((name, key) for key, name in classes.items())]
    pairs += [(decl.name, key) for key, decl in BUILTIN.items()]
    pairs += [("tti", "target-ir"), (classes["tti"], "target-ir")]
    synonyms = {_normalize_name(name): _normalize_name(opt_name) for name, opt_name in pairs}
    for key, decl in STANDARD.items():  # A few keys differ from the name in -passes.
        shared = synonyms.get(_normalize_name(decl.name), _normalize_name(key))
        names = filter(None, (key, decl.name, classes.get(key), BUILTIN.get(key, decl).name))
        synonyms |= dict.fromkeys(map(_normalize_name, names), shared)
    return synonyms


def get_canonical_name(name: str) -> str:
    """Return a string that is equal for all names of one pass."""
    normalized = _normalize_name(shorten_name(name))
    return _get_synonyms().get(normalized, normalized)


def is_one_of(decl: Pass, names: Iterable[str]) -> bool:
    """Return whether `decl` is one of LLVM's passes with these `names`, under either manager."""
    own = {get_canonical_name(decl.name), get_canonical_name(decl.argument)}
    return not own.isdisjoint(map(get_canonical_name, names))


def find_declarations(decls: Iterable[Pass], name: str) -> list[Pass]:
    """Return the `decls` that `name` denotes. A closer kind of match excludes the others."""
    decls, lowered = list(decls), name.lower()
    matches = [d for d in decls if d.name.lower() == lowered] or [
        d for d in decls if name and lowered in (d.argument.lower(), d.registered_name.lower())
    ]
    if matches or not (canonical := get_canonical_name(name)):
        return matches
    return [d for d in decls if canonical in map(get_canonical_name, (d.key, d.name, d.argument))]
