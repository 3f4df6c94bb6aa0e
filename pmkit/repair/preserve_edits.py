"""Edits of what a pass preserves, and of the flags that decide which results that includes."""

from collections.abc import Sequence

from pmkit.explain.formatting import quote_name
from pmkit.formats.cpp.statements import format_statement
from pmkit.model.measurements import is_llvm_pass, is_refuted
from pmkit.model.passes import MACHINE, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import (
    Preservation,
    filter_preservable,
    find_broken_analyses,
    get_preservation,
)
from pmkit.model.standard import INNER_PROXY
from pmkit.repair.edits import (
    Edit,
    Risk,
    append_keys,
    exclude_keys,
    format_diff,
    format_names,
    set_fields,
)


def add_preserved(pipeline: Pipeline, decl: Pass, key: str, transitive: bool = True) -> Edit | None:
    """Preserve `key` and, if `transitive`, its transitive requirements, unless one is broken."""
    providers = pipeline.get_provider_keys(pipeline.declared[key])
    is_immutable = {pipeline.declared[k].kind for k in providers} - {"group"} == {"immutable"}
    if is_immutable or get_preservation(pipeline, decl, key):
        return None
    kind = pipeline.declared[key].kind
    if not pipeline.is_legacy and kind == MACHINE != decl.kind:
        return _preserve_machine_analyses(pipeline, decl)
    preserved, keys = pipeline.get_preserved_set(decl), [key]
    for current in keys if transitive else ():  # `keys` is a worklist.
        pairs = pipeline.find_unpreserved_transitive([*preserved, *keys])
        keys += dict.fromkeys(required for analysis, required in pairs if analysis == current)
    if decl.breaks and set(keys) & set(find_broken_analyses(pipeline, decl)):
        return None
    if any(is_refuted(decl, pipeline.declared[other], pipeline.declared) for other in keys):
        return None
    name, names = quote_name(decl), format_names(pipeline, *keys)
    preservation = get_preservation(pipeline, decl.replace(preserves=(*decl.preserves, *keys)), key)
    needs_proxy = preservation is Preservation.PROXY_LOST and decl.kind == "module"
    if needs_proxy and is_llvm_pass(decl):
        return None  # It would have to clear the results of each function that it deletes.
    flags = {"preserves_proxies": True} if needs_proxy else {}
    return Edit(
        f"Preserve {names} in {name}.",
        format_diff(pipeline, "+", "preserves", *exclude_keys(keys, preserved))
        + tuple(f"+ {format_statement(pipeline, flag)}" for flag in flags),
        decl.key,
        lambda old: {"preserves": (*old.preserves, *keys), **flags},
    ).with_risk(Risk.CLAIM, f"{name} keeps {names} valid")


def _preserve_machine_analyses(pipeline: Pipeline, decl: Pass) -> Edit | None:
    """An IR pass can preserve machine results only all together, and with their proxies."""
    if any(pipeline[key].kind == MACHINE for key in find_broken_analyses(pipeline, decl)):
        return None
    proxies = [INNER_PROXY["function", MACHINE]]
    proxies += [key for (outer, _), key in INNER_PROXY.items() if outer == decl.kind == "module"]
    name, keys = quote_name(decl), exclude_keys(proxies, decl.preserves)
    return Edit(
        f"Preserve all machine function analyses in {name}.",
        format_diff(pipeline, "+", "preserves", *keys)
        + format_diff(pipeline, "+", "preserves_all_on", MACHINE),
        decl.key,
        lambda old: {
            "preserves": (*old.preserves, *keys),
            "preserves_all_on": (*old.preserves_all_on, MACHINE),
        },
    ).with_risk(Risk.CLAIM, f"{name} keeps every machine function analysis valid")


def remove_preserved(pipeline: Pipeline, decl: Pass, key: str, used: Sequence[str]) -> Edit | None:
    """Stop preserving `key`. A preserved set that includes it becomes a list of `used` results."""

    def list_claims(old: Pass) -> list[str]:
        keys = [*filter_preservable(pipeline, old, used), *pipeline.get_preserved_set(old)]
        declared = (k for k in keys if get_preservation(pipeline, old, k).is_declared)
        return [*dict.fromkeys([*declared, *old.preserves])]

    claims = list_claims(decl)
    if not (removed := [k for k in (key, pipeline[key].implements) if k in claims]):
        return None
    for current in removed:  # A worklist: nothing that requires these transitively is preserved.
        removed += [k for k in claims if current in pipeline[k].transitive and k not in removed]

    def get_changes(old: Pass) -> dict[str, object]:
        other_kinds = exclude_keys(old.preserves_all_on, [pipeline[k].kind for k in removed])
        sets = {
            Preservation.ALL: ("preserves_all", False),
            Preservation.ALL_ON_UNIT: ("preserves_all_on", other_kinds),
            Preservation.CFG: ("preserves_cfg", False),
        }
        new = old
        for preservation, (field, value) in sets.items():
            if any(get_preservation(pipeline, new, k) is preservation for k in removed):
                new = new.replace(**{field: value})
        lost = (k for k in list_claims(old) if k in used and not get_preservation(pipeline, new, k))
        listed = old.preserves + exclude_keys(lost, find_broken_analyses(pipeline, old))
        changes = {field: getattr(new, field) for field, _ in sets.values()}
        return {**changes, "preserves": exclude_keys(dict.fromkeys(listed), removed)}

    new = decl.replace(**get_changes(decl))
    flags = [f for f in ("preserves_all", "preserves_cfg") if getattr(decl, f) != getattr(new, f)]
    code = [f"- {format_statement(pipeline, flag)}" for flag in flags]
    for field in "preserves_all_on", "preserves":
        before, after = getattr(decl, field), getattr(new, field)
        code += format_diff(pipeline, "-", field, *exclude_keys(before, after))
        code += format_diff(pipeline, "+", field, *exclude_keys(after, before))
    summary = f"Stop preserving {format_names(pipeline, *removed)} in {quote_name(decl)}."
    return Edit(summary, tuple(code), decl.key, get_changes)


def abandon_analysis(pipeline: Pipeline, decl: Pass, key: str) -> Edit | None:
    """Under the new manager, invalidate `key` and `decl.breaks`, whatever else is preserved."""
    keys = exclude_keys(dict.fromkeys([key, *decl.breaks]), decl.abandons)
    if pipeline.is_legacy or key not in keys:
        return None
    summary = f"Abandon {format_names(pipeline, *keys)} in {quote_name(decl)}."
    return append_keys(pipeline, decl, summary, "abandons", *keys)


def make_stateless(decl: Pass) -> Edit:
    summary = f"Make {quote_name(decl)} stateless, so that only abandoning it invalidates it."
    assumes = f"{quote_name(decl)} stays valid after every pass that does not abandon it"
    return set_fields(decl, summary, stateless=True).with_risk(Risk.CLAIM, assumes)


def clear_cfg_only(decl: Pass) -> Edit | None:
    summary = f"Stop registering {quote_name(decl)} as CFG-only."
    return set_fields(decl, summary, cfg_only=False) if decl.cfg_only else None
