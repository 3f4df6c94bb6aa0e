"""The commands that only print a result."""

import json
import sys
from argparse import Namespace

import pmkit
from pmkit.cli.output import print_message
from pmkit.cli.source import read_argument
from pmkit.explain.faults import find_faults


def print_bundled_names(arguments: Namespace) -> int:
    names = pmkit.bundled.names()
    width = max(map(len, names))
    sys.stdout.writelines(f"{name:{width}}  {summary}\n" for name, summary in names.items())
    return 0


def print_catalog(arguments: Namespace) -> int:
    entries = pmkit.catalog(arguments.name)
    print(json.dumps(entries.to_data(), indent=1) if arguments.json else entries)
    return 0


def print_log(arguments: Namespace) -> int:
    trace = pmkit.run(read_argument(arguments))
    sys.stdout.writelines(trace.iter_log(arguments.debug_pass))
    for finding in find_faults(trace):
        print_message(finding if finding.step is None else finding.headline)
    return int(trace.is_faulty)


def print_summary(arguments: Namespace) -> int:
    trace = pmkit.run(read_argument(arguments))
    summary = pmkit.summary(trace)
    print(json.dumps(summary.to_data(), indent=1) if arguments.json else summary)
    return _report_faults(trace)


def _report_faults(trace: pmkit.Trace) -> int:
    """Return the exit status."""
    if is_faulty := trace.is_faulty:
        print_message("note: the pipeline is faulty, so see `pmkit check` first")
    return int(is_faulty)


def print_explanation(arguments: Namespace) -> int:
    if (arguments.analysis is None) == (arguments.step is None):
        raise pmkit.InputError("give either an ANALYSIS or --step N")
    trace = pmkit.run(read_argument(arguments))
    what = arguments.analysis if arguments.step is None else arguments.step
    print(pmkit.why(trace, what, function=arguments.function, everything=arguments.all))
    return int(trace.is_faulty)


def print_savings(arguments: Namespace) -> int:
    trace = pmkit.run(read_argument(arguments))
    savings = pmkit.savings(trace, arguments.analysis)
    savings = savings.rank_by_time() if arguments.by == "time" else savings
    print(json.dumps(savings.to_data(), indent=1) if arguments.json else savings)
    return _report_faults(trace)


def print_contrast(arguments: Namespace) -> int:
    print(pmkit.contrast(read_argument(arguments)))
    return 0
