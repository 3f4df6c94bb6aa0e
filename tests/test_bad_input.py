"""Failures of the environment and extreme values give one line and exit status 2."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import pmkit

TOUR, FULL_DEVICE = "scenarios/tour", Path("/dev/full")
needs_full_device = pytest.mark.skipif(not FULL_DEVICE.exists(), reason="there is no /dev/full")


def assert_one_line_error(status, stderr, message):
    assert status == 2 and "Traceback" not in stderr
    assert re.fullmatch(f"pmkit: error: .{{0,300}}{message}.{{0,300}}", stderr.splitlines()[-1])


@needs_full_device
@pytest.mark.parametrize(
    "arguments",
    [
        *([name, TOUR] for name in ("run", "check", "fix", "savings", "summary", "contrast")),
        *([name, TOUR, "-o", FULL_DEVICE] for name in ("fix", "html")),
        ["why", TOUR, "domtree"],
        ["check", TOUR, TOUR],
        ["list"],
        ["--version"],
        ["--help"],
    ],
    ids=lambda arguments: " ".join(map(str, arguments)),
)
def test_full_disk(arguments, command, monkeypatch):
    with FULL_DEVICE.open("w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        status, _, stderr = command(*arguments)
    assert_one_line_error(status, stderr, "No space left on device")


@needs_full_device
@pytest.mark.parametrize("redirection", [">/dev/full", ">/dev/full 2>&1", ">&-"])
def test_process_prints_nothing_more_at_exit(redirection):
    script = f'"$0" -m pmkit run {TOUR} {redirection}'
    result = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, "2>" not in redirection)


@pytest.mark.parametrize("digit_count", [1_000, 5_000])
@pytest.mark.parametrize(
    "template",
    [
        '{"pipeline": [],\n"llvm": N}',
        '{"pipeline": [],\n"rules": {"bisect_limit": N}}',
        '{"passes": {},\n"pipeline": [-N]}',
        "pipeline = []\nllvm = N",
        "pipeline = []\nllvm = 0xN",
        "pipeline = []\nrules.bisect_limit = 0xN",
        "pipeline = []\npasses.a.changes = [0xN]",
    ],
)
def test_huge_integer(template, digit_count, command, tmp_path):
    (path := tmp_path / "input").write_text(template.replace("N", "9" * digit_count))
    status, _, stderr = command("fix", path)
    assert_one_line_error(status, stderr, "input:2: ")


@pytest.mark.parametrize("arguments", [["confirm", TOUR], ["capture", "avr"]])
@pytest.mark.parametrize("is_existing_directory", [False, True])
def test_unwritable_cache(arguments, is_existing_directory, command, llvm, tmp_path, monkeypatch):
    config = llvm(22).llvm_config
    # Permissions do not stop root, so the cache is a file, or a directory of the kernel.
    cache = tmp_path / "pmkit"
    cache.symlink_to("/proc") if is_existing_directory else cache.touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    status, _, stderr = command(*arguments, "--llvm-config", config)
    assert_one_line_error(status, stderr, "set XDG_CACHE_HOME")
    with pytest.raises(pmkit.InputError, match="cache"):
        pmkit.capture("avr", llvm_config=config)
