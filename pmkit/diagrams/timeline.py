"""The lifetime chart as a Graphviz diagram."""

from itertools import count

from pmkit.diagrams import style
from pmkit.diagrams.chart import Chart
from pmkit.diagrams.diagram import Diagram
from pmkit.diagrams.managers import get_title
from pmkit.explain.faults import find_faults
from pmkit.explain.formatting import format_count
from pmkit.explain.trace_index import TraceIndex
from pmkit.trace.lifetimes import Status
from pmkit.trace.trace import Trace

MAX_HEADINGS, COLUMN_WIDTH, LANE_HEIGHT = 16, 84, 24


def draw_timeline(trace: Trace, span: range, step: int | None = None) -> Diagram:
    """Chart the steps in `span`, with a vertical line at `step`."""
    chart, graph, ids = Chart(TraceIndex(trace), span), style.create_graph("nop2"), count()
    graph.node_attr.update(label="", penwidth="0", margin="0")

    def add_text(lines: list[str], *bounds: float, end: str = r"\n", **attributes: str) -> None:
        label = style.escape_label(lines, end)
        graph.node(str(next(ids)), label, style="", **style.get_bounds(*bounds), **attributes)

    def add_rectangle(color: str, *bounds: float, **attributes: str) -> None:
        graph.node(str(next(ids)), fillcolor=color, **style.get_bounds(*bounds), **attributes)

    has_headings = len(chart.columns) <= MAX_HEADINGS
    scale = COLUMN_WIDTH if has_headings else 720 / len(chart.columns)
    tracks = chart.tracks
    names = [f"{t.decl.name}: {format_count(trace.builds[t.decl.key], 'build')}" for t in tracks]
    lanes = [f"  {unit}" if unit else "" for track in tracks for unit in track.lanes]
    name_width, height = style.estimate_width(names), LANE_HEIGHT * len(lanes)
    left = name_width + style.estimate_width(lanes) + 8
    for column, (node, unit, _) in enumerate(chart.columns if has_headings else ()):
        x, lines = left + column * scale, style.wrap_text(get_title(node), 13)
        lines += [f"on {unit.name}"] * (len(trace.pipeline.functions) > 1 and bool(unit.function))
        add_rectangle(style.PAPER if column % 2 else "#eaeef2", x, 0, scale, height)
        font = {"fontsize": "10", "fontcolor": style.BLUE if node.decl.analysis else style.INK}
        add_text(lines, x, -12 * len(lines) - 4, scale, 12 * len(lines), **font)
    for row, lane_name in enumerate(lanes):
        if lane_name:
            bounds = name_width, row * LANE_HEIGHT, left - name_width - 4, LANE_HEIGHT
            add_text([lane_name], *bounds, end=r"\r", fontsize="10", fontcolor=style.GREY)
    top = 0
    for name, track in zip(names, tracks, strict=True):
        add_text([name], 0, top, name_width, LANE_HEIGHT, end=r"\r")
        for _, lane, pieces in track.bars:
            for start, stop, status in pieces:
                color = style.STATES[status][1] + ("66" if status is Status.LIVE else "aa")
                y = top + lane * LANE_HEIGHT + 5
                add_rectangle(color, left + start * scale, y, (stop - start) * scale, 14)
        for x, lane, kind in track.marks:
            if has_headings or kind not in (Status.SHARED, Status.FREED, "last"):
                y = top + lane * LANE_HEIGHT
                add_text([style.MARKS[kind][0]], left + x * scale - 6, y, 12, LANE_HEIGHT)
        top += LANE_HEIGHT * len(track.lanes)

    kinds = {mark.kind for track in tracks for mark in track.marks}
    legend = [f"{glyph} {text}" for kind, (glyph, text) in style.MARKS.items() if kind in kinds]
    notes = ["   ".join(["A bar is one result.", *legend])]
    if span.start > trace.start or span.stop < len(trace):
        notes.append(f"Steps {span.start:,} to {span.stop - 1:,} of {len(trace):,}.")
    details = [finding.headline for finding in find_faults(trace)[:5]]
    if step is not None and step in span:
        add_rectangle(style.INK, left + chart.get_x(step) * scale - 1, -2, 2, top + 4, id="step")
        details.insert(0, f"Step {step:,}: {trace.explain(step)}")
    notes += [line for detail in details for line in style.wrap_text(detail, 100)]
    bounds = 0, top + 8, style.estimate_width(notes), style.LINE_HEIGHT * len(notes)
    add_text(notes, *bounds, end=r"\l", fontcolor=style.GREY, fontsize="11")
    return Diagram(graph.source, "\n".join(["Lifetimes", *names, *details]))
