"""One explorer in real JupyterLab, which each test loads afresh."""

import re
from functools import partial

import pytest
from playwright.sync_api import expect

import pmkit
from pmkit_widgets.explorer import TABS
from tests import awkward
from tests.browser.explorer_page import DOMTREE, LOOPS, X86
from tests.browser.lecture import check_export, check_presentation

TOUR = pmkit.load("scenarios/tour")


def test_arrow_key_steps_through_a_lifetime_without_moving_nodes(open_explorer):
    explorer = open_explorer()
    get_bounds = (
        "nodes => nodes.map(node => node.querySelector('path, polygon').getBoundingClientRect())"
    )
    nodes = explorer.root.locator(".pm-sheet .node:not(.heading)")
    explorer.press_keys()
    before, seen = nodes.evaluate_all(get_bounds), []
    for _ in range(22):
        explorer.page.keyboard.press("ArrowRight")
        state = explorer.find_analysis(DOMTREE).get_attribute("aria-label").partition(": ")[2]
        seen += [state] * (seen[-1:] != [state])
        for was, now in zip(before, nodes.evaluate_all(get_bounds), strict=True):
            assert (now["x"], now["y"]) == (was["x"], was["y"])
    shares = ["being shared", "live"]
    assert seen == ["live", *shares * 4, "invalidated", "freed", "live", *shares, "freed"]
    expect(explorer.sentence).to_have_text(f"{DOMTREE} is freed, because sink was its last user.")
    expect(explorer.log).to_have_text(f"Freeing Pass '{DOMTREE}' on Function 'f'...")


def test_every_way_to_step(open_explorer, run_python):
    explorer = open_explorer("tour.with_function('g')")
    explorer.press_keys(*["ArrowDown"] * 3)
    expect(explorer.current).to_have_text("hoist")
    expect(explorer.analyses.locator(".fan")).to_have_text(["requires", "requires", "preserves"])
    explorer.press_keys("PageDown")
    expect(explorer.sentence).to_contain_text("is computed for function g")
    explorer.press_keys(".")
    expect(explorer.sentence).to_contain_text("reports no change")
    explorer.find_analysis(LOOPS).click()
    explorer.press_keys("[")
    expect(explorer.sentence).to_have_text(f"{LOOPS} is freed, because hoist was its last user.")
    explorer["Step by"].select_option("Passes")
    explorer["Step forward"].click()
    expect(explorer.current).to_have_text("cse")
    explorer["Step"].fill("33")
    explorer["Play"].click()
    expect(explorer.counter).not_to_contain_text("33 /")
    explorer["Pause"].click()
    explorer.press_keys("Home", "ArrowDown")
    expect(explorer.sentence).to_have_text("The pipeline adds cse.")
    expect(explorer.managers.locator(".pm-row.unplaced")).to_have_text(
        ["cse", "simplify-cfg", DOMTREE, "sink"]
    )
    assert any(run_python("print(e.step, e.selected)") == "12 loops" for _ in range(200))
    run_python("e.step = 40")
    expect(explorer.sentence).to_contain_text("cse runs on function f")


def test_the_next_fault_and_a_stale_result(open_explorer):
    explorer = open_explorer("tour.edit('cse', breaks=['domtree'])")
    explorer.press_keys("f")
    expect(explorer.headline).to_have_text("Fault")
    expect(explorer.sentence).to_contain_text("wrong since cse broke it")
    expect(explorer.find_analysis(DOMTREE)).to_contain_text("stale")


def test_a_bar_shows_its_history(open_explorer):
    explorer = open_explorer()
    expect(explorer.timeline.locator(".rebuilt")).to_have_text(["\u00d72"])
    explorer[f"{DOMTREE}, result 1"].click()
    expected = [
        r"because 'hoist' requires",
        "'cse' and 'simplify-cfg'",
        "not preserve",
        "last user",
    ]
    expect(explorer.timeline.locator(".pm-story > span")).to_contain_text(expected)
    explorer.timeline.get_by_text("Invalidated", exact=True).click()
    expect(explorer.find_analysis(DOMTREE)).to_contain_text("invalidated")


def test_a_matrix_toggle_keeps_the_step_and_can_be_undone(open_explorer):
    explorer = open_explorer()
    explorer.press_keys(*["ArrowDown"] * 7)
    explorer.select_tab("Matrix")
    toggle = explorer[f"simplify-cfg preserves {DOMTREE}"]
    toggle.click()
    expect(explorer.changes).to_have_text(f"{DOMTREE}: 1 build, was 2")
    expect(toggle).to_have_attribute("aria-pressed", "true")
    expect(explorer.rows).to_have_count(6)
    expect(explorer.current).to_have_text("sink")
    for key in ("ArrowUp", "Space"):
        explorer.page.keyboard.press(key)
    expect(explorer[f"cse preserves {DOMTREE}"]).to_have_attribute("aria-pressed", "false")
    explorer.page.keyboard.press("Control+z")
    expect(explorer.rows).to_have_count(6)
    explorer["Undo"].click()
    expect(toggle).to_have_attribute("aria-pressed", "false")
    explorer["Redo"].click()
    explorer.select_tab("Compare")
    explorer.root.get_by_role("checkbox", name="Only differences").check()
    expect(explorer.root.locator(".pm-comparison tbody tr:visible")).to_contain_text(
        ["invalidates", DOMTREE]
    )
    expect(explorer.root.locator(".pm-comparison tr.removed")).to_have_count(1)
    explorer["Pin this pipeline on the left"].click()
    expect(explorer.root.locator(".pm-comparison tbody tr:visible")).to_have_count(0)


def test_a_broken_pipeline_shows_its_diagnosis_and_loses_nothing(open_explorer):
    explorer = open_explorer()
    explorer.press_keys(*["ArrowDown"] * 4)
    explorer.select_pass(DOMTREE)
    explorer[f"{DOMTREE} requires {LOOPS}"].click()
    expect(explorer.managers.locator(".pm-diagnosis")).to_contain_text("requirements form a cycle")
    expect(explorer.rows).to_have_text(["hoist", "cse", "simplify-cfg", "sink"])
    explorer[f"{DOMTREE} requires {LOOPS}"].click()
    expect(explorer.sentence).to_contain_text("cse runs on function f")


def test_editing_the_passes(open_explorer, run_python):
    explorer = open_explorer()
    explorer.select_tab("Passes")
    entries = explorer.root.locator("li:not(.declared) > .pm-entry > span")
    search = explorer.root.get_by_role("tabpanel").get_by_placeholder("Add a pass")
    search.fill("rotate it")
    explorer["Define a new pass"].click()
    expect(explorer["name"]).to_have_value("rotate it")
    explorer["kind"].select_option("loop")
    expect(explorer.managers).to_contain_text("Loop manager")
    explorer["Move up rotate it"].click()
    expect(entries).to_have_text(["hoist", "cse", "simplify-cfg", "rotate it", "sink"])
    explorer["Remove cse"].click()
    expect(entries).to_have_count(4)
    explorer["Duplicate sink"].click()
    expect(entries).to_have_text(["hoist", "simplify-cfg", "rotate it", "sink", "sink"])
    entries.first.click()
    explorer["Move loops earlier in requires"].click()
    expect(explorer["Move domtree earlier in requires"]).to_be_visible()
    assert run_python("print(*e.pipeline['hoist'].requires)") == "loops domtree"
    explorer["kind"].select_option("group")
    expect(explorer.changes).to_contain_text("Not done")
    expect(explorer["kind"]).to_have_value("function")


def test_editing_the_program_and_the_rules(open_explorer, run_python):
    explorer = open_explorer("tour.add('rotate', kind='loop')")
    explorer.select_tab("Program")
    explorer.root.get_by_placeholder("Add a function").fill("g")
    explorer.page.keyboard.press("Enter")
    expect(explorer["Remove function g"]).to_be_visible()
    explorer["Add a loop"].click()
    explorer["Add a loop inside loop1"].click()
    expect(explorer.timeline.locator(".pm-units")).to_contain_text("loop loop2loop loop1")
    explorer.select_tab("Rules")
    explorer.root.get_by_label("LLVM release").select_option("14")
    explorer.root.get_by_label("Transitive remedy").select_option("drop")
    explorer.select_tab("Share")
    expect(explorer["The pipeline as text"]).to_contain_text(
        re.compile(r'llvm = 14.*remedy = "drop"', re.DOTALL)
    )
    run_python("e.pipeline = tour")
    explorer.select_tab("Rules")
    expect(explorer.root.get_by_label("LLVM release")).to_have_value("22")


def test_opening_and_sharing(open_explorer, tmp_path):
    explorer = open_explorer()

    def upload_file(content):
        (path := tmp_path / "mine.toml").write_bytes(content)
        with explorer.page.expect_file_chooser() as chooser:
            explorer.root.get_by_role("button", name="Upload").click()
        chooser.value.set_files(path)

    explorer["Open"].select_option("scenarios/verify-after-free")
    expect(explorer.managers).to_contain_text("strength-reduce")
    upload_file(b'pipeline = ["nope"]')
    expect(explorer.root.locator(".pm-paste")).to_contain_text(
        "mine.toml:1: pipeline[0]: unknown pass 'nope'"
    )
    upload_file(TOUR.to_toml().replace("\n", "\r\n").encode("utf-8-sig"))
    expect(explorer.managers).to_contain_text("simplify-cfg")
    explorer.select_tab("Share")
    text = explorer["The pipeline as text"]
    expect(text).to_contain_text("[passes.hoist]")
    assert pmkit.loads(explorer.read_download("Download")) == TOUR
    explorer["As Python"].click()
    expect(text).to_contain_text("pmkit.Pipeline(")
    explorer["As C++"].click()
    expect(text).to_contain_text("AU.addRequired<LoopInfoWrapperPass>();")
    explorer["Copy"].click()
    expect(explorer["Copy"]).to_have_text("Copied")
    assert explorer.page.evaluate("navigator.clipboard.readText()") == text.text_content()
    assert "<h1>mine.toml</h1>" in explorer.read_download("Download as a web page")
    explorer.select_tab("Analyses")
    for pane in ("Managers", "Analyses", "Lifetimes"):
        assert explorer.read_download(f"Save {pane} as SVG").startswith("<svg")
        assert DOMTREE in explorer.read_download(f"Save {pane} as DOT")


def test_a_back_end_stays_readable(open_explorer):
    explorer = open_explorer(X86)
    row_count = explorer.rows.count()
    explorer.press_keys("End", "ArrowUp", "ArrowUp")
    expect(explorer.current).to_be_in_viewport(ratio=0.9)
    search = explorer["Search passes and analyses"]
    search.fill("greedy")
    expect(explorer.rows).to_have_text(["Greedy Register Allocator"] * 2)
    search.fill("machinedomtree")
    search.press("Enter")
    explorer["Show only what touches it"].click()
    expect(explorer.timeline.locator(".pm-life:visible")).to_have_count(7)
    assert 7 < explorer.rows.count() < row_count / 4
    explorer["Select nothing"].click()
    explorer["Collapse Module manager"].click()
    assert explorer.rows.count() < 20
    explorer["Collapse Module manager"].click()
    assert explorer.rows.count() == row_count

    viewport, sheet = (
        explorer.managers.locator(".pm-viewport"),
        explorer.managers.locator(".pm-sheet"),
    )
    width = sheet.bounding_box()["width"]
    explorer["Follow the step in Managers"].click()
    explorer["Zoom in on Managers"].click()
    assert sheet.bounding_box()["width"] > 1.3 * width
    box, top = viewport.bounding_box(), viewport.evaluate("el => el.scrollTop")
    explorer.page.mouse.move(box["x"] + 8, box["y"] + 200)
    explorer.page.mouse.down()
    explorer.page.mouse.move(box["x"] + 8, box["y"] + 100, steps=3)
    explorer.page.mouse.up()
    assert viewport.evaluate("el => el.scrollTop") == pytest.approx(top + 100, abs=2)
    explorer.select_tab("Matrix")
    expect(explorer.root.locator(".pm-matrix button").first).to_be_visible()
    assert explorer.root.locator(".pm-matrix button").count() < 1500


def test_a_long_trace_is_fetched_as_it_is_reached(open_explorer, run_python):
    functions = "{f'f{i}': {} for i in range(400)}"
    explorer = open_explorer(f"{X86}.replace(functions={functions})")
    assert int(run_python("print(len(e.trace))")) > 400_000
    assert int(run_python("print(len(repr(e.get_state('_scene'))))")) < 2_000_000
    run_python("e.step = 300_000")
    expect(explorer.counter).to_contain_text("300,000 /")
    function = int(run_python("print(e.trace.get_function_at(e.step)[1:])"))
    explorer.press_keys("PageDown")
    expect(explorer.sentence).to_contain_text(f"function f{function + 1},")


def test_names_show_as_typed(open_explorer):
    explorer = open_explorer(f"pmkit.loads({awkward.PIPELINE.to_toml()!r})")
    names = awkward.TRANSFORM, awkward.ANALYSIS
    explorer.press_keys("ArrowDown", "ArrowDown", "ArrowRight")
    explorer.select_tab("Matrix")
    selectors = [".pm-sentence", ".pm-managers", ".pm-analyses", ".pm-timeline", ".pm-matrix"]
    for selector in selectors:
        for name in names:
            expect(explorer.root.locator(selector)).to_contain_text(name)
    for tab in ("Passes", "Compare", "Why", "Findings", "Savings"):
        explorer.select_tab(tab)
        content = explorer.root.locator(":is(.pm-entries, .pm-comparison, .pm-answer):visible")
        expect(content).to_contain_text(awkward.TRANSFORM)
    expect(explorer.root.locator("script")).to_have_count(0)


def test_it_fits_900_pixels_and_names_its_controls(open_explorer, lab, request):
    request.addfinalizer(partial(lab.set_viewport_size, lab.viewport_size))
    lab.set_viewport_size({"width": 900, "height": 768})
    explorer = open_explorer(X86)
    explorer.find_analysis(LOOPS).click()
    for tab in TABS:
        explorer.select_tab(tab)
        content = ".pm-tabpanel :is(td, li, select, pre, summary, b):visible"
        expect(explorer.root.locator(content).first).to_be_visible()
        assert explorer.root.evaluate("el => el.scrollWidth <= el.clientWidth")
        unnamed = r"(?m)- (button|textbox|searchbox|combobox|listbox|checkbox|slider)(?! \")\b"
        assert not re.findall(unnamed, explorer.root.aria_snapshot())


def test_it_follows_the_theme(open_explorer, lab):
    explorer = open_explorer()
    explorer.press_keys("ArrowRight")
    lightness = """node => ["text", "path"].map((part) => {
        const canvas = new OffscreenCanvas(1, 1).getContext("2d");
        canvas.fillStyle = getComputedStyle(node.querySelector(part)).fill;
        canvas.fillRect(0, 0, 1, 1);
        return canvas.getImageData(0, 0, 1, 1).data[1];
    })"""
    ink, paper = explorer.find_analysis(DOMTREE).evaluate(lightness)
    assert paper - ink > 150
    lab.emulate_media(color_scheme="dark")
    expect(lab.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    ink, paper = explorer.find_analysis(DOMTREE).evaluate(lightness)
    assert ink - paper > 150
    lab.emulate_media(color_scheme="light")


def test_presentation_and_export(open_explorer):
    check_presentation(explorer := open_explorer())
    check_export(explorer)


def test_a_report_is_copied(open_explorer, lab):
    explorer = open_explorer("'scenarios/transitive-not-preserved'")
    explorer.select_tab("Findings")
    explorer["Copy a report of finding 1"].click()
    expect(explorer.root.locator(".pm-report").first).to_contain_text("Copied")
    copied = lab.evaluate("navigator.clipboard.readText()")
    assert copied == pmkit.report("scenarios/transitive-not-preserved")
