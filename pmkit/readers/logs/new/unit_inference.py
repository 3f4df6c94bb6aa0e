"""Infers the unit of a FileCheck line that ends in or after the pass name, as most of LLVM's do."""

import re
from functools import cache

from pmkit import bundled
from pmkit.formats.debug_pass_manager import UNNAMED_LOOP
from pmkit.readers.logs.normalize import Row

_LINE = re.compile(r" *(?:Running pass|(?:Running|Invalidating) analysis): (\S.*)")
_DEFAULT_UNITS = {
    "module": "[module]",
    "cgscc": "(...)",
    "function": "<unnamed>",
    "loop": UNNAMED_LOOP,
}
_KIND_BY_PREFIX = {"[module]": "module", "(": "cgscc", "loop %": "loop"}


def infer_missing_units(rows: list[Row]) -> int:
    """Append the latest unit of the pass's kind to each such row, and return their count."""
    latest, kind, count = dict(_DEFAULT_UNITS), "module", 0
    for row in rows:
        if row.prefix and (match := _LINE.match(row.text.rstrip())):
            name, separator, unit = match[1].partition(" on ")
            if separator and "{{" not in unit:
                latest[kind := _parse_kind(unit)] = unit
            else:
                kind = _infer_kind(name, kind)
                row.text = f"{row.text[: match.start(1)]}{name} on {latest[kind]}"
                count += 1
    return count


def _parse_kind(unit: str) -> str:
    return next((k for prefix, k in _KIND_BY_PREFIX.items() if unit.startswith(prefix)), "function")


def _infer_kind(pattern: str, previous_kind: str) -> str:
    """Prefer `previous_kind` if `pattern` matches no pass, or passes of several kinds."""
    prefix, *parts = re.split(r"\{\{.{0,200}?\}\}", pattern)
    candidates = (pair for pair in _list_bundled_kinds() if pair[0].startswith(prefix))
    kinds = [kind for name, kind in candidates if all(part in name for part in parts)]
    return previous_kind if previous_kind in kinds or not kinds else kinds[0]


@cache
def _list_bundled_kinds() -> list[tuple[str, str]]:
    text = "".join(path.read_text(encoding="utf-8") for path in bundled.LOGS.values())
    pairs = re.findall(": (.*?) on (.*)", text)
    return [*dict.fromkeys((name, _parse_kind(unit)) for name, unit in pairs)]
