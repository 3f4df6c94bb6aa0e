"""Gives Pyodide's Python 3.14 the `__lazy_modules__` of 3.15, because it compiles every import.

In the modules directly under pmkit_widgets, every import is lazy.
"""

import builtins
import sys
from collections import UserDict
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any


class LazyImport:
    """The result of `__import__`. A `from` statement then takes attributes of it."""

    def __init__(self, resolve: Callable[..., Any]) -> None:
        self._resolve = resolve

    def __getattr__(self, name: str) -> LazyImport:
        return LazyImport(lambda: getattr(self._resolve(name), name))


class LazyBuiltins(dict[str, Any]):
    """A name that is not in a module's globals is looked up here, which resolves its import."""

    def __init__(self, module: ModuleType) -> None:
        super().__init__(vars(builtins), __import__=self._import_module)
        self.module, self.imports = module, dict[str, LazyImport]()

    def __missing__(self, name: str) -> Any:
        value = vars(self.module)[name] = self.imports[name]._resolve()
        return value

    def get_attribute(self, name: str) -> Any:
        if name not in self.imports:
            raise AttributeError(f"module {self.module.__name__!r} has no attribute {name!r}")
        return self[name]

    def _import_module(self, name: str, globals: Any, locals: Any, names: Any, level: int) -> Any:
        lazy_names = globals.get("__lazy_modules__", ())
        is_lazy = name in lazy_names or self.module.__package__ == "pmkit_widgets"
        if is_lazy and isinstance(locals, ModuleScope) and (names or "." not in name):
            return LazyImport(lambda *attributes: __import__(name, fromlist=attributes))
        return __import__(name, globals, locals, names, level)


class ModuleScope(UserDict[str, Any]):
    """The locals of a module's body. They are its globals, except for the lazy imports."""

    def __init__(self, lazy_builtins: LazyBuiltins) -> None:
        self.data, self._imports = vars(lazy_builtins.module), lazy_builtins.imports

    def __setitem__(self, name: str, value: Any) -> None:
        (self._imports if type(value) is LazyImport else self.data)[name] = value


class LazyImporter(SourceFileLoader):
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith("pmkit") else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        code, namespace = self.source_to_code(self.get_data(self.path), self.path), vars(module)
        if "__lazy_modules__" not in code.co_names and module.__package__ != "pmkit_widgets":
            return exec(code, namespace)
        lazy_builtins = LazyBuiltins(module)
        namespace.update(__builtins__=lazy_builtins, __getattr__=lazy_builtins.get_attribute)
        return exec(code, namespace, ModuleScope(lazy_builtins))


sys.meta_path.insert(0, LazyImporter)
