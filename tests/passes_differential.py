"""Compares the -passes parser with opt on random text: python -m tests.passes_differential."""

import argparse
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import pmkit
from pmkit.llvm.catalog.names import iter_listing
from pmkit.llvm.toolchain import Toolchain

WRAPPERS = {
    "module": {
        **dict.fromkeys(["module", "coro-cond"], "module"),
        **dict.fromkeys(["function", "function<eager-inv>", "function<>"], "function"),
        "cgscc": "cgscc",
    },
    "cgscc": {
        **dict.fromkeys(["cgscc", "devirt<4>", "devirt<0x2>"], "cgscc"),
        **dict.fromkeys(["function", "function<no-rerun;eager-inv;>"], "function"),
    },
    "function": {"loop": "loop", "loop-mssa": "loop"}
    | {k: k for k in ("function", "machine-function")},
    "loop": {"loop": "loop"},
    "machine-function": {"machine-function": "machine-function"},
}
OTHER_WRAPPERS = ["repeat<2>", "devirt", "devirt<-1>", "function<no-rerun>", "loop<>", "gvn"]
OTHER_NAMES = [
    "invalidate<all>",
    "require<all>",
    "require<targetlibinfo>",
    "peephole-callbacks<O2>",
]
OTHER_PARAMETERS = ["", "x", "O2", "no-kernel", "1"]
VALUES = ["0", "7", "-1", "0x1f", "08", "", "x"]


class TextGenerator:
    """It takes names from `opt --print-passes`, so it is independent of pmkit's registry."""

    def __init__(self, llvm):
        self.opt = Path(llvm.query_config("--bindir"), "opt")
        self.listed = defaultdict(list)
        listing = subprocess.check_output([self.opt, "--print-passes"], text=True)
        for kind, name, is_analysis, parameters in iter_listing(listing):
            self.listed[kind] += [(name, is_analysis, parameters)] * (4 if parameters else 1)

    def generate_text(self, seed):
        random = Random(seed)
        text = self.generate_pipeline(random, random.choice([*WRAPPERS, "module"]), 0)
        if random.random() < 0.15:
            index = random.randrange(len(text) + 1)
            inserted = random.choice([*",()<>; ", ""])
            text = text[:index] + inserted + text[index + (not inserted) :]
        return text

    def generate_pipeline(self, random, kind, depth):
        return ",".join(
            self.generate_element(random, kind, depth) for _ in range(random.randint(1, 3))
        )

    def generate_element(self, random, kind, depth):
        kind = random.choice([*WRAPPERS]) if random.random() < 0.12 else kind
        if depth < 3 and random.random() < 0.3:
            name, inner = random.choice([*WRAPPERS[kind].items()])
            name = random.choice(OTHER_WRAPPERS) if random.random() < 0.05 else name
            return f"{name}({self.generate_pipeline(random, inner, depth + 1)})"
        if random.random() < 0.04:
            return random.choice(OTHER_NAMES)
        name, is_analysis, parameters = random.choice(self.listed[kind])
        if is_analysis and random.random() < 0.97:
            return f"{random.choice(['require', 'invalidate'])}<{name}>"
        if random.random() > (0.8 if parameters else 0.02):
            return name
        choices = parameters if parameters and random.random() < 0.9 else OTHER_PARAMETERS
        text = ";".join(random.choices(choices, k=random.choice([1, 1, 1, 2, 3])))
        text = re.sub(r"=[A-Z]+", lambda _: f"={random.choice(VALUES)}", text)
        return f"{name}<{text.replace('indices', '1|2')}{';' * (random.random() < 0.1)}>"

    def parse_with_opt(self, text):
        """Return the pipeline as opt prints it, or None if opt rejects `text`."""
        options = ["-disable-output", "-disable-verify", "-disable-pipeline-verification"]
        command = [
            self.opt,
            "-mtriple=x86_64",
            "-print-pipeline-passes",
            f"-passes={text}",
            *options,
        ]
        result = subprocess.run(command, input="", capture_output=True, text=True)
        return None if result.returncode else result.stdout.strip()

    def compare_parsers(self, text):
        """Return "accepted", "rejected", or a description of the difference."""
        expected = self.parse_with_opt(text)
        try:
            trace = pmkit.read(f"opt '-passes={text}'")
        except pmkit.InputError as error:
            return "rejected" if expected is None else f"only opt accepts it: {error}"
        if expected is None:
            return "only pmkit accepts it"
        # opt fills in defaults and has several names for some classes, so it formats both.
        actual = self.parse_with_opt(trace.pipeline.to_passes())
        is_empty = "-callbacks" in text  # pmkit drops an adaptor without passes.
        return "accepted" if actual == expected or is_empty else f"{actual} is not {expected}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm-config", default="llvm-config-22")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=5_000)
    arguments = parser.parse_args()
    generator, counts = TextGenerator(Toolchain(arguments.llvm_config)), Counter()
    for seed in range(arguments.first, arguments.first + arguments.count):
        outcome = generator.compare_parsers(text := generator.generate_text(seed))
        if outcome not in ("accepted", "rejected"):
            print(f"seed {seed}: {text}\n  {outcome[:500]}", flush=True)
            outcome = "different"
        counts[outcome] += 1
    print(", ".join(f"{outcome} {count:,}" for outcome, count in counts.items()))
    return int("different" in counts)


if __name__ == "__main__":
    raise SystemExit(main())
