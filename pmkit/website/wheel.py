"""Writes a wheel of the installed pmkit, which the front page offers for work that needs LLVM."""

from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pmkit import course
from pmkit.website.runtime import read_package

METADATA_FILES = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")


def write_wheel(directory: Path) -> str:
    """Return the wheel's file name."""
    installed = distribution("llvm-pmkit")
    stem = f"llvm_pmkit-{installed.version}"
    members = read_package("pmkit") | read_package("pmkit_widgets")
    for path in course.list_notebooks():
        members[f"pmkit/course/notebooks/{path.name}"] = path.read_bytes()
    for name in METADATA_FILES:
        members[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    record_name = f"{stem}.dist-info/RECORD"
    lines = [f"{name},sha256={_encode_digest(it)},{len(it)}" for name, it in members.items()]
    members[record_name] = "\n".join([*lines, f"{record_name},,\n"]).encode()
    with ZipFile(path := directory / f"{stem}-py3-none-any.whl", "w") as archive:
        for name, content in members.items():
            info = ZipInfo(name)
            info.external_attr = 0o100644 << 16
            archive.writestr(info, content, ZIP_DEFLATED)
    return path.name


def _encode_digest(content: bytes) -> str:
    return urlsafe_b64encode(sha256(content).digest()).decode().rstrip("=")
