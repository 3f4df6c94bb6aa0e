"""The command as a process: its arguments, streams and exit statuses."""

import json
import pkgutil
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import pmkit
import pmkit_widgets
from pmkit.cli.parser import COMMANDS

PMKIT = [sys.executable, "-m", "pmkit"]


@pytest.fixture
def process(tmp_path):
    """A `pmkit run` that is blocked on a full standard output pipe."""
    functions = {f"f{index}": {} for index in range(2000)}
    pmkit.load("scenarios/tour").replace(functions=functions).save(tmp_path / "long.json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job ignores Ctrl-C, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*PMKIT, "run", tmp_path / "long.json"], **pipes) as child:
        assert child.stdout.readline().startswith(b"Pass Arguments:")
        yield child


def test_a_closed_pipe_exits_with_141_and_no_message(process):
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_sigint_exits_with_130_and_no_message(process):
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_standard_streams_are_utf_8_in_any_locale():
    text = json.dumps({"pipeline": ["p"], "passes": {"p": {"name": "支配木"}}})
    command = [*PMKIT, "run", "-", "--debug-pass", "Structure"]
    result = subprocess.run(
        command, input=text.encode(), capture_output=True, env={"PYTHONIOENCODING": "ascii"}
    )
    assert result.returncode == 0 and "      支配木\n" in result.stdout.decode()


@pytest.mark.skipif(sys.version_info < (3, 15), reason="lazy imports need Python 3.15")
def test_run_imports_no_graph_or_widget_library():
    script = "import sys, pmkit.cli; pmkit.cli.main(['run', 'scenarios/tour']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    libraries = {"networkx", "graphviz", "pygraphviz", "ipywidgets", "llvmlite", "tomlkit"}
    assert not libraries & set(modules)


@pytest.mark.parametrize("package", [pmkit, pmkit_widgets])
def test_every_module_and_lazy_import_resolves(package):
    names = [m.name for m in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    assert names
    excluded = {"pmkit.__main__", "pmkit.readers.cpp.wasm_grammar"}  # The second needs Pyodide.
    for module in (import_module(name) for name in names if name not in excluded):
        for name in [*vars(module)]:
            getattr(module, name)


def test_every_listed_name_loads(command):
    status, stdout, _ = command("list")
    names = [line.split()[0] for line in stdout.splitlines()]
    assert status == 0 and {"scenarios/tour", "llvm22/x86_64/O2"} <= set(names)
    assert all(pmkit.load(name).entries for name in names)


def test_the_changelog_has_a_section_for_the_version(command):
    status, stdout, _ = command("--version")
    changelog = (Path(__file__).parent.parent / "CHANGELOG.md").read_text(encoding="utf-8")
    assert status == 0 and f"## {stdout.split()[1]}\n" in changelog


def test_each_debug_pass_level_prints_more_lines(command):
    levels = ["Arguments", "Structure", "Executions", "Details"]
    logs = [command("run", "scenarios/tour", "--debug-pass", level)[1] for level in levels]
    assert [log.count("\n") for log in logs] == sorted({log.count("\n") for log in logs})
    assert logs[2] == command("run", "scenarios/tour")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnu", "x"], "unknown command 'rnu'; did you mean 'run'?"),
        (["run", "llvm22/x86-64/O2"], "did you mean 'llvm22/x86_64/O2'?"),
        (["run", "."], "cannot read it"),
    ],
)
def test_invalid_arguments_exit_with_2(command, arguments, message):
    status, stdout, stderr = command(*arguments)
    assert (status, stdout) == (2, "") and message in stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(command, capsys, name):
    with pytest.raises(SystemExit, match="0"):
        command(name, "--help")
    assert capsys.readouterr().out.startswith(f"usage: pmkit {name}")
