"""Writes a pipeline as the text of `opt -passes=`."""

from collections.abc import Callable

from pmkit.model.nesting import Adaptor, build_adaptor_tree
from pmkit.model.pipeline import Pipeline


def format_passes(pipeline: Pipeline, get_name: Callable[[int], str] | None = None) -> str:
    """`get_name`, if given, overrides the text of the entry at each index."""

    def format_item(item: Adaptor | int) -> str:
        if isinstance(item, Adaptor):
            return f"{item.name}({','.join(map(format_item, item.children))})"
        if get_name:
            return get_name(item)
        decl = pipeline.added[item]
        name = decl.argument or decl.key
        if decl.analysis:
            return f"require<{name}>"
        return f"{name}<{decl.parameters}>" if decl.parameters else name

    return ",".join(map(format_item, build_adaptor_tree(pipeline).children))
