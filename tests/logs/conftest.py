import re
import shutil
import subprocess
from functools import cache

import pytest


@pytest.fixture(scope="session")
def log_directory(data):
    return data / "logs"


@pytest.fixture(scope="session")
def run_tool(log_directory, report_missing_tool):
    """run_tool("llc-22", "-O2") returns the standard error of that tool on program.ll."""

    @cache
    def capture_stderr(tool, *flags, program="program.ll"):
        if not shutil.which(tool):
            report_missing_tool(f"{tool} is not installed")
        arguments = [tool, *flags, program, "-o", "/dev/null"]
        return subprocess.run(
            arguments, cwd=log_directory, capture_output=True, text=True, check=True
        ).stderr

    return capture_stderr


@pytest.fixture(scope="session")
def run_llc(run_tool):
    def capture_log(level, release=22, triple="x86_64-linux-gnu"):
        return run_tool(f"llc-{release}", "-O2", f"-mtriple={triple}", f"-debug-pass={level}")

    return capture_log


@pytest.fixture(scope="session")
def strip_stamps():
    """Removes the timestamp and the address from each line of a log."""
    return lambda text: re.sub(r"(?m)^(\[[^]\n]*\] )?0x[0-9a-f]+", "", text)
