"""Skips Pyodide's event loop and package installer, which the playground does not use.

Python imports this before Pyodide's own modules. Those two are over a quarter of its start-up.
"""

import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

PLACEHOLDERS: dict[str, Any] = {
    "asyncio": SimpleNamespace(get_event_loop=None),
    "pyodide.webloop": SimpleNamespace(_initialize_event_loop=lambda: None),
    "pyodide._package_loader": SimpleNamespace(
        SITE_PACKAGES=Path("/lib"), DSO_DIR=Path("/lib"), init_loaded_packages=lambda: None
    ),
}
sys.modules.update(PLACEHOLDERS)
