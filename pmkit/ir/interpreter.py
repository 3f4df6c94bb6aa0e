"""The interpreter. Integers have 64 bits and wrap around, and every variable starts at 0."""

from collections.abc import Mapping, Sequence
from itertools import count

from pmkit.errors import MAX_CHAIN, InputError, check_limit, make_limit_error
from pmkit.model.cfg import OPERATORS, Cfg

MAX_STEPS = 200_000


def wrap_integer(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


def interpret_call(
    functions: Mapping[str, Cfg], name: str, arguments: Sequence[int], max_steps: int = MAX_STEPS
) -> int:
    step_counter = count()

    def call_function(name: str, arguments: Sequence[int], depth: int) -> int:
        if name not in functions:
            raise InputError(f"{name!r} has no code to run")
        check_limit(depth, MAX_CHAIN, "calls are nested too deeply")
        cfg = functions[name]
        if len(arguments) != len(cfg.parameters):
            raise InputError(f"{cfg.signature} cannot take {len(arguments)} arguments")
        variables, block = dict(zip(cfg.parameters, arguments, strict=True)), cfg.entry
        while True:
            for op, target, args, labels, callee in cfg.blocks[block]:
                if next(step_counter) == max_steps:
                    raise make_limit_error("the program takes too many steps", max_steps)
                values = [variables.get(arg, 0) if isinstance(arg, str) else arg for arg in args]
                match op:
                    case "return":
                        return values[0]
                    case "goto":
                        block = labels[0]
                    case "if":
                        block = labels[0] if values[0] else labels[1]
                    case "copy":
                        variables[target] = values[0]
                    case "call":
                        variables[target] = call_function(callee, values, depth + 1)
                    case _:
                        variables[target] = wrap_integer(OPERATORS[op](*values))

    return call_function(name, arguments, 0)
