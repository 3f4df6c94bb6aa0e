"""The site's JupyterLite: a student's first visit, an offline visit, and a redeployment."""

import csv
import gzip
import json
import time
from base64 import b64encode
from contextlib import contextmanager
from zipfile import ZipFile

import nbformat
import pytest
from playwright.sync_api import expect

import pmkit
from pmkit.course import list_notebooks
from tests.browser import servers
from tests.browser.explorer_page import ExplorerPage
from tests.browser.file_server import serve_directory
from tests.browser.lab_page import TIMEOUT_MS, open_lesson, run_lesson

[LESSON] = [path for path in list_notebooks() if path.name.startswith("01-")]

ASSIGNMENT = """import pmkit
from pmkit.exercises import Prediction, times_built
count_trees = Prediction(pmkit.Pipeline().add("fold", requires=["domtree"]), times_built("domtree"))
"""
STUDENT_CELL = """import pmkit  # Übung 🎓
from pmkit.exercises import load_tasks
display(load_tasks("assignment.py").count_trees, pmkit.explore("scenarios/tour"))"""

DESCRIBE_SOURCE = """
import pmkit

def describe_source(source):
    findings = repr(pmkit.check(source)).replace(source, "")
    return [findings, repr(pmkit.summary(source)), pmkit.run(source).diagram().svg.count("</text>")]
"""


def run_python(page, code):
    return servers.JupyterServer.run_python(None, page, code)


def wait_until_true(page, async_expression):
    """Playwright's `wait_for_function` would take a promise as true."""
    page.evaluate(
        f"""async () => {{
          for (const deadline = Date.now() + {TIMEOUT_MS}; !({async_expression}); ) {{
            if (Date.now() > deadline) throw new Error("timeout");
            await new Promise((resolve) => setTimeout(resolve, 200));
          }}
        }}"""
    )


@pytest.fixture(scope="module")
def server(site_directory):
    with serve_directory(site_directory) as server:
        yield server


@pytest.fixture(scope="module")
def open_browser(browser, tmp_path_factory):
    """Start a browser process. Each has the same profile."""
    profile = tmp_path_factory.mktemp("profile")

    @contextmanager
    def open_page():
        with browser.browser_type.launch_persistent_context(
            profile, executable_path=servers.find_chromium(), args=[servers.LOOPBACK_ONLY]
        ) as context:
            yield (page := servers.create_watched_page(context))
        assert page.errors == []

    return open_page


def check_readers(page, data, directory):
    """Each kind of source gives the same results under Pyodide as here."""
    cpp = (data / "cpp/both-managers.cpp").read_bytes()
    contents = {
        "passes.cpp": "// é 🎓 ".encode() + b"\xe9\n" + cpp,  # UTF-16 indices are not offsets.
        "run.log.gz": gzip.compress((data / "logs/executions.clean.txt").read_bytes()),
        "crash.txt": (data / "crashes/not-required-log.txt").read_bytes(),
        "passes.txt": (data / "bare-passes.txt").read_bytes(),
    }
    sources = {"recordings/x86_64-O2": "recordings/x86_64-O2"}
    for name, content in contents.items():
        (directory / name).write_bytes(content)
        model = {"type": "file", "format": "base64", "content": b64encode(content).decode()}
        page.evaluate("(it) => jupyterapp.serviceManager.contents.save(...it)", [name, model])
        sources[name] = str(directory / name)
    exec(DESCRIBE_SOURCE, namespace := {})
    run_python(page, DESCRIBE_SOURCE)
    for name, source in sources.items():
        assert run_python(page, f"print(describe_source({name!r}))") == str(
            namespace["describe_source"](source)
        )


def check_native_tool_messages(page):
    for code, hint in {
        "pmkit.confirm('scenarios/tour')": "a real LLVM, .* llvm-22-dev",
        "pmkit.Pipeline().with_program('passes.txt')": r"llvmlite, .*\[ir\]",
    }.items():
        with pytest.raises(Exception, match=f"InputError.*this needs {hint}"):
            run_python(page, code)


def insert_student_cell(page):
    run_python(page, f"from pathlib import Path; Path('assignment.py').write_text({ASSIGNMENT!r})")
    page.evaluate(
        """(source) => {
          const { sharedModel } = jupyterapp.shell.currentWidget.content.model;
          sharedModel.insertCell(0, { cell_type: "code", source, metadata: { trusted: true } });
        }""",
        STUDENT_CELL,
    )
    return run_student_cell(page)


def run_student_cell(page):
    servers.run_cell(page, STUDENT_CELL)
    cell = page.locator(".jp-Notebook:visible .jp-Cell").first
    return cell, ExplorerPage(cell.locator(".pmkit-explorer"))


def test_a_lesson_runs_and_work_persists(server, open_browser, data, tmp_path, command):
    with open_browser() as page:
        open_lesson(page, server.url, LESSON.name)
        assert run_lesson(page) == []
        check_readers(page, data, tmp_path)
        check_native_tool_messages(page)
        cell, explorer = insert_student_cell(page)
        cell.get_by_role("spinbutton").first.fill("1")
        page.keyboard.press("Enter")
        expect(cell.get_by_text("Right.")).to_be_visible()
        explorer["Add a pass"].click()
        page.keyboard.type("early-cse")
        page.keyboard.press("Enter")
        expect(explorer.rows.last).to_have_text("Early CSE")
        # Opening a lesson is enough for JupyterLite to store a copy of it.
        page.evaluate(
            """async () => {
              const { contents } = jupyterapp.serviceManager;
              const model = await contents.get("homework.ipynb", { content: true });
              await contents.save(model.path, model);
            }"""
        )
        stored = f"await jupyterapp.serviceManager.contents.get({LESSON.name!r}, {{content: true}})"
        wait_until_true(
            page, f"JSON.stringify(({stored}).content.cells[0].metadata).includes('early-cse')"
        )
        wait_until_true(page, "await caches.match('../index.html')")

    server.is_online, restart_time = False, time.time()
    with open_browser() as page:
        open_lesson(page, server.url, LESSON.name)
        cell, explorer = run_student_cell(page)
        expect(explorer.rows.last).to_have_text("Early CSE")
        expect(cell.get_by_text("Your edits were restored.")).to_be_visible()
        bytecode_time = run_python(
            page, "import os; print(os.stat(pmkit.__spec__.cached).st_mtime)"
        )
        assert float(bytecode_time) < restart_time

    lessons = [tmp_path / LESSON.name, tmp_path / "homework.ipynb"]
    for path in lessons:
        cells = [nbformat.v4.new_markdown_cell("# Second edition")]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    pmkit.site(tmp_path / "site", lessons=lessons)
    server.directory, server.is_online = tmp_path / "site", True
    with open_browser() as page:
        page.goto(f"{server.url}lab/")
        expect(page.get_by_role("link", name="homework.ipynb")).to_be_attached(timeout=TIMEOUT_MS)
        assert page.evaluate("jupyterapp.shell.currentWidget.title.label") == "index.ipynb"
        expect(page.get_by_text(f"{LESSON.name} has a new version")).to_be_visible()
        page.get_by_role("menuitem", name="File", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("menuitem", name="Download All Notebooks").click()
        download.value.save_as(archive_path := tmp_path / "submissions/ada.zip")
        with ZipFile(archive_path) as archive:
            notebooks = {name: json.loads(archive.read(name)) for name in archive.namelist()}

    new_name = f"{LESSON.stem}.new.ipynb"
    assert {*notebooks} == {new_name, "homework.ipynb", *(it.name for it in list_notebooks())}
    for name in new_name, "homework.ipynb":
        assert "".join(notebooks[name]["cells"][0]["source"]) == "# Second edition"
    submission = notebooks[LESSON.name]
    nbformat.validate(submission)
    assert submission["cells"][0]["source"] == STUDENT_CELL
    assert "early-cse" in json.dumps(submission["cells"][0]["metadata"])
    (tmp_path / "assignment.py").write_text(ASSIGNMENT)
    (roster := tmp_path / "roster.csv").write_text("student\nada\n")
    options = "--roster", roster, "-o", (grades := tmp_path / "grades.csv")
    assert command("grade", tmp_path / "assignment.py", archive_path.parent, *options)[0] == 0
    [row] = csv.DictReader(grades.read_text("utf-8-sig").splitlines())
    assert (row["student"], row["count_trees"]) == ("ada", "1")
