"""A proxy that behaves as a C++ reference: its target is looked up on every use."""

import operator
from collections.abc import Callable
from copy import deepcopy
from typing import Any


def _forward_call(function: Callable[..., Any], swapped: bool = False) -> Callable[..., Any]:
    def call_on_target(self: Reference, *arguments: Any) -> Any:
        target = self._get_target()
        return function(*arguments, target) if swapped else function(target, *arguments)

    return call_on_target


class Reference:
    def __init__(self, get_target: Callable[[], Any]) -> None:
        self._get_target = get_target

    __getattr__, __deepcopy__ = _forward_call(getattr), _forward_call(deepcopy)
    __repr__, __bool__ = _forward_call(repr), _forward_call(bool)
    __len__, __iter__ = _forward_call(len), _forward_call(iter)


# Python looks operators up on the class, so __getattr__ does not intercept them.
for _name in ("getitem", "setitem", "delitem", "contains", "eq", "lt", "le", "gt", "ge"):
    setattr(Reference, f"__{_name}__", _forward_call(getattr(operator, _name)))
for _name in ("add", "sub", "and", "or", "xor"):
    _operator = getattr(operator, f"__{_name}__")
    setattr(Reference, f"__{_name}__", _forward_call(_operator))
    setattr(Reference, f"__r{_name}__", _forward_call(_operator, swapped=True))
