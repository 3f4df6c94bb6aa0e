"""The interface for pass bodies: the two decorators, and `Requests`."""

from collections.abc import Callable, Collection
from typing import Any, overload

from pmkit.errors import InputError, make_name_error
from pmkit.model.cfg import Cfg
from pmkit.model.passes import MACHINE, REFERENCE_FIELDS, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import Unit

type Body = Callable[[Any, Requests], Any]
"""Takes a `Cfg` or, for a module or CGSCC pass, a mapping from function names to them."""

type GetValue = Callable[[str, str, bool], Any]
"""Takes a key, a function's name or "", and whether the result is required."""


class Requests:
    """A body's second argument: its interface to the pass manager."""

    def __init__(
        self, pipeline: Pipeline, unit: Unit, scope: Collection[str], get_value: GetValue
    ) -> None:
        self._pipeline, self._scope, self._get_value = pipeline, scope, get_value
        self.unit = unit
        """The IR unit that the pass runs on. A loop is named by its header."""

    def get_analysis(self, analysis: str | Pass, function: str | Cfg = "") -> Any:
        """getAnalysis, or getResult. A module pass gives `function` for a function analysis."""
        return self._request_analysis(analysis, function, required=True)

    def get_analysis_if_available(self, analysis: str | Pass, function: str | Cfg = "") -> Any:
        """getAnalysisIfAvailable, or getCachedResult: None unless the result is available."""
        return self._request_analysis(analysis, function, required=False)

    def _request_analysis(self, analysis: str | Pass, function: str | Cfg, required: bool) -> Any:
        decl = self._pipeline[analysis.key if isinstance(analysis, Pass) else analysis]
        name = function.name if isinstance(function, Cfg) else function
        if name and name not in self._scope:
            if name in self._pipeline.functions:
                raise InputError(f"a pass on {self.unit} cannot request a result for {name!r}")
            raise make_name_error("function", name, self._scope)
        kind = self._pipeline.defaults.get(decl.key, decl).kind
        is_inner_request = (
            kind in ("function", "loop", "region", MACHINE) and not self.unit.function
        )
        if is_inner_request and not name:
            raise InputError(f"{decl.key!r} analyzes one function: give the `function` argument")
        return self._get_value(decl.key, name if is_inner_request else "", required)


class PassDecorator:
    """Converts a function into a `Pass`. The key and the fields are optional arguments."""

    def __init__(self, **fixed_fields: object) -> None:
        self.fixed_fields = fixed_fields

    @overload
    def __call__(self, key: Body, /) -> Pass: ...
    @overload
    def __call__(self, key: str = "", /, **fields: Any) -> Callable[[Body], Pass]: ...
    def __call__(self, key: str | Body = "", /, **fields: Any) -> Pass | Callable[[Body], Pass]:
        if not isinstance(key, str):
            return self()(key)
        for field in fields.keys() & set(REFERENCE_FIELDS):
            if isinstance(fields[field], list | tuple):
                fields[field] = [k.key if isinstance(k, Pass) else k for k in fields[field]]
        return lambda body: Pass(
            key or body.__name__.replace("_", "-"), **{**fields, **self.fixed_fields, "body": body}
        )


analysis = PassDecorator(analysis=True)
"""The function returns the result. It receives a copy of the code."""

transform = PassDecorator()
"""The function changes the code, and returns whether it did."""
