"""Validated construction for the frozen dataclasses `Pass`, `Function` and `Rules`."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

from pmkit.errors import make_name_error
from pmkit.model import validators

_VALIDATOR_BY_TYPE: dict[object, validators.Validator] = {
    bool: validators.validate_bool,
    int: validators.validate_count,
    str: validators.validate_text,
    tuple[str, ...]: validators.validate_names,
}


class Validated:
    """A field is validated by its type or, if it is `Annotated[T, validator]`, by `validator`."""

    VALIDATORS: ClassVar[dict[str, validators.Validator]]
    _positional_fields: ClassVar[tuple[str, ...]]
    non_default_fields: Mapping[str, Any]

    def __init_subclass__(cls, positional_fields: tuple[str, ...] = ()) -> None:
        cls._positional_fields = positional_fields
        cls.VALIDATORS = {
            name: _VALIDATOR_BY_TYPE.get(annotation) or annotation.__metadata__[0]
            for name, annotation in cls.__annotations__.items()
            if name not in positional_fields
        }
        # The dataclass's own __replace__ would keep defaults that depend on a changed field.
        cls.__replace__ = cls.replace  # type: ignore[attr-defined]

    def _set_fields(self, fields: Mapping[str, object], **defaults: Any) -> None:
        for name in fields.keys() - self.VALIDATORS.keys():
            raise make_name_error("field", name, self.VALIDATORS)
        vars(self).update(defaults)
        values = {
            name: validators.validate_at(validator, fields[name], name)
            for name, validator in self.VALIDATORS.items()
            if name in fields
        }
        values = {name: value for name, value in values.items() if value != getattr(self, name)}
        vars(self).update(values, non_default_fields=values)

    def replace(self, /, **changes: object) -> Self:
        """Return a validated copy with `changes` applied."""
        arguments = [changes.pop(name, getattr(self, name)) for name in self._positional_fields]
        return type(self)(*arguments, **{**self.non_default_fields, **changes})

    def get_changes(self, old: Self) -> dict[str, Any]:
        """Return the fields whose values differ from those of `old`."""
        return {f: getattr(self, f) for f in self.VALIDATORS if getattr(self, f) != getattr(old, f)}

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        # This determines every field, and is much cheaper to hash than all of them.
        arguments = (getattr(self, name) for name in self._positional_fields)
        return type(self), *arguments, *self.non_default_fields.items()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Validated) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        arguments = [repr(getattr(self, name)) for name in self._positional_fields]
        for name, value in self.non_default_fields.items():
            arguments.append(f"{name}={getattr(value, '__name__', repr(value))}")
        return f"{type(self).__name__}({', '.join(arguments)})"
