"""Runs llc and opt. `python -m tests.capture.llvm_tools` records structures.txt."""

import hashlib
import subprocess
from pathlib import Path

from pmkit.bundled import CAPTURED
from pmkit.llvm.toolchain import Toolchain

DIGEST_PATH = Path(__file__).with_name("structures.txt")


def run_tool(llvm, triple, level, *options, program=""):
    """Return the standard error of llc, or of opt if `triple` is "opt"."""
    command = ["llc", f"-mtriple={triple}", "-o", "-"]
    if triple == "opt":
        command = ["opt", "-enable-new-pm=0", "-disable-output"]
    command[0] = Path(llvm.query_config("--bindir"), command[0])
    return subprocess.run(
        [*command, f"-O{level}", *options],
        input=program.encode(),
        capture_output=True,
        check=True,
    ).stderr.decode()


def capture_structure(llvm, triple, level, *options):
    text = run_tool(llvm, triple, level, "-debug-pass=Structure", *options)
    # opt first prints its separate function pass manager.
    return text[text.index("Pass Arguments:", 1) :] if triple == "opt" else text


def compute_digest(text):
    return f"{len(text.splitlines())} {hashlib.sha256(text.encode()).hexdigest()[:24]}"


def read_digests():
    return dict(line.split(" ", 1) for line in DIGEST_PATH.read_text().splitlines())


if __name__ == "__main__":
    lines = []
    for name, (release, triple, level) in CAPTURED.items():
        structure = capture_structure(Toolchain(release=release), triple, level)
        lines.append(f"{name} {compute_digest(structure)}\n")
    DIGEST_PATH.write_text("".join(lines))
