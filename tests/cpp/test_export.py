"""A pipeline as C++."""

from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit import Pipeline
from pmkit.formats.cpp import to_cpp
from pmkit.formats.cpp.statements import format_statement
from pmkit.model.passes import BUILTIN
from tests import awkward
from tests.cpp.compile_exports import compile_pipelines
from tests.random_pipelines import make_random_pipeline

COLLIDING_KEYS = [
    *("a-b", "a_b", "a.b", "AB", "a-b-id", "a", "AID", "class", "int", "1", "-", "+", "²", "EOF"),
    *("NULL", "pass", "function", "module", "loop", "value", "ID", "key", "result", "AU", "AM"),
    *(
        "IR",
        "loop-info-wrapper-pass",
        "loop-simplify-ID",
        "LoopAnalysis",
        "function-pass",
        "PRId64",
    ),
]
COLLIDING = Pipeline(
    ["user", *COLLIDING_KEYS[:3], {"pass": "user", "preserves_cfg": True}],
    {"user": {"requires": ["loops", *COLLIDING_KEYS]}}
    | {key: {"analysis": index % 3 == 0} for index, key in enumerate(COLLIDING_KEYS)},
)


def test_usage_keeps_the_order_of_requirements():
    pipeline = Pipeline().declare("my-info", analysis=True)
    sets = {"requires": ["loops", "my-info", "domtree"], "transitive": ["my-info"]}
    text = to_cpp(pipeline.add("p", **sets, uses=["regions"], preserves_cfg=True))
    assert [
        line.strip() for line in text.partition("struct P ")[2].splitlines() if "AU." in line
    ] == [
        "AU.addRequired<LoopInfoWrapperPass>();",
        "AU.addRequiredTransitiveID(MyInfoID);",
        "AU.addRequired<DominatorTreeWrapperPass>();",
        "AU.addUsedIfAvailable<RegionInfoPass>();",
        "AU.setPreservesCFG();",
    ]


def test_the_statements_of_fixes_tell_similar_keys_apart():
    for pipeline in (COLLIDING, COLLIDING.with_rules(manager="new")):
        statements = {format_statement(pipeline, "preserves", key) for key in COLLIDING_KEYS}
        assert len(statements) == len(COLLIDING_KEYS)


def test_a_new_manager_pipeline_has_no_legacy_code():
    text = to_cpp(Pipeline("p", {"p": {"requires": ["loops"], "preserves_cfg": True}}))
    assert "AM.getResult<LoopAnalysis>(IR);" in text
    assert "AnalysisUsage" not in text


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_reading_exported_legacy_passes_gives_their_declarations(seed):
    pipeline = make_random_pipeline(seed)
    registered = {key: decl.replace(argument=key) for key, decl in pipeline.passes.items()}
    read = pmkit.loads(to_cpp(pipeline.replace(passes=registered)))
    for key in registered.keys() - BUILTIN.keys():
        for field in ("name", "kind", "analysis", "cfg_only", "required", "uses", "preserves"):
            assert getattr(read[key], field) == getattr(registered[key], field)
        assert set(read[key].transitive) == set(registered[key].transitive)


def test_exported_files_compile(llvm):
    levels = Pipeline(
        "require<g>,m,function(p,invalidate<a>)",
        {
            "g": {"kind": "module", "analysis": True, "stateless": True},
            "a": {"analysis": True, "cfg_only": True, "transitive": ["domtree"]},
            "m": {"kind": "module", "requires": ["a"], "preserves_proxies": True},
            "p": {"requires": ["a", "g"], "uses": ["domtree"], "preserves_cfg": True},
        },
    )
    named = [COLLIDING, awkward.PIPELINE, Pipeline()]
    pipelines = [*named, *(pipeline.with_rules(manager="new") for pipeline in named), levels]
    assert compile_pipelines(llvm(22), pipelines) is None
