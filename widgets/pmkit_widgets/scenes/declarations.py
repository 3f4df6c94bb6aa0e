"""The sets of every pass, for the matrix and for the toggles and edges on the diagram."""

from collections.abc import Iterator, Sequence
from zlib import crc32

from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import Preservation, get_preservation
from pmkit_widgets.scenes import Data

SETS = ("requires", "transitive", "preserves", "uses")
FLAGS = ("preserves_all", "preserves_cfg", "changes")
BITS = {name: 1 << index for index, name in enumerate([*SETS, "implied"])}
IMPLIED = (Preservation.ALL, Preservation.ALL_ON_UNIT, Preservation.CFG)
BASE_32 = "0123456789abcdefghijklmnopqrstuv"


def get_members(decl: Pass, field: str) -> tuple[str, ...]:
    """Return the set `field` of `decl`. A transitive requirement is also in `requires`."""
    return decl.required if field == "requires" else tuple(getattr(decl, field))


def hash_entries(pipeline: Pipeline) -> str:
    """Identifies the entry list that an index from the browser refers to, in any process."""
    return str(crc32(ascii([entry.key for entry in pipeline.entries]).encode()))


def get_edit_target(pipeline: Pipeline, index: int) -> str | Data:
    """An edit of the entry at `index` applies to its pass, unless the entry has overrides."""
    key, overrides = pipeline.entries[index]
    return {"index": index, "digest": hash_entries(pipeline)} if overrides else key


def list_analyses(pipeline: Pipeline, results: Sequence[Pass]) -> list[Pass]:
    """Return `results`, then every other declaration that a set can name."""
    decls = (*pipeline.declared.values(), *pipeline.added)
    named = {key for d in decls for key in (*d.required, *d.preserves, *d.uses)}
    named -= (result_keys := {decl.key for decl in results})
    others = (decl for key, decl in pipeline.declared.items() if key not in result_keys)
    return [*results, *(d for d in others if d.analysis or d.kind == "group" or d.key in named)]


class DeclarationTable:
    """One row for each edit target, and one cell for each of `analyses`."""

    def __init__(
        self, pipeline: Pipeline, analyses: list[Pass], previous: DeclarationTable | None
    ) -> None:
        self.pipeline, self.analyses = pipeline, analyses
        self._columns = {decl.key: index for index, decl in enumerate(analyses)}
        self._context = analyses, pipeline.rules, pipeline.implementations, pipeline.cfg_only
        is_reusable = previous and previous._context == self._context
        self._cached_cells = previous._cells if previous and is_reusable else {}
        self._cells: dict[Pass, str] = {}
        self.rows: list[Data] = []
        self._indices: dict[str | int, int] = {}
        for index, (decl, entry) in enumerate(zip(pipeline.added, pipeline.entries, strict=True)):
            target = index if entry.overrides else decl.key
            self._add_row(target, decl, get_edit_target(pipeline, index))
        for decl in analyses:
            if decl.kind != "group":
                self._add_row(decl.key, decl, decl.key)

    def find_row(self, decl: Pass, entry: int | None) -> int:
        """Return the row of a pass instance. One that a manager creates gets a read-only row."""
        if entry in self._indices and self.pipeline.entries[entry].key == decl.key:
            return self._indices[entry]
        return self._add_row(decl.key, decl, decl.key if decl.key in self.pipeline else None)

    def iter_changed_members(self, previous: Pipeline) -> Iterator[str]:
        """Yield each key that joined or left a set since `previous`."""
        for key, new in self.pipeline.declared.items():
            if (old := previous.declared.get(key, new)) is not new:
                for field in SETS:
                    yield from {*get_members(old, field)} ^ {*get_members(new, field)}

    def _add_row(self, target: str | int, decl: Pass, which: str | Data | None) -> int:
        if target not in self._indices:
            self._indices[target] = len(self.rows)
            cells = self._cells[decl] = self._cached_cells.get(decl) or self._encode_cells(decl)
            flags = {flag: bool(getattr(decl, flag)) for flag in FLAGS}
            identity = {"key": decl.key, "name": decl.name, "analysis": decl.analysis}
            self.rows.append({"which": which, **identity, "cells": cells, **flags})
        return self._indices[target]

    def _encode_cells(self, decl: Pass) -> str:
        cells = [
            BITS["implied"] * (get_preservation(self.pipeline, decl, key) in IMPLIED)
            for key in self._columns
        ]
        for field in SETS:
            for key in get_members(decl, field):
                if key in self._columns:
                    cells[self._columns[key]] |= BITS[field]
        return "".join([BASE_32[cell] for cell in cells])
