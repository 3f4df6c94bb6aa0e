"""The IPython kernel that runs the widgets, if there is one."""

from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython


def get_shell() -> Any:
    """Return the shell of a kernel, or None in a script or a terminal."""
    shell = get_ipython()
    return shell if hasattr(shell, "kernel") else None


def get_execute_request() -> dict[str, Any] | None:
    """Return the request that is running a cell, or None while a widget's message is handled."""
    request = shell.kernel.get_parent() if (shell := get_shell()) else {}
    return request if request.get("header", {}).get("msg_type") == "execute_request" else None


def call_after_cell(callback: Callable[[], None]) -> None:
    events = get_shell().events

    def run_once(_result: object) -> None:
        events.unregister("post_run_cell", run_once)
        callback()

    events.register("post_run_cell", run_once)


def is_notebook_code(caller_globals: object) -> bool:
    """Whether a cell is running, and `caller_globals` are its own and not those of a module."""
    return bool(get_execute_request()) and caller_globals is get_shell().user_global_ns
