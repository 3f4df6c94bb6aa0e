"""The page that `pmkit html` writes, with no server and no network."""

import re

import pytest
from playwright.sync_api import expect

import pmkit
import pmkit_widgets
from tests import awkward
from tests.browser.explorer_page import ExplorerPage
from tests.browser.lecture import check_presentation

TOUR = pmkit.load("scenarios/tour")


@pytest.fixture
def open_page(page, tmp_path):
    def open_source(source, fragment="", **options):
        pmkit_widgets.html(source, path := tmp_path / "page.html", **options)
        page.context.set_offline(True)
        page.goto(path.as_uri() + fragment)
        return ExplorerPage(page.locator("main"))

    return open_source


def test_keys_work_from_load_and_the_step_is_in_the_url(open_page, page):
    explorer = open_page(TOUR)
    page.keyboard.press("ArrowRight")
    expect(explorer.headline).to_have_text("Created")
    expect(page).to_have_url(re.compile(f"#step={TOUR.run().start + 1}$"))
    page.evaluate("location.hash = 'step=0'")
    expect(explorer.sentence).to_have_text("The pipeline adds hoist.")
    assert "simplify-cfg" in explorer.read_download("Save Managers as DOT")


def test_a_link_and_a_key_reach_distant_spans(open_page, page):
    pipeline = TOUR.replace(functions={f"f{i}": {} for i in range(100)})
    explorer = open_page(pipeline.edit("cse", changes=["f90"], breaks=["domtree"]), "#step=1000")
    expect(explorer.counter).to_contain_text("1,000 /")
    page.keyboard.press("f")
    expect(explorer.headline).to_have_text("Fault")
    expect(explorer.managers.locator("header")).to_contain_text("function f90")


def test_names_show_as_typed(open_page, page):
    explorer = open_page(awkward.PIPELINE, title=awkward.TRANSFORM)
    expect(page.locator("h1")).to_have_text(awkward.TRANSFORM)
    expect(explorer.rows).to_have_text(
        [awkward.ANALYSIS, awkward.TRANSFORM, awkward.ANALYSIS, "<b>"]
    )


def test_an_empty_pipeline(open_page, page):
    explorer = open_page(pmkit.Pipeline())
    page.keyboard.press("ArrowRight")
    expect(explorer.sentence).to_have_text("The pipeline adds no pass.")


def test_inferred_steps_are_marked(open_page, page, data):
    explorer = open_page(data / "logs/executions.clean.txt")
    expect(explorer.root.locator(".pm-notes")).to_contain_text("infer")
    explorer["Scheduling"].click()
    expect(explorer.root.locator(".pm-card.inferred")).to_contain_text("Inferred")


def test_a_dark_system_theme_applies_to_the_whole_page(open_page, page):
    page.emulate_media(color_scheme="dark")
    open_page(TOUR)
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "light dark"
    corner = page.screenshot(clip={"x": 0, "y": 0, "width": 4, "height": 4})
    page.emulate_media(color_scheme="light")
    assert page.screenshot(clip={"x": 0, "y": 0, "width": 4, "height": 4}) != corner


def test_escape_returns_from_search_to_stepping(open_page, page):
    explorer = open_page(TOUR)
    page.keyboard.press("/")
    page.keyboard.type("sink")
    expect(explorer.rows).to_have_text(["sink"])
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    expect(explorer.headline).to_have_text("Created")
    expect(explorer.rows).to_have_count(7)


def test_presentation_needs_no_kernel(open_page):
    check_presentation(open_page(TOUR))


def test_a_recording_shows_its_code_and_needless_rebuilds(open_page, page):
    trace = pmkit.select_functions("recordings/default-O2", "clamp")
    change = next(change for change in trace.ir.changes if change.by.key == "sroa")
    open_page(trace, f"#step={change.step}")
    expect(page.locator(".pm-code footer")).to_contain_text("what SROAPass changed")
    expect(page.locator(".pm-cfg")).to_contain_text("- %value.addr = alloca")
    page.get_by_label("Form of the code").select_option("text")
    expect(page.locator(".pm-listing del").first).to_contain_text("alloca")
    expect(page.locator(".pm-legend")).to_contain_text("needless rebuild")
    page.evaluate(f"location.hash = 'step={trace.lifetimes('domtree')[1].created}'")
    expect(page.locator('[data-mark="needless"]').first).to_be_visible()
