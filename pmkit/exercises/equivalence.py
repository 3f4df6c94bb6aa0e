"""Tests that the transformed program returns what the original does, on seeded inputs."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from random import Random

from pmkit import InputError, Trace
from pmkit.exercises.verdict import Objection
from pmkit.ir.interpreter import MAX_STEPS, interpret_call, wrap_integer
from pmkit.model.cfg import Cfg

type Functions = dict[str, Cfg]

INPUT_COUNT = 600
"""For each function and each of the four strategies of `iter_inputs`."""
STEP_BUDGET = 1_000_000
"""For the calls of a function that do not return. The step limit shrinks as it is used up."""
MIN_STEP_LIMIT = 200
SLOWDOWN = 20
"""The factor by which the transformed function may exceed the original's step limit."""
BOUNDARIES = [sign * 2**bits for bits in (7, 8, 15, 16, 31, 32, 62, 63) for sign in (1, -1)]


def find_miscompilation(trace: Trace) -> Objection | None:
    """Return the first input on which a function of `trace.ir.after` differs from the original."""
    changes = [change for change in trace.ir.changes if change.functions] if trace.ir else []
    if not changes:
        return None
    before, after = dict(changes[0].before), dict(changes[-1].after)
    constants = _list_constants(before, after)
    changed_names = {name for change in changes for name in change.functions}
    for name in sorted(before, key=lambda name: name not in changed_names):
        for arguments, expected, limit in _iter_results(before, name, constants):
            if (actual := _call_function(after, name, arguments, limit * SLOWDOWN)) == expected:
                continue
            versions = (dict(change.after) for change in changes)
            results = (_call_function(it, name, arguments, limit * SLOWDOWN) for it in versions)
            change = next(c for c, r in zip(changes, results, strict=True) if r != expected)
            call = f"{name}({', '.join(map(str, arguments))})"
            outcome = f"returns {actual}" if isinstance(actual, int) else f"fails ({actual})"
            reason = f"`{call}` should return {expected}, but now it {outcome}."
            return Objection(f"{reason} `{change.by.key}` miscompiles it.", change.step - 1)
    return None


def _iter_results(
    program: Functions, name: str, constants: Sequence[int]
) -> Iterator[tuple[tuple[int, ...], int, int]]:
    """Yield each input on which the function returns, with its result and the step limit."""
    budget = STEP_BUDGET
    for arguments in dict.fromkeys(iter_inputs(len(program[name].parameters), constants)):
        limit = max(MIN_STEP_LIMIT, min(MAX_STEPS, budget // 50 if any(arguments) else budget))
        if isinstance(result := _call_function(program, name, arguments, limit), int):
            yield arguments, result, limit
        else:
            budget -= limit * 10


def _call_function(
    program: Functions, name: str, arguments: Sequence[int], limit: int
) -> int | str:
    """Return the result of the call, or the reason why it has none."""
    try:
        return interpret_call(program, name, arguments, min(limit, 2 * MAX_STEPS))
    except InputError as error:
        return str(error).partition(":")[0]


def _list_constants(*programs: Functions) -> list[int]:
    instructions = (i for p in programs for cfg in p.values() for i in cfg.instructions())
    return sorted({arg for i in instructions for arg in i.args if isinstance(arg, int)}, key=abs)


def iter_inputs(arity: int, constants: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Yield small values, constants, one special value at a time, and random mixtures."""
    random, small = Random(0), sorted(range(-8, 9), key=lambda n: (abs(n), n < 0))
    width = max(2, int(INPUT_COUNT ** (1 / max(arity, 1))))
    yield from sorted(
        islice(product(small[:width], repeat=arity), INPUT_COUNT), key=lambda t: sum(map(abs, t))
    )
    yield from islice(product(constants[::-1], repeat=arity), INPUT_COUNT)
    special = [c * sign + d for d in (0, 1, -1) for c in constants for sign in (1, -1)]
    special += [boundary + d for boundary in BOUNDARIES for d in (0, 1, -1)]
    # A branch often tests a sum or a product of an argument.
    for a, b in islice(product(constants, repeat=2), INPUT_COUNT):
        special += [a + b, a - b, a // (b or 1)]
    special = [*dict.fromkeys(map(wrap_integer, special))]
    for value, index, other in islice(product(special, range(arity), (1, 0)), INPUT_COUNT):
        yield tuple(value if i == index else other for i in range(arity))
    pools = small, special[: 2 * len(constants)] or small, special, range(-1000, 1000)
    for _ in range(INPUT_COUNT):
        yield tuple(random.choice(random.choice(pools)) for _ in range(arity))
