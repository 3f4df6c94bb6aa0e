"""`-o`, `--force` and `fix --in-place` overwrite no work."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import pmkit

FAULTY = """\
# The scheduler cannot find `tree` for the second `user`.
pipeline = ["user", "lower", "user"]  # in order

[passes]
tree = { analysis = true }
intervals = { analysis = true, transitive = ["tree"] }
user = { requires = ["intervals"], preserves_all = true }

[passes.lower]
preserves = [
    "loops",      # always
    "intervals",  # only with the tree
    "domtree",
]
"""
FIXED = FAULTY.replace('"intervals",  #', "#")

ARGUMENTS = {
    "page.html": (["html", "scenarios/tour"], ["html", "scenarios/verify-skipped"]),
    "fixed.toml": (["fix", "faulty.toml"], ["fix", "scenarios/tour"]),
    "fixed.json": (["fix", "faulty.toml"], ["fix", "scenarios/tour"]),
    "captured.toml": (["capture", "avr", "-O1"], ["capture", "avr", "-O0"]),
    "captured.json": (["capture", "avr", "-O1"], ["capture", "avr", "-O0"]),
}
"""For each output file, two calls of one command that write different content."""


def capture_fork(triple, level, *_):
    return pmkit.load(f"llvm22/{triple}/O{level}").add("fork-pass")


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pmkit.cli.llvm.capture", capture_fork)  # tests/capture runs real LLVM.
    (path := Path("faulty.toml")).write_text(FAULTY)
    return path


def assert_refused(command, arguments, path, message):
    content = Path(path).read_bytes()
    status, stdout, stderr = command(*arguments, "-o", path)
    assert (status, stdout, Path(path).read_bytes()) == (2, "", content)
    assert f"{path}: " in stderr and message in stderr and "--force" in stderr


@pytest.mark.parametrize("name", ["html", "fix"])
@pytest.mark.parametrize("path", ["faulty.toml", "sub/../faulty.toml", "symlink", "hard-link"])
def test_the_input_is_not_overwritten(command, source, name, path):
    Path("sub").mkdir()
    Path("symlink").symlink_to(source)
    Path("hard-link").hardlink_to(source)
    assert_refused(command, [name, source], path, "is the command's input")


def test_the_input_is_not_overwritten_even_if_it_is_generated(command, source):
    command("fix", source, "-o", "fixed.toml")
    assert_refused(command, ["fix", "fixed.toml"], "fixed.toml", "use --in-place")
    with Path("fixed.toml").open() as stdin:
        arguments = [sys.executable, "-m", "pmkit", "fix", "-", "-o", "fixed.toml"]
        result = subprocess.run(arguments, stdin=stdin, capture_output=True, text=True)
    assert result.returncode == 2 and "is the command's input" in result.stderr


@pytest.mark.parametrize("path", ARGUMENTS)
@pytest.mark.parametrize("content", [b"my notes\n", b"\xff\xfe\xfd", FAULTY.encode()])
def test_an_unrelated_file_is_overwritten_only_with_force(command, path, content):
    Path(path).write_bytes(content)
    assert_refused(command, ARGUMENTS[path][0], path, "is not unedited output")
    assert command(*ARGUMENTS[path][0], "-o", path, "--force")[0] == 0
    assert Path(path).read_bytes() != content


@pytest.mark.parametrize("path", ARGUMENTS)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_command_overwrites_its_own_output_and_keeps_the_mode(command, path, newline):
    first, second = ARGUMENTS[path]
    assert command(*first, "-o", path)[0] == 0
    Path(path).write_bytes(Path(path).read_bytes().replace(b"\n", newline))
    Path(path).chmod(0o640)
    assert command(*second, "-o", path)[0] < 2
    command(*second, "-o", f"expected-{path}")
    assert Path(path).read_bytes() == Path(f"expected-{path}").read_bytes()
    assert Path(path).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("path", ARGUMENTS)
def test_edited_output_is_not_overwritten(command, path):
    command(*ARGUMENTS[path][0], "-o", path)
    Path(path).write_text(Path(path).read_text("utf-8").replace("domtree", "mytree"), "utf-8")
    message = "is not unedited output" if path.endswith(".json") else "was edited after"
    assert_refused(command, ARGUMENTS[path][0], path, message)


@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_another_commands_output_is_not_overwritten(command, source, suffix):
    command("capture", "avr", "-o", path := f"avr{suffix}")
    assert pmkit.load(path) == capture_fork("avr", 2)
    assert_refused(command, ["fix", source], path, "is not unedited output")
    assert_refused(command, ["html", source], path, "is not unedited output")


@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_a_capture_without_a_stamp_is_overwritten_if_it_can_be_reproduced(command, suffix):
    path = f"avr{suffix}"
    for pipeline in (capture_fork("avr", 2), pmkit.load("llvm22/x86_64/O0")):
        pipeline.save(path)
        assert command("capture", "avr", "-o", path)[0] == 0
    capture_fork("avr", 2).toggle("fork-pass", "preserves_cfg").save(path)
    assert_refused(command, ["capture", "avr"], path, "is not unedited output")


def test_other_output_without_a_stamp_and_an_empty_file_are_overwritten(command, source):
    pmkit.html("scenarios/tour", "page.html")
    assert command("html", "scenarios/tour", "-o", "page.html")[0] == 0
    for text in ("", FIXED, pmkit.loads(FIXED).to_toml()):
        Path("fixed.toml").write_text(text)
        assert command("fix", source, "-o", "fixed.toml")[0] == 0


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_fix_changes_only_the_repaired_line(command, source, bom, newline):
    faulty, fixed = (bom + text.replace("\n", newline) for text in (FAULTY, FIXED))
    source.write_bytes(faulty.encode())
    assert command("fix", source)[:2] == (0, fixed)
    assert command("fix", source, "-o", "fixed.toml")[:2] == (0, "")
    assert Path("fixed.toml").read_bytes().startswith(f"{fixed}# Generated by pmkit fix".encode())
    assert source.read_bytes() == faulty.encode()
    assert command("fix", source, "--in-place")[:2] == (0, "")
    assert source.read_bytes() == fixed.encode()


def test_fix_keeps_the_comments_of_standard_input():
    arguments = [sys.executable, "-m", "pmkit", "fix", "-"]
    assert subprocess.run(arguments, input=FAULTY, capture_output=True, text=True).stdout == FIXED


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_in_place_keeps_the_encoding_the_mode_and_a_symlink(command, source, encoding):
    source.write_text(FAULTY, encoding)
    source.chmod(0o600)
    (link := Path("link.toml")).symlink_to(source)
    assert command("fix", link, "--in-place")[0] == 0
    assert link.is_symlink() and source.read_text(encoding) == FIXED
    assert source.stat().st_mode & 0o777 == 0o600


def test_fix_keeps_json_unless_the_output_suffix_is_toml(command, source):
    pmkit.load(source).save("faulty.json")
    expected = pmkit.loads(FIXED)
    assert pmkit.Pipeline(**json.loads(command("fix", "faulty.json")[1])) == expected
    command("fix", "faulty.json", "-o", "fixed.toml")
    assert Path("fixed.toml").read_text().startswith(expected.to_toml())
    command("fix", source, "-o", "fixed.json")
    command("fix", "faulty.json", "--in-place")
    for path in ("fixed.json", "faulty.json"):
        assert pmkit.Pipeline(**json.loads(Path(path).read_text())) == expected


@pytest.mark.parametrize(
    ("text", "expected_status"),
    [(FIXED, 0), ('pipeline = ["a"]\npasses.a.requires = ["a"]\n', 1)],
    ids=["sound", "unfixable"],
)
def test_in_place_does_not_write_without_an_edit(command, source, text, expected_status):
    source.write_text(text)
    inode = source.stat().st_ino
    assert command("fix", source, "--in-place")[0] == expected_status
    assert (source.read_text(), source.stat().st_ino) == (text, inode)


def test_in_place_needs_a_pipeline_file(command):
    Path("run.log").write_text(log := pmkit.run("scenarios/tour").log())
    for name in ("run.log", "scenarios/transitive-not-preserved", "llvm22/opt/default-O2"):
        status, stdout, stderr = command("fix", name, "--in-place")
        assert (status, stdout) == (2, "") and f"{name}: --in-place needs a pipeline" in stderr
    assert Path("run.log").read_text() == log


def test_in_place_excludes_output_and_program(command, source):
    with pytest.raises(SystemExit, match="2"):
        command("fix", source, "--in-place", "-o", "fixed.toml")
    status, _, stderr = command("fix", source, "--in-place", "--program", "program.ll")
    assert status == 2 and "would replace the file's functions" in stderr


def test_a_wrong_edit_is_never_written(command, source, monkeypatch):
    monkeypatch.setattr("pmkit.cli.fix.edit_text", lambda *_: "pipeline = []")
    status, _, stderr = command("fix", source, "--in-place")
    assert (status, source.read_text()) == (2, FAULTY) and "cannot edit this layout" in stderr
