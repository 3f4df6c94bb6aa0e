"""The behavior of an LLVM build: its release, its options, and proposed remedies."""

from dataclasses import dataclass
from typing import Annotated

from pmkit.errors import InputError
from pmkit.model.validated import Validated
from pmkit.model.validators import make_choice_validator, validate_count

RELEASES = range(11, 23)

CHOICES = {
    "manager": ("legacy", "new"),
    "executed_flag": ("off", "all", "analyses"),
    "verify_remedy": ("off", "skip", "keep", "hold"),
    "transitive_remedy": ("off", "reject", "drop"),
}
_ONE_OF = {field: make_choice_validator("choice", *choices) for field, choices in CHOICES.items()}


def _validate_release(value: object) -> int:
    if (release := validate_count(value)) not in RELEASES:
        raise InputError(f"pmkit supports LLVM {RELEASES[0]} to {RELEASES[-1]}, not {release}")
    return release


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Rules(Validated):
    """docs/file-format.md describes each field."""

    llvm: Annotated[int, _validate_release] = RELEASES[-1]
    bisect_limit: Annotated[int | None, lambda n: None if n is None else validate_count(n)] = None
    verify: bool = False
    inherit_immutables: bool = False
    manager: Annotated[str, _ONE_OF["manager"]] = "legacy"
    executed_flag: Annotated[str, _ONE_OF["executed_flag"]] = "off"
    verify_remedy: Annotated[str, _ONE_OF["verify_remedy"]] = "off"
    transitive_remedy: Annotated[str, _ONE_OF["transitive_remedy"]] = "off"

    def __init__(self, /, **fields: object) -> None:
        self._set_fields(fields)

    @property
    def has_groups(self) -> bool:
        return self.llvm < 20

    @property
    def invalidates_only_on_change(self) -> bool:
        return self.llvm >= 12
