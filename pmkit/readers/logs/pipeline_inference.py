"""Finds a pipeline that the engine schedules as the log shows. Its causes then explain the log."""

from collections.abc import Container, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from pmkit import bundled
from pmkit.bundled.recording import USAGE_FIELDS
from pmkit.engines.legacy.managers import MANAGERS
from pmkit.errors import InputError
from pmkit.model.passes import BUILTIN, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.readers.logs import catalog
from pmkit.readers.logs.declarations import Declarations, parse_usage_list
from pmkit.readers.logs.lines import LineKind
from pmkit.readers.logs.notes import format_names
from pmkit.readers.logs.structure import Structure, StructureNode
from pmkit.trace.schedule import Node
from pmkit.trace.trace import Trace

FALLBACK_ATTEMPT = 6
"""The last attempt, in which every pass preserves all and requires only on-the-fly analyses."""

type _Nodes = set[StructureNode]


class Inference(NamedTuple):
    pipeline: Pipeline
    trace: Trace | None  # The engine's run of `pipeline`, unless it disagrees with the log.
    keys: Mapping[str, str]  # By pass name.
    unknown_keys: Container[str]  # The passes with no known declaration.
    is_bundled: bool
    notes: list[str]


def infer_pipeline(structure: Structure, invalidators: Container[str] | None) -> Inference:
    names = {node.name for node in structure.list_passes()}
    similar = catalog.find_similar_pipelines(names)
    for name in similar:
        if catalog.get_added_names(name) <= names and (match := _match_bundled(name, structure)):
            return match
    release = catalog.infer_release(names)
    decls = dict(catalog.get_passes(release))
    if similar and bundled.CAPTURED[similar[0]].llvm == release:
        decls |= {decl.name: decl for decl in bundled.load(similar[0]).passes.values()}
    return _search_pipeline(Declarations(structure, decls, invalidators), release)


def pair_nodes(structure: Structure, trace: Trace) -> Iterator[tuple[StructureNode, Node]]:
    logged, simulated = _iter_rows(structure.root), _iter_engine_rows(structure, trace)
    return ((left, right) for (_, left), (_, right) in zip(logged, simulated, strict=True))


def _iter_rows(root: StructureNode | Node, depth: int = 0) -> Iterator[tuple[tuple[int, str], Any]]:
    """Flatten a tree. Skip empty managers: a run shows no passes for one that had no units."""
    if root.children or not root.manages:
        yield (depth, root.name), root
    for child in [root.on_the_fly.root, *root.children] if root.on_the_fly else root.children:
        yield from _iter_rows(child, depth + 1)


def _iter_engine_rows(structure: Structure, trace: Trace) -> Iterator[tuple[tuple[int, str], Any]]:
    """The engine always has a module manager, which a logged function pipeline lacks."""
    root = trace.schedule.root
    is_function_pipeline = structure.root.manages == "function" and len(root.children) == 1
    return _iter_rows(root.children[0] if is_function_pipeline else root)


def _find_mismatches(structure: Structure, trace: Trace) -> list[range]:
    """Return the ranges of rows of `structure` that differ from the schedule of `trace`."""
    logged = [row for row, _ in _iter_rows(structure.root)]
    if logged == (simulated := [row for row, _ in _iter_engine_rows(structure, trace)]):
        return []
    opcodes = SequenceMatcher(None, logged, simulated, autojunk=len(logged) > 2000).get_opcodes()
    return [range(start, end) for tag, start, end, _, _ in opcodes if tag != "equal"]


def _match_bundled(name: str, structure: Structure) -> Inference | None:
    """A bundled pipeline matches if it has the log's structure, usage lists and last users."""
    trace = bundled.load(name).run()
    pipeline, schedule = trace.pipeline, trace.schedule
    keys = {node.name: node.key for node in schedule.walk()}
    has_names = all(node.name in keys for node in structure.list_passes())
    if structure.root.manages != "module" or not has_names or _find_mismatches(structure, trace):
        return None
    names = {decl.registered_name: decl.registered_name for decl in pipeline.passes.values()}
    inner = {n for u in schedule.root.children if u.on_the_fly for n in u.on_the_fly.walk()}
    for logged, node in pair_nodes(structure, trace):
        freed_names = {other.name for other in schedule.last_uses.get(node, ())}
        if node not in inner and not freed_names.issuperset(logged.freed_names):
            return None
        usage, preserved = logged.usage or {}, pipeline.get_preserved_set(node.decl)
        declared = {LineKind.REQUIRED: node.decl.required, LineKind.PRESERVED: preserved}
        for kind in declared.keys() & usage.keys():
            expected = (pipeline[k].registered_name for k in declared[kind] if k in pipeline.passes)
            if {*expected} != {*parse_usage_list(usage[kind], names)}:
                return None
    note = f"Causes come from the declarations of {name}, which reproduce the log's structure."
    return Inference(pipeline, trace, keys, (), True, [note])


def _search_pipeline(declarations: Declarations, release: int) -> Inference:
    """Add more passes explicitly until the engine reproduces the structure without a fault."""
    structure, passes = declarations.structure, declarations.passes
    nodes = [node for _, node in _iter_rows(structure.root)]
    required, forced = _find_required_nodes(declarations), set[StructureNode]()
    trace: Trace | None
    for attempt in range(FALLBACK_ATTEMPT + 1):
        if attempt == FALLBACK_ATTEMPT - 2:
            required.clear()
        is_fallback = attempt == FALLBACK_ATTEMPT
        pipeline = _build_pipeline(declarations, required, forced, release, is_fallback)
        try:
            trace = pipeline.run()
        except InputError:  # The attempt exceeds a limit, which is not an error in the log.
            continue
        mismatches = _find_mismatches(structure, trace)
        if trace.is_faulty:
            # The inference caused the fault: drop `uses` first, and then `transitive`.
            field = "uses" if any(p.decl.uses for p in passes.values()) else "transitive"
            for inferred in passes.values():
                inferred.update_fields(**{field: ()})
        elif not mismatches:
            break
        for rows in mismatches if trace.scheduled else ():
            forced.update({nodes[row] for row in rows} - required)
            required.difference_update(nodes[max(rows.start - 3, 0) : rows.stop + 3])
    else:
        trace = None
        for node in (node for node in nodes if node.on_the_fly):  # These may cause a fault too.
            pipeline = pipeline.edit(passes[node].decl.key, requires=[])
    unknown_keys = {p.decl.key for p in passes.values() if p.is_unknown or is_fallback}
    suffix = "" if trace is not None else ", and the inferred pipeline has a different schedule"
    note = f"No inferred declarations reproduce this structure, so causes are unknown{suffix}."
    notes = [note] if is_fallback else [*_iter_notes(declarations, release)]
    return Inference(pipeline, trace, declarations.keys, unknown_keys, False, notes)


def _find_required_nodes(declarations: Declarations) -> _Nodes:
    """Return the passes that the scheduler added: each directly precedes one that requires it."""
    nodes, pending_keys = set[StructureNode](), set[str]()
    for node in reversed([*declarations.structure.root.walk(on_the_fly=False)]):
        decl = MANAGERS.get(node.manages) or declarations.passes[node].decl
        if not node.manages and decl.key in pending_keys:
            nodes.add(node)
        elif not node.manages:
            pending_keys.clear()
        pending_keys.update(decl.requires)
    return nodes


def _build_pipeline(
    declarations: Declarations, required: _Nodes, forced: _Nodes, release: int, is_fallback: bool
) -> Pipeline:
    """Add each pass that is not in `required`, and those in `forced` even if they are available."""

    def get_usage(node: StructureNode) -> dict[str, Any]:
        decl = declarations.passes[node].decl
        names = ("analysis", "preserves_all", "preserves_cfg", *USAGE_FIELDS)
        fields = {name: getattr(decl, name) for name in names} | {"kind": node.kind}
        fields["transitive"] = tuple(key for key in decl.transitive if key in decl.requires)
        if is_fallback:
            fields |= {"transitive": (), "uses": (), "preserves_all": True}
            fields["requires"] = declarations.list_on_the_fly_keys(node)
        return fields

    structure, keys = declarations.structure, declarations.keys
    needs_argument = {key for p in declarations.passes.values() for key in p.decl.requires}
    passes: dict[str, Pass] = {}
    for node in sorted(declarations.nodes, key=lambda node: node not in required):
        if (key := keys[node.name]) not in passes:
            base, usage = declarations.bundled.get(node.name) or Pass(key), get_usage(node)
            # A pass that a Pass Arguments line omits is unregistered.
            default = "" if structure.arguments else base.argument
            argument = declarations.arguments.get(node.name, default)
            if not (argument and argument.isprintable()):
                argument = key if key in needs_argument or key in BUILTIN else ""
            usage |= {"implements": "", "default": False, "changes": not usage["analysis"]}
            passes[key] = base.replace(key=key, name=node.name, argument=argument, **usage)
    for decl in BUILTIN.values() if is_fallback else ():
        passes.setdefault(decl.key, decl.replace(requires=decl.required, transitive=[]))
    entries: list[dict[str, Any]] = []
    for node in (n for n in structure.list_passes(on_the_fly=False) if n not in required):
        decl = passes[keys[node.name]]
        overrides = {f: value for f, value in get_usage(node).items() if getattr(decl, f) != value}
        if decl.analysis and (is_fallback or node in forced):
            overrides |= {"analysis": False, "changes": False}
            overrides.setdefault("preserves_all", decl.preserves_all)
        entries.append({"pass": decl.key, **overrides})
    # Releases with analysis groups crash on an immutable pass that is not registered.
    is_safe = all(decl.registered for decl in passes.values() if decl.kind == "immutable")
    return Pipeline(entries, passes, {"f": {"loops": ["loop"]}}, llvm=release if is_safe else None)


def _iter_notes(declarations: Declarations, release: int) -> Iterator[str]:
    passes = [(n.name, p) for n, p in declarations.passes.items() if n.kind != "immutable"]
    if any(inferred.is_logged for _, inferred in passes):
        yield "Details omits transitive requirements and setPreservesAll: both are inferred."
    if copied := {name for name, p in passes if p.is_bundled and not p.is_logged}:
        adjusted = format_names({name: p for name, p in passes if name in copied and p.is_adjusted})
        yield (
            f"What {len(copied)} of the passes require and preserve is inferred from the bundled "
            f"passes of the same names, preferring LLVM {release}'s"
            f"{f', and adjusted to match the log for {adjusted}' if adjusted else ''}."
        )
    if unknown := format_names({name: p for name, p in passes if p.is_unknown}):
        yield (
            f"No declaration is known for {unknown}: each is assumed to require the analyses "
            "directly before it, and to preserve only the results that later passes use."
        )
