import re
from argparse import Namespace
from pathlib import Path

from pmkit import InputError, export, run
from pmkit.cli.output import is_input
from pmkit.cli.source import read_argument
from pmkit.errors import make_overwrite_error


def export_view(arguments: Namespace) -> int:
    steps = None if arguments.steps is None else _parse_range(arguments.steps)
    path = Path(arguments.output)
    if not arguments.force and path.is_file() and is_input(path, arguments):
        raise make_overwrite_error(arguments.output, "it is the command's input")
    trace = run(read_argument(arguments))
    options = {name: getattr(arguments, name) for name in ("step", "analysis", "function", "force")}
    export(trace, arguments.output, arguments.view, steps=steps, **options)
    return int(trace.is_faulty)


def _parse_range(text: str) -> range:
    if not (match := re.fullmatch(r"\s*(\d{1,18})\s*-\s*(\d{1,18})\s*", text)):
        raise InputError(f"--steps takes the first and the last step, as in 20-35, not {text!r}")
    return range(int(match[1]), int(match[2]) + 1)
