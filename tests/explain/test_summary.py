import json
import re
from collections import Counter

import pytest

import pmkit
from pmkit.bundled import LOGS
from pmkit.explain.trace_index import TraceIndex, iter_rebuilds
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

DEFAULT_O2 = "llvm22/opt/default-O2"


def test_counts_match_the_lines_of_a_log(command):
    builds = re.findall(r"Running analysis: (.*) on (.*)", LOGS[DEFAULT_O2].read_text())
    status, stdout, _ = command("summary", DEFAULT_O2, "--json")
    rows = json.loads(stdout)["analyses"]
    assert status == 0
    assert {row["name"]: row["computed"] for row in rows} == Counter(name for name, _ in builds)
    (domtree,) = (row for row in rows if row["key"] == "domtree")
    units = [unit for name, unit in builds if name == "DominatorTreeAnalysis"]
    assert domtree["recomputed"] == len(units) - len(set(units)) > 0
    assert [row["recomputed"] for row in rows] == sorted(row["recomputed"] for row in rows)[::-1]
    assert {row[f] for row in rows for f in ("redundant", "cache_hits", "seconds")} == {None}


def test_simulation_counts_cache_hits_and_names_the_cause(command):
    domtree, *_ = pmkit.summary("scenarios/tour")
    assert (domtree.key, domtree.computed, domtree.recomputed) == ("domtree", 2, 1)
    assert domtree.cache_hits == 3 and domtree.causes[0][:3] == ("simplify-cfg", "simplify-cfg", 1)
    assert command("summary", "scenarios/tour")[1].split("\n")[:2] == [
        "analysis  builds  rebuilds  main causes",
        "domtree        2         1  simplify-cfg 1",
    ]


def test_log_without_a_run_has_null_counts(data):
    rows = {row.key: row for row in pmkit.summary(data / "logs/structure.clean.txt")}
    assert rows["domtree"].scheduled == 2
    assert {(row.computed, row.recomputed) for row in rows.values()} == {(None, None)}


@pytest.mark.parametrize("make_pipeline", [make_random_pipeline, make_random_new_pipeline])
def test_aggregated_causes_match_a_search_from_each_rebuild(make_pipeline):
    def get_signature(new, end):
        return new.event.subject.key, end and (end.event.cause, end.event.by)

    for seed in range(60):
        index = TraceIndex(trace := make_pipeline(seed).run())
        if not index.has_run:
            continue
        expected, actual = Counter(), Counter()
        for units, steps in index.group_units(trace.results):
            for old, new in iter_rebuilds(step for step in steps if step.event.of):
                expected[get_signature(new, index.find_invalidation(old, new))] += len(units)
        for group in (group for groups in index.rebuild_groups.values() for group in groups):
            actual[get_signature(group.new, group.end)] += group.rebuild_count
        assert actual == expected, seed
        assert {row.key: row.computed for row in pmkit.summary(trace)} == trace.builds
