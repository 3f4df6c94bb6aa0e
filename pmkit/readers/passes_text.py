"""Reads `-passes` text: by itself, in an opt command, or as -print-pipeline-passes prints it."""

__lazy_modules__ = ["difflib", "pmkit.model.passes_parser", "pmkit.model.catalog", "shlex"]

import re
import shlex
from difflib import get_close_matches
from itertools import takewhile

from pmkit.errors import InputError
from pmkit.model.catalog import get_registry
from pmkit.model.passes_parser import parse_opt_passes
from pmkit.model.pipeline import Pipeline
from pmkit.readers.document import Document

MAX_TEXT_LENGTH = 2**20

_COMMAND = (
    r"""(?m)(?:(?<![^\s/\\"'`:%])opt(?:-\d+)?(?:\.exe)?["']?[ \t]"""
    r"""|^[ \t`]*+(?=["']?--?passes\b))(.*)"""
)
_PIPELINE_OPTION = r"""(?<![^\s"'])--?(?:passes|p|O[0-3sz])(?![\w-])"""
_NAME = r"[A-Za-z][\w.-]*+(?:<[^\s(),]*>)?"
_BARE_TEXT = rf"""["'`]?[\s,()]*+(?:{_NAME} *[,()]|[\w-]+<|{_NAME}["'`]?\Z)"""
_FENCE_OR_COMMENT = r"(?m)^[ \t]*+(?:```\w*[ \t]*|# .*)$"
_CONTINUATION = r"(?:\\|(?<= )[`^])[ \t]*\n(?:[ \t]*(?:;|//|#) *RUN:)?"
# The drivers append the pass that writes the output, which has no name in -passes.
_OUTPUT_PASS = r",(?:ThinLTO)?BitcodeWriterPass\Z"
_REPARSE_ERROR = r"(?m)^Could not parse dumped pass pipeline.*"
_PLUGIN_OPTIONS = {"load-pass-plugin", "load"}
_TARGET_OPTIONS = {"mtriple", "march"}
_VALUE_OPTIONS = {"passes", "p", "opt-bisect-limit", *_TARGET_OPTIONS}


def matches_document(document: Document) -> bool:
    if len(document.preview) > MAX_TEXT_LENGTH:
        return False
    if _find_commands(document.preview):
        return True
    text = _clean_bare_text(document.preview)
    if re.fullmatch(r"[\w-]+", text):  # A single word may be the name of a pass in a legacy log.
        is_typo = text.islower() and bool(get_close_matches(text[:200], get_registry(), 1, 0.8))
        return is_typo or text in get_registry()
    return bool(re.match(_BARE_TEXT, text)) and not re.search(r"\w +[\w=]|[{}]", text)


def read_document(document: Document) -> Pipeline:
    text, location = document.read_text(), document.name
    try:
        if not (commands := _find_commands(text)):
            document.require_single_pipeline()
            return _build_pipeline({"passes": _clean_bare_text(text)})
        number = document.pipeline_number
        if number is None and len(commands) > 1:
            raise InputError(f"it has {len(commands)} opt commands: select one with --pipeline N")
        if number is not None and not 1 <= number <= len(commands):
            raise InputError(f"there is no pipeline {number}, only {len(commands)}")
        return _build_pipeline(_parse_options(commands[(number or 1) - 1]))
    except InputError as error:
        message, *quotation = error.message.split("\n")
        if quotation:  # Replace the excerpt and its pointer by the text that starts there.
            excerpt = quotation[0][len(quotation[1]) - 1 :]
            message = message.replace(
                ": ", f" of the passes, at {excerpt!r}: " if excerpt else ": ", 1
            )
        if re.search("unknown (pass|analysis)", message):
            message += " (For a plugin's pass, give the opt command with its -load-pass-plugin.)"
        raise InputError(message, location=location) from None


def _clean_bare_text(text: str) -> str:
    """Undo the wrapping and the quoting of a paste."""
    text = re.sub(_REPARSE_ERROR, "", re.sub(_FENCE_OR_COMMENT, "", text))
    text = "".join(line.strip().removeprefix("> ") for line in text.split("\n"))
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`"
    return re.sub(_OUTPUT_PASS, "", text[1:-1] if is_quoted else text)


def _find_commands(text: str) -> list[str]:
    """Return the arguments of each distinct opt command that has a pipeline."""
    text = re.sub(_CONTINUATION, "", text).translate(
        str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
    )
    lines = (part for line in text.split("\n") for part in re.split(r" (?:\|\|?|&&) ", line))
    commands = (match[1].rstrip("` ") for line in lines if (match := re.search(_COMMAND, line)))
    return [c for c in dict.fromkeys(commands) if re.search(_PIPELINE_OPTION, c) or _find_flags(c)]


def _find_flags(arguments: str) -> list[str]:
    """Return the passes that are given as options, as they were to the legacy manager."""
    names = re.findall(r"(?<!\S)--?([\w-]+)(?!\S)", arguments)
    return [name for name in names if name in get_registry()]


def _parse_options(arguments: str) -> dict[str, str]:
    """Return the value of each option by name. -p and -O2 count as `passes`."""
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        words = iter([*takewhile(lambda word: word != "#", lexer)])
    except ValueError as error:
        raise InputError(f"the opt command has {str(error).lower()}") from None
    options = {}
    for word in words:
        if word.startswith("-"):
            name, has_value, value = word.lstrip("-").partition("=")
            if name in _VALUE_OPTIONS and not has_value:
                value = next(words, "")
            options["passes" if name == "p" else name] = value
    if levels := [name for name in options if re.fullmatch("O[0-3sz]", name)]:
        if "passes" in options or len(levels) > 1:
            raise InputError(f"opt accepts -{levels[0]} only without -passes and other levels")
        options["passes"] = f"default<{levels[0]}>"
    if "passes" not in options and (flags := _find_flags(arguments)):
        raise InputError(f"opt of LLVM 22 takes passes only as in -passes={','.join(flags[:9])}")
    return options


def _build_pipeline(options: dict[str, str]) -> Pipeline:
    text = options.get("passes", "")
    triple = options.get("mtriple") or options.get("march") or ""
    # A back end registers passes of its own, whose names start with that of the target.
    prefixes = {triple[:3]} - {""}
    has_target_pass = any(
        name[:3] in prefixes for name in re.findall(r"[\w-]+", text) if name not in get_registry()
    )
    has_plugin = has_target_pass or not _PLUGIN_OPTIONS.isdisjoint(options)
    entries, passes = parse_opt_passes(text, has_plugin)
    limit = options.get("opt-bisect-limit", "-1")
    if not re.fullmatch(r"-1|[0-9]{1,10}", limit):
        raise InputError(f"-opt-bisect-limit takes an integer, not {limit[:20]!r}")
    rules = {"manager": "new", "bisect_limit": None if limit == "-1" else int(limit)}
    pipeline = Pipeline(entries, passes, rules=rules)
    if any(decl.kind == "loop" for decl in pipeline.added):  # Otherwise no loop pass would run.
        return pipeline.replace(functions={"f": {"loops": ["loop"]}})
    return pipeline
