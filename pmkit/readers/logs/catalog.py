"""Looks up bundled declarations and pipelines by pass name, which is all that a log prints."""

from collections.abc import Mapping, Set
from functools import cache

from pmkit import bundled
from pmkit.model.passes import Pass

RELEASES = (22, 14)


@cache
def get_passes(release: int = RELEASES[0]) -> Mapping[str, Pass]:
    """Return the bundled passes by name. Where releases differ, `release` takes precedence."""
    order = sorted(RELEASES, key=lambda other: other == release)
    return {decl.name: decl for other in order for decl in bundled.palette(other).values()}


def infer_release(names: Set[str]) -> int:
    return max(RELEASES, key=lambda r: len(names & {d.name for d in bundled.palette(r).values()}))


def needs_on_the_fly_manager(name: str) -> bool:
    decl = get_passes().get(name)
    required = decl.required if decl and decl.kind == "module" else ()
    palettes = map(bundled.palette, RELEASES)
    return any(p[key].kind == "function" for p in palettes for key in required if key in p)


@cache
def get_added_names(pipeline_name: str) -> set[str]:
    """Return the names of the passes that a bundled pipeline adds, except immutable ones."""
    return {d.name for d in bundled.list_added_passes(pipeline_name) if d.kind != "immutable"}


def find_similar_pipelines(names: Set[str]) -> list[str]:
    """Return up to four bundled pipelines, by descending Jaccard similarity to `names`."""
    added = {name: get_added_names(name) for name in bundled.CAPTURED}
    similarity = {name: len(added[name] & names) / len(added[name] | names) for name in added}
    # Levels often add the same passes, and -O2 is llc's default.
    ranked = sorted(similarity, key=lambda name: (-similarity[name], not name.endswith("O2")))
    return [name for name in ranked[:4] if similarity[name] > 0.25]
