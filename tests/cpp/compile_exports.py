"""Compiles exported C++ against LLVM 22.

    python -m tests.cpp.compile_exports

That command covers every class of LLVM that pmkit knows, a back end, and random pipelines.
"""

import subprocess
import sys

import pmkit
from pmkit.formats.cpp import to_cpp
from pmkit.llvm.toolchain import Toolchain
from pmkit.model.names import get_llvm_classes
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline


def compile_pipelines(toolchain, pipelines):
    """Return the compiler's errors. It runs once, because LLVM's headers take most of the time."""
    texts = enumerate(map(to_cpp, pipelines))
    source = "".join(text.replace("namespace pipeline", f"namespace p{n}") for n, text in texts)
    flags = toolchain.query_config("--cxxflags").split()
    command = [*toolchain.find_compiler(), *flags, "-fsyntax-only", "-w", "-xc++", "-"]
    process = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
    return f"status {process.returncode}\n{process.stderr[:3000]}" if process.returncode else None


def iter_pipelines():
    yield pmkit.loads("".join(f"AU.addPreserved<{name}>();\n" for name in get_llvm_classes(True)))
    calls = "".join(f"PA.preserve<{name}>();\n" for name in get_llvm_classes(False))
    yield pmkit.loads(f"PreservedAnalyses PA;\n{calls}return PA;")
    yield pmkit.load("llvm22/x86_64/O0")
    yield pmkit.loads("cgscc(devirt<2>(inline,function<no-rerun>(loop(require<iv-users>))))")
    yield pmkit.load("llvm22/x86_64/O0").with_rules(manager="new")
    for seed in range(4):
        yield make_random_pipeline(seed, 14)
        yield make_random_new_pipeline(seed)


if __name__ == "__main__":
    sys.exit(compile_pipelines(Toolchain(release=22), iter_pipelines()))
