"""The program that passes run on, reduced to the IR units that a pass manager iterates over."""

__lazy_modules__ = ["pmkit.model.cfg", "pmkit.model.cfg_text", "pmkit.model.graphs"]

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple

from pmkit.errors import MAX_NESTING, InputError, make_limit_error, make_name_error
from pmkit.model.cfg import Cfg
from pmkit.model.cfg_text import parse_cfg
from pmkit.model.graphs import find_natural_loops
from pmkit.model.passes import MACHINE
from pmkit.model.validated import Validated
from pmkit.model.validators import (
    make_type_error,
    validate_at,
    validate_list,
    validate_name,
    validate_table,
    validate_text,
)


class Unit(NamedTuple):
    """An IR unit. `function` is the name of the function that contains it, if any."""

    kind: str
    name: str
    function: str = ""

    @property
    def printed_name(self) -> str:
        """Its name in LLVM. A loop whose header has only a number, such as %5, has none."""
        return "" if self.kind == "loop" and self.name.startswith("%") else self.name

    def __str__(self) -> str:
        kind = self.kind.replace("-", " ")
        return "the module" if kind == "module" else f"{kind} {self.name}"


MODULE = Unit("module", "module")
PLAN = Unit("plan", "")
"""The unit of the events that occur during scheduling."""

DELETED = "<deleted>"
"""The legacy manager's name for a deleted loop."""

INDIRECT = "*"
"""The callee of an indirect call."""


class Nest(NamedTuple):
    """A loop or a region, and those directly inside it."""

    name: str
    inner: tuple[Nest, ...] = ()

    def iter_postorder(self) -> Iterator[Nest]:
        for nest in self.inner:
            yield from nest.iter_postorder()
        yield self

    def reverse_children(self) -> Nest:
        return Nest(self.name, tuple(nest.reverse_children() for nest in reversed(self.inner)))

    @property
    def shape(self) -> object:
        return tuple(nest.shape for nest in self.inner)

    def to_data(self, field: str) -> object:
        """Return the nest in the form of a pipeline file."""
        inner = [nest.to_data(field) for nest in self.inner]
        return {"name": self.name, field: inner} if inner else self.name


def _validate_nests(field: str, value: object, depth: int = 0) -> tuple[Nest, ...]:
    def validate_nest(item: object) -> Nest:
        if isinstance(item, Nest):
            return item
        if isinstance(item, str):
            return Nest(validate_text(item))
        if depth == MAX_NESTING:
            raise make_limit_error(f"{field} are nested too deeply", MAX_NESTING)
        table = validate_table(item)
        for name in table.keys() - {"name", field}:
            raise make_name_error("field", name, ["name", field])
        validate_inner = partial(_validate_nests, field, depth=depth + 1)
        inner = validate_at(validate_inner, table.get(field, ()), field)
        return Nest(validate_at(validate_text, table.get("name"), "name"), inner)

    items = enumerate(validate_list(value, field))
    return tuple(validate_at(validate_nest, item, index) for index, item in items)


def build_loop_nests(loops: Mapping[str, Collection[str]]) -> tuple[Nest, ...]:
    """`loops` maps each header to its blocks. Sibling loops keep the order of `loops`."""
    ancestors: dict[str, tuple[str, ...]] = {}  # The enclosing headers of a block, outermost first.
    children: dict[str, list[str]] = {header: [] for header in ["", *loops]}
    for header in sorted(loops, key=lambda header: -len(loops[header])):
        path = (*ancestors.get(header, ("",)), header)
        if len(path) > MAX_NESTING + 1:
            raise make_limit_error("loops are nested too deeply", MAX_NESTING)
        ancestors.update(dict.fromkeys(loops[header], path))
    for header in loops:
        children[ancestors[header][-2]].append(header)

    def build_nest(header: str) -> Nest:
        return Nest(header, tuple(map(build_nest, children[header])))

    return build_nest("").inner


def derive_fields(cfg: Cfg) -> dict[str, Any]:
    """Return the fields of a `Function` that its code determines."""
    loops = find_natural_loops(cfg.graph, cfg.entry)
    return {"loops": build_loop_nests(loops), "calls": cfg.callees}


def _validate_calls(value: object) -> tuple[str, ...]:
    """Drop duplicate callees, but keep every indirect call: each can become direct separately."""
    names = enumerate(map(validate_name, validate_list(value)))
    return tuple({index if name == INDIRECT else name: name for index, name in names}.values())


def validate_code(value: object) -> str:
    if not isinstance(value, str) or any("\ud800" <= c <= "\udfff" for c in value):
        raise make_type_error("text", value)
    return value


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Function(Validated, positional_fields=("name",)):
    """docs/file-format.md describes each field."""

    name: str
    loops: Annotated[tuple[Nest, ...], partial(_validate_nests, "loops")] = ()
    regions: Annotated[tuple[Nest, ...], partial(_validate_nests, "regions")] = ()
    calls: Annotated[tuple[str, ...], _validate_calls] = ()
    references: tuple[str, ...] = ()
    callbacks: tuple[str, ...] = ()
    declaration: bool = False
    optnone: bool = False
    available_externally: bool = False
    internal: bool = False
    address_taken: bool = False
    escapes: bool = False
    escape_order: int = 0
    library: bool = False
    nocallback: bool = False
    needs_loop_simplify: bool = False
    needs_lcssa: bool = False
    simplified_loops: Annotated[tuple[Nest, ...], partial(_validate_nests, "loops")] = ()
    code: Annotated[str, validate_code] = ""

    def __init__(self, name: str, /, **fields: object) -> None:
        self._set_fields(fields, name=validate_name(name))
        if self.code:
            for field in sorted(self.non_default_fields.keys() & {"loops", "calls", "declaration"}):
                raise InputError("this follows from the function's code: leave it out", (field,))
            vars(self).update(validate_at(lambda f: derive_fields(f.parse_code()), self, "code"))

    def parse_code(self) -> Cfg:
        return parse_cfg(self.code, self.name)

    @cached_property
    def unit(self) -> Unit:
        return Unit("function", self.name, self.name)

    @cached_property
    def machine_unit(self) -> Unit:
        return Unit(MACHINE, self.name, self.name)

    @cached_property
    def direct_calls(self) -> tuple[str, ...]:
        """To the lazy call graph, a callback is only a reference."""
        return tuple(callee for callee in self.calls if callee not in self.callbacks)

    @cached_property
    def loop_order(self) -> tuple[Unit, ...]:
        """The order of LPPassManager: the last nest first, each in postorder."""
        return self._list_units("loop", reversed(self.loops))

    @cached_property
    def loops_in_postorder(self) -> tuple[Unit, ...]:
        """The order of FunctionToLoopPassAdaptor: the first nest first, each in postorder."""
        return self._list_units("loop", self.loops)

    @cached_property
    def region_order(self) -> tuple[Unit, ...]:
        """The order of RGPassManager. By default, each loop is a region in the top-level one."""

        def make_region(loop: Nest) -> Nest:
            return Nest(f"{loop.name} => {loop.name}.exit", tuple(map(make_region, loop.inner)))

        top_level = Nest("entry => <Function Return>", tuple(map(make_region, self.loops)))
        regions = self.regions or [top_level]
        return self._list_units("region", (nest.reverse_children() for nest in regions))

    def _list_units(self, kind: str, nests: Iterable[Nest]) -> tuple[Unit, ...]:
        return tuple(Unit(kind, n.name, self.name) for nest in nests for n in nest.iter_postorder())

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        return (self.unit, *self.loop_order, *self.region_order, self.machine_unit)

    @cached_property
    def shape(self) -> object:
        """Everything about its body that affects a pass manager, except for the names."""
        nests = Nest("", self.loops).shape, Nest("", self.regions).shape
        loop_form = self.needs_loop_simplify, self.needs_lcssa
        return self.optnone, self.available_externally, INDIRECT in self.calls, *loop_form, *nests

    def remove_loop(self, name: str) -> Function:
        def prune_nests(nests: tuple[Nest, ...]) -> tuple[Nest, ...]:
            return tuple(Nest(n.name, prune_nests(n.inner)) for n in nests if n.name != name)

        return self.replace(loops=prune_nests(self.loops))

    def remove_indirect_call(self) -> Function:
        index = self.calls.index(INDIRECT)
        return self.replace(calls=self.calls[:index] + self.calls[index + 1 :])

    def remove_references(self, names: Collection[str]) -> Function:
        changes = {
            f: [n for n in getattr(self, f) if n not in names] for f in ("calls", "references")
        }
        return self.replace(**changes)

    def to_data(self) -> Mapping[str, object]:
        """Return the non-default fields in the form of a pipeline file."""
        data = dict(self.non_default_fields)
        for field in data.keys() & {"loops", "regions", "simplified_loops"}:
            data[field] = [nest.to_data(field.removeprefix("simplified_")) for nest in data[field]]
        return data
