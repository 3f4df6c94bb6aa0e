"""The fixes for a crash message. It has no declarations, so none of them can be tested."""

from pmkit.explain.crashes import format_template, get_signature
from pmkit.explain.faults import Finding
from pmkit.repair.edits import Edit, Risk
from pmkit.repair.search import Fix
from pmkit.trace.trace import Trace


def attach_crash_fixes(trace: Trace, finding: Finding) -> Finding:
    """Each fix changes C++ or -passes text. Its pipeline is unchanged, so it is not `sound`."""
    crash = trace.crash
    assert crash
    signature = get_signature(crash)
    risk = Risk.SAFE if signature.certain else Risk.REWRITE
    fixes = ([format_template(line, crash) for line in lines] for lines in signature.fixes)
    edits = (Edit(summary, tuple(code), "", risk=risk) for summary, *code in fixes)
    return finding._replace(fixes=tuple(Fix((edit,), trace.pipeline, (finding,)) for edit in edits))
