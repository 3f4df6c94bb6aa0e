"""Adapts JupyterLite's kernel to ipykernel's behavior. loader.js imports it as `lab_kernel`."""

import json
from typing import Any

import comm
from js import JSON
from pyodide_kernel.comm import Comm


class JsonComm(Comm):  # type: ignore[misc]
    """Sends `data` as JSON. Pyodide's conversion would make None `undefined`, and drop its key."""

    def publish_msg(
        self, msg_type: str, data: Any = None, *arguments: Any, **keywords: Any
    ) -> None:
        converted = JSON.parse(json.dumps(data or {}, default=list))
        super().publish_msg(msg_type, converted, *arguments, **keywords)


comm.create_comm = JsonComm
