"""The declaration of a pass: its registration and its getAnalysisUsage."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pmkit.model.validated import Validated
from pmkit.model.validators import (
    make_choice_validator,
    make_type_error,
    validate_list,
    validate_name,
    validate_names,
)

LEVELS = {"immutable": 1, "module": 1, "cgscc": 2, "function": 3, "loop": 4, "region": 5}
"""LLVM's PassManagerType for each kind of pass. The smaller the unit, the larger the number."""

MACHINE = "machine-function"
"""The legacy manager runs a pass of this kind as a function pass with `machine` set."""

UNIT_LEVELS = LEVELS | {MACHINE: LEVELS["loop"]}
"""Under the new manager, a machine function is a unit inside its function, as a loop is."""

KINDS = (*LEVELS, MACHINE, "group")

REFERENCE_FIELDS = (
    *("requires", "transitive", "preserves", "uses"),
    *("abandons", "peeks", "keeps", "breaks", "points_into", "verify_reads"),
)
"""The fields that list other passes' keys."""

CONDITIONS = ("loops", "changed", "calls", "internal-call", "unmodeled", "loop-mssa")
"""What an item of `conditions` can make a request depend on. The last is for a preserved result."""

_PRESERVES_CFG = {"preserves_cfg": True}
_LIBRARY_FIELDS: dict[str, dict[str, object]] = {
    "domtree": {"analysis": True, "cfg_only": True},
    "postdomtree": {"analysis": True, "cfg_only": True},
    "loops": {"analysis": True, "cfg_only": True, "transitive": ["domtree"]},
    "liveness": {"name": "Live Variable Analysis", "analysis": True},
    "basiccg": {"kind": "module", "analysis": True},
    "split-edges": {"name": "Split critical edges", "uses": ["domtree"], "preserves": ["domtree"]},
    "merge-blocks": {"name": "Merge blocks"},
    "remove-dead-code": {"name": "Remove dead code", "requires": ["liveness"], **_PRESERVES_CFG},
    "remove-redundancy": {"name": "Remove redundancy", "requires": ["domtree"], **_PRESERVES_CFG},
    "hoist": {"name": "Hoist from loops", "requires": ["loops", "liveness"], **_PRESERVES_CFG},
    "thread-jumps": {"name": "Thread jumps", "requires": ["liveness"]},
}


def _validate_changes(value: object) -> bool | tuple[str, ...]:
    if not isinstance(value, bool | list | tuple):
        raise make_type_error("true, false or a list of unit names", value)
    return value if isinstance(value, bool) else validate_names(value)


def _validate_body(value: object) -> object:
    validate_key = make_choice_validator("body", *_LIBRARY_FIELDS)
    return value if callable(value) or value == "" else validate_key(value)


def _validate_adaptors(value: object) -> tuple[str, ...]:
    return tuple(map(validate_name, validate_list(value)))  # A name repeats in loop(loop(...)).


def _validate_conditions(value: object) -> tuple[str, ...]:
    for item in (items := validate_names(value)):
        key, _, condition = item.rpartition(" if ")
        if not key:
            raise make_type_error("text such as 'scalar-evolution if loops'", item)
        make_choice_validator("condition", *CONDITIONS)(condition)
    return items


def _validate_unit_kinds(value: object) -> tuple[str, ...]:
    kinds = "module", "cgscc", "function", "loop", MACHINE
    return tuple(map(make_choice_validator("kind of unit", *kinds), validate_names(value)))


@dataclass(frozen=True, init=False, eq=False, repr=False, kw_only=True)
class Pass(Validated, positional_fields=("key",)):
    """docs/file-format.md describes each field. A pipeline file lists them in this order."""

    key: str
    name: Annotated[str, validate_name]
    registered_name: Annotated[str, validate_name]
    argument: str
    kind: Annotated[str, make_choice_validator("kind", *KINDS)] = "function"
    analysis: bool = False
    cfg_only: bool = False
    implements: str = ""
    default: bool = False
    requires: tuple[str, ...] = ()
    transitive: tuple[str, ...] = ()
    preserves: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    abandons: tuple[str, ...] = ()
    peeks: tuple[str, ...] = ()
    keeps: tuple[str, ...] = ()
    breaks: tuple[str, ...] = ()
    points_into: tuple[str, ...] = ()
    verify_reads: tuple[str, ...] = ()
    preserves_all: bool
    preserves_cfg: bool = False
    changes: Annotated[bool | tuple[str, ...], _validate_changes]
    optional: bool
    machine: bool = False
    releases: bool = True
    tracks_changes: bool = False
    reports_changes: bool = False
    deletes: tuple[str, ...] = ()
    body: Annotated[str | Callable[..., Any], _validate_body] = ""
    stateless: bool = False
    preserves_proxies: bool = False
    preserves_all_on: Annotated[tuple[str, ...], _validate_unit_kinds] = ()
    devirtualizes: bool = False
    frees_machine_function: bool = False
    invalidates_functions: bool = False
    conditions: Annotated[tuple[str, ...], _validate_conditions] = ()
    adaptors: Annotated[tuple[str, ...], _validate_adaptors] = ()
    parameters: str = ""
    unknown_usage: bool = False

    def __init__(self, key: str, /, **fields: object) -> None:
        analysis = fields.get("analysis") is True
        self._set_fields(
            fields,
            key=validate_name(key),
            name=key,
            registered_name=fields.get("name", key),
            argument=key,
            preserves_all=analysis,
            changes=not analysis,
            optional=not analysis,
        )

    @property
    def is_stateless(self) -> bool:
        """The new manager treats an immutable pass as a stateless analysis."""
        return self.stateless or self.kind == "immutable"

    @property
    def has_unreported_change(self) -> bool:
        """A pass that never reports a change can break a result only by an unreported one."""
        is_silent = self.changes is False and not self.deletes and not self.reports_changes
        return bool(self.breaks) and is_silent

    @cached_property
    def required(self) -> tuple[str, ...]:
        """All its requirements in order, including the transitive ones."""
        return tuple(dict.fromkeys(self.requires + self.transitive))

    @cached_property
    def condition_by_key(self) -> dict[str, str]:
        return {item.rpartition(" if ")[0]: item.rpartition(" if ")[2] for item in self.conditions}

    @cached_property
    def changed_units(self) -> frozenset[str]:
        """The names in `changes`, which in the pipeline of a log can be thousands."""
        return frozenset(() if isinstance(self.changes, bool) else self.changes)

    @property
    def registered(self) -> bool:
        return bool(self.argument)

    @property
    def level(self) -> int:
        """Its PassManagerType under the legacy manager."""
        return LEVELS["function" if self.kind == MACHINE else self.kind]


def _declare_cfg_analysis(key: str, name: str, **usage: object) -> Pass:
    return Pass(key, name=name, analysis=True, cfg_only=True, **usage)


BUILTIN = {
    decl.key: decl
    for decl in [
        _declare_cfg_analysis("domtree", "Dominator Tree Construction"),
        _declare_cfg_analysis("loops", "Natural Loop Information", transitive=["domtree"]),
        _declare_cfg_analysis("postdomtree", "Post-Dominator Tree Construction"),
        _declare_cfg_analysis(
            "domfrontier", "Dominance Frontier Construction", requires=["domtree"]
        ),
        _declare_cfg_analysis(
            "regions",
            "Detect single entry single exit regions",
            requires=["domtree", "postdomtree", "domfrontier"],
            transitive=["domtree"],
        ),
        Pass("basiccg", name="CallGraph Construction", kind="module", analysis=True),
    ]
}
"""The analyses that LLVM's legacy managers require, and their own requirements."""

LIBRARY = {key: Pass(key, body=key, **fields) for key, fields in _LIBRARY_FIELDS.items()}
"""The passes that `pmkit.ir` implements. A file names their bodies, so loading it runs no code."""
