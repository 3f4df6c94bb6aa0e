"""Writes playground/: the page with the data of its first diagram, and its two workers."""

import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from pmkit import files
from pmkit.website.library import LibraryEntry
from pmkit.website.output import hash_files
from pmkit.website.pages import STATIC_DIRECTORY, read_static, write_page
from pmkit.website.runtime import list_runtime_files
from pmkit_widgets.assets import bundle_script
from pmkit_widgets.links import MAX_LINK_LENGTH
from pmkit_widgets.playground import Session
from pmkit_widgets.scenes import Data


def write_playground(root: Path, library: Mapping[str, LibraryEntry]) -> None:
    """`root` must have the runtime already."""
    directory = root / "playground"
    (directory / "sources").mkdir(parents=True)
    listing = {}
    for name, (content, description) in library.items():
        # A digest needs no escaping in a URL, and no server gives it a Content-Encoding.
        url = f"sources/{sha256(content).hexdigest()[:16]}.bin"
        (directory / url).write_bytes(content)
        listing[name] = {"description": description, "url": url}
    files.write_text(directory / "worker.js", read_static("worker.js"))

    runtime_names = set(list_runtime_files(root / "runtime"))
    digests = dict(hash_files(directory))
    digests |= {
        f"../runtime/{n}": it for n, it in hash_files(root / "runtime") if n in runtime_names
    }
    integrity = {url: _format_integrity(digest) for url, digest in sorted(digests.items())}
    data = _compute_first_view({name: entry.description for name, entry in library.items()})
    paths = sorted(STATIC_DIRECTORY.glob("preludes/*.py"))
    preludes = {path.name: path.read_text(encoding="utf-8") for path in paths}
    data |= {"preludes": preludes, "library": listing}
    data["maxLinkLength"] = MAX_LINK_LENGTH

    page = directory / "index.html"
    write_page(
        page,
        "playground.html",
        data=json.dumps(data).replace("<", "\\u003c"),  # No name can close the element.
        script=bundle_script("playground", directory=STATIC_DIRECTORY),
    )
    build = {"id": sha256(page.read_bytes() + repr(integrity).encode()).hexdigest()}
    files.write_text(page, page.read_text(encoding="utf-8") + f"<!-- Build {build['id']} -->\n")
    prefix = f"self.BUILD = {json.dumps(build | {'integrity': integrity})};\n"
    files.write_text(directory / "service-worker.js", prefix + read_static("service-worker.js"))


def _compute_first_view(descriptions: Mapping[str, str]) -> Data:
    """Return what the page needs to show and step the default pipeline before Python starts."""
    session = Session(print, descriptions, lambda name: b"")
    explorer = session.explorer
    answers: dict[tuple[object, ...], object] = {
        ("workbench", "span", (explorer._revision, i)): explorer._serve_span(explorer._revision, i)
        for i in range(len(explorer._overview.spans))
    }
    answers["dashboard", "call", ("Opener", "list_bundled", ())] = session.opener.list_bundled()
    return {
        "script": session.dashboard._esm,
        "state": session.get_state(),
        "work": session.serialize_work(),
        "answers": {json.dumps(key, separators=(",", ":")): it for key, it in answers.items()},
    }


def _format_integrity(hex_digest: str) -> str:
    return "sha256-" + b64encode(bytes.fromhex(hex_digest)).decode()
