"""Recomputes an analysis and all its requirements without a cache, to get the expected result."""

__lazy_modules__ = ["networkx"]

from collections.abc import Collection, Mapping
from contextlib import redirect_stdout
from io import StringIO
from types import MappingProxyType
from typing import Any

import networkx as nx

from pmkit.ir.api import Requests
from pmkit.ir.library import get_body
from pmkit.model.cfg import Cfg
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import MODULE, Unit

UNKNOWN = object()
"""The expected result of an analysis that raises an exception."""


def make_argument(unit: Unit, functions: Mapping[str, Cfg]) -> Cfg | Mapping[str, Cfg]:
    """Return the first argument of a body that runs on `unit`."""
    return functions[unit.function] if unit.function else MappingProxyType(functions)


def recompute_result(
    pipeline: Pipeline, decl: Pass, unit: Unit, names: Collection[str], program: Mapping[str, Cfg]
) -> Any:
    """`names` are the functions that `unit` contains, or the one that contains it."""

    def compute_value(decl: Pass, unit: Unit, names: Collection[str]) -> Any:
        def get_value(key: str, function: str, required: bool) -> Any:
            other = pipeline.defaults.get(key, pipeline.declared[key])
            if other.kind == "function":
                name = function or unit.function
                return compute_value(other, Unit("function", name, name), [name])
            scope = (MODULE, program) if other.kind == "module" else (unit, names)
            return compute_value(other, *scope)

        functions = {name: program[name].make_copy() for name in names}
        requests = Requests(pipeline, unit, functions, get_value)
        return (body := get_body(decl)) and body(make_argument(unit, functions), requests)

    try:
        with redirect_stdout(StringIO()):  # Only the manager's runs of a body may print.
            return compute_value(decl, unit, names)
    except Exception:
        return UNKNOWN


def are_equal(left: Any, right: Any) -> bool:
    if isinstance(left, nx.Graph) and isinstance(right, nx.Graph):
        return bool(nx.utils.graphs_equal(left, right))
    return bool(left == right)
