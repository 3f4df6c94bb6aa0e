import pytest

import pmkit
from pmkit import InputError, Pass, Pipeline


@pytest.fixture
def pipeline():
    return (
        Pipeline()
        .declare("A", analysis=True)
        .add("first", requires=["A"], preserves=["A"])
        .add("barrier", kind="module")
        .add("second", requires=["A"])
    )


def get_entry_keys(pipeline):
    return [entry.key for entry in pipeline.entries]


def test_chained_edits_build_a_pipeline(pipeline):
    assert pipeline.schedule().keys == ["A", "first", "barrier", "A", "second"]
    assert pipeline.remove("barrier").run().builds == {"A": 1}


def test_edits_do_not_mutate_the_original(pipeline):
    before = pipeline.to_toml()
    assert get_entry_keys(pipeline.move("second", 0)) == ["second", "first", "barrier"]
    assert get_entry_keys(pipeline.add("first", at=1)) == ["first", "first", "barrier", "second"]
    assert get_entry_keys(pipeline.remove(-1)) == ["first", "barrier"]
    assert pipeline.edit("first", kind="loop")["first"].kind == "loop"
    assert pipeline.to_toml() == before
    with pytest.raises(AttributeError, match="cannot assign"):
        pipeline["A"].kind = "module"


@pytest.mark.parametrize("field", ["requires", "preserves", "uses"])
def test_toggling_twice_changes_nothing(pipeline, field):
    once = pipeline.toggle("second", field, "A")
    assert once != pipeline and once.toggle("second", field, "A") == pipeline


def test_transitive_implies_required(pipeline):
    with_transitive = pipeline.toggle("barrier", "transitive", "A")
    assert with_transitive["barrier"].required == ("A",)
    assert with_transitive.toggle("barrier", "transitive", "A")["barrier"].required == ("A",)
    assert with_transitive.toggle("barrier", "requires", "A") == pipeline
    assert Pass("P", requires=["B"], transitive=["A"]).required == ("B", "A")


def test_an_entry_can_differ_from_its_declaration(pipeline):
    twice = pipeline.add("first", preserves=[])
    assert [decl.preserves for decl in twice.added if decl.key == "first"] == [("A",), ()]
    toggled = twice.toggle("first", "preserves", "loops")
    assert [d.preserves for d in toggled.added if d.key == "first"] == [
        ("A", "loops"),
        ("loops",),
    ]
    assert twice.toggle(0, "preserves", "A")["first"].preserves == ("A",)


def test_defaults_depend_on_the_analysis_field():
    transform = Pass("P")
    analysis = transform.replace(analysis=True)
    assert (transform.preserves_all, transform.changes) == (False, True)
    assert (analysis.preserves_all, analysis.changes) == (True, False)


def test_passes_are_found_by_key_or_name():
    x86 = pmkit.load("llvm22/x86_64/O2")
    assert x86["machinedominator tree construction"] is x86["machinedomtree"]
    with pytest.raises(InputError, match="did you mean 'machinedomtree'"):
        x86["machinedomtre"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda p: p.remove(7), "there is no entry 7"),
        (lambda p: p.remove("A"), "does not add it"),
        (lambda p: p.toggle("first", "preserve", "A"), "did you mean 'preserves'"),
        (lambda p: p.toggle("first", "requires"), "not a flag"),
        (lambda p: p.edit("first", requires="A"), r"such as \['A'\]"),
        (lambda p: p.with_rules(llvm=23), "supports LLVM 11 to 22"),
        (lambda p: p.declare("G", kind="group"), "LLVM 22 has no analysis groups"),
        (lambda p: p.declare("loops", kind="module"), "need 'loops' to be a function pass"),
    ],
)
def test_invalid_edit_raises_a_specific_error(pipeline, edit, message):
    with pytest.raises(InputError, match=message):
        edit(pipeline)
