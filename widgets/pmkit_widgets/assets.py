"""Concatenates the browser's modules and stylesheets. There is no build step."""

import re
from functools import cache
from pathlib import Path

from pmkit.diagrams.style import STATES

STATIC_DIRECTORY = Path(__file__).parent / "static"
IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+)\.js";\n', re.MULTILINE)


@cache
def bundle_script(*modules: str, directory: Path = STATIC_DIRECTORY) -> str:
    """Return `modules` and their imports as one module, because anywidget loads a single text.

    They then share one scope, so top-level names must be unique across files.
    """
    sources: dict[str, str] = {}

    def add_module(module: str) -> None:
        if module not in sources:
            source = (directory / f"{module}.js").read_text(encoding="utf-8")
            for imported in IMPORT.findall(source):
                add_module(imported)
            sources[module] = IMPORT.sub("", source)

    for module in modules:
        add_module(module)
    return "\n".join(sources.values())


@cache
def bundle_stylesheet() -> str:
    hues = (f'.pmkit [data-tone="{s}"] {{ --hue: {hue}; }}' for s, (_, hue) in STATES.items())
    files = (path.read_text(encoding="utf-8") for path in sorted(STATIC_DIRECTORY.glob("*.css")))
    return "\n".join([*hues, *files])
