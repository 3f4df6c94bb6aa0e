"""Collects the licenses of what the site redistributes."""

import re
import tarfile
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

from pmkit.website.downloads import Pin, Pins

# The tarballs of Pyodide and Viz.js have no license file. NAME.txt has their notices and licenses.
NOTICE_DIRECTORY = Path(__file__).parent / "static" / "licenses"

HEADER = """\
This site redistributes the following software. The licenses of the JavaScript packages inside
JupyterLite and its extensions are in the third-party-licenses.json files under lab/.
"""

_LICENSE_NAME = re.compile(r"(?i)(licen[cs]e|copying|notice)(?!.*\.(pyi?|js|json)$)")


def format_licenses(pins: Pins) -> str:
    sections = {}
    for name in "llvm-pmkit", "jupyterlite-core":
        installed = distribution(name)
        sections[f"{name} {installed.version}"] = _read_wheel_license(installed)
    for pin in sorted({pin for group in pins.values() for pin in group.values()}):
        if pin.name in pins["npm"]:
            text = _read_tarball_license(pin)
        else:
            [wheel] = distributions(path=[str(pin.path)])
            text = _read_wheel_license(wheel)
        sections[f"{pin.name} {pin.version}"] = text
    rule = "=" * 100
    return HEADER + "".join(
        f"\n{rule}\n{title}\n{rule}\n\n{it}\n" for title, it in sections.items()
    )


def _read_wheel_license(wheel: Distribution) -> str:
    paths = (path for path in wheel.files or () if _LICENSE_NAME.match(path.name))
    return "\n".join(dict.fromkeys(path.read_text() for path in paths))


def _read_tarball_license(pin: Pin) -> str:
    if (path := NOTICE_DIRECTORY / f"{Path(pin.name).name}.txt").exists():
        return path.read_text(encoding="utf-8")
    with tarfile.open(pin.path) as archive:
        stream = archive.extractfile("package/LICENSE")
        return stream.read().decode() if stream else ""
