import copy
import dataclasses
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit import Function, InputError, Pass, Pipeline, Rules
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

COPIERS = [copy.copy, copy.deepcopy, copy.replace, lambda value: pickle.loads(pickle.dumps(value))]
CHANGES = [
    (Pass("A", analysis=True, requires=["domtree"]), "kind", "module"),
    (Function("f", loops=[{"name": "outer", "loops": ["inner"]}]), "optnone", True),
    (Function("main", code="entry: return 0"), "internal", True),
    (Rules(llvm=14), "manager", "new"),
    (Pipeline().add("P", requires=["loops"]), "rules", Rules(llvm=14)),
]


@pytest.mark.parametrize(("value", "field", "new_value"), CHANGES)
def test_value_is_a_frozen_dataclass(value, field, new_value):
    assert field in [each.name for each in dataclasses.fields(value)]
    for name in (field, "unknown"):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, name, new_value)
    with pytest.raises(dataclasses.FrozenInstanceError):
        delattr(value, field)


@pytest.mark.parametrize(("value", "field", "new_value"), CHANGES)
def test_copy_replace_changes_and_validates(value, field, new_value):
    changed = copy.replace(value, **{field: new_value})
    assert getattr(changed, field) == new_value != getattr(value, field)
    assert copy.replace(changed, **{field: getattr(value, field)}) == value != changed
    assert all(make_copy(value) == value for make_copy in COPIERS)
    with pytest.raises(InputError, match=field):
        copy.replace(value, **{field: 3})


def test_copy_replace_recomputes_dependent_defaults():
    assert copy.replace(Pass("A"), analysis=True) == Pass("A", analysis=True)
    assert copy.replace(Pass("A"), key="B") == Pass("B")
    assert copy.replace(pmkit.load("scenarios/tour"), entries=()).added == ()


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([make_random_pipeline, make_random_new_pipeline]))
def test_copy_is_equal_and_gives_the_same_log(seed, make_pipeline):
    pipeline = make_pipeline(seed)
    expected_log = pipeline.run().log("Details")
    for make_copy in COPIERS:
        duplicate = make_copy(pipeline)
        assert (duplicate, hash(duplicate)) == (pipeline, hash(pipeline))
        assert duplicate.run().log("Details") == expected_log
