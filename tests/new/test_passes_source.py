"""-passes text as a source."""

import re
import subprocess

import pytest

import pmkit
from pmkit.llvm.confirm import normalize_log
from pmkit.llvm.skeleton import format_skeleton
from pmkit.model.catalog import get_registry
from tests.passes_differential import TextGenerator


@pytest.fixture(scope="module")
def generator(llvm):
    return TextGenerator(llvm(22))


def test_bare_text_runs_as_in_opt(generator, command, data):
    path = data / "bare-passes.txt"
    options = ["-disable-output", "-disable-verify", "-debug-pass-manager"]
    expected = subprocess.run(
        [generator.opt, f"-passes={path.read_text().strip()}", *options],
        input=format_skeleton(pmkit.load(path).functions.values(), 22),
        capture_output=True,
        text=True,
    ).stderr
    status, stdout, stderr = command("run", path)
    assert (status, stderr) == (0, "")
    assert normalize_log(stdout) == normalize_log(re.sub(r" \(\d+ instructions?\)", "", expected))


def test_random_text_is_accepted_exactly_if_opt_accepts_it(generator):
    texts = map(generator.generate_text, range(60))
    assert {*map(generator.compare_parsers, texts)} == {"accepted", "rejected"}


def test_registry_has_every_listed_name(generator):
    for kind, listed in generator.listed.items():
        for name, is_analysis, _ in listed:
            assert (kind, is_analysis) in [(r.kind, r.analysis) for r in get_registry()[name]]


@pytest.mark.parametrize("preset", ["default<O2>", "lto<O3>", "default<O0>"])
def test_printed_pipeline_round_trips(generator, preset):
    printed = generator.parse_with_opt(preset)
    pipeline = pmkit.loads(f"{printed},BitcodeWriterPass\n")
    assert pipeline == pmkit.loads(preset) == pmkit.loads(pipeline.to_toml())
    assert pipeline.to_passes() == printed.replace("<>", "")
    assert not pipeline.run().is_faulty


@pytest.mark.parametrize(
    "text",
    [
        "sroa,gvn<pre>",
        "'function(sroa,gvn<pre>)'\n",
        "```\nfunction(sroa,\n  gvn<pre>)\n```",
        "-passes='sroa,gvn<pre>'",
        "$ build/bin/opt-22 -S \\\n  --passes 'sroa,gvn<pre>' in.ll -o - | llc -O2",
        'C:\\LLVM\\bin\\opt.exe "-passes=sroa,gvn<pre>" in.ll',
        "; RUN: opt -p 'sroa,gvn<pre>' -S < %s | FileCheck %s\ndefine void @f() {\n}",
        "I run `opt -passes=\u2018sroa,gvn<pre>\u2019 in.ll`",
    ],
)
def test_paste_formats(text):
    assert pmkit.loads(text).to_passes() == "function(sroa,gvn<pre>)"


def test_command_options():
    assert pmkit.loads("opt -O2 in.ll") == pmkit.loads("default<O2>")
    assert pmkit.loads("opt -passes=dce -opt-bisect-limit 0").rules.bisect_limit == 0
    plugin = pmkit.loads("opt -load-pass-plugin ./a.so -passes='dce,require<mine>,mine'")
    assert plugin.to_passes() == "function(dce,require<mine>,mine)"
    assert (
        pmkit.loads("opt -passes=dce\nopt -passes=gvn", pipeline=2).to_passes() == "function(gvn)"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("instcombin", "did you mean 'instcombine'"),
        ("function(sroa, gvn)", "column 15 .* no space"),
        ("repeat<2>(dce)", "LLVM 22 has no repeat<>"),
        ("opt -passes='dce", "no closing quotation"),
        ("opt -S -mem2reg -licm in.ll", "-passes=mem2reg,licm"),
        ("opt -O2 -passes=dce", "only without -passes"),
        ("opt -passes=dce\nopt -passes=gvn", "--pipeline N"),
    ],
)
def test_error_is_one_line(text, message, command, tmp_path):
    (path := tmp_path / "passes.txt").write_text(text)
    status, _, stderr = command("run", path)
    assert status == 2 and re.fullmatch(f"pmkit: error: .*passes.txt: .*{message}.*\n", stderr)


def test_unknown_usage_is_not_stated_as_fact():
    trace = pmkit.read("require<domtree>,kcfi,require<domtree>")
    assert not trace.evidence.is_fact and "'KCFIPass' is unknown" in trace.notes[0]
    first, second = (e for e in trace if e.kind is pmkit.Kind.SHARE and e.subject.key == "domtree")
    assert first.evidence.is_fact and not second.evidence.is_fact
    assert "unknown-usage" in pmkit.check(trace).codes
    for name in ("domtree", "kcfi", "loops"):
        answer = repr(pmkit.why(trace, name))
        assert "is unknown" in answer and "(Inferred.)" in answer.partition("\n")[0]
    assert "may request it" in repr(pmkit.why(trace, "block-freq"))
    assert "is unknown" in repr(pmkit.summary(trace))
    assert not pmkit.savings(trace)


def test_licm_needs_its_adaptor():
    assert pmkit.read("loop(licm)").is_faulty and pmkit.read("dce,licm").is_faulty
    assert not pmkit.read("licm").is_faulty


def test_fix_prints_a_pipeline_file_and_the_text(command, tmp_path):
    (path := tmp_path / "passes.txt").write_text("dce,licm")
    status, stdout, stderr = command("fix", path)
    assert status == 0 and f"-passes='{pmkit.loads(stdout).to_passes()}'" in stderr
    assert command("fix", path, "--in-place")[0] == 2 and path.read_text() == "dce,licm"


@pytest.mark.parametrize(
    ("text", "message"),
    [("kcfi", "the usage of 'KCFIPass' is unknown"), ("dce", "DCEPass is written for the new")],
)
def test_new_manager_pass_has_no_legacy_run(text, message):
    with pytest.raises(pmkit.InputError, match=message):
        pmkit.contrast(pmkit.loads(text))


def test_declaration_hides_the_registered_name():
    with pytest.raises(pmkit.InputError, match="write require<gvn>"):
        pmkit.Pipeline("gvn", {"gvn": {"analysis": True}})
