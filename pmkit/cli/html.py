import re
from argparse import Namespace

from pmkit import run
from pmkit.cli.output import print_message, write_output
from pmkit.cli.source import read_argument
from pmkit.explain.faults import find_faults
from pmkit_widgets.page import render_page
from pmkit_widgets.titles import get_source_title

PAGE = re.compile(r'(?s)<!DOCTYPE html>(?=.*<body class="pmkit-page").*</script>\s*</html>\s*')
"""Matches a page without a stamp, as `pmkit.html` writes it."""


def write_page(arguments: Namespace) -> int:
    trace = run(read_argument(arguments))
    page = render_page(trace, get_source_title(arguments.source), arguments.function or ())
    write_output("html", arguments, page, PAGE.fullmatch)
    for finding in find_faults(trace):
        if finding.severity == "error":
            print_message(finding.headline)
    return int(trace.is_faulty)
