"""Smoke test of an installed pmkit. .ci/package runs it in each clean environment."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import files
from pathlib import Path
from urllib.request import urlopen


def run_pmkit(*arguments):
    result = subprocess.run(["pmkit", *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def list_served_notebooks():
    runtime = Path("runtime").resolve()
    environment = {**os.environ, "JUPYTER_RUNTIME_DIR": str(runtime)}
    with Path("lab.log").open("w") as log:
        lab = subprocess.Popen(["pmkit", "lab", "--no-browser"], env=environment, stderr=log)
    try:
        for _ in range(120):
            time.sleep(0.5)
            for path in runtime.glob("jpserver-*.json"):
                with suppress(OSError, ValueError):  # The server is still starting.
                    server = json.loads(path.read_text())
                    url = f"{server['url']}api/contents?token={server['token']}"
                    with urlopen(url) as response:
                        return {item["name"] for item in json.load(response)["content"]}
        raise SystemExit(Path("lab.log").read_text())
    finally:
        lab.terminate()
        lab.wait()


assert not any(map(shutil.which, ["dot", "llc", "llvm-config"]))
installed = {path.name for path in files("llvm-pmkit")}
assert {"py.typed", "LICENSE", "legacy.cpp"} <= installed

assert "X86 Assembly Printer" in run_pmkit("run", "llvm22/x86_64/O2")
assert "MachineDominator" in run_pmkit("why", "llvm22/aarch64/O2", "machinedomtree")
run_pmkit("html", "llvm22/x86_64/O2", "-o", "page.html")
assert "X86 Assembly Printer" in Path("page.html").read_text(encoding="utf-8")
run_pmkit("html", "scenarios/tour", "-o", "page.html")  # Overwrites its own output.

Path("faulty.toml").write_text(
    'pipeline = ["a"]  # comment\npasses.a.requires = ["b"]\npasses.b.argument = ""\n'
)
subprocess.run(["pmkit", "fix", "faulty.toml", "--in-place"], check=True, capture_output=True)
assert "# comment" in Path("faulty.toml").read_text() and run_pmkit("run", "faulty.toml")

assert {"index.ipynb", "02-sharing-and-invalidation.ipynb"} <= list_served_notebooks()
lesson = "pmkit-course/02-sharing-and-invalidation.ipynb"
subprocess.run(["jupyter-execute", lesson], check=True, capture_output=True)
for action in "new", "test":
    subprocess.run(["pmkit", "lesson", action, "mine.ipynb"], check=True, capture_output=True)

without_extra = ["pmkit", "run", "scenarios/tour", "--program", "page.html"]
assert "[ir]" in subprocess.run(without_extra, capture_output=True, text=True).stderr
print(f"pmkit works on Python {sys.version.split()[0]}")
