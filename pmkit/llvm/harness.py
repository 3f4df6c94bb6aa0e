"""Runs a pipeline on real LLVM, as empty passes with the declared usage."""

import re
import subprocess
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pmkit.errors import InputError, make_limit_error
from pmkit.formats.passes_text import format_passes
from pmkit.llvm.skeleton import format_skeleton
from pmkit.llvm.toolchain import Progress, Toolchain, ignore_progress
from pmkit.model.nesting import wrap_analysis
from pmkit.model.passes import REFERENCE_FIELDS, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.rules import RELEASES
from pmkit.model.standard import MACHINE_FUNCTION, MACHINE_MODULE, MACHINE_PROXIES, STANDARD

MAX_DECLARATIONS = 1024
TIMEOUT_SECONDS = 120
_MACHINE_KEYS = {MACHINE_FUNCTION, MACHINE_MODULE, *MACHINE_PROXIES}
_IGNORED_OUTPUT = r"(?m)^(\[[\d :.-]+\] )?0x[0-9a-f]+|^BISECT: .*\n| \(\d+ instructions?\)$"
_ASSERTION = re.compile(
    r"""(?m)^(?:.*: Assertion `(?P<condition>.*?)(?: && "(?P<message>.*)")?' failed\.$"""
    r"|(?P<unreachable>.*)\nUNREACHABLE executed)"
)

# The fields of PassInfo. LLVM stores one for each key, so entries cannot override them.
REGISTRY_FIELDS = ("argument", "registered_name", "analysis", "cfg_only", "implements", "default")


class Outcome(NamedTuple):
    log: str
    """LLVM's output without timestamps and addresses. A ## line shows a result that a pass got."""
    failure: str | None  # None if LLVM ran to completion.


def run_on_llvm(
    pipeline: Pipeline,
    toolchain: Toolchain,
    program: str | PathLike[str] | None = None,
    progress: Progress = ignore_progress,
) -> Outcome:
    """`program` is an IR file to run on, instead of a skeleton of `pipeline.functions`."""
    with TemporaryDirectory() as directory:
        command = prepare_command(pipeline, toolchain, Path(directory), program, progress)
        try:
            result = subprocess.run(
                command, capture_output=True, timeout=TIMEOUT_SECONDS, cwd=directory
            )
        except subprocess.TimeoutExpired:
            return Outcome("", f"takes over {TIMEOUT_SECONDS} seconds")
    log = re.sub(_IGNORED_OUTPUT, "", result.stderr.decode(errors="replace"))
    if "LLVM ERROR: " in log:
        log, _, reason = log.partition("LLVM ERROR: ")
        return Outcome(log, f"aborts ({reason.splitlines()[0]})")
    if assertion := _ASSERTION.search(log):
        message = assertion["message"] or assertion["unreachable"] or assertion["condition"]
        message = message.replace('" "', "")
        return Outcome(log[: assertion.start()], f"fails an assertion ({message})")
    if result.returncode < 0:
        return Outcome(log, f"dies on signal {-result.returncode}")
    log, _, failure = log.partition("## fails: ")
    if result.returncode and not failure:
        raise InputError(f"LLVM {toolchain.version} rejects the program: {log.strip()[-500:]}")
    return Outcome(log, failure.strip() or None)


def prepare_command(
    pipeline: Pipeline,
    toolchain: Toolchain,
    directory: Path,
    program: str | PathLike[str] | None = None,
    progress: Progress = ignore_progress,
    level: str = "Details",
) -> list[str]:
    """Build the harness, write its input to `directory`, and return its command line."""
    pipeline = pipeline.lower_machine_functions()
    _validate_for_llvm(pipeline, toolchain)
    if not program:
        _validate_for_skeleton(pipeline)
    manager, bisect_limit = pipeline.rules.manager, pipeline.rules.bisect_limit
    options = [f"-debug-pass={level}"]
    if manager == "new":
        options = [f"-passes={format_passes(pipeline, lambda index: f'e{index}')}"]
        options += ["-has-machine-functions"] * pipeline.has_machine_functions
        options += ["-precompute-machine-module"] * pipeline.precomputes_machine_module
    options += [f"-opt-bisect-limit={bisect_limit}"] * (bisect_limit is not None)
    options += ["-llvm-has-assertions"] * toolchain.has_assertions
    spec, module = directory / "spec", directory / "module.ll"
    spec.write_text("".join(_iter_spec_lines(pipeline)), encoding="utf-8")
    module.write_text(format_skeleton(pipeline.functions.values(), toolchain.release), "utf-8")
    harness = toolchain.build_program(f"{manager}.cpp", progress)
    return [*map(str, (harness, spec, Path(program or module).resolve())), *options]


def _validate_for_llvm(pipeline: Pipeline, toolchain: Toolchain) -> None:
    if pipeline.has_code:
        raise InputError("LLVM cannot run Python bodies: confirm takes functions without `code`")
    for decl in pipeline.unknown_passes:
        raise InputError(f"the usage of {decl.name!r} is unknown, so there is nothing to confirm")
    for decl in (*pipeline.passes.values(), *pipeline.added):
        if decl.conditions or decl.invalidates_functions:
            message = f"an empty pass cannot act like {decl.name!r}, whose usage depends on the IR"
            raise InputError(f"{message}: run the real pass with `pmkit record`")
    if pipeline.rules.manager == "new":
        if toolchain.release != RELEASES[-1]:
            raise InputError(f"pmkit models the new pass manager of LLVM {RELEASES[-1]} only")
        adaptors = {node.manages for node in pipeline.schedule().walk()} & {"cgscc", "loop"}
        overridden = pipeline.passes.keys() & STANDARD.keys()
        for key in overridden if adaptors else overridden & _MACHINE_KEYS:
            message = "LLVM's own adaptors use the real analysis of this key: rename or remove it"
            raise InputError(message, ("passes", key))
    if len(pipeline.declared) > MAX_DECLARATIONS:
        raise make_limit_error("too many passes are declared to run on LLVM", MAX_DECLARATIONS)
    supported = {"llvm", "manager", "bisect_limit", *["verify"] * toolchain.has_assertions}
    for rule in pipeline.rules.non_default_fields.keys() - supported:
        raise InputError("no release build of LLVM has this switch", ("rules", rule))
    for index, (_, overrides) in enumerate(pipeline.entries):
        for field in dict(overrides).keys() & REGISTRY_FIELDS:
            raise InputError("LLVM cannot set this field per entry", ("pipeline", index, field))


def _validate_for_skeleton(pipeline: Pipeline) -> None:
    """Reject a function that the skeleton cannot express, if a manager would observe that."""
    kinds = {decl.kind for decl in (*pipeline.added, *pipeline.passes.values())}
    for name, function in pipeline.functions.items():
        needs_ir = {
            "region": bool(function.regions),
            "loop": not all(loop.printed_name for loop in function.loop_order)
            or (not pipeline.is_legacy and (function.needs_loop_simplify or function.needs_lcssa)),
            "cgscc": bool(function.callbacks or function.library or function.escape_order),
        }
        if any(map(needs_ir.get, kinds)):
            message = "this function cannot be reproduced without its IR: add --program FILE.ll"
            raise InputError(message, ("functions", name))


def _iter_spec_lines(pipeline: Pipeline) -> Iterator[str]:
    """Yield the input that spec.h parses."""
    implementations = {} if pipeline.is_legacy else pipeline.implementations
    sections = [("pass", decl, False) for decl in pipeline.declared.values()]
    for decl in pipeline.added:
        is_require = decl.analysis and not pipeline.is_legacy and decl.kind != "immutable"
        sections.append(("entry", wrap_analysis(decl) if is_require else decl, is_require))
    for heading, decl, is_require in sections:
        yield f"{heading} {decl.key}\n"
        values = {field: getattr(decl, field) for field in (*Pass.VALIDATORS, "required")}
        for field in (*REFERENCE_FIELDS, "required"):
            values[field] = [implementations.get(key, key) for key in values[field]]
        values["standard"] = decl.key not in pipeline.passes
        values["is_require"] = is_require
        if isinstance(decl.changes, bool):
            values["always_changes"] = values.pop("changes")
        for field, value in values.items():
            items = [""] if value is True else [value] if isinstance(value, str) else value
            yield from (f"{field} {item}\n" for item in (items if value else ()))
