"""A pipeline as a notebook stores it: a JSON pipeline file that names each Python body."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from pmkit.errors import InputError
from pmkit.model.pipeline import Pipeline


def list_bodies(pipeline: Pipeline) -> dict[str, Callable[..., Any]]:
    decls = (*pipeline.passes.values(), *pipeline.added)
    return {f"{d.key}:{getattr(d.body, '__name__', '')}": d.body for d in decls if callable(d.body)}


def dump_pipeline(pipeline: Pipeline) -> str:
    """The result is text, because Jupyter sorts keys and the order of functions matters."""
    data = {
        "pipeline": [entry.to_data() for entry in pipeline.entries],
        "rules": pipeline.rules.non_default_fields,
        "functions": {name: function.to_data() for name, function in pipeline.functions.items()},
        "passes": {key: decl.non_default_fields for key, decl in pipeline.passes.items()},
    }
    names = {id(body): name for name, body in list_bodies(pipeline).items()}
    return json.dumps(data, separators=(",", ":"), default=lambda it: {"$body": names.get(id(it))})


def load_pipeline(text: str, base: Pipeline) -> Pipeline:
    """Python bodies are taken from `base`, so no stored code runs."""
    bodies = list_bodies(base)

    def resolve_body(table: dict[str, Any]) -> Any:
        if not isinstance(name := table.get("$body"), str):
            return table
        if name not in bodies:
            raise InputError(f"the cell's pipeline no longer has the Python body {name}")
        return bodies[name]

    return Pipeline(**json.loads(text, object_hook=resolve_body))


def hash_text(text: str) -> str:
    """A digest that is the same in every process."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]
