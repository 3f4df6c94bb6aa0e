"""What the exported files of both managers share: names, headers and layout."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from pmkit.formats.cpp.names import find_llvm_name, get_cpp_name, make_unique_identifier
from pmkit.model.names import get_llvm_classes
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline


class Writer(ABC):
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.headers = pipeline, set[str]()
        is_legacy = pipeline.is_legacy
        own = [decl for decl in pipeline.passes.values() if not find_llvm_name(decl, is_legacy)]
        self.names = {decl: get_cpp_name(pipeline, decl) for decl in own}
        """The class that the file defines for each declaration."""
        self.taken = {name + suffix for name in self.names.values() for suffix in ("", "ID")}
        self.taken.update(get_llvm_classes(is_legacy))
        for decl in pipeline.added:
            if decl not in self.names and not find_llvm_name(decl, is_legacy):
                self.names[decl] = self.make_name(decl)

    @abstractmethod
    def iter_blocks(self) -> Iterator[Iterable[str]]:
        """Yield the lines of each top-level definition."""

    def format_file(self) -> str:
        blocks = list(filter(None, map("\n".join, self.iter_blocks())))
        includes = "\n".join(f'#include "llvm/{header}"' for header in sorted(self.headers))
        # In a namespace, a class hides any of LLVM's with the same name instead of colliding.
        opening = "using namespace llvm;", "namespace pipeline {"
        return "\n\n".join([includes, *opening, *blocks, "} // namespace pipeline\n"])

    def make_name(self, decl: Pass) -> str:
        return make_unique_identifier(
            decl.key if self.pipeline.is_legacy else decl.name, self.taken
        )

    def resolve_key(self, key: str) -> Pass:
        """LLVM 22 has no analysis groups, so a group denotes its implementation."""
        return self.pipeline[self.pipeline.implementations.get(key, key)]

    def reference_class(self, decl: Pass) -> str:
        """Return the class or ID of `decl`. If it is LLVM's, include its header."""
        if decl in self.names:
            return self.names[decl]
        if not (name := find_llvm_name(decl, self.pipeline.is_legacy)):
            raise AssertionError(f"{decl.key} is neither declared nor LLVM's")
        self.headers.add(get_llvm_classes(self.pipeline.is_legacy)[name]["header"])
        return name


def format_comment(decl: Pass) -> str:
    # A name at the end of the comment could end in a backslash, which is a line continuation.
    return f"// {decl.name} ({decl.kind} pass{'; its body is not translated' * bool(decl.body)})"


def format_literal(value: str | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"').replace("??", "?\\?"))


def format_block(head: str, lines: Iterable[str], end: str = "}") -> list[str]:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in lines), end]
