"""The state that the parts of an explorer share: pipeline, trace, step, selection and history."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets
import traitlets

from pmkit.api.export import draw_pages
from pmkit.collector import pause_collector
from pmkit.diagrams.diagram import Diagram
from pmkit.diagrams.spans import get_initial_step
from pmkit.diagrams.views import draw_view
from pmkit.errors import InputError
from pmkit.explain.compare import describe_changes, find_matching_step
from pmkit.model.pipeline import Pipeline
from pmkit.sources import Source, run
from pmkit.trace.trace import Trace
from pmkit_widgets.edits import apply_edit
from pmkit_widgets.requests import serve_requests
from pmkit_widgets.scenes import Data
from pmkit_widgets.scenes.code import build_frames
from pmkit_widgets.scenes.downloads import build_download
from pmkit_widgets.scenes.forms import build_palette
from pmkit_widgets.scenes.overview import Overview
from pmkit_widgets.snapshots import Snapshot
from pmkit_widgets.storage import Binding
from pmkit_widgets.titles import get_source_title
from pmkit_widgets.versions import MAX_UPLOAD_BYTES, Origin, Upload, Version

SIMULATION_NOTE = "This is a simulation of a pipeline inferred from a {0}, not the {0} itself."

_dump_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Workbench(ipywidgets.Widget):  # type: ignore[misc]
    """Set or observe `pipeline`, `trace`, `step` and `selected`; every part follows."""

    pipeline = traitlets.Instance(Pipeline)
    trace = traitlets.Instance(Trace)
    step = traitlets.Int().tag(sync=True)
    selected = traitlets.Unicode(help="The key of a pass or an analysis.").tag(sync=True)
    title = traitlets.Unicode().tag(sync=True)
    notice = traitlets.Dict(help="What the last edit changed, or why it failed.").tag(sync=True)
    # JSON text, because ipywidgets would traverse a dictionary twice in search of buffers.
    _scene = traitlets.Unicode().tag(sync=True)
    _assets = traitlets.Unicode(help="The part of the scene that few edits change.").tag(sync=True)
    _stored = traitlets.Unicode(help="The cell metadata to write.").tag(sync=True)
    _storage = traitlets.Dict(help="Restored edits, offers and warnings.").tag(sync=True)
    _max_upload_bytes = traitlets.Int(MAX_UPLOAD_BYTES).tag(sync=True)

    def __init__(self, source: Source) -> None:
        trace = run(source)
        self._revision, self._automatic_step = 0, -1
        self._undo_stack: list[tuple[Version, int]] = []
        self._redo_stack: list[tuple[Version, int]] = []
        self._snapshots: dict[str, Snapshot] = {}
        super().__init__()
        self._show_opened(Version(Origin(trace, get_source_title(source)), trace.pipeline), trace)
        self._binding = Binding(self)
        serve_requests(
            self,
            span=self._serve_span,
            file=self._serve_file,
            export=lambda *arguments: build_download(self.trace, self.selected, *arguments),
            snapshots=self._serve_snapshots,
            code=lambda *arguments: build_frames(self.trace, *arguments),
            palette=lambda: build_palette(self.pipeline),
            edit=self.try_edit,
            undo=self.undo,
            redo=self.redo,
            reset=self._binding.reset,
            accept_offer=self._binding.accept_offer,
            discard_offer=self._binding.discard_offer,
        )

    @property
    def opened(self) -> Trace:
        """The trace before any edit."""
        return self._version.origin.trace

    def load(self, source: Source, title: str = "", upload: Upload | None = None) -> None:
        """Open `source` at its initial step. This too can be undone."""
        trace = run(source)
        origin = Origin(trace, title or get_source_title(source), upload)
        self._apply_version(Version(origin, trace.pipeline), trace)

    def undo(self) -> None:
        self._restore_version(self._undo_stack, self._redo_stack)

    def redo(self) -> None:
        self._restore_version(self._redo_stack, self._undo_stack)

    def try_edit(self, name: str, *arguments: object) -> bool:
        """Apply one of `edits.EDITS`, and return whether it was accepted."""
        with self.report_errors(), pause_collector():
            self.pipeline = apply_edit(self.pipeline, name, *arguments)
            return True
        return False

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Show an InputError in `notice`, for a control that has no caller to raise it to."""
        try:
            yield
        except InputError as error:
            self.notice = {**self.notice, "lines": [], "error": str(error)}

    def diagram(self, name: str = "managers") -> Diagram:
        """Draw one of `pmkit.diagrams.views.VIEWS` at the current step."""
        return draw_view(self.trace, name, self.step, self.selected)

    @traitlets.validate("step")
    def _clamp_step(self, proposal: Any) -> int:
        step = proposal.value + len(self.trace) * (proposal.value < 0)
        return int(max(0, min(step, len(self.trace) - 1)))

    @traitlets.validate("pipeline")
    def _run_proposal(self, proposal: Any) -> Any:
        """Running during validation leaves the state unchanged if a limit is exceeded."""
        if proposal.value is not self._overview.trace.pipeline:
            self._proposed_trace = Version(self._version.origin, proposal.value).compute_trace()
        return proposal.value

    @traitlets.observe("step")
    def _update_anchor(self, change: Any) -> None:
        """The anchor is the step that the user last chose, so it outlasts a broken pipeline."""
        if change.new != self._automatic_step:
            self._anchor, self._automatic_step = (self.trace, self.step), -1

    @traitlets.observe("pipeline", "trace")
    def _apply_assignment(self, change: Any) -> None:
        current = self._overview.trace
        if change.new is not current and change.new is not current.pipeline:
            trace = self._proposed_trace if change.name == "pipeline" else change.new
            origin = self._version.origin
            if trace.from_log and trace is not origin.trace:
                origin = Origin(trace, get_source_title(trace))
            self._apply_version(Version(origin, trace.pipeline), trace)

    def _apply_version(
        self, version: Version, trace: Trace | None = None, store: bool = True
    ) -> None:
        trace = version.compute_trace() if trace is None else trace
        self._undo_stack.append((self._version, self.step))
        self._redo_stack.clear()
        self._show_version(version, trace)
        if store:
            self._binding.record_change()

    def _restore_version(
        self, source: list[tuple[Version, int]], target: list[tuple[Version, int]]
    ) -> None:
        if source:
            target.append((self._version, self.step))
            version, step = source.pop()
            self._show_version(version, version.compute_trace(), step)
            self._binding.record_change(by_user=True)

    def _show_version(self, version: Version, trace: Trace, step: int | None = None) -> None:
        """After an edit, go to the event that matches the anchor. Otherwise go to `step`."""
        if version.origin is not self._version.origin:
            return self._show_opened(version, trace, step)
        lines = describe_changes(self._overview.trace, trace) or ["No build count changed"]
        step = find_matching_step(*self._anchor, trace)
        return self._publish(version, Overview(trace, self._overview), step, lines)

    def _show_opened(self, version: Version, trace: Trace, step: int | None = None) -> None:
        step = get_initial_step(trace) if step is None else step
        self._publish(version, Overview(trace), step, [])
        self._anchor = trace, step

    def _publish(self, version: Version, overview: Overview, step: int, lines: list[str]) -> None:
        trace, (scene, assets) = overview.trace, overview.build_scene(step)
        self._version, self._overview, self._automatic_step = version, overview, step
        self._revision += 1
        scene |= {"revision": self._revision, "code": bool(trace.ir)}
        note = SIMULATION_NOTE.format(self.opened.source_noun)
        scene["notes"] += [note] * (self.opened.from_log and not trace.from_log)
        notice = {"lines": lines, "undo": bool(self._undo_stack), "redo": bool(self._redo_stack)}
        # Neither the browser nor an observer sees one trait change before all are consistent.
        with self.hold_sync(), self.hold_trait_notifications():
            self.pipeline, self.trace, self.step = trace.pipeline, trace, step
            self.title, self.notice = version.origin.title, notice
            self._scene, self._assets = _dump_json(scene), _dump_json(assets)

    def _serve_span(self, revision: int, index: int) -> str | None:
        return _dump_json(self._overview.build_span(index)) if revision == self._revision else None

    def _serve_file(self, name: str, step: int, function: str = "") -> Data:
        diagram = draw_pages(self.trace, name, [step], self.selected, function)[0]
        return {"svg": diagram.svg, "dot": diagram.dot}

    def _serve_snapshots(self) -> Data:
        return {key: it.data for key, it in self._snapshots.items() if it.refresh()}

    def _repr_mimebundle_(self, **options: object) -> Data:
        live = super()._repr_mimebundle_(**options) or {}
        return {**live, "image/svg+xml": self.trace.diagram().svg, "text/plain": repr(self)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.title}>\n{self.trace!r}"


def ensure_workbench(source: Source | Workbench) -> Workbench:
    return source if isinstance(source, Workbench) else Workbench(source)
