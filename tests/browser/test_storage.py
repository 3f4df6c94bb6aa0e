"""Edits and pictures survive in the notebook, with no action but Save."""

import json
import re
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import pmkit
from tests.browser.explorer_page import DOMTREE, ExplorerPage
from tests.browser.servers import open_watched_page, run_cell, run_command, start_jupyter

EXPLORER_CELL = "import pmkit\n(e := pmkit.explore('scenarios/tour'))"
LESSON_CELL = """from pmkit_widgets import *
bench = Workbench('scenarios/tour')
display(Toggle(bench, 'simplify-cfg', 'preserves', 'domtree'), Timeline(bench))"""
RESTORED = "Your edits were restored."


def get_explorer(page):
    return ExplorerPage(page.locator(".pmkit-explorer"))


def get_checkbox(page):
    return page.get_by_role("checkbox", name="simplify-cfg preserves")


def add_pass(page, key):
    explorer = get_explorer(page)
    explorer["Add a pass"].click()
    page.keyboard.type(key)
    page.keyboard.press("Enter")


def wait_until_saved(page, path, *texts):
    deadline = time.monotonic() + 30
    while not all(text in path.read_text(encoding="utf-8") for text in texts):
        assert time.monotonic() < deadline, f"{path.name} does not contain all of {texts}"
        page.wait_for_timeout(100)
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")


def expect_restored(page):
    expect(page.get_by_text(RESTORED).filter(visible=True)).to_have_count(2)
    expect(get_explorer(page).rows.last).to_have_text("Early CSE")
    expect(get_checkbox(page)).to_be_checked()


def restart_kernel(page):
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")


@contextmanager
def open_session(browser, home):
    with start_jupyter(home) as server, open_watched_page(browser) as page:
        yield server, page
        assert not [error for error in page.errors if re.search(r"blob:|anywidget\]", error)]


@pytest.mark.parametrize("front_end", ["lab", "notebook"])
def test_edits_survive_everything(browser, tmp_path, front_end):
    with open_session(browser, tmp_path) as (server, page):
        path = server.directory / server.write_notebook(EXPLORER_CELL, LESSON_CELL)
        server.open_notebook(page, path.name, front_end)
        add_pass(page, "early-cse")
        expect(get_explorer(page).rows.last).to_have_text("Early CSE")
        get_checkbox(page).check()
        page.keyboard.press("Control+s")  # At once, and with the focus in the widget.
        wait_until_saved(page, path, "early-cse", f"{DOMTREE}: 1 build")

    path = path.rename(path.with_name("renamed.ipynb"))
    with open_session(browser, tmp_path) as (server, page):
        server.open_notebook(page, path.name, front_end, run=False)
        pictures = page.locator(".pmkit-snapshot img:visible")
        expect(pictures).to_have_count(2)
        expect(pictures.last).to_have_attribute("alt", re.compile(f"{DOMTREE}: 1 build"))
        assert pictures.first.evaluate("image => image.naturalWidth") > 300
        expect(page.get_by_text("Run the cell").filter(visible=True)).to_have_count(2)
        expect(page.get_by_text("model not found").filter(visible=True)).to_have_count(0)

        run_command(page, "notebook:run-all-cells")
        expect_restored(page)
        expect(pictures).to_have_count(0)

        run_command(page, "docmanager:save")
        page.reload()
        server.wait_until_idle(page)
        expect_restored(page)

        restart_kernel(page)
        expect(page.get_by_text("The kernel has stopped").filter(visible=True)).to_have_count(2)
        expect(get_checkbox(page)).to_be_disabled()
        expect(get_explorer(page)["Add a pass"]).to_be_disabled()
        server.wait_until_idle(page)
        run_command(page, "notebook:run-all-cells")
        expect_restored(page)

        run_cell(page, EXPLORER_CELL)
        expect_restored(page)
        page.get_by_role("button", name="Back to the cell's pipeline").first.click()
        expect(get_explorer(page).rows.last).to_have_text("sink")
        run_cell(page, EXPLORER_CELL)
        expect(get_explorer(page).rows.last).to_have_text("sink")
        expect(page.get_by_text(RESTORED).filter(visible=True)).to_have_count(1)


def test_edits_to_a_changed_pipeline_are_offered(jupyter, notebook_page):
    page = notebook_page
    jupyter.open_notebook(page, jupyter.write_notebook(EXPLORER_CELL))
    add_pass(page, "early-cse")
    expect(get_explorer(page).rows.last).to_have_text("Early CSE")
    restart_kernel(page)
    jupyter.wait_until_idle(page)
    run_cell(page, "import pmkit\npmkit.explore(pmkit.Pipeline().add('other'))")
    expect(page.get_by_text("has changed since you edited scenarios/tour")).to_be_visible()
    expect(get_explorer(page).rows).to_have_text(["other"])
    page.get_by_role("button", name="Open my edits").click()
    expect(get_explorer(page).rows.last).to_have_text("Early CSE")
    get_explorer(page)["Undo"].click()
    expect(get_explorer(page).rows).to_have_text(["other"])


def test_a_pasted_log_survives_a_manager_flip_and_a_restart(jupyter, notebook_page, data):
    page, explorer = notebook_page, get_explorer(notebook_page)
    jupyter.open_notebook(page, jupyter.write_notebook(EXPLORER_CELL))
    explorer.paste_text((data / "logs/executions.mail.txt").read_text(encoding="utf-8"))
    expect(explorer.managers).to_contain_text("Early CSE")
    counter = explorer.counter.text_content()
    explorer["New pass manager"].click()
    expect(explorer.root.locator(".pm-notes")).to_contain_text("not the log itself")
    restart_kernel(page)
    jupyter.wait_until_idle(page)
    run_cell(page, EXPLORER_CELL)
    expect(page.get_by_text(RESTORED)).to_be_visible()
    explorer["Legacy pass manager"].click()
    expect(explorer.counter).to_contain_text(counter.partition("/")[2])
    assert jupyter.run_python(page, "print(e.trace.from_log)") == "True"


def test_an_untrusted_notebook_shows_its_pictures(jupyter, notebook_page):
    page = notebook_page
    path = jupyter.directory / jupyter.write_notebook(EXPLORER_CELL)
    jupyter.open_notebook(page, path.name)
    get_explorer(page).press_keys("End", "Control+s")
    wait_until_saved(page, path, f"Step {len(pmkit.run('scenarios/tour')) - 1}:")
    notebook = json.loads(path.read_text(encoding="utf-8"))
    notebook["cells"][0]["source"] = "# Any change invalidates the signature."
    path.with_name("untrusted.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    jupyter.open_notebook(page, "untrusted.ipynb", run=False)
    expect(page.locator(".pmkit-snapshot img")).to_be_visible()
    expect(page.get_by_text("model not found")).to_have_count(0)


def test_a_killed_kernel_is_reported(jupyter, notebook_page):
    page, explorer = notebook_page, get_explorer(notebook_page)
    jupyter.open_notebook(page, jupyter.write_notebook(EXPLORER_CELL))
    explorer.select_pass("cse")
    page.evaluate(
        """() => void jupyterapp.shell.currentWidget.sessionContext.session.kernel
             .requestExecute({ code: "import os; os._exit(1)" }).done.catch(() => {})"""
    )
    expect(page.get_by_text("The kernel has stopped")).to_be_visible()
    expect(explorer[f"cse preserves {DOMTREE}"]).to_be_disabled()
