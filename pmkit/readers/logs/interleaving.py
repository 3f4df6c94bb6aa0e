"""Detects output that several compilers or threads wrote at once, which `make -j` produces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pmkit.errors import InputError
from pmkit.readers.logs.lines import NEW_VERB, VERB
from pmkit.readers.logs.trace import LoggedPipeline

SAMPLE_LINES = 3000
"""A log is split where a run starts, so interleaving shows in the first lines of a pipeline."""

_DATE = r"\[\d{4}-\d\d-\d\d \d"
_TORN_DATE = rf"{_DATE}(?:(?!'\.\.\.|/).){{0,300}}?{_DATE}"
_TORN_LEGACY = rf"{VERB} '(?:(?!'\.\.\.).){{0,300}}?(?:{VERB} '|{NEW_VERB})"
_TORN_NEW = rf"{NEW_VERB}.{{0,300}}?(?:{NEW_VERB}|{_DATE})"
_TORN_ARGUMENTS = r"Pass Arguments:.{0,20000}?Pass Arguments:"
_NEW_LINE = re.compile(r"(\w+ (?:pass|analysis)): (.*?) on (.*?)(?: \(\d+ instructions?\))?$")
_LOOP_PREFIXES = ("loop %", "<", "Loop ", "Parallel ")
_EARLY_ANALYSES = ("Machine", "PassInstrumentation", "Preserved")
"""An adaptor or the instrumentation requests these before the first pass on a function."""


def make_interleaving_error(reason: str, line_number: int | None = None) -> InputError:
    return InputError(
        "the output of several processes or threads is interleaved, as by make -j or rustc's "
        f"codegen units, and cannot be separated: {reason}"
        f"{f' (line {line_number})' if line_number else ''}. Log one compilation at a time "
        "(make -O, or rustc -C codegen-units=1)"
    )


def reject_torn_lines(text: str, first_number: int) -> None:
    """LLVM writes a line in several unbuffered parts, so another writer can start inside it."""
    has_new_lines, leading_date_count = (
        " pass: " in text or " analysis: " in text,
        text.count("\n[2"),
    )
    is_possible = {  # The searches are slow, and most texts need none.
        _TORN_ARGUMENTS: True,
        _TORN_DATE: text.count("[2") > leading_date_count,
        _TORN_LEGACY: has_new_lines or not leading_date_count,
        _TORN_NEW: has_new_lines,
    }
    for match in filter(None, (re.search(p, text) for p in is_possible if is_possible[p])):
        number = first_number + text.count("\n", 0, match.start())
        raise make_interleaving_error("one line starts inside another", number)


def reject_interleaved_runs(pipelines: Sequence[LoggedPipeline]) -> None:
    """The new manager prints no addresses, so its interleaved runs cannot be separated."""
    for pipeline in pipelines:
        lines = [*islice(pipeline.iter_log(0), SAMPLE_LINES)]
        # A second run is evidence by itself. An excerpt may hide it, and may also have a cut.
        is_excerpt = not any(" on [module]" in line for line in lines)
        threshold = 1 if len(pipelines) > 1 else 3 if is_excerpt else 0
        if threshold and len([*_iter_anomalies(lines)]) >= threshold:
            raise make_interleaving_error("-debug-pass-manager does not say who wrote a line")


def _iter_anomalies(lines: Iterable[str]) -> Iterator[str]:
    """Yield each line that a single pass manager does not print in that position."""
    function = ""
    visited: set[str] = set()  # Since the last line of an outer unit.
    computed: set[str] = set()  # For `function`, since its last pass.
    is_cached: dict[tuple[str, str], bool] = {}
    for match in filter(None, map(_NEW_LINE.match, lines)):
        line, verb, name, unit = match.group(0, 1, 2, 3)
        if unit.startswith(("[module]", "(")):
            function, visited = "", set()
        if verb.endswith("pass"):
            computed = set()
            if not unit.startswith(("[module]", "(", *_LOOP_PREFIXES)):
                visited.add(function := unit)
        elif not unit or unit.startswith(("(", *_LOOP_PREFIXES)):
            continue
        elif verb.startswith("Invalidating"):
            computed.discard(name)
            if is_cached.get((name, unit)) is False:
                yield line  # It is invalidated twice after one computation.
            elif (name, unit) in is_cached:
                is_cached[name, unit] = False
        else:
            is_cached[name, unit] = True
            is_suspect = name in computed if unit == function else unit in visited
            if is_suspect and not name.startswith(_EARLY_ANALYSES):
                yield line  # A pass computes a result twice, or one of another function.
            computed.update([name] if unit == function else [])
