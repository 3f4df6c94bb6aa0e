"""Edits of the new manager's loop adaptors."""

from pmkit.explain.formatting import quote_name
from pmkit.model.nesting import get_default_adaptors
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.pipeline_data import Entry
from pmkit.repair.edits import Edit
from pmkit.trace.schedule import Node


def _split_adaptors(decl: Pass) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the adaptors of `decl` outside its loop adaptor, and the rest."""
    path = decl.adaptors or get_default_adaptors(decl)
    outer = tuple(name for name in path if not name.removeprefix("+").startswith("loop"))
    return outer, path[len(outer) :]


def _move_to_mssa(pipeline: Pipeline, indices: list[int]) -> Pipeline:
    """Put the entries at `indices` in loop-mssa, without merging that with an adjacent adaptor."""
    entries = list(pipeline.entries)
    previous: tuple[str, ...] = ()
    for index, decl in enumerate(pipeline.added):
        outer, inner = _split_adaptors(decl)
        is_boundary = (index in indices) != (index - 1 in indices)
        if inner and (index in indices or is_boundary):
            name = inner[0].removesuffix("-mssa") + "-mssa" if index in indices else inner[0]
            inner = ("+" * (is_boundary and previous == (*outer, name)) + name, *inner[1:])
            key, overrides = entries[index]
            edited = pipeline.edit(index, adaptors=outer + inner).entries[index]
            if outer + inner == (pipeline[key].adaptors or get_default_adaptors(decl)):
                edited = Entry(key, tuple(item for item in overrides if item[0] != "adaptors"))
            entries[index] = edited
        previous = tuple(name.removeprefix("+") for name in outer + inner)
    return pipeline.replace(entries=entries)


def add_mssa_adaptor(decl: Pass, includes_siblings: bool) -> Edit:
    """Move `decl` from `loop` to `loop-mssa`: with the adaptor's other passes, or alone."""

    def edit_entries(pipeline: Pipeline) -> Pipeline:
        for adaptor in pipeline.schedule().walk():
            if adaptor.manages == "loop" and adaptor.decl.argument == "loop":
                indices = [node.entry for node in adaptor.walk() if node.entry is not None]
                matches = [index for index in indices if pipeline.added[index].key == decl.key]
                if matches:
                    pipeline = _move_to_mssa(pipeline, indices if includes_siblings else matches)
        return pipeline

    if includes_siblings:
        summary = f"Change the adaptor of {quote_name(decl)} from loop to loop-mssa."
    else:
        summary = f"Run {quote_name(decl)} in a loop-mssa adaptor of its own."
    code = (
        "- createFunctionToLoopPassAdaptor(std::move(LPM));",
        "+ createFunctionToLoopPassAdaptor(std::move(LPM), /*UseMemorySSA=*/true);",
    )
    return Edit(summary, code, decl.key, edit_entries=edit_entries)


def remove_mssa_adaptor(decl: Pass) -> Edit:
    def get_changes(old: Pass) -> dict[str, object]:
        return {"adaptors": tuple(name.removesuffix("-mssa") for name in old.adaptors)}

    summary = f"Run {quote_name(decl)} in a loop adaptor without MemorySSA."
    return Edit(summary, (), decl.key, get_changes)


def invalidate_after(pipeline: Pipeline, loop_pass: Node, analysis: Pass) -> Edit | None:
    """End the loop adaptor after `loop_pass`, and add invalidate<> of `analysis` there."""
    if loop_pass.entry is None:
        return None
    key, class_name = f"invalidate<{analysis.argument}>", "InvalidateAnalysisPass<{}>"
    name = class_name.format(f"llvm::{analysis.name}")
    fields = {"name": name, "abandons": (analysis.key,), "changes": False}
    outer = tuple(name.removeprefix("+") for name in _split_adaptors(loop_pass.decl)[0])
    return Edit(
        f"Add {key} after the loop adaptor of {quote_name(loop_pass)}.",
        (f"+ FPM.addPass({class_name.format(analysis.name)}());",),
        key,
        lambda _: fields,
        at=loop_pass.entry + 1,
        is_new_pass=True,
        adaptors=() if outer == ("function",) else outer,
    )
