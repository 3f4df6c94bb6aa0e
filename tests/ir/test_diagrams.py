from xml.etree import ElementTree

import pytest

import pmkit
from pmkit import InputError, ir
from pmkit.api import claims
from pmkit.diagrams.cfg import draw_cfg
from tests.ir.programs import LOOPING

TRACE = pmkit.load("scenarios/false-preserve").run()


def extract_svg_text(shown):
    return [
        " ".join(text.split()) for text in ElementTree.fromstring(shown._repr_svg_()).itertext()
    ]


def test_a_program_shows_its_code_and_its_answer():
    assert {"main() returns 30", "entry(n, k):", "step = k * 2"} <= set(extract_svg_text(LOOPING))
    assert "more = i < n" in extract_svg_text(LOOPING["sum"])
    assert repr(LOOPING).startswith("function main\n  entry:\n    x = sum(5, 3)\n")


def test_a_change_is_marked():
    threaded = next(change for change in TRACE.ir.changes if change.functions)
    assert {"- goto check", "+ goto done"} <= set(extract_svg_text(threaded))
    assert threaded.diagram().dot.count("dotted") == 1


def test_stale_result_shows_cached_and_recomputed_values():
    shown = extract_svg_text(claims(TRACE).diagram())
    assert {"cached", "true", "[idom: check] ≠", "[idom: entry] ≠"} <= set(shown)
    assert "falsely claims domtree" in claims(TRACE)._repr_html_().partition("<svg")[0]
    assert sum("≠" in text for text in shown) == 4


@pytest.mark.parametrize(
    ("analysis", "value", "text"),
    [
        ("loops", {"head": {"head", "body"}}, "[loop: {body, head}]"),
        ("liveness", {"done": {"total"}}, "[live in: {total}]"),
        ("basiccg", {"main": {"sum"}}, "main: {sum}"),
        ("domtree", {"head": "gone", "done": ["head"]}, "[idom: gone]"),
        ("size", 4, "size: 4"),
        ("mine", {"head": '<b>"&amp;\\n\x01'}, '[mine: <b>"&amp;\\n\\x01]'),
    ],
)
def test_any_result_can_be_drawn(analysis, value, text):
    assert text in extract_svg_text(draw_cfg(LOOPING["sum"], analysis=analysis, value=value))


def test_too_many_blocks_are_rejected():
    code = "".join(f"b{n}: goto b{n + 1}\n" for n in range(300)) + "b300: return 0"
    with pytest.raises(InputError, match="too many blocks"):
        ir.Program(f=code).diagram()
