"""Hypothesis strategies that several test modules share."""

from hypothesis import strategies as st

from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

seeds = st.integers(0, 10**6)
legacy_pipelines = st.builds(make_random_pipeline, seeds, st.sampled_from([14, 22]))
pipelines = legacy_pipelines | st.builds(make_random_new_pipeline, seeds)
