"""Restates the pipeline that is inferred from a new-manager log for the legacy manager."""

from collections.abc import Iterable
from typing import Any

from pmkit.model.passes import BUILTIN, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.standard import LOOP_PRESERVED, PROXIES


def convert_to_legacy(pipeline: Pipeline) -> Pipeline:
    """Keep only what the legacy manager can always schedule: requirements within one level."""
    analyses = {
        key: decl for key, decl in pipeline.declared.items() if decl.analysis and key not in PROXIES
    }
    kinds = {
        key: "immutable" if decl.stateless and not decl.transitive else decl.kind
        for key, decl in analyses.items()
    }
    loop_keys = [key for key in LOOP_PRESERVED if key in analyses]

    def select_required(keys: Iterable[str], kind: str) -> list[str]:
        return [
            key for key in keys if kind != "immutable" and kinds.get(key) in (kind, "immutable")
        ]

    def convert_pass(decl: Pass) -> dict[str, Any]:
        implicit = loop_keys * (decl.kind == "loop")
        # A loop pass invalidates no function analysis that would end its manager.
        outer = [key for key in analyses if decl.kind == "loop" and kinds[key] != "loop"]
        preserved = [key for key in decl.preserves if key in analyses and key not in decl.abandons]
        return {
            "name": decl.name,
            "kind": decl.kind,
            "requires": [*implicit, *select_required(decl.required, decl.kind)],
            "preserves": list(dict.fromkeys([*preserved, *outer])),
            "preserves_all": decl.preserves_all or not decl.changes,
            "changes": bool(decl.changes),
        }

    passes: dict[str, Any] = {decl.key: {"kind": decl.kind} for decl in pipeline.added}
    for key, decl in analyses.items():
        fields = {"name": decl.name, "kind": kinds[key], "analysis": True}
        passes[key] = fields | {"requires": select_required(decl.required, kinds[key])}
    # The legacy managers depend on their own declarations of these.
    passes |= {
        key: BUILTIN[key].replace(name=analyses[key].name) for key in BUILTIN if key in analyses
    }
    entries = [
        decl.key if decl.analysis else {"pass": decl.key, **convert_pass(decl)}
        for decl in pipeline.added
    ]
    return Pipeline(entries, passes, pipeline.functions)
