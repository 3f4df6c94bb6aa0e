"""The legacy managers' own declarations. Each manager is a pass of an enclosing kind."""

from pmkit.model.passes import Pass


def _declare_manager(unit_kind: str, name: str, kind: str, *requires: str) -> Pass:
    key = f"<{unit_kind} manager>"
    return Pass(key, name=name, argument="", kind=kind, requires=requires, preserves_all=True)


MANAGERS = {
    "module": _declare_manager("module", "Module Pass Manager", "module"),
    "cgscc": _declare_manager("cgscc", "CallGraph Pass Manager", "module", "basiccg"),
    "function": _declare_manager("function", "Function Pass Manager", "module"),
    "loop": _declare_manager("loop", "Loop Pass Manager", "function", "loops", "domtree"),
    "region": _declare_manager("region", "Region Pass Manager", "function", "regions"),
}
"""By the kind of unit that each iterates over. Its first requirement enumerates those units."""
