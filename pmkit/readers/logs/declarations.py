"""Infers a declaration for each pass of a structure: from the log, the bundle or its position.

Each is then adjusted until it is consistent with where the log builds and frees results.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from itertools import dropwhile

from pmkit.engines.legacy.managers import MANAGERS
from pmkit.model.passes import BUILTIN, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.preservation import get_legacy_preservation
from pmkit.readers.logs.lines import LineKind
from pmkit.readers.logs.structure import Structure, StructureNode

WINDOW = 20
"""How many neighbouring names, requirements or transitive levels a search considers."""

_ANALYSIS_NAME = re.compile(r"Analysis|Information|\bInfo\b|Construction")
_DEFAULT_RULES = Pipeline()


@dataclass(eq=False)
class InferredPass:
    decl: Pass  # Only its key, `analysis` and its AnalysisUsage are set.
    is_bundled: bool
    is_logged: bool  # Details lists what it requires and preserves.
    is_adjusted: bool = False

    @property
    def is_unknown(self) -> bool:
        return not self.is_bundled and not self.is_logged

    def update_fields(self, **fields: object) -> None:
        if any(getattr(self.decl, name) != value for name, value in fields.items()):
            self.decl = self.decl.replace(**fields)

    def invalidates_analysis(self, key: str) -> bool:
        return not get_legacy_preservation(_DEFAULT_RULES, self.decl, key)


def parse_usage_list(text: str, keys: Mapping[str, str]) -> list[str]:
    """Return the `keys` of the names in `text`. A name may contain commas: the longest matches."""
    parts, start = text.split(", "), 0
    names: dict[str, None] = {}
    while start < len(parts):
        ends = range(min(start + 4, len(parts)), start, -1)
        end = next((end for end in ends if ", ".join(parts[start:end]) in keys), start + 1)
        names[", ".join(parts[start:end])], start = None, end
    return [*dict.fromkeys(filter(None, map(keys.get, names)))]


def _match_arguments(dump: Structure, bundled: Mapping[str, Pass]) -> Iterator[tuple[str, str]]:
    """Yield each pass name and its argument. Unregistered passes have none, so align the lists."""
    arguments, names = dump.arguments or [], [n.name for n in dump.list_passes(on_the_fly=False)]
    if len(names) != len(arguments):
        names = [name for name in names if name not in bundled or bundled[name].registered]
    expected = [bundled[name].argument if name in bundled else name for name in names]
    for _, a, a_end, b, b_end in SequenceMatcher(None, expected, arguments).get_opcodes():
        if a_end - a == b_end - b:
            yield from zip(names[a:a_end], arguments[b:b_end], strict=True)
            continue
        unmatched = {name.lower(): name for name in names[a:a_end][:WINDOW]}
        for argument in arguments[b:b_end][:WINDOW]:
            for match in get_close_matches(argument.lower().replace("-", " "), unmatched, 1, 0.35):
                yield unmatched.pop(match), argument


class Declarations:
    def __init__(
        self, structure: Structure, catalog: Mapping[str, Pass], invalidators: Container[str] | None
    ) -> None:
        """`invalidators` names the passes that invalidate a result, if Details shows scheduling."""
        self.structure, self.nodes = structure, structure.list_passes()
        kinds = {node.name: node.kind for node in reversed(self.nodes)}
        # A bundled pass of another kind is a different pass.
        decls = filter(None, map(catalog.get, kinds))
        self.bundled = {decl.name: decl for decl in decls if decl.kind == kinds[decl.name]}
        dumps = structure.list_structures()
        self.arguments = {n: a for dump in dumps for n, a in _match_arguments(dump, self.bundled)}
        self.keys = keys = self.assign_keys()
        self.listed_keys = {d.registered_name: keys[n] for n, d in self.bundled.items()} | keys
        self.bundled_keys = {decl.key: keys[name] for name, decl in self.bundled.items()}
        self.cfg_only = [keys[name] for name, decl in self.bundled.items() if decl.cfg_only]
        self.passes = {node: self.create_pass(node) for node in self.nodes}
        self.infer_analyses(invalidators)
        self.infer_requirements()
        for dump in dumps:
            _AvailabilityCheck(self, dump).check_manager(dump.root, {})

    def assign_keys(self) -> dict[str, str]:
        keys: dict[str, str] = {}
        taken: set[str] = set()
        kinds: dict[str, set[str]] = defaultdict(set)
        for node in self.nodes:
            kinds[node.name].add(node.kind)
        for name in kinds:
            slug = re.sub(r"\W+", "-", name.lower()).strip("-") or "pass"
            key = self.arguments.get(name) or (d.key if (d := self.bundled.get(name)) else slug)
            conflicts = key in taken or (key in BUILTIN and kinds[name] != {BUILTIN[key].kind})
            is_valid = not conflicts and key.isprintable() and "#" not in key
            keys[name] = key if is_valid else f"{slug}#{len(keys)}"
            taken.add(key)
        return keys

    def create_pass(self, node: StructureNode) -> InferredPass:
        def translate_keys(keys: Iterable[str]) -> list[str]:
            return [self.bundled_keys[key] for key in keys if key in self.bundled_keys]

        fields: dict[str, object] = {}
        if decl := self.bundled.get(node.name):
            fields = {"analysis": decl.analysis, "preserves_all": decl.preserves_all}
            fields |= {name: translate_keys(getattr(decl, name)) for name in ("uses", "transitive")}
            fields["requires"] = translate_keys(decl.required)
            cfg_set = self.cfg_only if decl.preserves_cfg else []
            fields["preserves"] = translate_keys(decl.preserves) + cfg_set
        if node.usage is not None:
            printed = {"requires": LineKind.REQUIRED, "preserves": LineKind.PRESERVED}
            if node.kind in ("module", "function"):  # Other managers do not print this list.
                printed["uses"] = LineKind.USED
            for name, kind in printed.items():
                fields[name] = parse_usage_list(node.usage.get(kind, ""), self.listed_keys)
        is_bundled, is_logged = decl is not None, node.usage is not None
        return InferredPass(Pass(self.keys[node.name], **fields), is_bundled, is_logged)

    def infer_analyses(self, invalidators: Container[str] | None) -> None:
        """Set `analysis` and `preserves_all`, which no log prints."""
        used = {key for p in self.passes.values() for key in p.decl.requires + p.decl.uses}
        used |= {self.keys.get(f, "") for n in self.nodes for f in n.freed_names if f != n.name}
        transforms = {node.name for node in self.nodes if node.changed_units}
        # An excerpt may lack the start of the scheduling.
        covered = set(dropwhile(lambda node: node.name not in (invalidators or ()), self.nodes))
        shared: dict[str, InferredPass] = {}
        for node, inferred in sorted(self.passes.items(), key=lambda item: not item[1].is_logged):
            decl = inferred.decl
            analysis, preserves_all = decl.analysis, decl.preserves_all
            if not inferred.is_bundled:
                is_candidate = decl.key in used or _ANALYSIS_NAME.search(node.name)
                analysis = bool(is_candidate) and node.name not in transforms
                preserves_all = analysis or node.kind == "immutable"
            if invalidators is not None and (node in covered or not inferred.is_bundled):
                preserves_all = node.name not in invalidators
            inferred.update_fields(analysis=analysis, preserves_all=preserves_all)
            if decl.key in used or analysis:  # Every required instance has the same declaration.
                self.passes[node] = shared.setdefault(decl.key, inferred)

    def list_on_the_fly_keys(self, node: StructureNode) -> tuple[str, ...]:
        inner = node.on_the_fly.root.walk() if node.on_the_fly else ()
        return tuple(dict.fromkeys(self.keys[other.name] for other in inner if not other.manages))

    def infer_requirements(self) -> None:
        """An unknown pass requires the analyses directly before it, and those freed after it."""
        preceding: list[str] = []
        module_keys = {self.keys[node.name] for node in self.nodes if node.kind == "module"}
        for node, inferred in self.passes.items():
            if node.kind == "immutable":
                continue
            key, requires = inferred.decl.key, inferred.decl.requires
            if node.on_the_fly and not inferred.is_logged:
                inner = (self.passes[n] for n in node.on_the_fly.root.children if not n.manages)
                covered = {*requires, *(k for other in inner for k in other.decl.requires)}
                requires += tuple(k for k in self.list_on_the_fly_keys(node) if k not in covered)
                inferred.is_adjusted |= requires != inferred.decl.requires
            if node.kind in ("loop", "region"):  # Its manager would free a module analysis early.
                preceding = [other for other in preceding if other not in module_keys]
            if inferred.is_unknown:
                freed = [self.keys[name] for name in node.freed_names if name in self.keys]
                keys = [*([] if inferred.decl.analysis else preceding), *freed, *requires]
                requires = tuple(other for other in keys if other != key)
            inferred.update_fields(requires=requires)
            is_on_the_fly = node.depth == 1 and node.kind != self.structure.root.manages
            is_provider = inferred.decl.analysis and not is_on_the_fly
            preceding = [*preceding[-WINDOW:], key] if is_provider else []


class _AvailabilityCheck:
    """Enforces that each requirement was built before its user, and preserved until then."""

    def __init__(self, declarations: Declarations, structure: Structure) -> None:
        self.declarations, self.passes = declarations, declarations.passes
        immutables = [*structure.immutables, *declarations.structure.immutables]
        self.immutable_keys = {self.passes[node].decl.key for node in immutables}
        self.visited: list[InferredPass] = []
        self.providers: dict[str, InferredPass] = {}
        earlier: set[str] = set()
        for inferred in map(self.passes.__getitem__, structure.immutables):
            requires = tuple(key for key in inferred.decl.requires if key in earlier)
            inferred.update_fields(requires=requires)
            earlier.add(inferred.decl.key)

    def check_manager(self, manager: StructureNode, inherited: dict[str, int]) -> None:
        """`available` maps each result to the index in `visited` up to which it is preserved."""
        available = dict(inherited)
        higher_level: dict[str, None] = {}
        for node in manager.children:
            if node.manages:
                for key in MANAGERS[node.manages].requires:
                    self.extend_lifetime(key, available, force=True)
                self.check_manager(node, available)
                continue
            inferred, on_the_fly = self.passes[node], self.declarations.list_on_the_fly_keys(node)
            if manager.manages in ("loop", "region"):  # Otherwise it would have a new manager.
                missing = filter(inferred.invalidates_analysis, higher_level)
                inferred.update_fields(preserves=(*inferred.decl.preserves, *missing))
            requires = tuple(
                key
                for key in inferred.decl.requires
                if key in on_the_fly or self.extend_lifetime(key, available, inferred.is_logged)
            )
            inferred.is_adjusted |= requires != inferred.decl.requires
            inferred.update_fields(requires=requires)
            higher_level |= {key: None for key in requires if key in inherited}
            self.visited.append(inferred)
            self.providers[key := inferred.decl.key], available[key] = inferred, len(self.visited)
            for name in node.freed_names:
                available.pop(self.declarations.keys.get(name, ""), None)

    def extend_lifetime(
        self, key: str, available: dict[str, int], force: bool, depth: int = 0
    ) -> bool:
        """Make the passes so far preserve `key`. Without `force`, fail if evidence contradicts."""
        if key in self.immutable_keys or key not in available or depth > WINDOW:
            return key in self.immutable_keys
        invalidators = [p for p in self.visited[available[key] :] if p.invalidates_analysis(key)]
        known = [inferred for inferred in invalidators if not inferred.is_unknown]
        if not force and (len(known) > 1 or any(inferred.is_logged for inferred in known)):
            return False
        for inferred in invalidators:
            inferred.update_fields(preserves=(*inferred.decl.preserves, key))
            inferred.is_adjusted = True
        if available[key] < len(self.visited) or not depth:
            available[key], provider = len(self.visited), self.providers[key]
            keys = provider.decl.transitive
            kept = tuple(k for k in keys if self.extend_lifetime(k, available, False, depth + 1))
            provider.update_fields(transitive=kept)
        return True
