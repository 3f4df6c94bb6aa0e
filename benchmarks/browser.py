"""Times the explorer in JupyterLab under Chromium.

A time runs from the key or click to the end of the first frame that shows its result. The peer,
`interact` with `graphviz.Source`, needs Graphviz's `dot` on PATH; pmkit does not.
"""

import shutil
from collections.abc import Callable, Iterator
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks.timing import Cost, Row, compare_with_limit, compare_with_peer
from tests.browser.explorer_page import DOMTREE, ExplorerPage
from tests.browser.servers import launch_chromium, open_watched_page, run_new_cell, start_jupyter

SETUP = """
import graphviz, ipywidgets, pmkit, pmkit_widgets
from IPython.display import HTML
from pmkit.diagrams.views import draw_view

tour, x86 = pmkit.run("scenarios/tour"), pmkit.run("llvm22/x86_64/O2")
long = x86.pipeline.replace(functions={f"f{i}": {} for i in range(380)}).run()
assert len(long) >= 400_000

def show_peer():
    names = ("managers", "analyses", "timeline")

    @ipywidgets.interact(step=(x86.start, len(x86) - 1))
    def show_step(step):
        display(*(graphviz.Source(draw_view(x86, name, step).dot) for name in names))
        display(HTML(f"<p class='peer-step'>{step}</p>"))
"""

TAB_CONTENTS = {
    "Why": ".pm-lines.pm-answer > li",
    "Findings": ".pm-finding",
    "Savings": ".pm-savings tbody",
    "Compare": ".pm-comparison tbody",
}
FRAME_SECONDS = 0.016

START_TIMER = """([trigger, selector]) => {
  const read = () => document.querySelector(selector)?.outerHTML;
  const before = read();
  let start = performance.now();
  const once = { capture: true, once: true };
  if (trigger) addEventListener(trigger, (event) => (start = event.timeStamp), once);
  window.elapsed = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!read() || read() === before) return;
      observer.disconnect();
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve((performance.now() - start) / 1000);
      requestAnimationFrame(() => port2.postMessage(0));
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  });
}"""


def time_repaint(
    page: Page, trigger: str, selector: str, act: Callable[[], object], count: int, pause: int = 150
) -> Cost:
    """Return the median time from the event `trigger` until `selector` has been repainted."""

    def measure_once() -> float:
        page.wait_for_timeout(pause)
        page.evaluate(START_TIMER, [trigger, selector])
        act()
        return float(page.evaluate("elapsed"))

    return Cost(median(measure_once() for _ in range(count)))


def open_explorer(page: Page, source: str) -> ExplorerPage:
    run_new_cell(page, f"pmkit_widgets.Explorer({source})")
    page.locator(".pm-sentence:not(:empty)").wait_for()
    return ExplorerPage(page.locator(".pmkit-explorer"))


def time_step(
    explorer: ExplorerPage, key: str = "ArrowRight", count: int = 21, pause: int = 150
) -> Cost:
    page = explorer.page
    explorer.press_keys()
    return time_repaint(
        page, "keydown", ".pm-counter", lambda: page.keyboard.press(key), count, pause
    )


def time_edit(explorer: ExplorerPage, name: str, toggle: str) -> Cost:
    """The diagrams and the chart are repainted in the same frame as the toggle."""
    explorer.select_pass(name)
    # Returning to the opened pipeline needs no simulation, so leave that one first.
    explorer[f"{name} uses if available {DOMTREE}"].click()
    label = f"{name} {toggle}"
    selector = f'.pm-analyses [aria-label="{label}"]'
    return time_repaint(explorer.page, "click", selector, explorer[label].click, 11, pause=700)


def time_peer(page: Page) -> Cost:
    run_new_cell(page, "show_peer()")
    page.locator(".peer-step").wait_for()
    handle = page.locator(".noUi-handle")
    handle.evaluate("el => (el.dataset.lmSuppressShortcuts = 'true', el.focus())")
    return time_repaint(page, "keydown", ".peer-step", lambda: handle.press("ArrowRight"), 15, 300)


def iter_rows(page: Page) -> Iterator[Row]:
    peer = "`interact`", time_peer(page)
    explorer = open_explorer(page, "tour")
    yield compare_with_limit("A step, lesson-sized", time_step(explorer), FRAME_SECONDS)
    edit = time_edit(explorer, "cse", f"preserves {DOMTREE}")
    yield compare_with_limit("An edit, lesson-sized", edit, 0.1)

    explorer = open_explorer(page, "'scenarios/false-preserve'")
    explorer.find_analysis(DOMTREE).click()
    page.locator(".pm-cfg").wait_for()
    yield compare_with_limit("A step with the Code view open", time_step(explorer), FRAME_SECONDS)

    explorer = open_explorer(page, "x86")
    explorer["Step"].fill("1600")
    yield compare_with_peer("A step, x86-64", time_step(explorer), *peer, 10)
    edit = time_edit(explorer, "Expand Atomic instructions", f"requires {DOMTREE}")
    yield compare_with_peer("An edit, x86-64", edit, *peer, 2)
    for tab, content in TAB_CONTENTS.items():
        click = page.get_by_role("tab", name=tab).click
        yield Row(f"Opening {tab}, x86-64", time_repaint(page, "mousedown", content, click, 1))

    def open_long_trace() -> None:
        run_new_cell(page, "pmkit_widgets.Explorer(long.pipeline)")

    openings = []
    for _ in range(3):
        run_new_cell(page, "None")
        openings.append(time_repaint(page, "", ".pm-sentence:not(:empty)", open_long_trace, 1, 500))
    yield compare_with_limit("Running and opening 400,000 events", sorted(openings)[1], 1)
    explorer["Step"].fill("200000")
    page.get_by_text("200,000 /").wait_for()
    yield compare_with_peer("A step, 400,000 events", time_step(explorer), *peer, 10)
    next_function = time_step(explorer, "PageDown", 11, 700)
    yield compare_with_peer("A step into the next function", next_function, *peer, 10)


def measure_explorer() -> list[Row]:
    if not shutil.which("dot"):
        raise SystemExit("The peer needs Graphviz's dot on PATH.")
    with (
        TemporaryDirectory() as home,
        start_jupyter(home) as server,
        launch_chromium() as browser,
        open_watched_page(browser, width=1366, height=768) as page,
    ):
        server.open_notebook(page, server.write_notebook(""), run=False)
        server.run_python(page, SETUP)
        return [*iter_rows(page)]
