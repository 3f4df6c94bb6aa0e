"""Translates a changed declaration into replacements in the C++ file that it was read from."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from pathlib import Path as FilePath

from pmkit.formats.cpp.names import find_llvm_name
from pmkit.formats.cpp.statements import format_statement
from pmkit.model.cpp_source import REQUIREMENT_FIELDS, CppPipeline, Declaration, Path, Span
from pmkit.model.names import get_llvm_classes
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline

SET_FIELDS = ("uses", "preserves", "abandons")
FLAG_FIELDS = ("preserves_cfg", "preserves_all")

type Replacement = tuple[Span, bytes]


class UnsupportedEditError(Exception):
    """The edit changes something other than the calls in the file's own passes."""


def patch_source(old: Pipeline, new: Pipeline) -> bytes:
    """Return the text of the file of `old`, changed to declare the passes of `new`."""
    assert isinstance(old, CppPipeline)
    changed = [key for key, decl in new.passes.items() if old.passes.get(key) != decl]
    if old.entries != new.entries or not old.classes.keys() >= set(changed):
        raise UnsupportedEditError
    replacements: list[Replacement] = []
    for key in changed:
        for path in (path for path in old.classes[key].paths if path.decl == old.passes[key]):
            replacements += _Patcher(old, key, path).iter_replacements(
                old.passes[key], new.passes[key]
            )
    data, chunks, position = old.source.data, [], 0
    for (start, end), text in sorted(
        dict.fromkeys(replacements), key=lambda replacement: replacement[0]
    ):
        if start < position:
            raise UnsupportedEditError
        chunks += [data[position:start], text]
        position = end
    return b"".join([*chunks, data[position:]])


class _Patcher:
    def __init__(self, pipeline: CppPipeline, key: str, path: Path) -> None:
        self.pipeline, self.path, self.pass_class = pipeline, path, pipeline.classes[key]
        self.data = pipeline.source.data
        self.newline = match[0] if (match := re.search(rb"\r\n?|\n", self.data)) else b"\n"

    def iter_replacements(self, old: Pass, new: Pass) -> Iterator[Replacement]:
        removed: list[Declaration] = []
        added: list[tuple[str, str]] = []
        for field in SET_FIELDS:
            old_keys, new_keys = getattr(old, field), getattr(new, field)
            removed += [
                d for key in old_keys if key not in new_keys for d in self._find_calls(key, field)
            ]
            added += [(field, key) for key in new_keys if key not in old_keys]
        for flag in (*FLAG_FIELDS, "preserves_proxies"):
            if getattr(old, flag) != getattr(new, flag):
                removed += self._find_calls("", flag) if getattr(old, flag) else []
                added += [(flag, "")] * getattr(new, flag)
        supported = {*SET_FIELDS, *FLAG_FIELDS, *REQUIREMENT_FIELDS, "preserves_proxies", "peeks"}
        if not supported >= new.get_changes(old).keys():
            raise UnsupportedEditError
        if self.pipeline.is_legacy:
            yield from self._reorder_requirements(old, new, removed)
        elif (old.requires, old.transitive, old.uses) != (new.requires, new.transitive, new.uses):
            raise UnsupportedEditError
        for declaration in removed:  # If a whole chain is removed, so is its statement.
            count = sum(other.statement == declaration.statement for other in removed)
            yield self._remove_call(
                declaration._replace(chain_length=1)
                if count == declaration.chain_length
                else declaration
            )
        for field, key in added:
            yield from self._insert_call(field, key, None)

    def _reorder_requirements(
        self, old: Pass, new: Pass, removed: list[Declaration]
    ) -> Iterator[Replacement]:
        """Insert the calls that are new or that move, and add their old calls to `removed`."""
        before, after = (
            [("transitive" if key in decl.transitive else "requires", key) for key in decl.required]
            for decl in (old, new)
        )
        for tag, start, end, new_start, new_end in SequenceMatcher(
            None, before, after
        ).get_opcodes():
            if tag != "equal":
                for _, key in before[start:end]:
                    calls = self._find_calls(key, *REQUIREMENT_FIELDS)
                    if not all(map(self._is_unconditional, calls)):
                        raise UnsupportedEditError  # Moving the call would drop its condition.
                    removed += calls
                following = (
                    self._find_calls(before[end][1], *REQUIREMENT_FIELDS) if before[end:] else []
                )
                for field, key in after[new_start:new_end]:
                    yield from self._insert_call(field, key, next(iter(following), None))

    def _is_unconditional(self, declaration: Declaration) -> bool:
        return all(declaration in path.declarations for path in self.pass_class.paths)

    def _find_calls(self, key: str, *fields: str) -> list[Declaration]:
        if calls := [d for d in self.path.declarations if d.field in fields and d.key == key]:
            return calls
        raise UnsupportedEditError

    def _remove_call(self, declaration: Declaration) -> Replacement:
        if declaration.span == (0, 0):
            raise UnsupportedEditError
        if declaration.chain_length > 1 or declaration.statement == (0, 0):
            start, end = declaration.span
            rest = re.compile(rb"\s*(?=\.)").match(
                self.data, end
            )  # The next call takes its position.
            previous = self.data[:start].rstrip()
            has_comment = b"//" in previous.rpartition(b"\n")[2]
            return (start, rest.end()) if rest else (
                start if has_comment else len(previous),
                end,
            ), b""
        start, end = declaration.statement
        if not declaration.is_in_block:
            return (start, end), b"{}"
        rest = re.compile(rb"[ \t]*(//[^\r\n\\]*)?(\r\n?|\n|\Z)").match(self.data, end)
        indentation = self._get_indentation(start)
        if rest and indentation is not None:
            return (start - len(indentation), rest.end()), b""
        return (start, end + self.data.startswith(b" ", end)), b""

    def _insert_call(
        self, field: str, key: str, following: Declaration | None
    ) -> Iterator[Replacement]:
        """Insert the call before `following`, or else at the end of the path."""
        yield from self._include_header(key)
        statement = format_statement(self.pipeline, field, key).encode()
        call = statement[statement.index(b".") : -1]
        start, end = self.path.end
        if not self.pipeline.is_legacy:
            if start == end or self.data.startswith(b"{", start) or b"?" in self.data[start:end]:
                raise UnsupportedEditError
            variable, head = (
                self.data[start:end],
                self.data[:start].rstrip().removesuffix(b"return"),
            )
            if variable.decode(errors="replace").isidentifier() and re.search(
                rb"[;{}]\s*\Z", head[-200:]
            ):
                yield self._insert_statement(len(head), variable + call + b";")
            else:
                yield (end, end), call
            return
        if not self.path.variable:
            raise UnsupportedEditError
        statement = self.path.variable.encode() + call + b";"
        if key == "machinemoduleinfo" and self.pass_class.decl.machine:
            statement = b"MachineFunctionPass::getAnalysisUsage(%b);" % self.path.variable.encode()
        if following and following.span != (0, 0) and following.chain_length > 1:
            yield (following.span[0], following.span[0]), call
        elif following:
            if not (following.is_in_block and start <= following.statement[0] < end):
                raise UnsupportedEditError
            yield self._insert_statement(following.statement[0], statement)
        else:
            yield self._append_statement(statement)

    def _get_indentation(self, offset: int) -> bytes | None:
        """Return the white space before `offset`, or None if its line has other text before it."""
        prefix = self.data[
            max(self.data.rfind(end, 0, offset) for end in (b"\n", b"\r")) + 1 : offset
        ]
        return None if prefix.strip() else prefix

    def _insert_statement(self, offset: int, statement: bytes) -> Replacement:
        if (indentation := self._get_indentation(offset)) is None:
            return (offset, offset), statement + b" "
        start = offset - len(indentation)
        return (start, start), indentation + statement + self.newline

    def _append_statement(self, statement: bytes) -> Replacement:
        """Add a statement at the end of getAnalysisUsage, or before this path's return."""
        if self.path.return_statement != (0, 0):
            start, end = self.path.return_statement
            if re.search(rb"[;{}]\s*\Z", self.data[:start][-200:]):
                return self._insert_statement(start, statement)
            return (start, end), b"{ %b %b }" % (statement, self.data[start:end])
        start, end = self.path.end
        if not self.data.startswith(b"{", start):  # The fragment has no function.
            return (end, end), self.newline * (
                self._get_indentation(end) is None
            ) + statement + self.newline
        if (indentation := self._get_indentation(end - 1)) is None:
            return (end - 1, end - 1), statement + b" "
        first = re.compile(rb"[\r\n]([ \t]+)[^\s}]").search(self.data, start, end)
        offset = end - 1 - len(indentation)
        return (offset, offset), (
            first[1] if first else indentation + b"  "
        ) + statement + self.newline

    def _include_header(self, key: str) -> Iterator[Replacement]:
        """Include the header of a class of LLVM that the file does not mention yet."""
        is_legacy = self.pipeline.is_legacy
        name = (
            key
            and key not in self.pipeline.cpp_names
            and find_llvm_name(self.pipeline[key], is_legacy)
        )
        if name and (include := re.search(rb'(?m)^#include [<"]llvm/', self.data)):
            header = f"llvm/{get_llvm_classes(is_legacy)[name]['header']}".encode()
            if header not in self.data:
                yield self._insert_statement(include.start(), b'#include "%b"' % header)


def format_patch(file_name: str, old: bytes, new: bytes) -> str:
    """Return a diff for `patch -p1`. Its path is relative to the working directory, or to /."""
    path = FilePath(file_name).absolute()
    name = path.relative_to(
        FilePath.cwd() if path.is_relative_to(FilePath.cwd()) else path.anchor
    ).as_posix()
    texts = (data.decode(errors="surrogateescape") for data in (old, new))
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in texts)
    suffix = "\t" * (" " in name)  # It tells `patch` where the name ends.
    lines = unified_diff(before, after, f"a/{name}{suffix}", f"b/{name}{suffix}")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
