"""Benchmarks of the commands on a recording of a real C++ module, compared with plain opt."""

from collections.abc import Iterator

from benchmarks.engine import BenchmarkSuite
from benchmarks.large_logs import compile_module, time_command
from benchmarks.timing import Row, compare_with_peer, time_process

MIN_SPEEDUP, MAX_MEGABYTES = 2, 300


def measure_recorded_answers(suite: BenchmarkSuite) -> Iterator[Row]:
    program, recording = compile_module(suite, 1), suite.directory / "answers.pmrec"
    opt = [suite.find_tool("opt"), "-passes=default<O2>", "-disable-output", program]
    opt_cost = time_process(opt, suite.directory / "out", 3, use_cpu_time=True)
    time_command(suite, "record", program, "--passes", "default<O2>", "-o", recording, run_count=1)
    for name in ("summary", "savings"):
        cost = time_command(suite, name, recording, run_count=3)
        row = compare_with_peer(f"`{name}` of a recording", cost, "`opt`", opt_cost, MIN_SPEEDUP)
        is_met = row.is_met and (cost.megabytes or 0) < MAX_MEGABYTES
        yield row._replace(target=f"{row.target}, {MAX_MEGABYTES} MB", is_met=is_met)
    for name, *options in [("check",), ("why", "domtree")]:
        cost = time_command(suite, name, recording, *options, run_count=3)
        yield compare_with_peer(f"`{name}` of a recording", cost, "`opt`", opt_cost, MIN_SPEEDUP)
