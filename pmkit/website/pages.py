"""Fills the templates of the site's pages. Each page is one file, with its style and its script."""

from pathlib import Path
from string import Template
from urllib.parse import quote

from pmkit import files
from pmkit_widgets.assets import bundle_stylesheet

STATIC_DIRECTORY = Path(__file__).parent / "static"

LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 22 22" aria-hidden="true">'
    '<g stroke-width="5" stroke-linecap="round"><path d="M3 4h16M3 18h5" stroke="#0a84d0"/>'
    '<path d="M9 11h10" stroke="#e69f00"/></g></svg>'
)

# With this policy, the browser itself refuses any request to another host.
SECURITY_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:"

HEAD = f"""<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{SECURITY_POLICY}">
<link rel="icon" href="data:image/svg+xml,{quote(LOGO)}">"""


def read_static(name: str) -> str:
    return (STATIC_DIRECTORY / name).read_text(encoding="utf-8")


def write_page(path: Path, template_name: str, **fields: object) -> None:
    """`fields` are HTML, so the caller escapes any text."""
    head = f"{HEAD}\n<style>\n{bundle_stylesheet()}\n{read_static('site.css')}</style>"
    template = Template(read_static(template_name))
    files.write_text(path, template.substitute(fields, head=head, logo=LOGO))
