import pytest

import pmkit
from pmkit import bundled
from pmkit.errors import InputError
from pmkit.formats.debug_pass import iter_log
from pmkit.llvm.capture import capture
from tests.capture import llvm_tools


@pytest.fixture
def make_fake_config(tmp_path):
    """Creates an llvm-config that reports `version` and an empty installation directory."""

    def write_script(version):
        path = tmp_path / "llvm-config"
        path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {version} || echo "{tmp_path}"\n')
        path.chmod(0o755)
        return path

    return write_script


@pytest.mark.parametrize(
    ("release", "triple", "level", "options"),
    [
        (22, "i686-pc-windows-msvc", 2, []),
        (22, "arm64-apple-macos", 3, []),
        (22, "thumbv7m-none-eabi", 1, ["-filetype=obj"]),
        (22, "aarch64-linux-gnu", 2, ["-global-isel"]),
        (22, "x86_64-linux-gnu", 2, ["-regalloc=basic", "-verify-machineinstrs"]),
        (14, "x86_64-linux-gnu", 2, []),
        (14, "amdgcn-amd-amdhsa", 3, []),
        (14, "opt", 0, []),
        (14, "opt", 1, []),
        (14, "opt", 3, []),
    ],
)
def test_a_capture_gives_the_structure_that_llvm_prints(release, triple, level, options, llvm):
    pipeline = capture(triple, level, llvm(release).llvm_config, options)
    assert pipeline.rules.llvm == release
    expected = llvm_tools.capture_structure(llvm(release), triple, level, *options)
    assert "".join(iter_log(pipeline.run(), "Structure")) == expected


def test_the_command_prints_a_file_and_shows_progress(command, llvm):
    status, stdout, stderr = command(
        "capture", "riscv64", "-O1", "--llvm-config", llvm(22).llvm_config
    )
    assert (status, pmkit.loads(stdout)) == (0, bundled.load("llvm22/riscv64/O1"))
    assert "recording riscv64 -O1 from LLVM 22" in stderr


def test_the_command_saves_a_file(command, llvm, tmp_path):
    path, config = tmp_path / "avr.json", llvm(22).llvm_config
    status, stdout, _ = command("capture", "avr", "--llvm-config", config, "-o", path)
    assert (status, stdout, pmkit.load(path)) == (0, "", bundled.load("llvm22/avr/O2"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["z80"], "no back end for this triple (spell it as in x86_64-linux-gnu); it was built"),
        (["avr", "--options=-global-isel"], "builds no pipeline with these options"),
        (["opt"], "no legacy pipeline"),
        (["avr", "--options=-no-such-option"], "Unknown command line argument '-no-such-option'"),
        (["avr", "--options='"], "--options: no closing quotation"),
    ],
)
def test_invalid_arguments_are_reported_with_the_cause(arguments, message, command, llvm, tmp_path):
    output_path = tmp_path / "existing.toml"
    output_path.write_text("old")
    config = llvm(22).llvm_config
    status, stdout, stderr = command(
        "capture", *arguments, "--llvm-config", config, "-o", output_path
    )
    assert (status, stdout, output_path.read_text()) == (2, "", "old")
    assert message in stderr


def test_llvm_warnings_are_reported(command, llvm):
    config = llvm(22).llvm_config
    status, _, stderr = command("capture", "x86_64", "--llvm-config", config, "--options=-mcpu=z80")
    assert status == 0
    assert "'z80' is not a recognized processor" in stderr


def test_missing_llvm_is_reported(command, tmp_path):
    status, _, stderr = command("capture", "avr", "--llvm-config", tmp_path / "absent")
    assert status == 2
    assert "cannot find" in stderr


def test_missing_headers_are_reported(command, make_fake_config):
    status, _, stderr = command("capture", "avr", "--llvm-config", make_fake_config("19.1.7"))
    assert status == 2
    assert "no headers" in stderr
    assert "llvm-19-dev" in stderr


def test_missing_compiler_is_reported(command, llvm, monkeypatch):
    config = llvm(22).llvm_config
    monkeypatch.setenv("CXX", "no-such-compiler")
    status, _, stderr = command("capture", "avr", "--llvm-config", config)
    assert status == 2
    assert "cannot find a C++ compiler" in stderr


def test_unsupported_release_is_rejected(make_fake_config):
    with pytest.raises(InputError, match="too old"):
        capture("avr", llvm_config=str(make_fake_config("9.0.1")))


@pytest.mark.parametrize("level", [4, "O2", True])
def test_invalid_level_is_rejected(level, make_fake_config):
    with pytest.raises(InputError, match="the level is 0, 1, 2 or 3"):
        capture("avr", level, str(make_fake_config("22.1.8")))


def test_declarations_are_captured_if_the_trial_run_crashes(llvm):
    messages = []  # The pipeline is built, but GlobalISel refuses to run for big-endian RISC-V.
    pipeline = capture("riscv32be", 2, llvm(22).llvm_config, ["-global-isel"], messages.append)
    assert pipeline["irtranslator"].machine
    assert pipeline["verify"].optional
    assert any("`optional` keeps its default" in message for message in messages)


def test_a_back_end_that_fails_to_schedule_is_captured(llvm):
    messages = []
    options = ["-regalloc=fast"]
    pipeline = capture("x86_64-linux-gnu", 2, llvm(14).llvm_config, options, messages.append)
    assert any("LLVM fails to schedule" in message for message in messages)
    (error,) = pmkit.check(pipeline, fixes=False).errors
    assert error.code == "unable-to-schedule"
    assert "'Tile Register Configure': it requires 'Virtual Register Map'" in error.message
