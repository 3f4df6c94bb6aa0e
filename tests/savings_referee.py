"""Checks that no saving that is read from a log exceeds what its line saves in the engine.

python -m tests.savings_referee --count 2000
"""

import argparse
import random
from collections import Counter

from pmkit import Pipeline, read, savings
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline


def make_function_pipeline(seed, manager):
    """Function passes that share a few analyses, so that most pipelines have a saving."""
    rng = random.Random(seed)
    functions = {f"f{index}": {} for index in range(rng.randint(1, 4))}

    def sample_subset(keys, chance):
        return [key for key in keys if rng.random() < chance]

    passes = {}
    for key in ("a0", "a1", "a2"):
        requires = sample_subset(passes, 0.3)
        usage = {"requires": requires, "transitive": sample_subset(requires, 0.5)}
        passes[key] = {"analysis": True, **usage}
    analyses = [*passes, "domtree", "postdomtree", "loops"]
    for key in (pass_keys := [f"p{index}" for index in range(5)]):
        passes[key] = {
            "requires": sample_subset(analyses, 0.3),
            "preserves": sample_subset(analyses, 0.4),
            "preserves_cfg": rng.random() < 0.2,
            "changes": rng.choice([True, False, sample_subset(functions, 0.5)]),
        }
    entries = rng.choices(pass_keys, k=rng.randint(3, 10))
    return Pipeline(entries, passes, functions, rules={"manager": manager})


GENERATORS = {
    "new, function passes": lambda seed: make_function_pipeline(seed, "new"),
    "new, all levels": make_random_new_pipeline,
    "legacy, function passes": lambda seed: make_function_pipeline(seed, "legacy"),
    "legacy, all levels": make_random_pipeline,
}


def add_line(pipeline, pass_name, analysis_name):
    """As in LLVM, a `preserve` that ends the pass cancels its `abandon`."""

    def get_changes(old):
        if analysis_name == "cfg":
            abandons = [key for key in old.abandons if not pipeline[key].cfg_only]
            return {"preserves_cfg": True, "abandons": abandons}
        key = pipeline[analysis_name].key
        abandons = [other for other in old.abandons if other != key]
        return {"preserves": [*old.preserves, key], "abandons": abandons}

    return pipeline.update_pass(pipeline[pass_name].key, get_changes)


def compare_savings(pipeline, level="Details"):
    """Yield each saving of the log of `pipeline`, and the builds that its line really saves."""
    trace = pipeline.run()
    if trace.is_faulty or not trace.builds:
        return
    logged = read(trace.log(level))
    for saving in savings(logged):
        name = "cfg" if saving.analysis == "cfg" else logged.pipeline[saving.analysis].name
        edited = add_line(pipeline, saving.name, name).run()
        # A pass that hides its transitive requirements can make any line crash LLVM.
        if not edited.stopped:
            yield saving, trace.builds.total() - edited.builds.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="pipelines of each generator")
    parser.add_argument("--level", choices=["Executions", "Details"], default="Details")
    arguments, error_count = parser.parse_args(), 0
    for label, make_pipeline in GENERATORS.items():
        totals = Counter()
        for seed in range(arguments.count):
            for saving, actual in compare_savings(make_pipeline(seed), arguments.level):
                totals.update(lines=1, claimed=saving.saved, actual=actual)
                if saving.saved > actual:
                    error_count += 1
                    print(f"{label}, seed {seed}: {saving!r}, but the engine saves {actual}")
        print(f"{label}: {dict(totals)}", flush=True)
    return int(bool(error_count))


if __name__ == "__main__":
    raise SystemExit(main())
