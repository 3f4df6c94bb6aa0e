"""Reads LLVM's logs of random pipelines back, and compares every cause and count with the engine.

python -m tests.readback --manager new --count 5000
"""

import argparse
import hashlib
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from pmkit import Cause, InputError, Kind, read
from pmkit.explain.sentences import describe_event
from pmkit.llvm.harness import TIMEOUT_SECONDS, prepare_command
from pmkit.llvm.toolchain import Toolchain
from pmkit.model.program import PLAN
from pmkit.trace.events import Candidate
from pmkit.trace.lifetimes import select_builds
from tests.legacy_readback import iter_errors
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

SCORED_KINDS = {
    Kind.SKIP: "skips",
    Kind.INVALIDATE: "invalidations",
    Kind.FREE: "frees",
    Kind.CLEAR: "frees",
}
"""With RUN, the events that count towards the share of facts. Facts of all kinds are checked."""


def record_log(pipeline, toolchain, level="Details", cache_directory=None):
    """Return what LLVM prints for `pipeline`, without the harness's own lines."""
    with TemporaryDirectory() as directory:
        command = prepare_command(pipeline, toolchain, Path(directory), level=level)
        # The name of the harness identifies its source and its LLVM.
        harness, spec, module, *options = command
        key = repr((Path(harness).name, Path(spec).read_text(), Path(module).read_text(), options))
        path = (
            cache_directory and cache_directory / f"{hashlib.sha256(key.encode()).hexdigest()}.log"
        )
        if path and path.exists():
            return path.read_text()
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    log = re.sub(r"(?m)^## .*\n", "", result.stderr)
    if path:
        cache_directory.mkdir(parents=True, exist_ok=True)
        path.write_text(log)
    return log


def iter_cases(manager, toolchain, first_seed=0, level="Details", cache_directory=None, features=0):
    """Yield the seed, engine trace and LLVM log of each random pipeline that runs to its end."""
    for seed in count(first_seed):
        is_new = manager == "new"
        pipeline = (
            make_random_new_pipeline(seed, features)
            if is_new
            else make_random_pipeline(seed, toolchain.release)
        )
        trace = pipeline.run()
        if not trace.stopped and any(map(is_pass_execution, trace)):
            yield seed, trace, record_log(pipeline, toolchain, level, cache_directory)


def is_pass_execution(event):
    return event.kind is Kind.RUN and not event.subject.manages


def get_name(node):
    """A log does not show which class an adaptor has, but only which units it iterates over."""
    return node and (node.manages if node.is_adaptor else node.name)


def get_claim(cause, by, via):
    """A pass that abandons a result does not preserve it, and no log can tell the two apart."""
    if cause is Cause.ABANDONED:
        cause = Cause.DEFERRED if via else Cause.NOT_PRESERVED
    return cause, get_name(by), tuple(map(get_name, via))


def index_events(trace):
    """Key each event by what a log can show, including the number of preceding executions."""
    events, execution_count, build_counts = defaultdict(list), 0, Counter()
    for event in trace:
        kind, node = event.kind, event.subject
        if kind in (Kind.RUN, Kind.SKIP):
            execution_count += not (node.manages or event.of)
            build_counts[node.name, event.of] += 1
        elif kind is Kind.SHARE and event.cause is not Cause.FIRST_USE:
            continue  # The log does not show a cache hit.
        # The name of a cleared loop is not printed.
        unit = event.unit.function if kind is Kind.CLEAR else event.of or event.unit
        build_count = build_counts[node.name, event.of] if event.of else 0
        events[execution_count, build_count, kind, node.name, unit].append(event)
    return events


def count_builds(trace):
    builds = select_builds(enumerate(trace)).values()
    return Counter((e.subject.name, e.of) for e in builds if e.of and e.unit is not PLAN)


def classify_event(event):
    """Return the row of the report that `event` counts towards, if any."""
    if event.unit is PLAN or event.subject.manages or event.cause is Cause.INVALIDATED:
        return None
    if event.kind is Kind.RUN:
        return "analysis runs" if event.subject.decl.analysis else "pass runs"
    return SCORED_KINDS.get(event.kind)


@dataclass
class Score:
    totals: Counter = field(default_factory=Counter)
    facts: Counter = field(default_factory=Counter)
    errors: list = field(default_factory=list)

    def compare_traces(self, expected, actual, label):
        """Score `actual`, which was read from a log, against the engine's `expected`."""
        if expected.pipeline.is_legacy:
            self.errors += (f"{label}: {error}" for error in iter_errors(expected, actual))
            for event in filter(classify_event, actual):
                self.totals[row := classify_event(event)] += 1
                self.facts[row] += event.evidence.is_fact and event.cause is not Cause.UNKNOWN
            return
        expected_builds, actual_builds = count_builds(expected), count_builds(actual)
        for (name, unit), _ in (expected_builds - actual_builds).items():
            self.errors.append(f"{label}: too few builds of {name!r} on {unit}")
        for (name, unit), _ in (actual_builds - expected_builds).items():
            self.errors.append(f"{label}: too many builds of {name!r} on {unit}")
        expected_events = index_events(expected)
        for key, events in index_events(actual).items():
            counterparts = iter(expected_events.get(key, ()))
            for event in events:
                self.compare_events(next(counterparts, None), event, label)

    def compare_events(self, expected, actual, label):
        is_fact = actual.evidence.is_fact and actual.cause is not Cause.UNKNOWN
        if row := classify_event(actual):
            self.totals[row] += 1
            self.facts[row] += is_fact
        if not (is_fact or actual.candidates):
            return
        if expected and actual.cause is Cause.INVALIDATED and not actual.by:
            expected = expected._replace(by=None)  # The invalidation has several candidates.
        candidates = actual.candidates or [Candidate(actual.cause, actual.by, actual.via)]
        claims = [get_claim(*candidate) for candidate in candidates]
        if not expected or get_claim(expected.cause, expected.by, expected.via) not in claims:
            problem = "wrong fact" if is_fact else "cause not among the candidates"
            sentence = describe_event(expected) if expected else "no such event"
            comparison = f"\n  log:    {describe_event(actual)}\n  engine: {sentence}"
            self.errors.append(f"{label}: {problem} on {actual.unit}{comparison}")

    def format_shares(self):
        rows = [(row, self.facts[row], total) for row, total in sorted(self.totals.items())]
        rows.append(("all", self.facts.total(), self.totals.total()))
        return "\n".join(
            f"{row:15}{n:10,} of {total:9,} {n / total:7.1%}" for row, n, total in rows
        )


def score_cases(cases):
    score = Score()
    for seed, trace, log in cases:
        try:
            score.compare_traces(trace, read(log), f"seed {seed}")
        except InputError as error:
            score.errors.append(f"seed {seed}: the log is rejected: {error}")
    return score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm-config", default="llvm-config-22")
    parser.add_argument("--manager", choices=["legacy", "new"], default="new")
    parser.add_argument("--level", choices=["Executions", "Details"], default="Details")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=5000, help="the number of logs")
    parser.add_argument("--show", type=int, default=10, help="the number of errors to print")
    parser.add_argument("--cache", type=Path, help="a directory that keeps LLVM's logs")
    parser.add_argument("--features", type=int, default=0, help="see make_random_new_pipeline")
    arguments = parser.parse_args()
    toolchain = Toolchain(arguments.llvm_config)
    options = arguments.first, arguments.level, arguments.cache, arguments.features
    cases = iter_cases(arguments.manager, toolchain, *options)
    score = score_cases(islice(cases, arguments.count))
    print(
        *score.errors[: arguments.show], "Causes stated as fact:", score.format_shares(), sep="\n"
    )
    print(f"{len(score.errors):,} errors in {arguments.count:,} logs of LLVM {toolchain.version}")
    return int(bool(score.errors))


if __name__ == "__main__":
    raise SystemExit(main())
