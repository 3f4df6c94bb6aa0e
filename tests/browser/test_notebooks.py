"""The playground, the parts by themselves, and Jupyter's other front ends."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.explorer_page import DOMTREE, ExplorerPage


def test_the_playground_on_a_real_back_end(jupyter, notebook_page, request):
    page = notebook_page
    shutil.copy(request.config.rootpath / "notebooks/playground.ipynb", jupyter.directory)
    jupyter.open_notebook(page, "playground.ipynb")
    tour, x86 = (ExplorerPage(page.locator(".pmkit-explorer").nth(index)) for index in range(2))
    expect(x86.managers).to_contain_text("Greedy Register Allocator")
    initial_counter = tour.counter.text_content()

    x86.press_keys("PageDown", "ArrowDown")
    expect(x86.current).to_have_text("Expand Atomic instructions")
    expect(x86.log).to_have_text("Executing Pass 'Expand Atomic instructions' on Function 'f'...")
    trees = x86.rows.filter(has_text=f"Machine{DOMTREE}")
    expect(trees).to_have_count(7)

    x86.select_tab("Matrix")
    x86["Filter passes"].fill("cmov")
    x86["Filter analyses"].fill("machinedomtree")
    x86[f"X86 cmov Conversion preserves Machine{DOMTREE}"].click()
    expect(x86.changes).to_contain_text(f"Machine{DOMTREE}: 6 builds, was 7")
    expect(trees).to_have_count(6)

    x86.select_tab("Passes")
    x86.root.get_by_role("tabpanel").get_by_placeholder("Add a pass").fill("machine-cse")
    page.keyboard.press("Enter")
    expect(trees).to_have_count(7)
    expect(x86.rows.filter(has_text="Machine Common Subexpression")).to_have_count(2)

    # The other explorer is unaffected.
    expect(tour.counter).to_have_text(initial_counter)
    expect(tour["Undo"]).to_be_disabled()
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    expect(page.locator(".jp-RenderedSVG img").first).to_be_visible()


@pytest.mark.parametrize("front_end", ["notebook", "voila"])
def test_other_front_ends(jupyter, notebook_page, front_end):
    page = notebook_page
    name = jupyter.write_notebook(
        "from pmkit_widgets import *\nExplorer()",
        "bench = Workbench('scenarios/tour')\n"
        "display(Stepper(bench), Toggle(bench, 'simplify-cfg', 'preserves', 'domtree'))",
        "Timeline(bench)",
    )
    jupyter.open_notebook(page, name, front_end)
    explorer = ExplorerPage(page.locator(".pmkit-explorer"))
    explorer.press_keys("ArrowRight")
    expect(explorer.find_analysis(DOMTREE)).to_contain_text("live")
    explorer.select_pass("cse")
    explorer[f"cse preserves {DOMTREE}"].click()
    expect(explorer.changes).to_have_text(f"{DOMTREE}: 3 builds, was 2")

    stepper, timeline = (
        ExplorerPage(page.get_by_label(f"pmkit {n}")) for n in ("stepper", "timeline")
    )
    expect(timeline.root.locator(".pm-life")).to_have_count(3)
    page.get_by_role("checkbox", name="simplify-cfg preserves").check()
    expect(timeline.root.locator(".pm-life")).to_have_count(2)
    stepper.press_keys(*["ArrowDown"] * 3)
    expect(timeline.root.locator(".pm-columns > .current")).to_have_text("hoist")

    expect(page.locator(".pmkit-snapshot:visible")).to_have_count(0)

    # With no pmkit in them, both front ends log errors, and Voilà asks a CDN for icons and MathJax.
    own_errors = r"blob:|anywidget\]|pmkit|outside request: (?!.*(fontawesome|mathjax))"
    page.errors[:] = [error for error in page.errors if re.search(own_errors, error)]
