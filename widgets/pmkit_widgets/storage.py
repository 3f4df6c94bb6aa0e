"""Keeps the user's edits in the metadata of the cell that created the workbench.

JupyterLab and Notebook 7 send a cell's metadata with each execute request, and static/notebook.js
writes it. The kernel keeps a copy, for other front ends and for edits that are not yet saved.
"""

import json
import time
from contextlib import AbstractContextManager
from functools import partial
from itertools import count
from typing import Any, Protocol

from pmkit.errors import InputError
from pmkit_widgets.kernel import call_after_cell, get_execute_request
from pmkit_widgets.scenes import Data
from pmkit_widgets.versions import Version, deserialize_version, hash_version, serialize_version

FORMAT_VERSION = 1
MAX_STORED_BYTES = 4_000_000  # An execute request carries it, and is limited to 10 MiB.


class Writer(Protocol):
    _stored: Any


class Workbench(Writer, Protocol):
    """What this module uses of `workbench.Workbench`."""

    _version: Version
    _storage: Any

    def _apply_version(self, version: Version, *, store: bool = True) -> None: ...
    def report_errors(self) -> AbstractContextManager[None]: ...


class CellStorage:
    """The records of one cell, by id. An id is the digest of the pipeline that was edited."""

    def __init__(self, cell_id: str) -> None:
        self.cell_id, self.revision, self.warning = cell_id, 0, ""
        self.records: dict[str, Data] = {}
        self.bindings: list[Binding] = []
        """Those of the workbenches that the cell's latest execution created."""
        self._request_id = ""
        self._writer: Writer | None = None

    def read_request(self, request: Data) -> None:
        """Start a new execution of the cell, unless `request` is the current one."""
        if self._request_id == request["header"]["msg_id"]:
            return
        self._request_id, self.bindings, self.warning = request["header"]["msg_id"], [], ""
        match request["metadata"].get("pmkit"):
            case None:
                pass
            case {"version": 1, "revision": int(revision), "edits": dict(records)} if all(
                isinstance(record, dict) for record in records.values()
            ):
                if revision >= self.revision:
                    self.revision, self.records = revision, records
            case _:
                self.warning = (
                    "This cell has stored edits that this release of pmkit cannot read. "
                    "They are kept, so new edits here are not stored."
                )

    def set_record(self, record_id: str, record: Data | None, writer: Writer) -> None:
        """Store or delete a record. The browser copies `writer._stored` into the notebook."""
        if self.warning or self.records.get(record_id) == record:
            return
        records = {k: v for k, v in {**self.records, record_id: record}.items() if v}
        text = self._format_message(records, self.revision + 1)
        if len(text) > MAX_STORED_BYTES:
            raise InputError(
                "This is too large to store in the notebook, so it lasts only until the cell runs "
                'again. Open it by its path, as in pmkit.explore("big.log").'
            )
        self.records, self.revision = records, self.revision + 1
        self.publish(writer, text)

    def publish(self, writer: Writer, text: str = "") -> None:
        # After a page reload every workbench would write its copy, so only one may have one.
        if self._writer not in (None, writer):
            self._writer._stored = ""
        self._writer = writer
        if self.revision and not self.warning:
            writer._stored = text or self._format_message(self.records, self.revision)

    def _format_message(self, records: dict[str, Data], revision: int) -> str:
        metadata = {"version": FORMAT_VERSION, "revision": revision, "edits": records}
        return json.dumps({"cell_id": self.cell_id, "metadata": metadata if records else None})


_cells: dict[str, CellStorage] = {}


def open_cell_storage() -> CellStorage | None:
    """Return the storage of the running cell, if the front end has sent its id."""
    request = get_execute_request()
    if not request or not (cell_id := request["metadata"].get("cellId")):
        return None
    cell = _cells.setdefault(cell_id, CellStorage(cell_id))
    cell.read_request(request)
    return cell


class Binding:
    """Connects a workbench to its cell. `base` is the version that the notebook's code gave it."""

    def __init__(self, workbench: Workbench) -> None:
        self.workbench, self.base = workbench, workbench._version
        self._cell = open_cell_storage()
        self._claims: dict[str, str] = {}
        """The record id for each cell that has set the pipeline, by that cell's id."""
        self._record_id, self._is_restored, self._warning = "", False, ""
        self._is_rebase_pending = False
        if self._cell:
            self._index = len(self._cell.bindings)
            self._cell.bindings.append(self)
            self.record_change()

    def record_change(self, by_user: bool = False) -> None:
        """A change by a running cell is the new base. Any other change is an edit to store."""
        if not self._cell:
            return
        request = None if by_user else get_execute_request()
        if not request:
            self._store_version(self._cell)
        elif (cell_id := request["metadata"].get("cellId")) and not self._is_rebase_pending:
            self._is_rebase_pending = True
            call_after_cell(partial(self._rebase, self._cell, cell_id))

    def reset(self) -> None:
        self.workbench._apply_version(self.base)

    def accept_offer(self, record_id: str) -> None:
        if self._cell and (record := self._cell.records.get(record_id)):
            with self.workbench.report_errors():
                self.workbench._apply_version(deserialize_version(record, self.base))
                if not self._warning:
                    self.discard_offer(record_id)

    def discard_offer(self, record_id: str) -> None:
        if self._cell and record_id in self._list_offers(self._cell):
            self._cell.set_record(record_id, None, self.workbench)
            self._update_status(self._cell)

    def _rebase(self, cell: CellStorage, setter_id: str) -> None:
        """Make the current version the base, and restore the edits that were made to it."""
        self._is_rebase_pending, self._is_restored, self._warning = False, False, ""
        self.base = self.workbench._version
        self._claims.pop(setter_id, None)
        prefix = ("" if setter_id == cell.cell_id else f"{setter_id}/") + hash_version(self.base)
        claimed = self._list_claims(cell)
        self._record_id = next(it for n in count() if (it := f"{prefix}/{n}") not in claimed)
        self._claims[setter_id] = self._record_id
        if record := cell.records.get(self._record_id):
            try:
                self.workbench._apply_version(deserialize_version(record, self.base), store=False)
                self._is_restored = True
            except InputError as error:
                self._warning = f"The stored edits could not be restored: {error}"
        cell.publish(self.workbench)
        for binding in cell.bindings:
            binding._update_status(cell)

    def _store_version(self, cell: CellStorage) -> None:
        version, record, self._warning = self.workbench._version, None, ""
        if version == self.base:
            self._is_restored = False
        else:
            record = {**serialize_version(version, self.base), "workbench": self._index}
            record["time"] = time.time()  # The grader takes the last attempt.
        try:
            cell.set_record(self._record_id, record, self.workbench)
        except InputError as error:
            self._warning = str(error)
        self._update_status(cell)

    def _list_claims(self, cell: CellStorage) -> set[str]:
        return {claim for binding in (self, *cell.bindings) for claim in binding._claims.values()}

    def _list_offers(self, cell: CellStorage) -> dict[str, Any]:
        """Return the title of each record that no workbench claims, and that is this one's."""
        if self not in cell.bindings or any(it._is_rebase_pending for it in cell.bindings):
            return {}
        claimed, indices = self._list_claims(cell), range(len(cell.bindings))
        return {
            record_id: record.get("title")
            for record_id, record in cell.records.items()
            if record_id not in claimed
            and "task" not in record  # An answer, which card.py restores.
            and self._index == (index if (index := record.get("workbench")) in indices else 0)
        }

    def _update_status(self, cell: CellStorage) -> None:
        offers = [{"id": id, "title": title} for id, title in self._list_offers(cell).items()]
        warning = self._warning or cell.warning
        self.workbench._storage = {
            "restored": self._is_restored,
            "offers": offers,
            "warning": warning,
        }
