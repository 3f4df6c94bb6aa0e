from argparse import Namespace

from pmkit import run
from pmkit.api.report import build_report
from pmkit.cli.source import read_argument


def print_report(arguments: Namespace) -> int:
    trace, which = run(read_argument(arguments)), arguments.finding
    which = int(which) if which.isdecimal() and len(which) < 10 else which
    options = arguments.input, arguments.plugin, arguments.llvm_config, arguments.check_prefix
    print(build_report(trace, which, arguments.source, *options), end="")
    return int(trace.is_faulty)
