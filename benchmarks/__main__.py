import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import browser
from benchmarks.engine import BenchmarkSuite
from benchmarks.export import measure_export
from benchmarks.grading import measure_grading
from benchmarks.large_logs import measure_large_logs
from benchmarks.lessons import measure_lessons
from benchmarks.record import measure_record
from benchmarks.recorded_answers import measure_recorded_answers
from benchmarks.site import measure_site

GROUPS = {
    "start-up": BenchmarkSuite.measure_startup,
    "running": BenchmarkSuite.measure_runs,
    "logs": BenchmarkSuite.measure_logs,
    "large-logs": measure_large_logs,
    "record": measure_record,
    "recorded-answers": measure_recorded_answers,
    "answers": BenchmarkSuite.measure_queries,
    "with-llvm": BenchmarkSuite.measure_llvm_commands,
    "scaling": BenchmarkSuite.measure_scaling,
    "export": measure_export,
    "grading": measure_grading,
    "explorer": lambda _: browser.measure_explorer(),
    "site": measure_site,
    "lessons": lambda _: measure_lessons(),
}

parser = argparse.ArgumentParser(
    "python -m benchmarks", description="Needs LLVM 22, Chromium and Graphviz's dot."
)
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)} (all)")
parser.add_argument("--seed", type=int, default=1, help="for the generated inputs")
arguments = parser.parse_args()
if unknown_groups := set(arguments.groups) - GROUPS.keys():
    parser.error(f"there is no group {unknown_groups.pop()!r}")

missed_count = 0
print("| Work | Cost | Compared | Target |\n| --- | --- | --- | --- |")
with TemporaryDirectory() as directory:
    suite = BenchmarkSuite(Path(directory), arguments.seed)
    for group in arguments.groups or GROUPS:
        for row in GROUPS[group](suite):
            print(row, flush=True)
            missed_count += row.is_met is False
raise SystemExit(bool(missed_count))
