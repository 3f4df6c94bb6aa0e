"""Logs, answers, both managers and real code, in an explorer in real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.explorer_page import DOMTREE, X86


def test_a_log_pasted_from_mail_stays_marked_as_inferred(open_explorer, data):
    explorer = open_explorer()
    box = explorer.paste_text("what is this = ")
    expect(explorer.root.locator(".pm-paste .pm-said")).to_contain_text("pasted text:1")
    expect(box).to_have_value("what is this = ")
    explorer.paste_text((data / "logs/executions.mail.txt").read_text(encoding="utf-8"))
    expect(explorer.managers).to_contain_text("Early CSE")
    expect(box).to_be_hidden()
    notes = explorer.root.locator(".pm-notes")
    expect(notes).to_contain_text(re.compile("inferred.*not understood"))
    explorer.select_pass("Early CSE")
    explorer[f"Early CSE requires {DOMTREE}"].click()
    expect(notes).to_contain_text("not the log itself")
    explorer["Undo"].click()
    expect(explorer.analyses.locator(".fan text").first).to_contain_text("?")


def test_one_of_a_logs_pipelines_can_be_chosen(open_explorer):
    explorer = open_explorer()
    log = "Pass Arguments: -{0}\n  FunctionPass Manager\n    {0}\n"
    explorer.paste_text(log.format("first") + log.format("second"))
    for number, name in enumerate(["first", "second"], 1):
        explorer[f"Show pipeline {number}"].click()
        expect(explorer.rows).to_have_text([name])


def test_a_file_that_jupyter_could_not_carry_is_refused(open_explorer, tmp_path):
    explorer = open_explorer()
    (path := tmp_path / "big.log").write_bytes(b"x" * 8_000_000)
    explorer.root.locator("input[type=file]").set_input_files(path)
    expect(explorer.root.locator(".pm-paste .pm-said")).to_contain_text("open it by its path")


def test_why_follows_the_step_and_the_selection(open_explorer):
    explorer = open_explorer()
    explorer.select_tab("Why")
    answer = explorer["The answer"]
    explorer.press_keys("End", "ArrowUp")
    expect(answer).to_contain_text("'sink' runs")
    explorer["Explain"].select_option(DOMTREE)
    expect(answer).to_contain_text("is built twice")
    answer.locator("li", has_text="It is invalidated").get_by_role("button").click()
    expect(explorer.sentence).to_contain_text("because simplify-cfg does not preserve it")
    answer.get_by_text("Apply").click()
    expect(answer).to_contain_text("is built once")


def test_a_finding_is_fixed_with_a_click(open_explorer):
    explorer = open_explorer("'scenarios/transitive-not-preserved'")
    explorer.select_tab("Findings")
    finding = explorer.root.locator(".pm-finding").first
    expect(finding).to_contain_text(re.compile("error.*- AU.addPreserved.*correct only if"))
    for button in (finding.get_by_text("Apply").last, explorer["Fix every error"]):
        button.click()
        expect(explorer.changes).to_contain_text("Fixed: transitive-not-preserved")
        expect(explorer.root.get_by_text("0 errors")).to_be_visible()
        explorer["Undo"].click()


def test_a_saving_is_applied_and_confirmed_on_llvm(open_explorer, llvm):
    llvm(22)
    explorer = open_explorer(X86)
    explorer.select_tab("Savings")
    line = "AU.addPreserved<MachineDominatorTreeWrapperPass>();"
    explorer[f"Add {line} to Early Machine Loop Invariant Code Motion"].click()
    expect(explorer.changes).to_have_text("MachineDominator Tree Construction: 6 builds, was 7")
    explorer.select_tab("LLVM")
    explorer["Confirm"].click()
    expect(explorer.root.locator(".pm-verdict")).to_contain_text("agrees on all", timeout=90_000)
    explorer["Triple"].fill("riscv64")
    explorer["Capture"].click()
    expect(explorer.managers).to_contain_text("RISC-V Assembly Printer", timeout=90_000)


def test_flipping_between_the_managers(open_explorer, run_python):
    explorer = open_explorer("'scenarios/lost-after-module-pass'")
    explorer["New pass manager"].click()
    expect(explorer.managers).to_contain_text("Function adaptor")
    assert run_python("print(e.pipeline.rules.manager)") == "new"
    explorer.press_keys("Home", "ArrowRight")
    expect(explorer.log).to_contain_text("Running analysis: InnerAnalysisManagerProxy")
    explorer.select_tab("Compare")
    explorer["Two managers"].click()
    counts = explorer["Builds under each manager"].locator("tr", has_text="Profile Estimator")
    expect(counts.locator("td")).to_have_text(["Profile Estimator", "2", "4"])
    expect(explorer.root.locator(".pm-comparison:visible")).to_contain_text("require<estimator>")
    explorer["What differs"].get_by_role("button").click()
    expect(explorer.sentence).to_contain_text("Profile Estimator is computed for function f1")
    explorer["Legacy pass manager"].click()
    expect(explorer.managers).to_contain_text("Function manager")


def test_one_false_box_changes_the_programs_answer(open_explorer):
    explorer = open_explorer("'scenarios/false-preserve'")
    code = explorer.root.locator(".pm-code")
    explorer.find_analysis(DOMTREE).click()
    explorer.press_keys("PageDown", "PageDown", "ArrowDown")
    expect(code).to_contain_text(re.compile(r"goto check\s*\[idom: entry\]"))
    explorer.press_keys("ArrowDown", "ArrowRight", "ArrowRight")
    expect(code).to_contain_text(re.compile(r"- goto check\s*\+ goto done"))
    explorer.press_keys("]")
    expect(code).to_contain_text(re.compile(r"\[idom: check\] ≠\s*\[true: entry\]"))
    explorer.press_keys("End")
    expect(code.locator("footer")).to_contain_text("Now main() returns 0.")
    explorer.select_pass("Thread jumps")
    explorer[f"Thread jumps preserves {DOMTREE}"].click()
    expect(explorer.changes).to_contain_text("main() returns 42, was 0")
    expect(code.locator("footer span")).to_have_text("main() returns 42.")


def test_code_can_be_edited_and_a_mistake_is_kept(open_explorer):
    explorer = open_explorer("'scenarios/false-preserve'")
    explorer.select_tab("Program")
    text = explorer["code"]
    text.fill("entry:\n  goto nowhere")
    text.blur()
    expect(explorer.changes).to_contain_text("nowhere")
    expect(text).to_have_value("entry:\n  goto nowhere")
    text.fill("entry:\n  return 7")
    text.blur()
    expect(explorer.root.locator(".pm-code footer")).to_contain_text("main() returns 7.")


def test_a_python_body_is_not_dropped_from_a_download(open_explorer):
    explorer = open_explorer(
        "pmkit.load('scenarios/false-preserve').add('cse', body=lambda f, am: False)"
    )
    explorer.select_tab("Share")
    expect(explorer.root.get_by_role("alert")).to_contain_text("'cse' has a Python body")
    expect(explorer["Download"]).to_be_disabled()
    explorer["As C++"].click()
    expect(explorer["The pipeline as text"]).to_contain_text("its body is not translated")


def test_the_summary_plots_builds_by_cause(open_explorer):
    explorer = open_explorer()
    explorer.select_tab("Summary")
    row = explorer.root.locator(".pm-summary > button").first
    expect(row.locator("> *")).to_have_text([DOMTREE, "2", "", "simplify-cfg 1"])
    first, repeat = (segment.bounding_box()["width"] for segment in row.locator("i").all())
    assert first == pytest.approx(repeat, abs=1) and first > 20
    row.click()
    expect(explorer.timeline.locator(".pm-track.selected")).to_contain_text(DOMTREE)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bare-crash.txt", "1 error"),
        ("bare-passes.txt", "0 errors"),
        ("bare-usage.cpp", "-  AU.addPreserved"),
    ],
)
def test_any_source_can_be_pasted(open_explorer, data, name, expected):
    explorer = open_explorer()
    [path] = data.rglob(name)
    explorer.paste_text(path.read_text(encoding="utf-8"))
    expect(explorer["Undo"]).to_be_enabled()
    explorer.select_tab("Findings")
    expect(explorer.root.get_by_role("tabpanel")).to_contain_text(expected)
