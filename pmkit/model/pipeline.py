"""`Pipeline`: its constructor, and the convenience methods that call the layers above."""

__lazy_modules__ = ["pmkit.model.nesting", "pmkit.model.passes_parser"]

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from pmkit import files
from pmkit.display import Drawable
from pmkit.errors import InputError
from pmkit.model.edits import EditablePipeline
from pmkit.model.nesting import get_default_adaptors, join_adaptors
from pmkit.model.passes import Pass
from pmkit.model.passes_parser import parse_passes
from pmkit.model.pipeline_data import BUILTIN_BY_MANAGER, Entry
from pmkit.model.program import Function
from pmkit.model.rules import Rules
from pmkit.model.validation import validate_pipeline
from pmkit.model.validators import validate_at, validate_list, validate_name, validate_table

if TYPE_CHECKING:
    from pmkit.trace.schedule import Schedule
    from pmkit.trace.trace import Trace


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Pipeline(EditablePipeline, Drawable):
    """The passes that a user adds, their declarations, the program, and the rules.

    The arguments are the top-level keys of a pipeline file, and take the same values.
    """

    __replace__ = EditablePipeline.replace

    def __init__(
        self,
        pipeline: str | Iterable[str | Mapping[str, Any] | Entry] = (),
        passes: Mapping[str, Pass | Mapping[str, Any]] | None = None,
        functions: Mapping[str, Function | Mapping[str, Any]] | None = None,
        llvm: int | None = None,
        rules: Rules | Mapping[str, Any] | None = None,
    ) -> None:
        decls = _build_table(Pass, {} if passes is None else passes, "passes")
        program = _build_table(Function, {"f": {}} if functions is None else functions, "functions")
        if not isinstance(rules, Rules):
            fields = validate_at(validate_table, {} if rules is None else rules, "rules")
            defaults = {"manager": "new"} if isinstance(pipeline, str) else {}
            rules = validate_at(lambda table: Rules(**table), {**defaults, **fields}, "rules")
        rules = rules if llvm is None else rules.replace(llvm=llvm)
        if isinstance(pipeline, str):
            pipeline, implicit = parse_passes(pipeline, BUILTIN_BY_MANAGER[rules.manager] | decls)
            decls = implicit | decls
        items = enumerate(validate_at(validate_list, pipeline, "pipeline"))
        entries = tuple(validate_at(_build_entry, item, "pipeline", index) for index, item in items)
        super().__init__(entries, MappingProxyType(decls), MappingProxyType(program), rules)
        validate_pipeline(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A mapping proxy cannot be pickled, so pickle and copy call the constructor."""
        return Pipeline, (self.entries, dict(self.passes), dict(self.functions), None, self.rules)

    def __repr__(self) -> str:
        keys = [entry.key for entry in self.entries]
        keys = keys if len(keys) <= 12 else [*keys[:8], f"... {len(keys) - 8} more"]
        return f"<Pipeline: {', '.join(keys) or 'empty'}>"

    @property
    def describes_cpp(self) -> bool:
        """Whether it was read from C++, and its passes are still those of the file."""
        return False

    @property
    def cpp_names(self) -> Mapping[str, str]:
        """If it was read from C++: the class or ID by which the file refers to each key."""
        return {}

    @property
    def notes(self) -> Sequence[str]:
        """What its reader assumed."""
        return ()

    def select_manager(self, manager: str) -> Pipeline:
        """Return the pipeline to run under `manager`. Only C++ can have a separate one for each."""
        return self if manager == self.rules.manager else self.with_rules(manager=manager)

    def add_llvm_pass(self, text: str, /, *, at: int | None = None) -> Pipeline:
        """Add LLVM's passes from -passes `text`: at the end, or before the entry at index `at`.

        A single pass joins the adaptors of the previous entry, as far as its kind allows.
        """
        items, implicit = parse_passes(text, self.declared)
        index = len(self.entries) if at is None else slice(at, None).indices(len(self.entries))[0]
        entries = [*self.entries[:index], *items, *self.entries[index:]]
        edited = self.replace(pipeline=entries, passes=implicit | dict(self.passes))
        if len(items) != 1 or not self.entries:
            return edited
        decl = edited.added[index]
        adaptors = join_adaptors(decl, self.added[max(index - 1, 0)])
        is_default = adaptors == (decl.adaptors or get_default_adaptors(decl))
        return edited if is_default else edited.edit(index, adaptors=adaptors)

    def run(self, manager: str | None = None) -> Trace:
        """Run it under `manager`, by default its own. A fault ends the trace and raises nothing."""
        from pmkit.sources import run

        return run(self.with_rules(manager=manager) if manager else self)

    def schedule(self) -> Schedule:
        """Return the nested managers, as far as LLVM can schedule them."""
        from pmkit.engines import schedule_pipeline

        return schedule_pipeline(self)

    def with_program(self, path: str | PathLike[str]) -> Pipeline:
        """Take the functions, loops and calls from a file of LLVM IR."""
        from pmkit.ir.llvm_ir import read_functions

        return self.replace(functions=read_functions(path))

    def to_passes(self) -> str:
        """Return the text for `opt -passes=`."""
        from pmkit.formats.passes_text import format_passes

        return format_passes(self)

    def to_toml(self) -> str:
        from pmkit.formats.pipeline_file import to_toml

        return to_toml(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a pipeline file: JSON if `path` ends in .json, else TOML."""
        from pmkit.formats.pipeline_file import format_pipeline

        files.write_text(path, format_pipeline(self, path))


def _build_entry(value: object) -> Entry:
    if isinstance(value, Entry):
        return value
    if isinstance(value, str):
        return Entry(validate_name(value))
    fields = dict(validate_table(value))
    if "pass" not in fields:
        raise InputError("an entry needs `pass`, the key of the pass to add")
    decl = Pass(validate_at(validate_name, fields.pop("pass"), "pass"), **fields)
    return Entry(decl.key, tuple((f, getattr(decl, f)) for f in Pass.VALIDATORS if f in fields))


def _build_table[T: (Pass, Function)](cls: type[T], table: object, field: str) -> dict[str, T]:
    def build_value(key: str, value: object) -> T:
        if isinstance(value, cls):
            is_renamed = key != (value.key if isinstance(value, Pass) else value.name)
            return cls(key, **value.non_default_fields) if is_renamed else value
        return validate_at(lambda fields: cls(key, **validate_table(fields)), value, field, key)

    return {k: build_value(k, v) for k, v in validate_at(validate_table, table, field).items()}
