"""Editing a pipeline file's text: the result is the new pipeline, with every comment."""

import json
import random
import re
from contextlib import suppress

import pytest

import pmkit
from pmkit import InputError
from pmkit.formats.pipeline_editor import edit_text
from pmkit.formats.pipeline_file import to_data
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

SEEDS = range(60)


def format_randomly(pipeline, rng):
    """Return TOML for `pipeline` in a random layout, with numbered comments."""
    numbers = iter(range(10**6))

    def end_line():
        comments = [f' # note {next(numbers)}: it\'s "x",\xa0[y]' for _ in range(2)]
        return comments[0] * (rng.random() < 0.4) + f"\n{comments[1]}" * (rng.random() < 0.2) + "\n"

    def format_value(value):
        if isinstance(value, dict):
            items = (f"{json.dumps(key)} = {format_value(item)}" for key, item in value.items())
            return "{ " + ", ".join(items) + " }"
        if not isinstance(value, list | tuple):
            return (
                f"'{value}'" if isinstance(value, str) and rng.random() < 0.3 else json.dumps(value)
            )
        if rng.random() < 0.6:
            return f"[{', '.join(map(format_value, value))}]"
        commas = [","] * (len(value) - 1) + [rng.choice([",", ""])]
        lines = (f"  {format_value(v)}{c}{end_line()}" for v, c in zip(value, commas, strict=False))
        return f"[{end_line()}{''.join(lines)}]"

    def format_pairs(table, prefix=""):
        pairs = (f"{prefix}{json.dumps(k)} = {format_value(v)}" for k, v in table.items())
        return "".join(pair + end_line() for pair in pairs)

    data, sections = to_data(pipeline), []
    passes, dotted = data.pop("passes", {}), ""
    if data["pipeline"] and rng.random() < 0.15:
        entries = ({"pass": e} if isinstance(e, str) else e for e in data.pop("pipeline"))
        sections.append("".join(f"[[pipeline]]{end_line()}{format_pairs(e)}" for e in entries))
    elif not pipeline.is_legacy and rng.random() < 0.5:
        with suppress(InputError):
            pipeline.replace(pipeline=pipeline.to_passes())
            data["pipeline"] = pipeline.to_passes()
    for name in ("rules", "functions"):
        if name in data and rng.random() < 0.5:
            sections.append(f"[{name}]{end_line()}{format_pairs(data.pop(name))}")
    match rng.choice(["headers", "headers", "table", "inline", "dotted", "dotted fields"]):
        case "headers":
            for key, fields in passes.items():
                sections.append(f"[passes.{json.dumps(key)}]{end_line()}{format_pairs(fields)}")
        case "table":
            sections.append(f"[passes]{end_line()}{format_pairs(passes)}")
        case "inline":
            data["passes"] = passes
        case "dotted":
            dotted = format_pairs(passes, "passes.")
        case "dotted fields":
            for key, fields in passes.items():
                dotted += format_pairs(fields or {"analysis": False}, f"passes.{json.dumps(key)}.")
    rng.shuffle(sections)
    top_level = rng.sample([format_pairs(data), dotted], 2)
    text = "\n".join([end_line(), *top_level, *sections])
    text = text.removesuffix("\n") if rng.random() < 0.2 else text
    return rng.choice(["", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n"]))


def edit_randomly(pipeline, rng):
    for _ in range(rng.randint(1, 4)):
        key, other = rng.choices([*pipeline.passes], k=2)
        index = rng.randrange(len(pipeline.entries) or 1)
        method, arguments, fields = rng.choice(
            [
                ("toggle", [key, rng.choice(["preserves", "transitive", "requires"]), other], {}),
                ("toggle", [index, "preserves", other], {}),
                ("toggle", [key, "preserves_all"], {}),
                ("edit", [key], {"requires": pipeline[key].requires[::-1]}),
                ("edit", [key], {"preserves": []}),
                ("add", [other], {"at": index}),
                ("add", ["barrier"], {"at": index, "kind": "module"}),
                ("with_rules", [], {"manager": rng.choice(["legacy", "new"])}),
                ("with_function", ["extra"], {"loops": ["L"]}),
            ]
        )
        with suppress(InputError):
            pipeline = getattr(pipeline, method)(*arguments, **fields)
    return pipeline


@pytest.mark.parametrize("generate_pipeline", [make_random_pipeline, make_random_new_pipeline])
@pytest.mark.parametrize("seed", SEEDS)
def test_edited_text_parses_to_the_new_pipeline_and_keeps_every_comment(generate_pipeline, seed):
    rng = random.Random(seed)
    text = format_randomly(generate_pipeline(seed), rng)
    old = pmkit.loads(text)
    for new in (pmkit.fix(old).pipeline, edit_randomly(old, rng)):
        edited = edit_text(text, old, new)
        assert pmkit.loads(edited) == new
        actual, expected = (sorted(re.findall(r"#[^\r\n]*", each)) for each in (edited, text))
        assert actual == expected
        assert edited.startswith("\ufeff") == text.startswith("\ufeff")
        assert {*re.findall(r"\r?\n", edited)} == {*re.findall(r"\r?\n", text)}


def apply_edit(text, edit):
    return edit_text(text, old := pmkit.loads(text), edit(old))


def test_a_comment_moves_with_its_array_element():
    lines = ["pipeline = ['p']", "[passes.p]", "requires = [", "    'loops',  # first", ""]
    text = "\n".join(lines) + '    "domtree",\n    "basiccg", # third\n] # end\n'
    edited = apply_edit(text, lambda p: p.edit("p", requires=["domtree", "basiccg", "loops"]))
    assert edited.endswith('"domtree",\n    "basiccg", # third\n    "loops",  # first\n] # end\n')


def test_the_comment_of_a_removed_element_gets_its_own_line():
    text = 'pipeline = ["p"]\n[passes.p]\npreserves = [\n  "loops", # why\n  "domtree",\n]\n'
    edited = apply_edit(text, lambda p: p.toggle("p", "preserves", "loops"))
    assert edited == text.replace('"loops", ', "")


def test_a_new_pass_is_declared_in_the_style_of_the_others():
    text = '[passes]\np = { uses = ["domtree"] }\n\n[[pipeline]]\npass = "p"\n'
    edited = apply_edit(text, lambda p: p.declare("q", kind="module"))
    assert edited == text.replace("}\n", '}\nq = {kind = "module"}\n')


def test_passes_text_stays_text_if_it_can_express_the_entries():
    text = 'pipeline = "a,invalidate<domtree>" # opt\npasses.a = {}\npasses.m.kind = "module"\n'
    edited = apply_edit(text, lambda p: p.replace(pipeline="m,function(a,invalidate<domtree>)"))
    assert edited == text.replace("a,invalidate<domtree>", "m,function(a,invalidate<domtree>)")


def test_a_hash_in_a_string_is_not_a_comment():
    text = 'pipeline = ["p"]\npasses.p = { name = "#1 \\" #2", argument = \'#3\' } # real\n'
    edited = apply_edit(text, lambda p: p.edit("p", name="x", argument="y"))
    assert edited.count("#") == 1


def test_json_keeps_its_indentation_key_order_and_explicit_defaults():
    data = {"passes": {"p": {"name": "木", "analysis": False}}, "pipeline": ["p"]}
    text = json.dumps(data, indent="\t", ensure_ascii=False) + "\n"
    edited = apply_edit(text, lambda p: p.toggle("p", "preserves", "loops"))
    data["passes"]["p"]["preserves"] = ["loops"]
    assert edited == json.dumps(data, indent="\t", ensure_ascii=False) + "\n"


def test_markdown_fences_are_removed():
    edited = apply_edit('```toml\npipeline = ["loops"] # c\n```\n', lambda p: p.add("domtree"))
    assert edited == 'pipeline = ["loops", "domtree"] # c\n'
    assert apply_edit("```\npipeline = []\n```", lambda p: p) == "pipeline = []\n"


def test_an_insertion_goes_above_the_comment_of_the_next_item():
    text = 'pipeline = [\n  "a",\n  # runs last\n  "b",\n]\n[passes.a]\n\n# about b\n[passes.b]\n'
    edited = apply_edit(text, lambda p: p.add("loops", at=1).edit("a", preserves_cfg=True))
    expected = text.replace('"a",\n', '"a",\n  "loops",\n')
    assert edited == expected.replace("a]\n", "a]\npreserves_cfg = true\n")


def test_one_line_values_keep_their_spacing():
    text = "pipeline = ['p']\npasses.p = { uses = ['loops'] }\n"
    edited = apply_edit(text, lambda p: p.add("loops", at=0).edit("p", changes=False))
    expected = text.replace("['p']", "[\"loops\", 'p']")
    assert edited == expected.replace("] }", "], changes = false }")
