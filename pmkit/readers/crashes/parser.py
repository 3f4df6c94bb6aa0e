"""Reads a crash: its message, LLVM's stack dump, and the backtrace."""

import re
from functools import cache

from pmkit.bundled.crashes import get_signatures
from pmkit.model.catalog import get_registry
from pmkit.trace.crash import Crash

MAX_MESSAGE_LENGTH = 200
MAX_HEADER_LENGTH = 20_000

_LINE_PREFIX = re.compile(
    r"(?m)^(?:[ \t]*>[ >]*|\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]? |# \| ?|[\w.-]+ : (?=\S))"
)
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_MESSAGES = (
    r"(?:LLVM ERROR|error in backend):\s*([^\n]+)",
    r"(?s)(Assertion\s+[`'].{0,1000}?'\s+failed)",
    r"(Assertion failed[^\n]*)",
    r"(?m)^([^\n]+)\nUNREACHABLE executed",
    r"(UNREACHABLE executed[^\n]*)",
)
_STACK_ENTRY = re.compile(
    r"(?:Running|Releasing)\s+pass\s+"
    r"""(?:'(?P<legacy>.{0,300}?(?:\n[^\n']{0,99})??)'(?=\s+on\s|\s*$)|"(?P<new>[^"]*)")"""
    r"""(?:\s+on\s+(?P<kind>[a-z]+(?: [a-z]+)?)\s+['"]@?(?P<unit>.{0,2000}?)['"]\.?\s*$)?""",
    re.MULTILINE,
)
_LOGGED_PASS = re.compile(
    r"Running pass: (?P<new>[^\n]*?) on (?P<unit>[^\n]*?)(?: \(\d+ \w+\))?$"
    r"|Executing Pass '(?P<legacy>[^\n]*?)' on (?P<legacy_unit>[^\n]*?)\.\.\.",
    re.MULTILINE,
)
_FRAME = re.compile(r"(?m)^[ \t]*(?:frame )?#?\d+:?[ \t]+(?:\S+[ \t]+)?0x[\da-fA-F]+ +(?:in )?(.*)")
_SIGNAL_FRAME = re.compile(
    r"llvm::sys::|SignalHandler|_sigtramp|__restore_rt|HandleAbort|CrashRecovery|libc\.so"
    r"|libpthread|libsystem_|ucrtbase|^\((?!anon)|^$|DenseMap|^std::"
    r"|^(?:raise|abort|gsignal|_\w+)\b"
)
_PASS_FRAME = re.compile(
    r"(?:PassModel<[\w: ]+, (?:class |struct )?|^(?:[^(<]* )?)"
    r"(?:llvm::|\(anonymous namespace\)::)*+([\w:]+?)(?:,|::run(?:On\w+)?\()"
)
_INFRASTRUCTURE = re.compile(
    r"Pass ?Manager|PassAdaptor|^(?:Machine)?FunctionPass$|Repeated|^detail"
)
_ANALYSIS = re.compile(
    r"\b(?:PassT|AnalysisType)\s*=\s*(?:const )?([\w:]+(?:<[^;\]]*?>(?=[;,\]]))?)"
    r"|(?:getAnalysis(?:ID)?|get(?:Cached)?Result|verifyNotInvalidated)"
    r"<(?:class |struct )?([\w:]+)>"
)
_MANAGER = re.compile(
    r"(?:IRUnitT\s*=\s*|AnalysisManager<(?:class )?)(?:llvm::)?"
    r"(?:LazyCallGraph::)?(Module|SCC|Function|Loop)\b"
)
_COMMAND = re.compile(r"Program arguments:\s*(.*)")
_SHELL_COMMAND = re.compile(r"(?<![^\s/\\])(opt(?:-\d+|\.exe)? .{0,2000}?-passes.*)")


@cache
def _compile_pattern(pattern: str) -> re.Pattern[str]:
    """An assertion prints adjacent string literals with their quotes, and mail wraps lines."""
    escaped = re.sub(r"(\(\?<=[^)]*\)|\[[^\]]*\])| ", lambda m: m[1] or r'[\s"]++', pattern)
    return re.compile(escaped, re.DOTALL)


def find_signature(text: str) -> tuple[str, re.Match[str]] | None:
    text = text.translate(_PLAIN_QUOTES)
    for key, signature in get_signatures().items():
        for pattern in signature.patterns:
            if match := _compile_pattern(pattern).search(text):
                return key, match
    return None


def parse_crash(report: str, before: str, line_number: int) -> Crash:
    """`report` starts at line `line_number` with the message. `before` is the preceding text."""
    report, before = (_LINE_PREFIX.sub("", t).translate(_PLAIN_QUOTES) for t in (report, before))
    dump = re.search(r"Stack dump|PLEASE submit", report) or _FRAME.search(report)
    end = min(dump.start() if dump else len(report), MAX_HEADER_LENGTH)
    # llvm_unreachable prints its text on the line before, and a wrapped assertion starts earlier.
    previous = (
        "" if report.find("Assertion", 0, end) < 0 and "UNREACHABLE" not in report[:99] else before
    )
    header = "".join(previous[-2000:].splitlines(keepends=True)[-8:]) + report[:end]
    frames = [
        frame[:2000] for frame in _FRAME.findall(report) if not _SIGNAL_FRAME.search(frame[:200])
    ]
    crash = _parse_message(header, frames)._replace(line_number=line_number)
    signature = get_signatures()[crash.signature]
    context = "\n".join([header, *frames[:4]])
    if not crash.analysis and signature.code != "crash" and (match := _ANALYSIS.search(context)):
        crash = crash._replace(analysis=_normalize_name(match[1] or match[2]))
    if match := _MANAGER.search(context):
        crash = crash._replace(manager_kind=match[1].lower().replace("scc", "cgscc"))
    if match := _COMMAND.search(report) or _SHELL_COMMAND.search(before[-4000:]):
        crash = crash._replace(command=match[1].strip())
    sightings = [
        crash,
        *_read_stack_dump(crash, report),
        *_read_backtrace(crash, frames),
        *_read_log(crash, before),
        *_read_command(crash),
    ]
    named = [sighting for sighting in sightings if sighting.passes]
    if crash.signature == "memoryssa-not-preserved":  # The passes have returned by then.
        named = [sighting for sighting in named if sighting.origin != "backtrace"]
    best = min(named, key=lambda s: (s.origin == "command", len(s.passes) > 1), default=crash)
    managers = (s.is_legacy for s in sightings if s.is_legacy is not None)
    return best._replace(
        unit=best.unit or next((s.unit for s in sightings if s.unit), ""),
        is_legacy=next(managers, None),
    )


def _parse_message(header: str, frames: list[str]) -> Crash:
    signatures = get_signatures()
    messages = (re.search(pattern, header) for pattern in _MESSAGES)
    message = next((_shorten_message(match[1]) for match in messages if match), "")
    if found := find_signature(header):
        key, match = found
        is_code = match[0].endswith("(")  # The pattern matches the asserted expression or function.
        groups = {name: _normalize_name(text or "") for name, text in match.groupdict().items()}
        return Crash(
            key,
            message if is_code and message else _shorten_message(_extend_to_literal(match)),
            0,
            passes=(groups["P"],) if groups.get("P") else (),
            origin="message" if groups.get("P") else "",
            unit=f"function {groups['U']}" if groups.get("U") else "",
            analysis=groups.get("A", ""),
            is_legacy=signatures[key].is_legacy,
        )
    if message:
        return Crash("other-message", message, 0)
    for key, signature in signatures.items():
        if frames and signature.frames and (frame := re.search(signature.frames, frames[0])):
            return Crash(
                key, "", 0, is_legacy=signature.is_legacy, frame=_shorten_message(frame[0])
            )
    return Crash("no-message", "", 0)


def _extend_to_literal(match: re.Match[str]) -> str:
    """A pattern can be a prefix of its message, so include the rest of the string literal."""
    rest = re.compile(r'(?:[^"\n]|"\s+")*(?=")').match(match.string, match.end())
    is_in_literal = match.string[: match.start()].endswith('"')
    return re.sub(r'"\s+"', "", match[0] + (rest[0] if rest and is_in_literal else ""))


def _shorten_message(text: str) -> str:
    text = _normalize_name(text)
    return text if len(text) <= MAX_MESSAGE_LENGTH else f"{text[: MAX_MESSAGE_LENGTH - 3]}..."


def _normalize_name(text: str) -> str:
    printable = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", " ", text)
    return " ".join(printable.split()).removeprefix("llvm::")


def _list_pass_names(text: str) -> tuple[str, ...]:
    """Return the passes in -passes `text`, without adaptors and parameters."""
    names = re.findall(r"(?<![^,()])([^,()]++)(?!\()", "".join(text.split()))
    names = [name for name in names if not name.startswith(("require<", "invalidate<"))] or names
    bare = (n if n in get_registry() or "::" in n else n.partition("<")[0] for n in names)
    return tuple(dict.fromkeys(filter(None, map(_normalize_name, bare))))


def _read_stack_dump(crash: Crash, report: str) -> list[Crash]:
    """The last entry is the innermost."""
    for entry in reversed([*_STACK_ENTRY.finditer(report)]):
        is_legacy = entry["legacy"] is not None
        names = (_normalize_name(entry["legacy"]),) if is_legacy else _list_pass_names(entry["new"])
        unit = _normalize_name(f"{entry['kind']} {entry['unit']}") if entry["kind"] else ""
        passes = tuple(name for name in names if name and not _INFRASTRUCTURE.search(name))
        return [crash._replace(passes=passes, origin="stack dump", unit=unit, is_legacy=is_legacy)]
    return []


def _read_backtrace(crash: Crash, frames: list[str]) -> list[Crash]:
    for frame in frames:
        match = _PASS_FRAME.search(frame)
        if match and "AnalysisPassModel" not in frame and not _INFRASTRUCTURE.search(match[1]):
            return [crash._replace(passes=(match[1],), origin="backtrace")]
    return []


def _read_log(crash: Crash, before: str) -> list[Crash]:
    lines = [
        line[-2000:] for line in before.split("\n") if "ing pass: " in line or "ing Pass '" in line
    ]
    runs = [*filter(None, map(_LOGGED_PASS.search, lines))]
    if crash.signature == "on-the-fly-change":  # The later passes ran for this module pass.
        runs = [run for run in runs if (run["legacy_unit"] or "").startswith("Module ")]
    elif lines and "Freeing Pass" in lines[-1]:
        return []
    if not runs:
        return []
    last, names = runs[-1], [runs[-1]["new"] or runs[-1]["legacy"] or ""]
    if (
        crash.signature == "memoryssa-not-preserved"
    ):  # Any pass that ran on this loop can be at fault.
        for run in reversed(runs[:-1]):
            if run["unit"] != last["unit"] or not run["new"]:
                break
            names.insert(0, run["new"])
    names = [
        name for name in map(_normalize_name, names) if name and not _INFRASTRUCTURE.search(name)
    ]
    unit, is_legacy = _normalize_name(last["unit"] or last["legacy_unit"] or ""), not last["new"]
    passes = tuple(dict.fromkeys(names))
    return [crash._replace(passes=passes, origin="log", unit=unit, is_legacy=is_legacy)]


def _read_command(crash: Crash) -> list[Crash]:
    """Of the passes in -passes, those that opt does not know are the user's."""
    if not (option := re.search(r"""-passes[= ]['"]?([^\s'"]+)""", crash.command)):
        return []
    names = (name for name in _list_pass_names(option[1]) if name not in get_registry())
    passes = tuple(name for name in names if name not in ("require", "invalidate"))
    return [crash._replace(passes=passes, origin="command", is_legacy=False)]
