"""`python -m pmkit.website.update_pins` pins the latest release of everything the site serves."""

import hashlib
import json
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pmkit import files
from pmkit.website import downloads

NPM_PACKAGES = ("pyodide", "@viz-js/viz", "web-tree-sitter", "tree-sitter-cpp")

WHEEL_GROUPS = {
    "pmkit": ("graphviz", "networkx", "pydyf", "tomli-w", "tomlkit", "tqdm", "traitlets"),
    "kernel": ("anywidget", "ipython", "jedi", "micropip"),
}
"""With their dependencies. A kernel loads both groups, so a wheel is only in the first."""

EXTENSIONS = ("anywidget", "jupyterlab-widgets", "jupyterlite-pyodide-kernel")
"""The wheels that contain lab/'s JupyterLab extensions."""

FRONT_END_PACKAGES = {"jupyterlab-widgets", "widgetsnbextension"}
"""Dependencies of ipywidgets that a kernel never imports."""

MARKER_ENVIRONMENT = {
    "os_name": "posix",
    "platform_system": "Emscripten",
    "python_full_version": f"{downloads.PYTHON_VERSION}.0",
    "python_version": downloads.PYTHON_VERSION,
    "sys_platform": "emscripten",
}

type Entry = dict[str, str]


def pin_tarball(name: str) -> Entry:
    version = json.loads(downloads.fetch_from_npm(f"{name}/latest"))["version"]
    path = downloads.format_tarball_path(name, version)
    return _make_entry(version, Path(path).name, downloads.fetch_from_npm(path))


def pin_wheel(requirement: Requirement) -> tuple[Entry, list[Requirement]]:
    """Also return its dependencies under Pyodide: pip would evaluate markers for this machine."""
    with TemporaryDirectory() as directory:
        downloads.download_wheels([f"{requirement.name}{requirement.specifier}"], Path(directory))
        [path] = Path(directory).iterdir()
        [wheel] = distributions(path=[str(path)])
        dependencies = [
            dependency
            for dependency in map(Requirement, wheel.requires or ())
            if not dependency.marker or dependency.marker.evaluate(MARKER_ENVIRONMENT)
        ]
        return _make_entry(wheel.version, path.name, path.read_bytes()), dependencies


def _make_entry(version: str, file_name: str, data: bytes) -> Entry:
    return {"version": version, "file_name": file_name, "sha256": hashlib.sha256(data).hexdigest()}


def update_pins() -> None:
    groups = {"npm": {name: pin_tarball(name) for name in NPM_PACKAGES}}
    versions: dict[str, str] = {}
    for group, names in WHEEL_GROUPS.items():
        groups[group], worklist = {}, [*map(Requirement, names)]
        for requirement in worklist:
            if (name := canonicalize_name(requirement.name)) in FRONT_END_PACKAGES:
                continue
            if name not in versions:
                groups[group][name], dependencies = pin_wheel(requirement)
                versions[name] = groups[group][name]["version"]
                worklist += dependencies
            elif versions[name] not in requirement.specifier:
                raise SystemExit(f"{name} {versions[name]} conflicts with {requirement}")
    groups["extensions"] = {name: pin_wheel(Requirement(name))[0] for name in EXTENSIONS}
    files.write_text(downloads.PINS_PATH, json.dumps(groups, indent=2, sort_keys=True) + "\n")


if __name__ == "__main__":
    update_pins()
