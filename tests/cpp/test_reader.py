"""C++ as a source: the declarations that the reader extracts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit import InputError, bundled
from pmkit.model.names import get_llvm_classes
from pmkit.readers.cpp.catalog import get_llvm_passes
from pmkit.sources import read_bytes
from tests.cpp.snippets import LOOPS, TREE, make_run, make_usage


def read_fields(text, key="P"):
    fields = pmkit.loads(text)[key].non_default_fields
    return {f: " ".join(v) if isinstance(v, tuple) else v for f, v in fields.items()}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            f"AU.addRequired<{LOOPS}>()\n.addRequiredTransitive<llvm::{TREE}>().setPreservesCFG();",
            {"requires": "loops domtree", "transitive": "domtree", "preserves_cfg": True},
        ),
        (
            f"AU.addRequiredID(LoopSimplifyID); AU.addPreservedID(&{TREE}::ID);",
            {"requires": "loop-simplify", "preserves": "domtree"},
        ),
        ('AU.addPreserved("domtree");', {"preserves": "domtree"}),
        (f"AU.template addUsedIfAvailable<{TREE}>();", {"uses": "domtree"}),
        ("AU.addRequired<MachineDominatorTree>();", {"requires": "machinedomtree"}),
        (f"/* AU.addRequired<{TREE}>(); */ // AU.setPreservesAll();", {}),
        (
            f"#if 0\nAU.setPreservesAll();\n#else\nAU.addRequired<{TREE}>();\n#endif",
            {"requires": "domtree"},
        ),
        ("return; AU.setPreservesAll();", {}),
        ("ModulePass::getAnalysisUsage(AU);", {"kind": "module"}),
        (
            "CallGraphSCCPass::getAnalysisUsage(AU);",
            {"kind": "cgscc", "requires": "basiccg", "preserves": "basiccg"},
        ),
    ],
)
def test_usage_calls(body, expected):
    assert read_fields(make_usage(body)) == expected


@pytest.mark.parametrize(
    ("key", "body"),
    [
        ("loop-deletion", "AU.addPreserved<MemorySSAWrapperPass>(); getLoopAnalysisUsage(AU);"),
        ("finalize-isel", "MachineFunctionPass::getAnalysisUsage(AU);"),
    ],
)
def test_inherited_usage_matches_the_capture(key, body):
    recorded = (bundled.palette(14) | bundled.palette(22))[key]
    decl = pmkit.loads(make_usage(body))["P"]
    assert (decl.kind, decl.machine) == (recorded.kind, recorded.machine)
    assert decl.required == recorded.required
    assert set(recorded.preserves) == set(decl.preserves) - (
        {"globals-aa", "scev-aa"} - set(recorded.preserves)
    )


def test_helpers_base_classes_and_aliases_in_the_file_are_followed():
    prefix = f"""
        using Tree = {TREE};
        static void addCommon(AnalysisUsage &U) {{ U.addRequired<Tree>(); }}
        struct MY_EXPORT Base : LoopPass {{
          void getAnalysisUsage(AnalysisUsage &AU) const override {{ addCommon(AU); }}
        }};
        struct P final : public Base {{ void getAnalysisUsage(AnalysisUsage &) const; }};
    """
    text = make_usage(f"Base::getAnalysisUsage(AU); AU.addRequired<{LOOPS}>();", prefix)
    assert read_fields(text) == {"kind": "loop", "requires": "domtree loops"}
    assert [entry.key for entry in pmkit.loads(text).entries] == ["P"]


def test_a_file_has_a_pipeline_for_each_manager(data):
    path = data / "cpp" / "both-managers.cpp"
    legacy, new = pmkit.load(path), pmkit.load(path, pipeline=2)
    assert [entry.key for entry in legacy.entries] == ["peel"]
    assert (legacy["PeelLegacy"].name, legacy["peel"].requires) == ("Peel loops", ("trip-counts",))
    assert (legacy["TripCounts"].analysis, legacy["TripCounts"].transitive) == (True, ("loops",))
    assert new["PeelPass"].non_default_fields == {
        "requires": ("loops",),
        "preserves": ("loops", "scalar-evolution"),
        "uses": ("scalar-evolution",),
    }
    assert "Running analysis: LoopAnalysis on f" in new.run().log()
    with pytest.raises(InputError, match="no pipeline 3, only 1: legacy; 2: new"):
        pmkit.load(path, pipeline=3)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return PreservedAnalyses::none();", {}),
        ("return {};", {}),
        ("return PreservedAnalyses::all();", {"preserves_all": True}),
        (
            "return X ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::all();",
            {"preserves_cfg": True},
        ),
        ("return PreservedAnalyses().preserve<LoopAnalysis>();", {"preserves": "loops"}),
        (
            "auto PA = PreservedAnalyses::all(); PA.abandon<LoopAnalysis>(); return PA;",
            {"abandons": "loops", "preserves_all": True},
        ),
        (
            "PreservedAnalyses A, B; A.preserve<LoopAnalysis>(); B.preserve(AAManager::ID());"
            "return B;",
            {"preserves": "aa"},
        ),
        (
            "PreservedAnalyses PA; PA.preserveSet<AllAnalysesOn<Function>>(); return PA;",
            {"preserves_all_on": "function"},
        ),
        ("return runImpl(F, AM);", {"requires": "block-freq", "preserves_cfg": True}),
    ],
)
def test_returned_preserved_analyses(body, expected):
    prefix = """static PreservedAnalyses runImpl(Function &F, FunctionAnalysisManager &FAM) {
        FAM.getResult<BlockFrequencyAnalysis>(F);
        return PreservedAnalyses::allInSet<CFGAnalyses>();
    }\n"""
    assert read_fields(make_run(body, prefix=prefix)) == expected


def test_an_analysis_gets_its_flags_from_invalidate():
    text = """
        Ranks RankAnalysis::run(Function &F, FunctionAnalysisManager &AM) {
          return Ranks(AM.getResult<LoopAnalysis>(F));
        }
        bool Ranks::invalidate(Function &F, const PreservedAnalyses &PA, Invalidator &Inv) {
          auto PAC = PA.getChecker<RankAnalysis>();
          return !(PAC.preserved() || PAC.preservedSet<CFGAnalyses>()) ||
                 Inv.invalidate<LoopAnalysis>(F, PA);
        }"""
    expected = {"analysis": True, "cfg_only": True, "requires": "loops", "transitive": "loops"}
    assert read_fields(text, "RankAnalysis") == expected


@pytest.mark.parametrize(
    "text",
    [
        f"AU.addRequired<{LOOPS}>();",
        f"```cpp\nvoid getAnalysisUsage(AnalysisUsage &AU) const override {{\n ...\n"
        f" AU.addRequired<{LOOPS}>();\n}}\n```",
        f"> void getAnalysisUsage(AnalysisUsage &AU) const {{\n> AU.addRequired<{LOOPS}>();\n> }}",
        f"void getAnalysisUsage(AnalysisUsage &AU) const {{\n  AU.addRequired<{LOOPS}>();\n",
        "auto &LI = AM.getResult<LoopAnalysis>(F);\nreturn PreservedAnalyses::none();",
    ],
)
def test_fragments(text):
    assert pmkit.loads(text).added[0].requires == ("loops",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings_and_line_endings_keep_line_numbers(data, encoding, newline):
    text = "// é\n" + (data / "cpp" / "bare-usage.cpp").read_text()
    pipeline = read_bytes(text.replace("\n", newline).encode(encoding), "pasted")
    assert pmkit.check(pipeline)[0].location == "pasted:4"


def test_a_log_that_quotes_cpp_is_a_log(data):
    log = (data / "logs" / "structure.clean.txt").read_text()
    assert pmkit.read(log + make_usage("AU.setPreservesAll();")).from_log


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#include <stdio.h>\nint main() {}", "defines no getAnalysisUsage"),
        (make_usage("if (a) " * 2000 + ";"), "nested too deeply"),
        (
            make_usage("".join(f"if (c{n}) AU.addRequired<A{n}>();" for n in range(9))),
            "too many combinations of conditions: pmkit's limit is 256",
        ),
    ],
    ids=["no pass", "nesting", "paths"],
)
def test_invalid_input(text, message):
    with pytest.raises(InputError, match=f"^<text>: .*{message}"):
        pmkit.loads(text)


@pytest.mark.parametrize("is_legacy", [True, False])
def test_every_known_class_can_be_required(is_legacy):
    for name, row in get_llvm_classes(is_legacy).items():
        run = make_run(f"PreservedAnalyses PA; PA.preserve<{name}>(); return PA;")
        pipeline = pmkit.loads(make_usage(f"AU.addRequired<{name}>();") if is_legacy else run)
        assert pipeline[row["key"]].required == get_llvm_passes(is_legacy)[row["key"]].required


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 2200), st.integers(0, 2200), st.integers(0, 60)), max_size=4)
)
def test_damaged_input_is_read_or_rejected(data, splices):
    text = (data / "cpp" / "both-managers.cpp").read_text()
    for start, source, length in splices:
        text = text[:start] + text[source : source + length] + text[start + length // 2 :]
    try:
        report = pmkit.check(pmkit.loads(text, "a.cpp"), fixes=False)
    except InputError as error:
        assert error.location.startswith("a.cpp")
    else:
        assert all(1 <= int(f.location[6:]) <= text.count("\n") + 1 for f in report)
