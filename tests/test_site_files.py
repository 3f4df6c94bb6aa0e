"""`pmkit site`: the output directory, and the teacher's pipelines."""

import subprocess
import sys

import pytest

import pmkit
from pmkit.website.library import read_library
from pmkit.website.output import MANIFEST_NAME, install_files
from pmkit.website.wheel import write_wheel

TOUR = pmkit.load("scenarios/tour")


def write_tree(directory, contents):
    for name, text in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def read_tree(directory):
    paths = (it for it in directory.rglob("*") if it.is_file() and it.name != MANIFEST_NAME)
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


def test_a_rebuild_replaces_its_own_files_and_keeps_the_others(tmp_path):
    target = write_tree(tmp_path / "site", {"CNAME": "host", "lab/notes.txt": "notes"})
    first = {"index.html": "1", "old/a.js": "1", "lab/b.js": "1", "lab/edited.js": "1"}
    install_files(write_tree(tmp_path / "first", first), target, force=False)
    write_tree(target, {"lab/edited.js": "edited"})
    install_files(write_tree(tmp_path / "second", {"index.html": "2"}), target, force=False)
    kept = {"CNAME": "host", "lab/notes.txt": "notes", "lab/edited.js": "edited"}
    assert read_tree(target) == {"index.html": "2", **kept}
    assert not (target / "old").exists()


@pytest.mark.parametrize("was_built", [False, True])
def test_a_users_file_is_replaced_only_with_force(tmp_path, was_built):
    source, target = write_tree(tmp_path / "new", {"index.html": "1"}), tmp_path / "site"
    if was_built:
        install_files(source, target, force=False)
    write_tree(target, {"index.html": "mine"})
    write_tree(source, {"a.js": "1"})
    with pytest.raises(pmkit.InputError, match=r"index\.html: it exists.*--force"):
        install_files(source, target, force=False)
    assert read_tree(target) == {"index.html": "mine"}
    install_files(source, target, force=True)
    assert read_tree(target) == read_tree(source)


@pytest.mark.parametrize("name", ["lab", "lab/index.html/notes.txt"])
def test_a_name_of_the_wrong_type_changes_nothing(tmp_path, name):
    source = write_tree(tmp_path / "new", {"a.js": "1", "lab/index.html": "1"})
    with pytest.raises(pmkit.InputError, match="the site needs a"):
        install_files(source, target := write_tree(tmp_path / "site", {name: "mine"}), force=True)
    assert read_tree(target) == {name: "mine"}


def test_the_wheel_has_the_command_and_the_course(tmp_path):
    wheel, target = tmp_path / write_wheel(tmp_path), tmp_path / "installed"
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", target, wheel], check=True)
    assert (target / "bin/pmkit").is_file() and (target / "pmkit_widgets/static/store.js").is_file()
    assert (target / "pmkit/course/notebooks/index.ipynb").is_file()


def test_the_library_has_files_and_directories(tmp_path, data):
    write_tree(tmp_path, {"week/a.toml": "# First.\n" + TOUR.to_toml(), "week/README.md": ""})
    library = read_library([tmp_path / "week", data / "logs/executions.clean.txt"])
    descriptions = {name: entry.description for name, entry in library.items()}
    assert descriptions == {"a.toml": "First.", "executions.clean.txt": ""}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("missing.toml", "missing.toml: cannot read it"),
        ("bad.toml", "bad.toml:1"),
        ("empty", "has no .toml or .json file"),
        ("twice", "the same file name"),
    ],
)
def test_a_bad_pipeline_stops_the_build(command, tmp_path, name, expected):
    twice = {"twice/a.toml": 'pipeline = ["loops"]', "twice/b/a.toml": 'pipeline = ["domtree"]'}
    write_tree(tmp_path, {"bad.toml": "pipeline = 1", "empty/README.md": "", **twice})
    status, _, errors = command("site", tmp_path / "site", "--pipelines", tmp_path / name)
    assert status == 2 and expected in errors
    assert not (tmp_path / "site").exists()
