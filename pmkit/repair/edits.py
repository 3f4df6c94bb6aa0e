"""Edits of declarations and entries. None changes what the code of a pass does."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from pmkit.errors import InputError
from pmkit.explain.formatting import join_names, quote_name
from pmkit.formats.cpp.statements import format_add, format_statement
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline


class Risk(IntEnum):
    SAFE = 0  # Correct whatever the passes do.
    CLAIM = 1  # Correct only if `Edit.assumes` is true of a pass.
    REWRITE = 2  # The code of a pass has to change too.


class Edit(NamedTuple):
    """A change to the declaration of `key`, its insertion before entry `at`, or both."""

    summary: str
    code: tuple[str, ...]
    """The C++ to change, as lines of a diff."""
    key: str
    get_changes: Callable[[Pass], Mapping[str, object]] | None = None
    at: int | None = None
    risk: Risk = Risk.SAFE
    assumes: str = ""
    is_new_pass: bool = False
    """If false, `get_changes` applies only to the user's passes, never to a built-in one."""
    adaptors: tuple[str, ...] = ()
    """The adaptors of the inserted entry, unless they are the default ones."""
    edit_entries: Callable[[Pipeline], Pipeline] | None = None

    def edit_pipeline(self, pipeline: Pipeline) -> Pipeline:
        scope = pipeline.passes if self.get_changes else pipeline.declared
        if not self.is_new_pass and self.key not in scope:
            raise InputError(f"{self.key!r} is not one of the pipeline's own passes")
        edited = pipeline.update_pass(self.key, self.get_changes) if self.get_changes else pipeline
        if self.at is not None:
            fields = {"adaptors": self.adaptors} if self.adaptors else {}
            edited = edited.add(self.key, at=self.at, **fields)
        return self.edit_entries(edited) if self.edit_entries else edited

    def with_risk(self, risk: Risk, assumes: str) -> Edit:
        return self._replace(risk=risk, assumes=assumes)

    def __repr__(self) -> str:
        assumption = [f"This is correct only if {self.assumes}."] if self.assumes else []
        return "\n    ".join([self.summary, *self.code, *assumption])


def exclude_keys(keys: Iterable[str], excluded: Sequence[str]) -> tuple[str, ...]:
    return tuple(key for key in keys if key not in excluded)


def format_names(pipeline: Pipeline, *keys: str) -> str:
    return join_names(pipeline.declared[key] for key in keys)


def format_diff(pipeline: Pipeline, sign: str, field: str, *keys: str) -> tuple[str, ...]:
    return tuple(f"{sign} {format_statement(pipeline, field, key)}" for key in keys)


def set_fields(decl: Pass, summary: str, **fields: object) -> Edit:
    """Return an edit that has no C++ diff."""
    return Edit(summary, (), decl.key, lambda _: fields)


def append_keys(pipeline: Pipeline, decl: Pass, summary: str, field: str, *keys: str) -> Edit:
    code = format_diff(pipeline, "+", field, *keys)
    return Edit(summary, code, decl.key, lambda old: {field: (*getattr(old, field), *keys)})


def _make_unique_key(pipeline: Pipeline, key: str) -> str:
    return _make_unique_key(pipeline, f"{key}_") if key in pipeline else key


# Requirements and uses.


def move_requirement(pipeline: Pipeline, decl: Pass, key: str, last: bool) -> Edit | None:
    """Make `key` the `last` requirement of `decl`, or else the first."""
    if key not in decl.required or key == decl.required[-1 if last else 0]:
        return None

    def get_changes(old: Pass) -> dict[str, object]:
        return {"requires": tuple(sorted(old.required, key=lambda k: (k == key) == last))}

    position = "last" if last else "first"
    statement = format_statement(
        pipeline, "transitive" if key in decl.transitive else "requires", key
    )
    code = f"- {statement}", f"+ {statement} // now the {position} requirement"
    summary = f"Require {format_names(pipeline, key)} {position} in {quote_name(decl)}."
    return Edit(summary, code, decl.key, get_changes)


def add_requirement(pipeline: Pipeline, decl: Pass, key: str, first: bool = False) -> Edit | None:
    if key in decl.required or key == decl.key:
        return None

    def get_changes(old: Pass) -> dict[str, object]:
        return {"requires": (key, *old.required) if first else (*old.required, key)}

    summary = f"Require {format_names(pipeline, key)}{' first' * first} in {quote_name(decl)}."
    return Edit(summary, format_diff(pipeline, "+", "requires", key), decl.key, get_changes)


def add_use(pipeline: Pipeline, decl: Pass, key: str) -> Edit | None:
    if key in decl.uses + decl.required:
        return None
    summary = f"Declare that {quote_name(decl)} uses {format_names(pipeline, key)} if available."
    return append_keys(pipeline, decl, summary, "uses", key)


def add_transitive(pipeline: Pipeline, decl: Pass, key: str) -> Edit | None:
    if key in decl.transitive or key == decl.key:
        return None
    name, required = quote_name(decl), format_names(pipeline, key)
    if not pipeline.is_legacy:
        return append_keys(pipeline, decl, f"Invalidate {name} with {required}.", "transitive", key)
    summary = f"Require {required} transitively in {name}."
    edit = append_keys(pipeline, decl, summary, "transitive", key)
    removed = format_diff(pipeline, "-", "requires", key) if key in decl.required else ()
    return edit._replace(code=removed + edit.code)


def remove_transitive(pipeline: Pipeline, decl: Pass, key: str) -> Edit | None:
    """Make the transitive requirement `key` an ordinary one."""
    if key not in decl.transitive or key in decl.points_into:
        return None
    name, required = quote_name(decl), format_names(pipeline, key)
    return Edit(
        f"Require {required} non-transitively in {name}.",
        format_diff(pipeline, "-", "transitive", key) + format_diff(pipeline, "+", "requires", key),
        decl.key,
        lambda old: {"requires": old.required, "transitive": exclude_keys(old.transitive, [key])},
    ).with_risk(Risk.REWRITE, f"{name} keeps no pointer into {required} once it has run")


def extend_lifetime(pipeline: Pipeline, user: Pass, key: str, kinds: list[str]) -> Iterator[Edit]:
    """Keep the outer result `key` alive for `user`, with an empty analysis of each of `kinds`."""
    for kind in kinds:
        yield (edit := _declare_empty_analysis(pipeline, key, kind))
        pipeline, key = edit.edit_pipeline(pipeline), edit.key
    yield from filter(None, [add_requirement(pipeline, user, key)])


def _declare_empty_analysis(pipeline: Pipeline, required: str, kind: str) -> Edit:
    key, name = _make_unique_key(pipeline, f"retain-{required}"), format_names(pipeline, required)
    summary = f"Write an empty {kind} analysis '{key}' that requires {name} transitively."
    code = format_diff(pipeline, "+", "transitive", required)
    code += (f"+ {format_statement(pipeline, 'preserves_all')}",)
    fields = {"kind": kind, "analysis": True, "transitive": (required,)}
    return Edit(summary, code, key, lambda _: fields, is_new_pass=True)


def track_changes(decl: Pass) -> Edit:
    summary = f"Pass &Changed to getAnalysis in {quote_name(decl)}, and return it from runOnModule."
    code = "- getAnalysis<A>(F);", "+ getAnalysis<A>(F, &Changed);"
    return set_fields(decl, summary, tracks_changes=True)._replace(code=code)


# Registration.


def register_pass(decl: Pass) -> Edit | None:
    summary = f"Register {quote_name(decl)}, so that LLVM can create it."
    return None if decl.registered else set_fields(decl, summary, argument=decl.key)


def make_default(decl: Pass) -> Edit:
    edit = set_fields(decl, f"Make {quote_name(decl)} the default of its group.", default=True)
    assumes = f"{quote_name(decl)} suits every pipeline that adds no implementation"
    return edit.with_risk(Risk.CLAIM, assumes)


def change_kind(decl: Pass, kind: str) -> Edit | None:
    if kind in (decl.kind, "group", "immutable") or decl.kind == "group":
        return None
    edit = set_fields(decl, f"Make {quote_name(decl)} a {kind} pass.", kind=kind, adaptors=())
    return edit.with_risk(Risk.REWRITE, f"{quote_name(decl)} can be rewritten as a {kind} pass")


# Entries.


def _describe_position(pipeline: Pipeline, at: int) -> str:
    if at == len(pipeline.entries):
        return "at the end"
    decl = pipeline.added[at]
    is_ambiguous = sum(entry.key == decl.key for entry in pipeline.entries) > 1
    return f"before {quote_name(decl)}" + f" (pass {at + 1} of the pipeline)" * is_ambiguous


def add_pass(pipeline: Pipeline, decl: Pass, at: int) -> Edit | None:
    if decl.kind == "group":
        return None
    summary = f"Add {quote_name(decl)} {_describe_position(pipeline, at)}."
    return Edit(summary, (f"+ {format_add(pipeline, decl)}",), decl.key, at=at)


def add_empty_pass(pipeline: Pipeline, key: str, at: int, purpose: str, **usage: object) -> Edit:
    """Add a no-op module pass, for the effect that it and its `usage` have on the schedule."""
    fields = {"kind": "module", "changes": False, "optional": False, **usage}
    if pipeline.declared.get(key) != Pass(key, **fields):
        key = _make_unique_key(pipeline, key)
    summary = f"Add an empty module pass '{key}' {_describe_position(pipeline, at)}, {purpose}."
    code = (f"+ {format_add(pipeline, Pass(key))}",)
    return Edit(summary, code, key, lambda _: fields, at, is_new_pass=True)
