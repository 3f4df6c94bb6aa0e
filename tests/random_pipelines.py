"""Random pipelines over every kind of pass, and a shrinker for failing ones."""

import random

from pmkit import InputError, Pipeline
from pmkit.formats.pipeline_file import to_data
from pmkit.model.passes import BUILTIN, LEVELS, MACHINE, UNIT_LEVELS
from pmkit.model.standard import (
    INNER_PROXY,
    MACHINE_FUNCTION,
    MACHINE_MODULE,
    MACHINE_PROXIES,
    PROXIES,
    STANDARD,
)

UNREACHABLE = {("loop", "cgscc"), ("loop", MACHINE), ("cgscc", MACHINE), (MACHINE, "cgscc")}
"""The kinds of a requester and an analysis that no proxy connects."""


def make_random_functions(rng):
    names = [f"f{i}" for i in range(rng.randint(1, 5))]
    counter = iter(range(1000))

    def make_loops(depth):
        count = rng.choice([0, 1, 1, 2] if depth == 0 else [0, 0, 1, 2]) if depth < 3 else 0
        return [{"name": f"L{next(counter)}", "loops": make_loops(depth + 1)} for _ in range(count)]

    def make_function():
        if rng.random() < 0.15:
            return {"declaration": True}
        attribute = rng.choice(["optnone", "available_externally", "internal", *[None] * 15])
        references = rng.sample(names, rng.random() < 0.15)
        calls = rng.sample(names, rng.randint(0, min(2, len(names))))
        return {
            "loops": make_loops(0),
            "calls": calls,
            "references": references,
            **({attribute: True} if attribute else {}),
        }

    return {name: make_function() for name in names}


def list_unit_names(functions):
    """A machine function has the name of its function."""
    units = (unit for f in Pipeline(functions=functions).functions.values() for unit in f.units)
    return [unit.name for unit in units if unit.kind != MACHINE]


def make_random_pipeline(seed, llvm=22):
    """About a third are faulty: enough to trigger every fault, and few enough that most run."""
    rng = random.Random(seed)
    is_unconstrained = rng.random() < 0.25  # Allows lower-level and cyclic requirements.
    functions = make_random_functions(rng)
    units = list_unit_names(functions)
    kinds = rng.sample(list(LEVELS), rng.randint(1, 6)) + ["function"] * 2
    passes = {f"p{i}": {"kind": rng.choice(kinds)} for i in range(rng.randint(2, 10))}
    kind_by_key = {key: BUILTIN[key].kind for key in rng.sample(list(BUILTIN), rng.randint(0, 2))}
    groups = {f"g{i}": {"kind": "group"} for i in range(rng.choice([0, 1, 2]) if llvm < 20 else 0)}
    all_keys = [*passes, *groups, "domtree", "loops", "basiccg", "regions"]
    density = rng.choice([0.3, 0.7, 0.9])

    def sample_subset(keys, chance):
        return [key for key in rng.sample(list(keys), len(keys)) if rng.random() < chance]

    def make_usage(kind):
        def is_compatible(other):
            inner = kind == "module" and other == "function"
            return (
                LEVELS[other] <= LEVELS[kind] or inner or (is_unconstrained and rng.random() < 0.3)
            )

        pool = [key for key, other in kind_by_key.items() if is_compatible(other)]
        pool += sample_subset(all_keys, 0.04 if is_unconstrained else 0)
        requires = sample_subset(pool, min(0.5, 1.6 / (len(pool) or 1)))
        return {
            "requires": requires,
            "transitive": sample_subset(requires, 0.3),
            "preserves": sample_subset(all_keys, density),
            "preserves_cfg": rng.random() < 0.3,
            "uses": sample_subset(all_keys, 0.06),
            "peeks": sample_subset(all_keys, 0.06),
        }

    for key, fields in passes.items():
        analysis = rng.random() < 0.55
        fields.update(make_usage(fields["kind"]), analysis=analysis, cfg_only=rng.random() < 0.2)
        fields["preserves_all"] = rng.random() < (0.9 if analysis else 0.2)
        fields["changes"] = rng.choice(
            [not analysis] * 6 + [analysis, sample_subset([*units, "module"], 0.5)]
        )
        fields["optional"] = rng.random() < (0.05 if analysis else 0.8)
        fields["machine"] = fields["kind"] == "function" and rng.random() < 0.2
        if groups and rng.random() < 0.4:
            group = rng.choice(list(groups))
            fields.update(implements=group, default=group not in kind_by_key)
            kind_by_key.setdefault(group, fields["kind"])
        elif rng.random() < (0.1 if is_unconstrained else 0.01):
            fields["argument"] = ""
        kind_by_key[key] = fields["kind"]

        # Regions and a call graph that outlive a deletion would point into freed IR.
        if "region" not in kinds and not analysis and rng.random() < 0.1:
            fields.update(deletes=sample_subset(units, 0.3), preserves_all=False)
            fields["preserves"] = [key for key in fields["preserves"] if key != "basiccg"]
            fields["cfg_only"] = False

    def make_entry():
        key = rng.choice([*passes, *passes, *(k for k in kind_by_key if k in BUILTIN)])
        has_overrides = key in passes and "deletes" not in passes[key] and rng.random() < 0.05
        return {"pass": key, **make_usage(passes[key]["kind"])} if has_overrides else key

    rules = {"bisect_limit": rng.randint(0, 12)} if rng.random() < 0.1 else {}
    entries = [make_entry() for _ in range(rng.randint(1, 10))]
    return Pipeline(entries, {**passes, **groups}, functions, llvm, rules)


def make_random_new_pipeline(seed, features=None):
    """For the new manager: passes at every level, in random nestings.

    `features` is a bit mask, by default `seed % 4`: 1 adds machine functions, and 2 adds devirt<N>.
    """
    features = seed % 4 if features is None else features
    has_machine, has_devirt = bool(features & 1), bool(features & 2)
    rng = random.Random(seed)
    is_unconstrained = rng.random() < 0.2
    functions = make_random_functions(rng)
    for fields in functions.values() if has_devirt else ():
        if "calls" in fields:
            fields["calls"] += ["*"] * rng.choice([0, 1, 2, 5])
    units = list_unit_names(functions)
    kinds = ["module", "cgscc", "function", "function", "loop", *[MACHINE] * 4 * has_machine]
    excluded = () if has_machine else (MACHINE_FUNCTION, MACHINE_MODULE, *MACHINE_PROXIES)
    standard = [key for key in STANDARD if key not in (*PROXIES, *excluded)]
    kind_by_key = {key: STANDARD[key].kind for key in rng.sample(standard, rng.randint(0, 3))}
    passes = {
        f"a{i}": {"kind": rng.choice([*kinds, "immutable"])} for i in range(rng.randint(1, 6))
    }
    all_keys = [*passes, *standard, *(key for key in INNER_PROXY.values() if key not in excluded)]
    density = rng.choice([0.2, 0.6, 0.9])

    def sample_subset(keys, chance):
        return [key for key in rng.sample(list(keys), len(keys)) if rng.random() < chance]

    def make_requests(kind):
        computable = [kind, "immutable", *["function"] * (kind == MACHINE)]
        computable += [inner for outer, inner in INNER_PROXY if outer == kind and inner != "loop"]
        pool = [k for k, other in kind_by_key.items() if other in computable]
        pool += sample_subset(kind_by_key, 0.3 if is_unconstrained else 0.04) + sample_subset(
            passes, 0.05 if is_unconstrained else 0
        )
        optional = [
            k
            for k, other in kind_by_key.items()
            if other != "loop" or kind == "loop" or is_unconstrained
        ]
        optional = [
            k for k in optional if (kind, kind_by_key[k]) not in UNREACHABLE or is_unconstrained
        ]
        requires = sample_subset(pool, 0.5) if kind != "immutable" else []
        uses = sample_subset(optional, 0.2) if kind != "immutable" else []
        return {"requires": requires, "transitive": sample_subset(requires, 0.5), "uses": uses}

    for key, fields in passes.items():
        fields.update(make_requests(fields["kind"]), analysis=True)
        fields.update(cfg_only=rng.random() < 0.3, stateless=rng.random() < 0.2)
        kind_by_key[key] = fields["kind"]
    analyses = [key for key, kind in kind_by_key.items() if kind != "immutable"]
    for index in range(rng.randint(1, 6)):
        kind = rng.choice(kinds)
        passes[f"p{index}"] = {
            "kind": kind,
            **make_requests(kind),
            "preserves": sample_subset(all_keys, density) + ["memoryssa"] * (rng.random() < 0.7),
            "preserves_cfg": rng.random() < 0.3,
            "preserves_all": rng.random() < 0.15,
            "preserves_proxies": rng.random() < 0.5,
            "preserves_all_on": sample_subset(sorted(set(kinds)), 0.1),
            "abandons": sample_subset(all_keys, rng.choice([0, 0, 0.1])),
            "changes": rng.choice([True] * 5 + [False, sample_subset([*units, "module"], 0.5)]),
            "deletes": sample_subset(units, rng.choice([0] * 6 + [0.3])),
            "optional": rng.random() < 0.8,
        }
        if has_machine and kind == MACHINE and rng.random() < 0.7:
            passes[f"p{index}"]["preserves_all_on"] = ["module", "function"]
        if has_devirt and kind in ("module", "cgscc", "function"):
            passes[f"p{index}"]["devirtualizes"] = rng.random() < (0.2 if kind == "module" else 0.7)
    if has_machine:
        passes["p-machine"] = {"kind": MACHINE, **make_requests(MACHINE), "changes": False}
        requires = [MACHINE_FUNCTION] * (rng.random() < 0.8)
        passes["free"] = {"frees_machine_function": True, "changes": False, "requires": requires}
    if has_devirt:
        kind = rng.choice(["cgscc", "function"])
        passes["p-devirt"] = {"kind": kind, "devirtualizes": True, "changes": False}
        passes["p-devirt"]["preserves"] = sample_subset(all_keys, density)

    keys = [key for key in passes if key.startswith("p")] * 2 + analyses + ["free"] * has_machine
    devirt = f"devirt<{rng.choice([0, 1, 2, 4])}>" if has_devirt else ""

    def make_entry(key=None):
        is_in_devirt = has_devirt and (key == "p-devirt" or rng.random() < 0.6)
        key = key or rng.choice(keys)
        kind = kind_by_key.get(key) or passes[key].get("kind", "function")
        is_in_cgscc = kind == "cgscc" or (kind != "module" and (is_in_devirt or rng.random() < 0.3))
        path = ["cgscc"] * is_in_cgscc
        if is_in_cgscc and is_in_devirt:
            path += [devirt] + ["devirt<1>"] * (rng.random() < 0.1)
        path += [rng.choice(["function"] * 9 + ["function<eager-inv>"])] * (UNIT_LEVELS[kind] > 2)
        path += [MACHINE] * (kind == MACHINE)
        path += [rng.choice(["loop", "loop", "loop-mssa"])] * (kind == "loop")
        return {"pass": key, "adaptors": ["+" * (rng.random() < 0.15) + name for name in path]}

    rules = {"bisect_limit": rng.randint(0, 20)} if rng.random() < 0.1 else {}
    entries = [make_entry() for _ in range(rng.randint(1, 12))]
    for key in ["p-machine"] * has_machine + ["p-devirt"] * has_devirt:
        entries.insert(rng.randint(0, len(entries)), make_entry(key))
    return Pipeline(entries, passes, functions, rules={"manager": "new", **rules})


def make_random_assertions_pipeline(seed, manager):
    """Also set the fields whose effect only a build with assertions checks."""
    pipeline = make_random_pipeline(seed) if manager == "legacy" else make_random_new_pipeline(seed)
    rng, passes = random.Random(seed), dict(pipeline.passes)
    for key, decl in pipeline.passes.items():
        if manager == "new":
            kinds = {pipeline.declared[other].kind for other in decl.transitive}
            if decl.kind == "cgscc" and "function" in kinds:  # See "What is not modelled".
                passes[key] = decl.replace(stateless=False)
        elif decl.kind == "module" and rng.random() < 0.3:
            passes[key] = decl.replace(tracks_changes=True)
        elif decl.analysis and rng.random() < 0.2:
            verify_reads = [other for other in (key, *decl.required) if rng.random() < 0.6]
            passes[key] = decl.replace(verify_reads=verify_reads)
    return pipeline.replace(passes=passes)


def shrink_pipeline(pipeline, is_interesting):
    """Return a locally minimal reduction of `pipeline` for which `is_interesting` is true."""

    def iter_reductions(value):
        if isinstance(value, dict):
            for key, inner in value.items():
                yield {k: v for k, v in value.items() if k != key}
                yield from ({**value, key: reduced} for reduced in iter_reductions(inner))
        elif isinstance(value, list | tuple):
            for index, inner in enumerate(value):
                yield [*value[:index], *value[index + 1 :]]
                yield from (
                    [*value[:index], reduced, *value[index + 1 :]]
                    for reduced in iter_reductions(inner)
                )

    index = 0
    while index < len(candidates := list(iter_reductions(to_data(pipeline)))):
        try:
            candidate = Pipeline(**candidates[index])
            if candidate != pipeline and is_interesting(candidate):
                pipeline = candidate
                continue
        except InputError:
            pass
        index += 1
    return pipeline
