"""Records the output of LLVM for a file in data/recorded: python -m tests.record FILE.toml..."""

import sys
from pathlib import Path

import pmkit
from pmkit.llvm.confirm import get_release
from pmkit.llvm.harness import Outcome, run_on_llvm
from pmkit.llvm.toolchain import Toolchain

RECORDED = sorted(Path(__file__).parent.glob("data/recorded/*.toml"))
FAILURE_PREFIX = "## LLVM "
MAX_LINE_COUNT = 150  # Truncates the log of a scheduler that does not terminate.


def load_recording(path):
    log, _, failure = path.with_suffix(".txt").read_text(encoding="utf-8").partition(FAILURE_PREFIX)
    return Outcome(log, failure.strip() or None)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        pipeline = pmkit.load(path)
        log, failure = run_on_llvm(pipeline, Toolchain(release=get_release(pipeline)))
        if failure and "Executing Pass" not in log:
            log = "".join(log.splitlines(keepends=True)[:MAX_LINE_COUNT])
        failure_line = f"{FAILURE_PREFIX}{failure}\n" if failure else ""
        path.with_suffix(".txt").write_text(log + failure_line, encoding="utf-8")
