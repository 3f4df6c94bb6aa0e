"""Writes the front page, and the stepper that it embeds."""

import json
import re
from collections.abc import Iterable, Mapping
from html import escape
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from pmkit import bundled, course, files, sources
from pmkit.website.library import LibraryEntry
from pmkit.website.pages import write_page
from pmkit.website.wheel import write_wheel
from pmkit_widgets.page import render_page

TOUR = "scenarios/tour"
EXAMPLES = {
    "scenarios/preserved-is-not-kept": "Preserved is not kept alive",
    "scenarios/false-preserve": "A pass that breaks a program",
    "scenarios/verify-after-free": "A use after free",
    "llvm22/x86_64/O2": "The x86-64 back end",
    "llvm22/opt/default-O2": "A real log of -O2",
    "recordings/default-O2": "A measured run of -O2",
}
EMBEDDED_STYLE = """
.pmkit-page { margin: 14px 0 0; }
.pmkit-page > header, .pmkit .pm-legend { display: none; }
.pmkit-page .pm-screen { height: calc(100vh - 34px); resize: none; }
.pmkit .pm-panes { grid-template-rows: minmax(0, 2fr) minmax(0, 1fr); }
"""


def write_front_page(root: Path, library: Mapping[str, LibraryEntry], lessons: list[Path]) -> None:
    trace = sources.run(TOUR)
    tour = render_page(trace, TOUR).replace("</style>", EMBEDDED_STYLE + "</style>", 1)
    files.write_text(root / "tour.html", tour)
    descriptions = bundled.names()
    own_cards = "".join(_format_card(name, name, it.description) for name, it in library.items())
    write_page(
        root / "index.html",
        "index.html",
        step=trace.lifetimes("domtree")[0].invalidated,
        examples="".join(
            _format_card(name, it, descriptions[name]) for name, it in EXAMPLES.items()
        ),
        lessons=_format_lessons(it for it in course.list_notebooks() if it.name[0].isdigit()),
        own_pipelines=_format_section("This site's pipelines", "cards", own_cards),
        own_lessons=_format_section("This site's lessons", "lessons", _format_lessons(lessons)),
        wheel=write_wheel(root),
        version=version("llvm-pmkit"),
    )


def _format_section(heading: str, list_class: str, items: str) -> str:
    return items and f'<section><h2>{heading}</h2><ul class="{list_class}">{items}</ul></section>'


def _format_card(name: str, heading: str, description: str) -> str:
    content = f"<strong>{escape(heading)}</strong> {escape(description)}"
    return f'\n<li><a href="playground/index.html#open={quote(name)}">{content}</a></li>'


def _format_lessons(paths: Iterable[Path]) -> str:
    return "".join(
        f'\n<li><a href="lab/index.html?path={quote(it.name)}">{escape(_get_title(it))}</a></li>'
        for it in paths
    )


def _get_title(notebook: Path) -> str:
    cells = json.loads(notebook.read_bytes())["cells"]
    text = "\n".join("".join(it["source"]) for it in cells if it["cell_type"] == "markdown")
    return match[1] if (match := re.search(r"(?m)^# (.+)", text)) else notebook.stem
