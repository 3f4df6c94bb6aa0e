"""Every public function accepts every kind of source."""

import pytest

import pmkit
from pmkit.exercises import Prediction, built_at_most, times_built

CALLS = {
    "load": lambda source: pmkit.load(source).to_toml(),
    "run": lambda source: pmkit.run(source).log(),
    "why": lambda source: pmkit.why(source, "domtree"),
    "explore": lambda source: pmkit.explore(source).trace.log(),
    **{name: getattr(pmkit, name) for name in ("check", "fix", "savings", "contrast")},
}


def make_sources(name, directory):
    pipeline, path = pmkit.load(name), directory / "pipeline.toml"
    pipeline.save(path)
    return [name, path, str(path), pipeline, pipeline.run()]


@pytest.mark.parametrize("call", CALLS)
def test_result_is_independent_of_the_kind_of_source(call, tmp_path):
    sources = make_sources("llvm22/x86_64/O0", tmp_path)
    assert len({repr(CALLS[call](source)) for source in sources}) == 1


def test_claims_accepts_every_source(tmp_path):
    for source in make_sources("scenarios/false-preserve", tmp_path):
        assert pmkit.claims(source).liars


def test_confirm_accepts_every_source(tmp_path, llvm):
    for source in make_sources("scenarios/tour", tmp_path):
        assert pmkit.confirm(source, llvm(22)).agrees


def test_html_accepts_every_source(tmp_path):
    for index, source in enumerate(make_sources("scenarios/tour", tmp_path)):
        pmkit.html(source, path := tmp_path / f"{index}.html")
        assert "<svg" in path.read_text(encoding="utf-8").replace("\\u003c", "<")


def test_skipped_run_is_not_a_build():
    pipeline = pmkit.Pipeline(functions={"f": {}, "g": {"optnone": True}})
    trace = pipeline.declare("A", analysis=True, optional=True).add("P", requires=["A"]).run()
    assert trace.builds["A"] == Prediction(trace, times_built("A")).solution == 1
    assert built_at_most("A", 1).test(trace) is None
    assert "is built once" in pmkit.why(trace, "A").lines[0].text
