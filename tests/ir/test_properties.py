"""On random programs, correct pipelines keep the return value and false claims are detected."""

from collections import Counter
from random import Random

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmkit import Cause, Kind, ir
from pmkit.api import claims
from pmkit.explain.faults import find_faults
from pmkit.model import graphs
from tests.ir.programs import TRANSFORMS, make_random_program

MANAGERS = ["legacy", "new"]
ANALYSES = ["domtree", "postdomtree", "loops", "liveness"]


@pytest.mark.parametrize("manager", MANAGERS)
def test_correct_declarations_keep_the_return_value(manager):
    changes = Counter()
    for seed in range(100):
        rng = Random(seed)
        program = make_random_program(rng)
        trace = program.pipeline(*rng.choices(TRANSFORMS, k=7), manager=manager).run()
        assert program.answer is not None
        assert trace.ir.after.answer == program.answer, seed
        assert (find_faults(trace), trace.ir.lies) == ([], []), seed
        changes.update(change.by.key for change in trace.ir.changes if change.functions)
    assert all(changes[decl.key] >= 5 for decl in TRANSFORMS), changes


def compute_reference_result(key, function):
    """Compute the analysis `key` from its definition, without pmkit's algorithms."""
    graph, entry = function.graph, function.entry

    def compute_dominator_sets(graph, root):
        reached = {root, *nx.descendants(graph, root)}
        dominators = {node: {root, node} for node in reached}
        for removed in reached - {root}:
            rest = nx.descendants(graph.subgraph(set(graph) - {removed}), root)
            for node in reached - rest - {root}:
                dominators[node].add(removed)
        return dominators

    def build_tree(dominators):
        return {
            n: max(dominators[n] - {n}, key=lambda d: len(dominators[d]), default=None)
            for n in dominators
        }

    if key == "domtree":
        return build_tree(compute_dominator_sets(graph, entry))
    if key == "postdomtree":
        reverse_graph = graph.reverse()
        reverse_graph.add_edges_from((0, node) for node in graph if not graph.succ[node])
        return {
            node: parent or None
            for node, parent in build_tree(compute_dominator_sets(reverse_graph, 0)).items()
            if node
        }
    if key == "loops":
        dominators, loops = compute_dominator_sets(graph, entry), {}
        for latch, header in graph.edges:
            if header in dominators.get(latch, ()):
                rest = graph.subgraph(set(dominators) - {header})
                inside = {latch, *nx.ancestors(rest, latch)} if latch != header else set()
                loops[header] = loops.get(header, {header}) | inside
        return loops

    def is_read_before_write(block, variable, seen):
        for instruction in function.blocks[block]:
            if variable in instruction.reads or variable == instruction.target:
                return variable in instruction.reads
        seen.add(block)
        return any(
            b not in seen and is_read_before_write(b, variable, seen) for b in graph.succ[block]
        )

    variables = {variable for i in function.instructions() for variable in i.reads}
    return {
        block: {v for v in variables if is_read_before_write(block, v, set())} for block in graph
    }


def make_checking_pass(key, seen):
    @ir.transform(f"read-{len(seen)}", requires=[key], preserves_all=True)
    def check_result(function, pm):
        if function.name == "f":
            seen.append(pm.get_analysis(key) == compute_reference_result(key, function))

    seen.append(True)
    return check_result


@pytest.mark.parametrize("manager", MANAGERS)
def test_false_claim_is_detected_exactly_when_it_changes_a_result(manager):
    detected = Counter()
    for seed in range(100):
        rng, seen = Random(seed), []
        key, original = ANALYSES[seed % 4], rng.choice([*TRANSFORMS, *[ir.merge_blocks] * 2])
        overclaiming = original.replace(
            preserves=[*original.preserves, key, *["domtree"] * (key == "loops")]
        )
        passes = make_checking_pass(key, seen), overclaiming, make_checking_pass(key, seen)
        trace = make_random_program(rng).pipeline(ir.liveness, *passes, manager=manager).run()
        *_, before, after = seen
        stale_results = [
            stale_result
            for stale_result in trace.ir.lies
            if (stale_result.node.key, stale_result.unit.name) == (key, "f")
        ]
        assert before, seed
        assert [stale_result.change.by.key for stale_result in stale_results] == (
            [] if after else [overclaiming.key]
        ), seed
        if stale_results:
            detected[key] += 1
            assert any(e.kind is Kind.FAULT and e.cause is Cause.READS_BROKEN for e in trace)
            assert key in claims(trace)[overclaiming.key].false
    assert all(detected[key] >= 3 for key in ANALYSES), detected


@pytest.mark.parametrize("manager", MANAGERS)
def test_every_miscompile_has_a_reported_false_claim(manager):
    miscompile_count = 0
    for seed in range(40):
        rng = Random(seed)
        program, overclaiming = make_random_program(rng), rng.choice(TRANSFORMS)
        cleanup_passes = [ir.remove_dead_code, ir.remove_redundancy]
        pipeline = program.pipeline(
            *cleanup_passes[: seed % 2], overclaiming, *cleanup_passes, ir.hoist, manager=manager
        )
        pipeline = (
            pipeline.edit(overclaiming.key, preserves_all=True)
            .add("liveness", at=0)
            .add("domtree", at=0)
        )
        trace = pipeline.run()
        assert {stale_result.change.by.key for stale_result in trace.ir.lies} <= {
            overclaiming.key
        }, seed
        if trace.stopped or trace.ir.after.answer != program.answer:
            miscompile_count += 1
            assert trace.ir.lies, seed
            assert "stale-result" in [fault.code for fault in find_faults(trace)], seed
    assert miscompile_count >= 3


@pytest.mark.parametrize("manager", MANAGERS)
def test_largest_preservable_set_is_exact(manager):
    for seed in range(25):
        rng = Random(seed)
        decl = rng.choice(TRANSFORMS)
        pipeline = make_random_program(rng).pipeline(ir.liveness, decl, manager=manager)
        for key in ANALYSES:
            pipeline = pipeline.add(key, at=0)
        pipeline = pipeline.add("keep", requires=ANALYSES, changes=False)
        preservable = claims(pipeline)[decl.key].could
        assert not pipeline.edit(decl.key, preserves=preservable).run().ir.lies, seed
        for key in set(ANALYSES) - {
            *preservable,
            "loops",
        }:  # `loops` can be excluded through `domtree`.
            assert pipeline.edit(decl.key, preserves=[*preservable, key]).run().ir.lies, seed


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=12))
def test_loops_nest_and_each_header_dominates_its_loop(edges):
    graph = nx.DiGraph([("entry", 0), *edges])
    tree, loops = (
        graphs.compute_dominators(graph, "entry"),
        graphs.find_natural_loops(graph, "entry"),
    )
    for header, loop in loops.items():
        assert nx.is_strongly_connected(graph.subgraph(loop))
        assert all(header in graphs.iter_ancestors(tree, node) for node in loop)
        assert all(loop <= other or other <= loop or not loop & other for other in loops.values())
