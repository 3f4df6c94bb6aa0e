"""`check` and `fix` for C++. A patch is accepted only if reading its result confirms it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from pmkit.errors import InputError
from pmkit.explain.check import SEVERITIES, Report
from pmkit.explain.cpp import collect_cpp_findings
from pmkit.explain.cpp.located import CppFinding, get_signature
from pmkit.explain.faults import Finding
from pmkit.explain.findings import LATENT_CODES
from pmkit.model.cpp_source import CppPipeline
from pmkit.model.pipeline import Pipeline
from pmkit.readers.cpp.source import parse_source
from pmkit.repair.cpp_patch import UnsupportedEditError, format_patch, patch_source
from pmkit.repair.edits import Edit, add_requirement
from pmkit.repair.search import Fix, Search
from pmkit.repair.suggestions import FixSuggester

MAX_PATCH_STEPS = 50


def check_cpp(pipeline: Pipeline, fixes: bool) -> Report:
    """Report on the passes of both managers. Steps and keys refer only to `pipeline`'s own run."""
    assert isinstance(pipeline, CppPipeline)
    findings, get_suggester = [], cache(FixSuggester)
    for item in collect_cpp_findings(pipeline):
        finding = item.finding
        if fixes and (finding.step is not None or _needs_fix(item)):
            suggested = _suggest_fixes(item, get_suggester(item.run))
            notes = tuple(dict.fromkeys(finding.notes + suggested.notes))
            finding = finding._replace(notes=notes, fixes=suggested.fixes)
        if item.run.pipeline is not pipeline:
            notes = tuple(note._replace(step=None) for note in finding.notes)
            passes = finding.passes if item.run.pipeline.rules == pipeline.rules else ()
            finding = finding._replace(step=None, notes=notes, passes=passes)
        findings.append(finding)
    return Report(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))


def fix_cpp(pipeline: Pipeline) -> Fix:
    """Patch each error, conditional or not, and each latent fault that has a safe fix."""
    assert isinstance(pipeline, CppPipeline)
    current, edits, seen = pipeline, list[Edit](), {pipeline.source.data}
    for _ in range(MAX_PATCH_STEPS):
        if not (step := next(_iter_patch_steps(current, seen), None)):
            break
        current = step[0]
        edits += step[1]
    errors = [
        item.finding for item in collect_cpp_findings(current) if item.finding.severity == "error"
    ]
    patch = format_patch(pipeline.source.file_name, pipeline.source.data, current.source.data)
    return Fix(tuple(edits), current, tuple(errors), patch)


def _needs_fix(item: CppFinding) -> bool:
    return item.original.severity == "error" or item.original.code in LATENT_CODES


def _suggest_fixes(item: CppFinding, suggester: FixSuggester) -> Finding:
    finding, pipeline = item.original, item.run.pipeline
    if finding.code != "undeclared-requirement":
        return suggester.attach_fixes(finding)
    key, analysis = finding.passes
    decl, search, fixes = pipeline[key], Search(item.run.trace), []
    for is_first in (False, True):
        edit = add_requirement(pipeline, decl, analysis, is_first)
        if edit and analysis == "machinemoduleinfo" and decl.machine:
            edit = edit._replace(code=("+ MachineFunctionPass::getAnalysisUsage(AU);",))
        if (
            edit
            and (attempt := search.try_edits((edit,)))
            and not attempt.has_new_errors(search.start)
        ):
            fixes.append(attempt.fix)
            break
    return finding._replace(fixes=tuple(fixes))


def _iter_patch_steps(
    pipeline: CppPipeline, seen: set[bytes]
) -> Iterator[tuple[CppPipeline, tuple[Edit, ...]]]:
    """Yield each patched file in which a finding is gone, and no other has appeared."""
    items = list(filter(_needs_fix, collect_cpp_findings(pipeline)))
    before = {get_signature(item.original) for item in items}
    for item in sorted(items, key=lambda item: item.original.severity != "error"):
        for fix in _suggest_fixes(item, FixSuggester(item.run)).fixes:
            if not fix.safe and item.finding.severity != "error":
                continue
            with suppress(UnsupportedEditError, InputError):
                data = patch_source(item.run.pipeline, fix.pipeline)
                if data in seen:
                    continue
                seen.add(data)
                patched = _read_again(pipeline, data)
                after = [i for i in collect_cpp_findings(patched) if _needs_fix(i)]
                signatures = {get_signature(other.original) for other in after}
                # An error that stops the run hides those after it.
                is_progress = item.run.trace.stopped or signatures <= before
                if get_signature(item.original) not in signatures and is_progress:
                    yield patched, fix.edits


def _read_again(pipeline: CppPipeline, data: bytes) -> CppPipeline:
    source = parse_source(data, pipeline.source.file_name)
    managers = [plain.rules.manager for plain in pipeline.source.pipelines]
    if len(managers) < len(source.pipelines):
        source = source.select_pipeline(not pipeline.is_legacy)
    return next(source.iter_pipelines()).replace(functions=pipeline.functions)
