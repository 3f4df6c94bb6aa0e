"""Logs as builds write them: compressed, mixed, interleaved, or as a FileCheck test."""

import gzip
import random
import re
import textwrap
from base64 import b64encode
from io import BytesIO

import pytest

from pmkit import InputError, Pipeline
from pmkit.readers import document, read_document
from pmkit.sources import read, read_bytes, run
from pmkit_widgets import Paste, Workbench
from tests.logs.paste_formats import PASTE_FORMATS, snapshot_trace


@pytest.fixture(scope="module")
def legacy_log(log_directory):
    return (log_directory / "executions.clean.txt").read_text()


@pytest.fixture(scope="module")
def new_log(log_directory):
    return (log_directory / "new-manager.built-by-gcc.txt").read_text()


def test_gzip_is_streamed(legacy_log, new_log, monkeypatch):
    for text in (legacy_log, new_log):
        members = gzip.compress(text[:700].encode()) + gzip.compress(text[700:].encode())
        assert snapshot_trace(read_bytes(members, "log.gz")) == snapshot_trace(read(text))
    monkeypatch.setattr(document, "MAX_FILE_BYTES", 1000)
    offsets, compressed = [], gzip.compress(legacy_log.encode())
    trace = read_document(document.Document(BytesIO(compressed), "log", progress=offsets.append))
    assert trace.log() == read(legacy_log).log()
    assert offsets[-1] == len(compressed)
    monkeypatch.setattr(document, "MAX_LOG_BYTES", len(compressed) + 1)
    with pytest.raises(InputError, match="too many bytes"):
        read_bytes(compressed, "log.gz")


def test_paste_box_reads_gzip_and_selects_a_run_line(data):
    bench = Workbench("scenarios/tour")
    encoded = b64encode(gzip.compress((data / "faults" / "filecheck-prefixes.ll").read_bytes()))
    summaries = Paste(bench).open_upload(encoded.decode(), "test.ll.gz", 2)
    assert [summary.rpartition(" ")[2] for summary in summaries] == ["(ALL,FAST)", "(ALL,SLOW)"]
    assert "GVNPass" in bench.trace.log()


def test_invalid_gzip_is_rejected(legacy_log, command, tmp_path):
    compressed, path = gzip.compress(legacy_log.encode()), tmp_path / "log.gz"
    for content, message in [
        (compressed[:-20], "truncated"),
        (compressed[:2], "truncated"),
        (compressed[:-8] + bytes(8), "damaged: CRC"),
        (compressed[:10] + b"\xff" * 50, "damaged"),
    ]:
        path.write_bytes(content)
        status, _, stderr = command("check", path)
        assert status == 2
        assert f"log.gz: this gzip file is {message}" in stderr


def test_fix_does_not_replace_a_gzip_file_with_text(command, tmp_path):
    (path := tmp_path / "a.toml.gz").write_bytes(content := gzip.compress(b"pipeline = []\n"))
    assert command("fix", path, "--in-place")[0] == 2
    assert path.read_bytes() == content


@pytest.mark.parametrize("chunk_size", [500, 2**19])
def test_log_of_both_managers_has_both_pipelines(legacy_log, new_log, monkeypatch, chunk_size):
    monkeypatch.setattr(document, "CHUNK_BYTES", chunk_size)
    for first, second in (new_log, legacy_log), (legacy_log, new_log):
        trace = read(first + second)
        (other,) = trace.iter_other_traces()
        assert trace.log() == read(first).log() + read(second).log()
        assert snapshot_trace(trace)[1:] == snapshot_trace(read(first))[1:]
        assert snapshot_trace(other) == snapshot_trace(read(second))
        assert (trace.pipeline_number, other.pipeline_number) == (1, 2)
        assert not any("not understood" in note for note in trace.notes)
        assert [*read(first + second, pipeline=2).iter_other_traces()] == []


def test_clang_log_is_selected_by_manager(run_tool, command, tmp_path):
    flags = "-c", "-O1", "-Xclang", "-fdebug-pass-manager", "-mllvm", "-debug-pass=Structure"
    (path := tmp_path / "clang.log").write_text(run_tool("clang-22", *flags))
    assert not run(path).pipeline.is_legacy
    _, stdout, stderr = command("run", path, "--manager", "legacy")
    assert stdout.startswith("Pass Arguments")
    assert stdout in path.read_text()
    assert "not what the log says" not in stderr


def format_as_powershell(text, program, width, keeps_spaces):
    """The layout that Windows PowerShell 5.1 gives a native program's redirected standard error."""
    first, *rest = text.splitlines()
    fields = [
        "At line:1 char:1",
        f"+ {program} -O2 a.ll 2> log.txt",
        "+ ~~~~~~~~~~~~~~~~~~~~~~~~~~~",
        f"    + CategoryInfo          : NotSpecified: ({first[:15]}...{first[-15:]}:String) [], "
        "RemoteException",
        "    + FullyQualifiedErrorId : NativeCommandError",
    ]
    options = {"drop_whitespace": not keeps_spaces, "break_on_hyphens": False}
    wrapped = [textwrap.fill(s, width - 1, **options) for s in (f"{program} : {first}", *fields)]
    wrapped += [" ", *(textwrap.fill(line, width - 1, **options) for line in rest)]
    return "\r\n".join("\n".join(wrapped).split("\n")).encode("utf-16")


@pytest.mark.parametrize("keeps_spaces", [False, True])
@pytest.mark.parametrize(("program", "width"), [("llc", 120), (r"C:\My Tools\opt.exe", 80)])
def test_powershell_error_record_is_removed(legacy_log, new_log, program, width, keeps_spaces):
    for text in (legacy_log, new_log):
        trace = read_bytes(format_as_powershell(text, program, width, keeps_spaces), "log.txt")
        assert trace.log().splitlines() == read(text).log().splitlines()
        assert trace.notes == read(text).notes


def test_threads_are_separated_by_address(data, command):
    path = data / "faults" / "interleaved-threads.log"
    for number, function in enumerate(["left", "right"], 1):
        trace = run(path, pipeline=number)
        assert trace.pipelines == ["5 passes in a module manager"] * 2
        assert ([*trace.pipeline.functions], trace.builds["domtree"]) == ([function], 2)
    assert "'Simplify the CFG'" in command("why", path, "domtree")[1]


def interleave_lines(texts, seed, max_burst):
    """Each structure stays in one piece."""
    rng = random.Random(seed)
    queues = [re.findall(r"(?m)^\[.*\n|(?:^[^\[].*\n)+", text)[::-1] for text in texts]
    output = []
    while queues := [queue for queue in queues if queue]:
        queue = rng.choice(queues)
        output += [queue.pop() for _ in range(min(rng.randint(1, max_burst), len(queue)))]
    return "".join(output)


@pytest.mark.parametrize("max_burst", [2, 300])
def test_processes_are_separated_by_address(run_llc, strip_stamps, max_burst):
    texts = [
        re.sub(r"0x\w+(\w{7})\b", rf"0x{index + 1}0000\1", run_llc("Executions", release))
        for index, release in enumerate([14, 22])
    ]
    mixed = interleave_lines(texts, max_burst, max_burst)
    separated = {read(mixed, pipeline=number).log() for number in (1, 2)}
    assert separated == {*map(strip_stamps, texts)}


def test_sequential_runs_may_reuse_addresses(legacy_log):
    trace = read(legacy_log * 3)
    assert len(trace.pipelines) == 3
    assert not any("Interleaved" in note for note in trace.notes)


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (r"0x\w+", "", "lack their managers' addresses"),
        (r"0x\w+( +\w+ Pass '[^']*' on (\w))", r"0x1000\2\1", None),
        (r"(?m)^(.*Executing Pass 'SROA'.*\n)", r"\1 -- 'SROA' is not preserving 'A'\n", "Details"),
        (r"(?s)Pass 'SROA' on Function 'left'...\n", "Pass '", r"inside another \(line 25\)"),
    ],
)
def test_inseparable_legacy_runs_are_rejected(data, pattern, replacement, reason):
    text = re.sub(pattern, replacement, (data / "faults" / "interleaved-threads.log").read_text())
    text = text.replace("0x1000M", "0x10000").replace("0x1000F", "0x20000")
    with pytest.raises(InputError, match=f"interleaved, as by make -j.*{reason or 'same addr'}"):
        read(text)


def test_interleaved_structures_are_rejected(log_directory):
    lines = (log_directory / "structure.clean.txt").read_text().splitlines(keepends=True)
    for text in "".join(line * 2 for line in lines), "".join(lines[:20] + lines + lines[20:]):
        with pytest.raises(InputError, match="two structures are mixed"):
            read(text)


@pytest.mark.parametrize("max_burst", [1, 5, 100])
def test_interleaved_new_manager_runs_are_rejected(max_burst):
    text = run("llvm22/opt/default-O2").log()
    texts = [text, re.sub(r"(?m)(?<=[ (])(\w+\)?)$", r"other_\1", text)]
    assert len(read("".join(texts)).pipelines) == 2
    marked = [re.sub(r"(?m)^(?=.)", "[", text) for text in texts]
    with pytest.raises(InputError, match="interleaved, as by make -j"):
        read(re.sub(r"(?m)^\[", "", interleave_lines(marked, 0, max_burst)))
    with pytest.raises(InputError, match="inside another"):
        read("Running pass: Running pass: A on f\nB on g\n")


def test_adjacent_adaptors_are_not_taken_for_interleaving():
    passes = {"a": {"requires": ["domtree"]}, "b": {"requires": ["loops"]}, "c": {}}
    entries = [
        {"pass": "a", "adaptors": ["cgscc", "function"]},
        "b",
        {"pass": "c", "adaptors": ["+function"]},
    ]
    functions = {f"f{n}": {"calls": [f"f{(n + 1) % 3}"]} for n in range(6)}
    log = Pipeline(entries, passes, functions, rules={"manager": "new"}).run().log()
    assert len(read(log * 2).pipelines) == 2


def test_filecheck_test_is_read_one_run_line_at_a_time(data, command):
    path = data / "faults" / "filecheck-prefixes.ll"
    assert "is built once" in command("why", path, "LoopAnalysis")[1]
    assert "GVNPass" not in run(path).log()
    assert [trace.builds["loops"] for trace in run(path).iter_other_traces()] == [1]
    for selected in run(path, check_prefix="SLOW"), run(path, pipeline=2):
        assert selected.log().split()[2::5] == [
            *("SROAPass", "DominatorTreeAnalysis", "GVNPass", "LoopAnalysis", "LoopSimplifyPass")
        ]
    assert "GVNPass" in command("run", path, "--check-prefix", "ALL,SLOW")[1]
    assert "did you mean 'SLOW'" in command("run", path, "--check-prefix", "SLOWW")[2]
    assert "no RUN line has all" in command("run", path, "--check-prefix", "FAST,SLOW")[2]
    assert command("run", "scenarios/tour", "--check-prefix", "A")[0] == 2
    assert command("run", data / "faults" / "on-the-fly-copy.log", "--check-prefix", "A")[0] == 2


def test_filecheck_directives_and_continued_run_lines():
    text = textwrap.dedent("""\
        // RUN: clang %s | FileCheck %s --check-prefix=IR
        // RUN: opt %s 2>&1 \\
        // RUN:   | FileCheck %s -check-prefix CHECK-O --check-prefix=Fast
        // IR: define void @f
        // CHECK-O: Running pass: A
        // CHECK-O2-SAME: on g
        // CHECK-O-SAME: on f
        // CHECK-O-NOT: Running pass: B on f
        // Fast-COUNT-2: Running pass: C on f
        void f() {}
        """)
    assert read(text).log() == "".join(f"Running pass: {name} on f\n" for name in "ACC")
    assert read(PASTE_FORMATS["colours"](text)).log() == read(text).log()
    without_run_lines = text.partition("// IR:")[2]
    assert read(without_run_lines, check_prefix="CHECK-O").log() == "Running pass: A on f\n"
    assert read(text + "Running pass: D on f\n").log().endswith("D on f\n")


def test_call_graph_nodes_of_a_build_with_assertions_name_the_scc(data):
    trace = run(data / "logs" / "assertions" / "cgscc.log")
    engine = run(data / "logs" / "assertions" / "cgscc.toml")

    def list_runs(events):
        return [(e.subject.name, e.unit) for e in events if e.kind == "run"]

    assert list_runs(trace) == list_runs(engine)
    assert any(unit.kind == "cgscc" for _, unit in list_runs(trace))
    assert not any("not understood" in note for note in trace.notes)
