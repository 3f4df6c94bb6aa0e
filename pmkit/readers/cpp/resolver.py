"""Resolves C++ names to keys, and builds the pipeline of one manager's passes."""

from collections import defaultdict
from copy import replace
from itertools import count
from typing import Any

from pmkit.model.cpp_source import REQUIREMENT_FIELDS, UNKNOWN, Declaration, PassClass, Path
from pmkit.model.names import get_llvm_classes
from pmkit.model.passes import REFERENCE_FIELDS, Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.pipeline_data import BUILTIN_BY_MANAGER
from pmkit.readers.cpp.catalog import UNIT_KINDS, find_llvm_key, get_llvm_passes

REQUEST_FIELDS = {
    "getResult": "requires",
    "getCachedResult": "uses",
    "getAnalysisIfAvailable": "peeks",
}


class Resolver:
    def __init__(self, classes: list[PassClass]) -> None:
        self.is_legacy = classes[0].is_legacy
        self.llvm_passes = get_llvm_passes(self.is_legacy)
        self.reserved_keys = {row["key"] for row in get_llvm_classes(self.is_legacy).values()}
        self.decls: dict[str, Pass] = {}
        self.keys: dict[str, str] = {}
        self.overloads: dict[tuple[str, str], str] = {}
        """The key of each class and kind: a class can have a `run` for several kinds of unit."""
        self.assumed: dict[str, str] = {}
        """The name of each analysis that neither the file nor LLVM defines, by key."""
        classes = [self._assign_key(pass_class) for pass_class in classes]
        classes = [self._resolve_names(pass_class) for pass_class in classes]
        self.required = {r.key for c in classes for r in c.requests if r.key != c.decl.key} | {
            d.key for c in classes for d in c.declarations if d.field in REQUIREMENT_FIELDS
        }
        self.classes = [self._declare_paths(pass_class) for pass_class in classes]

    def build_pipeline(self) -> Pipeline:
        """Add each pass that no other one requires, in the order of the file."""
        own = {pass_class.decl.key: pass_class.decl for pass_class in self.classes}
        entries = [
            k for k, decl in own.items() if k not in self.required or decl.kind == "immutable"
        ]
        entries.sort(key=lambda key: own[key].kind != "immutable")
        manager = "legacy" if self.is_legacy else "new"
        builtin, decls = BUILTIN_BY_MANAGER[manager], self.decls | own
        worklist = [key for key in decls if key not in own]
        for key in worklist:
            required = [k for k in decls[key].required if k not in decls]
            decls |= {k: self.llvm_passes[k] for k in required}
            worklist += required
        passes = dict(own)
        for key in (key for key in worklist if decls[key] is not builtin.get(key)):
            references = {field: getattr(decls[key], field) for field in REFERENCE_FIELDS}
            known = {f: [k for k in keys if k in decls] for f, keys in references.items() if keys}
            passes[key] = decls[key].replace(**known, implements="", default=False)
        has_loops = any(decl.kind in ("loop", "region") for decl in own.values())
        functions = {"f": {"loops": ["loop"]}} if has_loops else None
        return Pipeline(entries or list(own), passes, functions, rules={"manager": manager})

    def _make_unique_key(self, *stems: str) -> str:
        candidates = (s if n == 1 else f"{s}-{n}" for n in count(1) for s in stems)
        return next(k for k in candidates if k not in self.decls and k not in self.reserved_keys)

    def _assign_key(self, pass_class: PassClass) -> PassClass:
        """The key is the registered argument, or else the class. LLVM's classes keep their keys."""
        decl, name = pass_class.decl, pass_class.name
        key = get_llvm_classes(self.is_legacy).get(name, {}).get("key")
        if key and pass_class.is_kind_assumed:
            decl = decl.replace(kind=self.llvm_passes[key].kind)
        if not key or key in self.decls or decl.kind != self.llvm_passes[key].kind:
            key = self._make_unique_key(decl.key, name)
            decl = decl.replace(argument=key)
        elif not pass_class.is_registered:
            known = self.llvm_passes[key]
            flags = {
                field: getattr(known, field) for field in ("analysis", "cfg_only", "stateless")
            }
            decl = decl.replace(**flags, argument=known.argument)
        self.decls[key] = decl = Pass(key, **{f: getattr(decl, f) for f in Pass.VALIDATORS})
        self.keys.setdefault(name, key)
        self.overloads[name, decl.kind] = key
        return replace(pass_class, decl=decl)

    def _resolve_names(self, user: PassClass) -> PassClass:
        def resolve_declaration(declaration: Declaration) -> Declaration:
            field, name = declaration.field, declaration.name
            if field in (UNKNOWN, "preserves_all_on") or not name:
                return declaration
            is_key = declaration.inherited_from or (name.islower() and name in self.llvm_passes)
            return declaration._replace(
                key=self._declare_key(name) if is_key else resolve_name(name)
            )

        def resolve_name(name: str) -> str:
            if key := self.overloads.get((name, user.decl.kind)):
                return key
            if key := self.keys.get(name) or self.keys.get(name.removesuffix("ID")):
                return key
            if key := find_llvm_key(name, self.is_legacy):
                return self._declare_key(key)
            key = self.keys[name] = self._make_unique_key(name)
            self.decls[key] = Pass(key, analysis=True, **self._infer_fields(user, name))
            self.assumed[key] = name
            return key

        paths = [
            p._replace(declarations=tuple(map(resolve_declaration, p.declarations)))
            for p in user.paths
        ]
        requests = [request._replace(key=resolve_name(request.name)) for request in user.requests]
        dependencies = user.dependencies and tuple(
            d._replace(key=self.keys.get(d.name) or find_llvm_key(d.name, True) or d.name)
            for d in user.dependencies
        )
        return replace(
            user, paths=tuple(paths), requests=tuple(requests), dependencies=dependencies
        )

    def _declare_key(self, key: str) -> str:
        self.decls.setdefault(key, self.llvm_passes[key])
        return key

    def _infer_fields(self, user: PassClass, name: str) -> dict[str, Any]:
        """Choose the kind of an unknown analysis such that the requests of `user` are valid."""
        kind, requests = user.decl.kind, [r for r in user.requests if r.name == name]
        if not self.is_legacy:
            uses_fam = any("FAM" in r.receiver.replace("MFAM", "") for r in requests)
            return {"kind": "function" if uses_fam and kind != "loop" else kind}
        if kind in ("module", "cgscc") and not any(request.argument_count for request in requests):
            return {"kind": "module"}
        return {"kind": "immutable" if kind == "immutable" else "function"}

    def _declare_paths(self, pass_class: PassClass) -> PassClass:
        """The path with the most declarations comes first."""
        paths = [
            path._replace(decl=self._declare_path(pass_class, path)) for path in pass_class.paths
        ]
        paths.sort(key=lambda path: -len(path.declarations))
        return replace(pass_class, paths=tuple(paths), decl=paths[0].decl)

    def _declare_path(self, pass_class: PassClass, path: Path) -> Pass:
        decl = pass_class.decl
        sets: dict[str, list[str]] = defaultdict(list)
        flags = {"preserves_all": decl.analysis and not self.is_legacy, "preserves_cfg": False}
        for declaration in path.declarations:
            field, key = declaration.field, declaration.key
            if field == "preserves_all_on":
                if declaration.name in UNIT_KINDS:
                    sets[field].append(UNIT_KINDS[declaration.name]["kind"])
            elif field in flags:
                flags[field] = True
            elif field == UNKNOWN:
                flags["preserves_all"] |= decl.analysis and len(path.declarations) == 1
            else:
                opposite = {"preserves": "abandons", "abandons": "preserves"}.get(field)
                if opposite and key in sets[opposite]:  # The later call overrides the earlier one.
                    sets[opposite] = [other for other in sets[opposite] if other != key]
                sets[field].append(key)
                sets["requires"] += [key] * (field == "transitive" and self.is_legacy)
        has_unknown = any(declaration.field == UNKNOWN for declaration in path.declarations)
        for request in pass_class.requests:
            # The code that is not understood presumably requires what the pass requests.
            field = REQUEST_FIELDS.get(request.method, "requires" if has_unknown else "")
            is_declared = field == "peeks" and request.key in sets["requires"] + sets["uses"]
            # A pass outside the loop adaptor has to build the arguments of a loop analysis itself.
            is_loop_analysis = self.decls[request.key].kind == "loop" != decl.kind
            if field and not is_declared and request.key != decl.key:
                sets[field] += [request.key] * (self.is_legacy or not is_loop_analysis)
        if self.is_legacy and not pass_class.is_registered and decl.key in self.required:
            flags |= {"analysis": True, "changes": False} if flags["preserves_all"] else {}
        return decl.replace(**sets, **flags)
