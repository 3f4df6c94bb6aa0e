"""Checks that each preserve claim which an attempt adds is known to be true.

`check` finds the claims that `breaks` or a body refutes. The absence of such data is no evidence.
"""

from collections.abc import Collection, Iterator

from pmkit import Pass, Pipeline
from pmkit.exercises.verdict import Objection
from pmkit.ir.library import get_body
from pmkit.model.measurements import changes_cfg, count_intact_runs, is_llvm_pass, is_refuted
from pmkit.model.preservation import filter_preservable, get_preservation


def iter_new_claims(start: Pipeline, attempt: Pipeline) -> Iterator[tuple[Pass, str]]:
    """Yield each transform of `start`, as `attempt` declares it, with each key that it gains."""
    transforms = _list_transforms(start)
    for decl in _list_transforms(attempt):
        old_decls = [old for old in transforms if old.key == decl.key]
        if decl.key in start and not old_decls:
            old_decls = [start.declared[decl.key]]
        if old_decls and decl not in old_decls:
            old_keys = {key for old in old_decls for key in _list_claims(attempt, old)}
            yield from ((decl, key) for key in _list_claims(attempt, decl) if key not in old_keys)


def _list_transforms(pipeline: Pipeline) -> list[Pass]:
    keys = {decl.key for decl in pipeline.added}
    decls = [*pipeline.added, *(decl for key, decl in pipeline.passes.items() if key not in keys)]
    return [d for d in dict.fromkeys(decls) if d.kind != "group" and (d.changes or d.breaks)]


def _list_claims(pipeline: Pipeline, decl: Pass) -> list[str]:
    decl = decl.replace(preserves=[key for key in decl.preserves if key in pipeline])
    keys = filter_preservable(pipeline, decl, [*decl.preserves, *pipeline.declared])
    return [key for key in dict.fromkeys(keys) if get_preservation(pipeline, decl, key).is_declared]


def find_doubt(pipeline: Pipeline, decl: Pass, key: str, described: Collection[str]) -> str:
    """Return why the claim that `decl` preserves `key` cannot be accepted, or else "".

    For the analyses in `described`, the exercise's `breaks` are complete.
    """
    analysis = pipeline.declared[key]
    if pipeline.has_code and get_body(decl) and analysis.analysis and get_body(analysis):
        return ""  # The run has recomputed the result.
    if is_refuted(decl, analysis, pipeline.declared):
        return f"real runs of it changed the {'CFG' if changes_cfg(decl) else 'instructions'}"
    if is_llvm_pass(decl):  # Its `breaks` has only what some run happened to show.
        is_measured = count_intact_runs(pipeline, decl, key)
        return "" if is_measured else "no real run of it shows that this is true"
    if key in described:
        return ""
    cfg_keys = {other.key for other in pipeline.declared.values() if other.cfg_only}
    if analysis.cfg_only and (broken := [other for other in decl.breaks if other in cfg_keys]):
        return f"it changes the CFG: it breaks `{broken[0]}`"
    if analysis.cfg_only and not cfg_keys.isdisjoint(described):
        return ""  # It breaks no CFG analysis, so it leaves the CFG unchanged.
    return "nothing in this exercise shows that this is true"


def check_new_claims(
    start: Pipeline, attempt: Pipeline, described: Collection[str], given: Collection[object]
) -> Iterator[Objection]:
    """`given` has the (pass, analysis) pairs that are true on the authority of the solution."""
    for decl, key in iter_new_claims(start, attempt):
        if [decl.key, key] not in given and (doubt := find_doubt(attempt, decl, key, described)):
            yield Objection(f"`{decl.key}` claims to preserve `{key}`, but {doubt}.")
