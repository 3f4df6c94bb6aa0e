"""`check` on C++: locations and conditions."""

import json

import pytest

import pmkit
from tests.cpp.snippets import LOOPS, TREE, make_run, make_usage

KEEP_LOOPS, KEEP_TREE = f"AU.addPreserved<{LOOPS}>();", f"AU.addPreserved<{TREE}>();"


def list_findings(text, code=None):
    """Return (line, severity, code, condition) for the findings of `code`, or else non-notes."""
    report = pmkit.check(pmkit.loads(text, "a.cpp"))
    selected = (f for f in report if (f.code == code if code else f.severity != "note"))
    return [(int(f.location[6:]), f.severity, f.code, f.condition) for f in selected]


def test_bare_usage(command, data):
    path = data / "cpp" / "bare-usage.cpp"
    status, stdout, stderr = command("check", path)
    assert stdout.startswith(f"{path}:3: warning: 'Hoist' preserves 'Natural Loop Information' but")
    assert (status, stderr) == (0, "note: Hoist is assumed to be a function pass.\n")
    (finding,) = json.loads(command("check", path, "--json")[1])["findings"]
    assert finding["code"] == "transitive-not-preserved"
    assert (finding["location"], finding["condition"]) == (f"{path}:3", None)


def test_check_covers_both_managers(data):
    report = pmkit.check(data / "cpp" / "both-managers.cpp")
    assert [(f.code, int(f.location.rpartition(":")[2])) for f in report] == [
        ("undeclared-requirement", 57),
        ("transitive-not-preserved", 36),
        ("uninitialized-dependency", 35),
        ("conditional-declaration", 62),
        ("needless-declaration", 66),
    ]


def test_the_manager_option_selects_the_passes(command, data):
    status, stdout, _ = command("check", data / "cpp" / "both-managers.cpp", "--manager", "new")
    assert (status, "'PeelPass'" in stdout, "'Peel loops'" in stdout) == (0, True, False)


@pytest.mark.parametrize(
    ("body", "condition"),
    [
        (f"{KEEP_LOOPS} if (Fast) {KEEP_TREE}", "`Fast` is false"),
        (f"if (!Fast) {KEEP_LOOPS}", "`Fast` is false"),
        (f"{KEEP_LOOPS} if (Level != 0) return; {KEEP_TREE}", "`Level == 0` is false"),
        (f"{KEEP_LOOPS}\n#ifndef NDEBUG\n{KEEP_TREE}\n#endif", "`defined(NDEBUG)` is true"),
        (f"{KEEP_LOOPS} switch (M) {{ case 1: break; default: {KEEP_TREE} }}", "`M == 1` is true"),
        (
            f"{KEEP_LOOPS} Other::getAnalysisUsage(AU);",
            "`Other::getAnalysisUsage(AU)` declares nothing",
        ),
        (
            f"{KEEP_LOOPS} for (auto X : IDs) AU.addPreservedID(X);",
            "`AU.addPreservedID(X)` declares nothing",
        ),
        (f"if (A) {KEEP_LOOPS} else {KEEP_LOOPS}", None),
        (f"{KEEP_LOOPS} if (A) AU.addRequired<{TREE}>();", None),
    ],
)
def test_a_finding_has_the_condition_of_its_paths(body, condition):
    assert list_findings(make_usage(body)) == [
        (2, "warning", "transitive-not-preserved", condition)
    ]


@pytest.mark.parametrize(
    "body",
    [
        f"if (A) {KEEP_LOOPS} if (A) {KEEP_TREE}",
        f"if (A && B) {KEEP_LOOPS} if (A) {KEEP_TREE}",
        f"if (A) {KEEP_LOOPS} if (B || A) {KEEP_TREE}",
        f"if (A || B) {KEEP_TREE} if (A) {KEEP_LOOPS}",
    ],
)
def test_an_infeasible_path_has_no_finding(body):
    assert list_findings(make_usage(body)) == []


def test_conditional_declarations_are_reported():
    text = make_usage(f"AU.addRequired<{TREE}>();\nif (Fast)\nAU.addRequired<{LOOPS}>();")
    code = "conditional-declaration"
    assert list_findings(text, code) == [(4, "note", code, "`Fast` is true")]
    assert "conditional. The run assumes that `Fast` is true." in pmkit.read(text).notes[-1]
    body = """PreservedAnalyses PA; if (!Changed) return PreservedAnalyses::all();
        if (Deep) AM.getResult<LoopAnalysis>(F);
        if (!Split) PA.preserveSet<CFGAnalyses>();
        return PA;"""
    expected = [(4, "note", code, "`Split` is false"), (3, "note", code, "`Deep` is true")]
    assert list_findings(make_run(body), code) == expected


@pytest.mark.parametrize(
    ("requirement", "guard", "expected"),
    [
        ("", "", [(4, "error", "undeclared-requirement", None)]),
        ("", "if (A)", [(4, "warning", "undeclared-requirement", "`A` is true")]),
        ("if (A) @", "", [(4, "warning", "undeclared-requirement", "`A` is false")]),
        ("if (A) @", "if (A)", []),
        ("if (A) @", "if (!A) return false;", []),
        ("Other::getAnalysisUsage(AU);", "", []),
    ],
)
def test_get_analysis_needs_a_requirement(requirement, guard, expected):
    text = make_usage(requirement.replace("@", f"AU.addRequired<{TREE}>();"))
    text += f"bool P::runOnFunction(Function &F) {{ {guard} getAnalysis<{TREE}>(); return true; }}"
    assert list_findings(text) == expected


def test_a_machine_pass_must_call_its_base_class():
    text = make_usage("AU.setPreservesCFG();", "struct P : MachineFunctionPass {};\n")
    assert list_findings(text) == [(2, "error", "undeclared-requirement", None)]


def test_an_error_that_depends_on_the_order_of_passes_is_conditional():
    first = make_usage(f"AU.addRequired<{LOOPS}>();\n{KEEP_LOOPS}")
    second = make_usage(f"AU.addRequired<{LOOPS}>();").replace("P::", "Q::")
    condition = "the passes run in the order of their definitions"
    assert list_findings(first + second) == [(3, "warning", "transitive-not-preserved", condition)]


def test_a_request_at_the_wrong_level():
    text = make_run("AM.getResult<CallGraphAnalysis>(F);\nreturn PreservedAnalyses::all();")
    assert list_findings(text) == [(2, "error", "wrong-level", None)]


def test_an_edited_pipeline_no_longer_refers_to_the_file(data):
    edited = pmkit.load(data / "cpp" / "bare-usage.cpp").add("later", requires=["loops"])
    (error,) = pmkit.check(edited).errors
    assert (error.code, error.location) == ("transitive-not-preserved", None)
