"""User-defined passes: their requests, their failures and their preserve declarations."""

import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import networkx as nx
import pytest

import pmkit
from pmkit import Cause, InputError, Kind, Pipeline, ir
from pmkit.api import claims
from pmkit.explain.faults import find_faults
from pmkit.formats.python import to_python
from tests.ir.programs import LOOPING, SUM

for_each_manager = pytest.mark.parametrize("manager", ["legacy", "new"])

EXAMPLE = pmkit.load("scenarios/false-preserve")
SUM_TREE = {"entry": None, "head": "entry", "body": "head", "done": "head"}


def list_requests(trace, key):
    return [
        (event.kind, event.subject.key, event.unit.name)
        for event in trace[trace.start :]
        if event.by and event.by.key == key and event.kind in (Kind.SHARE, Kind.MISS, Kind.FAULT)
    ]


def list_fault_codes(trace):
    return [fault.code for fault in find_faults(trace)]


# The bundled example.


@for_each_manager
def test_false_preserve_declaration_changes_the_return_value(manager):
    incorrect = EXAMPLE.run(manager)
    correct = EXAMPLE.toggle("thread-jumps", "preserves", "domtree").run(manager)
    assert (incorrect.ir.before.answer, incorrect.ir.after.answer, correct.ir.after.answer) == (
        42,
        0,
        42,
    )
    assert (list_fault_codes(incorrect), list_fault_codes(correct)) == (["stale-result"], [])
    (stale_result,) = incorrect.ir.lies
    assert (incorrect[stale_result.step].kind, incorrect[stale_result.step].by.key) == (
        Kind.STALE,
        "thread-jumps",
    )
    assert (stale_result.cached["done"], stale_result.true["done"]) == ("check", "entry")
    assert "done: cached check, true entry" in repr(stale_result)
    assert (claims(incorrect).liars, claims(correct).liars) == (["thread-jumps"], [])


@for_each_manager
def test_fix_restores_the_return_value(manager):
    assert pmkit.fix(EXAMPLE.with_rules(manager=manager)).pipeline.run().ir.after.answer == 42


def test_check_reports_the_stale_result_and_return_values(command):
    status, out, _ = command("check", "scenarios/false-preserve")
    assert status == 1
    assert "done: cached check, true entry" in out
    assert "Before, main() returns 42; after, main() returns 0." in out
    assert "it breaks ." not in out


def test_unread_stale_result_is_a_warning():
    report = pmkit.check(EXAMPLE.remove("remove-redundancy"))
    (finding,) = report.warnings
    assert (finding.code, finding.passes) == ("false-claim", ("thread-jumps", "domtree"))
    assert finding.fixes[0].summary.startswith(
        "Stop preserving 'Dominator Tree Construction' in 'Thread jumps'"
    )
    assert not report.errors


def test_no_fix_preserves_what_a_body_breaks():
    correct = EXAMPLE.toggle("thread-jumps", "preserves", "domtree")
    assert not [fix for finding in pmkit.check(correct) for fix in finding.fixes]


@for_each_manager
def test_trace_records_the_program_and_results_at_every_step(manager):
    trace = EXAMPLE.run(manager)
    first, second = (change for change in trace.ir.changes if change.functions)
    assert (trace[first.step].kind, trace[first.step].subject) == (Kind.FINISH, first.by)
    assert trace.ir.program_at(first.step - 1)["size"].successors("fast") == ("check",)
    assert trace.ir.program_at(first.step)["size"].successors("fast") == ("done",)
    assert "-  result = w * h\n+  result = area" in repr(second)
    assert trace.ir.value_at(0, "domtree", "size") is None
    assert trace.ir.value_at(second.step, "domtree", "size")["done"] == "check"


# The library passes.


@pytest.mark.parametrize(
    ("decl", "before", "after"),
    [
        (
            ir.split_edges,
            "a(x): if x then b else c; b: goto c; c: return x",
            "a(x): if x then b else a.c; b: goto c; c: return x; a.c: goto c",
        ),
        (ir.merge_blocks, "a: goto b; b: x = 1; goto c; c: return x", "a: x = 1; return x"),
        (ir.remove_dead_code, "a: x = 1; y = x; x = 2; return x", "a: x = 2; return x"),
        (
            ir.remove_redundancy,
            "a(n): x = n + 1; goto b; b: y = n + 1; return y",
            "a(n): x = n + 1; goto b; b: y = x; return y",
        ),
        (
            ir.hoist,
            SUM,
            SUM.replace("step = k * 2", "").replace("total = 0", "total = 0; step = k * 2"),
        ),
    ],
)
def test_transform_output(decl, before, after):
    assert ir.Program(f=before).pipeline(decl).run().ir.after == ir.Program(f=after)


@for_each_manager
def test_a_pass_that_updates_a_result_may_preserve_it(manager):
    program = ir.Program(f="a(x): if x then b else c; b: if x then b else c; c: return x")
    trace = program.pipeline(ir.split_edges, manager=manager).add("domtree", at=0).run()
    (change,) = trace.ir.changes
    assert trace.ir.value_at(change.step - 1, "domtree", "f")["b"] == "a"
    assert trace.ir.value_at(change.step, "domtree", "f")["b"] == "a.b"
    assert not trace.ir.lies
    assert "domtree" in claims(trace)["split-edges"].could


@for_each_manager
def test_bodies_and_declarations_give_the_same_log(manager):
    with_bodies = LOOPING.pipeline(ir.hoist, ir.remove_dead_code, ir.hoist, manager=manager)
    declared = with_bodies.replace(
        functions={"main": {"calls": ["sum"]}, "sum": {"loops": ["head"]}}
    )
    for key in ("hoist", "remove-dead-code", "liveness"):
        declared = declared.edit(key, body="", changes=False)
    assert with_bodies.run().log() == declared.edit(0, changes=["sum"]).run().log()


# Requests.


@for_each_manager
def test_only_requested_results_are_shared(manager):
    @ir.analysis
    def count_blocks(function, pm):
        return len(function.blocks)

    observed = {}

    @ir.transform(requires=[count_blocks, "domtree"], uses=["postdomtree"])
    def read_results(function, pm):
        observed[function.name] = (
            pm.get_analysis_if_available("postdomtree"),
            pm.get_analysis(count_blocks),
        )

    trace = LOOPING.pipeline(count_blocks, read_results, manager=manager).run()
    assert observed == {"main": (None, 1), "sum": (None, 4)}
    assert list_requests(trace, "read-results")[2:] == [
        (Kind.MISS, "postdomtree", "sum"),
        (Kind.SHARE, "count-blocks", "sum"),
    ]


def test_only_the_legacy_manager_needs_a_declaration():
    @ir.transform
    def request_undeclared(function, pm):
        with suppress(Exception):  # A crash cannot be caught.
            pm.get_analysis("domtree")

    legacy = LOOPING.pipeline(request_undeclared).run()
    assert (legacy.stopped, list_fault_codes(legacy)) == (True, ["undeclared-requirement"])
    assert list_fault_codes(LOOPING.pipeline(request_undeclared).run("new")) == []
    assert pmkit.fix(legacy).pipeline["request-undeclared"].requires == ("domtree",)


@for_each_manager
def test_module_pass_obtains_a_function_result(manager):
    observed = {}

    @ir.transform(kind="module", requires=["domtree", "basiccg"])
    def read_module(functions, pm):
        observed["calls"] = pm.get_analysis("basiccg")
        observed["tree"] = dict(pm.get_analysis("domtree", functions["sum"]))

    trace = LOOPING.pipeline(read_module, manager=manager).run()
    assert observed == {"calls": {"main": {"sum"}, "sum": set()}, "tree": SUM_TREE}
    assert (trace.builds["domtree"], list_fault_codes(trace)) == (1, [])


@for_each_manager
def test_a_result_kept_across_requests_is_reused_only_by_the_legacy_manager(manager):
    observed = []

    @ir.transform(kind="module", requires=["domtree"])
    def keep_reference(functions, pm):
        first = pm.get_analysis("domtree", "main")
        pm.get_analysis("domtree", "sum")
        observed.extend(first)

    trace = LOOPING.pipeline(keep_reference, manager=manager).run()
    reused = [event for event in trace if event.cause is Cause.READS_REUSED]
    assert (observed, len(reused)) == (([*SUM_TREE], 1) if manager == "legacy" else (["entry"], 0))


def test_a_freed_result_is_empty():
    @ir.analysis(kind="module")
    def collect_names(functions, pm):
        return set(functions)

    observed = []

    @ir.transform(kind="loop", requires=[collect_names], preserves_all=True)
    def read_names(function, pm):
        observed.append(pm.get_analysis(collect_names))

    trace = ir.Program(f=SUM, g=SUM).pipeline(collect_names, read_names).run()
    assert (observed, list_fault_codes(trace)) == ([{"f", "g"}, set()], ["used-after-free"])


@for_each_manager
def test_result_reflects_the_changes_of_the_requesting_pass(manager):
    observed = []

    @ir.transform(kind="module", requires=["domtree"])
    def split_then_request(functions, pm):
        middle = functions["sum"].split_edge("head", "done")
        observed.append(pm.get_analysis("domtree", "sum")["done"] == middle)
        return True

    assert list_fault_codes(LOOPING.pipeline(split_then_request, manager=manager).run()) == []
    assert observed == [True]


@for_each_manager
def test_managers_visit_the_remaining_loops_and_calls(manager):
    observed = []

    @ir.transform(kind="loop", preserves=["domtree", "loops"])
    def visit_loop(function, pm):
        observed.append(pm.unit.name)

    @ir.transform(kind="cgscc", preserves=["basiccg"])
    def visit_scc(functions, pm):
        observed.extend(functions)

    @ir.transform(kind="module")
    def remove_loop_and_call(functions, pm):
        functions["sum"].redirect("body", "head", "done")
        functions["main"].blocks["entry"][0] = ir.instruction("x = 30")
        return True

    passes = visit_loop, visit_scc, remove_loop_and_call, visit_loop, visit_scc
    trace = LOOPING.pipeline(*passes, manager=manager).run()
    assert (observed, trace.stopped) == (["head", "sum", "main", "main", "sum"], False)


@for_each_manager
def test_a_loop_pass_may_remove_its_loop(manager):
    @ir.transform(kind="loop", preserves=["domtree", "loops"])
    def remove_loop(function, pm):
        function.redirect("body", "head", "done")
        return True

    trace = LOOPING.pipeline(remove_loop, manager=manager).add("next", kind="loop").run()
    assert not any(e.kind is Kind.RUN and e.subject.key == "next" for e in trace)
    assert [stale_result.node.key for stale_result in trace.ir.lies] == ["loops"]


def test_functions_with_bodies_are_not_memoized():
    program = ir.Program(**{f"f{n}": f"a: x = {n}; y = 1; return x" for n in range(4)})
    for manager in ("legacy", "new"):
        after = program.pipeline(ir.remove_dead_code, manager=manager).run().ir.after
        assert after == ir.Program(**{f"f{n}": f"a: x = {n}; return x" for n in range(4)})


@for_each_manager
def test_a_function_without_code_gets_the_declared_behaviour(manager):
    pipeline = LOOPING.pipeline(ir.hoist, manager=manager).with_function("opaque")
    trace = pipeline.with_function("puts", declaration=True).run()
    assert (Kind.SHARE, "liveness", "opaque") in list_requests(trace, "hoist")
    assert (trace.ir.after.answer, list_fault_codes(trace)) == (30, [])


# Failures.


@for_each_manager
def test_exception_reports_the_source_line_and_keeps_the_trace(manager):
    @ir.transform(requires=["domtree"])
    def find_path(function, pm):
        return nx.shortest_path(function.graph, "entry", "nowhere")

    trace = LOOPING.pipeline(ir.merge_blocks, find_path, manager=manager).run()
    line = find_path.body.__code__.co_firstlineno + 2
    assert (trace.stopped, list_fault_codes(trace), len(trace.ir.changes)) == (
        True,
        ["body-failed"],
        1,
    )
    assert "'find-path' fails on function main with NodeNotFound" in trace.explain(-1)
    assert f"at line {line} in find_path: `return nx.shortest_path(" in trace.explain(-1)
    assert pmkit.check(trace).errors[0].message == trace.explain(-1)


@for_each_manager
@pytest.mark.parametrize(
    ("fields", "body", "expected_message"),
    [
        ({}, lambda f, pm: pm.get_analysis("domtre"), "did you mean 'domtree'"),
        ({}, lambda f, pm: pm.get_analysis("domtree", "sum"), "cannot request a result for 'sum'"),
        ({"kind": "module"}, lambda f, pm: pm.get_analysis("domtree"), "analyzes one function"),
        ({}, lambda f, pm: f.blocks["entry"].pop(), "invalid IR: in main, line 1, column 1"),
        ({}, lambda f, pm: f.blocks.update(entry=None), "invalid IR"),
        ({}, lambda f, pm: f.blocks["entry"].insert(0, ir.instruction("y = h()")), "function 'h'"),
        ({"analysis": True}, lambda f, pm: object(), "must equal its copy"),
    ],
)
def test_misuse_ends_the_trace_with_a_reason(manager, fields, body, expected_message):
    trace = LOOPING.pipeline(manager=manager).add("mine", body=body, **fields).run()
    assert trace.stopped
    assert expected_message in trace.explain(-1)


# Claims.


@for_each_manager
def test_unreported_change_is_detected(manager):
    @ir.transform(requires=["domtree"])
    def split_unreported(function, pm):
        pm.get_analysis("domtree")
        if function.name == "sum":
            function.split_edge("head", "done")

    trace = LOOPING.pipeline(split_unreported, ir.hoist, manager=manager).run()
    assert "unreported-change" in list_fault_codes(trace)
    assert [
        (stale_result.change.by.key, stale_result.node.key) for stale_result in trace.ir.lies
    ] == [("split-unreported", "domtree")]
    assert "changes the program and reports no change" in repr(claims(trace)["split-unreported"])


@for_each_manager
def test_user_defined_analysis_is_verified(manager, capsys):
    @ir.analysis(cfg_only=True)  # False: the result depends on the instructions.
    def annotate_graph(function, pm):
        print("computing")
        graph = function.graph
        graph.graph["size"] = len([*function.instructions()])
        return graph

    program = ir.Program(f="a: x = 1; return 0")
    pipeline = program.pipeline(annotate_graph, ir.remove_dead_code, manager=manager)
    trace = pipeline.add("annotate-graph", at=0).add("user", requires=["annotate-graph"]).run()
    assert claims(trace)["remove-dead-code"].false == ("annotate-graph",)
    assert list_fault_codes(trace) == ["stale-result"]
    assert capsys.readouterr().out == "computing\n"


def test_largest_preservable_set():
    report = claims(LOOPING.pipeline(ir.hoist, ir.merge_blocks))
    assert set(report["hoist"].could) == {"domtree", "postdomtree", "loops", "basiccg"}
    assert repr(report["merge-blocks"]).endswith("so it could preserve everything.")
    with pytest.raises(InputError, match="no function has code"):
        claims(Pipeline(["domtree"]))


# Files.


@pytest.mark.parametrize("name", ["saved.toml", "saved.json"])
def test_library_bodies_and_code_are_saved(tmp_path, name):
    pipeline = LOOPING.pipeline(ir.hoist)
    pipeline.save(tmp_path / name)
    assert pmkit.load(tmp_path / name) == pipeline


def test_a_python_body_is_never_dropped_silently(tmp_path):
    pipeline = LOOPING.pipeline(ir.transform("mine")(lambda function, pm: False))
    for write in (lambda p: p.save(tmp_path / "p.toml"), Pipeline.to_toml, to_python):
        with pytest.raises(InputError, match="'mine' has a Python body"):
            write(pipeline)
    assert not [*tmp_path.iterdir()]
    assert "[passes.mine]" in pipeline.edit("mine", body="").to_toml()
    assert repr(pipeline["mine"]) == "Pass('mine', body=<lambda>)"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ('body = "os.getcwd"', "unknown body 'os.getcwd'"),
        ('body = "liveness"', "needs .* analysis = true"),
        ('body = "hoist"\nkind = "immutable"', "never runs"),
    ],
)
def test_a_file_can_name_only_library_bodies(fields, message):
    with pytest.raises(InputError, match=message):
        pmkit.loads(f'pipeline = ["a"]\n[passes.a]\n{fields}')


def test_a_body_needs_code():
    with pytest.raises(InputError, match="no function has `code`"):
        Pipeline().add(ir.merge_blocks).run()


def test_passes_without_bodies_do_not_import_networkx():
    script = "import pmkit, sys; p = pmkit.load('scenarios/tour'); p.run(); p.run('new')\n"
    subprocess.run(
        [sys.executable, "-c", script + "sys.exit('networkx' in sys.modules)"], check=True
    )


def test_manual_examples_run():
    manual = (Path(__file__).parents[2] / "docs/bodies.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == 3
    exec("\n".join(examples), {})
