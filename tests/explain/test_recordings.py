"""The answers from a recording: bundled ones without LLVM, and new ones against `opt` itself."""

import json
import re
import subprocess
import sys
from base64 import b64encode
from collections import Counter
from copy import replace
from functools import cache

import pytest

import pmkit
from pmkit import bundled
from pmkit.diagrams.code import draw_code
from pmkit.explain.summary import summarize_trace
from pmkit.explain.trace_index import TraceIndex
from pmkit.ir.printed import parse_function
from pmkit.model.program import PLAN
from pmkit.readers.recording import format as fmt
from pmkit.readers.recording.trace import RecordedTrace
from pmkit.trace.causes import Cause
from pmkit.trace.events import Kind
from pmkit_widgets import Paste, Workbench
from pmkit_widgets.scenes.code import build_frames

OPT, LLC = BUNDLED = "recordings/default-O2", "recordings/x86_64-O2"
SOURCE = bundled.DATA_DIRECTORY / "recordings" / "histogram.c"
FUNCTIONS = {"clamp", "count_values", "find_mode"}
get_trace = cache(pmkit.run)


@pytest.fixture(scope="module")
def program(llvm, tmp_path_factory):
    """Unoptimized IR whose blocks and values have numbers instead of names."""
    path = tmp_path_factory.mktemp("recorded") / "program.bc"
    options = "-O2", "-Xclang", "-disable-llvm-passes", "-fdiscard-value-names", "-emit-llvm", "-c"
    subprocess.run([llvm(22).find_tool("clang"), *options, SOURCE, "-o", path], check=True)
    return path


@pytest.fixture(scope="module")
def record(llvm, plugin, program):
    options = {"plugin": plugin, "llvm_config": llvm(22).llvm_config}
    return cache(lambda passes: pmkit.record(program, passes=passes, **options))


@pytest.fixture(scope="module")
def read_opt_log(llvm, plugin, program):
    def read_log(passes):
        options = f"-load-pass-plugin={plugin}", f"-passes={passes}", "-debug-pass-manager"
        command = [llvm(22).find_tool("opt"), *options, "-disable-output", program]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    return read_log


def filter_records(trace, *opcodes, **header_fields):
    """Return `trace` without the records that have `opcodes`."""
    records = (record for record in trace.recording.iter_records() if record[0] not in opcodes)
    data = b"".join(fmt.RECORD.pack(*record) for record in records)
    header = trace.recording.header._replace(**header_fields)
    return RecordedTrace(replace(trace.recording, header=header, record_data=data))


def list_lines(source, analysis=None):
    return {(saving.key, saving.analysis): saving for saving in pmkit.savings(source, analysis)}


# Without LLVM.


@pytest.mark.parametrize("name", BUNDLED)
def test_totals_equal_those_of_the_events(name):
    def list_counts(summary):
        rows = (row for row in summary if trace.pipeline[row.key].kind != "immutable")
        return {row.key: (row.computed, row.recomputed, {*map(str, row.causes)}) for row in rows}

    trace = get_trace(name)
    assert list_counts(pmkit.summary(trace)) == list_counts(summarize_trace(TraceIndex(trace)))
    redundant = Counter(it.node.key for it in trace.lifetimes() if it.is_redundant)
    assert redundant == {row.key: row.redundant for row in pmkit.summary(trace) if row.redundant}


@pytest.mark.parametrize("name", BUNDLED)
def test_every_event_has_a_cause_and_a_sentence(name):
    trace = get_trace(name)
    assert Cause.UNKNOWN not in trace.causes
    assert all(trace.explain(step).endswith(".") for step in range(len(trace)))
    assert {event.evidence for event in trace[trace.start :]} == {"measured"}


def test_totals_need_no_events():
    trace = pmkit.run(OPT)
    pmkit.summary(trace), pmkit.savings(trace), pmkit.check(trace)
    assert not trace.is_faulty and not {"visits", "pipeline"} & vars(trace).keys()


def test_unknown_values_are_null(command):
    rows = {row["key"]: row for row in json.loads(command("summary", OPT, "--json")[1])["analyses"]}
    assert 0 < rows["domtree"]["redundant"] <= rows["domtree"]["recomputed"]
    assert rows["domtree"]["cache_hits"] > 0 and rows["domtree"]["seconds"] > 0
    assert rows["memoryssa"]["recomputed"] and rows["memoryssa"]["redundant"] is None
    without_hits = filter_records(get_trace(OPT), fmt.HITS, has_cache_hits=False)
    assert {row.cache_hits for row in pmkit.summary(without_hits)} == {None}


@pytest.mark.parametrize("name", BUNDLED)
@pytest.mark.parametrize(
    "arguments", ["run", "check", "savings --by time", "why loops", "contrast"]
)
def test_commands_accept_a_recording(command, name, arguments):
    verb, *options = arguments.split()
    status, stdout, _ = command(verb, name, *options)
    assert status == 0 and stdout
    assert verb != "why" or (len(stdout.splitlines()) <= 60 and "discarded one" in stdout)


def test_only_a_recording_is_ranked_by_time(command):
    status, _, stderr = command("savings", "scenarios/tour", "--by", "time")
    assert status == 2 and "only a recording has times" in stderr


def test_a_back_end_saves_what_the_edited_pipeline_saves():
    trace, lines = get_trace(LLC), list_lines(LLC)
    assert ("early-machinelicm", "machinedomtree") in lines
    assert not {("codegenprepare", "domtree"), ("x86-cmov-conversion", "cfg")} & lines.keys()
    for saving in lines.values():
        assert saving.saved == trace.builds.total() - saving.pipeline.run().builds.total()


@pytest.mark.parametrize("name", BUNDLED)
def test_selection_omits_the_hits_of_other_functions(name):
    shares = [e for e in pmkit.select_functions(name, "find_mode") if e.kind is Kind.SHARE and e.of]
    users = {e.unit.function for e in shares if e.by.decl.kind == "function" and e.unit != PLAN}
    assert users == {"find_mode"}


def test_selected_functions_keep_their_measurements():
    excerpt = pmkit.select_functions(OPT, "find_mode")
    lifetimes = [it for it in get_trace(OPT).lifetimes("domtree") if it.unit.name == "find_mode"]
    (row,) = (row for row in pmkit.summary(excerpt) if row.key == "domtree")
    assert (row.computed, row.redundant) == (
        len(lifetimes),
        sum(it.is_redundant for it in lifetimes),
    )
    assert [*excerpt.ir.before] == ["find_mode"]
    with pytest.raises(pmkit.InputError, match="did you mean 'find_mode'"):
        pmkit.select_functions(OPT, "find_mod")


def test_code_shows_the_change_and_the_analysis():
    trace = get_trace(OPT)
    change = next(c for c in trace.ir.changes if c.by.key == "sroa" and "find_mode" in c.functions)
    assert trace[change.step][:3] == (Kind.FINISH, Cause.CHANGED, change.by)
    result = build_frames(trace, [change.step], "domtree", "")
    text, svg = (result["pictures"][result["frames"][0][1][field]] for field in ("text", "svg"))
    assert "-   %mode = alloca i32" in text and re.search(r"\+ +%mode.0 = phi", text)
    assert "[idom: for.cond]" in svg


def test_machine_code_has_its_own_dominator_tree():
    trace = get_trace(LLC)
    step = trace.lifetimes("machinedomtree")[0].created
    assert "[idom: bb.0]" in draw_code(trace, step, "")[0].dot
    assert "idom" not in draw_code(trace, step, "domtree")[0].dot


def test_renumbering_is_not_a_change():
    def parse_body(body, labels, successors):
        return parse_function("f", f"define i32 @f(i32 %0) {{\n{body}}}\n", labels, successors)

    tail = "  br label %{0}\n\n{0}:\n  %{1} = mul i32 %0, 2\n  ret i32 %{1}\n"
    before = parse_body("  %2 = add i32 %0, 1\n" + tail.format(3, 4), ["1", "3"], [[1], []])
    after = parse_body(tail.format(2, 3), ["1", "2"], [[1], []])
    expected = repr(after).replace("%1:\n", "%1:\n  %2.old = add i32 %0, 1\n")
    assert repr(before.match_names(after)) == expected


def test_an_upload_opens_with_its_code():
    bench = Workbench("scenarios/tour")
    Paste(bench).open_upload(b64encode(bundled.FILES[OPT].read_bytes()).decode(), "a.pmrec", None)
    assert bench.trace.builds == get_trace(OPT).builds and set(bench.trace.ir.before) == FUNCTIONS


def test_showing_a_recording_needs_no_llvmlite():
    script = (
        "import sys; sys.modules['llvmlite'] = None; import pmkit; "
        f"print(pmkit.run({OPT!r}).ir.changes[0].diagram().dot)"
    )
    assert "entry:" in subprocess.check_output([sys.executable, "-c", script], text=True)


# With LLVM.


def test_the_log_equals_that_of_opt(record, read_opt_log):
    def list_events(log):
        return re.findall(r"(?m)^ *((?:Running|Invalidating) \w+: .*?) on ", log)

    assert list_events(record("default<O3>").log()) == list_events(read_opt_log("default<O3>"))


@pytest.mark.parametrize("passes", ["default<O2>", "default<O3>", "sroa,updates-tree,gvn"])
def test_correct_passes_raise_no_alarm(record, passes):
    assert {finding.severity for finding in pmkit.check(record(passes))} <= {"note"}


def test_every_faulty_pass_is_named_with_its_functions_and_a_picture(record):
    trace = record("function(sroa,false-claim,simplifycfg,unreported-change)")
    false_claim, unreported = pmkit.check(trace).errors
    assert (false_claim.code, false_claim.passes) == ("false-claim", ("false-claim", "domtree"))
    assert (unreported.code, unreported.passes) == ("unreported-change", ("unreported-change",))
    assert set(false_claim.functions) == set(unreported.functions) == FUNCTIONS
    assert "CFG before" in false_claim.picture and "cached absent" in false_claim.picture
    assert [line for line in unreported.picture.splitlines() if line[0] in "+-"] == [
        "+  %unused = alloca i8, align 1"
    ]
    assert trace.is_faulty and trace[unreported.step].kind is Kind.FAULT
    assert pmkit.check(trace)._repr_html_().count("<svg") == 2
    assert "the code of the pass has to change" in repr(pmkit.fix(trace))
    assert json.dumps(pmkit.check(trace).to_data())


def test_a_deleted_instruction_renumbers_no_block(record):
    change = record("sroa").ir.changes[0]
    (name,) = change.functions
    assert [*change.before[name].blocks] != [*change.after[name].blocks]
    assert change.before[name].match_names(change.after[name]).edges == change.after[name].edges


def test_unnamed_functions_are_distinct(llvm, tmp_path):
    (path := tmp_path / "input.ll").write_text(
        "define void @0() { ret void }\ndefine void @1() { ret void }"
    )
    trace = pmkit.record(path, passes="require<domtree>", llvm_config=llvm(22).llvm_config)
    assert [(r.computed, r.recomputed) for r in pmkit.summary(trace) if r.key == "domtree"] == [
        (2, 0)
    ]


def test_a_false_cfg_claim_is_found_without_a_cached_result(record):
    (error,) = pmkit.check(record("false-claim")).errors
    assert "claims to preserve the CFG but changes it" in error.message


def test_the_crash_is_the_finding(llvm, plugin, tmp_path):
    functions = (f"define void @{name}() {{\n  ret void\n}}\n" for name in ("first", "last"))
    (path := tmp_path / "input.ll").write_text("".join(functions))
    options = {"plugin": plugin, "llvm_config": llvm(22).llvm_config}
    trace = pmkit.record(path, passes="function(gvn,crash)", **options)
    (error,) = pmkit.check(trace).errors
    assert error.passes == ("CrashPass",) and "function last" in repr(error)
    assert trace.is_faulty and trace.builds["domtree"] == 2
    assert "The recording ends early" in repr(pmkit.why(trace, "domtree"))


@pytest.mark.parametrize(
    "template",
    [
        "function(sroa,@,gvn,@,loop-mssa(licm),@,adce,simplifycfg,@,dse)",
        "function<eager-inv>(sroa,gvn,@),cgscc(inline,function(gvn,@,reassociate,gvn))",
        "function(sroa,gvn),#,function(gvn,adce),#,globaldce,function(gvn)",
    ],
)
def test_the_predicted_saving_is_what_opt_saves(record, read_opt_log, template):
    before, after = (
        template.replace("@", f"needless-none{suffix}").replace("#", f"needless-module{suffix}")
        for suffix in ("", "<preserve>")
    )
    counts = [read_opt_log(passes).count("Running analysis") for passes in (before, after)]
    best = pmkit.savings(record(before))[0]
    assert (best.analysis, best.evidence) == ("cfg", "measured") and best.intact_runs >= 3
    assert best.saved == pytest.approx(counts[0] - counts[1], rel=0.1)
    assert best.builds["aa"] > 0 and best.seconds > 0
    if "#" not in template:
        unhooked = filter_records(record(before), fmt.APPLY, fmt.CLEAR, has_cache_hits=False)
        assert pmkit.savings(unhooked)[0].builds == best.builds


def test_a_refuted_line_is_left_out_and_an_updated_result_is_not(record):
    trace = record("function(require<postdomtree>,updates-tree<forget>,sroa,require<postdomtree>)")
    ((key, saving),) = list_lines(trace).items()
    assert key == ("updates-tree", "domtree") and (saving.intact_runs, saving.cfg_runs) == (3, 3)


def test_a_result_that_cannot_be_compared_is_unmeasured(record):
    trace = record("function(require<demanded-bits>,needless-none,require<demanded-bits>)")
    line = "needless-none", "demanded-bits"
    assert line not in list_lines(trace)
    saving = list_lines(trace, "demanded-bits")[line]
    assert saving.evidence == "unmeasured" and repr(saving).endswith(": unmeasured")
