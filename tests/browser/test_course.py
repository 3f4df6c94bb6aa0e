"""Every notebook of the course, run from top to bottom in JupyterLab."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pmkit.course import NOTEBOOK_DIRECTORY, copy_notebook
from pmkit.course.authoring import WIDGET_MIME_TYPE, read_notebook
from tests.browser.explorer_page import ExplorerPage
from tests.browser.servers import open_watched_page
from tests.course.lessons import NOTEBOOKS

# Content that only a rendered widget has.
RENDERED = (
    ".node > svg, .pm-cfg, .pm-sentence:not(:empty), .pm-life, .pm-keyed, .pm-lines > *, "
    ".pm-savings, .pm-finding, .pm-controls > *, .pm-card-panel"
)
ERRORS = (
    "[data-mime-type='application/vnd.jupyter.stderr'], .jupyter-widgets-disconnected, "
    ".pm-refusal:visible"
)


@pytest.fixture(scope="module")
def lab(browser, jupyter):
    """One window for all, as a student has. Loading it takes longer than running a lesson."""
    with open_watched_page(browser) as page:
        jupyter.open_notebook(page, jupyter.write_notebook(""), run=False)
        yield page
        jupyter.stop_kernels(page)


@pytest.fixture
def lab_page(lab):
    lab.errors.clear()
    yield lab
    errors = [*lab.errors]
    lab.evaluate(
        """async () => {
          const notebook = jupyterapp.shell.currentWidget;
          await notebook.sessionContext.shutdown();
          notebook.dispose();
        }"""
    )
    assert errors == []


def run_all(jupyter, page, path):
    """Open a student's copy of `path`, run it, and return the original's code cells."""
    copy_notebook(path, jupyter.directory)
    page.evaluate(
        """async (path) => {
          const notebook = await jupyterapp.commands.execute("docmanager:open", { path });
          await notebook.sessionContext.ready;
          await notebook.sessionContext.session.kernel.info;
        }""",
        path.name,
    )
    page.wait_for_function(
        "(name) => jupyterapp.shell.currentWidget.title.label === name", arg=path.name
    )
    expect(page.locator(".jp-OutputArea-output")).to_have_count(0)
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    code = [cell for cell in read_notebook(path).cells if cell.cell_type == "code" and cell.source]
    prompts = page.locator(".jp-CodeCell .jp-InputPrompt")
    expect(prompts.filter(has_text=f"[{len(code)}]")).to_have_count(1, timeout=180_000)
    return code


@pytest.mark.parametrize(
    "path", [path for path in NOTEBOOKS if path.stem != "glossary"], ids=lambda path: path.stem
)
def test_every_widget_is_drawn_without_an_error_or_a_warning(jupyter, lab_page, path):
    page = lab_page
    code = run_all(jupyter, page, path)
    expect(page.locator(".jp-OutputArea-output")).to_have_count(sum(len(c.outputs) for c in code))
    live = page.evaluate(
        """(type) => jupyterapp.shell.currentWidget.content.model.toJSON().cells
             .flatMap((cell) => cell.outputs ?? []).filter(({ data }) => data?.[type]).length""",
        WIDGET_MIME_TYPE,
    )
    widgets = page.locator(
        ".jp-OutputArea-output > .jupyter-widgets, .jp-OutputArea-output > .lm-Widget"
    )
    expect(widgets).to_have_count(live)
    assert live or not path.name[0].isdigit()
    expect(widgets.filter(has=page.locator(RENDERED))).to_have_count(live)
    expect(page.locator(ERRORS)).to_have_count(0)
    if Path("/proc/self/status").exists():  # Four kernels and their server fit in Binder's 1 GB.
        status = jupyter.run_python(page, "print(open('/proc/self/status').read())")
        assert int(status.partition("VmHWM:")[2].split()[0]) < 200_000
    if path.stem == "07-last-users":
        use_lesson_7(page)


def use_lesson_7(page):
    """Answer a prediction, step, toggle and open an explanation, as a student does."""
    prediction = page.locator(".pmkit-card").nth(1)
    prediction.get_by_role("button", name="null").click()
    expect(prediction.get_by_role("status")).to_contain_text("Right")

    explorer = ExplorerPage(page.locator(".jp-CodeCell", has_text="Stepper(bench)"))
    explorer.press_keys("ArrowRight")
    expect(explorer.find_analysis("Dominator Tree Construction")).to_contain_text("live")

    cell = page.locator(".jp-CodeCell", has_text="Timeline(what_if)")
    before = ExplorerPage(cell).timeline.inner_html()
    cell.get_by_label("report uses if available Dominator Tree Construction").check()
    expect(ExplorerPage(cell).timeline).not_to_have_js_property("innerHTML", before)

    explanation = page.locator("details", has_text="only with both settings")
    expect(explanation.locator("p")).to_be_hidden()
    explanation.get_by_text("Explanation").click()
    expect(explanation.locator("p")).to_be_visible()


def test_binders_workspace_opens_on_the_index(jupyter, notebook_page):
    page = notebook_page
    copy_notebook(NOTEBOOK_DIRECTORY / "index.ipynb", jupyter.directory / "notebooks")
    workspace = json.loads((NOTEBOOK_DIRECTORY.parent / "binder/workspace.json").read_text("utf-8"))
    address = f"{jupyter.url}/lab/api/workspaces/default?token={jupyter.token}"
    assert page.request.put(address, data=workspace).ok
    page.goto(f"{jupyter.url}/lab?token={jupyter.token}")
    expect(page.get_by_role("link", name="Start with lesson 1.")).to_be_visible(timeout=90_000)
