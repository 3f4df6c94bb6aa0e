"""An immutable snapshot of the code of a program."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from textwrap import indent

from pmkit.display import Drawable
from pmkit.errors import InputError
from pmkit.ir.interpreter import interpret_call
from pmkit.model.cfg import Cfg
from pmkit.model.cfg_text import parse_cfg
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import validate_code
from pmkit.model.validators import validate_at


class Program(Mapping[str, Cfg], Drawable):
    """The functions that have code, by name. Each lookup returns a copy."""

    def __init__(self, /, **functions: str | Cfg) -> None:
        def make_cfg(name: str, code: str | Cfg) -> Cfg:
            if isinstance(code, Cfg):
                return code.make_copy()
            return validate_at(lambda text: parse_cfg(validate_code(text), name), code, name)

        self._functions = {name: make_cfg(name, code) for name, code in functions.items()}

    def with_functions(self, changed: Mapping[str, Cfg]) -> Program:
        """Return a program that has the `changed` functions, and shares the others."""
        program = Program(**changed)
        program._functions = self._functions | program._functions
        return program

    def pipeline(self, *passes: Pass, manager: str = "legacy") -> Pipeline:
        """Return a pipeline on this program that adds the transforms and declares the analyses."""
        functions = {name: {"code": f"{cfg}\n"} for name, cfg in self._functions.items()}
        pipeline = Pipeline(functions=functions, rules={"manager": manager})
        for decl in passes:
            pipeline = pipeline.declare(decl) if decl.analysis else pipeline.add(decl)
        return pipeline

    def run(self, function: str, *arguments: int) -> int:
        """Return the value of `function`. Raise InputError if the call fails or hits a limit."""
        return interpret_call(self._functions, function, arguments)

    @property
    def answer(self) -> int | None:
        """The return value of `main`, or else of the first function, when all arguments are 0."""
        return self._outcome[0]

    @property
    def outcome(self) -> str:
        """A description of `answer`, or of why it is None."""
        return self._outcome[1]

    @cached_property
    def _outcome(self) -> tuple[int | None, str]:
        if not self:
            return None, "there is no code to run"
        name = "main" if "main" in self else next(iter(self))
        zeros = [0] * len(self[name].parameters)
        call = f"{name}({', '.join(map(str, zeros))})"
        try:
            answer = self.run(name, *zeros)
        except InputError as error:
            return None, f"{call} gives no answer ({error})"
        return answer, f"{call} returns {answer}"

    def __getitem__(self, name: str) -> Cfg:
        return self._functions[name].make_copy()

    def __contains__(self, name: object) -> bool:
        return name in self._functions

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)

    def __repr__(self) -> str:
        functions = (f"function {name}\n{indent(repr(cfg), '  ')}" for name, cfg in self.items())
        return "\n".join([*functions, self.outcome])
