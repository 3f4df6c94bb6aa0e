"""Field validators, shared by the Python API and pipeline files. Each returns the valid value."""

import reprlib
from collections.abc import Callable, Mapping
from typing import Any

from pmkit.errors import MAX_DIGITS, InputError, make_limit_error, make_name_error

type Validator = Callable[[Any], Any]


def make_type_error(expected: str, value: object) -> InputError:
    return InputError(f"expected {expected}, got {reprlib.repr(value)}")


def validate_bool(value: object) -> bool:
    if not isinstance(value, bool):
        raise make_type_error("true or false", value)
    return value


def validate_count(value: object) -> int:
    if type(value) is not int or value < 0:
        raise make_type_error("a whole number, 0 or more", value)
    if value >= 10**MAX_DIGITS:  # Python refuses to format an integer of thousands of digits.
        raise make_limit_error("the integer has too many digits", MAX_DIGITS)
    return value


def validate_text(value: object) -> str:
    if not isinstance(value, str):
        raise make_type_error("a string", value)
    # A log has one event per line, and SVG cannot contain control characters.
    if not value.isprintable() and any(c < " " or "\ud800" <= c <= "\udfff" for c in value):
        raise make_type_error("one line of text without control characters", value)
    return value


def validate_name(value: object) -> str:
    if not validate_text(value):
        raise make_type_error("a name", value)
    return str(value)


def validate_list(value: object, item_noun: str = "names") -> tuple[Any, ...]:
    if not isinstance(value, list | tuple):
        example = f", such as [{value!r}]" if isinstance(value, str) else ""
        raise make_type_error(f"a list of {item_noun}{example}", value)
    return tuple(value)


def validate_names(value: object) -> tuple[str, ...]:
    """Duplicates are dropped and order is kept, as in LLVM's AnalysisUsage."""
    return tuple(dict.fromkeys(map(validate_name, validate_list(value))))


def validate_table(value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise make_type_error("a table", value)
    for key in value:
        validate_name(key)
    return value


def make_choice_validator(noun: str, *choices: str) -> Validator:
    def validate_choice(value: object) -> object:
        if validate_text(value) not in choices:
            raise make_name_error(noun, str(value), choices)
        return value

    return validate_choice


def validate_at[T](validator: Callable[[Any], T], value: object, *path: str | int) -> T:
    """Apply `validator` to `value`, and prefix the field path of any error with `path`."""
    try:
        return validator(value)
    except InputError as error:
        raise error.with_parent_path(*path) from None
