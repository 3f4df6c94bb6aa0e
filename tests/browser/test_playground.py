"""The site's front page and playground, served under a path prefix with no other host."""

import random
import re
import shutil
import time

import pytest
from playwright.sync_api import expect

import pmkit
from pmkit.website.library import LibraryEntry
from pmkit.website.playground import write_playground
from pmkit_widgets.explorer import TABS
from pmkit_widgets.links import MAX_LINK_LENGTH
from tests import awkward
from tests.browser.explorer_page import DOMTREE, ExplorerPage
from tests.browser.file_server import serve_directory
from tests.browser.lecture import check_export, check_presentation
from tests.browser.servers import open_watched_page

START_TIMEOUT_MS = 90_000
RECORDING = pmkit.bundled.FILES["recordings/default-O2"]
CPP = """struct Hoist : FunctionPass {
  void getAnalysisUsage(AnalysisUsage &AU) const override { AU.setPreservesCFG(); }
  bool runOnFunction(Function &F) override { getAnalysis<LoopInfoWrapperPass>(); return true; }
};"""


def open_playground(page, url):
    page.goto(url)
    return ExplorerPage(page.locator("#explorer"))


def wait_for_python(page):
    expect(page.locator("#status")).to_have_text("Ready", timeout=START_TIMEOUT_MS)
    expect(page.locator("#progress")).not_to_have_class("busy")


def set_fragment(page, fragment):
    page.evaluate("(fragment) => (location.hash = fragment)", fragment)
    expect(page.locator("#explorer")).to_have_attribute("aria-busy", "false")


def make_edit(explorer):
    explorer.select_pass("cse")
    explorer[f"cse preserves {DOMTREE}"].click()
    expect(explorer.changes).to_contain_text("3 builds, was 2", timeout=START_TIMEOUT_MS)


@pytest.fixture(scope="module")
def shared_page(browser, site_url):
    permissions = ["clipboard-read", "clipboard-write"]
    with open_watched_page(browser, width=1366, height=768, permissions=permissions) as page:
        page.goto(f"{site_url}playground/")
        wait_for_python(page)
        yield page


@pytest.fixture
def explorer(shared_page):
    """The tour, in a playground whose Python is running."""
    shared_page.errors.clear()
    set_fragment(shared_page, "open=scenarios/tour&tab=Analyses")
    yield ExplorerPage(shared_page.locator("#explorer"))
    assert shared_page.errors == []


def test_the_front_page_steps_and_its_links_resolve(page, site_url):
    page.goto(site_url)
    stepper = page.frame_locator("iframe").locator(".pm-headline")
    expect(stepper).to_have_text("Invalidated")
    stepper.click()
    page.keyboard.press("Home")
    expect(stepper).not_to_have_text("Invalidated")
    expect(page.get_by_role("link", name="week <1> & 2.toml")).to_contain_text("<b>first</b>")
    expect(page.get_by_role("link", name="Homework")).to_be_visible()
    links = page.evaluate("[...document.links].map((it) => it.href.split(/[?#]/)[0])")
    assert {f"{site_url}playground/index.html", f"{site_url}lab/index.html"} <= {*links}
    assert [link for link in {*links} if not page.request.get(link).ok] == []


def test_stepping_needs_no_python(page, site_directory):
    explorer = open_playground(page, (site_directory / "playground/index.html").as_uri())
    expect(page.get_by_role("alert")).to_contain_text("Editing needs a web server")
    expect(explorer.rows).to_have_count(7)
    page.keyboard.press("ArrowRight")
    expect(explorer.headline).to_have_text("Created")


def test_every_tab_answers(explorer):
    for title in TABS:
        explorer.select_tab(title)
        panel = explorer.root.get_by_role("tabpanel", name=title)
        expect(panel.locator("[aria-busy=false]").or_(panel.locator("table")).first).to_be_visible()
        expect(panel.locator(".pm-refusal:visible")).to_have_count(0)
    explorer.select_tab("LLVM")
    expect(explorer.root.get_by_text("This needs a real LLVM")).to_be_visible()
    explorer.select_tab("Savings")
    expect(explorer.root.locator(".pm-savings")).to_contain_text("addPreserved")


def test_every_kind_of_source_opens(explorer, data):
    explorer.paste_text(CPP)
    explorer.select_tab("Findings")
    expect(explorer.root.locator(".pm-finding").first).to_contain_text("Hoist")
    explorer.paste_text((data / "logs/executions.clean.txt").read_text())
    expect(explorer.root.locator(".pm-notes")).to_contain_text("infer")
    explorer.paste_text("Unable to schedule 'Alpha' required by 'Beta'\nUnable to schedule pass")
    expect(explorer.root.locator(".pm-finding").first).to_contain_text("Alpha")
    explorer["Open"].select_option("scenarios/false-preserve")  # Its bodies need networkx.
    expect(explorer.root.locator(".pm-cfg")).to_be_visible()
    explorer.root.locator("input[type=file]").set_input_files(RECORDING)
    explorer.select_tab("Summary")
    expect(explorer.root.get_by_role("tabpanel")).to_contain_text("SimplifyCFGPass")
    explorer["Open"].select_option("week <1> & 2.toml")
    expect(explorer.rows.nth(1)).to_have_text(awkward.TRANSFORM)


def test_a_copied_link_restores_everything_in_another_browser(explorer, page):
    make_edit(explorer)
    explorer.press_keys(*["ArrowRight"] * 5)
    explorer.select_tab("Why")
    explorer.page.get_by_role("button", name="Copy link").click()
    expect(explorer.page.get_by_role("button", name="Copied")).to_be_visible()
    restored = open_playground(page, explorer.page.evaluate("navigator.clipboard.readText()"))
    wait_for_python(page)
    expect(restored.changes).to_contain_text("3 builds, was 2")
    expect(restored.counter).to_have_text(explorer.counter.inner_text())
    expect(restored.root.locator(".pm-selection")).to_contain_text("cse")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Why")


def test_back_returns_to_the_edits_of_the_previous_source(explorer):
    make_edit(explorer)
    explorer["Open"].select_option("scenarios/verify-skipped")
    expect(explorer.page).to_have_title(re.compile("verify-skipped"))
    explorer.page.go_back()
    expect(explorer.changes).to_contain_text("3 builds, was 2")


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("v=1&step=4", "damaged or truncated"),
        ("v=1&data=eJyrVipLLSrO", "damaged or truncated"),
        ("v=2&data=x", "format version 2"),
        ("v=1&data=" + "A" * (MAX_LINK_LENGTH + 1), "too large"),
        ("v=1&local=unknown", "Ask for the file"),
        ("open=scenarios/tuor", "did you mean 'scenarios/tour'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_link_gets_a_message(explorer, fragment, expected):
    set_fragment(explorer.page, fragment)
    expect(explorer.page.locator("#alert")).to_contain_text(expected)
    make_edit(explorer)


def test_work_survives_an_offline_reload_and_a_redeployment(page, site_directory, tmp_path, data):
    noise = random.Random(1).randbytes(MAX_LINK_LENGTH).hex("\n", 40)
    (log := tmp_path / "large.log").write_text(
        (data / "logs/executions.clean.txt").read_text() + noise
    )
    with serve_directory(site_directory) as server:
        explorer = open_playground(page, url := f"{server.url}playground/index.html")
        make_edit(explorer)  # Requested while Python starts.
        expect(page.get_by_text("Works offline")).to_be_visible()
        page.locator("input[type=file]").set_input_files(log)
        expect(page).to_have_url(re.compile("local="))
        page.get_by_role("button", name="Copy link").click()
        expect(page.locator("#alert")).to_contain_text("too large for a link")
        explorer["Paste a log or a pipeline file"].click()
        explorer["A log or a pipeline file"].fill("A draft")
        explorer["Step"].fill(str(step := len(pmkit.run(log)) - 2))
        expect(explorer.counter).to_contain_text(f"{step:,} /")

        server.is_online = False
        page.reload()
        wait_for_python(page)
        expect(page).to_have_title(re.compile("large.log"))
        expect(explorer.counter).to_contain_text(f"{step:,} /")
        expect(explorer["A log or a pipeline file"]).to_have_value("A draft")
        explorer.paste_text(CPP)
        expect(explorer.rows.last).to_have_text("Hoist")

        shutil.copytree(site_directory / "runtime", tmp_path / "site/runtime")
        write_playground(tmp_path / "site", {"new.toml": LibraryEntry(b"", "")})
        server.directory, server.is_online = tmp_path / "site", True
        [old_cache] = page.evaluate("caches.keys()")
        page.goto(url)
        expect(explorer["Open"]).to_contain_text("new.toml")
        deadline = time.monotonic() + START_TIMEOUT_MS / 1000
        while old_cache in page.evaluate("caches.keys()"):
            assert time.monotonic() < deadline
            page.wait_for_timeout(100)
        server.is_online = False
        page.goto(url)
        expect(explorer["Open"]).to_contain_text("new.toml")
        page.goto("about:blank")


def test_presentation_and_export(explorer):
    check_presentation(explorer)
    check_export(explorer)
