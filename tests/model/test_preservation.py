import pytest
from hypothesis import given
from hypothesis import strategies as st

import pmkit
from pmkit import Pipeline
from pmkit.model.preservation import Preservation, get_preservation

PASSES = {
    "A": {"analysis": True, "cfg_only": True},
    "first": {"requires": ["A"], "preserves_all": True},
    "last": {"requires": ["A"]},
}


def make_pipeline(manager, **fields):
    return Pipeline(["first", "P", "last"], {**PASSES, "P": fields}, rules={"manager": manager})


@pytest.mark.parametrize(
    ("fields", "legacy", "new"),
    [
        ({}, "NOT_DECLARED", "NOT_DECLARED"),
        ({"preserves": ["A"]}, "LISTED", "LISTED"),
        ({"preserves_cfg": True}, "CFG", "CFG"),
        ({"preserves_all": True}, "ALL", "ALL"),
        ({"preserves_all": True, "abandons": ["A"]}, "ALL", "ABANDONED"),
        ({"preserves_all_on": ["function"]}, "NOT_DECLARED", "ALL_ON_UNIT"),
        ({"kind": "module", "preserves": ["A"]}, "LISTED", "PROXY_LOST"),
    ],
)
def test_rule_names_the_declaration(fields, legacy, new):
    for manager, expected in [("legacy", legacy), ("new", new)]:
        pipeline = make_pipeline(manager, **fields)
        assert get_preservation(pipeline, pipeline["P"], "A") is Preservation[expected]


@given(st.data(), st.sampled_from([("legacy", "function"), ("new", "function"), ("new", "module")]))
def test_rule_predicts_whether_the_engine_rebuilds(data, case):
    flags = ("preserves_all", "preserves_cfg", "preserves_proxies")
    fields = {flag: data.draw(st.booleans()) for flag in flags}
    fields |= {
        field: data.draw(st.sampled_from([[], ["A"]])) for field in ("preserves", "abandons")
    }
    fields["preserves_all_on"] = data.draw(st.lists(st.sampled_from(["module", "function"])))
    pipeline = make_pipeline(case[0], kind=case[1], **fields)
    expected = 1 if get_preservation(pipeline, pipeline["P"], "A") else 2
    assert pipeline.run().builds["A"] == expected


def test_false_claim_through_preserves_all_on_is_reported_and_fixed():
    usage = {"requires": ["A"], "breaks": ["A"], "preserves_all_on": ["function"]}
    pipeline = Pipeline(["P"], {"A": {"analysis": True}, "P": usage}, rules={"manager": "new"})
    (finding,) = pmkit.check(pipeline).warnings
    assert (finding.code, finding.passes) == ("false-claim", ("P", "A"))
    assert "claims to preserve all function analyses" in finding.notes[0].text
    assert finding.fixes[0].code == ["- PA.preserveSet<AllAnalysesOn<Function>>();"]
    assert not pmkit.check(finding.fixes[0].pipeline).warnings
