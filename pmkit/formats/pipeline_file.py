"""Writes a pipeline file: TOML, or JSON of the same shape."""

__lazy_modules__ = ["tomli_w"]

import json
from os import PathLike, fspath
from typing import Any

import tomli_w

from pmkit.errors import InputError
from pmkit.model.pipeline import Pipeline


def to_data(pipeline: Pipeline) -> dict[str, Any]:
    """Return the content of the file, without the fields that have their default value."""
    for decl in (*pipeline.passes.values(), *pipeline.added):
        if callable(decl.body):
            raise InputError(
                f"{decl.key!r} has a Python body, which a pipeline file cannot store: "
                f"to remove it, use edit({decl.key!r}, body='')"
            )
    rules = dict(pipeline.rules.non_default_fields)
    data: dict[str, Any] = {"llvm": rules.pop("llvm")} if "llvm" in rules else {}
    data["pipeline"] = [entry.to_data() for entry in pipeline.entries]
    if rules:
        data["rules"] = rules
    functions = {name: function.to_data() for name, function in pipeline.functions.items()}
    if functions != {"f": {}}:
        data["functions"] = functions
    if passes := pipeline.passes:
        data["passes"] = {key: dict(decl.non_default_fields) for key, decl in passes.items()}
    return data


def to_toml(pipeline: Pipeline) -> str:
    # The reader converts a literal non-breaking space to a space, so escape those in names.
    text = tomli_w.dumps(to_data(pipeline), indent=2, multiline_strings=True)
    return text.replace("\xa0", r"\u00a0")


def format_pipeline(pipeline: Pipeline, path: str | PathLike[str]) -> str:
    """Return JSON if `path` ends in .json, else TOML."""
    if fspath(path).lower().endswith(".json"):
        return json.dumps(to_data(pipeline), indent=1) + "\n"
    return to_toml(pipeline)
