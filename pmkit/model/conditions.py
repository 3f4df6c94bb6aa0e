"""The conditions of a request that depend only on the program. See `Pass.conditions`."""

from collections.abc import Callable, Iterable, Mapping

from pmkit.model.program import Function

type Selector = Callable[[Function, Mapping[str, Function]], Iterable[str]]
"""Given a function in the unit of a pass and all functions: those on which the pass requests."""


def _select_with_loops(function: Function, functions: Mapping[str, Function]) -> list[str]:
    return [function.name] * bool(function.loops)


def _select_call_ends(function: Function, functions: Mapping[str, Function]) -> list[str]:
    """The inliner analyzes both ends of each call to a definition."""
    callees = [n for n in function.direct_calls if n in functions and not functions[n].declaration]
    return [function.name, *callees] if callees else []


def _select_internal_caller(function: Function, functions: Mapping[str, Function]) -> list[str]:
    """GlobalOpt looks for cold calls only up to the first callee that it cannot rewrite."""
    first = next((name for name in function.calls if not name.startswith("llvm.")), "")
    callee = functions.get(first)
    return [function.name] * bool(callee and callee.internal and not callee.address_taken)


SELECTORS: dict[str, Selector] = {
    "loops": _select_with_loops,
    "calls": _select_call_ends,
    "internal-call": _select_internal_caller,
}


def select_functions(
    condition: str, scope: Iterable[Function], functions: Mapping[str, Function]
) -> Iterable[str]:
    """Return the distinct names that `condition` selects for the functions in `scope`."""
    select = SELECTORS[condition]
    return dict.fromkeys(name for function in scope for name in select(function, functions))
