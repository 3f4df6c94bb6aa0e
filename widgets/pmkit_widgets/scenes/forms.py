"""The pipeline's entries, the palette, and the fields of a pass or a function."""

from collections.abc import Collection, Iterable, Iterator

from pmkit import bundled
from pmkit.model.catalog import declare_registered, get_registrations_by_key
from pmkit.model.passes import KINDS, REFERENCE_FIELDS, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import INDIRECT, Function
from pmkit_widgets.scenes import Data
from pmkit_widgets.scenes.declarations import get_edit_target, get_members, hash_entries
from pmkit_widgets.scenes.search import format_terms

ENTRY_ACTIONS = "order", "add", "remove"


def build_entries_scene(
    pipeline: Pipeline, selected: str, entry: int | None, allowed: Collection[str] | None = None
) -> Data:
    """List the entries, and the fields of the `selected` pass. `entry` is one of its indices.

    `allowed` restricts the actions and the fields.
    """
    actions = {*ENTRY_ACTIONS} if allowed is None else {*allowed}
    has_all_fields = "add" in actions  # A new pass needs a whole declaration.
    keys = [key for key, _ in pipeline.entries]
    if entry is None or keys[entry : entry + 1] != [selected]:
        entry = keys.index(selected) if selected in keys else None
    scene: Data = {
        "entries": [*map(_summarize_pass, pipeline.added)],
        "declared": [_summarize_pass(d) for key, d in pipeline.passes.items() if key not in keys],
        "entry": entry,
        "digest": hash_entries(pipeline),
        "actions": {action: action in actions for action in ENTRY_ACTIONS},
        "hasFields": has_all_fields or bool(actions - {*ENTRY_ACTIONS}),
    }
    if selected in pipeline and scene["hasFields"]:
        decl = pipeline[selected] if entry is None else pipeline.added[entry]
        fields = _iter_pass_fields(pipeline, decl)
        scene["form"] = {
            "which": selected if entry is None else get_edit_target(pipeline, entry),
            "key": selected,
            "name": decl.name,
            "deletable": selected in pipeline.passes and "remove" in actions,
            "fields": [field for field in fields if has_all_fields or field["name"] in actions],
        }
    return scene


def build_palette(pipeline: Pipeline) -> list[Data]:
    """List the passes that can be added: the pipeline's own, then LLVM's, the most active first."""
    is_legacy = pipeline.is_legacy or "machinemoduleinfo" in pipeline  # Or a ported back end.
    decls = {**pipeline.passes, **(bundled.palette() if is_legacy else {}), **pipeline.declared}
    rows = {} if is_legacy else get_registrations_by_key()
    # A preset is not a pass, and the pipeline's own pass hides LLVM's with the same key.
    rows = {
        key: row
        for key, row in rows.items()
        if not row.expansions and (key not in decls or decls[key].name == row.class_name)
    }
    offers = [
        _make_offer(d, key) for key, d in decls.items() if key not in rows and d.kind != "group"
    ]
    for key, row in sorted(rows.items(), key=lambda item: -item[1].measurement.changes):
        for parameter in row.usage or [""]:
            label = f"{row.name}<{parameter}>" if parameter else row.name
            offer = _make_offer(decls.get(key) or declare_registered(row), label)
            offers.append(offer | {"text": row.format_text(parameter)})
    return sorted(
        offers, key=lambda offer: (offer["key"] not in pipeline.passes, "text" not in offer)
    )


def _make_offer(decl: Pass, label: str) -> Data:
    terms = format_terms(decl.key if label == decl.argument else label, decl.name, decl.argument)
    return {**_summarize_pass(decl), "label": label, "terms": terms}


def build_program_scene(pipeline: Pipeline, name: str) -> Data:
    if not (names := [*pipeline.functions]):
        return {"functions": []}
    function = pipeline.functions.get(name) or pipeline.functions[names[0]]
    return {"functions": names, "name": function.name, "fields": [*_iter_fields(function, names)]}


def _summarize_pass(decl: Pass) -> Data:
    summary = {"key": decl.key, "name": decl.name, "kind": decl.kind, "analysis": decl.analysis}
    return summary | ({"unknown": True} if decl.unknown_usage else {})


def _iter_pass_fields(pipeline: Pipeline, decl: Pass) -> Iterator[Data]:
    for field in _iter_fields(decl, pipeline.declared):
        name = field["name"]
        if name == "kind":
            field |= {"type": "choice", "options": KINDS}
        elif name in REFERENCE_FIELDS:
            field["value"] = get_members(decl, name)
        elif name == "changes":
            units = (u.name for f in pipeline.functions.values() for u in (f.unit, *f.loop_order))
            field |= {"type": "units", "value": decl.changes, "options": [*dict.fromkeys(units)]}
        elif field["type"] == "list":
            field["options"] = None  # Its items are not keys, so they are typed.
        yield field


def _iter_fields(record: Pass | Function, options: Iterable[str]) -> Iterator[Data]:
    """Yield a control for each field of `record`, so that a new field needs no code here."""
    file_data = record.to_data() if isinstance(record, Function) else {}
    for name in record.VALIDATORS:
        value = getattr(record, name)
        if name in ("loops", "calls", "declaration") and file_data.get("code"):
            continue  # These are derived from the code.
        if name == "code":
            yield {"name": name, "type": "code", "value": value}
        elif name in ("loops", "regions"):
            yield {"name": name, "type": "nests", "value": file_data.get(name, [])}
        elif isinstance(value, tuple):
            choices = [*options, *[INDIRECT] * (name == "calls")]
            yield {"name": name, "type": "list", "value": value, "options": choices}
        elif isinstance(value, bool | str):
            control = "text" if isinstance(value, str) else "flag"
            yield {"name": name, "type": control, "value": value}
