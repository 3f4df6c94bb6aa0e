"""Consistency checks across the passes, entries and functions of a pipeline."""

__lazy_modules__ = ["pmkit.model.catalog"]

from collections import Counter

from pmkit.errors import InputError, check_limit, make_name_error
from pmkit.model.catalog import is_catalog_declaration
from pmkit.model.passes import BUILTIN, LIBRARY, REFERENCE_FIELDS, Pass
from pmkit.model.pipeline_data import PipelineData
from pmkit.model.program import INDIRECT
from pmkit.model.standard import STANDARD

MAX_FUNCTIONS_WITH_CODE = 200

_TRANSFORM_KINDS = {
    "devirtualizes": ("module", "cgscc", "function"),
    "frees_machine_function": ("function",),
}
"""The kinds of transform for which each of these fields is valid."""


def validate_pipeline(pipeline: PipelineData) -> None:
    if pipeline.is_legacy and (unknown := pipeline.unknown_passes):
        message = (
            f"the usage of {unknown[0].name!r} is unknown, so the legacy manager cannot run it"
        )
        raise InputError(message)
    for key, decl in pipeline.passes.items():
        _validate_pass(pipeline, decl, "passes", key)
    for index, entry in enumerate(pipeline.entries):
        if entry.key not in pipeline.declared:
            raise make_name_error("pass", entry.key, pipeline.declared, ("pipeline", index))
    for index, decl in enumerate(pipeline.added):
        if decl.kind == "group":
            message = f"{decl.key!r} is an analysis group: add one of its implementations"
            raise InputError(message, ("pipeline", index), decl.key)
        if pipeline.entries[index].overrides:
            _validate_pass(pipeline, decl, "pipeline", index)
    for name, function in pipeline.functions.items():
        path = ("functions", name)
        for callee in function.calls + function.references:
            if callee not in pipeline.functions and callee != INDIRECT:
                raise make_name_error("function", callee, pipeline.functions, (*path, "calls"))
        if function.declaration and (function.loops or function.calls):
            raise InputError("a declaration has no body, so no loops or calls", path)
        if function.loops:
            (loop, count), *_ = Counter(unit.name for unit in function.loop_order).most_common(1)
            if count > 1:
                raise InputError(f"two loops are named {loop!r}", (*path, "loops"), loop)
    if pipeline.has_code:
        _validate_code(pipeline)


def _validate_pass(pipeline: PipelineData, decl: Pass, *path: str | int) -> None:
    if decl.body and decl.kind in ("immutable", "group"):
        message = f"a pass of kind {decl.kind!r} never runs, so it has no body"
        raise InputError(message, (*path, "body"))
    library_pass = isinstance(decl.body, str) and LIBRARY.get(decl.body)
    if library_pass and (library_pass.kind, library_pass.analysis) != (decl.kind, decl.analysis):
        fields = f'kind = "{library_pass.kind}" and analysis = {str(library_pass.analysis).lower()}'
        raise InputError(f"the body {decl.body!r} needs {fields}", (*path, "body"))
    for field in REFERENCE_FIELDS:
        for key in getattr(decl, field):
            if key not in pipeline.declared:
                if key not in STANDARD:
                    raise make_name_error("pass", key, pipeline.declared, (*path, field))
                message = f"only the new pass manager has {key!r} built in: declare it"
                if is_catalog_declaration(decl):
                    message = f"{decl.name} is written for the new pass manager only"
                raise InputError(message, (*path, field), key)
    for field, kinds in _TRANSFORM_KINDS.items():
        if getattr(decl, field) and (decl.analysis or decl.kind not in kinds):
            message = f"only a transform of kind {' or '.join(kinds)} can set {field}"
            raise InputError(message, (*path, field))
    if decl.key in BUILTIN and decl.kind != (kind := BUILTIN[decl.key].kind):
        message = f"LLVM's own managers need {decl.key!r} to be a {kind} pass"
        raise InputError(message, (*path, "kind"))
    if decl.kind == "group" and pipeline.is_legacy and not pipeline.rules.has_groups:
        message = f"LLVM {pipeline.rules.llvm} has no analysis groups: set llvm to 19 or less"
        raise InputError(message, (*path, "kind"))
    if decl.implements:
        groups = [key for key, other in pipeline.passes.items() if other.kind == "group"]
        if decl.implements not in groups:
            raise make_name_error("analysis group", decl.implements, groups, (*path, "implements"))
        if decl.kind == "group" or not decl.registered:
            raise InputError("only a registered pass can implement a group", (*path, "implements"))
    if decl.default and not decl.implements:
        raise InputError("a default needs `implements`, its group", (*path, "default"))
    if decl.default and (default := pipeline.defaults.get(decl.implements, decl).key) != decl.key:
        raise InputError(f"{default!r} is this group's default too", (*path, "default"))


def _validate_code(pipeline: PipelineData) -> None:
    for decl in (*pipeline.passes.values(), *pipeline.added):
        if decl.deletes:
            message = "where functions have code, only a body changes the program"
            raise InputError(message, ("passes", decl.key, "deletes"))
    cfgs = {name: f.parse_code() for name, f in pipeline.functions.items() if f.code}
    check_limit(len(cfgs), MAX_FUNCTIONS_WITH_CODE, "too many functions have code")
    for name, cfg in cfgs.items():
        for call in cfg.instructions():
            if (callee := cfgs.get(call.callee)) and len(call.args) != len(callee.parameters):
                message = f"`{call}` does not match {callee.signature}"
                raise InputError(message, ("functions", name, "code"))
