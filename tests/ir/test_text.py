"""The parser and the interpreter of the small IR."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit import Function, InputError, Pipeline, ir
from pmkit.model.cfg_text import parse_cfg
from tests.ir.programs import LOOPING, SUM, make_random_program


def test_a_program_has_an_answer():
    assert (LOOPING.answer, LOOPING.outcome) == (30, "main() returns 30")
    assert LOOPING.run("sum", 4, 10) == 80
    assert ir.Program(f="entry(n): m = n - 1; return m").outcome == "f(0) returns -1"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        *[("7 -2", 5), ("7--2", 9), ("-3*4", -12), ("2<=2", 1), ("2 < 2", 0), ("1 != 2", 1)],
        ("4294967296 * 2147483648", -(2**63)),
    ],
)
def test_arithmetic(expression, value):
    assert ir.Program(main=f"entry: x = {expression}; return x").answer == value


@pytest.mark.parametrize(
    ("code", "expected_reason"),
    [
        ("entry: goto spin; spin: goto spin", "too many steps"),
        ("entry: x = main(); return x", "nested too deeply"),
        ("entry: x = puts(); return x", "'puts' has no code"),
    ],
)
def test_failed_run_reports_the_reason(code, expected_reason):
    program = ir.Program(main=code)
    assert program.answer is None
    assert expected_reason in program.outcome


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (" # nothing", "line 1, column 1: the code is empty"),
        ("return 1", "line 1, column 1: code starts with a block's name"),
        ("a:\n  x = 1", "line 1, column 1: block 'a' must end in"),
        ("a:\n  return 1; x = 2", "line 2, column 13: block 'a' already has a terminator"),
        ("a: goto dome\ndone: return 0", "line 1, column 4: unknown block 'dome'; did you mean"),
        ("a: goto a", "cannot target the entry block"),
        ("a: goto b\n b: return 0\n b: return 1", "line 3, column 2: two blocks are named 'b'"),
        ("a: goto b\nb(x): return x", "only the first block takes parameters"),
        ("a(x, x): return x", "two parameters have the same name"),
        ("a(total): return totl", "unknown variable 'totl'; did you mean 'total'"),
        ("a(x): if x goto b", "column 7: expected `if x then BLOCK else BLOCK`"),
        ("a(x): y = x / 2", "with one of + - *"),
        ("a: return 1234567890123456789", "at most 18 digits"),
        ("a: if = 1; return 0", "expected `if"),
        ("a: return \u0663", "expected `return x`"),
        ("a: return 0  # \ud800", "expected text"),
        ("a:" + "x = 1;" * 1001, "limit is 1,000"),
    ],
)
def test_errors_have_locations(code, message):
    with pytest.raises(InputError) as caught:
        Pipeline(functions={"f": {"code": code}})
    assert str(caught.value).startswith("functions.f.code: ")
    assert message in str(caught.value)


def test_an_error_in_a_file_names_the_line_of_the_code():
    with pytest.raises(InputError, match=r":3: functions.f.code: line 2, column 3: unknown block"):
        pmkit.loads('pipeline = []\n[functions.f]\ncode = """\na:\n  goto b\n"""')


def test_whitespace_and_comments_are_ignored():
    pasted = SUM.replace("\n", "  # remark\r\n").replace("  ", "\t").replace(" = ", "\xa0=")
    assert parse_cfg(pasted) == parse_cfg(SUM)


def test_loops_and_calls_follow_from_the_code():
    code = """
    entry: x = g(); goto outer
    outer: goto inner
    inner: if x then inner else latch
    latch: if x then outer else last
    last: if x then last else done
    done: return 0
    """
    function = Function("f", code=code)
    assert [unit.name for unit in function.loops_in_postorder] == ["inner", "outer", "last"]
    assert (function.calls, [*function.non_default_fields]) == (("g",), ["code"])
    with pytest.raises(InputError, match="follows from the function's code"):
        function.replace(loops=["other"])


def test_too_many_functions_are_rejected():
    with pytest.raises(InputError, match="too many functions have code"):
        Pipeline(functions={f"f{n}": {"code": "a: return 0"} for n in range(201)})


def test_calls_must_match_the_callee():
    with pytest.raises(InputError, match="unknown function 'sun'"):
        ir.Program(main="entry: x = sun(); return x", sum=SUM).pipeline()
    with pytest.raises(InputError, match=r"`x = sum\(1\)` does not match sum\(n, k\)"):
        ir.Program(main="entry: x = sum(1); return x", sum=SUM).pipeline()


@settings(max_examples=30)
@given(st.randoms(use_true_random=True))
def test_text_round_trips(rng):
    function = make_random_program(rng)["f"]
    assert parse_cfg(repr(function), "f") == function


@settings(max_examples=200)
@given(st.integers(0, len(SUM)), st.integers(0, 5), st.text("ai1-=:;(),#\n \u00b2", max_size=4))
def test_mutated_text_is_parsed_or_rejected(start, length, replacement):
    try:
        function = parse_cfg(SUM[:start] + replacement + SUM[start + length :])
    except InputError as error:
        assert str(error).startswith("line ")
    else:
        assert parse_cfg(repr(function)) == function
