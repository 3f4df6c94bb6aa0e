"""The `pmkit` command. Results go to standard output, and messages to standard error.

The exit status is 0 on success, 1 if the pipeline is faulty, and 2 for invalid input or arguments.
"""

__lazy_modules__ = ["importlib.metadata"]

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from io import TextIOWrapper

from pmkit.cli.parser import COMMANDS, PARSER
from pmkit.errors import InputError, make_name_error


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # A command makes little cyclic garbage, and none matters at exit.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        if sys.stdout is None:
            raise InputError("standard output is closed")
        try:
            return _dispatch_command(sys.argv[1:] if argv is None else argv)
        finally:
            sys.stdout.flush()  # Also after --help, which raises SystemExit.
    except InputError as error:
        message = str(error)
    except BrokenPipeError:
        _discard_unwritten_output()
        return 141
    except OSError as error:
        message = f"{error.filename or 'cannot write the output'}: {error.strerror or error}"
    except KeyboardInterrupt:
        return 130
    with suppress(OSError):
        print(f"pmkit: error: {message}", file=sys.stderr)
    _discard_unwritten_output()
    return 2


def _discard_unwritten_output() -> None:
    """Python flushes both streams at exit, where a failure prints an error and sets the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _dispatch_command(argv: Sequence[str]) -> int:
    if not argv:
        PARSER.print_help(sys.stderr)
        return 2
    if argv[0] == "--version":
        print("pmkit", version("llvm-pmkit"))
        return 0
    if not argv[0].startswith("-") and argv[0] not in COMMANDS:
        raise make_name_error("command", argv[0], COMMANDS)
    arguments = PARSER.parse_args(argv)
    module, _, function = arguments.handler.partition(".")
    return int(getattr(import_module(f"pmkit.cli.{module}"), function)(arguments))
