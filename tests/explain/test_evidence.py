import json

import pytest

import pmkit
from pmkit import Cause, Event, Evidence, Kind, Pass
from pmkit.explain.sentences import describe_event
from pmkit.model.program import Unit
from pmkit.trace.events import Candidate
from pmkit.trace.schedule import Node

TREE, LOOPS, TRANSFORM = (Node(i, Pass(key)) for i, key in enumerate(["tree", "loops", "t"]))
INVALIDATION = Event(Kind.INVALIDATE, Cause.UNKNOWN, LOOPS, Unit("function", "f", "f"), TRANSFORM)
NOT_PRESERVED = Candidate(Cause.NOT_PRESERVED, TRANSFORM)


def test_single_candidate_is_a_fact():
    event = INVALIDATION.with_candidates(NOT_PRESERVED, NOT_PRESERVED)
    assert (event.evidence, event.inferred, event.candidates) == (Evidence.LOGGED, False, ())
    assert describe_event(event) == "'loops' is invalidated, because 't' does not preserve it."


def test_sentence_names_each_candidate():
    dependency = Candidate(Cause.DEPENDENCY_INVALIDATED, TRANSFORM, (TREE,))
    event = INVALIDATION.with_candidates(NOT_PRESERVED, dependency)
    assert (event.cause, event.inferred) == (Cause.UNKNOWN, True)
    assert describe_event(event) == (
        "'loops' is invalidated after 't'; the log cannot tell why: either 't' does not preserve "
        "it, or it depends on 'tree', which 't' invalidates. (Inferred.)"
    )


@pytest.mark.parametrize(
    ("source", "expected"), [("scenarios/tour", "simulated"), ("llvm22/opt/default-O2", "logged")]
)
def test_findings_have_the_evidence_of_their_source(source, expected):
    findings = json.loads(json.dumps(pmkit.check(source).to_data()))["findings"]
    assert {finding["evidence"] for finding in findings} == {expected}
    assert {event.evidence for event in pmkit.run(source)} - {"inferred"} == {expected}
