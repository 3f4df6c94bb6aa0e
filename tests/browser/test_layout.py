"""Cause and effect on one screen, at 1366 x 768."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.explorer_page import DOMTREE, LOOPS, X86

MACHINE_DOMTREE = f"Machine{DOMTREE}"


@pytest.mark.parametrize("sidebar", ["expandLeft", "collapseLeft"])
@pytest.mark.parametrize(
    ("source", "name", "analysis"),
    [("tour", "simplify-cfg", DOMTREE), (X86, "X86 cmov Conversion", MACHINE_DOMTREE)],
)
def test_the_toggle_the_diagram_and_the_chart_are_visible_together(
    open_explorer, lab, sidebar, source, name, analysis
):
    lab.evaluate(f"jupyterapp.shell.{sidebar}()")
    explorer = open_explorer(source)
    explorer.select_pass(name)
    (toggle := explorer[f"{name} preserves {analysis}"]).click()
    expect(explorer.changes).to_contain_text(re.compile(f"{analysis}: . builds?, was"))
    changed_node = explorer.managers.locator(".node.changed", has_text=name)
    changed_bar = (
        explorer.timeline.locator(".pm-track", has_text=analysis).locator(".changed").first
    )
    for element in (explorer["Open"], toggle, changed_node, changed_bar, explorer.timeline):
        expect(element).to_be_in_viewport(ratio=0.95)
    expect(explorer.find_analysis(analysis)).to_contain_class("changed")


def test_passes_are_added_and_reordered_on_the_diagram(open_explorer, run_python):
    explorer = open_explorer()
    transforms, keyboard = explorer.managers.locator(".node.transform"), explorer.page.keyboard
    explorer.select_pass("hoist")
    explorer["Add a pass"].click()
    keyboard.type("mine")
    explorer["Define a new pass"].click()
    expect(transforms).to_have_text(["hoist", "mine", "cse", "simplify-cfg", "sink"])
    explorer[f"mine requires transitively {LOOPS}"].click()
    explorer["Move down (Alt+↓)"].click()
    expect(transforms).to_have_text(["hoist", "cse", "mine", "simplify-cfg", "sink"])
    explorer.managers.get_by_label("hoist").drag_to(explorer.managers.get_by_label("cse"))
    expect(transforms).to_have_text(["cse", "hoist", "mine", "simplify-cfg", "sink"])
    explorer.managers.get_by_label("sink").focus()
    for key in ("Alt+ArrowUp", "Alt+ArrowUp"):
        keyboard.press(key)
    expect(transforms).to_have_text(["cse", "hoist", "sink", "mine", "simplify-cfg"])
    keyboard.press("Delete")
    expect(transforms).to_have_text(["cse", "hoist", "mine", "simplify-cfg"])
    assert run_python("print(*e.pipeline['mine'].transitive)") == "loops"


def test_live_analyses_and_the_users_own_come_first(open_explorer, run_python):
    explorer = open_explorer(f"{X86}.declare('mine', analysis=True)")
    explorer["Step"].fill(run_python("print(e.trace.find_builds('peephole-opt')[0])"))
    explorer.press_keys("ArrowRight")
    states = explorer.analyses.locator(".pm-state")
    expect(states.first).to_contain_text("being shared")
    assert all("live" in state for state in states.all_text_contents()[1:7])
    explorer.select_tab("Matrix")
    first_column = explorer.root.locator(".pm-matrix th[scope=col]").first
    expect(first_column).to_have_text("mine")
    expect(first_column).to_be_in_viewport(ratio=0.95)


def test_lanes_are_labelled_under_the_new_manager(open_explorer):
    explorer = open_explorer("tour.with_function('g').edit('sink', changes=False).run('new')")
    track = explorer.timeline.locator(".pm-track", has_text="DominatorTreeAnalysis").last
    expect(track.locator(".pm-lane-names small")).to_have_text(["f", "g"])


def test_each_rebuild_shows_its_cause(open_explorer):
    explorer = open_explorer(X86)
    explorer.find_analysis(MACHINE_DOMTREE).click()
    track = explorer.timeline.locator(".pm-track.selected")
    expect(track.locator("[data-mark=lost], [data-mark=invalidated]")).to_have_count(6)
    explorer[f"{MACHINE_DOMTREE}, result 2"].click()
    explorer.timeline.get_by_text("Created", exact=True).click()
    expect(explorer.sentence).to_contain_text("does not preserve it")
    explorer["Go to the cause"].click()
    expect(explorer.current).to_contain_text("Finalize ISel")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("dominator tree", DOMTREE),
        ("domtree", DOMTREE),
        ("DominatorTreeAnalysis", DOMTREE),
        ("MachineDominatorTreeWrapperPass", MACHINE_DOMTREE),
        ("LoopInfo", LOOPS),
        ("LICM", "Early Machine Loop Invariant Code Motion"),
    ],
)
def test_search_finds_what_people_type(open_explorer, query, expected):
    explorer = open_explorer(X86)
    (search := explorer["Search passes and analyses"]).fill(query)
    search.press("Enter")
    expect(explorer.root.locator(".pm-selection > b")).to_have_text(expected)


def test_the_current_pass_is_in_view_after_the_diagram_is_scaled(notebook_page, jupyter):
    cell = "import pmkit; e = pmkit.explore('recordings/x86_64-O2'); e.step = 1515; e"
    notebook_page.set_viewport_size({"width": 1366, "height": 1000})
    jupyter.open_notebook(notebook_page, jupyter.write_notebook(cell))
    expect(notebook_page.locator(".pm-cfg")).to_be_visible()
    expect(notebook_page.locator(".pm-managers .node.current")).to_be_in_viewport()
