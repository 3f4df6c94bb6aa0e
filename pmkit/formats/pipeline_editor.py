"""Edits the text of a pipeline file, preserving its comments and layout."""

__lazy_modules__ = ["tomlkit", "tomlkit.items"]

import json
import re
from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, InlineTable

from pmkit.errors import InputError
from pmkit.files import normalize_text
from pmkit.formats.pipeline_file import to_data
from pmkit.model.pipeline import Pipeline

# A TOML string, in which "#" starts no comment, or a comment.
_TOKEN = re.compile(r"""(?s)"{3}(?:\\.|.)*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|.)*?"|'.*?'|#[^\n]*""")
_DELIMITERS = " \t\n,'\""


def edit_text(text: str, old: Pipeline, new: Pipeline) -> str:
    """Change `text`, the TOML or JSON from which `old` was read, so that it describes `new`."""
    normalized = re.sub(r"(?m)\A\s*```.*\n|^```\s*\Z", "", normalize_text(text))  # Markdown fences.
    if old == new and normalized == normalize_text(text):
        return text
    if normalized.lstrip().startswith("{"):
        _update_document(data := json.loads(normalized), data, old, new)
        indent = re.search(r"\n([ \t]+)", normalized)
        edited = json.dumps(data, indent=indent and indent[1], ensure_ascii=False) + "\n"
    else:
        tables: dict[str, Any] = {}
        document = tomlkit.parse(normalized.removesuffix("\n") + "\n")
        _update_document(document, tables, old, new)
        edited = document.as_string() + f"\n{tomlkit.dumps(tables)}" * bool(tables)
    bom, edited = "\ufeff" * text.startswith("\ufeff"), edited.replace("\xa0", r"\u00a0")
    return bom + _merge_lines(text.removeprefix(bom), edited)


def _update_document(document: Any, new_tables: Any, old: Pipeline, new: Pipeline) -> None:
    """`new_tables` go at the end of the file, where a header cannot capture a dotted key."""
    data, rules = to_data(new), new.rules.get_changes(old.rules)
    if isinstance(text := document["pipeline"], str):
        if (text := _find_passes_text(text, new)) is None:
            rules["manager"] = new.rules.manager  # Only -passes text implies the new manager.
        data["pipeline"] = text or data["pipeline"]
    elif isinstance(document["pipeline"], AoT):
        data["pipeline"] = [e if isinstance(e, dict) else {"pass": e} for e in data["pipeline"]]
    _update_value(document, "pipeline", data["pipeline"])
    passes = document.get("passes", {})
    is_inline = any(isinstance(table, InlineTable) for table in [passes, *passes.values()])
    for key, decl in new.passes.items():
        if key in passes:
            for field, value in decl.get_changes(old.passes[key]).items():
                _update_value(passes[key], field, value)
        elif isinstance(data["pipeline"], str) and key.startswith("invalidate<"):
            continue  # The -passes text declares it.
        elif is_inline:
            _update_value(passes, key, data["passes"][key])
        else:
            new_tables.setdefault("passes", {})[key] = data["passes"][key]
    for field, value in rules.items():
        parent = document if "rules" in document else new_tables
        _update_value(parent.setdefault("rules", {}), field, value)
    if [*old.functions.values()] != [*new.functions.values()]:
        document.pop("functions", None)
        new_tables["functions"] = data.get("functions", {"f": {}})


def _find_passes_text(old_text: str, new: Pipeline) -> str | None:
    """Return -passes text for the entries of `new`, preferably `old_text`, if there is any."""
    for text in (old_text, None):
        with suppress(InputError):
            if new.replace(pipeline=(text := text or new.to_passes())) == new:
                return text
    return None


def _update_value(parent: Any, key: str | int, value: Any) -> None:
    """Set `parent[key]`, reusing each existing element and key, with its formatting."""
    current = parent[key] if isinstance(key, int) else parent.get(key)
    if isinstance(current, list) and isinstance(value, list | tuple):
        keys = [[e["pass"] if isinstance(e, dict) else e for e in x] for x in (current, value)]
        for tag, start, end, new_start, new_end in reversed(_diff_sequences(*keys)):
            if tag != "equal":
                del current[start:end]
            for index, element in enumerate(value[new_start:new_end], start):
                (_update_value if tag == "equal" else _insert_element)(current, index, element)
    elif isinstance(current, dict) and isinstance(value, dict):
        for field in current.keys() - value.keys():
            del current[field]
        for field in value:
            _update_value(current, field, value[field])
    elif current != value and current != {"pass": value}:
        if isinstance(value, dict) and type(parent) not in (dict, list):
            fields, value = value, tomlkit.inline_table()
            value.update(fields)
        is_padded = isinstance(parent, InlineTable) and parent.as_string().endswith(" }")
        parent[key] = value
        if is_padded and current is None:
            parent.append(None, tomlkit.ws(" "))


def _insert_element(array: Any, index: int, element: Any) -> None:
    """tomlkit's `insert` omits the comma before a final comment, and the space after index 0."""
    text = array.as_string() if isinstance(array, Array) else ""
    if index == len(array) and (match := re.search(r"\n([ \t]*)[^\s\]]", text)):
        array.add_line("", indent=match[1])
    elif index == 0 < len(array) and text and "\n" not in text:
        array.insert(1, array[0])
        array[0] = ""
    else:
        array.insert(index, "" if text else element)
    _update_value(array, index, element)


def _merge_lines(original: str, edited: str) -> str:
    """Apply the changed lines of `edited` to `original`, whose other lines stay byte for byte.

    tomlkit deletes a comment with its value. Here it follows a moved value, or gets its own line.
    """
    newline = "\r\n" if "\r\n" in original else "\n"
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", original)
    old_lines, new_lines = [*map(normalize_text, lines)], re.findall(r".*\n|.+", edited)
    comments = _find_comments("".join(old_lines))
    missing = Counter(comments.values()) - Counter(_find_comments(edited).values())
    changes = [bounds for tag, *bounds in _diff_sequences(old_lines, new_lines) if tag != "equal"]
    added = {new_lines[i].strip(_DELIMITERS): i for *_, a, b in changes for i in range(a, b)}
    raw_comments = {text: lines[i].rstrip("\r\n")[-len(text) :] for i, text in comments.items()}
    standalone = {}
    for index in (i for start, end, *_ in changes for i in range(start, end)):
        if missing[comment := comments.get(index, "")] > 0:
            missing[comment] -= 1
            code = old_lines[index].removesuffix("\n").removesuffix(comment)
            if (moved := added.pop(code.strip(_DELIMITERS), None)) is None:
                standalone[index] = f"{code.removesuffix(code.lstrip())}{comment}\n"
            else:
                padding = code.removeprefix(code.rstrip())
                new_lines[moved] = f"{new_lines[moved].rstrip()}{padding}{comment}\n"
    for start, end, new_start, new_end in reversed(changes):
        block = [standalone.get(i, "") for i in range(start, end)] + new_lines[new_start:new_end]
        # tomlkit inserts below the comments and blank lines that introduce the next item.
        while start == end > 0 and block[0].strip() and re.match(r"\s*(#|$)", old_lines[end - 1]):
            start = end = end - 1
        block = [_TOKEN.sub(lambda m: raw_comments.get(m[0], m[0]), line) for line in block]
        lines[start:end] = [line.replace("\n", newline) for line in block]
    return "".join(lines)


def _find_comments(text: str) -> dict[int, str]:
    """Return each comment by the index of its line."""
    matches = (match for match in _TOKEN.finditer(text) if match[0].startswith("#"))
    return {text.count("\n", 0, match.start()): match[0] for match in matches}


def _diff_sequences(old: list[Any], new: list[Any]) -> list[Any]:
    return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
