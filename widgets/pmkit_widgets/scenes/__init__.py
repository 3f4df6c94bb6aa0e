"""View models: what the browser shows, as JSON data. Nothing here depends on widgets.

The browser holds no pass-manager rule. It draws a scene, and selects the step to show.
"""

from typing import Any

type Data = dict[str, Any]
