"""tests/data/crashes/record writes the recorded messages, from real LLVM."""

import json
import re
import subprocess
import textwrap
from base64 import b64encode
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pmkit
from pmkit.bundled.crashes import get_signatures
from pmkit.explain.faults import make_crash_finding
from pmkit.llvm.harness import prepare_command
from pmkit.readers.document import CHUNK_BYTES
from pmkit.trace.crash import Crash
from pmkit_widgets import Paste, Workbench
from pmkit_widgets.scenes.answers import build_findings_scene

DIRECTORY = Path(__file__).parents[1] / "data" / "crashes"

# The code, the pass, and a part of the report.
RECORDED = {
    "bare-crash.txt": ("unable-to-schedule", "Hoist Things", "'Natural Loop Information' last"),
    "ends-in-crash.log": ("wrong-level", "LICM", "+ loop-mssa(licm)"),
    "not-registered.txt": ("not-registered", "ReadCounts", "return Counts();"),
    "wrong-manager.txt": ("wrong-level", "TreeOfModule", "function analysis, from the module"),
    "outer-result.txt": ("outer-not-stateless", "ReadCalls", "reads 'CallGraphAnalysis'"),
    "cfg-changed.txt": ("false-claim", "SplitEntry", "preserveSet<CFGAnalyses>"),
    "function-changed.txt": ("unreported-change", "AddSlot", "on function f"),
    "module-changed.txt": ("unreported-change", "AddGlobal", "PreservedAnalyses::none()"),
    "broken-function.txt": ("malformed-ir", "DropTerminator", "leaves invalid IR"),
    "segfault.txt": ("crash", "ReadNull", "the cause is unknown"),
    "memoryssa-log.txt": ("memoryssa-not-preserved", "Hoist", "'Hoist' and 'LICMPass'"),
    "not-required.txt": ("undeclared-requirement", "Count Edges", "addRequired<DominatorTreeWr"),
    "not-required-log.txt": ("undeclared-requirement", "Count Edges", "on function f"),
    "not-initialized.txt": ("unable-to-schedule", "Use Hidden", "INITIALIZE_PASS_DEPENDENCY"),
    "scheduler-segfault.txt": ("unable-to-schedule", None, "runs. (Inferred.)"),
}

PASTE_FORMATS = {
    "quoted": lambda text: textwrap.indent(text, "> "),
    "markdown": lambda text: f"My pass crashes:\n\n```\n{text}```\n\nWhat is wrong?\n",
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "timestamps": lambda text: textwrap.indent(text, "2026-01-02T03:04:05.6789012Z "),
    "wrapped": lambda text: "\n".join(
        textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False)
        for line in text.split("\n")
    ),
}


def get_error(text):
    (error,) = pmkit.check(pmkit.read(text)).errors
    return error


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_crash(name, command):
    code, pass_name, excerpt = RECORDED[name]
    status, stdout, stderr = command("check", DIRECTORY / name)
    assert status == 1 and excerpt in stdout and "not understood" not in stderr
    finding = json.loads(command("check", DIRECTORY / name, "--json")[1])["findings"][0]
    assert (finding["code"], finding["passes"]) == (code, [pass_name] * bool(pass_name))


@pytest.mark.parametrize(
    ("declarations", "passes"),
    [
        ('A = { analysis = true }\nT = {}\nP = { requires = ["A", "T"] }', ("P",)),
        ('A = { analysis = true, argument = "" }\nP = { requires = ["A"] }', ("P",)),
        ('C = { kind = "cgscc" }\nP = { kind = "module", requires = ["C"] }', ()),
        ('T = {}\nP = { kind = "module", requires = ["T"], tracks_changes = false }', ("P",)),
    ],
)
def test_assertion_has_the_code_of_the_simulated_fault(
    declarations, passes, llvm_with_assertions, tmp_path
):
    pipeline = pmkit.loads(f'pipeline = ["P"]\n[passes]\n{declarations}')
    command = prepare_command(pipeline, llvm_with_assertions, tmp_path, level="Executions")
    error = get_error(subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stderr)
    assert (error.code, error.passes) == (pmkit.check(pipeline, fixes=False)[0].code, passes)


@pytest.mark.parametrize("paste_format", PASTE_FORMATS)
def test_pasted_crash_has_the_same_code_and_pass(paste_format):
    for name, (code, pass_name, _) in RECORDED.items():
        error = get_error(PASTE_FORMATS[paste_format]((DIRECTORY / name).read_text()))
        assert (error.code, error.passes) == (code, (pass_name,) * bool(pass_name)), name


@pytest.mark.parametrize(
    ("text", "code", "passes"),
    [
        ("Cached result cannot be invalidated", "outer-not-stateless", ()),
        (
            'Assertion failed: (ResultPass && "getAnalysis*() called on an analysis that was not " '
            "\"'required' by pass!\"), function getAnalysisID, file Support.h, line 9.\n"
            "Stack dump:\n1.\tRunning pass 'Function Pass Manager' on module 'a.c'.\n"
            "2.\tRunning pass 'Dead Store's Remover' on function '@main'\n",
            "undeclared-requirement",
            ("Dead Store's Remover",),
        ),
        (
            "Unable to find on the fly pass\nUNREACHABLE executed at LegacyPassManager.cpp:1!\n",
            "wrong-level",
            (),
        ),
        (
            "Stack dump:\n0.\tProgram arguments: opt -passes=mem2reg,mine a.ll\n",
            "crash",
            ("mine",),
        ),
        (
            'Stack dump:\n1.\tRunning pass "loop(indvars,Mine,licm<allowspeculation>)" '
            'on function "f"\n',
            "crash",
            ("Mine",),
        ),
        (
            "Stack dump:\n #0 0x01 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)\n"
            " #1 0x02 llvm::AnalysisManager<llvm::Function>::getResultImpl(llvm::AnalysisKey*)\n"
            " #2 0x03 (anonymous namespace)::Mine::run(llvm::Function&)\n",
            "not-registered",
            ("Mine",),
        ),
        ("Running pass: Mine on f (3 instructions)\nSegmentation fault\n", "crash", ("Mine",)),
        ("opt-22: unknown function pass 'hello'\n", "not-registered", ("hello",)),
        (
            "$ opt -load-pass-plugin a.so -passes='loop-mssa(licm,mine)' a.ll\nLLVM ERROR: Loop "
            "pass manager using MemorySSA contains a pass that does not preserve MemorySSA\n",
            "memoryssa-not-preserved",
            ("mine",),
        ),
        ("fatal error: error in backend: Cannot select: t5\n", "crash", ()),
    ],
)
def test_other_platforms_and_excerpts(text, code, passes):
    error = get_error(text)
    assert (error.code, error.passes) == (code, passes)


@pytest.mark.parametrize("suffix_count", [0, 1_500])
def test_crash_in_a_large_log_has_its_line_number(suffix_count):
    line = f"Running pass: DCEPass on {'f' * 900} (1 instruction)\n"
    count = CHUNK_BYTES // len(line)  # The crash spans two chunks.
    crash = (DIRECTORY / "not-registered.txt").read_text()
    trace = pmkit.read(line * count + crash + line * suffix_count)
    assert (trace.crash.line_number, trace.crash.passes) == (count + 1, ("ReadCounts",))
    assert trace.log().count("Running pass: ") == count + suffix_count


@pytest.mark.parametrize(
    "text",
    [
        "Running pass: DCEPass on SIGSEGV_handler (1 instruction)\n",
        "; CHECK: Running pass: DCEPass on f\n; CHECK-NOT: LLVM ERROR: Broken\n",
    ],
)
def test_mention_is_not_a_crash(text):
    assert not pmkit.read(text).is_faulty


@pytest.mark.parametrize("name", ["bare-crash.txt", "ends-in-crash.log"])
@pytest.mark.parametrize("arguments", [["run"], ["why", "loops"], ["fix"], ["savings"]])
def test_every_query_exits_with_1(name, arguments, command):
    status, stdout, stderr = command(arguments[0], DIRECTORY / name, *arguments[1:])
    assert status == 1 and re.search("LLVM aborts|pmkit check", stdout + stderr)
    assert "pipeline = " not in stdout


def test_message_alone_has_no_pipeline(command):
    status, _, stderr = command("contrast", DIRECTORY / "bare-crash.txt")
    assert status == 2 and "has no pipeline" in stderr


@pytest.mark.parametrize("key", get_signatures())
def test_every_signature_is_formatted_and_documented(key):
    finding = make_crash_finding(Crash(key, "Text", 1, ("P",), "stack dump", analysis="A"))
    assert not re.search(r"\{[PAT]\}", repr(finding))
    assert f"`{finding.code}`" in (DIRECTORY.parents[2] / "docs" / "crashes.md").read_text()


@given(
    st.sampled_from(list(RECORDED)), st.integers(0, 900), st.integers(0, 900), st.text("'\"{}\n<(")
)
def test_damaged_message_is_read_or_rejected(name, start, length, inserted):
    text = (DIRECTORY / name).read_text()
    try:
        report = pmkit.check(pmkit.read(text[:start] + inserted + text[start + length :]))
    except pmkit.InputError as error:
        assert "\n" not in str(error)
    else:
        assert report.summary in repr(report)


@pytest.mark.parametrize("name", ["bare-crash.txt", "ends-in-crash.log"])
def test_paste_box_shows_the_finding(name):
    workbench = Workbench("scenarios/tour")
    Paste(workbench).open_upload(b64encode((DIRECTORY / name).read_bytes()).decode(), name, None)
    finding = build_findings_scene(workbench.trace, str)["findings"][0]
    assert finding["code"] == RECORDED[name][0]
    assert {fix["token"] for fix in finding["fixes"]} == {None}
