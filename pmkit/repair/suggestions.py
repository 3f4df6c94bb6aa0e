"""The fixes that `check` suggests for one finding. Each has been run, and adds no error."""

from collections.abc import Callable

from pmkit.explain import findings
from pmkit.explain.faults import Finding
from pmkit.explain.formatting import Line
from pmkit.explain.reasons import is_preserved_by_adaptor
from pmkit.explain.trace_index import TraceIndex
from pmkit.repair.adaptor_edits import invalidate_after
from pmkit.repair.candidates import Candidate, get_risk, list_candidates, sort_proposals
from pmkit.repair.edits import Risk, add_transitive
from pmkit.repair.preserve_edits import add_preserved, remove_preserved
from pmkit.repair.savings import find_candidates, rank_savings
from pmkit.repair.search import Attempt, Fix, Search, explain_missing_fix
from pmkit.trace.causes import Cause

MAX_FIXES_PER_RISK = 2

BUDGETS = {"error": 100_000, "warning": 60_000, "note": 20_000}
"""The search budget for all findings of each severity. It keeps `check` fast on a real back end."""

FINDERS = {
    ("warning", "transitive-not-preserved"): findings.find_unpreserved_transitive,
    ("warning", "false-claim"): findings.find_false_claims,
    ("warning", "undeclared-hold"): findings.find_undeclared_transitive,
    ("warning", "default-implementation"): findings.find_default_implementations,
    ("warning", "not-available"): findings.find_null_results,
    ("warning", "undeclared-use"): findings.find_null_results,
    ("warning", "orphaned-result"): findings.find_orphaned_results,
    ("note", "undeclared-use"): findings.find_null_results,
}
"""The fixable findings other than faults and rebuilds, and the finder that verifies each fix."""


class FixSuggester:
    def __init__(self, index: TraceIndex) -> None:
        self.index, self.trace, self.pipeline = index, index.trace, index.pipeline
        self.searches = {severity: Search(self.trace, size) for severity, size in BUDGETS.items()}
        self.pipeline_search = Search(self.trace)

    def attach_fixes(self, finding: Finding) -> Finding:
        search = self.searches[finding.severity]
        if finding.code == "recomputed":
            savings = rank_savings(search, find_candidates(self.index, finding.passes[:1]))
            return finding._replace(fixes=tuple(saving.fix for saving in savings[:1]))
        if finding._replace(notes=()) in search.start.faults:
            return self._attach_fault_fixes(search, finding)
        finder = FINDERS.get((finding.severity, finding.code))
        if finding.step and self.trace[finding.step].cause is Cause.USE_NOT_PRESERVED:
            finder = findings.find_null_results
        if not finder:
            return finding

        def is_fixed(attempt: Attempt) -> bool:
            remaining = {(f.severity, f.passes[:2]) for f in finder(TraceIndex(attempt.trace))}
            return (finding.severity, finding.passes[:2]) not in remaining

        return finding._replace(fixes=_select_fixes(search, self._propose_edits(finding), is_fixed))

    def _attach_fault_fixes(self, search: Search, fault: Finding) -> Finding:
        def is_fixed(attempt: Attempt) -> bool:
            return all(other.message != fault.message for other in attempt.faults)

        fixes = _select_fixes(search, list_candidates(self.trace, fault.step or 0), is_fixed)
        if fault.severity != "error" or any(fix.safe for fix in fixes):
            return fault._replace(fixes=fixes)
        # No single candidate is a safe fix, so fall back to the search over the whole pipeline.
        best = self.pipeline_search.best_fix
        fixes_fault = best.edits and all(error.message != fault.message for error in best.errors)
        if fixes_fault and (not fixes or get_risk(best.edits) < get_risk(fixes[0].edits)):
            fixes = (best, *(fix for fix in fixes if get_risk(fix.edits) < Risk.REWRITE))
        notes = () if fixes else (Line(explain_missing_fix(self.pipeline, (fault,))),)
        return fault._replace(fixes=fixes, notes=fault.notes + notes)

    def _propose_edits(self, finding: Finding) -> list[Candidate]:
        if finding.code not in findings.LATENT_CODES:
            return list_candidates(self.trace, finding.step or 0)
        pipeline, (key, analysis, *required) = self.pipeline, finding.passes
        decls = [d for d in dict.fromkeys(pipeline.added) if d.key == key] or [pipeline[key]]
        if finding.code == "undeclared-hold":
            return sort_proposals(add_transitive(pipeline, decl, analysis) for decl in decls)
        edits = [remove_preserved(pipeline, decl, analysis, self.trace.results) for decl in decls]
        edits += [add_preserved(pipeline, decl, key) for decl in decls for key in required]
        for node in self.trace.schedule.walk():
            if node.key == key and is_preserved_by_adaptor(node, analysis):
                edits.append(invalidate_after(pipeline, node, pipeline[analysis]))
        return sort_proposals(edits)


def _select_fixes(
    search: Search, candidates: list[Candidate], is_fixed: Callable[[Attempt], bool]
) -> tuple[Fix, ...]:
    """Return a few `candidates` of each risk that pass `is_fixed`. Rewrites are the last resort."""
    fixes: list[Fix] = []
    for edits in candidates:
        risk, risks = get_risk(edits), [get_risk(fix.edits) for fix in fixes]
        has_safer = risk is Risk.REWRITE and any(other < risk for other in risks)
        is_superset = any(set(fix.edits) <= set(edits) for fix in fixes)
        if risks.count(risk) == MAX_FIXES_PER_RISK or has_safer or is_superset:
            continue
        if (attempt := search.try_edits(edits)) and not attempt.has_new_errors(search.start):
            is_distinct = all(fix.pipeline != attempt.pipeline for fix in fixes)
            fixes += [attempt.fix] if is_distinct and is_fixed(attempt) else []
    return tuple(fixes)
