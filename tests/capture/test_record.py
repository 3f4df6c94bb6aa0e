"""`pmkit record`, compared with what opt and llc report themselves."""

import gzip
import os
import re
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache

import networkx as nx
import pytest

import pmkit
from pmkit import bundled
from pmkit.bundled.regenerate import regenerate_recordings
from pmkit.llvm.record import record_compilation
from pmkit.readers.document import Document
from pmkit.readers.recording import format as fmt

X86 = "x86_64-unknown-linux-gnu"
AMDGPU = "amdgcn-amd-amdhsa"
FALSE_CLAIM = fmt.DIFFERENT | fmt.PRESERVED
THREE_FUNCTIONS = "".join(
    f"define void @{name}() {{\nentry:\n  ret void\n}}\n" for name in ("first", "second", "last")
)
CMOV = """
define i32 @f(i32 %a, i32 %b, i32 %x, ptr %p) {
  %c = icmp ugt i32 %a, %b
  %l = load i32, ptr %p
  %s = select i1 %c, i32 %x, i32 %l
  ret i32 %s
}
"""
LOOP = """
define void @f(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %element = getelementptr i32, ptr %p, i32 %i
  store i32 %i, ptr %element
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
"""


@pytest.fixture(scope="module")
def toolchain(llvm):
    return llvm(22)


@pytest.fixture(scope="module")
def record(toolchain):
    def record_file(path, passes=None, **options):
        options |= {"passes": passes, "codegen": passes is None}
        return record_compilation(path, llvm_config=toolchain.llvm_config, **options)

    return record_file


@pytest.fixture(scope="module")
def run_tool(toolchain):
    def run(name, *arguments):
        command = [toolchain.find_tool(name), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    return run


@pytest.fixture(scope="module")
def program(data, run_tool, tmp_path_factory):
    """Unoptimized IR with loops, calls, recursion and irreducible control flow."""
    directory = tmp_path_factory.mktemp("program")
    parts = []
    for name in ("calls", "jumps", "loops"):
        parts.append(directory / f"{name}.bc")
        options = "-O2", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-emit-llvm"
        source = data / "programs" / f"{name}.c"
        run_tool("clang", f"--target={X86}", *options, "-c", source, "-o", parts[-1])
    run_tool("llvm-link", *parts, "-o", directory / "program.bc")
    return directory / "program.bc"


@pytest.fixture(scope="module")
def recording_of(record, program):
    return cache(lambda passes=None, **options: record(program, passes, **options))


@pytest.fixture
def write_ir(tmp_path):
    def write(text=THREE_FUNCTIONS):
        (path := tmp_path / "input.ll").write_text(text)
        return path

    return write


def read_recording(path):
    with path.open("rb") as stream:
        return fmt.decode_recording(Document(stream, path.name))


def select_records(recording, opcode, key=None):
    """Return (flags, subject, unit, detail) for each record with `opcode` and the subject `key`."""
    return [
        (flags, recording.passes[subject], recording.units[unit], detail)
        for op, flags, subject, unit, detail, _ in recording.iter_records()
        if op == opcode and key in (None, recording.passes[subject].key)
    ]


def find_faults(recording):
    false_claims = [
        (recording.passes[detail].key, analysis.key, unit.name)
        for flags, analysis, unit, detail in select_records(recording, fmt.VERIFY)
        if flags == FALSE_CLAIM
    ]
    return false_claims + [
        (subject.key, "unreported", unit.name)
        for flags, subject, unit, _ in select_records(recording, fmt.CHANGE)
        if flags & fmt.INSTRUCTIONS_CHANGED and not flags & fmt.REPORTED
    ]


def count_hits(recording):
    counts = Counter()
    for _, subject, _, hit_set in select_records(recording, fmt.HITS):
        for analysis, count in recording.hit_sets[hit_set]:
            counts[subject.key, recording.passes[analysis].key] += count
    return counts


def assert_matches_new_log(recording, log):
    verbs = {
        fmt.BEGIN: "Running pass",
        fmt.SKIP: "Skipping pass",
        fmt.COMPUTE: "Running analysis",
        fmt.INVALIDATE: "Invalidating analysis",
    }
    actual = [
        (verbs[opcode], recording.passes[subject].name)
        for opcode, _, subject, *_ in recording.iter_records()
        if opcode in verbs and recording.passes[subject].role != "manager"
    ]
    expected = re.findall(rf"(?m)^ *({'|'.join(verbs.values())}): (.*?) on ", log)
    assert len(expected) > 100 and actual == expected


@pytest.mark.parametrize("passes", ["default<O2>", "default<O3>", "lto<O2>"])
def test_the_events_equal_the_log_of_opt(recording_of, run_tool, program, passes):
    log = run_tool("opt", f"-passes={passes}", "-debug-pass-manager", "-disable-output", program)
    assert_matches_new_log(recording_of(passes), log.stderr)
    assert find_faults(recording_of(passes)) == []


@pytest.mark.parametrize(("triple", "text"), [(X86, THREE_FUNCTIONS), (AMDGPU, LOOP)])
def test_the_events_equal_the_log_of_a_new_manager_back_end(
    record, run_tool, write_ir, triple, text
):
    options = f"-mtriple={triple}", "-enable-new-pm", "-debug-pass-manager", "-o", os.devnull
    log = run_tool("llc", *options, path := write_ir(text))
    recording = record(path, manager="new", triple=triple)
    assert_matches_new_log(recording, log.stderr)
    verified = {analysis.key for _, analysis, *_ in select_records(recording, fmt.VERIFY)}
    assert "machine-dom-tree" in verified
    assert any("machine-function" in row.levels for row in recording.preserved_sets)


@pytest.mark.parametrize(
    ("triple", "level"), [(X86, 2), (X86, 0), ("aarch64-linux-gnu", 3), (AMDGPU, 2)]
)
def test_the_runs_equal_the_log_of_llc(record, run_tool, program, write_ir, triple, level):
    path = program if triple == X86 else write_ir(LOOP)
    options = f"-mtriple={triple}", f"-O{level}", "-debug-pass=Executions", "-o", os.devnull
    log = run_tool("llc", *options, path).stderr
    recording = record(path, triple=triple, level=level)
    events = [
        ("Made Modification" if opcode == fmt.END else "Executing Pass", recording.passes[subject])
        for opcode, flags, subject, *_ in recording.iter_records()
        if opcode in (fmt.BEGIN, fmt.COMPUTE) or (opcode == fmt.END and flags & fmt.REPORTED)
    ]
    roles = {row.name: row.role for row in recording.passes}

    def is_compared(verb, name):
        """LLVM logs a manager under a call graph manager twice."""
        return roles[name] == "pass" or (roles[name], verb) == ("analysis", "Executing Pass")

    logged = re.findall(r"(Executing Pass|Made Modification) '(.*)' on ", log)
    expected = [event for event in logged if is_compared(*event)]
    actual = [(verb, row.name) for verb, row in events if is_compared(verb, row.name)]
    assert len(expected) > 100 and actual == expected


@pytest.mark.parametrize(
    ("tool", "options"),
    [
        ("opt", ["-passes=default<O3>"]),
        ("llc", []),
        ("llc", ["-enable-new-pm", f"-mtriple={AMDGPU}"]),
    ],
)
def test_the_output_is_unchanged(record, run_tool, program, write_ir, tmp_path, tool, options):
    manager = "new" if options else "legacy"
    path = write_ir(LOOP) if "-enable-new-pm" in options else program
    run_tool(tool, *options, path, "-o", tmp_path / "expected")
    passes = "default<O3>" if tool == "opt" else None
    record(path, passes, manager=manager, options=[*options, "-o", str(tmp_path / "actual")])
    assert (tmp_path / "actual").read_bytes() == (tmp_path / "expected").read_bytes()


def test_the_changing_runs_are_those_of_print_changed(record, run_tool, program):
    passes = (
        "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,gvn,dse,adce,sroa)"
    )
    log = run_tool("opt", f"-passes={passes}", "-print-changed=quiet", "-disable-output", program)
    expected = re.findall(r"\*\*\* IR Dump After (\w+) on (\S+) \*\*\*", log.stderr)
    changes = select_records(record(program, passes), fmt.CHANGE)
    actual = [(subject.name, unit.name) for _, subject, unit, _ in changes if unit.kind != "module"]
    assert len(expected) > 20 and actual == expected


def test_a_broken_dominator_tree_agrees_with_networkx(recording_of):
    recording = recording_of("default<O2>")
    trees, pending, outcomes = {}, defaultdict(int), Counter()
    for opcode, flags, _, unit, detail, _ in recording.iter_records():
        if opcode == fmt.CHANGE:
            pending[unit] = flags
        elif opcode == fmt.SNAPSHOT and (snapshot := recording.snapshots[detail]).blocks:
            graph = nx.DiGraph(dict(enumerate(snapshot.successors)))
            parents = nx.immediate_dominators(graph, 0).items()
            tree = {snapshot.blocks[block]: snapshot.blocks[parent] for block, parent in parents}
            if unit in trees:
                outcomes[tree != trees[unit], bool(pending[unit] & fmt.BROKE_DOMTREE)] += 1
            trees[unit] = tree
    assert outcomes[True, True] > 20 and outcomes[False, False] > 20
    assert outcomes[True, False] == outcomes[False, True] == 0


def test_hashing_only_the_loop_gives_the_same_changes(record, tmp_path):
    loop = "for (int i = 0; i < n; i++) if (a[i] > {0}) g(a[i] + n * {0});"
    body = "\n".join(map(loop.format, range(40)))
    # The other functions make the module too large for its IR to be stored by default.
    others = "".join(f"void f{index}(void) {{}}\n" for index in range(101))
    (path := tmp_path / "many.c").write_text(
        f"void g(int);\n{others}void f(int *a, int n) {{{body}}}"
    )
    passes = "function(sroa,loop-mssa(licm,loop-rotate,licm,indvars,loop-instsimplify))"
    partial, full = record(path, passes), record(path, passes, functions=["f"])
    assert not partial.snapshots and full.snapshots
    assert len(select_records(partial, fmt.VERIFY)) < len(select_records(full, fmt.VERIFY))
    assert select_records(partial, fmt.CHANGE) == select_records(full, fmt.CHANGE)


def test_positions_have_their_parameters(recording_of):
    parameters = defaultdict(list)
    for row in recording_of("default<O2>").passes:
        parameters[row.key].append(row.parameters)
    assert parameters["early-cse"] == ["", "memssa"]
    assert parameters["licm"] == ["no-allowspeculation", *["allowspeculation"] * 3]
    assert parameters["loop-unroll"] == ["O2"]


def test_a_plugin_pass_has_its_name_in_the_pipeline_text(record, plugin, write_ir):
    passes = "default<O1>,function(needless-none,sroa,needless-none<preserve>)"
    rows = record(write_ir(), passes, plugins=[plugin]).passes
    actual = [(row.key, row.parameters) for row in rows if "NeedlessNonePass" in row.name]
    assert actual == [("needless-none", ""), ("needless-none", "preserve")]


def test_results_are_probed_for_what_they_survive(recording_of):
    rows = {row.key: row for row in recording_of("default<O2>").passes}
    assert rows["domtree"].cfg_only and not rows["memoryssa"].cfg_only
    assert rows["target-ir"].stateless and not rows["domtree"].stateless
    assert rows["scalar-evolution"].dependencies == ["assumptions", "domtree", "loops"]


def test_cache_hits_are_counted(record, write_ir):
    recording = record(write_ir(), "function(require<domtree>,require<domtree>,require<loops>)")
    hits = count_hits(recording)
    assert hits["require<domtree>", "domtree"] == hits["loops", "domtree"] == 3
    assert len(select_records(recording, fmt.COMPUTE, "domtree")) == 3


def test_every_invalidation_follows_a_call_of_invalidate(recording_of):
    applied = set()
    for opcode, _, _, unit, _, _ in recording_of("default<O2>").iter_records():
        if opcode == fmt.APPLY:
            applied.add(unit)
        elif opcode == fmt.END:
            applied.clear()
        assert opcode != fmt.INVALIDATE or unit in applied


@pytest.mark.parametrize(
    ("name", "is_cfg_changed"), [("needless-none", False), ("updates-tree<forget>", True)]
)
def test_a_recomputation_is_compared_with_the_discarded_result(
    record, plugin, write_ir, name, is_cfg_changed
):
    trees = "require<domtree>,require<postdomtree>,require<memoryssa>"
    recording = record(write_ir(), f"function({trees},{name},{trees})", plugins=[plugin])

    def get_flags(opcode, key):
        return [flags for flags, *_ in select_records(recording, opcode, key)]

    assert get_flags(fmt.COMPUTED, "domtree") == [0, fmt.RECOMPUTED | fmt.EQUAL] * 3
    post_comparison = fmt.DIFFERENT if is_cfg_changed else fmt.EQUAL
    assert get_flags(fmt.COMPUTED, "postdomtree") == [0, fmt.RECOMPUTED | post_comparison] * 3
    assert get_flags(fmt.COMPUTED, "memoryssa") == [0, fmt.RECOMPUTED] * 3
    changes = get_flags(fmt.CHANGE, name.partition("<")[0])
    assert [bool(flags & fmt.CFG_CHANGED) for flags in changes] == [is_cfg_changed] * 3
    assert find_faults(recording) == []


@pytest.mark.parametrize(
    ("name", "fault"),
    [("false-claim", "domtree"), ("unreported-change", "unreported"), ("updates-tree", None)],
)
def test_every_fault_is_found_and_only_its_pass_is_blamed(record, plugin, write_ir, name, fault):
    passes = f"function(require<domtree>,{name},needless-none<preserve>)"
    faults = find_faults(record(write_ir(), passes, plugins=[plugin]))
    assert faults == [(name, fault, f) for f in ("first", "second", "last") if fault]


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("false-claim", "domtree"),
        ("unreported-change", "unreported"),
        ("machine-false-claim", "machinedomtree"),
    ],
)
def test_faults_of_a_legacy_pass_are_found(record, plugin, write_ir, monkeypatch, name, fault):
    monkeypatch.setenv("TEST_LEGACY_PASS", name)
    faults = find_faults(record(write_ir(), plugins=[plugin], triple=X86, level=0))
    assert faults == [(name, fault, function) for function in ("first", "second", "last")]


def test_a_machine_pass_that_adds_blocks_breaks_the_trees(record, write_ir):
    recording = record(write_ir(CMOV), triple=X86)
    [(flags, _, unit, _)] = select_records(recording, fmt.CHANGE, "x86-cmov-conversion")
    assert unit.kind == "machine-function"
    broken = fmt.BROKE_DOMTREE | fmt.BROKE_POSTDOMTREE
    assert flags & (broken | fmt.BROKE_LOOPS | fmt.CFG_CHANGED) == broken | fmt.CFG_CHANGED


def test_a_large_module_stores_only_chosen_and_faulty_functions(record, plugin, write_ir):
    path = write_ir("".join(f"define void @f{i}() {{\n  ret void\n}}\n" for i in range(200)))

    def get_stored_names(passes, **options):
        recording = record(path, passes, plugins=[plugin], **options)
        snapshots = select_records(recording, fmt.SNAPSHOT)
        return {unit.name for *_, unit, index in snapshots if recording.snapshots[index].text}

    assert get_stored_names("needless-none") == set()
    assert get_stored_names("needless-none", functions=["f7"]) == {"f7"}
    assert get_stored_names("unreported-change") == {f"f{index}" for index in range(10)}


def test_a_cpp_function_is_chosen_by_its_source_name(toolchain, tmp_path):
    (path := tmp_path / "a.cpp").write_text(
        "namespace n { int f(int x) { return x; } } void g() {}"
    )
    trace = pmkit.record(path, passes="sroa", functions="n::f", llvm_config=toolchain.llvm_config)
    assert [*trace.ir.before] == ["_ZN1n1fEi"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_are_accepted(record, write_ir, encoding):
    expected = record(path := write_ir(LOOP), "instcombine").snapshots
    path.write_text(LOOP, encoding, newline="\r\n")
    assert record(path, "instcombine").snapshots == expected


def test_a_crash_is_recorded(command, plugin, write_ir, tmp_path):
    output = tmp_path / "crash.pmrec"
    arguments = "--passes", "function(require<loops>,crash)", "--plugin", plugin, "-o", output
    status, _, errors = command("record", write_ir(), *arguments)
    assert status == 1 and "opt crashed in CrashPass on last" in errors
    recording = read_recording(output)
    assert len(select_records(recording, fmt.COMPUTED, "loops")) == 3
    assert "Stack dump" in recording.header.message
    assert not re.search(rb"/(usr|tmp|root|home)/", gzip.decompress(output.read_bytes()))
    assert command("check", output)[0] == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_recorded(plugin, write_ir, tmp_path, number):
    output = tmp_path / "interrupted.pmrec"
    arguments = write_ir(), "--passes", "function(hang)", "--plugin", plugin, "-o", output
    with subprocess.Popen(
        [sys.executable, "-m", "pmkit", "record", *arguments],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"sleeping\n"
        process.send_signal(number)
        assert process.wait() == 130
    recording = read_recording(output)
    subject, unit = recording.header.stack[-1]
    assert recording.header.outcome == "interrupted"
    assert (recording.passes[subject].key, recording.units[unit].name) == ("hang", "last")


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("define void @f() {\n  bogus\n}\n", ["--passes", "sroa"], "input.ll:2:3"),
        ("define void @f() {\n  %a = add i8 %a, 1\n  ret void\n}\n", ["--codegen"], "Only PHI"),
        ("\x7fELF\0", ["--codegen"], "this is not LLVM IR"),
        (CMOV, ["--passes", "sroaa"], "unknown pass name 'sroaa'"),
        (CMOV, ["--passes", " "], "--passes is empty"),
        (CMOV, ["--passes", "sroa", "--function", "ff"], "did you mean 'f'"),
        (CMOV, ["--passes", "sroa", "--manager", "legacy"], "needs --codegen"),
        (CMOV, ["--passes", "sroa", "--plugin", __file__], "not a shared library"),
        (CMOV, ["--passes", "sroa", "--llvm-config", "missing"], "cannot find missing"),
        (CMOV, ["--codegen", "--triple", "nonsense"], "nonsense"),
        (CMOV, ["--codegen", "--triple", "avr", "--manager", "new"], "no back end for the new"),
    ],
)
def test_bad_input_is_an_error(command, toolchain, write_ir, tmp_path, text, arguments, expected):
    status, _, errors = command("record", write_ir(text), *arguments, "-o", tmp_path / "output")
    assert status == 2 and expected in errors and "Stack dump" not in errors
    assert not (tmp_path / "output").exists()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            'struct { int v = 1; char *n, *w; void *f; } i; extern "C" auto NAME() { return i; }',
            "API",
        ),
        ('extern int removed; extern "C" int NAME() { return removed; }', "undefined symbol"),
        ('char needed[] = "\\0libLLVM-14.so.1";', "is for LLVM 14"),
    ],
)
def test_a_plugin_for_another_release_is_an_error(
    command, toolchain, write_ir, tmp_path, source, expected
):
    (path := tmp_path / "old.cpp").write_text(source.replace("NAME", "llvmGetPassPluginInfo"))
    library = tmp_path / "old.so"
    subprocess.run(
        [*toolchain.find_compiler(), "-shared", "-fPIC", path, "-o", library], check=True
    )
    arguments = "--passes", "sroa", "--plugin", library, "-o", tmp_path / "output"
    status, _, errors = command("record", write_ir(), *arguments)
    assert status == 2 and expected in errors and "rebuild it" in errors


def test_only_a_recording_is_overwritten(command, toolchain, write_ir, tmp_path):
    path, output = write_ir(), tmp_path / "output"
    output.write_text("notes")
    for target, expected in [(path, "the command's input"), (output, "is not a recording")]:
        status, _, errors = command("record", path, "--passes", "sroa", "-o", target)
        assert status == 2 and expected in errors
    assert (path.read_text(), output.read_text()) == (THREE_FUNCTIONS, "notes")
    assert command("record", path, "--passes", "sroa", "-o", output, "--force")[0] == 0
    assert command("record", path, "--passes", " -passes='sroa, gvn'", "-o", output)[0] == 0
    assert read_recording(output).header.passes == "sroa,gvn"


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda data: data[:-100], "truncated"),
        (lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:], "damaged"),
        (lambda data: gzip.compress(gzip.decompress(data)[:-20]), "truncated or damaged"),
        (lambda data: gzip.compress(b"pmkit recording 2\n"), "upgrade pmkit"),
    ],
)
def test_a_damaged_recording_is_an_error(command, tmp_path, damage, expected):
    path = tmp_path / "damaged.pmrec"
    path.write_bytes(damage(bundled.FILES["recordings/default-O2"].read_bytes()))
    status, _, errors = command("summary", path)
    assert status == 2 and expected in errors


def test_the_bundled_recordings_are_current(toolchain, tmp_path):
    def get_runs(recording):
        opcodes = fmt.BEGIN, fmt.COMPUTE, fmt.HITS, fmt.INVALIDATE, fmt.APPLY
        clears = sorted(map(repr, select_records(recording, fmt.CLEAR)))  # In order of address.
        return [clears, *(select_records(recording, opcode) for opcode in opcodes)]

    names = ["recordings/default-O2", "recordings/x86_64-O2"]
    regenerate_recordings(toolchain, tmp_path, names)
    for name in names:
        stored, current = map(read_recording, [bundled.FILES[name], tmp_path / f"{name}.pmrec"])
        assert get_runs(stored) == get_runs(current)
        assert stored.snapshots == current.snapshots
