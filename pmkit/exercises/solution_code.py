"""Formats a solution as the Python statements that derive it from the initial pipeline."""

import inspect
import json
from collections.abc import Mapping
from textwrap import dedent

from pmkit import Pipeline


def format_solution(start: Pipeline, solution: Pipeline) -> str:
    """Return statements that edit `attempt`, preceded by the source of each function they name."""
    sources: list[str] = []
    statements: list[str] = []

    def format_value(value: object) -> str:
        if inspect.isfunction(value):
            sources.append(dedent(inspect.getsource(value)))
            return value.__name__
        if isinstance(value, Mapping):
            items = (f"{format_value(k)}: {format_value(v)}" for k, v in value.items())
            return "{" + ", ".join(items) + "}"
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(format_value, value))}]"
        return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)

    def add_call(method: str, /, *values: str, **fields: object) -> None:
        keywords = [f"{field}={format_value(value)}" for field, value in fields.items()]
        arguments = ", ".join([*map(format_value, values), *keywords])
        statements.append(f"attempt = attempt.{method}({arguments})")

    if changes := solution.rules.get_changes(start.rules):
        add_call("with_rules", **changes)
    for key, decl in sorted(solution.passes.items(), key=lambda item: item[0] in start):
        if (old := start.declared.get(key)) is None:
            add_call("declare", key, **decl.non_default_fields)
        elif changes := decl.get_changes(old):
            # A real pass's `preserves` is long, so show only the key that is appended.
            if [*changes] == ["preserves"] and () != old.preserves == decl.preserves[:-1]:
                add_call("toggle", key, "preserves", decl.preserves[-1])
            else:
                add_call("edit", key, **changes)
    is_edited = (start.declared[k] != solution.declared[k] for k, fields in start.entries if fields)
    if start.entries != solution.entries or any(is_edited):
        # Entries that override only `adaptors` were written as -passes text.
        is_text = {field for _, fields in solution.entries for field, _ in fields} == {"adaptors"}
        entries = solution.to_passes() if is_text else [e.to_data() for e in solution.entries]
        add_call("replace", pipeline=entries)
    if [*start.functions.values()] != [*solution.functions.values()]:
        add_call("replace", functions={name: f.to_data() for name, f in solution.functions.items()})
    return "\n".join(sources + statements)
