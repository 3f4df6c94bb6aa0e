"""Finds the lines of a crash in streamed text, and removes them so that the rest reads as a log."""

__lazy_modules__ = ["pmkit.readers.crashes.parser"]

import re
from collections.abc import Iterator

from pmkit.readers.crashes.parser import find_signature, parse_crash
from pmkit.trace.crash import Crash

WINDOW_LENGTH = 2**16
"""How much text is searched: the end of a log, or the surroundings of a stack dump inside it."""

MAX_QUOTATION_LENGTH = 2_000
"""A text this short can quote a message without the words that LLVM prints around it."""

_FIRST_LINE = re.compile(
    r"LLVM ERROR:|error in backend:|Assertion(?:\s+[`'\u2018]| failed)|UNREACHABLE executed"
    r"|Stack dump|PLEASE submit a bug report|Unable to schedule ['\u2018p]| is not initialized\."
    r"|does not invalidate CFG|Pass modifies its input|registered more than once"
    r"|Two passes with the same|Properties required by |than (?:a )?freshly computed"
    r"|opt[-.\w]{0,9}: unknown (?:\w{1,9} )?pass "
    r"|Segmentation fault|SIGSEGV|SIGABRT|\(core dumped\)|Exception Code: 0x"
    r"|\d\.\s+Running pass ['\"]|#\d+ +0x[\da-f]+ .{0,200}llvm::"
)
# Source code and tests mention the same words.
_NOT_OUTPUT = re.compile(r"\s*(?://|/?\*|;|# *[A-Z-]+:)|.*(?:<<|\(\s*\")\s*\"?$")
_LOG_LINE = re.compile(
    r"(?:Running|Invalidating) (?:pass|analysis): |(?:Executing|Freeing) Pass '|Pass Arguments:"
    r"|ModulePass Manager"
)
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def has_crash(text: str) -> bool:
    starts = (text.find("Stack dump:"), len(text))
    windows = (text[max(start - WINDOW_LENGTH, 0) : start + 20] for start in starts if start >= 0)
    return any(_find_start(window) is not None for window in windows) or _is_quotation(text)


def _is_quotation(text: str) -> bool:
    is_short = len(text) <= MAX_QUOTATION_LENGTH and "{" not in text
    return is_short and not _LOG_LINE.search(text) and find_signature(text) is not None


def _find_start(text: str, position: int = 0) -> int | None:
    """Return the offset of the first line of a crash that ends after `position`."""
    for match in _FIRST_LINE.finditer(text, position):
        start = text.rfind("\n", 0, match.start()) + 1
        prefix = text[start : match.start()]
        if not (_LOG_LINE.search(prefix) or (len(prefix) < 200 and _NOT_OUTPUT.match(prefix))):
            return start
    return None


class CrashExtractor:
    def __init__(self) -> None:
        self.crash: Crash | None = None
        self.has_log_lines = False  # Whether any are near the crash.

    def filter_chunks(self, chunks: Iterator[str]) -> Iterator[str]:
        """Yield `chunks` with the lines of the first crash blank, so line numbers are kept."""
        pending, line_count = "", 0
        for chunk in chunks:
            text = pending + chunk
            # Under make -j, other jobs can print any amount after the crash.
            if (position := text.find("Stack dump:")) >= 0:
                text = self.remove_crash(text + next(chunks, ""), position, line_count)
                if self.crash:
                    yield text
                    yield from chunks
                    return
            end = max(len(text) - WINDOW_LENGTH, 0)
            end = text.rfind("\n", 0, end) + 1 or end
            line_count += text.count("\n", 0, end)
            pending = text[end:]
            if end:
                yield text[:end]
        yield self.remove_crash(pending, len(pending), line_count)

    def remove_crash(self, text: str, position: int, line_count: int) -> str:
        """Parse a crash that starts shortly before `position`, and return `text` without it."""
        start = _find_start(text, max(position - WINDOW_LENGTH, 0))
        if start is None:
            if line_count or not _is_quotation(text):
                return text
            start = 0
        body = text.find("\n", start) + 1 or len(text)
        resumed = _LOG_LINE.search(text, body)
        end = max(text.rfind("\n", 0, resumed.start()) + 1, body) if resumed else len(text)
        before = _ESCAPE.sub("", text[max(start - WINDOW_LENGTH, 0) : start])
        line_number = line_count + text.count("\n", 0, start) + 1
        report = _ESCAPE.sub("", text[start : min(end, start + 4 * WINDOW_LENGTH)])
        self.crash = parse_crash(report, before, line_number)
        self.has_log_lines = bool(resumed or _LOG_LINE.search(before))
        return text[:start] + "\n" * text.count("\n", start, end) + text[end:]
