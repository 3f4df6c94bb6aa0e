"""Logs and pipeline files as a SOURCE."""

import io
import re
import subprocess
import sys
from itertools import repeat

import pytest

from pmkit import InputError, Pipeline
from pmkit.readers import document
from pmkit.readers.logs import stream
from pmkit.sources import load, loads, read, run
from tests.logs.paste_formats import snapshot_trace


def test_run_prints_the_log_and_notes_go_to_standard_error(command, log_directory, strip_stamps):
    status, stdout, stderr = command("run", log_directory / "executions.mail.txt")
    assert (status, stdout) == (
        0,
        strip_stamps((log_directory / "executions.clean.txt").read_text()),
    )
    assert stderr.splitlines() == [
        f"note: {n}" for n in run(log_directory / "executions.mail.txt").notes
    ]
    _, stdout, _ = command(
        "run", log_directory / "executions.mail.txt", "--debug-pass", "Structure"
    )
    assert stdout.splitlines()[-1] == "      Module Verifier"


def test_log_is_read_from_standard_input(command, log_directory, monkeypatch):
    data = (log_directory / "structure.in-markdown.txt").read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert command("run", "-")[1] == (log_directory / "structure.clean.txt").read_text()


def test_why_explains_recomputation(command, log_directory):
    status, stdout, _ = command("why", log_directory / "structure.filecheck.txt", "domtree")
    assert status == 0
    assert "scheduled twice" in stdout
    assert "Dead Global Elimination" in stdout


def test_pipelines_are_selected_by_number(command, log_directory, tmp_path, strip_stamps):
    texts = [
        (log_directory / f"{name}.clean.txt").read_text() for name in ("executions", "structure")
    ]
    (path := tmp_path / "two.txt").write_text("".join(texts))
    _, stdout, stderr = command("run", path)
    assert stdout == strip_stamps("".join(texts))
    assert "largest, 2" in stderr
    assert command("run", path, "--pipeline", 1)[1] == strip_stamps(texts[0])
    assert command("run", path, "--pipeline", 3)[0] == 2
    assert command("run", "scenarios/tour", "--pipeline", 2)[0] == 2


def test_inferred_pipeline_can_be_edited_and_saved(log_directory):
    pipeline = load(log_directory / "structure.clean.txt")
    assert pipeline.run().builds["domtree"] == 2
    assert pipeline.remove("globaldce").run().builds["domtree"] == 1
    assert loads(pipeline.to_toml()) == pipeline


def test_another_manager_runs_the_inferred_pipeline_with_a_note(command, log_directory):
    _, stdout, stderr = command("run", log_directory / "executions.clean.txt", "--manager", "new")
    assert "Running pass: Early CSE on sum\n" in stdout
    assert "not what the log says" in stderr
    assert "not what" not in command("run", "llvm22/opt/default-O2", "--manager", "new")[2]


def test_unknown_pass_is_never_the_stated_cause():
    trace = read(
        "  ModulePass Manager\n    FunctionPass Manager\n"
        + "".join(f"      {name}\n" for name in ["Shape Analysis", "A", "B", "Shape Analysis", "C"])
    )
    assert "No declaration is known" in trace.notes[-1]
    assert trace.pipeline["c"].requires == ("shape-analysis",)
    invalidations = [e for e in trace if e.kind == "invalidate"]
    assert invalidations
    assert all(event.cause == "unknown" and event.inferred for event in invalidations)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings_and_newlines_are_read(log_directory, tmp_path, encoding):
    clean = log_directory / "executions.clean.txt"
    (tmp_path / "log").write_text(clean.read_text(), encoding=encoding, newline="\r\n")
    assert snapshot_trace(run(tmp_path / "log")) == snapshot_trace(run(clean))


def test_nul_in_a_details_line_is_not_printed(repetitive_run, monkeypatch, tmp_path):
    engine, text = repetitive_run
    monkeypatch.setattr(document, "CHUNK_BYTES", 4097)  # Later chunks skip normalization.
    (tmp_path / "log").write_text(text.replace("is not preserving '", "is not preserving '\0"))
    assert run(tmp_path / "log").log("Details") == engine.log("Details")


def test_binary_output_is_skipped(log_directory, tmp_path):
    clean = log_directory / "executions.clean.txt"
    (tmp_path / "log").write_bytes(clean.read_bytes().replace(b"\n[", b"\nBC\xc0\xde\x01[", 1))
    assert run(tmp_path / "log").log() == run(clean).log()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('# Pass Arguments: -a\npipeline = ["a"\n', "TOML"),
        ('[passes.a]\nname = "FunctionPass Manager\n', "TOML"),
        ('{"pipeline": ["Loop Pass Manager",]}', "JSON"),
        ("pipeline\n", "TOML"),
        (" \n", "it is empty"),
    ],
)
def test_invalid_pipeline_file_is_not_parsed_as_a_log(text, message):
    with pytest.raises(InputError, match=message):
        loads(text)


@pytest.mark.parametrize("text", ["", "llc: error: no such file\n", "\t.text\nx = y z\n"])
def test_error_for_unrecognized_text_names_both_formats(text):
    with pytest.raises(InputError, match="nor is it a log"):
        read(text)


def test_a_pipeline_file_does_not_import_the_readers():
    code = "import pmkit.cli as c, sys; c.main(['run', 'scenarios/tour']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert re.findall(r"pmkit\.readers\.logs\.\w+", modules) == []


@pytest.fixture
def repetitive_run():
    """A run in which every third function has a loop, and `p` changes only one function."""
    passes = {"p": {"requires": ["loops"], "changes": ["f7"]}, "l": {"kind": "loop"}}
    program = {f"f{n}": {"loops": [f"loop{n}"] * (n % 3 == 0)} for n in range(300)}
    engine = Pipeline(["p", "l", "p"], passes, program).run()
    stamped = re.sub(r"(?m)^(?= +\w+ \w+ ')", "[2027-01-04 10:00:00.1] 0x1", engine.log("Details"))
    return engine, stamped


def test_equivalent_functions_are_stored_once(repetitive_run):
    engine, text = repetitive_run
    trace = read(text)
    assert trace.log("Details") == engine.log("Details")
    assert len({id(visit.events) for visit in trace.visits if visit.function}) < 10

    def list_runs(events):
        return [(e.subject.key, e.unit) for e in events if e.kind == "run"]

    assert list_runs(trace) == list_runs(engine)


@pytest.mark.parametrize("size", [1000, 4097])
def test_chunk_size_does_not_affect_the_trace(repetitive_run, monkeypatch, tmp_path, size):
    text = repetitive_run[1].replace("\n", "\r\n") + "and some words\r\n"
    expected = read(text)
    monkeypatch.setattr(document, "CHUNK_BYTES", size)
    (tmp_path / "log").write_bytes(text.encode())
    assert snapshot_trace(run(tmp_path / "log")) == snapshot_trace(expected)
    assert run(tmp_path / "log").notes == expected.notes


def test_a_terminal_gets_a_progress_bar(command, repetitive_run, monkeypatch, tmp_path):
    (tmp_path / "log").write_text(repetitive_run[1])
    monkeypatch.setattr("pmkit.progress.TERMINAL_DELAY_SECONDS", 0)
    assert "Reading" not in command("run", tmp_path / "log")[2]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "\rReading:" in command("run", tmp_path / "log")[2]
    monkeypatch.setattr("pmkit.progress.TERMINAL_DELAY_SECONDS", 60)
    assert "Reading" not in command("run", tmp_path / "log")[2]


def test_exceeded_limits_are_reported(log_directory, tmp_path, monkeypatch):
    with (tmp_path / "log").open("wb") as sparse:
        sparse.truncate(document.MAX_LOG_BYTES + 1)
    with pytest.raises(InputError, match="limit is 4,294,967,296"):
        run(tmp_path / "log")
    with pytest.raises(InputError, match="between two run lines"):
        list(stream.align_chunks(repeat("x" * 2**23)))
    with pytest.raises(InputError, match="nested too deeply"):
        read("".join(f"{'  ' * depth}Loop Pass Manager\n" for depth in range(1, 2000)))
    with pytest.raises(InputError, match="one run of a pass"):
        read("   Executing Pass 'A' on Module 'm'...\n" + "  Required Analyses: B\n" * 2001)
    with pytest.raises(InputError, match="pairs of a pass and an analysis"):
        template = "Running pass: P{0} on f\nInvalidating analysis: A{0} on f\n"
        read("".join(map(template.format, range(1800))))
    monkeypatch.setattr(document, "MAX_LOG_BYTES", 100)
    with pytest.raises(InputError, match="limit is 100"):
        run(log_directory / "executions.clean.txt")
