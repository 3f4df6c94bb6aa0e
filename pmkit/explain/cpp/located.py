"""Adds a line and a condition to a finding."""

from collections.abc import Iterable
from typing import NamedTuple

from pmkit.explain.faults import Finding
from pmkit.explain.trace_index import TraceIndex
from pmkit.model.cpp_source import UNKNOWN, CppSource, PassClass

type Signature = tuple[str, str, tuple[str, ...]]


class CppFinding(NamedTuple):
    finding: Finding
    """With its location and its condition."""
    original: Finding
    run: TraceIndex
    """A run in which `original` applies."""


def get_signature(finding: Finding) -> Signature:
    """Return what identifies `finding` across runs."""
    return finding.code, finding.severity, finding.passes


def locate_finding(
    finding: Finding, source: CppSource, line: int, conditions: Iterable[object] = ()
) -> Finding:
    """An error that depends on any of `conditions` is only a warning."""
    finding = finding._replace(location=f"{source.file_name}:{line}")
    if not (clauses := list(dict.fromkeys(filter(None, map(str, conditions))))):
        return finding
    condition = ("; and " if any(", or " in c for c in clauses) else " and ").join(clauses)
    severity = "warning" if finding.severity == "error" else finding.severity
    message = f"Conditional, if {condition}: {finding.message}"
    return finding._replace(severity=severity, message=message, condition=condition)


def list_assumptions(pass_class: PassClass) -> list[str]:
    """Return a condition for each piece of code in `pass_class` that the reader cannot follow."""
    return [f"{d.name} declares nothing" for d in pass_class.declarations if d.field == UNKNOWN]
