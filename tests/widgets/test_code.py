"""A pipeline as Python."""

from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit import Pipeline
from pmkit.formats.python import to_python
from tests import awkward
from tests.random_pipelines import make_random_pipeline


def rebuild_from_python(pipeline):
    scope = {}
    exec(to_python(pipeline), scope)
    return scope["pipeline"]


def test_python_builds_the_same_pipeline():
    for pipeline in (awkward.PIPELINE, pmkit.load("llvm22/x86_64/O2"), Pipeline()):
        assert rebuild_from_python(pipeline) == pipeline


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([14, 22]))
def test_python_builds_any_pipeline(seed, llvm):
    pipeline = make_random_pipeline(seed, llvm)
    assert rebuild_from_python(pipeline) == pipeline
