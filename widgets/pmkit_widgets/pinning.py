"""Keeps a prediction's question the same when a later cell reassigns its source variable.

A student often runs a whole lesson and then goes back to answer `Prediction(trace, ...)`, by which
time `trace` is another run. Cells are ordered by when they first ran.
"""

from dataclasses import dataclass
from typing import Any

from pmkit_widgets.kernel import get_execute_request, get_shell, is_notebook_code


@dataclass
class Pin:
    original: object
    current: object


_cell_indices: dict[str | None, int] = {}
_pins: dict[tuple[str | None, str], Pin] = {}
"""By the id of the prediction's cell and the name of the variable."""
_unwatched_names: set[str] = set()
"""The variables that were assigned before `watch_cells`, by cells whose order is unknown."""


def watch_cells() -> None:
    if shell := get_shell():
        _unwatched_names.update(shell.user_ns)
        shell.events.register("post_run_cell", _update_pins)


def resolve_source(source: Any, caller_globals: dict[str, object]) -> Any:
    """Return the value that the variable of `source` had before later cells reassigned it."""
    if not is_notebook_code(caller_globals) or not (cell_id := _get_cell_id()):
        return source
    names = [name for name, value in caller_globals.items() if value is source and name[0] != "_"]
    for name in sorted({*names} - _unwatched_names):
        pin = _pins.get((cell_id, name))
        if pin is None or pin.current is not source:
            _pins[cell_id, name] = Pin(source, source)
        elif pin.original is not source:
            print(f"A later cell has reassigned `{name}`. This question is about its old value.")
            return pin.original
    return source


def _get_cell_id() -> str | None:
    cell_id: str | None = (get_execute_request() or {}).get("metadata", {}).get("cellId")
    return cell_id


def _update_pins(_result: object) -> None:
    index = _cell_indices.setdefault(_get_cell_id(), len(_cell_indices))
    for (cell_id, name), pin in [*_pins.items()]:
        if (value := get_shell().user_ns.get(name)) is not pin.current:
            pin.current = value
            if index <= _cell_indices[cell_id]:
                del _pins[cell_id, name]
