"""Times calls and processes, and formats the results as rows of a Markdown table."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

PMKIT = str(Path(sys.executable).with_name("pmkit"))

# A child's peak memory starts at its parent's, so a minimal process launches each command.
LAUNCHER = """
import os, sys, time
output = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
streams = [(os.POSIX_SPAWN_DUP2, output, stream) for stream in (1, 2)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ, file_actions=streams)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None


class Row(NamedTuple):
    label: str
    cost: Cost
    comparison: str = ""
    target: str = ""
    is_met: bool | None = None

    def __str__(self) -> str:
        memory = f", {self.cost.megabytes:.0f} MB" if self.cost.megabytes else ""
        verdict = {True: "met", False: "MISSED", None: ""}[self.is_met]
        target = f"{self.target}: {verdict}" if self.target else ""
        cost = format_seconds(self.cost.seconds) + memory
        return f"| {self.label} | {cost} | {self.comparison} | {target} |"


def format_seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def time_call(function: Callable[[], object], run_count: int = 5) -> Cost:
    def measure_once() -> float:
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return Cost(median(measure_once() for _ in range(run_count)))


def time_process(
    command: Sequence[object], output: Path, run_count: int = 5, use_cpu_time: bool = False
) -> Cost:
    """Return the time and peak memory of the median run. Both streams go to `output`."""

    def measure_once() -> Cost:
        launcher = [sys.executable, "-S", "-c", LAUNCHER, output, *command]
        wall_time, cpu_time, kilobytes, status = subprocess.check_output(
            [*map(str, launcher)]
        ).split()
        if int(status):
            raise SystemExit(f"{command} failed:\n{output.read_text()[-2000:]}")
        return Cost(float(cpu_time if use_cpu_time else wall_time), int(kilobytes) / 1024)

    return sorted(measure_once() for _ in range(run_count))[run_count // 2]


def compare_with_limit(label: str, cost: Cost, seconds: float) -> Row:
    return Row(label, cost, "", f"under {format_seconds(seconds)}", cost.seconds < seconds)


def compare_with_peer(
    label: str, cost: Cost, peer: str, peer_cost: Cost, factor: float | None = None
) -> Row:
    ratio = peer_cost.seconds / cost.seconds
    comparison = f"{ratio:.1f} times as fast as {peer} ({format_seconds(peer_cost.seconds)})"
    target = f"{factor} time{'s' * (factor != 1)}"
    return Row(label, cost, comparison, *((target, ratio >= factor) if factor else ()))


def compare_growth(label: str, small: Cost, large: Cost) -> Row:
    """`large` has ten times the input of `small`. The limit of 12 allows 20% for noise."""
    time_ratio = large.seconds / small.seconds
    memory_ratio = (large.megabytes or 1) / (small.megabytes or 1)
    comparison = f"{time_ratio:.1f} times the time, {memory_ratio:.1f} times the memory of a tenth"
    return Row(label, large, comparison, "linear", max(time_ratio, memory_ratio) <= 12)
