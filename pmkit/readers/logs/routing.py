"""Routes each line of a log to the parser of its pass manager. clang logs both in one run."""

__lazy_modules__ = ["pmkit.readers.logs.legacy", "pmkit.readers.logs.new"]

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise

from pmkit.readers.logs.interleaving import reject_interleaved_runs
from pmkit.readers.logs.legacy import list_pipelines
from pmkit.readers.logs.lines import NEW_VERB, VERB
from pmkit.readers.logs.new import parse_new_log
from pmkit.readers.logs.normalize import split_rows
from pmkit.readers.logs.notes import UnparsedLines
from pmkit.readers.logs.stream import SectionParser, align_chunks
from pmkit.readers.logs.trace import LoggedPipeline

_MARKERS = {
    "new": {"s: ": (" pass: ", " analysis: ")},
    "legacy": {
        "'": (" Pass '", "' is not preserving '"),
        "Pass ": ("Pass Arguments:", "Pass Manager"),
    },
}
"""Substrings, by a common part. Testing for them is much faster than a search for _FIRST_LINE."""

_FIRST_LINE = {
    "new": re.compile(NEW_VERB),
    "legacy": re.compile(rf"{VERB} '|Pass Arguments:|ModulePass Manager|' is not preserving '"),
}
_NEW_ROW = re.compile(rf"{NEW_VERB}|Skipping pass .* due to optnone|BISECT: ")


def parse_log(chunks: Iterable[str], unparsed: UnparsedLines) -> list[LoggedPipeline]:
    """Return the pipelines of the manager that starts first, and then those of the other."""
    legacy_parser, managers = SectionParser(), dict[str, None]()

    def iter_new_chunks() -> Iterator[tuple[int, str]]:
        """Feed the legacy parser as a side effect, so that neither log is buffered."""
        present = ["legacy"]
        for number, text in align_chunks(chunks):
            managers.update(dict.fromkeys(detected := _detect_managers(text)))
            if (present := detected or present[-1:]) == ["new"]:
                yield number, text
                continue
            if "new" in present:
                text, new_chunks = _extract_new_lines(text, number)
                yield from new_chunks
            legacy_parser.parse_chunk(text, number, unparsed)

    pipelines: dict[str, list[LoggedPipeline]] = {"new": [], "legacy": []}
    if first_chunk := next(new_chunks := iter_new_chunks(), None):
        pipelines["new"] = parse_new_log(chain([first_chunk], new_chunks), unparsed)
        # A FileCheck test omits lines, which would look the same.
        reject_interleaved_runs(() if unparsed.check_prefixes else pipelines["new"])
    if [*managers] != ["new"]:
        pipelines["legacy"] = list_pipelines(
            legacy_parser.list_sections(), legacy_parser.line_numbers
        )
    return [
        pipeline._replace(manager=manager)
        for manager in managers or ["legacy"]
        for pipeline in pipelines[manager]
    ]


def _detect_managers(text: str) -> list[str]:
    """Return the managers that have a line in `text`, in order of appearance."""
    offsets = {
        manager: match.start()
        for manager, markers in _MARKERS.items()
        if any(part in text and any(m in text for m in markers[part]) for part in markers)
        if (match := _FIRST_LINE[manager].search(text))
    }
    return sorted(offsets, key=offsets.__getitem__)


def _extract_new_lines(text: str, first_number: int) -> tuple[str, list[tuple[int, str]]]:
    """Return `text` with the new manager's lines blanked, and each sequence of those lines."""
    lines, chunks = text.split("\n"), []
    rows = split_rows(text, first_number, ())
    # A row that was wrapped extends to the start of the next one.
    offsets = pairwise([*(row.number - first_number for row in rows), len(lines)])
    is_new = (bool(_NEW_ROW.search(row.text)) for row in rows)
    for selected, group in groupby(zip(is_new, offsets, strict=True), lambda pair: pair[0]):
        if selected:
            spans = [span for _, span in group]
            start, end = spans[0][0], spans[-1][1]
            chunks.append((first_number + start, "\n".join(lines[start:end])))
            lines[start:end] = [""] * (end - start)
    return "\n".join(lines), chunks
