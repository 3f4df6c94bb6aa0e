"""Everything that the stage shows of one trace: the scene and its spans."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from pmkit import bundled
from pmkit.diagrams import style
from pmkit.diagrams.analyses import list_results
from pmkit.diagrams.chart import Chart, get_current_pass
from pmkit.diagrams.spans import iter_spans
from pmkit.explain.faults import find_faults
from pmkit.explain.trace_index import TraceIndex
from pmkit.model.passes import Pass
from pmkit.model.standard import STANDARD
from pmkit.trace.events import Kind
from pmkit.trace.evidence import Evidence
from pmkit.trace.lifetimes import Status
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data, shapes
from pmkit_widgets.scenes.bands import Bands
from pmkit_widgets.scenes.declarations import BITS, DeclarationTable, hash_entries, list_analyses
from pmkit_widgets.scenes.lifetimes import build_chart_scene, iter_history
from pmkit_widgets.scenes.search import format_terms
from pmkit_widgets.scenes.shapes import Shape
from pmkit_widgets.scenes.steps import build_steps

STATUS_RANKS = {
    **dict.fromkeys([Status.SHARED, Status.STALE, Status.DANGLING], 1),
    Status.LIVE: 2,
    Status.INVALIDATED: 3,
    Status.NOT_COMPUTED: 4,
    Status.FREED: 5,
}
"""A long list of analyses is sorted by these, after those that the step involves."""

MAX_NAME_LENGTH, STATUS_WIDTH, ARCS_WIDTH = 34, 92, 46
MAX_EAGER_STEPS = 150  # After an edit, the browser fetches the steps of a longer span when idle.


class Overview:
    _table: DeclarationTable
    _bands: Bands

    def __init__(self, trace: Trace, previous: Overview | None = None) -> None:
        """If `trace` is an edit of `previous`, the differences are marked."""
        self.trace, self.spans = trace, [*iter_spans(trace)] or [range(0)]
        self._previous_trace = previous.trace if previous else None
        self._index, results = TraceIndex(trace), list_results(trace)
        self.result_rows = {decl.key: row for row, decl in enumerate(results)}
        analyses = list_analyses(trace.pipeline, results)
        table, bands = (previous._table, previous._bands) if previous else (None, None)
        self._table = DeclarationTable(trace.pipeline, analyses, table)
        self._bands = Bands(trace, bands)

    def find_span_index(self, step: int) -> int:
        return bisect_right(self.spans, step, key=lambda span: span.start) - 1

    def build_span(self, index: int, only_step: int | None = None) -> Data:
        """With `only_step`, the span is partial: it has that step alone, and no histories."""
        span = self.spans[index]
        chart = Chart(self._index, span)
        steps = span if only_step is None else range(only_step, only_step + 1)
        data: Data = {"index": index, "start": span.start, "partial": only_step is not None}
        data |= build_steps(chart, steps, self._table, self.result_rows)
        data["chart"] = build_chart_scene(chart, self._previous_trace)
        if only_step is None:
            data["stories"] = [
                [[*iter_history(chart, bar.lifetime)] for bar in track.bars]
                for track in chart.tracks
            ]
        return data

    def build_scene(self, step: int) -> tuple[Data, Data]:
        """Return the data for the first paint at `step`: what an edit changes, and the assets."""
        trace, pipeline, index = self.trace, self.trace.pipeline, self.find_span_index(step)
        is_partial = self._previous_trace is not None and len(self.spans[index]) > MAX_EAGER_STEPS
        span = self.build_span(index, step if is_partial else None)
        bands = [*self._bands.iter_bands(self._table, self.result_rows)]
        analyses = [*self._iter_analyses(span["chart"]["tracks"])]
        # Every pass that a later span can refer to needs its row now.
        for node in {get_current_pass(event) for _, event, _ in trace.iter_distinct()}:
            if not node.manages:
                self._table.find_row(node.decl, node.entry)
        # Sorted and distinct, so that most edits leave the list unchanged.
        shaped = [item for item in (*bands, *analyses) if "shape" in item]
        indices = {shape: i for i, shape in enumerate(sorted({item["shape"] for item in shaped}))}
        for item in shaped:
            item["shape"] = indices[item["shape"]]
        previous = self._previous_trace
        edited = self._table.iter_changed_members(previous.pipeline) if previous else iter(())
        scene = {
            "length": len(trace),
            "start": trace.start,
            "manager": pipeline.rules.manager,
            "stop": {"step": len(trace) - 1, "text": trace.explain(-1)} if trace.stopped else None,
            "crash": find_faults(trace)[0].message if trace.crash else None,
            "notes": [*trace.notes],
            "digest": hash_entries(pipeline),
            "entry_count": len(pipeline.entries),
            "result_count": len(self.result_rows),
            "edited": next(edited, None),
            "width": self._bands.width,
            "bands": bands,
            "analyses": analyses,
            "matrix_order": sorted(range(len(analyses)), key=lambda i: not analyses[i]["own"]),
            "declarations": self._table.rows,
            "spans": [*self._iter_span_summaries()],
            "span": span,
        }
        return scene, self._build_assets([*indices])

    @cached_property
    def _node_width(self) -> int:
        widths = (shapes.measure_text(_truncate_name(d.name))[1] for d in self._table.analyses)
        return round(max(130, *widths)) + STATUS_WIDTH

    def _build_assets(self, distinct_shapes: list[Shape]) -> Data:
        rows = (row.decl for row, _ in self._bands.nested if row.decl)
        decls = {decl.key: decl for decl in (*rows, *self.trace.pipeline.declared.values())}
        geometry = {"pitch": shapes.ROW_PITCH, "height": shapes.ROW_HEIGHT, "gutter": shapes.GUTTER}
        return {
            "inferred": self.trace.evidence is Evidence.LOGGED,
            "measured": self.trace.evidence is Evidence.MEASURED,
            "shapes": shapes.draw_shapes(distinct_shapes),
            "sizes": [(shape.width, shape.height) for shape in distinct_shapes],
            "terms": {k: format_terms(k, d.name, d.argument) for k, d in sorted(decls.items())},
            "column": {**geometry, "width": self._node_width, "arcs": ARCS_WIDTH},
            "edges": shapes.draw_edge_parts(self.trace.evidence is Evidence.LOGGED),
            "states": [(s, glyph, STATUS_RANKS[s]) for s, (glyph, _) in style.STATES.items()],
            "marks": style.MARKS,
            "bits": BITS,
        }

    def _iter_analyses(self, tracks: list[Data]) -> Iterator[Data]:
        previous, rows = self._previous_trace, self.result_rows
        for decl in self._table.analyses:
            name, row = _truncate_name(decl.name), rows.get(decl.key)
            is_redeclared = previous and previous.pipeline.declared.get(decl.key) != decl
            yield {
                "key": decl.key,
                "name": decl.name,
                "builds": self.trace.builds[decl.key],
                "immutable": decl.kind == "immutable",
                "own": self._is_user_defined(decl),
                "changed": bool(is_redeclared or (row is not None and tracks[row]["changed"])),
                "arcs": [
                    (field, rows[key]) for field, key in style.iter_edges(decl) if key in rows
                ],
                "shape": Shape((name,), self._node_width, shapes.ROW_HEIGHT, True),
            }

    def _is_user_defined(self, decl: Pass) -> bool:
        if decl.key in STANDARD or decl.key not in self.trace.pipeline.passes:
            return False
        releases = {origin.llvm for origin in bundled.CAPTURED.values()}
        return not any(decl.key in bundled.palette(llvm) for llvm in sorted(releases)[::-1])

    def _iter_span_summaries(self) -> Iterator[Data]:
        """Yield the results and faults of each span, so that a search fetches only candidates."""
        trace, rows = self.trace, self.result_rows
        summaries: dict[int, tuple[set[int], bool]] = {}
        for _, events, _ in trace.visits:
            if id(events) not in summaries:
                results = {rows[e.subject.key] for e in events if e.subject.key in rows}
                summaries[id(events)] = results, any(event.kind is Kind.FAULT for event in events)
        for span in self.spans:
            first, last = trace.get_visit_index(span.start), trace.get_visit_index(span.stop - 1)
            parts = [summaries[id(visit.events)] for visit in trace.visits[first : last + 1]]
            yield {
                "start": span.start,
                "results": sorted({result for results, _ in parts for result in results}),
                "faulty": any(is_faulty for _, is_faulty in parts),
            }


def _truncate_name(name: str) -> str:
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[: MAX_NAME_LENGTH - 1]}…"
