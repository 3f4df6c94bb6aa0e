"""The managers diagram as a flat list of bands, so that the browser can hide and reuse rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from math import ceil

from pmkit.diagrams import style
from pmkit.diagrams.chart import get_current_pass
from pmkit.diagrams.managers import INDENT, Row, get_row_id, list_rows
from pmkit.model.passes import Pass
from pmkit.trace.events import Kind
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data
from pmkit_widgets.scenes.declarations import DeclarationTable
from pmkit_widgets.scenes.shapes import Shape, measure_text

WIDTH_INCREMENT = 40  # So that few edits change the width, which changes every shape.


class Bands:
    def __init__(self, trace: Trace, previous: Bands | None) -> None:
        self.trace, self.rows = trace, list_rows(trace.schedule, trace)
        if not trace.from_log:
            self.rows += [*filter(None, [self._group_dropped_entries()])]
        self.nested = [pair for row in self.rows for pair in row.walk()]
        widths = (measure_text(row.title)[1] + 2 * INDENT * depth for row, depth in self.nested)
        self.width = WIDTH_INCREMENT * ceil(max(240, *widths) / WIDTH_INCREMENT)
        self.changed_ids = self._find_changed_ids(previous) if previous else set()

    def iter_bands(self, table: DeclarationTable, result_rows: Mapping[str, int]) -> Iterator[Data]:
        """Yield each band. Its `shape` is a Shape, which the caller replaces with an index."""
        placed, touched = {}, defaultdict[int, set[int]](set)
        for step, event, _ in self.trace.iter_distinct():
            if event.kind is Kind.PLACE or event.kind is Kind.OPEN:
                placed[get_row_id(event.subject)] = step
            if (result := result_rows.get(event.subject.key)) is not None:
                touched[get_current_pass(event).id].add(result)
        touches = {f"n{node_id}": sorted(results) for node_id, results in touched.items()}

        def iter_row(row: Row, depth: int) -> Iterator[Data]:
            lines, width = measure_text(row.title)[0], self.width - 2 * INDENT * depth
            height = style.LINE_HEIGHT * len(lines) + (8 if row.decl else 5)
            # No event opens an on-the-fly manager, so it is placed with its first pass.
            step = next((placed[r.id] for r, _ in row.walk() if r.id in placed), None)
            band: Data = {"id": row.id, "name": row.title, "placed": step}
            band |= {"unplaced": True} if row.unscheduled else {}
            band |= {"changed": True} if row.id in self.changed_ids else {}
            if decl := row.decl:
                band |= {"key": decl.key, "look": "analysis" if decl.analysis else "transform"}
                band |= {"declaration": table.find_row(decl, row.entry)}
                band |= {} if row.entry is None else {"entry": row.entry}
                shape = Shape(lines, width, height, decl.analysis)
                yield band | {"shape": shape, "touches": touches.get(row.id)}
                return
            shape = Shape(lines, width - 2 * INDENT, height, False)
            yield band | {"look": "heading", "opens": True, "shape": shape}
            for child in row.children:
                yield from iter_row(child, depth + 1)
            yield {"id": row.id, "closes": True}

        for row in self.rows:
            yield from iter_row(row, 0)

    def _group_dropped_entries(self) -> Row | None:
        """An entry that the scheduler drops needs a row too, so that it can be moved or removed."""
        shown = {row.entry for outer in self.rows for row, _ in outer.walk()}
        dropped = tuple(
            Row(f"d{entry}", decl.name, decl, entry, unscheduled=True)
            for entry, decl in enumerate(self.trace.pipeline.added)
            if entry not in shown
        )
        return Row("dropped", "Added, but not scheduled", children=dropped) if dropped else None

    def _find_changed_ids(self, previous: Bands) -> set[str]:
        """Return the rows that are new, moved or declared differently."""
        old, new = (bands._list_signatures() for bands in (previous, self))
        opcodes = [] if old == new else SequenceMatcher(None, old, new, False).get_opcodes()
        ranges = (range(start, stop) for tag, _, _, start, stop in opcodes if tag != "equal")
        return {self.nested[index][0].id for indices in ranges for index in indices}

    def _list_signatures(self) -> list[Pass | str]:
        return [row.decl or row.title for row, _ in self.nested]
