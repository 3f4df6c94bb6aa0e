"""Compares many random pipelines with real LLVM: python -m tests.differential --help."""

import argparse
from collections import Counter

from pmkit.api import confirm
from pmkit.llvm.toolchain import Toolchain
from tests.assertions_build import AssertionsToolchain
from tests.random_pipelines import (
    make_random_assertions_pipeline,
    make_random_new_pipeline,
    make_random_pipeline,
    shrink_pipeline,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm-config", default="llvm-config-22")
    parser.add_argument("--manager", choices=["legacy", "new"], default="legacy")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--assertions", action="store_true", help="see tests/assertions_build.py")
    parser.add_argument("--features", type=int, help="see make_random_new_pipeline")
    arguments = parser.parse_args()
    toolchain = (AssertionsToolchain if arguments.assertions else Toolchain)(arguments.llvm_config)
    outcome_counts, disagreement_count = Counter(), 0
    for seed in range(arguments.first, arguments.first + arguments.count):
        if arguments.assertions:
            pipeline = make_random_assertions_pipeline(seed, arguments.manager)
        elif arguments.manager == "new":
            pipeline = make_random_new_pipeline(seed, arguments.features)
        else:
            pipeline = make_random_pipeline(seed, toolchain.release)
        if not (confirmation := confirm(pipeline, toolchain)).agrees:
            reduced = shrink_pipeline(pipeline, lambda p: not confirm(p, toolchain).agrees)
            print(f"seed {seed}: {confirm(reduced, toolchain)}\n\n{reduced.to_toml()}")
            if (disagreement_count := disagreement_count + 1) == 3:
                return 1
        outcome_counts[confirmation.outcome.failure or "runs to the end"] += 1
    print(f"LLVM {toolchain.version} disagrees on {disagreement_count} of {arguments.count}")
    for ending, count in outcome_counts.most_common():
        print(f"{count:6} {ending}")
    return disagreement_count


if __name__ == "__main__":
    raise SystemExit(main())
