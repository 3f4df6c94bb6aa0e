"""Runs every example in docs/findings.md."""

import re
from pathlib import Path

import pytest

from pmkit import ir, loads
from pmkit.api import check
from pmkit.explain.faults import CODES
from pmkit.explain.sentences import FAULTS

PAGE = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")

EXAMPLES = [
    (severity.lower(), *example)
    for severity, section in re.findall(r"(?ms)^## (Error|Warning|Note)s$(.*?)(?=^## |\Z)", PAGE)
    for example in re.findall(
        r"(?s)### `(.*?)`.*?```toml\n(.*?)```(?:\n\n```text\n(.*?)```)?", section
    )
]

UNFIXABLE_CODES = {
    "dependency-cycle",
    "not-executed",
    "unknown-unit",
    "unknown-usage",
    "unreported-change",
}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: "-".join(example[:2]))
def test_example_produces_its_finding(example, command, tmp_path):
    severity, code, toml_text, expected_output = example
    report = check(loads(toml_text))
    (finding, *_) = (f for f in report if (f.severity, f.code) == (severity, code))
    assert bool(report.errors) == (severity == "error")
    if severity != "note":
        assert bool(finding.fixes) == (code not in UNFIXABLE_CODES)
    for fix in finding.fixes:
        fixed_report = check(fix.pipeline)
        assert not fixed_report.errors
        assert (severity, code) not in [(f.severity, f.code) for f in fixed_report]
    (tmp_path / "example.toml").write_text(toml_text)
    status, stdout, _ = command("check", tmp_path / "example.toml")
    assert status == (severity == "error")
    assert stdout == (expected_output or f"{report}\n")


@ir.transform()
def request_undeclared(function, pm):
    return pm.get_analysis("domtree") is None


@ir.transform()
def omit_change_report(function, pm):
    function.split_edge("entry", "done")
    return False


@ir.transform()
def raise_exception(function, pm):
    return 1 / 0


BODIES = {
    "undeclared-requirement": request_undeclared,
    "unreported-change": omit_change_report,
    "body-failed": raise_exception,
}


@pytest.mark.parametrize("code", BODIES)
def test_body_error_has_documented_code(code):
    program = ir.Program(main="entry: x = 1; goto done\ndone: return x")
    (finding,) = check(program.pipeline(BODIES[code])).errors
    assert finding.code == code
    assert f"| `{code}` |" in PAGE
    assert [fix.sound for fix in finding.fixes] == [True] * (code == "undeclared-requirement")


def test_every_fault_has_a_code_and_every_code_an_example():
    assert FAULTS.keys() <= CODES.keys()
    assert set(CODES.values()) <= {*BODIES, *(code for _, code, _, _ in EXAMPLES)}
