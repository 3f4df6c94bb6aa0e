"""Drives the site's JupyterLite. tests/site_lessons.py and the benchmarks use it too."""

from urllib.parse import quote

from playwright.sync_api import expect

from pmkit_widgets.snapshots import WIDGET_MIME_TYPE
from tests.browser.servers import run_command

TIMEOUT_MS = 300_000

# Without a GPU, the spinner takes CPU time from the kernel that it is waiting for.
DISABLE_ANIMATIONS = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("* { animation: none !important }");
  document.adoptedStyleSheets.push(sheet);
}"""


def open_lesson(page, site_url, name):
    """Return when the notebook's kernel has started."""
    page.add_init_script(DISABLE_ANIMATIONS)
    page.goto(f"{site_url}lab/index.html?path={quote(name)}")
    wait_for_kernel(page, name)


def switch_lesson(page, name):
    """Close the open notebook and its kernel, and open `name` without reloading the page."""
    page.evaluate(
        """async (path) => {
          const notebook = jupyterapp.shell.currentWidget;
          await notebook.sessionContext.shutdown();
          await notebook.context.save();
          await jupyterapp.commands.execute("docmanager:open", { path });
          notebook.dispose(); // Closing the last tab would open a launcher, which takes the focus.
        }""",
        name,
    )
    wait_for_kernel(page, name)


def wait_for_kernel(page, name):
    page.wait_for_function(
        """(name) => {
          const { title, sessionContext } = window.jupyterapp?.shell.currentWidget ?? {};
          return title?.label === name && sessionContext.session?.kernel?.status === "idle";
        }""",
        arg=name,
        polling=200,
        timeout=TIMEOUT_MS,
    )


def read_cells(page):
    return page.evaluate("jupyterapp.shell.currentWidget.content.model.toJSON().cells")


def run_lesson(page):
    """Run every cell of the open notebook, and return a description of each problem."""
    run_command(page, "notebook:run-all-cells")
    cells = [cell for cell in read_cells(page) if cell["cell_type"] == "code" and cell["source"]]
    outputs = [output for cell in cells for output in cell["outputs"]]
    problems = [str(it) for it in outputs if "ename" in it or it.get("name") == "stderr"]
    problems += [f"not executed: {it['source']}" for it in cells if not it["execution_count"]]
    widget_count = sum(WIDGET_MIME_TYPE in output.get("data", ()) for output in outputs)
    widgets = page.locator(".jp-Notebook:visible .jp-OutputArea-output > .lm-Widget")
    try:
        rendered = widgets.filter(
            has=page.locator(".pm-page > *, .pm-card-panel > *, .widget-html-content")
        )
        expect(rendered).to_have_count(widget_count, timeout=60_000)
    except AssertionError:
        problems.append(f"{rendered.count()} of {widget_count} widgets are rendered")
    return problems
