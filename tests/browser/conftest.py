import os

import nbformat
import pytest
from filelock import FileLock
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

import pmkit
from tests import awkward
from tests.browser import servers
from tests.browser.explorer_page import ExplorerPage
from tests.browser.file_server import serve_directory

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser(report_missing_tool):
    if not servers.find_chromium():
        report_missing_tool("Chromium is not on PATH, and CHROMIUM does not name it")
    with servers.launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def jupyter(browser, tmp_path_factory):
    with servers.start_jupyter(tmp_path_factory.mktemp("jupyter")) as server:
        yield server


@pytest.fixture(scope="session")
def site_directory(browser, tmp_path_factory, report_missing_tool):
    """One build for all test processes. It has a teacher's pipeline and lesson."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    with FileLock(shared / "site.lock"):
        if not (directory := shared / "site").exists():
            pipeline, lesson = shared / "week <1> & 2.toml", shared / "homework.ipynb"
            pipeline.write_text("# The <b>first</b> week.\n" + awkward.PIPELINE.to_toml(), "utf-8")
            cells = [new_markdown_cell("# Homework"), new_code_cell("import pmkit")]
            nbformat.write(new_notebook(cells=cells), lesson)
            try:
                pmkit.site(directory, pipelines=[pipeline], lessons=[lesson])
            except pmkit.InputError as error:
                report_missing_tool(str(error))
    return directory


@pytest.fixture(scope="session")
def site_url(site_directory):
    """The URL of the site's root, which is under a path prefix and ends in a slash."""
    with serve_directory(site_directory) as server:
        yield server.url


@pytest.fixture
def page(browser):
    """A test that leaves a console error or makes an outside request fails."""
    with servers.open_watched_page(browser) as page:
        yield page
    assert page.errors == []


@pytest.fixture
def notebook_page(page, jupyter):
    """As `page`, for a test that starts kernels."""
    yield page
    errors = [*page.errors]
    jupyter.stop_kernels(page)
    page.errors[:] = errors


@pytest.fixture(scope="module")
def lab(browser, jupyter):
    with servers.open_watched_page(
        browser, width=1366, height=768, permissions=["clipboard-read", "clipboard-write"]
    ) as page:
        jupyter.open_notebook(
            page,
            jupyter.write_notebook(
                "import pmkit, pmkit_widgets; tour = pmkit.load('scenarios/tour')"
            ),
        )
        yield page
        jupyter.stop_kernels(page)


@pytest.fixture
def run_python(lab, jupyter):
    return lambda code: jupyter.run_python(lab, code)


@pytest.fixture
def open_explorer(lab):
    """Runs `e = Explorer(SOURCE)` in a new cell."""

    def open_source(source="tour"):
        servers.run_new_cell(lab, f"(e := pmkit_widgets.Explorer({source}))")
        explorer = ExplorerPage(lab.locator(".pmkit-explorer"))
        expect(explorer.sentence).not_to_be_empty()
        return explorer

    lab.errors.clear()
    yield open_source
    assert lab.errors == []
