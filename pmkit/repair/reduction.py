"""Reduces a pipeline, or -passes text, to a smallest one that still shows a finding."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from pmkit.errors import InputError
from pmkit.explain.faults import Finding
from pmkit.model.passes import REFERENCE_FIELDS, Pass
from pmkit.model.passes_syntax import Element, iter_leaves
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import INDIRECT


def minimize_items[T](items: Sequence[T], is_sufficient: Callable[[list[T]], bool]) -> list[T]:
    """Return a 1-minimal subsequence, by delta debugging. InputError counts as insufficient."""
    kept, size = list(items), len(items)
    while size:
        initial_count = len(kept)
        for start in reversed(range(0, initial_count, size)):
            candidate = kept[:start] + kept[start + size :]
            try:
                kept = candidate if is_sufficient(candidate) else kept
            except InputError:
                continue
        size = (size + 1) // 2 if size > 1 else int(len(kept) < initial_count)
    return kept


def find_same_finding(original: Finding, findings: Iterable[Finding]) -> Finding | None:
    """Return the finding with the code, the severity and the first two passes of `original`.

    Further passes are other victims or lesser causes, which a reduction is free to remove.
    """
    keys, kind = set(original.passes[:2]), (original.code, original.severity)
    return next((f for f in findings if (f.code, f.severity) == kind and keys <= {*f.passes}), None)


def reduce_pipeline(pipeline: Pipeline, is_sufficient: Callable[[Pipeline], bool]) -> Pipeline:
    """Remove functions, entries and then unused declarations. No pass changes its behavior."""

    def reduce_part[T](
        base: Pipeline, items: Sequence[T], select: Callable[[Pipeline, list[T]], Pipeline]
    ) -> Pipeline:
        return select(base, minimize_items(items, lambda kept: is_sufficient(select(base, kept))))

    previous_size, function_names = None, {*pipeline.functions}
    while (size := len(pipeline.entries) + len(pipeline.functions)) != previous_size:
        previous_size = size
        pipeline = reduce_part(pipeline, [*pipeline.functions], _select_functions)
        pipeline = reduce_part(pipeline, pipeline.entries, lambda p, kept: p.replace(entries=kept))
    used = {event.subject.key for _, event, _ in pipeline.run().iter_distinct()}
    used |= {entry.key for entry in pipeline.entries}
    unused = [key for key in pipeline.passes if key not in used]
    pipeline = reduce_part(pipeline, unused, lambda p, kept: _remove_passes(p, {*unused} - {*kept}))
    pruned = _remove_references(pipeline, ["changes"], function_names - {*pipeline.functions})
    return pruned if is_sufficient(pruned) else pipeline


def _select_functions(pipeline: Pipeline, names: list[str]) -> Pipeline:
    if not names:
        raise InputError("a reproducer needs a function")
    callees, functions = {INDIRECT, *names}, {}
    for name in names:
        function = pipeline.functions[name]
        fields = {f: getattr(function, f) for f in ("calls", "references") if not function.code}
        functions[name] = function.replace(
            **{field: [key for key in keys if key in callees] for field, keys in fields.items()}
        )
    return pipeline.replace(functions=functions)


def _remove_passes(pipeline: Pipeline, keys: Collection[str]) -> Pipeline:
    """Raise InputError if a remaining pass requires one of `keys`."""
    optional = [field for field in REFERENCE_FIELDS if field not in ("requires", "transitive")]
    passes = {key: decl for key, decl in pipeline.passes.items() if key not in keys}
    return _remove_references(pipeline, optional, keys, passes)


def _remove_references(
    pipeline: Pipeline,
    fields: Collection[str],
    names: Collection[str],
    passes: Mapping[str, Pass] | None = None,
) -> Pipeline:
    """Remove `names` from `fields` in every entry and in `passes`, by default the pipeline's."""

    def filter_fields(items: Iterable[tuple[str, object]]) -> dict[str, object]:
        return {
            field: [name for name in value if name not in names]
            if field in fields and isinstance(value, tuple)
            else value
            for field, value in items
        }

    decls = (pipeline.passes if passes is None else passes).items()
    return pipeline.replace(
        passes={key: filter_fields(dict(decl.non_default_fields).items()) for key, decl in decls},
        entries=[{"pass": it.key, **filter_fields(it.overrides)} for it in pipeline.entries],
    )


def format_leaves(elements: list[Element], leaves: Iterable[Element]) -> str:
    """Return -passes text with only `leaves`, inside their adaptors."""
    offsets = {leaf.offset for leaf in leaves}

    def format_element(element: Element) -> str:
        if not element.inner:
            return element.text * (element.offset in offsets)
        return f"{element.text}({inner})" if (inner := format_list(element.inner)) else ""

    def format_list(items: list[Element]) -> str:
        return ",".join(filter(None, map(format_element, items)))

    return format_list(elements)


def truncate_after_pass(elements: list[Element], name: str) -> str:
    """Remove the passes that cannot affect any run of the pass `name`.

    In a CGSCC or loop adaptor, a later pass can: it has already run on a callee or an inner loop.
    """
    indices = [i for i, e in enumerate(elements) if any(x.name == name for x in iter_leaves([e]))]
    *earlier, last = elements[: indices[-1] + 1] if indices else elements
    is_cut = indices and last.name == "function"
    ending = f"{last.text}({truncate_after_pass(last.inner, name)})" if is_cut else str(last)
    return ",".join([*map(str, earlier), ending])
