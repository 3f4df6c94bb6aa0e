"""The engines match LLVM: an installed one on random pipelines, and recorded output otherwise."""

import re
import subprocess

import pytest

import pmkit
from pmkit import Cause, InputError, Kind
from pmkit.api import check, confirm
from pmkit.engines.legacy.scheduler import Scheduler
from pmkit.llvm.confirm import find_difference, find_final_fault, format_transcript, normalize_log
from pmkit.llvm.harness import Outcome
from pmkit.llvm.skeleton import format_skeleton
from pmkit.model.passes import BUILTIN
from tests.random_pipelines import (
    make_random_assertions_pipeline,
    make_random_new_pipeline,
    make_random_pipeline,
    shrink_pipeline,
)
from tests.record import RECORDED, load_recording

CASES = RECORDED[0].parent.parent / "cases"


def get_case_name(path):
    return path.name.partition(".")[0]


@pytest.mark.parametrize("path", sorted(CASES.glob("*.legacy.txt")), ids=get_case_name)
def test_legacy_case(path):
    trace = pmkit.run(CASES / f"{get_case_name(path)}.toml")
    log, failure_marker, _ = path.read_text().partition("## LLVM 22 ")
    if failure_marker:
        assert not trace.scheduled and trace.log() == ""
        return
    # These recordings omit null results and LLVM's built-in analyses.
    builtin_keys = "|".join(BUILTIN)
    unrecorded_lines = (
        rf"(?m)^## (({builtin_keys}) gets .*|.* gets ({builtin_keys}): .*|.*: null)\n"
    )
    actual_log = re.sub(unrecorded_lines, "", format_transcript(trace, "Executions"))
    assert normalize_log(actual_log) == normalize_log(log)


@pytest.mark.parametrize("path", sorted(CASES.glob("*.new.txt")), ids=get_case_name)
def test_new_case(path, command):
    _, out, _ = command("run", CASES / f"{get_case_name(path)}.toml", "--manager", "new")
    assert out == path.read_text()


def test_x86_structure():
    structure = pmkit.run(CASES / "x86_64-O2.json").log("Structure")
    assert structure == (CASES / "x86_64-O2.structure.txt").read_text()


@pytest.mark.parametrize("path", RECORDED, ids=get_case_name)
def test_recorded(path):
    assert find_difference(pmkit.run(path), load_recording(path)) is None


def test_recordings_cover_every_fatal_fault():
    stop_causes = {trace[-1].cause for trace in map(pmkit.run, RECORDED) if trace.stopped}
    assert stop_causes >= {
        *(Cause.REQUIREMENT_LOST, Cause.WRONG_LEVEL, Cause.UNREGISTERED, Cause.NO_DEFAULT),
        *(Cause.NEVER_ENDS, Cause.CYCLE, Cause.HOLD_LOST, Cause.TRANSITIVE_CYCLE),
        *(Cause.NOT_ON_THE_FLY, Cause.WALKS_FREED, Cause.OUTER_NOT_CACHED, Cause.NO_PROXY),
        *(Cause.NULL_RESULT, Cause.REQUEST_CYCLE, Cause.MSSA_LOST, Cause.NO_MACHINE_FUNCTION),
    }


@pytest.mark.parametrize(
    ("release", "make_pipeline", "count"),
    [
        (22, make_random_pipeline, 300),
        (14, lambda seed: make_random_pipeline(seed, 14), 150),
        (22, make_random_new_pipeline, 300),
    ],
    ids=["legacy-22", "legacy-14", "new-22"],
)
def test_random_pipelines(llvm, release, make_pipeline, count):
    def has_disagreement(pipeline):
        return not confirm(pipeline, llvm(release)).agrees

    for pipeline in filter(has_disagreement, map(make_pipeline, range(count))):
        reduced = shrink_pipeline(pipeline, has_disagreement)
        pytest.fail(f"{confirm(reduced, llvm(release))}\n{reduced.to_toml()}")


UNSCHEDULED = [
    "Unable to schedule pass",
    "Unable to handle Pass that requires lower level Analysis pass",
    "Unable to handle Call Graph Pass",
]
ASSERTIONS = {
    Cause.REQUIREMENT_LOST: UNSCHEDULED[:2],
    Cause.WRONG_LEVEL: UNSCHEDULED,
    Cause.UNREGISTERED: ["Expected required passes to be initialized"],
    Cause.HOLD_LOST: ["Expected analysis pass to exist."],
    Cause.NULL_RESULT: [
        "getAnalysis*() called on an analysis that was not 'required' by pass!",
        "Unable to find requested analysis info",
    ],
    Cause.CHANGE_LOST: ["A pass trigged a code update but the update status is lost"],
    Cause.NOT_REGISTERED: ["This analysis pass was not registered prior to being queried"],
    Cause.READS_INVALIDATABLE: ["Cached result cannot be invalidated"],
    Cause.MSSA_NOT_PROVIDED: ["Cached result cannot be invalidated"],
    Cause.READS_DEPENDENT: ["Cached result cannot be invalidated"],
}


def confirm_with_assertions(pipeline, toolchain):
    """Check that LLVM fails exactly the assertion that pmkit predicts, and return its cause."""
    confirmation = confirm(pipeline, toolchain)
    assert confirmation.agrees, f"{confirmation}\n{pipeline.to_toml()}"
    fault = find_final_fault(pipeline.with_rules(verify=True).run(), has_assertions=True)
    cause, failure = fault and fault.cause, confirmation.outcome.failure or ""
    if cause in ASSERTIONS or "assert" in failure:
        assert failure in [f"fails an assertion ({text})" for text in ASSERTIONS[cause]]
    return cause


# These are in this file so that they reuse its harnesses' object files: a worker runs whole files.
@pytest.mark.parametrize(
    ("manager", "expected_causes"),
    [
        ("legacy", {Cause.REQUIREMENT_LOST, Cause.HOLD_LOST, Cause.CHANGE_LOST, None}),
        ("new", {Cause.READS_INVALIDATABLE, Cause.READS_DEPENDENT, None}),
    ],
)
def test_random_pipelines_with_assertions(llvm_with_assertions, manager, expected_causes):
    seeds = [*range(150), 4_000_621]  # The last verifies an immutable pass.
    pipelines = (make_random_assertions_pipeline(seed, manager) for seed in seeds)
    assert {confirm_with_assertions(p, llvm_with_assertions) for p in pipelines} >= expected_causes


def test_recorded_pipelines_with_assertions(llvm_with_assertions):
    for pipeline in map(pmkit.load, RECORDED):
        if pipeline.rules.llvm == 22:
            confirm_with_assertions(pipeline, llvm_with_assertions)


@pytest.mark.parametrize(
    ("name", "expected_cause"),
    [
        ("stateless-holds", Cause.READS_DEPENDENT),
        ("on-the-fly-changes", Cause.CHANGE_LOST),
        ("needs-loop-mssa", Cause.OUTER_NOT_CACHED),
        ("immutable-in-fix", Cause.REQUIREMENT_LOST),
        ("loop-adaptor-preserves", None),
        ("declared-use-null-cause", None),
        ("legacy-hides-reversed", None),
        ("cross-scc-invalidation", None),
        ("unreported-change", None),
    ],
)
def test_fault_and_its_fixes_with_assertions(llvm_with_assertions, data, name, expected_cause):
    pipeline = pmkit.load(data / "faults" / f"{name}.toml")
    assert confirm_with_assertions(pipeline, llvm_with_assertions) is expected_cause
    for fix in (fix for finding in check(pipeline) for fix in finding.fixes):
        assert confirm_with_assertions(fix.pipeline, llvm_with_assertions) is None


@pytest.mark.parametrize(
    ("passes", "rules"),
    [
        ("function(loop(require<iv-users>),require<postdomtree>)", {}),
        ("require<callgraph>,cgscc(require<no-op-cgscc>)", {"bisect_limit": 0}),
    ],
)
def test_require_is_skipped_as_in_opt(llvm, data, tmp_path, passes, rules):
    pipeline = pmkit.load(data / "faults/require-loop-optnone.toml").with_rules(**rules)
    pipeline = pipeline.declare("iv-users", kind="loop", analysis=True, name="IVUsersAnalysis")
    pipeline = pipeline.declare("no-op-cgscc", kind="cgscc", analysis=True)
    pipeline = pipeline.replace(pipeline=passes)
    (module := tmp_path / "module.ll").write_text(format_skeleton(pipeline.functions.values(), 22))
    opt = f"{llvm(22).query_config('--bindir')}/opt"
    options = ["-debug-pass-manager", "-disable-output", "-disable-verify", f"-passes={passes}"]
    options += ["-opt-bisect-limit=0"] * bool(rules)
    log = subprocess.run([opt, module, *options], capture_output=True, text=True).stderr
    pattern = r"(?m)^(Running|Skipping) pass: Require"
    assert re.findall(pattern, pipeline.run().log()) == re.findall(pattern, log)
    assert "Skipping pass: Require" in log and confirm(pipeline, llvm(22)).agrees


def test_loop_simplify_changes_a_loop_without_a_preheader(llvm, data):
    program = data / "faults/non-canonical-loop.ll"
    pipeline = pmkit.load(program.with_suffix(".toml")).with_program(program)
    assert pipeline.run().builds["postdomtree"] == 2
    assert confirm(pipeline, llvm(22), program).agrees
    assert pmkit.loads(pipeline.to_toml()) == pipeline


def test_comparison_detects_a_changed_rule(monkeypatch):
    monkeypatch.setattr(Scheduler, "get_transitive_requirements", lambda self, node: [])
    assert any(find_difference(pmkit.run(path), load_recording(path)) for path in RECORDED)


def test_comparison_detects_a_different_exit_status():
    trace = pmkit.run("scenarios/tour")
    assert trace[-1].kind is Kind.FINISH
    assert "the ending" in find_difference(
        trace, Outcome(format_transcript(trace), "dies on signal 11")
    )


def test_confirm_command(llvm, command):
    config = llvm(22).llvm_config
    status, out, _ = command("confirm", "llvm22/x86_64/O2", "--llvm-config", config)
    assert status == 0 and "agrees on all" in out
    status, out, _ = command("confirm", "scenarios/tour", "--manager", "new")
    assert status == 0 and "agrees on all" in out
    status, out, _ = command("confirm", "scenarios/transitive-not-preserved")
    assert status == 1 and "agrees: it dies on signal 11" in out


def test_confirm_reports_the_first_difference(llvm, command, monkeypatch):
    llvm(22)
    monkeypatch.setattr(Scheduler, "get_transitive_requirements", lambda self, node: [])
    status, out, _ = command("confirm", "llvm22/x86_64/O2")
    assert status == 1 and re.search(r"differ: line \d+\n  pmkit: .*\n  LLVM: ", out)


def test_confirm_escapes_names(llvm):
    name = 'it\'s "odd", \\ {0} 支配'
    pipeline = pmkit.Pipeline(
        ["a b"], {"a b": {"name": name, "kind": "loop"}}, {name: {"loops": [name]}, "g": {}}
    )
    assert confirm(pipeline, llvm(22)).agrees


def test_confirm_requires_the_original_ir_file(llvm, data):
    pipeline = (
        pmkit.Pipeline().add("r", kind="region").with_program(ir := data / "programs/loops.ll")
    )
    assert confirm(pipeline, llvm(22), ir).agrees
    with pytest.raises(InputError, match="add --program"):
        confirm(pipeline, llvm(22))


def test_confirm_rejects_unsupported_pipelines(llvm, command):
    with pytest.raises(InputError, match=r"rules\.verify: no release build"):
        confirm(pmkit.load("scenarios/verify-skipped"), llvm(22))
    with pytest.raises(InputError, match="cannot run Python bodies"):
        confirm(pmkit.load("scenarios/false-preserve"), llvm(22))
    status, _, err = command("confirm", "scenarios/tour", "--llvm-config", "no-such-config")
    assert status == 2 and "cannot find no-such-config" in err
