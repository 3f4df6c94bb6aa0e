"""The findings of a C++ file, each with its line and with the condition under which it applies.

`runs` simulates each path through each pass, and `calls` compares the calls within one pass.
"""

from pmkit.explain.cpp.calls import CallChecker
from pmkit.explain.cpp.located import CppFinding
from pmkit.explain.cpp.runs import RunChecker
from pmkit.model.cpp_source import CppPipeline


def collect_cpp_findings(pipeline: CppPipeline) -> list[CppFinding]:
    """Return the findings of the passes of both managers, starting with those of `pipeline`."""
    items: list[CppFinding] = []
    for sibling in pipeline.list_siblings():
        runs = RunChecker(sibling)
        items += runs.iter_findings()
        for pass_class in sibling.classes.values():
            items += CallChecker(runs, pass_class).iter_findings()
    return items
