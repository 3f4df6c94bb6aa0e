"""Focus, text commits, repeated clicks and shortcuts."""

import re

import pytest
from playwright.sync_api import expect

from pmkit_widgets.explorer import TABS
from tests.browser.explorer_page import DOMTREE, LOOPS, X86

LOG = "Pass Arguments: -{0}\n  FunctionPass Manager\n    {0}\n"


def expect_stepping(explorer):
    before = explorer.counter.text_content()
    explorer.page.keyboard.press("ArrowRight")
    expect(explorer.counter).not_to_have_text(before)


def test_keys_work_after_a_click_on_an_analysis(open_explorer):
    explorer = open_explorer()
    explorer.find_analysis(DOMTREE).click()
    expect_stepping(explorer)
    explorer.page.keyboard.press("Tab")
    expect(explorer.find_analysis(DOMTREE)).not_to_be_focused()


def test_keys_work_after_a_step_hides_the_focused_toggle(open_explorer):
    explorer = open_explorer()
    explorer.select_pass("cse")
    explorer[f"cse preserves {DOMTREE}"].click()
    expect(explorer["Undo"]).to_be_enabled()
    expect_stepping(explorer)
    explorer.page.keyboard.press("ArrowLeft")  # The current pass is now a manager, without sets.
    expect(explorer.analyses.locator(".pm-slot b")).to_have_text("Function manager")
    explorer.page.wait_for_timeout(100)
    expect_stepping(explorer)


@pytest.mark.parametrize(
    ("tab", "menu", "option"),
    [
        ("Analyses", "Step by", "Every event"),
        ("Analyses", "Open", "scenarios/verify-skipped"),
        ("Rules", "LLVM release", "14"),
        ("Why", "Explain", DOMTREE),
    ],
)
def test_keys_step_after_a_menu_choice(open_explorer, tab, menu, option):
    explorer = open_explorer()
    explorer.select_tab(tab)
    explorer[menu].focus()
    explorer[menu].select_option(option)
    explorer.page.wait_for_timeout(500)
    expect_stepping(explorer)
    expect(explorer[menu].locator("option:checked")).to_have_text(option)


def test_enter_commits_a_text_field_and_the_focus_stays(open_explorer, run_python):
    explorer = open_explorer()
    explorer.select_pass("cse")
    explorer.select_tab("Passes")
    explorer["name"].fill("Renamed")
    explorer["name"].press("Enter")
    expect(explorer.managers).to_contain_text("Renamed")
    expect(explorer.root.locator(".pm-details strong")).to_have_text("Renamed")
    expect(explorer["name"]).to_be_focused()
    explorer.page.keyboard.press("Control+z")
    expect(explorer["name"]).to_have_value("cse")
    explorer.select_tab("Rules")
    explorer["Opt-bisect limit"].fill("2")
    explorer["Opt-bisect limit"].press("Enter")
    expect(explorer["Undo"]).to_be_enabled()
    assert run_python("print(e.pipeline.rules.bisect_limit)") == "2"


@pytest.mark.parametrize(
    ("tab", "name"),
    [
        ("Analyses", f"cse preserves {DOMTREE}"),
        ("Analyses", "Move down (Alt+↓)"),
        ("Analyses", "New pass manager"),
        ("Matrix", f"cse requires {LOOPS}"),
        ("Passes", "Move down cse"),
        ("Passes", "preserves_cfg"),
        ("Program", "Add a loop"),
        ("Rules", "Verify preserved analyses"),
    ],
)
def test_an_edit_keeps_the_focus_and_can_be_undone_by_key(open_explorer, tab, name):
    explorer = open_explorer()
    explorer.select_pass("cse")
    explorer.select_tab(tab)
    explorer[name].click()
    expect(explorer["Undo"]).to_be_enabled()
    explorer.page.wait_for_timeout(300)  # The tab is redrawn after the stage.
    expect(explorer[name]).to_be_focused()
    explorer.page.keyboard.press("Control+z")
    expect(explorer["Undo"]).to_be_disabled()


def test_a_second_pasted_log_replaces_the_first(open_explorer):
    explorer = open_explorer()
    page, box = explorer.page, explorer["A log or a pipeline file"]

    def paste_log(name):
        page.evaluate("text => navigator.clipboard.writeText(text)", LOG.format(name))
        page.keyboard.press("Control+v")

    for names in (["first"], ["unread", "second"]):
        explorer["Paste a log or a pipeline file"].click()
        for name in names:
            paste_log(name)
        expect(box).to_have_value(LOG.format(names[-1]))
        explorer["Read it"].click()
        expect(explorer.rows).to_have_text(names[-1:])
    explorer["Undo"].click()
    expect(explorer.rows).to_have_text(["first"])


def test_a_renamed_loop_keeps_its_name(open_explorer, run_python):
    explorer = open_explorer("tour.add('rotate', kind='loop').with_function('f', loops=['a'])")
    explorer.select_tab("Program")
    explorer["Name of loop a"].fill("outer")
    explorer["Add a loop inside a"].click()  # The blur and the click are two edits in a row.
    expect(explorer["Name of loop loop1"]).to_be_visible()
    expect(explorer["Name of loop outer"]).to_have_value("outer")
    names = run_python("print(*sorted(loop.name for loop in e.pipeline.functions['f'].loop_order))")
    assert names == "loop1 outer"


@pytest.mark.parametrize(
    ("tab", "name"), [("Passes", "Remove cse"), ("Analyses", "Remove (Delete)")]
)
@pytest.mark.parametrize("delay", [0, 120])
def test_a_double_click_removes_one_entry(open_explorer, run_python, tab, name, delay):
    explorer = open_explorer()
    explorer.select_pass("cse")
    explorer.select_tab(tab)
    explorer[name].dblclick(delay=delay)
    expect(explorer["Undo"]).to_be_enabled()
    explorer.page.wait_for_timeout(300)
    assert run_python("print(*(it.key for it in e.pipeline.entries))") == "hoist simplify-cfg sink"


def test_a_declaration_can_be_deleted(open_explorer, run_python):
    explorer = open_explorer()
    explorer["Add a pass"].click()
    explorer.page.keyboard.type("ranges")
    explorer["Define a new analysis"].click()
    explorer.select_tab("Passes")
    explorer["Delete the declaration of ranges"].click()
    expect(explorer.root.locator(".pm-entries")).not_to_contain_text("ranges")
    assert run_python("print(e.pipeline == tour)") == "True"


def test_a_short_name_adds_that_pass_or_offers_a_choice(open_explorer):
    explorer = open_explorer()
    keyboard = explorer.page.keyboard
    explorer["Add a pass"].click()
    keyboard.type("gv")
    keyboard.press("Enter")
    expect(explorer.root.locator(".pm-offers button").first).to_be_focused()
    expect(explorer["Undo"]).to_be_disabled()
    keyboard.press("Escape")
    explorer["Add a pass"].click()
    explorer.root.get_by_placeholder("Add a pass").fill("cse")
    keyboard.press("Enter")
    expect(explorer.rows.filter(has_text=re.compile("^cse$"))).to_have_count(2)


def test_a_pinned_pipeline_can_be_unpinned(open_explorer):
    explorer = open_explorer()
    explorer.select_tab("Compare")
    explorer["Pin this pipeline on the left"].click()
    expect(explorer.root.locator(".pm-comparison:visible thead")).to_contain_text("Pinned")
    explorer["Unpin"].click()
    expect(explorer.root.locator(".pm-comparison:visible thead")).to_contain_text("As opened")


def test_the_code_view_saves_the_function_on_screen(open_explorer, run_python):
    explorer = open_explorer("'scenarios/false-preserve'")
    for name in run_python("print(*e.pipeline.functions)").split():
        explorer["Function to show"].select_option(name)
        expect(explorer.root.locator(".pm-cfg text").first).to_have_text(name)
        assert f'label="{name}\\n"' in explorer.read_download("Save Code as DOT")


def test_the_tab_key_reaches_every_control_and_leaves(open_explorer):
    explorer = open_explorer()
    explorer.select_pass("cse")
    explorer.root.evaluate("el => el.closest('.pmkit').focus()")
    for tab in (None, *TABS):
        scope = explorer.root.get_by_role("tabpanel") if tab else explorer.root
        if tab:
            explorer.select_tab(tab)
            explorer.page.wait_for_timeout(200)
            expect(explorer.root.locator("[aria-busy=true]")).to_have_count(0)
        stops = scope.evaluate_handle(
            """(root) => {
              const stops = new Set([...root.querySelectorAll("button, input, select, summary")]
                .filter((el) => el.checkVisibility({ visibilityProperty: true }))
                .filter((el) => !el.disabled && el.tabIndex >= 0));
              root.addEventListener("focusin", ({ target }) => stops.delete(target));
              return stops;
            }"""
        )
        for _ in range(200):
            explorer.page.keyboard.press("Tab")
            if not scope.evaluate("el => el.contains(document.activeElement)"):
                break
        else:
            pytest.fail(f"the focus is trapped in {tab}")
        assert stops.evaluate("stops => [...stops].map((el) => el.outerHTML)") == []


def test_long_lists_and_tabs_are_navigated_with_arrow_keys(open_explorer):
    explorer = open_explorer(X86)
    keyboard = explorer.page.keyboard
    explorer["Save Managers as DOT"].focus()
    for key in ("Tab", "ArrowDown", "Enter"):
        keyboard.press(key)
    expect(explorer.managers.locator(".node.selected").first).to_be_focused()
    explorer.root.get_by_role("tab", name="Analyses").focus()
    keyboard.press("ArrowRight")
    expect(explorer.root.locator(".pm-matrix")).to_be_visible()
