"""Writes the smallest LLVM IR that has a program's functions, calls and loops."""

from collections.abc import Collection, Iterable, Iterator

from pmkit.model.callgraph import list_escaping
from pmkit.model.program import INDIRECT, Function, Nest


def _quote_name(name: str) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in name.encode()) + '"'


def _iter_loop_lines(loops: Iterable[Nest]) -> Iterator[str]:
    for loop in loops:
        header, exit_block = _quote_name(loop.name), _quote_name(f"{loop.name}.exit")
        yield f"  br label %{header}\n{header}:"
        yield from _iter_loop_lines(loop.inner)
        yield f"  br i1 %.again, label %{header}, label %{exit_block}\n{exit_block}:"


def format_skeleton(functions: Collection[Function], release: int) -> str:
    pointer, double_pointer = ("ptr", "ptr") if release >= 15 else ("void ()*", "void ()**")
    lines = [
        f"@{_quote_name('&' + name)} = global {pointer} @{_quote_name(name)}"
        for name in reversed(list_escaping([*functions]))  # LLVM reads the last variable first.
    ]
    for function in functions:
        signature = f"void @{_quote_name(function.name)}()"
        if function.declaration:
            lines.append(f"declare {signature}{' nocallback' * function.nocallback}")
            continue
        linkage = "available_externally" if function.available_externally else ""
        linkage = "internal" if function.internal else linkage
        attributes = "noinline optnone" if function.optnone else ""
        lines.append(f"define {linkage} {signature} {attributes} {{\nentry:")
        lines.append("  %.again = freeze i1 undef")  # LoopSimplify would fold a bare undef.
        callees = ("undef" if c == INDIRECT else f"@{_quote_name(c)}" for c in function.calls)
        lines += (f"  call void {callee}()" for callee in callees)
        for name in function.references + (function.name,) * function.address_taken:
            lines.append(f"  store volatile {pointer} @{_quote_name(name)}, {double_pointer} undef")
        lines += [*_iter_loop_lines(function.loops), "  ret void\n}"]
    return "\n".join(lines) + "\n"
