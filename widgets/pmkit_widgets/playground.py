"""The explorer without Jupyter: the Python side of the site's playground.

pmkit/website/static/playground.js is the other side. Every message is JSON text.
"""

import json
from collections.abc import Callable, Mapping
from functools import partial

from pmkit import bundled, sources
from pmkit.errors import InputError, make_name_error
from pmkit.formats.stored_pipeline import dump_pipeline
from pmkit.model.pipeline import Pipeline
from pmkit_widgets.explorer import Explorer
from pmkit_widgets.links import decode_link, encode_link
from pmkit_widgets.openers import Opener
from pmkit_widgets.scenes import Data
from pmkit_widgets.versions import (
    Origin,
    Version,
    deserialize_version,
    serialize_version,
)
from pmkit_widgets.workbench import Workbench

MAX_STORED_UNDO_COUNT = 20
MAX_UPLOAD_BYTES = 64_000_000

type Library = Mapping[str, str]
"""A description of each source that the site's author added, by file name."""


class LibraryOpener(Opener):
    """Lists the site's own sources before the bundled ones."""

    MODULE = "opener"

    def __init__(self, workbench: Workbench, library: Library, read_file: Callable[[str], bytes]):
        super().__init__(workbench)
        self._library, self._read_file = library, read_file

    def list_bundled(self) -> dict[str, str]:
        return {**self._library, **super().list_bundled()}

    def open_bundled(self, name: str) -> None:
        if name not in (names := self.list_bundled()):
            raise make_name_error("pipeline", name, names)
        if name in self._library:
            self._open_bytes(self._read_file(name), name)
        else:
            super().open_bundled(name)


class Session:
    """An explorer whose messages go to `post_message`. `read_file` reads a file of `library`."""

    def __init__(
        self,
        post_message: Callable[[str], object],
        library: Library,
        read_file: Callable[[str], bytes],
    ) -> None:
        self._post_message = post_message
        self.explorer = explorer = Explorer()
        explorer._max_upload_bytes = MAX_UPLOAD_BYTES
        self.dashboard = explorer.children[0]
        self.opener = self.dashboard._parts["Opener"] = LibraryOpener(explorer, library, read_file)
        self._widgets: Data = {"workbench": explorer, "dashboard": self.dashboard}
        for name, widget in self._widgets.items():
            widget.send = partial(self._send_reply, name)
        self._page_state: Data = {}
        self._saved_version: Version | None = explorer._version
        self._pipeline_texts: dict[int, tuple[Pipeline, str]] = {}

    def receive_message(self, text: str) -> None:
        response: Data = {}
        match json.loads(text):
            case {"type": "start", "state": state}:  # It was computed when the site was built.
                self._page_state = state
            case {"type": "update", "state": state}:
                self._page_state |= state
                for name, value in state.items():
                    setattr(self.explorer, name, value)
            case {"type": "request", "model": name, "content": content}:
                self._widgets[name]._handle_custom_msg(content, [])
            case {"type": "open", "address": address}:
                response["opened"] = {}
                try:
                    self._open_address(address)
                except InputError as error:
                    response["opened"]["error"] = str(error)
                except Exception as error:  # The page shows nothing until it has a response.
                    response["opened"]["error"] = f"pmkit failed with {error!r}"
        self._send_message(response)

    def get_state(self) -> Data:
        return {it: getattr(self.explorer, it) for it in Workbench.class_own_traits(sync=True)}

    def serialize_work(self) -> Data:
        """Return the `data` of a link, and a `record` for the browser's storage.

        The record has no size limit, and adds the undo history since the source was opened.
        """
        version = self.explorer._version
        is_bundled = version.origin.title in bundled.names()
        data = {"version": 1, **serialize_version(version, version if is_bundled else None)}
        if version.origin.trace.from_log and not version.is_edited:
            data.pop("pipeline", None)
        return {"data": encode_link(data), "record": json.dumps(data | self._dump_history())}

    def _send_reply(self, model: str, content: Data) -> None:
        self._send_message({"model": model, "content": content})

    def _send_message(self, message: Data) -> None:
        """Add every change, so that the page stores an edit no later than it shows it."""
        state, previous = self.get_state(), self._page_state
        self._page_state = state
        if changes := {name: it for name, it in state.items() if previous.get(name) != it}:
            message["state"] = changes
        if (version := self.explorer._version) is not (saved := self._saved_version):
            self._saved_version = version
            is_new_source = saved is not None and version.origin is not saved.origin
            message["work"] = self.serialize_work() | {"isNewSource": is_new_source}
        if message:
            self._post_message(json.dumps(message))

    def _dump_history(self) -> dict[str, list[str]]:
        explorer, known, self._pipeline_texts = self.explorer, self._pipeline_texts, {}

        def dump_once(pipeline: Pipeline) -> str:
            entry = known.get(id(pipeline)) or (pipeline, dump_pipeline(pipeline))
            self._pipeline_texts[id(pipeline)] = entry
            return entry[1]

        return {
            name: [
                dump_once(version.pipeline)
                for version, _ in stack[-MAX_STORED_UNDO_COUNT:]
                if version.origin is explorer._version.origin
            ]
            for name, stack in (("undo", explorer._undo_stack), ("redo", explorer._redo_stack))
        }

    def _open_address(self, address: Data) -> None:
        """`address` has a stored `record`, a link's `data` or a name to `open`."""
        if "record" in address:
            self._restore_work(json.loads(address["record"]))
        elif "data" in address:
            self._restore_work(decode_link(address["data"]) | {"undo": None, "redo": []})
        else:
            self.opener.open_bundled(address["open"])
            self._set_history([], [])
        self._saved_version = None  # The browser's history has an entry for it already.

    def _restore_work(self, data: Data) -> None:
        if data.get("version") != 1:
            raise InputError("it was made by a later release of pmkit")
        explorer, title = self.explorer, str(data.get("title"))
        base, limit = explorer._version, explorer._max_upload_bytes
        if data.get("opened") is False and title in bundled.names():
            trace = sources.run(title)
            version = base = Version(Origin(trace, title), trace.pipeline)
            if "pipeline" in data:
                version = deserialize_version(data, base, limit)
        else:
            version = deserialize_version(data | {"opened": True}, base, limit)
        trace, origin = version.compute_trace(), version.origin
        original = Version(origin, origin.trace.pipeline)

        def load_versions(texts: list[str]) -> list[Version]:
            records = ({"title": title, "opened": False, "pipeline": text} for text in texts)
            return [deserialize_version(record, original, limit) for record in records]

        undo = (
            [original] * version.is_edited if data["undo"] is None else load_versions(data["undo"])
        )
        explorer._show_opened(original, origin.trace)
        if version.is_edited:  # Shown as an edit, so that the differences are marked.
            explorer._show_version(version, trace)
        self._set_history(undo, load_versions(data["redo"]))

    def _set_history(self, undo: list[Version], redo: list[Version]) -> None:
        explorer = self.explorer
        explorer._undo_stack = [(version, explorer.step) for version in undo]
        explorer._redo_stack = [(version, explorer.step) for version in redo]
        explorer.notice = {**explorer.notice, "undo": bool(undo), "redo": bool(redo)}
