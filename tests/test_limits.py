"""Extreme input produces a result or a limit error, within bounded memory and CPU time."""

import json
import subprocess
import sys

import pytest

from pmkit.errors import MAX_CHAIN, MAX_FILE_BYTES, MAX_SCHEDULED

resource = pytest.importorskip("resource", reason="needs POSIX resource limits")


def make_chain(length, field="requires", added=False):
    passes = {f"a{i}": {"analysis": True, field: [f"a{i - 1}"] * (i > 0)} for i in range(length)}
    return {"pipeline": list(passes) if added else [f"a{length - 1}"], "passes": passes}


def make_diamond_chain(depth, **fields):
    """Two passes at each level, each requiring both of the level below."""

    def make_fields(i):
        previous_level = [f"a{i - 1}", f"b{i - 1}"] * (i > 0)
        return {name: previous_level if value is ... else value for name, value in fields.items()}

    passes = {f"{side}{i}": make_fields(i) for i in range(depth) for side in "ab"}
    return {"pipeline": [f"a{depth - 1}"], "passes": passes}


def make_exponential_schedule(depth):
    """Each pass is scheduled twice for the one above it: once for `undo`, and again after."""
    passes = {"p0": {}}
    for i in range(1, depth):
        later_keys = [f"undo{j}" for j in range(i, depth)]
        passes[f"p{i - 1}"]["preserves"] = later_keys
        passes[f"undo{i}"] = {"requires": [f"p{i - 1}"], "preserves": later_keys}
        passes[f"p{i}"] = {"requires": [f"undo{i}", f"p{i - 1}"]}
    return {"pipeline": [f"p{depth - 1}"], "passes": passes}


def make_nested_loops(depth):
    loops = []
    for level in range(depth):
        loops = [{"name": f"L{level}", "loops": loops}]
    return {"pipeline": [], "functions": {"f": {"loops": loops}}}


NEW = {"rules": {"manager": "new"}}
CASES = {
    "longest chain": (lambda: make_chain(MAX_CHAIN, "transitive"), None),
    "longest chain, new": (lambda: make_chain(MAX_CHAIN, "transitive") | NEW, None),
    "chain": (lambda: make_chain(1500), "chain of requirements"),
    "chain, new": (lambda: make_chain(1500) | NEW, "chain of requirements"),
    "transitive chain": (lambda: make_chain(1500, "transitive", added=True), "chain of transitive"),
    "transitive diamonds": (
        lambda: make_diamond_chain(60, analysis=True, transitive=...),
        "last users",
    ),
    "transitive diamonds, new": (
        lambda: make_diamond_chain(60, analysis=True, transitive=...) | NEW,
        None,
    ),
    "exponential schedule": (lambda: make_exponential_schedule(40), "too many"),
    "entries": (lambda: {"pipeline": ["p"] * (MAX_SCHEDULED + 1), "passes": {"p": {}}}, "too many"),
    "nested loops": (lambda: make_nested_loops(100), "nested too deeply"),
    "brackets, TOML": (lambda: "pipeline = " + "[" * 200_000, "nested too deeply"),
    "brackets, JSON": (lambda: '{"pipeline": ' + "[" * 200_000, "nested too deeply"),
    "brackets, -passes": (lambda: {"pipeline": "function(" * 200_000}, "nested too deeply"),
    "file size": (lambda: "pipeline = []\n" + "#" * MAX_FILE_BYTES, "too many bytes"),
}


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(("make_content", "expected_error"), CASES.values(), ids=CASES)
def test_extreme_input(tmp_path, make_content, expected_error):
    text = make_content()
    (tmp_path / "big").write_text(text if isinstance(text, str) else json.dumps(text))
    command = [sys.executable, "-m", "pmkit", "run", tmp_path / "big"]
    process = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=set_resource_limits
    )
    if expected_error:
        assert process.returncode == 2 and len(process.stderr) < 1000
        assert expected_error in process.stderr and "limit is" in process.stderr
    else:
        assert (process.returncode, process.stderr) == (0, "") and process.stdout
