"""For each kind of source: the smallest input that shows a finding, and the command to run."""

__lazy_modules__ = [
    "pmkit.llvm.record",
    "pmkit.llvm.record.inputs",
    "pmkit.readers.recording.trace",
]

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pmkit.api import check
from pmkit.errors import InputError
from pmkit.explain.faults import Finding
from pmkit.explain.formatting import format_count
from pmkit.llvm.record import FileName, record_compilation
from pmkit.llvm.record.inputs import C_SUFFIXES, CPP_SUFFIXES
from pmkit.llvm.toolchain import Toolchain
from pmkit.model.passes_syntax import Element, iter_leaves, parse_elements
from pmkit.model.pipeline import Pipeline
from pmkit.progress import track_progress
from pmkit.readers.recording.format import Header
from pmkit.readers.recording.trace import RecordedTrace
from pmkit.repair.reduction import (
    find_same_finding,
    format_leaves,
    minimize_items,
    reduce_pipeline,
    truncate_after_pass,
)
from pmkit.sources import loads
from pmkit.trace.trace import Trace


class Reproducer(NamedTuple):
    evidence: str
    """Markdown, without any text of the user's, that says what was run and what was inferred."""
    pipeline: str
    command: str
    finding: Finding
    """As `command` prints it."""


def reproduce_by_simulation(
    trace: Trace, finding: Finding, file_name: str, check_prefix: str | None
) -> Reproducer:
    """If the engine does not show `finding`, the reproducer is the whole file `file_name`."""

    def simulate_finding(pipeline: Pipeline) -> Finding | None:
        report = check(pipeline, fixes=False)
        has_new_error = {error.code for error in report.errors} - error_codes
        return None if has_new_error else find_same_finding(finding, report)

    error_codes = {error.code for error in check(trace, fixes=False).errors}
    whole = None if trace.is_crash_only else loads(trace.pipeline.to_toml())
    if whole is None or not simulate_finding(whole):
        evidence = "It is not reduced: a simulation does not show this finding. Attach the file."
        has_other_pipelines = next(trace.iter_other_traces(), None) is not None
        options = [f"--pipeline={trace.pipeline_number}"] * has_other_pipelines
        options += [f"--check-prefix={shlex.quote(check_prefix)}"] if check_prefix else []
        command = " ".join(["pmkit check --all", *options, _quote_path(file_name)])
        return Reproducer(evidence, "", command, finding)

    reduced = reduce_pipeline(whole, lambda pipeline: bool(simulate_finding(pipeline)))
    manager = f"LLVM {reduced.rules.llvm}'s {reduced.rules.manager} pass manager"
    evidence = (
        f"It has {len(reduced.entries):,} of the {format_count(len(whole.entries), 'pass')}, and "
        f"loses the finding without any one of them. This is pmkit's simulation of {manager}. "
        "To compare it with an installed LLVM, replace `check --all` with `confirm`."
    )
    if trace.from_log:
        evidence += (
            " **The declarations are inferred from a log**, which shows the finding only for the "
            "whole pipeline. The real passes may request or preserve more."
        )
    elif trace.pipeline.describes_cpp:
        evidence += " The declarations were read from C++, and any other passes are pmkit's."
    toml = reduced.to_toml()
    delimiter = next(word for n in count() if (word := "EOF" + "_" * n) not in toml)
    keys = "\n".join(decl.name for decl in reduced.added)
    shown = find_same_finding(finding, check(reduced))
    return Reproducer(
        evidence,
        keys if reduced.is_legacy else reduced.to_passes(),
        f"pmkit check --all - <<'{delimiter}'\n{toml}{delimiter}",
        shown or finding,
    )


def reproduce_with_llvm(
    trace: RecordedTrace,
    finding: Finding,
    input_file: FileName | None,
    plugins: Sequence[FileName],
    llvm_config: str | None,
) -> Reproducer:
    """Run LLVM on `input_file`, if there is one. Otherwise remove only passes that ran later."""
    header = trace.recording.header
    run_counter = count(1)

    @cache
    def record_finding(text: str) -> Finding | None:
        assert input_file
        report_progress(next(run_counter))
        recording = record_compilation(
            input_file,
            passes=text if header.tool == "opt" else None,
            codegen=header.tool == "llc",
            manager=header.manager,
            level=header.level,
            triple=header.triple,
            plugins=plugins,
            llvm_config=llvm_config,
        )
        if recording.header.outcome == "interrupted":
            raise KeyboardInterrupt
        return find_same_finding(finding, check(RecordedTrace(recording)))

    def is_reproduced() -> bool:
        try:
            return bool(record_finding(header.passes))
        except InputError as error:
            if error.location:  # The input or a plugin is unusable, whatever the options.
                raise
            return False

    if not (obstacle := _find_obstacle(header, input_file, plugins, llvm_config)):
        header = header._replace(source=Path(input_file or "").name)
        header = header._replace(plugins=[Path(plugin).name for plugin in plugins])
        with track_progress("Running LLVM", None, "run") as report_progress:
            if is_reproduced():
                text = header.passes and _reduce_passes_text(header, record_finding)
                evidence = f"Confirmed by running LLVM {Toolchain(llvm_config).version}. "
                evidence += (
                    "It loses the finding without any one of these passes."
                    if text
                    else "A back end has no `-passes` text to reduce."
                )
                command = _format_llvm_command(header, text)
                return Reproducer(evidence, text, command, record_finding(text) or finding)
        obstacle = "a new run does not show it, so it may need options that are not recorded"

    text, evidence = header.passes, f"**Not confirmed**: {obstacle}."
    # The expanded pipeline has a plugin's class names, which opt cannot parse.
    whole = text if header.plugins else header.pipeline or text
    if text and finding.severity != "note" and finding.passes:
        shorter = truncate_after_pass(parse_elements(whole, 0, len(whole)), finding.passes[0])
        if shorter != whole:
            text = shorter
            evidence += " The recorded pipeline is cut where only later passes follow."
    evidence += " The finding was measured in a recording."
    return Reproducer(evidence, text, _format_llvm_command(header, text), finding)


def _find_obstacle(
    header: Header,
    input_file: FileName | None,
    plugins: Sequence[FileName],
    llvm_config: str | None,
) -> str:
    """Return why LLVM cannot be run, or an empty string."""
    if header.outcome == "interrupted":
        return "the recording was interrupted, so a new run might not end"
    if not input_file:
        return "`pmkit report --input FILE` would reduce it by running LLVM"
    if header.plugins and not plugins:
        return "`pmkit report --plugin LIB` would reduce it by running LLVM"
    try:
        Toolchain(llvm_config).find_tool(header.tool)
    except InputError:
        if llvm_config:
            raise
        return "LLVM is not installed here"
    return ""


def _reduce_passes_text(header: Header, is_sufficient: Callable[[str], object]) -> str:
    """Reduce the expanded pipeline if opt accepts it, since `default<O2>` is a single element."""
    text = header.passes
    with suppress(InputError):
        text = header.pipeline if header.pipeline and is_sufficient(header.pipeline) else text
    elements = parse_elements(text, 0, len(text))

    def has_finding(leaves: list[Element]) -> bool:
        return bool(leaves and is_sufficient(format_leaves(elements, leaves)))

    return format_leaves(elements, minimize_items([*iter_leaves(elements)], has_finding))


def _format_llvm_command(header: Header, passes: str) -> str:
    source, plugins = _quote_path(header.source), [*map(_quote_path, header.plugins)]
    options = [f"--passes={shlex.quote(passes)}" if passes else "--codegen", f"-O{header.level}"]
    options += ["--manager=new"] * (header.tool == "llc" and header.manager == "new")
    options += [f"--triple={shlex.quote(header.triple)}"] * bool(header.triple)
    options += [f"--plugin={plugin}" for plugin in plugins]
    lines = [
        f"pmkit record {source} {' '.join(options)} -o reproducer.pmrec",
        "pmkit check --all reproducer.pmrec",
    ]
    is_ir = Path(header.source).suffix not in C_SUFFIXES + CPP_SUFFIXES
    if passes and is_ir and header.outcome == "crashed":
        loads_plugins = "".join(f" -load-pass-plugin={plugin}" for plugin in plugins)
        lines += [f"opt{loads_plugins} -passes={shlex.quote(passes)} -disable-output {source}"]
    return "\n".join(lines)


def _quote_path(file_name: str) -> str:
    """A report is public, so it has no directories. With `./`, a name cannot be an option."""
    return shlex.quote(f"./{Path(file_name).name}")
