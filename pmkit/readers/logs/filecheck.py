"""Selects the directives of a FileCheck test that one RUN line enables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pmkit.errors import InputError, make_limit_error, make_name_error
from pmkit.readers.logs.normalize import CONTROL_CODES

MAX_RUN_LINES = 200
MAX_COUNT = 1000

_RUN_LINE = re.compile(r"(?m)^[ \t>+]*(?:;|//|#)+[ \t]*RUN:(?:.*\\[ \t]*\n)*.*")
_CONTINUATION = re.compile(r"\\[ \t]*\n(?:.*?RUN:)?")
_INVOCATION = re.compile(r"\bFileCheck\b[^|]*")
_PREFIX_OPTION = re.compile(r"""-check-prefix(?:es)?[= ]\s*["']?([\w,-]+)""")
_DIRECTIVE = re.compile(
    r"[ \t>+]*(?:(?:;|//|#)[;/#]*[ \t]*)?(?P<prefix>[A-Za-z][\w-]*?)"
    r"(?:-(?P<suffix>NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-(?P<count>\d{1,9})))?(?:\{LITERAL\})?:"
)


class Selection(NamedTuple):
    """The prefixes of one FileCheck command, and the test with all other lines blanked."""

    label: str
    text: str


def select_directives(text: str, check_prefix: str | None, log_line: str) -> list[Selection]:
    """Return a selection for each RUN line that checks a log and has all of `check_prefix`.

    Without RUN lines, `check_prefix` itself is the selection. `log_line` matches a line of a log.
    """
    if not check_prefix and "FileCheck" not in text:
        return []
    text = CONTROL_CODES.sub("", text)
    requested = tuple(dict.fromkeys(re.findall(r"[^,\s]+", check_prefix or "")))
    if not (commands := dict(_iter_commands(text))) and not requested:
        return []
    lines = text.split("\n")
    directives = [*map(_DIRECTIVE.match, lines)]
    is_log_line = [bool(re.search(log_line, line)) for line in lines]
    if not requested and _has_raw_log(lines, directives, is_log_line):
        return []
    pairs = zip(directives, is_log_line, strict=True)
    log_prefixes = {match["prefix"] for match, is_logged in pairs if match and is_logged}
    if not log_prefixes and requested:
        raise InputError("--check-prefix needs a FileCheck test whose directives contain a log")
    labels = {
        prefixes: f"the RUN line at line {number} ({','.join(prefixes)})"
        for prefixes, number in commands.items()
        if not log_prefixes.isdisjoint(prefixes)
    }
    known = {*sum(labels, ())} or {match["prefix"] for match in directives if match}
    for prefix in (prefix for prefix in requested if prefix not in known):
        raise make_name_error("FileCheck prefix of a log", prefix, sorted(known))
    labels = labels or ({requested: f"the prefixes {','.join(requested)}"} if requested else {})
    matching = [prefixes for prefixes in labels if {*requested} <= {*prefixes}]
    if requested and not matching:
        raise InputError(f"no RUN line has all of the prefixes {','.join(requested)}")
    matching = [prefixes for prefixes in matching if {*prefixes} == {*requested}] or matching
    return [Selection(labels[p], "\n".join(_iter_lines(directives, p))) for p in matching]


def _iter_commands(text: str) -> Iterator[tuple[tuple[str, ...], int]]:
    """Yield the prefixes of each distinct FileCheck command, and its line number."""
    seen: set[frozenset[str]] = set()
    for run_line in _RUN_LINE.finditer(text):
        for command in _INVOCATION.findall(_CONTINUATION.sub(" ", run_line[0])):
            prefixes = ",".join(_PREFIX_OPTION.findall(command) or ["CHECK"]).split(",")
            if (key := frozenset(prefixes)) not in seen:
                seen.add(key)
                yield tuple(filter(None, prefixes)), text.count("\n", 0, run_line.start()) + 1
        if len(seen) > MAX_RUN_LINES:
            raise make_limit_error("too many RUN lines have distinct prefixes", MAX_RUN_LINES)


def _has_raw_log(
    lines: list[str], directives: list[re.Match[str] | None], is_log_line: list[bool]
) -> bool:
    """A bug report may quote a test, and then the log itself."""
    rows = zip(lines, directives, is_log_line, strict=True)
    return any(
        is_logged and not match and not line.lstrip(" \t>+").startswith((";", "//", "#"))
        for line, match, is_logged in rows
    )


def _iter_lines(directives: list[re.Match[str] | None], prefixes: tuple[str, ...]) -> Iterator[str]:
    for match in directives:
        if not match or match["prefix"] not in prefixes or match["suffix"] in ("NOT", "EMPTY"):
            yield ""
            continue
        if (count := int(match["count"] or 1)) > MAX_COUNT:
            raise make_limit_error("a COUNT directive has too many repetitions", MAX_COUNT)
        suffix = "-SAME" * (match["suffix"] == "SAME")
        yield "\n".join([f"; CHECK{suffix}:{match.string[match.end() :]}"] * count)
