import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pmkit
from pmkit import InputError, Pipeline
from pmkit.formats.pipeline_file import to_data
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

FILE = """\
# first requires A
pipeline = ["first", "second"]

[functions]
f = { loops = ["outer"] }

[passes.A]
analysis = true

[passes.first]
requires = ["A"]

[passes.second]
kind = "loop"
requires = ["A"]
preserves = ["loops"]
"""

names = st.text(st.characters(min_codepoint=32, exclude_categories=["Cs"]), min_size=1)


@given(st.integers(0, 10**6), st.sampled_from([make_random_pipeline, make_random_new_pipeline]))
def test_files_round_trip(seed, make_pipeline):
    pipeline = make_pipeline(seed)
    assert pmkit.loads(pipeline.to_toml()) == pipeline
    assert pmkit.loads(json.dumps(to_data(pipeline))) == pipeline


@given(names, names)
def test_any_name_round_trips(key, name):
    pipeline = Pipeline([key], {key: {"name": name}}, {name: {"loops": [key]}})
    assert pmkit.loads(pipeline.to_toml()) == pipeline


@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_save_and_load(tmp_path, suffix):
    pipeline = pmkit.load("llvm22/x86_64/O2")
    pipeline.save(tmp_path / f"x86{suffix}")
    assert pmkit.load(tmp_path / f"x86{suffix}") == pipeline


def test_interrupted_save_leaves_the_old_file_intact(tmp_path, monkeypatch):
    def write_and_interrupt(path, data):
        path.write_text(data[:10].decode())
        raise KeyboardInterrupt

    (target := tmp_path / "mine.toml").write_text(FILE)
    monkeypatch.setattr(Path, "write_bytes", write_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        pmkit.load("scenarios/tour").save(target)
    assert list(tmp_path.iterdir()) == [target] and target.read_text() == FILE


@pytest.mark.parametrize(
    "content",
    [
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        FILE.replace("\n", "\r\n").encode("utf-16"),
        FILE.replace(" ", "\xa0").encode(),
        f"\n```toml\n{FILE}```\n".encode(),
    ],
    ids=["windows", "powershell", "web-page", "markdown"],
)
def test_encodings_and_pasted_text_are_accepted(tmp_path, content):
    (tmp_path / "p.toml").write_bytes(content)
    assert pmkit.load(tmp_path / "p.toml") == pmkit.loads(FILE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"second"]',
            '"secnod"]',
            ":2: pipeline[1]: unknown pass 'secnod'; did you mean 'second'?",
        ),
        ("preserves =", "preserve =", ":16: passes.second: unknown field 'preserve'; did you mean"),
        ('["loops"]', '["loop"]', ":16: passes.second.preserves: unknown pass 'loop'; did you"),
        ('"loop"', '"lop"', ":14: passes.second.kind: unknown kind 'lop'; did you mean 'loop'?"),
        ("= true", '= "yes"', ":8: passes.A.analysis: expected true or false, got 'yes'"),
        ('"loop"\nrequires = ["A"]', '"loop"\nrequires = "A"', ":15: passes.second.requires: exp"),
        ("[functions]", "[function]", ":4: unknown key 'function'; did you mean 'functions'?"),
        ("loops = [", "calls = [", ":5: functions.f.calls: unknown function 'outer'"),
        ('["outer"]', '["L", "L"]', ":5: functions.f.loops: two loops are named 'L'"),
        ('"loop"', "\u201cloop\u201d", ":14:8: not valid TOML: Invalid value; this line has curly"),
        ("pipeline = ", "# ", ": `pipeline` is missing"),
    ],
)
def test_error_has_a_location_and_the_closest_name(tmp_path, command, old, new, message):
    (path := tmp_path / "p.toml").write_text(FILE.replace(old, new), encoding="utf-8")
    status, out, err = command("run", path)
    assert (status, out) == (2, "")
    assert err.startswith(f"pmkit: error: {path}{message}") and err.count("\n") == 1


def test_json_errors_have_locations():
    with pytest.raises(InputError, match=r"p.json:2: passes.a: unknown field 'knd'"):
        pmkit.loads('{"pipeline": ["a"],\n"passes": {"a": {"knd": "loop"}}}', "p.json")
    with pytest.raises(InputError, match=r"p.json:2:1: not valid JSON: it cannot contain comments"):
        pmkit.loads('```json\n// mine\n{"pipeline": []}\n```', "p.json")
    with pytest.raises(InputError, match="'a' is given twice"):
        pmkit.loads('{"pipeline": [], "passes": {"a": {}, "a": {}}}')
    with pytest.raises(InputError, match=r":1:15: not valid JSON"):
        pmkit.loads('{"pipeline": [,]}')


values = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, "", "a", "loop", "group", "new", "function(a)"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["a", "pass", "name", "loops", "kind"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)


@given(st.data())
def test_any_value_in_any_field_runs_or_is_rejected(data):
    content = {"pipeline": ["a"], "passes": {"a": {}}, "functions": {"f": {}}, "rules": {}}
    tables = [
        (content, [*content, "llvm"]),
        (content["passes"]["a"], list(pmkit.Pass.VALIDATORS)),
        (content["functions"]["f"], list(pmkit.Function.VALIDATORS)),
        (content["rules"], list(pmkit.Rules.VALIDATORS)),
    ]
    for _ in range(2):
        table, fields = data.draw(st.sampled_from(tables))
        table[data.draw(st.sampled_from(fields))] = data.draw(values)
    try:
        assert isinstance(pmkit.loads(json.dumps(content)).run().log("Details"), str)
    except InputError as error:
        assert error.message
