"""The findings that follow from the calls in one pass, without a run."""

from collections import defaultdict
from collections.abc import Iterator

from pmkit.explain.cpp.located import CppFinding, list_assumptions, locate_finding
from pmkit.explain.cpp.runs import RunChecker
from pmkit.explain.faults import Finding
from pmkit.explain.findings import iter_needless_usage
from pmkit.explain.formatting import Line, join_names, quote_name
from pmkit.model.cpp_source import REQUIREMENT_FIELDS, UNKNOWN, Condition, PassClass, Path, Request
from pmkit.model.passes import Pass
from pmkit.model.preservation import get_preservation

VERBS = {
    "requires": "requires",
    "transitive": "transitively requires",
    "uses": "declares a use of",
    "preserves": "preserves",
    "abandons": "abandons",
    "preserves_cfg": "preserves the CFG",
    "preserves_all": "preserves everything",
    "preserves_all_on": "preserves all analyses on",
}

_CONSEQUENCE = "A build with assertions aborts here. Any other build dereferences a null pointer."


class CallChecker:
    def __init__(self, runs: RunChecker, pass_class: PassClass) -> None:
        self.runs, self.pipeline, self.pass_class = runs, runs.pipeline, pass_class

    def iter_findings(self) -> Iterator[CppFinding]:
        yield from self._find_undeclared_requirements()
        yield from self._find_conditional_declarations()
        yield from self._find_conditional_requests()
        yield from self._find_needless_declarations()
        yield from self._find_uninitialized_dependencies()

    def _make_finding(self, code: str, severity: str, predicate: str, key: str) -> Finding:
        decl = self.pass_class.decl
        passes = decl.key, *filter(None, [key])
        return Finding(code, severity, f"{quote_name(decl)} {predicate}.", passes)

    def _make_note(
        self, code: str, predicate: str, key: str, line: int, *conditions: object
    ) -> CppFinding:
        finding = self._make_finding(code, "note", predicate, key)
        located = locate_finding(finding, self.pipeline.source, line, conditions)
        return CppFinding(located, finding, self.runs.baseline)

    def _quote_key(self, key: str) -> str:
        return quote_name(self.pipeline[key])

    def _find_undeclared_requirements(self) -> Iterator[CppFinding]:
        pass_class, reported_keys = self.pass_class, set()
        for request in sorted(
            pass_class.requests, key=lambda r: len(r.conditions) + len(r.receiver)
        ):
            paths = [path for path in pass_class.paths if _lacks_requirement(path, request)]
            if not paths or request.key in reported_keys:
                continue
            condition = pass_class.describe_paths(paths)
            if condition and (request.conditions or request.receiver):
                continue  # The call may test the requirement's condition in another spelling.
            reported_keys.add(request.key)
            predicate = f"calls getAnalysis<{request.name}>() but does not require it"
            if request.method == "MachineFunctionPass":
                predicate = "does not call MachineFunctionPass::getAnalysisUsage, so it does not "
                predicate += (
                    f"require {self._quote_key(request.key)}, which its base class requests"
                )
            finding = self._make_finding("undeclared-requirement", "error", predicate, request.key)
            finding = finding._replace(notes=(Line(_CONSEQUENCE),))
            receiver = request.receiver and f"{request.receiver} refers to this pass"
            conditions = condition, receiver, *request.conditions
            located = locate_finding(finding, self.pipeline.source, request.line, conditions)
            yield CppFinding(located, finding, self.runs.run_variant(paths[0].decl))

    def _find_conditional_declarations(self) -> Iterator[CppFinding]:
        paths_by_call = defaultdict(list)
        for path in self.pass_class.paths:
            for call in {(d.field, d.key or d.name) for d in path.declarations}:
                paths_by_call[call].append(path)
        reported = set()
        for declaration in self.pass_class.declarations:
            field, key, name = declaration.field, declaration.key, declaration.name
            if field == UNKNOWN:
                predicate = f"may declare more in {name}, which pmkit cannot follow"
                yield self._make_note("unknown-declaration", predicate, "", declaration.line)
                continue
            predicate = f"{VERBS[field]} {self._quote_key(key) if key else name}".rstrip()
            if declaration.inherited_from:
                predicate = f"calls {declaration.inherited_from}"
            condition = self.pass_class.describe_paths(paths_by_call[field, key or name])
            if condition and predicate not in reported:
                reported.add(predicate)
                code = "conditional-declaration"
                yield self._make_note(code, predicate, key, declaration.line, condition)

    def _find_conditional_requests(self) -> Iterator[CppFinding]:
        """Under the new manager, a request is the only declaration of a requirement."""
        by_key = defaultdict(list)
        for request in () if self.pass_class.is_legacy else self.pass_class.requests:
            by_key[request.key].append(request)
        for key, (first, *others) in by_key.items():
            if first.conditions and all(other.conditions for other in others):
                code, predicate = "conditional-declaration", f"calls {first.method}<{first.name}>"
                yield self._make_note(code, predicate, key, first.line, *first.conditions)

    def _find_needless_declarations(self) -> Iterator[CppFinding]:
        """Report only the file's own calls, and only those that are needless on every path."""
        paths = self.pass_class.paths
        reasons = {decl: self._list_needless_usage(decl) for decl in {path.decl for path in paths}}
        for declaration in self.pass_class.declarations:
            field, key = declaration.field, declaration.key
            found = [
                reasons[p.decl].get((field, key), "")
                for p in paths
                if declaration in p.declarations
            ]
            if all(found) and not declaration.inherited_from:
                verb = "preserve" if field == "preserves" else "declare a use of"
                predicate = f"need not {verb} {self._quote_key(key)}: {found[0]}"
                conditions = list_assumptions(self.pass_class) * ("invalidates" in found[0])
                code = "needless-declaration"
                yield self._make_note(code, predicate, key, declaration.line, *conditions)

    def _list_needless_usage(self, decl: Pass) -> dict[tuple[str, str], str]:
        pipeline, reasons = self.pipeline, {}
        for key in decl.preserves if not pipeline.is_legacy and decl.kind == "function" else ():
            dependencies = (pipeline[other] for other in pipeline[key].transitive)
            if lost := [d for d in dependencies if not get_preservation(pipeline, decl, d.key)]:
                reasons["preserves", key] = f"it invalidates {join_names(lost)}, and so that result"
        return reasons | {(field, key): r for field, key, r in iter_needless_usage(pipeline, decl)}

    def _find_uninitialized_dependencies(self) -> Iterator[CppFinding]:
        if (dependencies := self.pass_class.dependencies) is None:
            return
        initialized = [dependency.key for dependency in dependencies]
        for key in initialized:  # A worklist: a dependency initializes its own.
            required = self.pipeline[key].required if key in self.pipeline else ()
            initialized += [other for other in required if other not in initialized]
        for declaration in self.pass_class.declarations:
            key = declaration.key
            is_own = declaration.field in REQUIREMENT_FIELDS and not declaration.inherited_from
            if is_own and key not in initialized and self.pipeline[key].kind != "immutable":
                initialized.append(key)
                predicate = f"has no INITIALIZE_PASS_DEPENDENCY for {self._quote_key(key)}, "
                predicate += "so LLVM can create that only if other code has initialized it"
                yield self._make_note("uninitialized-dependency", predicate, key, declaration.line)


def _lacks_requirement(path: Path, request: Request) -> bool:
    is_excluded = any(Condition(c.text, not c.value) in path.conditions for c in request.conditions)
    if is_excluded or request.method not in ("getAnalysis", "MachineFunctionPass"):
        return False
    return not any(
        d.field == UNKNOWN or (d.field in REQUIREMENT_FIELDS and d.key == request.key)
        for d in path.declarations
    )
