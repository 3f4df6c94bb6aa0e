"""Benchmarks of the commands on the new manager's log of a real C++ module, compared with opt."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.engine import BenchmarkSuite
from benchmarks.timing import PMKIT, Cost, Row, compare_growth, compare_with_peer, time_process

SOURCE = """#include <regex>
bool search(const char *pattern, const char *text) {
  return std::regex_search(text, std::regex(pattern));
}
"""
"""The C++ library's <regex> instantiates well over 1,000 functions."""

MAX_SAVINGS_MEGABYTES = 200


def write_log(suite: BenchmarkSuite, program: Path, run_count: int) -> tuple[Cost, Path]:
    opt = [suite.find_tool("opt"), "-passes=default<O2>", "-debug-pass-manager", "-disable-output"]
    log = program.with_suffix(".log")
    return time_process([*opt, program], log, run_count, use_cpu_time=True), log


def time_command(suite: BenchmarkSuite, *arguments: object, run_count: int) -> Cost:
    return time_process([PMKIT, *arguments], suite.directory / "out", run_count, use_cpu_time=True)


def compile_module(suite: BenchmarkSuite, copy_count: int) -> Path:
    """Return unoptimized IR with `copy_count` copies of every function."""
    options = "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S", "-x", "c++", "-o", "-"
    clang = [suite.find_tool("clang++"), *options, "-"]
    text = subprocess.check_output(clang, input=SOURCE, text=True)
    names = set(re.findall(r"(?m)^define [^@]*@(\w+)", text))
    paths = [suite.directory / f"copy{index}.ll" for index in range(copy_count)]
    for index, path in enumerate(paths):
        suffixes = dict.fromkeys(names, f".{index}")
        path.write_text(re.sub(r"[@$](\w+)", lambda m, s=suffixes: m[0] + s.get(m[1], ""), text))
    program = suite.directory / f"module{copy_count}.bc"
    subprocess.run([suite.find_tool("llvm-link"), *paths, "-o", program], check=True)
    return program


def measure_large_logs(suite: BenchmarkSuite) -> Iterator[Row]:
    opt_cost, log = write_log(suite, compile_module(suite, 1), 3)
    functions = re.findall(r"(?m)^Running pass: EarlyCSEPass on (\S+)", log.read_text())
    size = f"{len(set(functions)):,} functions, {log.stat().st_size / 1e6:.0f} MB"
    yield Row(f"`opt` writes the log ({size})", opt_cost)
    page = suite.directory / "page.html"
    commands = {
        "why": (2, "domtree"),
        "summary": (2,),
        "check": (2,),
        "savings": (2,),
        "contrast": (None,),
        "html": (1, "--function", functions[0], "-o", page),
    }
    costs = {}
    for name, (factor, *options) in commands.items():
        costs[name] = cost = time_command(suite, name, log, *options, run_count=3)
        label = "`html --function`" if name == "html" else f"`{name}`"
        row = compare_with_peer(label, cost, "`opt`", opt_cost, factor)
        if name == "savings":
            is_met = row.is_met and (cost.megabytes or 0) < MAX_SAVINGS_MEGABYTES
            row = row._replace(target=f"{row.target}, {MAX_SAVINGS_MEGABYTES} MB", is_met=is_met)
        yield row
    _, log = write_log(suite, compile_module(suite, 10), 1)
    for name, (_, *options) in commands.items():
        cost = time_command(suite, name, log, *options, run_count=1)
        yield compare_growth(f"`{name}`, ten copies of the module", costs[name], cost)
