"""The value of `Trace.builds`."""

import operator
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from pmkit.model.pipeline import Pipeline


def _forward_to_counter(operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Any:
    """Counter's operators look up each operand's keys in the other, which must not raise."""

    def apply_operation(self: BuildCounts, other: object) -> Any:
        operands = self.copy(), other.copy() if isinstance(other, BuildCounts) else other
        return operation(*operands[:: -1 if is_reflected else 1])

    return apply_operation


class BuildCounts(Counter[str]):
    """Counts by key. Indexing takes any name of a pass, and raises InputError for other text."""

    def __init__(self, counts: Mapping[str, int], pipeline: Pipeline) -> None:
        super().__init__(counts)
        self._pipeline = pipeline

    def __missing__(self, name: str) -> int:
        return self.get(self._pipeline[name].key, 0)

    def copy(self) -> Counter[str]:  # type: ignore[override]
        return Counter(dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return BuildCounts, (dict(self), self._pipeline)

    def __repr__(self) -> str:
        return repr(self.copy())

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _forward_to_counter,
        (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
    )
    _ARITHMETIC = operator.add, operator.sub, operator.and_, operator.or_
    __add__, __sub__, __and__, __or__ = map(_forward_to_counter, _ARITHMETIC)
    __radd__, __rsub__, __rand__, __ror__ = (_forward_to_counter(op, True) for op in _ARITHMETIC)
