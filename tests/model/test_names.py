import copy
import pickle
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import pmkit
from pmkit.model.names import get_opt_names, shorten_name

DOMINATOR_TREE_NAMES = [
    *("domtree", "Dominator Tree Construction", "DominatorTreeAnalysis"),
    *("llvm::DominatorTreeAnalysis", "DominatorTreeWrapperPass"),
]


@pytest.mark.parametrize("source", ["scenarios/tour", "llvm22/x86_64/O2", "llvm22/opt/default-O2"])
def test_every_name_denotes_the_same_analysis(source):
    trace = pmkit.run(source)
    for name in DOMINATOR_TREE_NAMES:
        assert trace.pipeline[name].key == "domtree"
        assert trace.builds[name] == dict(trace.builds)["domtree"]


@pytest.mark.parametrize(
    ("source", "name", "expected"),
    [
        ("llvm22/opt/default-O2", "instcombine", "InstCombinePass"),
        ("llvm22/opt/default-O2", "target-lib-info", "TargetLibraryAnalysis"),
        ("llvm22/opt/default-O2", "TargetLibraryInfoWrapperPass", "TargetLibraryAnalysis"),
        ("llvm22/opt/default-O2", "globals-aa", "GlobalsAA"),
        ("llvm22/x86_64/O2", "machine-dom-tree", "MachineDominator Tree Construction"),
        ("llvm22/x86_64/O2", "LiveIntervalsAnalysis", "Live Interval Analysis"),
        ("llvm22/x86_64/O2", "TargetIRAnalysis", "Target Transform Information"),
    ],
)
def test_names_of_either_manager_resolve(source, name, expected):
    assert pmkit.load(source)[name].name == expected


def test_opt_name_resolves_in_a_log(command, data):
    status, stdout, _ = command("why", data / "answers/opt-name.log", "lazy-value-info")
    assert status == 0 and "'LazyValueAnalysis' is built once" in stdout
    assert "'require<lazy-value-info>'" in stdout and "RequireAnalysisPass" not in stdout


def test_wrapper_passes_get_their_opt_names():
    assert shorten_name("InvalidateAnalysisPass<llvm::AAManager>") == "invalidate<aa>"
    assert shorten_name("RequireAnalysisPass<Mine, llvm::Function>") == "require<Mine>"


def test_opt_names_of_function_analyses_match_llvm(llvm):
    opt = Path(llvm(22).query_config("--bindir"), "opt")
    listing = subprocess.check_output([opt, "-print-passes"], text=True)
    names = re.search(r"Function analyses:\n((?:  .*\n)+)", listing)[1].split()
    names = [name for name in names if name in get_opt_names().values()]
    passes = ",".join(f"invalidate<{name}>" for name in names)
    arguments = [opt, f"-passes=function({passes})", "-debug-pass-manager", "-disable-output"]
    program = "define void @f() {\n  ret void\n}"
    log = subprocess.run(arguments, input=program, text=True, capture_output=True).stderr
    classes = re.findall(r"InvalidateAnalysisPass<(?:llvm::)?([\w:]+)>", log)
    assert len(names) > 30 and [get_opt_names()[name] for name in classes] == names


def test_build_counts_raise_for_a_typo():
    builds = pmkit.run("scenarios/tour").builds
    assert builds["postdomtree"] == 0
    with pytest.raises(pmkit.InputError, match="did you mean 'domtree'"):
        builds["domtre"]


def test_build_counts_of_different_pipelines_combine_like_counters():
    left, right = (pmkit.run(f"scenarios/{n}").builds for n in ("tour", "preserved-is-not-kept"))
    plain_left, plain_right = Counter(dict(left)), Counter(dict(right))
    assert left != right and left - right == plain_left - plain_right == plain_left - right
    assert left + right == plain_left + plain_right and repr(left) == repr(plain_left)
    assert pickle.loads(pickle.dumps(left)) == copy.copy(left) == dict(left)
