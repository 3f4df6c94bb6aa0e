import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pmkit.cli import main
from pmkit.errors import InputError
from pmkit.llvm.toolchain import Toolchain
from tests.assertions_build import AssertionsToolchain

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def report_missing_tool():
    """Report a missing tool: the test is skipped, or fails in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def llvm(report_missing_tool):
    """llvm(22) returns that release's Toolchain, which can build the C++ harnesses."""

    @cache
    def get_toolchain(release):
        try:
            toolchain = Toolchain(f"llvm-config-{release}", release)
            toolchain.find_compiler()
        except InputError as error:
            report_missing_tool(str(error))
        return toolchain

    return get_toolchain


@pytest.fixture(scope="session")
def llvm_with_assertions(llvm, report_missing_tool):
    """Return a Toolchain for LLVM 22 whose pass managers are compiled with assertions."""
    try:
        return AssertionsToolchain(llvm(22).llvm_config)
    except InputError as error:
        report_missing_tool(str(error))


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parent / "data"


@pytest.fixture
def command(capsys):
    """Runs `pmkit ARGUMENTS`, and returns its status, standard output and standard error."""

    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture(scope="session")
def plugin(llvm, data):
    """The path of data/plugins/passes.cpp, built for LLVM 22."""
    return llvm(22).build_library(data / "plugins" / "passes.cpp")
