"""`python -m tests.site_lessons [NAME...]` runs the course's notebooks in the site's JupyterLite.

A notebook passes if every cell runs, its text outputs equal the stored ones, every widget is
rendered, and there is no console error or outside request. All run in one window.
"""

import json
import re
import sys
import time
from tempfile import TemporaryDirectory

import pmkit
from pmkit.course import list_notebooks
from tests.browser.file_server import serve_directory
from tests.browser.lab_page import open_lesson, read_cells, run_lesson, switch_lesson
from tests.browser.servers import launch_chromium, open_watched_page

# A lesson reports whether it ran an installed LLVM or used a bundled recording.
RECORDING_ORIGIN = re.compile(r"(?m)^Recorded with LLVM .*")


def format_outputs(cell):
    """Return a cell's outputs as plain text, which does not depend on the Graphviz build."""
    outputs = cell.get("outputs", ())
    texts = (it.get("text") or it.get("data", {}).get("text/plain", "") for it in outputs)
    return RECORDING_ORIGIN.sub("", "".join(map("".join, texts)))


def iter_differences(page, path):
    pairs = zip(read_cells(page), json.loads(path.read_bytes())["cells"], strict=True)
    for index, (cell, reference) in enumerate(pairs):
        if (actual := format_outputs(cell)) != (expected := format_outputs(reference)):
            yield f"cell {index}: expected {expected!r}, got {actual!r}"


def main(names):
    paths = [path for path in list_notebooks() if not names or path.name.startswith(tuple(names))]
    failure_count = 0
    with TemporaryDirectory() as directory:
        pmkit.site(directory)
        with (
            serve_directory(directory) as server,
            launch_chromium() as browser,
            open_watched_page(browser) as page,
        ):
            for path in paths:
                start_time = time.monotonic()
                if page.url == "about:blank":
                    open_lesson(page, server.url, path.name)
                else:
                    switch_lesson(page, path.name)
                kernel_seconds = time.monotonic() - start_time
                problems = [*run_lesson(page), *iter_differences(page, path), *page.errors]
                total_seconds = time.monotonic() - start_time
                page.errors.clear()
                failure_count += bool(problems)
                summary = f"kernel after {kernel_seconds:.0f} s, done after {total_seconds:.0f} s"
                status = "FAILED" if problems else "passed"
                print(f"{path.name}: {status}, {summary}", *problems, sep="\n  ", flush=True)
    print(f"{len(paths) - failure_count} of {len(paths)} notebooks passed")
    return bool(failure_count) or not paths


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
