"""Lets the browser call a widget's methods. static/requests.js is the client."""

from collections.abc import Callable
from typing import Any

from pmkit.errors import InputError


def serve_requests(widget: Any, **methods: Callable[..., object]) -> None:
    def handle_request(_widget: object, request: dict[str, Any], _buffers: object) -> None:
        reply = {"id": request["id"], "error": "pmkit failed: the kernel's log has the traceback"}
        try:
            reply = {"id": request["id"], "answer": methods[request["ask"]](*request["args"])}
        except InputError as error:
            reply["error"] = str(error)
        finally:
            widget.send(reply)

    widget.on_msg(handle_request)
