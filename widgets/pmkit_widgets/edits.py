"""The edits that the browser can request. Each takes a pipeline and returns a new one."""

from collections.abc import Callable
from typing import Any

from pmkit import bundled
from pmkit.errors import InputError
from pmkit.model.edits import port_back_end_pass
from pmkit.model.passes import REFERENCE_FIELDS, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.pipeline_data import BUILTIN_BY_MANAGER
from pmkit_widgets.scenes.declarations import hash_entries


def apply_edit(pipeline: Pipeline, name: str, *arguments: Any) -> Pipeline:
    """An argument `{index, digest}` is an entry index, and is refused if the entries changed."""

    def resolve_entry(argument: Any) -> Any:
        if not isinstance(argument, dict):
            return argument
        if argument["digest"] != hash_entries(pipeline):
            raise InputError("the list of passes changed before this edit arrived")
        return argument["index"]

    return EDITS[name](pipeline, *map(resolve_entry, arguments))


def add_pass(pipeline: Pipeline, key: str, index: int | None = None) -> Pipeline:
    """Add a declared pass, or one from the palette with all the declarations that it names."""
    passes, worklist = dict(pipeline.passes), [key]
    for name in worklist:
        if name not in pipeline and name not in passes:
            decl = passes[name] = port_back_end_pass(
                bundled.palette()[name], pipeline.rules.manager
            )
            worklist += [other for field in REFERENCE_FIELDS for other in getattr(decl, field)]
    return pipeline.replace(passes=passes).add(key, at=index)


def define_pass(pipeline: Pipeline, key: str, analysis: bool, index: int | None = None) -> Pipeline:
    """A new transform is added at `index`. A new analysis is only declared."""
    if key in pipeline:
        raise InputError(f"there is already a pass {key!r}")
    return pipeline.declare(key, analysis=True) if analysis else pipeline.add(key, at=index)


def delete_declaration(pipeline: Pipeline, key: str) -> Pipeline:
    """Also remove its entries and all references, unless a built-in pass has the same key."""
    passes = {other: decl for other, decl in pipeline.passes.items() if other != key}
    if key in BUILTIN_BY_MANAGER[pipeline.rules.manager]:
        return pipeline.replace(passes=passes)

    def remove_references(decl: Pass) -> dict[str, object]:
        fields = (field for field in REFERENCE_FIELDS if key in getattr(decl, field))
        return {field: [k for k in getattr(decl, field) if k != key] for field in fields}

    for decl in (*passes.values(), *pipeline.added):
        if decl.key != key and remove_references(decl):
            pipeline = pipeline.update_pass(decl.key, remove_references)
    return pipeline.replace(
        pipeline=[entry for entry in pipeline.entries if entry.key != key],
        passes={other: decl for other, decl in pipeline.passes.items() if other != key},
    )


def duplicate_entry(pipeline: Pipeline, index: int) -> Pipeline:
    return pipeline.replace(pipeline=pipeline.entries[: index + 1] + pipeline.entries[index:])


def set_field(pipeline: Pipeline, which: str | int, field: str, value: Any) -> Pipeline:
    """The form lists transitive requirements under `requires` too, so the two change together."""
    decl = pipeline.added[which] if isinstance(which, int) else pipeline[which]
    fields = {field: value}
    if field == "requires":
        fields["transitive"] = [key for key in decl.transitive if key in value]
    elif field == "transitive":
        fields["requires"] = decl.required
    return pipeline.edit(which, **fields)


def set_function(pipeline: Pipeline, name: str, field: str, value: Any) -> Pipeline:
    if name not in pipeline.functions:
        raise InputError(f"there is no function {name!r}")
    return pipeline.with_function(name, **{field: value})


def add_function(pipeline: Pipeline, name: str) -> Pipeline:
    if name in pipeline.functions:
        raise InputError(f"there is already a function {name!r}")
    return pipeline.with_function(name)


def remove_function(pipeline: Pipeline, name: str) -> Pipeline:
    """Also remove it from `calls`. If another function's code calls it, validation fails."""
    functions = {
        other: function
        if function.code
        else function.replace(calls=[callee for callee in function.calls if callee != name])
        for other, function in pipeline.functions.items()
        if other != name
    }
    return pipeline.replace(functions=functions)


def set_rule(pipeline: Pipeline, field: str, value: Any) -> Pipeline:
    return pipeline.with_rules(**{field: value})


EDITS: dict[str, Callable[..., Pipeline]] = {
    "add": add_pass,
    "add_llvm": lambda pipeline, text, index=None: pipeline.add_llvm_pass(text, at=index),
    "define": define_pass,
    "delete_declaration": delete_declaration,
    "duplicate": duplicate_entry,
    "remove": Pipeline.remove,
    "move": Pipeline.move,
    "toggle": Pipeline.toggle,
    "set_field": set_field,
    "set_function": set_function,
    "add_function": add_function,
    "remove_function": remove_function,
    "set_rule": set_rule,
}
