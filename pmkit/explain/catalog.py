"""Describes the catalog's entries, for `pmkit catalog`."""

from collections.abc import Iterator
from typing import Any

from pmkit.errors import make_name_error
from pmkit.explain.formatting import format_count
from pmkit.model.catalog import (
    LegacyPass,
    Measurement,
    Registration,
    declare_registered,
    get_legacy_passes,
    get_registry,
)
from pmkit.model.passes import Pass
from pmkit.model.standard import STANDARD

CONDITION_TEXTS = {
    "loops": "if the function has a loop",
    "changed": "if it changes the function",
    "calls": "on callers and their callees",
    "internal-call": "if its first callee is internal",
    "unmodeled": "rarely",
}

type Entry = Registration | LegacyPass


class CatalogEntries(tuple[Entry, ...]):
    """Entries of the catalog. A few are shown in full, and all of them as a table."""

    is_listing = False

    def to_data(self) -> dict[str, Any]:
        """Return the value that `pmkit catalog --json` prints."""
        return {"passes": [*map(_convert_entry, self)]}

    def __repr__(self) -> str:
        if not self.is_listing:
            return "\n\n".join("\n  ".join(_iter_lines(entry)) for entry in self)
        rows = [_summarize_entry(entry) for entry in self]
        return "\n".join(f"{name:38} {role:26} {text}".rstrip() for name, role, text in rows)


def find_entries(name: str) -> CatalogEntries:
    """Return the entries with this opt name, class, or legacy name or argument; all, for ""."""
    entries: list[Entry] = [row for rows in get_registry().values() for row in rows]
    legacy_passes = get_legacy_passes().values()  # Some exist only in LLVM 14, and have a port.
    entries += (p for p in legacy_passes if p.measurement.runs or p.key not in get_registry())
    if not name:
        listing = CatalogEntries(entries)
        listing.is_listing = True
        return listing
    query = name.removeprefix("llvm::").lower()
    for text in query, query.partition("<")[0]:
        if matches := [e for e in entries if text and text in map(str.lower, _list_names(e))]:
            return CatalogEntries(matches)
    raise make_name_error("pass", name, [n for entry in entries for n in _list_names(entry)])


def _list_names(entry: Entry) -> tuple[str, ...]:
    return entry.key, entry.name, entry.class_name if isinstance(entry, Registration) else ""


def _summarize_entry(entry: Entry) -> tuple[str, str, str]:
    """Return its name, its role, and its other name with any lack of data."""
    if isinstance(entry, LegacyPass):
        return (
            entry.key,
            "legacy pass",
            f"'{entry.name}'" + " (no data)" * (not entry.measurement.runs),
        )
    if entry.expansions:
        return entry.name, f"{entry.kind} preset", ""
    role = f"{entry.kind} {'analysis' if entry.analysis else 'pass'}"
    gap = " (no change seen)" if entry.measurement.runs else " (no data)"
    return entry.name, role, entry.class_name + gap * declare_registered(entry).unknown_usage


def _iter_lines(entry: Entry) -> Iterator[str]:
    name, role, text = _summarize_entry(entry)
    yield f"{name}: {role} {text}".rstrip()
    if isinstance(entry, LegacyPass):
        yield from _describe_measurement(entry.measurement)
        return
    if entry.parameters:
        yield f"parameters: {', '.join(entry.parameters)}"
    if entry.expansions:
        return
    for parameter in entry.usage or [""] * (entry.key in STANDARD):
        if parameter:
            yield f"with <{parameter}>:"
        lines = _describe_usage(declare_registered(entry, parameter))
        yield from (f"{'  ' * bool(parameter)}{line}" for line in lines)
    if not entry.analysis or declare_registered(entry).unknown_usage:
        yield from _describe_measurement(entry.measurement)


def _describe_usage(decl: Pass) -> Iterator[str]:
    groups: dict[str, list[str]] = {"": []}
    for key in decl.required:
        groups.setdefault(CONDITION_TEXTS.get(decl.condition_by_key.get(key, ""), ""), []).append(
            key
        )
    for condition, keys in groups.items():
        if keys or len(groups) == 1:
            yield f"requests{f', {condition}' * bool(condition)}: {', '.join(keys) or 'nothing'}"
    if decl.analysis:
        survives = "every change" if decl.stateless else "changes that preserve the CFG"
        yield from [f"survives: {survives}"] * (decl.stateless or decl.cfg_only)
        yield from [f"invalidated with: {', '.join(decl.transitive)}"] * bool(decl.transitive)
    elif decl.unknown_usage:
        yield "preserves: unknown"
    else:
        yield f"preserves: {', '.join(_iter_preserved(decl)) or 'nothing'}"
        yield from [f"abandons: {', '.join(decl.abandons)}"] * bool(decl.abandons)


def _iter_preserved(decl: Pass) -> Iterator[str]:
    if decl.preserves_all or not decl.changes:
        yield "everything"
        return
    yield from (f"all {kind} analyses" for kind in decl.preserves_all_on)
    yield from ["the CFG analyses"] * decl.preserves_cfg
    for key in decl.preserves:
        yield key + " (under loop-mssa)" * (decl.condition_by_key.get(key) == "loop-mssa")


def _describe_measurement(measured: Measurement) -> Iterator[str]:
    if not measured.runs:
        yield "It finished no run on the corpus, so what it does is unknown."
        return
    changes = f"{measured.changes:,} changed the code, {measured.cfg_changes:,} the CFG"
    yield f"corpus: {format_count(measured.runs, 'run')}; {changes}"
    for verb, keys in ("broke", measured.broken), ("updated", measured.updated):
        yield from [f"{verb}: {', '.join(keys)}"] * bool(keys)


def _convert_entry(entry: Entry) -> dict[str, Any]:
    """What was not measured is null."""
    measured = entry.measurement._asdict() if entry.measurement.runs else None
    if isinstance(entry, LegacyPass):
        return {"manager": "legacy", "name": entry.key, "title": entry.name, "measured": measured}
    standard = STANDARD.get(entry.key)
    fields = "name", "class_name", "kind", "analysis", "parameters"
    return {
        "manager": "new",
        **{field: getattr(entry, field) for field in fields},
        "usage": {"": dict(standard.non_default_fields)} if standard else entry.usage,
        "measured": measured,
    }
