"""A pasted log produces the same trace as the original."""

import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmkit import Kind
from pmkit.explain.sentences import describe_event
from pmkit.sources import read, run
from tests.logs.paste_formats import PASTE_FORMATS, map_lines, snapshot_trace


@pytest.mark.parametrize("level", ["Structure", "Executions", "Details"])
@pytest.mark.parametrize("paste_format", PASTE_FORMATS)
def test_pasted_log_equals_the_original(run_llc, paste_format, level):
    clean = run_llc(level)
    pasted, expected = read(PASTE_FORMATS[paste_format](clean)), read(clean)
    assert pasted.log("Details").splitlines() == expected.log("Details").splitlines()
    assert snapshot_trace(pasted) == snapshot_trace(expected)


@pytest.mark.parametrize(
    "name", ["executions.mail", "structure.filecheck", "structure.in-markdown"]
)
def test_recorded_pastes_equal_the_original(log_directory, strip_stamps, name):
    clean = log_directory / f"{name.partition('.')[0]}.clean.txt"
    pasted, expected = (snapshot_trace(run(p)) for p in (log_directory / f"{name}.txt", clean))
    assert pasted[::2] == expected[::2]
    # Nothing confirms that a FileCheck test has every line, so fewer of its causes are facts.
    suffix = " (Inferred.)" * ("filecheck" in name)
    assert all(a in (b, b + suffix) for a, b in zip(pasted[1], expected[1], strict=True))
    assert run(clean).log() == strip_stamps(clean.read_text())


def test_notes_report_inferences_and_skipped_lines(log_directory):
    assert "1, 62" in run(log_directory / "executions.mail.txt").notes[-1]
    notes = " ".join(run(log_directory / "structure.filecheck.txt").notes)
    assert "flags are inferred" in notes
    assert "indentation" in notes
    assert "not understood" not in notes  # Its only other line is the RUN line.


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "amdgcn-amd-amdhsa"])
def test_irregular_indentation_is_restored(run_llc, triple):
    clean = run_llc("Structure", 22, triple)
    lines = clean.splitlines()
    for index in range(25, len(lines), 7):
        if (line := lines[index]).startswith("    ") and not line.endswith("Pass Manager"):
            lines[index] = [line[1:], f" {line}", line[2:], f"   {line}"][index % 4]
    assert read("\n".join(f"; CHECK-NEXT: {line}" for line in lines)).log() == clean


def test_missing_indentation_is_restored(run_llc):
    clean = run_llc("Structure")
    assert read(map_lines(str.strip)(clean)).log() == clean


@pytest.mark.parametrize("spaces", ["", " "])
def test_run_determines_the_manager_of_unknown_passes(run_llc, spaces):
    clean = run_llc("Executions", 19, "aarch64-linux-gnu")
    unindented = read(re.sub(r"(?m)^ +", spaces, clean))
    assert unindented.log() == read(clean).log()


def test_each_filecheck_prefix_gives_a_pipeline(run_tool):
    flags = "-mtriple=amdgcn-amd-amdhsa", "-debug-pass=Structure"
    levels = {
        level: re.sub(r"Pass Arguments.*\n", "", run_tool("llc-22", f"-{level}", *flags))
        for level in ("O0", "O2")
    }
    checks = (re.sub(r"(?m)^(?=.)", f"; GCN-{level}-NEXT:", text) for level, text in levels.items())
    trace = read("\n".join(checks))
    assert trace.log() == "".join(levels.values())
    assert len(trace.pipelines) == 2
    assert "llvm22/amdgcn/O2" in " ".join(trace.notes)
    assert "'GCN-O0', 'GCN-O2'" in trace.notes[-1]


def test_long_lines_of_equal_length_are_not_joined():
    text = "".join(
        f"Pass Arguments:  -settings -first-pass -{word}\nSettings\n  FunctionPass Manager\n    A\n"
        for word in ("one", "two")
    )
    assert read(text).log() == text


def test_formats_of_old_releases_are_parsed():
    text = textwrap.dedent("""\
        Pass Arguments:  -layout -count -verify
        Layout, of data
          ModulePass Manager
            Count 'em
              Unnamed pass: implement Pass::getPassName()
            FunctionPass Manager
              Module Verifier
        Pass Arguments:  -domtree -loops
          FunctionPass Manager
            Dominator Tree Construction
            Natural Loop Information
        0x.   Executing Pass 'Count 'em' on Module 'm.ll'...
        0x.     Required Analyses: Layout, of data, Natural Loop Information
        0x.   Executing Pass 'Dominator Tree Construction' on Function 'g'...
        0x.   Executing Pass 'Natural Loop Information' on Function 'g'...
        0x.     Required Analyses: Dominator Tree Construction
        """)
    trace = read(text)
    assert trace.log("Details") == text.replace("0x.", "")
    assert len(trace.pipelines) == 1
    assert trace.pipeline["count"].requires == ("layout", "loops")
    assert trace.builds["loops"] == 1
    (build,) = (e for e in trace if e.kind is Kind.RUN and e.subject.key == "loops")
    assert (build.by.name, build.unit.name, build.inferred) == ("Count 'em", "g", False)


@pytest.mark.parametrize(
    ("level", "release", "triple"),
    [
        ("Structure", 22, "x86_64-linux-gnu"),
        ("Executions", 22, "amdgcn-amd-amdhsa"),
        ("Details", 14, "x86_64-linux-gnu"),
    ],
)
@settings(max_examples=20)
@given(data=st.data())
def test_any_excerpt_is_readable(run_llc, strip_stamps, level, release, triple, data):
    lines = run_llc(level, release, triple).splitlines(keepends=True)
    first = next(i for i, line in enumerate(lines) if line.startswith("Pass Arguments"))
    start = data.draw(st.integers(first, len(lines) - 30))
    excerpt = "".join(lines[start : data.draw(st.integers(start + 30, len(lines)))])
    trace = read(excerpt)

    def list_run_lines(text):
        return [line for line in text.splitlines() if "' on " in line]

    assert list_run_lines(trace.log("Details")) == list_run_lines(strip_stamps(excerpt))
    if level == "Structure":
        assert trace.log() == excerpt
    execution_count = sum(e.kind is Kind.RUN and not e.subject.manages for e in trace)
    assert execution_count == len(re.findall(r"Executing Pass '(?!\w+ Pass Manager)", excerpt))
    assert all(map(describe_event, trace))
    assert not trace.pipeline.run().stopped


def test_truncated_line_is_reported(run_llc):
    text = run_llc("Executions")
    trace = read(text[: text.rindex("Executing Pass") + 25])
    assert "not understood" in trace.notes[-1]


def test_run_without_structure_identifies_each_instance(run_llc):
    text = run_llc("Executions")
    middle = text.index("\n[", text.index("Executing Pass 'Machine code sinking'"))
    complete, excerpt = read(text), read(text[middle:])
    assert "lacks some of its structure" in excerpt.notes[0]

    def list_last_function_events(trace):
        return [(e.kind, e.subject.name) for e in trace if e.unit.name == "id" and e.kind in kinds]

    kinds = Kind.RUN, Kind.FREE
    assert list_last_function_events(excerpt) == list_last_function_events(complete)
    assert excerpt.lifetimes("machinedomtree")[-1].freed
