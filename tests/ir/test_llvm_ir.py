"""Reading IR without LLVM's tools. The expected orders are those that opt 22 prints."""

import subprocess
import sys

import pytest

import pmkit
from pmkit.errors import MAX_NESTING, InputError
from pmkit.ir import llvm_calls
from pmkit.ir.llvm_ir import read_functions
from pmkit.model.callgraph import iter_lazy_sccs, iter_legacy_sccs
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import Nest


@pytest.fixture
def read_ir(tmp_path):
    def write_and_read(content, name="program.ll"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_functions(path)

    return write_and_read


def format_function(*lines):
    return "\n".join(["define void @f(i1 %c) {", "entry: br label %b0", *lines, "}"])


def round_trip_functions(functions):
    return pmkit.loads(Pipeline([], {}, functions).to_toml()).functions


def test_loops_and_regions(data):
    functions = read_functions(data / "programs/loops.ll")
    assert list(functions) == ["sum", "find", "straight"]
    assert functions["sum"].loops == (
        Nest("for.cond", (Nest("for.cond1"), Nest("while.cond", (Nest("do.body"),)))),
        Nest("while.cond11"),
    )
    assert [unit.name for unit in functions["find"].region_order] == [
        "for.cond5 => for.end19",
        "entry => return",
        "entry => <Function Return>",
    ]


def test_program_order_is_not_the_order_of_the_text(data):
    functions = read_functions(data / "programs/jumps.ll")
    assert [loop.name for loop in functions["backwards"].loops] == ["%8", "%2"]
    assert [unit.printed_name for unit in functions["backwards"].loop_order] == ["", ""]
    assert functions["irreducible"].loops == ()


def test_calls_and_attributes(data):
    functions = read_functions(data / "programs/calls.ll")

    def get_names_with(field):
        return {name for name, function in functions.items() if getattr(function, field)}

    assert functions["main"].calls == ("spawn", "worker", "even", "apply", "borrowed", "*", "old")
    assert functions["main"].callbacks == ("worker",)
    assert functions["main"].references == ("chosen", "worker")
    assert functions["even"].calls == ("odd", "report")
    assert get_names_with("nocallback") == {"llvm.memcpy.p0.p0.i64", "llvm.ctpop.i32"}
    assert get_names_with("declaration") == get_names_with("nocallback") | {
        "spawn",
        "borrowed",
        "report",
    }
    assert get_names_with("optnone") == functions.keys() - get_names_with("declaration")
    assert get_names_with("escapes") == {"twice", "thrice", "square", "negate", "hidden"}
    assert get_names_with("internal") - get_names_with("address_taken") == {"even", "odd", "worker"}


def test_scc_order(data):
    functions = read_functions(data / "programs/calls.ll")
    assert " ".join("+".join(names) for _, names in iter_lazy_sccs(functions)) == (
        "factorial apply copy slow even+odd old chosen worker main "
        "hidden negate twice square thrice"
    )
    legacy = [unit.name for unit, _ in iter_legacy_sccs(functions)]
    assert legacy[14:20] == ["(worker)", "(odd, even)", "(borrowed)", "(old)", "(main)", "(chosen)"]


def test_a_library_function_needs_its_name_and_its_type(read_ir):
    strlen = "define {0} @strlen(ptr %s) {{ ret {0} 0 }}\n"
    assert read_ir(strlen.format("i64"))["strlen"].library
    assert not read_ir(strlen.format("i32"))["strlen"].library
    assert read_ir('target datalayout = "e-p:32:32"\n' + strlen.format("i32"))["strlen"].library


def test_quoted_names_and_strings_are_not_parsed_as_code(read_ir):
    functions = read_ir(r"""
        declare void @"\01_open"()
        declare void @"*"()
        define available_externally void @0() { ret void }
        define void @"caf\C3\A9 (@0)"() "note"="optnone" personality ptr @0 {
          call void asm "call @0( label %x", ""()
          invoke void @"*"() to label %"a: b" unwind label %pad
        "a: b":
          br label %"a: b"
        pad:
          %caught = landingpad ptr cleanup
          call void @"\01_open"()
          ret void
        }""")
    assert list(functions) == [r'"\01_open"', '"*"', "@0", "café (@0)"]
    assert functions["@0"].available_externally
    cafe = functions["café (@0)"]
    assert cafe.calls == ("*", '"*"', r'"\01_open"')
    assert (cafe.loops, cafe.references, cafe.optnone) == ((Nest("a: b"),), (), False)


def test_calls_of_every_form(read_ir):
    functions = read_ir("""
        %pair = type {i64, i64}
        declare %pair @variadic(i32, ...)
        declare <2 x float> @vector({i32, i32}, ptr byval(%pair))
        define internal void @held() { ret void }
        define void @f(ptr %p, ...) {
          call %pair (i32, ...) @variadic(i32 1, double 2.0) cold
          call nofpclass(nan) <2 x float> @vector({i32, i32} undef, ptr byval(%pair) %p)
          call void inttoptr (i64 8 to ptr)() ["deopt"(ptr @held)]
          musttail call void (ptr, ...) %p(ptr %p, ...)
          ret void
        }""")
    assert functions["f"].calls == ("variadic", "vector", "*", "*")
    assert functions["f"].references == ("held",)


def test_typed_pointers_of_old_releases(read_ir):
    functions = read_ir("define void @f(void ()* %p) { call void %p() ret void }")
    assert functions["f"].calls == ("*",)


@pytest.mark.parametrize("name", ["loops", "jumps", "calls"])
def test_saving_keeps_the_program(data, name):
    functions = read_functions(data / f"programs/{name}.ll")
    assert list(round_trip_functions(functions).items()) == list(functions.items())


def test_regions_beyond_max_nesting_keep_their_order(read_ir):
    n = 20 * MAX_NESTING
    arms = (
        f"b{i}: br i1 %c, label %j{i}, label %b{i + 1} j{i + 1}: br label %j{i}" for i in range(n)
    )
    functions = read_ir(format_function(*arms, f"b{n}: br label %j{n}", "j0: ret void"))
    names = [unit.name for unit in functions["f"].region_order]
    assert names[:-1] == [f"b{i} => j{i}" for i in reversed(range(n))]
    assert round_trip_functions(functions) == functions


def test_the_limit_on_loop_depth(read_ir):
    def format_loop_nest(n):
        heads = (f"b{i}: br label %b{i + 1}" for i in range(n))
        tails = (f"b{n + i}: br i1 %c, label %b{n - 1 - i}, label %b{n + i + 1}" for i in range(n))
        return format_function(*heads, *tails, f"b{2 * n}: ret void")

    assert (
        len(round_trip_functions(read_ir(format_loop_nest(MAX_NESTING)))["f"].loop_order)
        == MAX_NESTING
    )
    with pytest.raises(InputError, match=r"program\.ll: loops are nested too deeply"):
        read_ir(format_loop_nest(MAX_NESTING + 1))


def test_the_limit_on_references(data, monkeypatch):
    monkeypatch.setattr(llvm_calls, "MAX_CONSTANT_VISITS", 3)
    with pytest.raises(InputError, match=r"calls\.ll: .* too many constants"):
        read_functions(data / "programs/calls.ll")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(read_ir, data, encoding):
    path = data / "programs/jumps.ll"
    assert read_ir(path.read_text().replace("\n", "\r\n").encode(encoding)) == read_functions(path)


INVALID = "define i32 @f() {\n  %x = add i32 %x, 1\n  ret i32 %x\n}\n"
DEBUG = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
DEEP = f'@g = global {"{" * 1500}ptr{"}" * 1500} undef, partition "@"\ndeclare void @f()'
FUTURE = 'declare void @f() marvellous\n!llvm.ident = !{!0}\n!0 = !{!"clang version 99.1.0"}\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\r\ndefine void @f() {\r\n  jump\r\n}", r"\.ll:3: .*expected instruction opcode$"),
        ("define void @f() {\n  call void @g()\n  ret void\n}", r"\.ll:2: .*undefined value '@g'"),
        (INVALID, r"\.ll: .*Only PHI nodes.*%x = add"),
        (INVALID + DEBUG, r"\.ll: .*Only PHI nodes"),
        (FUTURE, r"\.ll:1: .*comes from clang 99: upgrade llvmlite"),
        (DEEP, r"\.ll: a constant or a type is nested too deeply"),
        ("", r"\.ll: this IR has no functions"),
        ("declare void @f()\n\0declare void @g()", r"\.ll:2: .*NUL"),
        (b"BC\xc0\xde\x35\x14", r"\.ll: this is bitcode.*llvm-dis"),
        (b"declare void @f()\n; caf\xe9\n", r"\.ll:2: this is not UTF-8"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_ir(read_ir, content, message):
    with pytest.raises(InputError, match=message):
        read_ir(content)


def test_unreadable_or_non_ir_file(data, tmp_path):
    for path, message in [
        (tmp_path / "absent.ll", r"absent\.ll: cannot read it: No such file"),
        (tmp_path, "cannot read it"),
        (data / "programs/loops.c", r"loops\.c:1: .*clang -S -emit-llvm"),
    ]:
        with pytest.raises(InputError, match=message):
            read_functions(path)


def test_the_command_line(command, data):
    status, out, _ = command("run", "scenarios/tour", "--program", data / "programs/loops.ll")
    assert status == 0
    assert out.index("on Function 'sum'") < out.index("on Function 'straight'")


def test_missing_llvmlite_reports_the_install_command(data):
    script = (
        "import sys, pmkit.cli; sys.modules['llvmlite'] = None; exit(pmkit.cli.main(sys.argv[1:]))"
    )
    arguments = ["run", "scenarios/tour", "--program", data / "programs/loops.ll"]
    process = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    (line,) = process.stderr.splitlines()
    assert (process.returncode, process.stdout) == (2, "")
    assert 'pip install ".[ir]"' in line


def test_loop_form_is_found_for_another_target(data, tmp_path, capfd):
    text = (data / "faults/non-canonical-loop.ll").read_text().replace("%c) {", "%c) #0 {")
    text += 'attributes #0 = { "target-cpu"="apple-m1" "target-features"="+neon" }\n'
    (path := tmp_path / "program.ll").write_text(f'target triple = "arm64-apple-macosx"\n{text}')
    function = read_functions(path)["f"]
    assert function.needs_loop_simplify and not function.needs_lcssa
    assert capfd.readouterr().err == ""
