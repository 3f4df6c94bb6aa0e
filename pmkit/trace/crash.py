"""What LLVM printed when it crashed."""

from typing import NamedTuple


class Crash(NamedTuple):
    """A string is empty if the output does not give it."""

    signature: str
    """The key of the message in bundled/crashes.toml."""
    message: str
    line_number: int
    passes: tuple[str, ...] = ()
    """The pass that the output names, or several if it identifies only their adaptor."""
    origin: str = ""
    """Where it names `passes`: "message", "stack dump", "backtrace", "log", "recording" or
    "command"."""
    unit: str = ""
    analysis: str = ""
    manager_kind: str = ""
    """The kind of unit of the analysis manager that was queried."""
    is_legacy: bool | None = None
    command: str = ""
    frame: str = ""
    """The function that crashed, if there is no message and `signature` is inferred from it."""
