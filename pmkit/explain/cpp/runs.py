"""Runs the pipeline once for each path through each pass. A finding of only some is conditional."""

from collections import defaultdict
from collections.abc import Iterator

from pmkit.explain.check import collect_findings
from pmkit.explain.cpp.located import (
    CppFinding,
    Signature,
    get_signature,
    list_assumptions,
    locate_finding,
)
from pmkit.explain.faults import Finding
from pmkit.explain.formatting import Line
from pmkit.explain.trace_index import TraceIndex
from pmkit.model.cpp_source import CppPipeline, PassClass
from pmkit.model.passes import Pass

PRESERVATION_CODES = {"transitive-not-preserved", "memoryssa-not-preserved"}
READ_CODES = {"null-result", "stale-result", "used-after-free"}
MISS_CODES = {"not-available", "undeclared-use"}

_ISOLATION = "This run has only the file's passes. An earlier pass can hide this conflict."


class RunChecker:
    def __init__(self, pipeline: CppPipeline) -> None:
        self.pipeline, self.classes = pipeline, pipeline.classes
        self.baseline = TraceIndex(pipeline.run())
        self.runs = {pass_class.decl: self.baseline for pass_class in self.classes.values()}

    def run_variant(self, decl: Pass) -> TraceIndex:
        """Run the pipeline with `decl`, one of the declarations that a pass can have."""
        if decl not in self.runs:
            self.runs[decl] = TraceIndex(self.pipeline.declare(decl).run())
        return self.runs[decl]

    def iter_findings(self) -> Iterator[CppFinding]:
        found = {self.baseline: self._list_findings(self.baseline)}
        conditions: dict[Signature, list[str]] = defaultdict(list)
        for pass_class in self.classes.values():
            paths_by_signature = defaultdict(list)
            for path in pass_class.paths:
                if (run := self.run_variant(path.decl)) not in found:
                    found[run] = self._list_findings(run)
                for signature in found[run]:
                    paths_by_signature[signature].append(path)
            for signature, paths in paths_by_signature.items():
                conditions[signature].append(pass_class.describe_paths(paths))
        for run, findings in found.items():
            for signature, finding in findings.items():
                if signature in conditions:
                    located = self._locate_finding(finding, run, conditions.pop(signature))
                    yield CppFinding(located, finding, run)

    def _list_findings(self, run: TraceIndex) -> dict[Signature, Finding]:
        return {get_signature(f): f for f in collect_findings(run) if self._is_relevant(f)}

    def _is_relevant(self, finding: Finding) -> bool:
        """Omit what concerns only LLVM's passes, and the nulls that a pass declares it expects."""
        if finding.code in READ_CODES and (user := self.classes.get(finding.passes[0])):
            # The simulation requests every requirement, but a visible body may not.
            keys = {request.key for request in user.requests if request.method == "getAnalysis"}
            if keys and keys.isdisjoint(finding.passes):
                return False
        if finding.severity == "error":
            return True
        is_expected = finding.code == "not-available" and finding.severity == "note"
        subjects = finding.passes[: 1 if finding.code in PRESERVATION_CODES else None]
        is_own = not self.classes.keys().isdisjoint(subjects)
        return is_own and not is_expected and finding.code != "needless-declaration"

    def _locate_finding(self, finding: Finding, run: TraceIndex, conditions: list[str]) -> Finding:
        classes = [self.classes[key] for key in finding.passes if key in self.classes]
        for pass_class in classes:
            conditions += list_assumptions(pass_class)
            conditions += _list_request_conditions(finding, pass_class)
        if self._depends_on_order(finding, run):
            conditions.append("the passes run in the order of their definitions")
        if finding.code in MISS_CODES and finding.severity == "warning":
            conditions.append("no pass outside this file computes it earlier")
            # The usual purpose of such a request is to share a result of another file's pass.
            if not any(run.trace.builds.get(key) for key in finding.passes[1:]):
                finding = finding._replace(severity="note")
        if finding.code == "unable-to-schedule":
            finding = finding._replace(notes=(*finding.notes, Line(_ISOLATION)))
        ranked = [rank for c in classes for rank in _iter_ranked_lines(finding, c)]
        line = min(ranked)[-1] if ranked else [*classes, *self.classes.values()][0].line
        return locate_finding(finding, self.pipeline.source, line, conditions)

    def _depends_on_order(self, finding: Finding, run: TraceIndex) -> bool:
        """Whether no pass that `finding` involves has it when it is the only one added."""
        if len(entries := self.pipeline.entries) == 1:
            return False
        involved = [entry for entry in entries if entry.key in finding.passes] or entries
        traces = (run.pipeline.replace(pipeline=[entry]).run() for entry in involved)
        return all(get_signature(finding) not in self._list_findings(TraceIndex(t)) for t in traces)


def _list_request_conditions(finding: Finding, pass_class: PassClass) -> list[str]:
    """The simulation makes every request, including the conditional ones."""
    if finding.code in PRESERVATION_CODES or finding.passes[0] != pass_class.decl.key:
        return []
    if pass_class.is_legacy and finding.code not in READ_CODES | MISS_CODES:
        return []
    conditions = [r.conditions for r in pass_class.requests if r.key in finding.passes[1:2]]
    return [str(condition) for fewest in sorted(conditions, key=len)[:1] for condition in fewest]


def _iter_ranked_lines(finding: Finding, pass_class: PassClass) -> Iterator[tuple[bool, int, int]]:
    """Yield (rank, rank, line) for each call that `finding` may be about. The smallest is best."""
    keys, is_about_preservation = finding.passes, finding.code in PRESERVATION_CODES
    if finding.code in MISS_CODES or not pass_class.is_legacy:
        for request in (request for request in pass_class.requests if request.key in keys):
            yield is_about_preservation, keys.index(request.key), request.line
    for declaration in pass_class.declarations:
        is_mismatch = is_about_preservation != declaration.field.startswith("preserves")
        if declaration.key in keys:
            yield is_mismatch, keys.index(declaration.key), declaration.line
        elif declaration.field == "preserves_cfg" and is_about_preservation:
            yield False, len(keys), declaration.line
