"""Benchmarks of export, through the API, the command and the widget, and of `pmkit report`."""

from collections.abc import Iterator
from functools import partial

import pmkit
from benchmarks.engine import BenchmarkSuite
from benchmarks.timing import (
    PMKIT,
    Row,
    compare_growth,
    compare_with_limit,
    time_call,
    time_process,
)
from tests.browser.explorer_page import ExplorerPage
from tests.browser.servers import launch_chromium, open_watched_page, run_new_cell, start_jupyter

SOURCE, FORMATS = "llvm22/x86_64/O2", ("SVG", "PNG", "PDF")


def measure_export(suite: BenchmarkSuite) -> Iterator[Row]:
    trace, output = pmkit.run(SOURCE), suite.directory / "out"
    for name in FORMATS:
        path, label = suite.directory / f"chart.{name.lower()}", f"x86-64's chart as {name}"
        cost = time_call(partial(pmkit.export, trace, path), 3)
        yield compare_with_limit(f"`pmkit.export`, {label}", cost, 1)
        cost = time_process([PMKIT, "export", SOURCE, "-o", path], output, 3)
        yield compare_with_limit(f"`export`, {label}", cost, 2)
    export_range = partial(pmkit.export, trace, suite.directory / "range.pdf", "analyses")
    small, large = (
        time_call(partial(export_range, steps=range(trace.start, trace.start + count)), 1)
        for count in (20, 200)
    )
    yield compare_growth("`pmkit.export`, 200 pages of x86-64's analyses", small, large)
    cost = time_process([PMKIT, "report", SOURCE, "--finding", "recomputed"], output, 3)
    yield compare_with_limit("`report` on x86-64", cost, 2)
    yield from measure_downloads(suite)


def measure_downloads(suite: BenchmarkSuite) -> Iterator[Row]:
    (home := suite.directory / "export").mkdir()
    with (
        launch_chromium() as browser,
        start_jupyter(home) as server,
        open_watched_page(browser) as page,
    ):
        server.open_notebook(page, server.write_notebook("import pmkit"))
        run_new_cell(page, f"pmkit.explore({SOURCE!r})")
        explorer = ExplorerPage(page.locator(".pmkit-explorer"))
        explorer["Export"].click()
        for name in FORMATS:
            cost = time_call(partial(explorer.download_file, f"Export this step as {name}"), 3)
            yield compare_with_limit(f"Export in JupyterLab, x86-64's chart as {name}", cost, 2)
