"""Any text produces either a trace that can be explained or an InputError."""

import re
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmkit import InputError
from pmkit.api import why
from pmkit.explain.sentences import describe_event
from pmkit.readers.document import Document
from pmkit.readers.logs import read_document

LOG_DIRECTORY = Path(__file__).parents[1] / "data" / "logs"
SEEDS = [path.read_text().splitlines() for path in sorted(LOG_DIRECTORY.glob("*.txt"))]
LINES = [line for seed in SEEDS for line in seed]


def assert_explainable(text):
    trace = read_document(Document(BytesIO(text.encode(errors="replace")), "<text>"))
    assert isinstance(trace.log("Details"), str)
    assert all(map(describe_event, trace))
    assert all(why(trace, key).lines for key in trace.results[:2])
    assert not trace.is_faulty
    assert not trace.pipeline.run().is_faulty


@st.composite
def mutate_log(draw):
    lines = list(draw(st.sampled_from(SEEDS)))
    for _ in range(draw(st.integers(1, 6))):
        start = draw(st.integers(0, len(lines)))
        original = st.sampled_from(LINES)
        truncated = st.builds(
            lambda a, n, b: a[:n] + b, original, st.integers(0, 90), st.text(max_size=3)
        )
        reindented = st.builds(lambda line, n: " " * n + line.strip(), original, st.integers(0, 10))
        lines[start : start + draw(st.integers(0, 12))] = draw(
            st.lists(original | truncated | reindented, max_size=4)
        )
    return "\n".join(lines)


@settings(max_examples=80)
@given(mutate_log())
def test_mutated_logs_are_explainable_or_rejected(text):
    try:
        assert_explainable(text)
    except InputError as error:
        assert re.search("no line shows|limit is|interleaved", str(error))


@pytest.mark.parametrize(
    "path", sorted((LOG_DIRECTORY / "fuzzed").iterdir()), ids=lambda path: path.stem
)
def test_fuzzing_regressions_are_explainable(path):
    assert_explainable(path.read_text())
