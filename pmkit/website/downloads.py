"""Downloads the archives that pins.json lists into the cache, and verifies their digests."""

__lazy_modules__ = ["jupyterlab.commands"]

import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.request import urlopen

from jupyterlab.commands import YARN_DEFAULT_REGISTRY

from pmkit.errors import InputError
from pmkit.llvm.toolchain import get_cache_directory

PINS_PATH = Path(__file__).with_name("pins.json")
TIMEOUT_SECONDS = 60
PYTHON_VERSION = "3.14"
"""Pyodide's."""


class Pin(NamedTuple):
    name: str
    version: str
    file_name: str
    sha256: str

    @property
    def path(self) -> Path:
        return get_cache_directory() / "site" / self.file_name

    def matches_file(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


type Pins = dict[str, dict[str, Pin]]
"""By group and package name. The group "npm" has tarballs, and the others have wheels."""


def read_pins() -> Pins:
    groups = json.loads(PINS_PATH.read_bytes())
    return {
        group: {name: Pin(name, **fields) for name, fields in entries.items()}
        for group, entries in groups.items()
    }


def download_pins(pins: Pins) -> None:
    """Ensure that the `path` of every pin exists and has the pinned digest."""
    all_pins = {pin for group in pins.values() for pin in group.values()}
    if not (missing := sorted(pin for pin in all_pins if not pin.matches_file(pin.path))):
        return
    cache_directory = missing[0].path.parent
    try:
        cache_directory.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache_directory) as temporary:
            for pin in missing:
                if pin.file_name.endswith(".tgz"):
                    data = fetch_from_npm(format_tarball_path(pin.name, pin.version))
                    Path(temporary, pin.file_name).write_bytes(data)
                    _move_to_cache(pin, temporary)
            if wheels := [pin for pin in missing if pin.file_name.endswith(".whl")]:
                download_wheels((f"{pin.name}=={pin.version}" for pin in wheels), Path(temporary))
            for pin in wheels:
                _move_to_cache(pin, temporary)
    except ConnectionError as error:
        names = ", ".join(pin.file_name for pin in missing if not pin.matches_file(pin.path))
        raise InputError(
            f"cannot download the site's runtime: {error}\nConnect to the network, or copy these "
            f"files into {cache_directory} from a machine that has built the site: {names}"
        ) from None
    except OSError as error:
        message = f"cannot write the cache: {error.strerror}; set XDG_CACHE_HOME to move it"
        raise InputError(message, location=str(cache_directory)) from None


def _move_to_cache(pin: Pin, directory: str) -> None:
    if not pin.matches_file(path := Path(directory, pin.file_name)):
        raise InputError(
            f"the download of {pin.file_name} does not have the pinned SHA-256 digest "
            f"{pin.sha256}, and was discarded: check the registry or proxy that served it"
        )
    path.replace(pin.path)


def get_npm_registry() -> str:
    """Return npm's `registry` setting from the environment or a .npmrc file, or JupyterLab's."""
    environment = {name.lower(): value for name, value in os.environ.items()}
    values = [environment.get("npm_config_registry")]
    for path in Path(".npmrc"), Path(environment.get("npm_config_userconfig", "~/.npmrc")):
        if (path := path.expanduser()).is_file():
            text = os.path.expandvars(path.read_text("utf-8-sig", "replace"))
            values += re.findall(r"""(?m)^\s*registry\s*=\s*["']?([^\s"']+)""", text)[-1:]
    return str(next(filter(None, values), None) or YARN_DEFAULT_REGISTRY).rstrip("/")


def format_tarball_path(name: str, version: str) -> str:
    return f"{name}/-/{name.rpartition('/')[2]}-{version}.tgz"


def fetch_from_npm(path: str) -> bytes:
    try:
        with urlopen(f"{get_npm_registry()}/{path}", timeout=TIMEOUT_SECONDS) as response:
            return bytes(response.read())
    except (OSError, HTTPException, ValueError) as error:
        raise ConnectionError(
            f"the request for {path} to the npm registry failed: {error}"
        ) from None


def download_wheels(requirements: Iterable[str], directory: Path) -> None:
    """Download pure wheels with pip, which applies the user's index, proxy and certificates."""
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--no-deps"]
    command += ["--only-binary=:all:", "--platform=any", f"--python-version={PYTHON_VERSION}"]
    command += ["--disable-pip-version-check", f"--dest={directory}", *requirements]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise ConnectionError(f"pip failed: {result.stderr.strip().rpartition('\n')[2]}")
