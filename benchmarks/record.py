"""Benchmarks of `pmkit record` on a real C++ module, compared with plain opt and llc."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.engine import BenchmarkSuite
from benchmarks.large_logs import compile_module, time_command
from benchmarks.timing import Row, format_seconds, time_process

MAX_SLOWDOWN = 2
COPY_COUNT = 5
"""With this many copies, over 1,000 functions remain for llc after inlining."""


def compare_with_tool(
    suite: BenchmarkSuite, tool: str, program: Path, run_count: int
) -> tuple[Row, int]:
    """Return the row, and the size of the recording."""
    plain = ["-passes=default<O2>", "-disable-output"] if tool == "opt" else ["-o", os.devnull]
    command = [suite.find_tool(tool), *plain, program]
    peer = time_process(command, suite.directory / "out", run_count, use_cpu_time=True)
    mode = ["--passes", "default<O2>"] if tool == "opt" else ["--codegen"]
    output = suite.directory / "benchmark.pmrec"
    cost = time_command(suite, "record", program, *mode, "-o", output, run_count=run_count)
    ratio, size = cost.seconds / peer.seconds, output.stat().st_size
    label = f"`record {mode[0]}` ({size / 1e6:.1f} MB)"
    comparison = f"{ratio:.2f} times as long as `{tool}` ({format_seconds(peer.seconds)})"
    return Row(label, cost, comparison, f"{MAX_SLOWDOWN} times", ratio <= MAX_SLOWDOWN), size


def measure_record(suite: BenchmarkSuite) -> Iterator[Row]:
    program, copies = compile_module(suite, 1), compile_module(suite, COPY_COUNT)
    warm_up = "--passes", "verify", "-o", suite.directory / "benchmark.pmrec"
    time_command(suite, "record", program, *warm_up, run_count=1)  # It builds the recorder.
    row, size = compare_with_tool(suite, "opt", program, 3)
    yield row
    optimized = suite.directory / "optimized.bc"
    options = "--passes", "default<O2>", f"--options=-o={optimized}"
    output = suite.directory / "copies.pmrec"
    cost = time_command(suite, "record", copies, *options, "-o", output, run_count=1)
    ratio = output.stat().st_size / size
    label = f"`record --passes`, {COPY_COUNT} copies of the module"
    yield Row(label, cost, f"{ratio:.1f} times the size", "linear", ratio <= 1.2 * COPY_COUNT)
    yield compare_with_tool(suite, "llc", optimized, 1)[0]
