"""Reads a pipeline file: TOML, or JSON of the same shape. Loading one runs no code."""

__lazy_modules__ = ["tomllib"]

import json
import re
import tomllib
from collections import Counter
from typing import Any

from pmkit.errors import MAX_DIGITS, MAX_NESTING, InputError, make_limit_error, make_name_error
from pmkit.model.pipeline import Pipeline
from pmkit.model.validators import validate_table
from pmkit.readers.document import Document

KEYS = ("pipeline", "passes", "functions", "llvm", "rules")

_MARKDOWN_FENCES = re.compile(r"\A(\s*```\w*[ \t]*\n)(.*\n)```\s*\Z", re.DOTALL)
_SIGNATURE = r"""\A\s*\{\s*"|^[ \t]*(["']?pipeline["']?[ \t]*=|\[+(passes|functions|pipeline)\b)"""


def matches_document(document: Document) -> bool:
    has_suffix = document.name.lower().endswith((".toml", ".json"))
    return has_suffix or bool(re.search(_SIGNATURE, document.preview[: 2**18], re.MULTILINE))


def read_document(document: Document) -> Pipeline:
    document.require_single_pipeline()
    name, text = document.name, document.read_text()
    try:
        data = validate_table(parse_text(text))
        for key in data.keys() - set(KEYS):
            raise make_name_error("key", key, KEYS)
        if "pipeline" not in data:
            raise _make_missing_pipeline_error(data.get("passes"))
        return Pipeline(**data)
    except RecursionError:
        error = make_limit_error("brackets are nested too deeply", MAX_NESTING)
    except InputError as caught:
        error = caught
    line = error.location or _find_line_number(error, text)
    raise InputError(error.message, error.path, error.token, f"{name}:{line}" if line else name)


def _make_missing_pipeline_error(passes: object) -> InputError:
    for key, fields in passes.items() if isinstance(passes, dict) else ():
        if isinstance(fields, dict) and "pipeline" in fields:
            message = "`pipeline` must precede the first [table], or TOML makes it part of a table"
            return InputError(message, ("passes", key), "pipeline")
    return InputError('`pipeline` is missing: list the passes to add, as in pipeline = ["a", "b"]')


def parse_text(text: str) -> Any:
    # Blank lines replace the opening fence, so that line numbers do not change.
    text = _MARKDOWN_FENCES.sub(lambda match: "\n" * match[1].count("\n") + match[2], text)
    is_json = text.lstrip().startswith(("{", "//", "/*"))
    prefix = f"not valid {'JSON' if is_json else 'TOML'}"
    try:
        return json.loads(text, object_pairs_hook=_build_object) if is_json else tomllib.loads(text)
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        is_comment = is_json and text.startswith(("//", "/*", "#"), error.pos)
        message = "it cannot contain comments, but TOML can" if is_comment else error.msg
        if re.search("[\u201c\u201d\u2018\u2019]", text.split("\n")[error.lineno - 1]):
            message += "; this line has curly quotes, and needs straight ones"
        raise InputError(f"{prefix}: {message}", location=f"{error.lineno}:{error.colno}") from None
    except InputError:
        raise
    except ValueError:  # From int(), which gives no position.
        digits = re.search(f"[0-9_]{{{MAX_DIGITS}}}", text)
        line = text.count("\n", 0, digits.start()) + 1 if digits else ""
        message = make_limit_error("an integer has too many digits", MAX_DIGITS).message
        raise InputError(message, location=str(line)) from None


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"{key!r} is given twice", token=key)
    return table


def _find_line_number(error: InputError, text: str) -> int:
    """Neither parser records positions, so search `text` for `error.path`. Return 0 on failure."""
    text = re.sub(r"(?m)^\s*?#.*", lambda comment: re.sub(".", " ", comment[0]), text)
    keys = [re.escape(part) for part in error.path if isinstance(part, str)]
    patterns = [rf"""(?<![\w-]){k}["']?\s*[=:.]|[.[]["']?{k}["']?\]\s*(#.*)?$""" for k in keys]
    if error.token:
        patterns.append(rf"(?<![\w-]){re.escape(error.token)}(?![\w-])")
    position = -1
    for pattern in patterns:
        if match := re.compile(pattern, re.MULTILINE).search(text, position + 1):
            position = match.start()
    return text.count("\n", 0, position) + 1 if position >= 0 else 0
