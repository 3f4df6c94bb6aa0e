"""What each lesson's text says about its cells. A refresh of the outputs cannot change these."""

import re
import subprocess

import pytest

import pmkit
from pmkit import Cause, InputError, Kind
from pmkit.course import plugin
from pmkit.course.dominators import compute_idoms
from pmkit.course.listings import read_source
from pmkit.exercises import Prediction, handed
from tests.course.lessons import LESSONS, execute_cells, execute_lesson, list_sources


class Lesson:
    """The variables of an executed lesson, as attributes."""

    def __init__(self, number):
        vars(self).update(execute_lesson(number))

    def get_answers(self):
        return [task.solution for task in self.tasks.values() if isinstance(task, Prediction)]


def get_result(pipeline, user, key, *options):
    return Prediction(pipeline, handed(user, key, *options)).solution


def list_error_codes(source):
    return [error.code for error in pmkit.check(source).errors]


@pytest.mark.parametrize(
    ("number", "name"), [(1, "count.c"), (4, "scale.c"), (12, "search.c"), (12, "table.c")]
)
def test_a_lesson_shows_the_source_that_was_recorded(number, name):
    assert read_source(name) in "\n".join(list_sources(LESSONS[number - 1], "markdown"))


def test_lesson_1():
    lesson = Lesson(1)
    assert lesson.get_answers() == ["for.body", "for.cond", "for.body", "if.then -> for.end"]
    assert "%mul = mul nsw i32 %3, %4" in lesson.function.text
    assert compute_idoms(lesson.changed) == compute_idoms(lesson.cfg) | {"for.body": "entry"}


def test_lesson_1_commands_print_the_same_ir_and_tree(llvm, tmp_path):
    (tmp_path / "count.c").write_text(read_source("count.c"))
    [script] = re.findall(r"(?s)```sh\n(.*?)```", "".join(list_sources(LESSONS[0], "markdown")))
    script = re.sub(r"(?m)^(clang|opt)", lambda name: llvm(22).find_tool(name[0]), script)
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, stderr=subprocess.STDOUT)
    ancestors, idoms = {"0": None}, {}
    for depth, block in re.findall(r"\[(\d+)\] %(\S+)", output.decode()):
        ancestors[depth], idoms[block] = block, ancestors[str(int(depth) - 1)]
    lesson = Lesson(1)
    assert idoms == compute_idoms(lesson.cfg)
    assert lesson.function.text.partition("entry:")[2] in (tmp_path / "count.ll").read_text()


def test_lesson_2():
    lesson = Lesson(2)
    edges = {
        key: [p["count_multiples"].edges for p in (c.before, c.after)]
        for key, c in lesson.changes.items()
    }
    assert [key for key, (old, new) in edges.items() if old != new] == ["simplifycfg"]
    assert "mul" in repr(lesson.changes["licm"].after["count_multiples"].blocks["entry"])
    assert len(lesson.trace.builds) == 15
    assert lesson.bench.trace.builds == {"domtree": 2, "loops": 1}
    assert lesson.get_answers() == [2, 3, ["domtree", "postdomtree"]]


@pytest.mark.parametrize("task_id", ["longer_pipeline", "invalidated_results", "reorder_passes"])
def test_lesson_2_simplifies_llvms_passes_correctly(task_id):
    def count_trees(pipeline):
        return [pipeline.run().builds.get(key, 0) for key in ("domtree", "postdomtree")]

    task = Lesson(2).tasks[task_id]
    for pipeline in task.pipeline, task.solution:
        if isinstance(pipeline, pmkit.Pipeline):
            real = pmkit.loads(f"function({','.join(decl.key for decl in pipeline.added)})")
            assert count_trees(real) == count_trees(pipeline)


def test_lesson_3():
    lesson = Lesson(3)
    assert lesson.get_answers() == ["0"] and lesson.trace.ir.before.answer == 42
    for key in "thread-jumps", "remove-redundancy":
        assert lesson.optimizer.remove(key).run().ir.after.answer == 42
    honest = lesson.optimizer.toggle("thread-jumps", "preserves", "domtree")
    assert honest.run().ir.after.answer == lesson.sinking.run().ir.after.answer == 42
    assert (lesson.stale_tree.cached["done"], lesson.stale_tree.true["done"]) == ("check", "entry")
    assert "w =" not in repr(lesson.too_large.run().ir.after)
    assert lesson.sinking.run().builds["liveness"] > lesson.too_large.run().builds["liveness"]


def describe_recording(trace):
    return [trace.explain(step) for step in range(len(trace))], repr(trace.ir.after)


def test_lesson_4_is_the_same_with_and_without_llvm(llvm, monkeypatch, capsys):
    llvm(22)
    assert plugin.find_toolchain()
    compiled = Lesson(4)
    monkeypatch.setenv("PATH", "")
    bundled = execute_cells(list_sources(LESSONS[3], "code"), "lesson 4")
    assert capsys.readouterr().out.count("in advance") == 2
    for name in "faulty", "fixed":
        assert describe_recording(bundled[name]) == describe_recording(getattr(compiled, name))


def test_lesson_4_without_llvm_has_each_fix_alone_and_refuses_other_edits(monkeypatch):
    lesson = Lesson(4)
    monkeypatch.setenv("PATH", "")

    def record_passes(*passes):
        source = "// A comment.\n".join([lesson.transforms, *passes, lesson.registration])
        return plugin.record_plugin(source, lesson.pipeline)

    one_tree = record_passes(lesson.fixed_shift_pass, lesson.check_pass)
    assert one_tree.builds["domtree"] == 1 and list_error_codes(one_tree) == ["false-claim"]
    correct = record_passes(lesson.shift_pass, lesson.fixed_check_pass)
    assert correct.builds["domtree"] == 2 and not list_error_codes(correct)
    with pytest.raises(InputError, match="no bundled recording"):
        record_passes(lesson.shift_pass.replace("none", "all"), lesson.check_pass)


def test_lesson_4():
    lesson = Lesson(4)
    assert lesson.get_answers()[:2] == [2, 2]
    assert {saving.key for saving in pmkit.savings(lesson.faulty)} == {"mul-to-shift"}
    assert lesson.stale_tree.true.keys() - lesson.stale_tree.cached == {"trap", "checked"}
    texts = [trace.ir.after["scale"].text for trace in (lesson.faulty, lesson.fixed)]
    assert [text.count("add nsw i32 %x, %y") for text in texts] == [2, 1]
    assert lesson.fixed.builds["domtree"] == 1 and not list_error_codes(lesson.fixed)


def test_lesson_5():
    lesson = Lesson(5)
    assert lesson.get_answers() == [4, ["cse token", "cse parse", "cse report", "cse main"]]
    for text in "function(cse,fold)", "function(cse),function(fold)":
        assert lesson.passes.replace(pipeline=text).run().builds["domtree"] == 2
    with_proxy = lesson.renaming.toggle("rename", "preserves_proxies")
    assert with_proxy.run().builds["domtree"] == 2
    assert with_proxy.toggle("rename", "preserves", "domtree").run().builds["domtree"] == 4
    assert "Invalidating analysis: DominatorTreeAnalysis" not in lesson.renaming.run().log()
    assert lesson.outer.replace(pipeline="function(hoist)").run().stopped
    assert not list_error_codes(lesson.required)
    assert "eagerly" in lesson.explanation


def test_lesson_6():
    assert Lesson(6).get_answers() == [["loops", "postdomtree", "trip-counts"]]


def test_lesson_7():
    lesson = Lesson(7)
    assert lesson.get_answers() == [2, "null", ["postdomtree"]]
    assert lesson.tasks.unchanged_function.pipeline.run("new").builds["domtree"] == 1
    assert lesson.undeclared.run().lifetimes("domtree")[0].invalidated is None
    used = lesson.undeclared.toggle("report", "uses", "domtree")
    assert get_result(used, "report", "domtree") == "domtree"
    assert get_result(used.toggle("cse", "preserves", "domtree"), "report", "domtree") == "null"
    assert lesson.repeated.add("fold").schedule().keys == ["domtree", "fold", "fold"]
    assert [it.run().builds["costs"] for it in (lesson.outlived, lesson.with_barrier)] == [1, 2]


def test_lesson_8():
    lesson = Lesson(8)
    variants = [lesson.profiling.toggle("lower-setjmp", "preserves_all")]
    variants += [lesson.added_again, lesson.module_analysis]
    results = [get_result(it, "verifier", "profile", "estimator", "no-profile") for it in variants]
    assert results == ["no-profile", "estimator", "estimator"]
    assert lesson.get_answers()[0] == "no-profile"
    assert lesson.module_analysis.run().builds["estimator"] == 1
    assert not list_error_codes(lesson.hidden)
    assert list_error_codes(lesson.hidden.run("new")) == ["stale-result"]
    required = lesson.split.toggle("rotate", "requires", "trip-counts")
    variants = [lesson.split, lesson.split.toggle("rotate", "preserves", "trip-counts"), required]
    variants += [required.toggle("rotate", "preserves", "trip-counts")]
    assert [str(it.schedule()).count("Loop Pass Manager") for it in variants] == [2, 2, 2, 1]


def test_lesson_9():
    lesson = Lesson(9)
    assert lesson.get_answers() == ["null", 9]
    inheriting = lesson.isolated.with_rules(inherit_immutables=True)
    variants = [lesson.required_outside, lesson.required_inside, inheriting]
    results = [get_result(it, "scev", "data-layout") for it in variants]
    assert results == ["null", "data-layout", "data-layout"]
    assert "no-aa" not in inheriting.run().log("Arguments")
    assert lesson.outlining.run().builds == {"domtree": 4, "loops": 4}
    assert lesson.error.code == "used-after-free"


def test_lesson_10():
    lesson = Lesson(10)
    assert lesson.get_answers() == ["the second form-clauses"]
    assert list_error_codes(lesson.dangling) == ["used-after-free"]
    assert not list_error_codes(lesson.dangling.toggle("ranges", "transitive", "domtree"))
    assert not lesson.partial.remove(2).run().stopped
    assert lesson.partial.remove(2).with_rules(transitive_remedy="reject").run().stopped
    assert lesson.partial.with_rules(transitive_remedy="drop").run().builds["intervals"] == 2
    assert list_error_codes(lesson.conflict) == ["unable-to-schedule"]
    assert not any(it.run().stopped for it in (lesson.both, lesson.neither, lesson.hidden))
    assert lesson.tasks.terminate_scheduler.start.run()[-1].cause is Cause.NEVER_ENDS


def test_lesson_11():
    lesson = Lesson(11)
    assert lesson.get_answers() == ["crashes", ["cse", "sink"], "crashes"]
    assert not list_error_codes(lesson.verified.with_rules(verify=False))
    for remedy in "skip", "keep", "hold":
        assert not lesson.verified.with_rules(verify_remedy=remedy).run().stopped
    assert lesson.verified.with_rules(executed_flag="all").run().stopped
    for flag in "off", "all", "analyses":
        trace = lesson.skipping.with_rules(executed_flag=flag).run()
        gets_null = any(event.kind is Kind.MISS for event in trace)
        assert (trace.stopped, gets_null) == (flag == "off", flag == "all")


def test_lesson_12():
    lesson, x86 = Lesson(12), pmkit.load("llvm22/x86_64/O2")
    assert lesson.get_answers() == ["7", 7] and len(x86.added) > 100
    causes = ["finalize-isel", "machine-sink", "branch-folder", *lesson.candidates]
    assert all(f"'{x86[key].name}'" in lesson.explanation for key in causes)
    edited = {key: x86.toggle(key, "preserves", "machinedomtree") for key in causes}
    helpful = [key for key in causes if edited[key].run().builds["machinedomtree"] < 7]
    assert helpful == lesson.candidates
    search, table = lesson.search.measurements.changes, lesson.table.measurements.changes
    assert "machinedomtree" in search["x86-cmov-conversion"].broken_keys
    assert search["early-machinelicm"].cfg_run_count == 0 < table["early-machinelicm"].cfg_run_count
    assert table["early-machinelicm"].broken_keys == {"machinepostdomtree"}
    before, after = (it["clear_table"].edges for it in (lesson.change.before, lesson.change.after))
    assert after.keys() - before == {"bb.8"}
    savings = {(it.key, it.analysis): it for it in pmkit.savings(lesson.table, "machinedomtree")}
    assert savings["early-machinelicm", "machinedomtree"].evidence == "measured"
    assert ("early-machinelicm", "cfg") not in savings
    assert not savings["machinelicm", "machinedomtree"].intact_runs
    assert [bool(it.intact_runs) for it in pmkit.savings(x86, "machinedomtree")] == [True, True]
