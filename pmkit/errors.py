"""The exception that invalid input raises, and the size limits on input."""

__lazy_modules__ = ["difflib"]

import sys
from collections.abc import Iterable, Sized
from difflib import get_close_matches

type FieldPath = tuple[str | int, ...]

MAX_FILE_BYTES = 32 * 2**20
MAX_LOG_BYTES = 4 * 2**30
MAX_DIGITS = 100
MAX_NESTING = 64
MAX_CHAIN = 200
MAX_SCHEDULED = 50_000
MAX_LAST_USER_UPDATES = 500_000
MAX_SIMULATED_EVENTS = 3_000_000


class InputError(ValueError):
    """The input or the call is invalid. A faulty pipeline is valid input: it produces a trace.

    `path` identifies the invalid field, `token` is the invalid text in it, and `location` is the
    file name and line number, if a reader has determined them.
    """

    def __init__(self, message: str, path: FieldPath = (), token: str = "", location: str = ""):
        super().__init__(message)
        self.message, self.path, self.token, self.location = message, path, token, location

    def __str__(self) -> str:
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path)
        return ": ".join(filter(None, [self.location, field.removeprefix("."), self.message]))

    def with_parent_path(self, *parents: str | int) -> InputError:
        return InputError(self.message, (*parents, *self.path), self.token, self.location)

    def _render_traceback_(self) -> list[str]:
        """IPython shows this instead of a traceback through pmkit's own frames."""
        return [f"InputError: {self}"]


def make_name_error(noun: str, name: str, valid: Iterable[str], path: FieldPath = ()) -> InputError:
    """Report that `name` is not in `valid`, and suggest the closest match."""
    names = {candidate.lower(): candidate for candidate in valid}
    hint = ""
    if matches := get_close_matches(name[:200].lower(), names, n=1, cutoff=0.5):
        hint = f"; did you mean {names[matches[0]]!r}?"
    elif 0 < len(names) <= 30:
        hint = f"; expected one of: {', '.join(names.values())}"
    return InputError(f"unknown {noun} {name!r}{hint}", path, name)


def make_limit_error(message: str, limit: int) -> InputError:
    return InputError(f"{message}: pmkit's limit is {limit:,}")


def make_overwrite_error(path: object, reason: str, advice: str = "use another -o") -> InputError:
    return InputError(f"{reason}; {advice}, or --force to overwrite it", location=str(path))


def check_limit(count: int, limit: int, message: str) -> None:
    if count > limit:
        raise make_limit_error(message, limit)


def check_native_platform(requirement: str, install_step: str) -> None:
    """Raise InputError under Pyodide, which can neither start a program nor load LLVM."""
    if sys.platform == "emscripten":
        raise InputError(
            f"this needs {requirement}, which does not run in a browser: on your own machine, "
            f"{install_step}"
        )


def check_chain_length(chain: Sized, noun: str) -> None:
    """Stop a recursion over `chain` before it reaches Python's recursion limit."""
    check_limit(len(chain), MAX_CHAIN, f"the chain of {noun} is too long")
