"""Writes the site's runtime/: Pyodide, Graphviz, tree-sitter and the Python packages."""

import gzip
import json
import re
import shutil
import tarfile
from collections.abc import Iterable
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile
from zlib import crc32

from pmkit.errors import InputError
from pmkit.website.downloads import Pin, Pins, download_pins, read_pins
from pmkit.website.licenses import format_licenses

STATIC_DIRECTORY = Path(__file__).parent / "static"

NPM_FILES = {
    "pyodide": ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip"),
    "@viz-js/viz": ("dist/viz.js",),
    "web-tree-sitter": ("web-tree-sitter.js", "web-tree-sitter.wasm"),
    "tree-sitter-cpp": ("tree-sitter-cpp.wasm",),
}

LAB_ONLY_FILES = {"kernel.pack"}

# Test suites, JupyterLab extensions, and Jedi's stubs for packages that are not installed.
_UNUSED_MEMBER = re.compile(
    r"/tests/|\.data/|/(lab|nb)extension/|^jedi/third_party/(django-stubs|typeshed/stubs)/|/$"
)

type Members = dict[str, bytes]
"""File contents by path relative to site-packages."""


def write_runtime(directory: Path) -> None:
    if missing := [name for name in ("jupyterlite_core", "pip") if not find_spec(name)]:
        step = 'in pmkit\'s checkout, run pip install ".[site]"'
        raise InputError(f"building the site needs {' and '.join(missing)}: {step}")
    download_pins(pins := read_pins())
    directory.mkdir(parents=True)
    for name, paths in NPM_FILES.items():
        with tarfile.open(pins["npm"][name].path) as archive:
            for member in archive:
                if (path := member.name.removeprefix("package/")) in paths:
                    # Some servers have no MIME type for .mjs, and a browser then refuses it.
                    file_name = Path(path).name.replace(".mjs", ".js")
                    archive.extract(member.replace(name=file_name), directory)
                elif path == "pyodide-lock.json" and (stream := archive.extractfile(member)):
                    # An import of a package that this lists would start a download.
                    lock = {**json.load(stream), "packages": {}}
                    (directory / path).write_text(json.dumps(lock))
    shutil.copy(STATIC_DIRECTORY / "loader.js", directory)
    own_members = read_package("pmkit") | read_package("pmkit_widgets")
    own_members = {name: it for name, it in own_members.items() if "/website/static/" not in name}
    _write_pack(directory / "pmkit.pack", own_members | _read_wheels(_list_paths(pins["pmkit"])))
    kernel_wheels: list[Path | BytesIO] = [*_list_paths(pins["kernel"]), *_list_kernel_wheels(pins)]
    adapter = {"lab_kernel.py": (STATIC_DIRECTORY / "lab_kernel.py").read_bytes()}
    _write_pack(directory / "kernel.pack", adapter | _read_wheels(kernel_wheels))
    (directory / "licenses.txt").write_text(format_licenses(pins), encoding="utf-8")


def list_runtime_files(directory: Path) -> list[str]:
    """Return the names in `directory` that loader.js can request outside a JupyterLite kernel."""
    return sorted({path.name for path in directory.iterdir()} - LAB_ONLY_FILES)


def _list_paths(group: dict[str, Pin]) -> list[Path]:
    return [pin.path for pin in group.values()]


def _list_kernel_wheels(pins: Pins) -> list[BytesIO]:
    """Return the wheels of the kernel's Python side, which are inside its extension."""
    with ZipFile(pins["extensions"]["jupyterlite-pyodide-kernel"].path) as archive:
        names = filter(re.compile(r"/pypi/(?!widgetsnb).*\.whl$").search, archive.namelist())
        return [BytesIO(archive.read(name)) for name in names]


def _read_wheels(wheels: Iterable[Path | BytesIO]) -> Members:
    members: Members = {}
    for wheel in wheels:
        with ZipFile(wheel) as archive:
            names = (name for name in archive.namelist() if not _UNUSED_MEMBER.search(name))
            members |= {name: archive.read(name) for name in names}
    return members


def read_package(name: str) -> Members:
    """Return the files of an installed package, without bytecode and notebooks."""
    spec = find_spec(name)
    assert spec and spec.origin
    directory = Path(spec.origin).parent
    return {
        path.relative_to(directory.parent).as_posix(): path.read_bytes()
        for path in sorted(directory.rglob("*"))
        if path.is_file() and path.suffix not in (".pyc", ".ipynb")
    }


def _write_pack(path: Path, members: Members) -> None:
    """A pack is gzip data: a line of JSON with each member's name, size and mtime, then contents.

    loader.js decompresses it while Pyodide starts. A wheel needs a running Python to unpack it.
    The mtime is a checksum, so that cached bytecode is valid until the member changes.
    """
    entries = [(name, len(data), crc32(data) >> 1) for name, data in members.items()]
    index = json.dumps(entries).encode()
    path.write_bytes(gzip.compress(b"".join([index, b"\n", *members.values()]), 6, mtime=0))
