"""Bodies go through the same engines: random pipelines, with bodies instead of declarations."""

from random import Random

import pytest

from pmkit import Kind, ir
from pmkit.api import claims
from pmkit.model.passes import UNIT_LEVELS
from tests.ir.programs import LOOPING, make_random_program
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

for_each_generator = pytest.mark.parametrize(
    "make_pipeline", [make_random_pipeline, make_random_new_pipeline]
)


def replace_program(pipeline, program):
    passes = {key: decl.replace(deletes=[]) for key, decl in pipeline.passes.items()}
    return pipeline.replace(passes=passes, functions=program.pipeline().functions)


def add_bodies(pipeline, callback):
    """Each body requests what its pass declares, and then calls `callback`."""

    def make_body(decl):
        def run_body(code, pm):
            for keys, request in [
                (decl.required, pm.get_analysis),
                (decl.uses + decl.peeks, pm.get_analysis_if_available),
            ]:
                for key in keys:
                    inner = (
                        UNIT_LEVELS[pipeline[key].kind] >= UNIT_LEVELS["function"]
                        and not pm.unit.function
                    )
                    for name in code if inner else [""]:
                        request(key, name)
            return callback(decl, [code] if isinstance(code, ir.Cfg) else [*code.values()])

        return "" if decl.kind in ("immutable", "group") else run_body

    passes = {key: decl.replace(body=make_body(decl)) for key, decl in pipeline.passes.items()}
    added = zip(pipeline.entries, pipeline.added, strict=True)
    entries = [
        {"pass": key, **dict(overrides), **({"body": make_body(decl)} if key in passes else {})}
        for (key, overrides), decl in added
    ]
    return pipeline.replace(pipeline=entries, passes=passes)


@for_each_generator
def test_body_that_matches_its_declaration_gives_the_same_log(make_pipeline, seed_count=50):
    functions = {"main": {"calls": ["sum"]}, "sum": {"loops": ["head"]}}
    for seed in range(seed_count):
        pipeline = replace_program(make_pipeline(seed), LOOPING)
        passes = {key: d.replace(changes=not d.analysis) for key, d in pipeline.passes.items()}
        pipeline = pipeline.replace(passes=passes)
        declared = pipeline.replace(functions=functions).run()
        with_bodies = add_bodies(pipeline, lambda decl, functions: True).run()
        assert (with_bodies.log(), with_bodies.stopped) == (declared.log(), declared.stopped), seed


@for_each_generator
def test_any_change_at_any_level_gives_an_explainable_trace(make_pipeline, seed_count=30):
    def mutate_randomly(decl, functions):
        if decl.analysis:
            return [sorted(function.graph.edges) for function in functions]
        for function in functions:
            block = rng.choice([*function.blocks])
            for target in function.successors(block)[:1]:
                function.redirect(block, target, rng.choice([*function.blocks][1:]))
            function.blocks[block][:-1] = function.blocks[block][1:-1]
        return rng.random() < 0.9

    stale_count = 0
    for seed in range(seed_count):
        rng = Random(seed)
        trace = add_bodies(
            replace_program(
                make_pipeline(seed), make_random_program(rng) if seed % 3 == 0 else LOOPING
            ),
            mutate_randomly,
        ).run()
        assert all(trace.explain(step) for step in range(len(trace)))
        assert not trace or not trace[-1].detail, seed
        for stale_result in trace.ir.lies:
            assert (trace[stale_result.step].kind, trace[stale_result.step].by) == (
                Kind.STALE,
                stale_result.change.by,
            )
            assert stale_result.cached != stale_result.true
        assert {stale_result.change.by.key for stale_result in trace.ir.lies} <= set(
            claims(trace).liars
        ), seed
        stale_count += len(trace.ir.lies)
    assert stale_count >= 10
