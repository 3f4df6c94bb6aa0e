"""Times each lesson in JupyterLab, from opening a student's copy until all its cells have run.

The kernel is warm: it has imported pmkit and its widgets, and nothing of the lesson. The plugin of
lesson 4 is in the compiler cache.
"""

import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory

from benchmarks.timing import Cost, Row, compare_with_limit
from pmkit.course import copy_course
from tests.browser.servers import launch_chromium, open_watched_page, run_command, start_jupyter
from tests.course.lessons import LESSONS, execute_lesson

WARM_UP = "import pmkit, pmkit_widgets; pmkit.run('scenarios/tour').diagram().svg"

OPEN_NOTEBOOK = """async (path) => {
  const start = performance.now();
  const notebook = await jupyterapp.commands.execute("docmanager:open", { path });
  await notebook.revealed;
  await new Promise(requestAnimationFrame);
  const seconds = (performance.now() - start) / 1000;
  await notebook.sessionContext.ready;
  await notebook.sessionContext.session.kernel.info;
  return seconds;
}"""
CLOSE_NOTEBOOK = """async () => {
  const notebook = jupyterapp.shell.currentWidget;
  await notebook.sessionContext.shutdown();
  notebook.dispose();
}"""


def measure_lessons() -> Iterator[Row]:
    with redirect_stdout(None):
        execute_lesson(4)
    with (
        TemporaryDirectory() as home,
        start_jupyter(home) as jupyter,
        launch_chromium() as browser,
        open_watched_page(browser) as page,
    ):
        copy_course(jupyter.directory)
        jupyter.open_notebook(page, jupyter.write_notebook(""), run=False)
        for path in LESSONS:
            open_seconds = page.evaluate(OPEN_NOTEBOOK, path.name)
            jupyter.run_python(page, WARM_UP)
            start = time.perf_counter()
            run_command(page, "notebook:run-all-cells")
            page.evaluate("new Promise(requestAnimationFrame)")
            run_seconds = time.perf_counter() - start
            row = compare_with_limit(
                f"Open and run {path.stem}", Cost(open_seconds + run_seconds), 3
            )
            yield row._replace(
                comparison=f"{open_seconds:.2f} s to open, {run_seconds:.2f} s to run"
            )
            page.evaluate(CLOSE_NOTEBOOK)
