"""axe-core on every tab, in both of JupyterLab's themes."""

import pytest
from playwright.sync_api import expect

from pmkit_widgets.explorer import TABS
from tests.browser.explorer_page import DOMTREE

FIND_VIOLATIONS = """async () => {
  const { violations } = await axe.run(".pmkit", { resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""


@pytest.fixture(params=["light", "dark"])
def themed_lab(lab, report_missing_tool, request):
    if not (script := request.config.rootpath / "node_modules/axe-core/axe.min.js").exists():
        report_missing_tool("axe-core is not installed: run `npm ci`")
    lab.add_script_tag(path=script)
    lab.emulate_media(color_scheme=request.param)
    is_light = str(request.param == "light").lower()
    expect(lab.locator("body")).to_have_attribute("data-jp-theme-light", is_light)
    expect(lab.locator("#jupyterlab-splash")).to_have_count(0)
    return lab


def test_no_tab_has_a_serious_violation(open_explorer, themed_lab):
    explorer = open_explorer("'scenarios/false-preserve'")
    explorer.select_pass("Thread jumps")
    explorer[f"Thread jumps requires {DOMTREE}"].click()
    expect(explorer["Undo"]).to_be_enabled()
    explorer[f"{DOMTREE}, result 1"].click()
    explorer.press_keys("f")
    violations = []
    for tab in ("Analyses", *TABS):
        explorer.select_tab(tab)
        themed_lab.wait_for_timeout(200)
        expect(explorer.root.locator("[aria-busy=true]")).to_have_count(0)
        violations += themed_lab.evaluate(FIND_VIOLATIONS)
    assert sorted({*violations}) == []
