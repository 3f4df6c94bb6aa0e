"""`pmkit.report`: one finding as Markdown for an issue tracker."""

import re
from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path

from pmkit import bundled
from pmkit.api import check
from pmkit.api.reproducers import Reproducer, reproduce_by_simulation, reproduce_with_llvm
from pmkit.errors import InputError, make_name_error
from pmkit.explain.faults import Finding
from pmkit.sources import Source, is_recorded, run
from pmkit.trace.trace import Trace

MAX_BLOCK_LINES = 80
"""The limit on the lines of a finding, whose picture can be a whole function."""


class Markdown(str):
    def _repr_markdown_(self) -> str:
        return str(self)


def report(
    source: Source,
    finding: int | str = 1,
    *,
    input_file: str | PathLike[str] | None = None,
    plugin: str | PathLike[str] | Sequence[str | PathLike[str]] = (),
    llvm_config: str | None = None,
) -> Markdown:
    """Describe a finding, the smallest pipeline that shows it, and the command that reproduces it.

    `finding` is a code, or a position in the result of `check`, from 1. A recording is reduced by
    running LLVM on `input_file`, by default the file of the recorded name beside `source`.
    """
    file_name = fspath(source) if isinstance(source, str | PathLike) else ""
    plugins = [plugin] if isinstance(plugin, str | PathLike) else plugin
    return build_report(run(source), finding, file_name, input_file, plugins, llvm_config)


def build_report(
    trace: Trace,
    which: int | str,
    file_name: str,
    input_file: str | PathLike[str] | None = None,
    plugins: Sequence[str | PathLike[str]] = (),
    llvm_config: str | None = None,
    check_prefix: str | None = None,
) -> Markdown:
    """`file_name` and `check_prefix` are those with which `trace` was read."""
    finding = _select_finding(trace, which)
    if not is_recorded(trace):
        if input_file or plugins or llvm_config:
            raise InputError("--input, --plugin and --llvm-config apply only to a recording")
        name = "input.txt" if file_name in ("", "-") else file_name
        return _format_report(finding, reproduce_by_simulation(trace, finding, name, check_prefix))
    # A plugin is never taken from the recording, because loading one runs its code.
    path = bundled.FILES.get(file_name) or Path(file_name)
    neighbor = path.parent / Path(trace.recording.header.source).name
    if not input_file and path.is_file() and neighbor.is_file():
        input_file = neighbor
    reproducer = reproduce_with_llvm(trace, finding, input_file, plugins, llvm_config)
    return _format_report(finding, reproducer)


def _select_finding(trace: Trace, which: int | str) -> Finding:
    if not (findings := check(trace, fixes=False)):
        raise InputError("there is nothing to report: `pmkit check` has no finding")
    if isinstance(which, str):
        if which not in findings.codes:
            raise make_name_error("finding", which, findings.codes)
        return findings[findings.codes.index(which)]
    if not 1 <= which <= len(findings):
        raise InputError(f"there is no finding {which}: the findings are 1 to {len(findings)}")
    return findings[which - 1]


def _format_report(finding: Finding, reproducer: Reproducer) -> Markdown:
    """Users' text is only in code blocks, where it is neither markup nor a mention."""
    lines = repr(reproducer.finding).splitlines()
    lines[MAX_BLOCK_LINES:] = ["..."] * (len(lines) > MAX_BLOCK_LINES)
    is_explained = finding.headline == reproducer.finding.headline
    details = _format_block("\n".join(lines), "text")
    blocks = [
        f"### Finding: `{finding.code}`",
        details if is_explained else _format_block(finding.headline, "text"),
        "### Smallest pipeline",
        reproducer.pipeline and _format_block(reproducer.pipeline, "text"),
        reproducer.evidence,
        "### To reproduce",
        _format_block(reproducer.command, "sh"),
        "" if is_explained else f"Its output includes:\n\n{details}",
    ]
    return Markdown("\n\n".join(filter(None, blocks)) + "\n")


def _format_block(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
