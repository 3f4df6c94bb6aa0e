"""Checks of presentation mode and the Export dialog, which each front end's tests call."""

import struct

from playwright.sync_api import expect
from pypdf import PdfReader

import pmkit
from tests.browser.explorer_page import DOMTREE, ExplorerPage

TOUR = pmkit.run("scenarios/tour")


def check_presentation(explorer):
    """`explorer` shows the tour at the start of its run."""
    page = explorer.page
    explorer["Present"].click()
    slide = ExplorerPage(page.locator(".pm-slide"))
    expect(page.locator(".pm-slide:fullscreen")).to_be_visible()
    for key in "PageDown", "PageDown", "PageUp":
        page.keyboard.press(key)
    expect(slide.counter).to_contain_text(f"{TOUR.start + 1} /")
    expect(slide.find_analysis(DOMTREE)).to_contain_text("● live")
    page.keyboard.press("1")
    expect(slide.root.locator(".pm-pane")).to_have_count(1)
    expect(slide.current).to_have_text(DOMTREE)
    assert slide.current.bounding_box()["height"] > 40
    page.keyboard.press("Escape")
    expect(page.locator("dialog.pm-dialog, :fullscreen")).to_have_count(0)
    page.keyboard.press("ArrowLeft")
    expect(explorer.counter).to_contain_text(f"{TOUR.start} /")


def check_export(explorer):
    """`explorer` shows the tour at the start of its run."""
    explorer.press_keys("ArrowRight")
    expect(explorer.headline).to_have_text("Created")
    explorer["Export"].click()
    explorer["View"].select_option("Analyses")
    assert "● live" in explorer.read_download("Export this step as SVG")
    png = explorer.download_file("Export this step as PNG").read_bytes()
    assert png.startswith(b"\x89PNG") and struct.unpack(">I", png[16:20])[0] > 1000
    explorer["To step"].fill("0")
    explorer["Export these steps as PDF"].click()
    expect(explorer.root.locator(".pm-export")).to_contain_text("the range of steps is empty")
    explorer["To step"].fill(str(TOUR.start + 3))
    pages = PdfReader(explorer.download_file("Export these steps as PDF")).pages
    assert len(pages) == 3
    assert f"Step {TOUR.start + 3}:" in pages[2].extract_text()
    explorer.page.keyboard.press("Escape")
    expect(explorer.root.locator("dialog")).to_have_count(0)
