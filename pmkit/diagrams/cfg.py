"""Control-flow graphs: alone, with a change marked, or with an analysis's result drawn on them."""

from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, NamedTuple

from pmkit.diagrams import style
from pmkit.diagrams.diagram import Diagram
from pmkit.errors import make_limit_error
from pmkit.explain.claims import find_differing_keys, format_value
from pmkit.ir.history import Change, StaleResult
from pmkit.ir.program import Program
from pmkit.model.cfg import Cfg

MAX_BLOCKS = 300
MAX_LINES, MAX_COLUMNS = 60, 50
"""A function with more lines shows only its changes and terminators. Longer lines are cut."""

RESULT_LABELS = {"domtree": "idom", "postdomtree": "ipdom", "loops": "loop", "liveness": "live in"}
"""The prefix of a block's entry in a result. Other analyses use their key."""

TREES = ("domtree", "postdomtree")

ADDED = {"color": style.GREEN, "penwidth": "2.4"}
REMOVED = {"color": style.GREY, "fontcolor": style.GREY, "style": "dotted"}
MISMATCH = {"color": style.RED, "penwidth": "2.4"}


class Panel(NamedTuple):
    title: str
    function: Cfg | None
    before: Cfg | None = None
    analysis: str = ""
    value: Any = None
    mismatches: Collection[object] = ()
    """The blocks for which the cached and the recomputed result differ."""
    expected: Mapping[str, Any] | None = None
    """The recomputed entries to print under those blocks."""

    @property
    def by_block(self) -> Mapping[str, Any]:
        """`value`, if it maps this function's blocks to their entries."""
        blocks = self.function.blocks if self.function else {}
        is_by_block = isinstance(self.value, Mapping) and any(key in blocks for key in self.value)
        return self.value if is_by_block and self.analysis != "basiccg" else {}


def draw_cfg(
    function: Cfg, before: Cfg | None = None, analysis: str = "", value: Any = None
) -> Diagram:
    """Draw `function` with its differences from `before`, and `value`, the result of `analysis`."""
    result = [f"{analysis}: {format_value(value)}"] if analysis else []
    panel = Panel(function.name, function, before, analysis, value)
    return _draw_panels([panel], "", "\n".join([repr(function), *result]))


def draw_program(program: Program) -> Diagram:
    return _draw_panels(
        [Panel(name, program[name]) for name in program], program.outcome, repr(program)
    )


def draw_change(change: Change) -> Diagram:
    names = change.functions or [
        name for name in change.after if change.unit.function in ("", name)
    ]
    panels = [Panel(name, change.after[name], change.before[name]) for name in names]
    return _draw_panels(panels, repr(change).partition("\n")[0], repr(change))


def draw_stale_result(stale: StaleResult, compact: bool = False) -> Diagram:
    """Draw the cached result beside the recomputed one, both on the changed code.

    If `compact`, a per-block result is drawn once, with the recomputed entry under each mismatch.
    """
    function = stale.change.after.get(stale.unit.function)
    are_mappings = isinstance(stale.cached, Mapping) and isinstance(stale.true, Mapping)
    mismatches = find_differing_keys(stale.cached, stale.true) if are_mappings else ()
    panels = [
        Panel(title, function, None, stale.result_kind or stale.node.key, value, mismatches)
        for title, value in [("cached", stale.cached), ("true", stale.true)]
    ]
    if compact and are_mappings and panels[0].by_block:
        return _draw_panels(
            [panels[0]._replace(title=stale.unit.name, expected=stale.true)], "", repr(stale)
        )
    title = f"'{stale.node.name}' for {stale.unit}, after '{stale.change.by.name}'"
    if stale.result_kind and function:  # A recorded result was correct for the previous code.
        before = stale.change.before[function.name].match_names(function)
        panels = [
            panels[0]._replace(title="before", function=before, mismatches=()),
            panels[0]._replace(title="after", expected=stale.true),
        ]
        title = title.replace(", after ", ", before and after ", 1)
    title += " (dashed: the tree's edges)" * (panels[0].analysis in TREES)
    return _draw_panels(panels, title, repr(stale))


def _draw_panels(panels: list[Panel], title: str, description: str) -> Diagram:
    if sum(len(panel.function.blocks) for panel in panels if panel.function) > MAX_BLOCKS:
        raise make_limit_error("there are too many blocks to draw", MAX_BLOCKS)
    graph = style.create_graph("dot")
    graph.attr(label=style.escape_label([title] * bool(title)), labelloc="t", fontsize="13")
    graph.attr(nodesep="0.3", ranksep="0.32")
    graph.attr("node", fontname="Courier", fontsize="11", color=style.GREY, fillcolor="white")
    for index, panel in enumerate(panels):
        with graph.subgraph(name=f"cluster{index}") as cluster:
            cluster.attr(label=style.escape_label([panel.title]), color=style.BORDER, fontsize="12")
            if panel.function:
                _add_blocks(cluster, f"p{index}", panel, panel.function)
            if panel.analysis and not panel.by_block:
                text = style.escape_label(_format_result(panel), r"\l")
                cluster.node(f"p{index}", text, color=style.BLUE, style="rounded")
    return Diagram(graph.source, description)


def _add_blocks(graph: Any, prefix: str, panel: Panel, after: Cfg) -> None:
    before, value = panel.before.match_names(after) if panel.before else after, panel.by_block
    is_long = sum(map(len, after.blocks.values())) > MAX_LINES
    ids = {name: f"{prefix}b{i}" for i, name in enumerate({**after.blocks, **before.blocks})}
    for name in ids:
        old, new = ([*map(repr, f.blocks.get(name, ()))] for f in (before, after))
        lines = [after.format_header(name), *_abbreviate_lines([*iter_diff(old, new)], is_long)]
        attributes = {} if old == new and name in before.blocks else ADDED
        attributes = attributes if name in after.blocks else REMOVED
        if name in value:
            prefix_text = RESULT_LABELS.get(panel.analysis, panel.analysis)
            lines.append(f"[{prefix_text}: {format_value(value[name])}]")
        if panel.analysis == "loops" and any(name in loop for loop in value.values()):
            attributes = style.get_tinted_style(style.BLUE) | {"color": style.GREY} | attributes
        if name in panel.mismatches:
            lines[-1:] = [f"{lines[-1]} ≠"] if name in value else [lines[-1], "[absent] ≠"]
            if panel.expected is not None:
                lines.append(f"[true: {format_value(panel.expected.get(name, 'absent'))}]")
            attributes = {**attributes, **MISMATCH}
        graph.node(ids[name], style.escape_label(lines, r"\l"), **attributes)
    old_edges, new_edges = before.graph.edges, after.graph.edges
    for edge in dict.fromkeys([*new_edges, *old_edges]):
        attributes = REMOVED if edge not in new_edges else {} if edge in old_edges else ADDED
        graph.edge(*map(ids.get, edge), **{"color": style.INK, **attributes})
    for name, parent in value.items() if panel.analysis in TREES else ():
        if name in ids and isinstance(parent, str) and parent in ids:
            attributes = {"color": style.BLUE, **(MISMATCH if name in panel.mismatches else {})}
            line = {"style": "dashed", "arrowhead": "empty", "weight": "0"}
            line["constraint"] = str(panel.analysis == "domtree").lower()
            graph.edge(ids[parent], ids[name], **line, **attributes)


def _abbreviate_lines(lines: list[str], is_long: bool) -> Iterator[str]:
    def is_omitted(item: tuple[int, str]) -> bool:
        return is_long and item[1].startswith(" ") and item[0] < len(lines) - 1

    for omitted, items in groupby(enumerate(lines), is_omitted):
        group = [line for _, line in items]
        shown_count = 0 if omitted else MAX_LINES // 4 if is_long else len(group)
        shown_count += len(group) == shown_count + 1
        for line in group[:shown_count]:
            yield line if len(line) <= MAX_COLUMNS else f"{line[: MAX_COLUMNS - 1]}…"
        if len(group) > shown_count:
            yield f"  … {len(group) - shown_count} {'lines' if omitted else 'more changed lines'}"


def iter_diff(old: list[str], new: list[str]) -> Iterator[str]:
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            yield from (f"  {line}" for line in new[c:d])
        else:
            yield from [f"- {line}" for line in old[a:b]] + [f"+ {line}" for line in new[c:d]]


def _format_result(panel: Panel) -> list[str]:
    if isinstance(panel.value, Mapping) and panel.value:
        rows = panel.value.items()
        return [
            f"{key}: {format_value(part)}" + " ≠" * (key in panel.mismatches) for key, part in rows
        ]
    return style.wrap_text(f"{panel.analysis}: {format_value(panel.value)}", 48)
