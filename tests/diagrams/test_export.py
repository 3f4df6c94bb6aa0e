"""`pmkit.export` and `pmkit export`."""

import struct
from io import BytesIO
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

import pmkit
from pmkit.api.export import MAX_PAGES, draw_pages
from pmkit.diagrams import style
from pmkit.diagrams.standard_font_pdf import SYMBOLS, render_standard_font_pdf
from pmkit.diagrams.views import VIEWS
from tests import awkward

TOUR = pmkit.run("scenarios/tour")
INVALIDATION = next(
    step for step in range(TOUR.start, len(TOUR)) if TOUR.state(step)["domtree"] == "invalidated"
)


def read_svg_text(path):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return " ".join(text.text for text in texts)


def read_pdf_pages(file):
    return [" ".join(page.extract_text().split()) for page in PdfReader(file, strict=True).pages]


@pytest.mark.parametrize("view", [view for view in VIEWS if view != "code"])
def test_a_view_has_the_sentence_and_the_state_as_text(view, tmp_path):
    for name in "a.svg", "a.pdf":
        pmkit.export(TOUR, tmp_path / name, view, step=INVALIDATION)
    browser_pdf = BytesIO(render_standard_font_pdf(draw_pages(TOUR, view, [INVALIDATION])))
    pages = [*read_pdf_pages(tmp_path / "a.pdf"), *read_pdf_pages(browser_pdf)]
    for text in read_svg_text(tmp_path / "a.svg"), *pages:
        assert f"Step {INVALIDATION}: {TOUR.explain(INVALIDATION)}" in text
    if view in ("analyses", "usage", "matrix"):
        assert "✕" in read_svg_text(tmp_path / "a.svg")
        assert "✕" not in draw_pages(TOUR, view, [INVALIDATION - 1])[0].dot


def test_passes_are_dashed_until_they_are_scheduled():
    counts = [page.dot.count("dashed") for page in draw_pages(TOUR, "managers", [0, TOUR.start])]
    assert counts == [7, 0]


def test_a_range_has_a_page_of_one_size_for_each_step(command, tmp_path):
    path = tmp_path / "steps.pdf"
    assert (
        command("export", "scenarios/tour", "--steps", "5-9", "--view=analyses", "-o", path)[0] == 0
    )
    pages = read_pdf_pages(path)
    assert [f"Step {step}:" in text for step, text in enumerate(pages, 5)] == [True] * 5
    assert len({(page.mediabox.width, page.mediabox.height) for page in PdfReader(path).pages}) == 1


def test_the_default_step_is_the_fault(command, tmp_path):
    options = "--view", "code", "--analysis", "domtree", "-o", tmp_path / "a.svg"
    assert command("export", "scenarios/false-preserve", *options)[0] == 1
    assert "is stale: ≠ marks" in read_svg_text(tmp_path / "a.svg")


def test_logs_and_recordings_are_sources(data, tmp_path):
    pmkit.export(data / "logs/executions.clean.txt", tmp_path / "a.png", "managers")
    assert min(struct.unpack(">II", (tmp_path / "a.png").read_bytes()[16:24])) > 600
    trace = pmkit.run("recordings/default-O2")
    change = trace.ir.changes[0]
    pmkit.export(trace, tmp_path / "a.svg", "code", step=change.step)
    assert "+ and - are what" in read_svg_text(tmp_path / "a.svg")


def test_names_stay_text(tmp_path):
    for view in "analyses", "matrix":
        pmkit.export(awkward.PIPELINE, tmp_path / "a.svg", view)
        assert awkward.ANALYSIS in read_svg_text(tmp_path / "a.svg")
    name = 'é &amp; "q" (a) \\N\\l'
    pages = draw_pages(pmkit.Pipeline().add("p", name=name).run(), "managers", [-1])
    assert name in read_pdf_pages(BytesIO(render_standard_font_pdf(pages)))[0]


def test_a_character_without_a_font_is_refused(tmp_path):
    pipeline = pmkit.Pipeline().add("\U00018b00")  # Khitan small script.
    for name in "a.pdf", "a.png":
        with pytest.raises(pmkit.InputError, match=r"no installed font has . \(U\+18B00\)"):
            pmkit.export(pipeline, tmp_path / name, "managers")
    with pytest.raises(pmkit.InputError, match=r"no font for . \(U\+18B00\)"):
        render_standard_font_pdf(draw_pages(pipeline.run(), "managers", [0]))
    assert {glyph for glyph, _ in style.MARKS.values() if not glyph.isascii()} <= {*SYMBOLS}


@pytest.mark.parametrize("name", ["a.svg", "a.png", "a.pdf"])
def test_only_an_unedited_export_is_overwritten(command, tmp_path, name):
    arguments = "export", "scenarios/tour", "-o", (path := tmp_path / name)
    assert [command(*arguments, "--step", step)[0] for step in (40, 41)] == [0, 0]
    original = path.read_bytes()
    for content in b"mine", original + b"%", original[:60] + b"#" + original[61:]:
        path.write_bytes(content)
        status, _, error = command(*arguments)
        assert (status, path.read_bytes()) == (2, content) and "--force" in error
    assert command(*arguments, "--force")[0] == 0 and path.read_bytes() != content


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.gif", "must end in .svg, .png or .pdf"),
        ("-o a.svg --steps 1-2", "needs a .pdf file"),
        ("-o a.pdf --steps 9-2", "is empty"),
        ("-o a.pdf --steps 1:2", "as in 20-35"),
        ("-o a.pdf --steps 0-99999999999", f"limit is {MAX_PAGES}"),
        ("-o a.pdf --step 58", "the steps are 0 to 57"),
        ("-o a.pdf --view lifetime", "did you mean 'lifetimes'"),
        ("-o a.pdf --view code", "no function has code"),
        ("-o a.pdf --function f", "only for the view `code`"),
    ],
)
def test_a_bad_call_writes_nothing(command, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    status, _, error = command("export", "scenarios/tour", *options.split())
    assert status == 2 and message in error
    assert not [*tmp_path.iterdir()]
