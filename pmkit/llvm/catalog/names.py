"""Lists the passes and analyses that the installed opt knows by name (PassRegistry.def).

`opt --print-passes` lists the names, kinds and parameters. Trial runs give the rest: each class
name, whether a pass is optional, how its parameters combine, and what each preset expands to.
"""

import re
import subprocess
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from pmkit.llvm.toolchain import Toolchain
from pmkit.model.passes import MACHINE
from pmkit.model.passes_syntax import UNSIGNED, parse_elements

PROGRAM = """target triple = "x86_64-linux-gnu"
define void @f(i1 %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  ret void
}"""

MACHINE_PROGRAM = """--- |
  target triple = "x86_64-linux-gnu"
  define void @f() { ret void }
...
---
name: f
body: |
  bb.0:
    RET 0
...
"""

KINDS = {"Module": "module", "CGSCC": "cgscc", "Function": "function", "Loop": "loop"}
KINDS |= {"LoopNest": "loop", "Machine": "machine-function"}
TEMPLATES = {
    "module": "module({})",
    "cgscc": "cgscc({})",
    "function": "function({})",
    "loop": "function(loop({}))",
    "machine-function": "function(machine-function({}))",
}
PRESETS = r"default|(thin|fat)?lto(-pre-link)?|function-simplification|.*-callbacks"
LEVELS = "O0;O1;O2;O3;Os;Oz"

# The log omits a pass whose class is a pass manager.
HIDDEN_CLASSES = {
    "extra-vector-passes": "ExtraFunctionPassManager<llvm::ShouldRunExtraVectorPasses>",
    "extra-simple-loop-unswitch-passes": (
        "ExtraLoopPassManager<llvm::ShouldRunExtraSimpleLoopUnswitch>"
    ),
}

# What opt accepts and --print-passes omits, in the format of that option.
UNLISTED = f"""Module passes with params:
  pipeline-start-callbacks<{LEVELS}>
  pipeline-early-simplification-callbacks<{LEVELS}>
  optimizer-early-callbacks<{LEVELS}>
  optimizer-last-callbacks<{LEVELS}>
  alloc-token<mode=increment;mode=random;mode=typehash;mode=typehashpointersplit;mode=default>
CGSCC passes with params:
  cgscc-optimizer-late-callbacks<{LEVELS}>
Function passes with params:
  peephole-callbacks<{LEVELS}>
  scalar-optimizer-late-callbacks<{LEVELS}>
  vectorizer-start-callbacks<{LEVELS}>
  vectorizer-end-callbacks<{LEVELS}>
  bounds-checking<handler-preserve-all-regs>
  lower-allow-check<runtime_check=N>
Loop passes with params:
  late-loop-optimizations-callbacks<{LEVELS}>
  loop-optimizer-end-callbacks<{LEVELS}>
Machine function passes with params:
  block-placement<tail-merge;no-tail-merge>
  branch-folder<enable-tail-merge>
  greedy<all>
  live-debug-values<emit-debug-entry-values>
  machine-sink<enable-sink-fold>
  regallocfast<filter=all;no-clear-vregs>
  virt-reg-rewriter<clear-vregs;no-clear-vregs>
"""


class Opt:
    def __init__(self, llvm: Toolchain, directory: str) -> None:
        self.path, self.directory = Path(llvm.query_config("--bindir"), "opt"), directory

    def run(self, *options: str, is_machine: bool = False) -> subprocess.CompletedProcess[str]:
        """Some passes write files or start a viewer, so it gets its own directory and no PATH."""
        llc = [str(self.path.with_name("llc")), "-x=mir", "-o=-"]  # opt has no machine code.
        command = llc if is_machine else [str(self.path), "-disable-output"]
        return subprocess.run(
            [*command, "-disable-verify", "-disable-symbolication", *options],
            input=MACHINE_PROGRAM if is_machine else PROGRAM,
            capture_output=True,
            text=True,
            errors="replace",
            cwd=self.directory,
            env={"PATH": self.directory, "TMPDIR": self.directory},
        )

    def expand_text(self, kind: str, text: str) -> str | None:
        """Return `text` as opt prints it in a `kind` pipeline, or None if opt rejects it."""
        options = "-print-pipeline-passes", "-disable-pipeline-verification"
        result = self.run(f"-passes={TEMPLATES[kind].format(text)}", *options)
        return None if result.returncode else result.stdout.strip()

    def record_class(self, kind: str, text: str) -> dict[str, Any]:
        """Return the class of the pass `text`, and whether opt-bisect skips it."""
        if text in HIDDEN_CLASSES:
            return {"class_name": HIDDEN_CLASSES[text]}
        options = f"-passes={TEMPLATES[kind].format(text)}", "-debug-pass-manager"
        log = self.run(*options, "-opt-bisect-limit=0", is_machine=kind == MACHINE).stderr
        runs = re.findall(r"(?m)^(Running|Skipping) pass: (.*?) on ", log)
        if not (runs := runs[{"loop": 2}.get(kind, 0) :]):  # Skip the loop canonicalization.
            return {}
        verb, name = runs[0]
        if analysis := re.match(r"InvalidateAnalysisPass<(?:llvm::)?(.*)>", name):
            return {"class_name": analysis[1]}
        return {"class_name": name, "optional": verb == "Skipping"}

    def record_pattern(self, kind: str, name: str, parameters: list[str]) -> str:
        """Return a regular expression for the text between the angle brackets of `name`."""

        def is_accepted(text: str) -> bool:
            return self.expand_text(kind, f"{name}<{text}>") is not None

        patterns = []
        for parameter in parameters:
            prefix, _, value = parameter.partition("=")
            pattern = re.escape(prefix).replace(r"\-", "-")
            pattern = pattern.replace("indices", rf"{UNSIGNED}(\|{UNSIGNED})*\|?")
            if value == "N":
                is_signed = is_accepted(f"{prefix.replace('indices', '1')}=-1")
                pattern += f"={'-?' * is_signed}{UNSIGNED}"
            elif value:
                pattern += "=[^;]*" if value.isupper() else f"={value}"
            patterns.append(pattern)
        sample = re.sub("=[A-Z]+", "=1", parameters[0]).replace("indices", "1")
        choice, allows_empty = f"({'|'.join(patterns)})", is_accepted("")
        if is_accepted(f"{sample};{sample}"):
            return f"{'(?=(.*;)?O)' * (not allows_empty)}({choice}(;|$))*"
        return f"({choice}{';?' * is_accepted(f'{sample};')}){'?' * allows_empty}"


def iter_listing(text: str) -> Iterator[tuple[str, str, bool, list[str]]]:
    """Yield the kind, name, whether it is an analysis, and parameters of each listed pass."""
    for heading, body in re.findall(r"(?m)^(\S.*):\n((?:  .*\n)*)", text):
        for name in body.split():
            parameters = ""
            if "with params" in heading:
                name, parameters = re.findall(r"(\w+<[\w-]+>(?=<)|[^<]+)<(.*)>", name)[0]
            values = [value for value in parameters.split(";") if value and "<" not in value]
            yield KINDS[heading.split()[0]], name, "analyses" in heading, values


def list_registrations(opt: Opt) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the fields of each `Registration`, and the elements that presets refer to by index."""
    listed: dict[tuple[str, str, bool], list[str]] = {}
    for kind, name, is_analysis, values in iter_listing(
        opt.run("--print-passes").stdout + UNLISTED
    ):
        listed.setdefault((kind, name, is_analysis), []).extend(values)
    rows, elements = [], dict[str, int]()  # The presets share most of their top-level elements.
    for (kind, name, is_analysis), values in listed.items():
        row: dict[str, Any] = {"name": name, "kind": kind} | (
            {"analysis": True} if is_analysis else {}
        )
        if values:
            row["parameters"] = [*dict.fromkeys(values)]
            row["pattern"] = opt.record_pattern(kind, name, values)
        if re.fullmatch(PRESETS, name):
            levels = [value for value in values if value.startswith("O")]
            flags = [("", f";{value}") for value in sorted(values) if value not in levels]
            row["expansions"] = {}
            for parameters in map("".join, product(levels, *flags)):
                text = opt.expand_text(kind, f"{name}<{parameters}>") or ""
                if kind != "module":
                    text = re.sub(r"^(cgscc\(|function\((loop\()?)(.*?)\)(?(2)\))$", r"\3", text)
                texts = map(str, parse_elements(text, 0, len(text)) if text else ())
                row["expansions"][parameters] = [
                    elements.setdefault(t, len(elements)) for t in texts
                ]
        else:
            row |= opt.record_class(kind, f"invalidate<{name}>" if is_analysis else name)
        rows.append(row)
    return rows, [*elements]
