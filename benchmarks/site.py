"""Times the site in Chromium. Each visit has an empty cache, and is timed from its navigation."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import nbformat
from playwright.sync_api import Browser, Page

import pmkit
from benchmarks.browser import FRAME_SECONDS, open_explorer, time_edit, time_step
from benchmarks.engine import BenchmarkSuite
from benchmarks.timing import Cost, Row, compare_with_limit, compare_with_peer, format_seconds
from tests.browser import servers
from tests.browser.explorer_page import DOMTREE, ExplorerPage
from tests.browser.file_server import serve_directory

VISIT_COUNT = 3
MAX_TRANSFER_MEGABYTES = 15
EDIT = "cse", f"preserves {DOMTREE}"

# Each promise resolves to the end of the first frame that shows its selector.
WATCH_PAINTS = """{
  const watch = (selector) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector(selector)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(Date.now() / 1000)));
    });
    observer.observe(document, { subtree: true, childList: true });
  });
  window.paints = {
    diagram: watch(".pm-sentence:not(:empty)"),
    edit: watch(".pm-changes [data-tone=changed]"),
  };
}"""


def start_visit(page: Page, url: str) -> float:
    page.set_default_timeout(180_000)
    page.add_init_script(WATCH_PAINTS)
    start = float(page.evaluate("Date.now() / 1000"))
    page.goto(url, wait_until="commit")
    return start


def time_playground_visit(page: Page, server: Any) -> tuple[float, float, float]:
    """Return the seconds to the first diagram and to the first edit, and the megabytes sent."""
    server.sent_paths.clear()
    start = start_visit(page, f"{server.url}playground/index.html")
    explorer = ExplorerPage(page.locator("#explorer"))
    explorer.select_pass("cse")
    explorer[" ".join(EDIT)].click()
    diagram, edit = page.evaluate("Promise.all([paints.diagram, paints.edit])")
    page.get_by_text("Works offline").wait_for()
    size = sum(len(gzip.compress(Path(path).read_bytes(), 6)) for path in server.sent_paths)
    return diagram - start, edit - start, size / 1e6


def time_lab_visit(browser: Browser, url: str) -> Cost:
    """The notebook has one cell, which runs as soon as it has a kernel."""
    with servers.open_watched_page(browser, width=1366, height=768) as page:
        start = start_visit(page, f"{url}lab/index.html?path=explore.ipynb")
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session")
        servers.run_command(page, "notebook:run-all-cells")
        return Cost(page.evaluate("paints.diagram") - start)


def time_jupyterlab_edit(browser: Browser, home: Path) -> Cost:
    with (
        servers.start_jupyter(home) as jupyter,
        servers.open_watched_page(browser, width=1366, height=768) as page,
    ):
        jupyter.open_notebook(page, jupyter.write_notebook("import pmkit_widgets"))
        return time_edit(open_explorer(page, "'scenarios/tour'"), *EDIT)


def measure_site(suite: BenchmarkSuite) -> Iterator[Row]:
    cell = nbformat.v4.new_code_cell("import pmkit; pmkit.explore()")
    kernel = {"kernelspec": {"name": "python", "display_name": "Python"}}
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata=kernel)
    nbformat.write(notebook, lesson := suite.directory / "explore.ipynb")
    pmkit.site(suite.directory / "site", lessons=[lesson])
    (home := suite.directory / "jupyter").mkdir()
    with serve_directory(suite.directory / "site") as server, servers.launch_chromium() as browser:
        visits = []
        for number in range(1, VISIT_COUNT + 1):
            with servers.open_watched_page(browser, width=1366, height=768) as page:
                visits.append(time_playground_visit(page, server))
                if number == VISIT_COUNT:
                    explorer = ExplorerPage(page.locator("#explorer"))
                    explorer["Undo"].click()
                    explorer.press_keys("Escape")
                    step = time_step(explorer)
                    edit = time_edit(explorer, *EDIT)
        diagram, first_edit, megabytes = map(median, zip(*visits, strict=True))
        lab = time_lab_visit(browser, server.url)
        peer_edit = time_jupyterlab_edit(browser, home)

    yield compare_with_limit("The playground's first diagram", Cost(diagram), 1)
    yield compare_with_peer("The same", Cost(diagram), "JupyterLite's first widget", lab, 5)
    yield compare_with_limit("Its first edit", Cost(first_edit), 5)
    transfer = f"{megabytes:.1f} MB sent, with gzip, including the offline copy"
    target = f"at most {MAX_TRANSFER_MEGABYTES} MB"
    yield Row("The same", Cost(first_edit), transfer, target, megabytes <= MAX_TRANSFER_MEGABYTES)
    yield compare_with_limit("A step", step, FRAME_SECONDS)
    ratio = edit.seconds / peer_edit.seconds
    comparison = f"{ratio:.1f} times the time in JupyterLab ({format_seconds(peer_edit.seconds)})"
    yield Row("An edit, lesson-sized", edit, comparison, "at most 2 times", ratio <= 2)
