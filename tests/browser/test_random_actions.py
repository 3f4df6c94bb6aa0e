"""Seeded random clicks, keys, undo and reloads. The widget must always equal the kernel."""

import json
import random
import time

import pytest
from playwright.sync_api import Error, expect

from tests.browser.explorer_page import ExplorerPage
from tests.browser.servers import run_command

ACTION_COUNT = 26
KEYS = [
    *("ArrowRight", "ArrowLeft", "ArrowDown", "ArrowUp", "PageDown", "Home", "End", "]", "a"),
    *("Escape", "Delete", "Alt+ArrowUp", "Control+z", "Control+Shift+z"),
]
TARGETS = [
    *("[role=tab]", ".pm-managers .node:not(.heading)", ".pm-opener .pm-button[value]"),
    *(".pm-tabpanel .pm-toggle[aria-pressed]", ".pm-entry-tools button", ".node.result"),
    *(".pm-life", ".pm-entries button", ".pm-details button", ".pm-tabpanel [type=checkbox]"),
    *(".pm-changes button", ".pm-tabpanel [data-apply]"),
]

KERNEL_STATE = """
import json
results = e.trace.state(e.step) if e.trace else {}
results = {key: status for key, status in results.items() if status != "not computed"}
sentence = e.trace.explain(e.step) if e.trace else "The pipeline adds no pass."
print(json.dumps({
    "counter": f"{e.step:,} / {max(0, len(e.trace) - 1):,}",
    "sentence": sentence.replace("'", ""),
    "entries": [decl.name for decl in e.pipeline.added],
    "states": sorted(f"{e.pipeline[k].name}: {s}" for k, s in results.items()),
    "manager": e.pipeline.rules.manager,
    "undo": e.notice["undo"],
}))
"""
WIDGET_STATE = """(root) => {
  const selectAll = (selector) => [...root.querySelectorAll(selector)];
  const sentence = root.querySelector(".pm-sentence").cloneNode(true);
  sentence.querySelector(".pm-cause")?.remove();
  const entries = [];
  for (const node of selectAll("[data-entry]")) entries[node.dataset.entry] = node.ariaLabel;
  return {
    counter: root.querySelector(".pm-counter").textContent,
    sentence: sentence.textContent.replaceAll("'", "").trim(),
    entries,
    states: selectAll(".node.result:not([data-tone='not computed'])")
      .map((node) => node.ariaLabel).sort(),
    manager: root.querySelector(".pm-opener [value][aria-pressed=true]").value,
    undo: !root.querySelector("[aria-label=Undo]").disabled,
  };
}"""


def assert_synchronized(jupyter, explorer, history):
    """Return the state once both sides have it, twice in a row."""
    deadline, previous = time.monotonic() + 20, None
    while True:
        actual = explorer.root.evaluate(WIDGET_STATE)
        expected = json.loads(jupyter.run_python(explorer.page, KERNEL_STATE))
        if actual == expected == previous:
            return actual
        assert time.monotonic() < deadline or actual == expected, history
        previous = expected


def click_randomly(rng, explorer):
    candidates = [explorer.root.locator(f"{target}:enabled:visible") for target in TARGETS]
    targets = rng.choice([it for it in candidates if it.count()])
    target = targets.nth(rng.randrange(targets.count()))
    try:
        name = target.evaluate("el => el.ariaLabel ?? el.textContent", timeout=2000)
        rng.choice([target.click] * 5 + [target.dblclick])(timeout=2000)
    except Error:  # It is covered, or a pending redraw removed it.
        return "missed click"
    return f"click {name}"


@pytest.mark.parametrize(("seed", "front_end"), [(1, "lab"), (2, "notebook")])
def test_random_actions(jupyter, notebook_page, seed, front_end):
    page, rng, history = notebook_page, random.Random(seed), []
    cell = "import pmkit\n(e := pmkit.explore(pmkit.load('scenarios/tour').with_function('g')))"
    jupyter.open_notebook(page, jupyter.write_notebook(cell), front_end)
    explorer = ExplorerPage(page.locator(".pmkit-explorer"))
    explorer.press_keys()
    for index in range(ACTION_COUNT):
        page.errors.clear()
        if index == ACTION_COUNT // 2:
            history.append("reload")
            run_command(page, "docmanager:save")
            page.reload()
            jupyter.wait_until_idle(page)
            explorer.press_keys()
            # Without pmkit, Notebook 7 also logs errors while it loads.
            page.errors[:] = [error for error in page.errors if "blob:" in error]
        elif rng.random() < 0.6:
            history.append(click_randomly(rng, explorer))
        else:
            history.append(key := rng.choice(KEYS))
            page.keyboard.press(key)
        counter = assert_synchronized(jupyter, explorer, history)["counter"]
        step, last = counter.split(" / ")
        if last != "0":  # Stepping works from wherever the action left the focus.
            page.keyboard.press("," if step == last else ".")
            expect(explorer.counter, str(history)).not_to_have_text(counter)
        assert page.errors == [], history
    assert sum(action.startswith("click") for action in history) > ACTION_COUNT / 3
