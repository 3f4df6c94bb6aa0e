"""Writes the site's lab/: JupyterLite with the course, on the Pyodide runtime in runtime/."""

import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from pmkit import course, files
from pmkit.errors import InputError
from pmkit.website.downloads import read_pins
from pmkit.website.output import hash_files
from pmkit.website.runtime import STATIC_DIRECTORY

INDEX_NAME = "index.ipynb"

KERNEL_SPEC = {"name": "python", "display_name": "Python (Pyodide)", "language": "python"}

KERNEL_SETTINGS = {
    "pyodideUrl": "./../runtime/loader.js",  # JupyterLite resolves only a URL that starts with ./
    "disablePyPIFallback": True,
    "loadPyodideOptions": {
        "convertNullToNone": True,
        # loader.js installs these. The kernel would otherwise download them.
        "packages": [
            "comm",
            "ipykernel",
            "ipython",
            "jedi",
            "micropip",
            "piplite",
            "pyodide-kernel",
        ],
    },
}

SETTINGS_OVERRIDES = {
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},  # lab-extension.js does it.
    "@jupyterlab/mainmenu-extension:plugin": {
        "menus": [{"id": "jp-mainmenu-file", "items": [{"command": "pmkit:download", "rank": 6}]}]
    },
}


def write_lab(root: Path, lessons: Mapping[str, Path]) -> None:
    """`lessons` is the result of `collect_lessons`. `root` must already have its runtime/."""
    directory = root / "lab"
    with TemporaryDirectory() as temporary:
        versions = _write_contents(Path(temporary, "files"), lessons)
        _build_jupyterlite(Path(temporary), directory.resolve())
    _extend_widget_timeout(directory)
    _mark_files_binary(directory)
    (directory / "extensions/pmkit").mkdir()
    shutil.copy(STATIC_DIRECTORY / "lab-extension.js", directory / "extensions/pmkit")
    shutil.copy(STATIC_DIRECTORY / "lab.html", directory / "index.html")
    config = json.loads((path := directory / "jupyter-lite.json").read_bytes())
    data = config["jupyter-config-data"]
    data["federated_extensions"] += [
        {"name": "pmkit", "load": "lab-extension.js", "extension": "."}
    ]
    data["litePluginSettings"] = {"@jupyterlite/pyodide-kernel-extension:kernel": KERNEL_SETTINGS}
    data["settingsOverrides"] = SETTINGS_OVERRIDES
    data["exposeAppInBrowser"] = True
    data["pmkitLessonVersions"] = versions
    files.write_text(path, json.dumps(config, indent=2))
    _write_service_worker(root)


def _write_contents(directory: Path, lessons: Mapping[str, Path]) -> dict[str, str]:
    """Return the version of each notebook. A lesson replaces the course's file of that name."""
    sources = {path.name: path for path in course.list_notebooks()}
    directory.mkdir()
    if names := [name for name in lessons if name.endswith(".ipynb") and name not in sources]:
        index = _add_lesson_links(json.loads(sources[INDEX_NAME].read_bytes()), names)
        sources[INDEX_NAME] = directory.parent / INDEX_NAME
        files.write_text(sources[INDEX_NAME], json.dumps(index))
    versions = {}
    for name, source in {**sources, **lessons}.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".ipynb"):
            notebook = course.make_student_copy(source)
            notebook["metadata"]["kernelspec"] = KERNEL_SPEC
            versions[name] = notebook["metadata"][course.VERSION_KEY]
            files.write_text(directory / name, json.dumps(notebook, indent=1))
        else:
            shutil.copyfile(source, directory / name)
    return versions


def _add_lesson_links(index: dict[str, Any], names: list[str]) -> dict[str, Any]:
    links = "".join(f"\n- [`{name}`]({quote(name)})" for name in names)
    cell = {"cell_type": "markdown", "id": "site-lessons", "metadata": {}}
    index["cells"].insert(1, {**cell, "source": f"## This site's lessons\n{links}"})
    return index


def _build_jupyterlite(source_directory: Path, output_directory: Path) -> None:
    command = [
        sys.executable,
        "-m",
        "jupyterlite_core",
        "build",
        f"--output-dir={output_directory}",
    ]
    command += ["--apps=lab", "--ignore-sys-prefix", "--no-libarchive", "--no-sourcemaps"]
    command += ["--no-unused-shared-packages", "--LiteBuildConfig.ignore_contents=^$"]
    for pin in read_pins()["extensions"].values():
        command.append(f"--LiteBuildConfig.federated_extensions={pin.path.resolve()}")
    result = subprocess.run(
        command, cwd=source_directory, capture_output=True, text=True, errors="replace"
    )
    if result.returncode:
        raise InputError(f"JupyterLite's build failed:\n{result.stderr[-2000:]}")


def _extend_widget_timeout(directory: Path) -> None:
    """anywidget fails a widget that takes 2 s to load, as it can on a busy machine."""
    for path in (directory / "extensions/anywidget").rglob("*.js"):
        path.write_bytes(path.read_bytes().replace(b".timeout(2000)", b".timeout(600000)"))


def _mark_files_binary(directory: Path) -> None:
    """JupyterLite decodes a file with a text MIME type as UTF-8, which corrupts log.txt.gz."""
    for path in (directory / "api/contents").rglob("all.json"):
        listing = json.loads(path.read_bytes())
        for entry in listing["content"]:
            if entry["type"] == "file":
                entry["mimetype"] = "application/octet-stream"
        files.write_text(path, json.dumps(listing))


def _write_service_worker(root: Path) -> None:
    """Prepend offline support to JupyterLite's own service worker."""
    path = root / "lab/service-worker.js"
    digests = {(f"../runtime/{name}", digest) for name, digest in hash_files(root / "runtime")}
    digests |= hash_files(root / "lab")
    build = {
        "id": hashlib.sha256(repr(sorted(digests)).encode()).hexdigest()[:16],
        "urls": sorted(quote(name, safe="/@") for name, _ in digests),
    }
    offline_support = (STATIC_DIRECTORY / "lab-service-worker.js").read_text(encoding="utf-8")
    original = path.read_text(encoding="utf-8")
    # The block keeps the top-level names of the two scripts apart.
    script = (
        f'"use strict";\nself.BUILD = {json.dumps(build)};\n{{\n{offline_support}}}\n{original}'
    )
    files.write_text(path, script)
