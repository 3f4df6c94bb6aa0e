"""Jupyter's front ends on loopback, and Chromium pages on them. Benchmarks use these too."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
from playwright.sync_api import sync_playwright

ROUTES = {"lab": "lab/workspaces/{stem}/tree", "notebook": "notebooks", "voila": "voila/render"}

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
    "@jupyterlab/apputils-extension/themes": {"adaptive-theme": True},
}


def find_chromium():
    """The headless shell is preferred: it loads JupyterLab in 60% of the browser's CPU time."""
    candidates = map(shutil.which, ["chromium-headless-shell", "chromium"])
    return os.environ.get("CHROMIUM") or next(filter(None, candidates), None)


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[LOOPBACK_ONLY])


@contextmanager
def open_watched_page(browser, width=1200, height=1300, **options):
    """A page whose `errors` lists console errors and requests that would leave the machine."""
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        yield create_watched_page(context)


def create_watched_page(context):
    page = context.new_page()
    page.errors = []

    def check_request(request):
        url = urlsplit(request.url)
        if url.scheme.startswith("http") and url.hostname != "127.0.0.1":
            page.errors.append(f"outside request: {request.url}")

    def check_message(message):
        if message.type == "error":
            page.errors.append(f"{message.text} ({message.location['url']})")

    page.on("request", check_request)
    page.on("console", check_message)
    page.on("pageerror", lambda error: page.errors.append(error.stack or str(error)))
    return page


def run_cell(page, code):
    """Makes this the code of the open notebook's first cell, and runs it."""
    page.evaluate(
        """async (code) => {
          const { content } = jupyterapp.shell.currentWidget;
          content.activeCellIndex = 0;
          content.activeCell.model.sharedModel.setSource(code);
          await jupyterapp.commands.execute("notebook:run-cell");
        }""",
        code,
    )


def run_new_cell(page, code):
    """Like `run_cell`, but in a replacement cell, which has no stored edits."""
    page.evaluate(
        """() => {
          const { sharedModel } = jupyterapp.shell.currentWidget.content.model;
          sharedModel.insertCell(0, { cell_type: "code", metadata: { trusted: true } });
          sharedModel.deleteCell(1);
        }"""
    )
    run_cell(page, code)


def run_command(page, command, **arguments):
    page.evaluate(
        "async (it) => void (await jupyterapp.commands.execute(...it))", [command, arguments]
    )


class JupyterServer:
    """One server, which serves JupyterLab, Notebook 7 and Voilà from a directory of its own."""

    def __init__(self, directory, url, token):
        self.directory, self.url, self.token = directory, url, token

    def write_notebook(self, *cells):
        """Makes a notebook of these code cells, and returns its name."""
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        code = [nbformat.v4.new_code_cell(cell) for cell in cells]
        name = f"n{secrets.token_hex(3)}.ipynb"
        nbformat.write(nbformat.v4.new_notebook(cells=code, metadata=kernel), self.directory / name)
        return name

    def open_notebook(self, page, name, front_end="lab", run=True):
        """Opens a notebook of the directory in one of ROUTES, and runs all its cells."""
        route = ROUTES[front_end].format(stem=secrets.token_hex(4))
        page.goto(f"{self.url}/{route}/{name}?token={self.token}")
        if front_end == "voila":
            return
        self.wait_until_idle(page)
        if front_end == "lab":
            page.evaluate("jupyterapp.shell.collapseLeft()")
        if run:
            run_command(page, "notebook:run-all-cells")

    def wait_until_idle(self, page):
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
            "?.connectionStatus === 'connected' && !document.getElementById('jupyterlab-splash')",
            timeout=90_000,
        )
        self.run_python(page, "")  # The reported status can stay unknown until a request.

    def run_python(self, page, code):
        """Runs code in the open notebook's kernel, and returns what it prints."""
        return page.evaluate(
            """async (code) => {
              const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
              const request = kernel.requestExecute({ code, store_history: false });
              let printed = "";
              request.onIOPub = ({ content }) => (printed += content.text ?? "");
              const { content } = await request.done;
              if (content.status !== "ok") throw new Error(`${content.ename}: ${content.evalue}`);
              return printed.trim();
            }""",
            code,
        )

    def stop_kernels(self, page):
        page.goto("about:blank")
        token = {"token": self.token}
        for kernel in page.request.get(f"{self.url}/api/kernels", params=token).json():
            page.request.delete(f"{self.url}/api/kernels/{kernel['id']}", params=token)


@contextmanager
def start_jupyter(home):
    """Runs a server that keeps its notebooks and all its settings under `home`."""
    directory, token = Path(home, "notebooks"), secrets.token_hex(16)
    directory.mkdir(exist_ok=True)
    for plugin, values in SETTINGS.items():
        path = Path(home, "config/lab/user-settings", f"{plugin}.jupyterlab-settings")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *(f"--port={port}", "--ServerApp.port_retries=0", f"--ServerApp.root_dir={directory}"),
        *("--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"),
        "--JupyterNotebookApp.expose_app_in_browser=True",
    ]
    directories = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "IPYTHONDIR": "ipython",
    }
    environment = {name: str(Path(home, path)) for name, path in directories.items()}
    environment |= {"JUPYTER_TOKEN": token}
    log = Path(home, "server.log")
    with log.open("w") as sink:
        server = subprocess.Popen(command, env=os.environ | environment, stdout=sink, stderr=sink)
    try:
        deadline = time.monotonic() + 90
        while "is running at" not in log.read_text():
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield JupyterServer(directory, f"http://127.0.0.1:{port}", token)
    finally:
        server.terminate()
        server.wait(30)
