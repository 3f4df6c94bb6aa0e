"""Benchmarks of the API and the commands, compared with llc and LLVM's pass managers."""

import random
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pmkit
from benchmarks import inputs
from benchmarks.timing import (
    PMKIT,
    Cost,
    Row,
    compare_growth,
    compare_with_limit,
    compare_with_peer,
    format_seconds,
    time_call,
    time_process,
)
from pmkit.llvm.harness import prepare_command
from pmkit.llvm.toolchain import Toolchain

X86 = "llvm22/x86_64/O2"
TOUR = "scenarios/tour"


class BenchmarkSuite:
    def __init__(self, directory: Path, seed: int) -> None:
        self.directory, self.rng = directory, random.Random(seed)
        self.toolchain = Toolchain(release=22)
        self.x86 = pmkit.load(X86)

    def time_command(self, *arguments: object, run_count: int = 5) -> Cost:
        return time_process([PMKIT, *arguments], self.directory / "out", run_count)

    def save_pipeline(self, pipeline: pmkit.Pipeline) -> Path:
        pipeline.save(path := self.directory / "pipeline.json")
        return path

    def find_tool(self, name: str) -> Path:
        return Path(self.toolchain.query_config("--bindir"), name)

    def time_llc(self, function_count: int, level: str, run_count: int = 3) -> tuple[Cost, Path]:
        (program := self.directory / "small.ll").write_text(
            inputs.generate_small_ir(function_count, self.rng)
        )
        options = "-O2", "-mtriple=x86_64-linux-gnu", f"-debug-pass={level}"
        command = [self.find_tool("llc"), *options, program]
        log = self.directory / f"{level}-{function_count}.log"
        return time_process([*command, "-o", self.directory / "small.s"], log, run_count), log

    def measure_startup(self) -> Iterator[Row]:
        import_cost = time_process(
            [sys.executable, "-c", "import pmkit"], self.directory / "out", 11
        )
        yield compare_with_limit("`import pmkit`, whole process", import_cost, 0.1)
        yield compare_with_limit(
            "`pmkit run`, a small file", self.time_command("run", TOUR, run_count=11), 0.15
        )
        yield compare_with_limit("API: scheduling x86-64", time_call(self.x86.schedule, 21), 0.01)

    def measure_runs(self) -> Iterator[Row]:
        llc, _ = self.time_llc(1000, "Executions")
        identical = self.x86.replace(functions=inputs.generate_identical_functions(1000))
        varied = self.x86.replace(functions=inputs.generate_varied_functions(1000, self.rng))
        label = "x86-64, 1,000 functions"
        yield compare_with_peer(
            f"`run`, {label}",
            self.time_command("run", self.save_pipeline(identical)),
            "`llc`",
            llc,
            10,
        )
        yield compare_with_peer(
            f"API: `run().log()`, {label}",
            time_call(lambda: identical.run().log()),
            "`llc`",
            llc,
            10,
        )
        cost = self.time_command("run", self.save_pipeline(varied), run_count=3)
        yield Row(f"`run`, {label} of varied shapes, with loops", cost)
        cost = self.time_command("run", X86, "--program", self.directory / "small.ll", run_count=3)
        yield compare_with_peer(f"`run --program`, {label}", cost, "`llc`", llc)
        for manager in ("legacy", "new"):
            pipeline = inputs.generate_pipeline(60, self.rng).with_rules(manager=manager)
            pipeline = pipeline.replace(functions=inputs.generate_identical_functions(2000))
            harness = prepare_command(pipeline, self.toolchain, self.directory, level="Executions")
            peer_cost = time_process([*harness, "-report-answers=false"], self.directory / "out", 3)
            label = f"`run`, 60 generated passes, 2,000 functions, {manager} manager"
            yield compare_with_peer(
                label,
                self.time_command("run", self.save_pipeline(pipeline)),
                "LLVM's own",
                peer_cost,
                2,
            )

    def measure_logs(self) -> Iterator[Row]:
        llc, log = self.time_llc(1000, "Details", run_count=1)
        cost = self.time_command("why", log, "machinedomtree", run_count=3)
        label = f"`why`, a Details log of {log.stat().st_size / 1e6:.0f} MB"
        row = compare_with_peer(label, cost, "`llc` writes it", llc, 2)
        yield row._replace(
            target="2 times, 500 MB", is_met=row.is_met and (cost.megabytes or 0) < 500
        )
        small_cost = self.time_command(
            "why", self.time_llc(100, "Details", run_count=1)[1], "machinedomtree", run_count=3
        )
        yield compare_growth("The same", small_cost, cost)

    def measure_queries(self) -> Iterator[Row]:
        names = list(pmkit.bundled.names())
        for feature in ("check", "fix"):
            back_ends = [name for name in names if not name.startswith("scenarios/")]
            costs = {n: time_call(partial(getattr(pmkit, feature), pmkit.run(n)), 1) for n in names}
            slowest = max(costs, key=costs.__getitem__)
            yield compare_with_limit(
                f"API: `{feature}`, slowest bundled (`{slowest}`)", costs[slowest], 1
            )
            slowest = max(back_ends, key=costs.__getitem__)
            yield compare_with_limit(
                f"`{feature} {slowest}`", self.time_command(feature, slowest), 1
            )
        yield compare_with_limit(
            "`savings`, amdgcn", self.time_command("savings", "llvm22/amdgcn/O2", run_count=3), 2
        )
        varied = self.x86.replace(functions=inputs.generate_varied_functions(100, self.rng))
        for pipeline, size in [
            (pmkit.load(TOUR), "small"),
            (varied, "x86-64, 100 varied functions"),
        ]:
            path, page = self.save_pipeline(pipeline), self.directory / "page.html"
            for feature, function, *options in [
                ("why", partial(pmkit.why, what="domtree"), "domtree"),
                ("check", pmkit.check),
                ("savings", pmkit.savings),
                ("contrast", pmkit.contrast),
                ("html", partial(pmkit.html, path=page), "-o", page),
            ]:
                api_time = format_seconds(time_call(partial(function, pipeline), 3).seconds)
                cost = self.time_command(feature, path, *options, run_count=3)
                yield Row(f"`{feature}`, {size}", cost, f"{api_time} through the API")

    def measure_llvm_commands(self) -> Iterator[Row]:
        """The first call compiles a harness, which the median excludes."""
        yield Row("`confirm`, x86-64", self.time_command("confirm", X86, run_count=3))
        yield Row(
            "`capture`, x86-64", self.time_command("capture", "x86_64-linux-gnu", run_count=3)
        )

    def measure_scaling(self) -> Iterator[Row]:
        for manager in ("legacy", "new"):
            base = inputs.generate_pipeline(60, self.rng).with_rules(manager=manager)
            workloads = {
                "10,000 varied functions": [
                    base.replace(functions=inputs.generate_varied_functions(n, self.rng))
                    for n in (1000, 10_000)
                ],
                "5,000 passes": [
                    inputs.generate_pipeline(n, self.rng).with_rules(manager=manager)
                    for n in (500, 5000)
                ],
            }
            for label, pipelines in workloads.items():
                costs = [
                    self.time_command("run", self.save_pipeline(p), run_count=3) for p in pipelines
                ]
                yield compare_growth(f"`run`, {label}, {manager} manager", *costs)
