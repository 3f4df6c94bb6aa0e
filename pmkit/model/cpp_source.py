"""What the C++ reader extracts from a file, and the pipeline that refers back to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import replace
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline

type Span = tuple[int, int]
"""A half-open range of byte offsets in `CppSource.data`."""

REQUIREMENT_FIELDS = ("requires", "transitive")
UNKNOWN = "unknown"
"""The `field` of a `Declaration` for code whose effect the reader cannot determine."""

_UNRESOLVED = Pass("unresolved")


class Condition(NamedTuple):
    """A C++ expression in backticks, or a clause, and the truth value that a path assumes."""

    text: str
    value: bool = True

    def __str__(self) -> str:
        if self.text.startswith("`") and self.text.endswith("`"):
            return f"{self.text} is {str(self.value).lower()}"
        return self.text if self.value else f"it is false that {self.text}"


class Declaration(NamedTuple):
    """One call that sets the flag `field` of a `Pass`, or adds an analysis to the set `field`."""

    field: str
    name: str
    """The analysis's class or ID, without its namespace. For UNKNOWN, the code."""
    line: int
    span: Span = (0, 0)
    """From the `.` to the closing bracket. It is empty if removing that would be invalid."""
    statement: Span = (0, 0)
    """The enclosing statement, if it is a chain of such calls on a variable."""
    chain_length: int = 1
    is_in_block: bool = False
    """Whether a statement may be inserted before `statement`, without adding braces."""
    inherited_from: str = ""
    """The function of LLVM that makes the call, if the file only calls that function."""
    key: str = ""


class Request(NamedTuple):
    """A call of getAnalysis, getAnalysisIfAvailable, getResult or getCachedResult."""

    method: str
    name: str
    line: int
    conditions: tuple[Condition, ...] = ()
    """Those of the enclosing statements."""
    argument_count: int = 0
    """It is 1 for getAnalysis<A>(F), and 2 for getAnalysis<A>(F, &Changed)."""
    receiver: str = ""
    """The object that it is called on, unless that is `this`."""
    key: str = ""


class Path(NamedTuple):
    """One execution path through getAnalysisUsage or run, and the declaration that results."""

    conditions: tuple[Condition, ...]
    declarations: tuple[Declaration, ...]
    end: Span = (0, 0)
    """The returned expression of run, or the body of getAnalysisUsage."""
    variable: str = ""
    """The parameter of getAnalysisUsage."""
    return_statement: Span = (0, 0)
    """The one that leaves getAnalysisUsage, if any."""
    decl: Pass = _UNRESOLVED


@dataclass(frozen=True)
class PassClass:
    """A pass or analysis that the file defines. `decl` is that of the first of its `paths`."""

    name: str
    line: int
    is_legacy: bool
    decl: Pass
    paths: tuple[Path, ...]
    requests: tuple[Request, ...] = ()
    dependencies: tuple[Declaration, ...] | None = None
    """Its INITIALIZE_PASS_DEPENDENCY lines, or None if it has no INITIALIZE_PASS."""
    is_kind_assumed: bool = False
    is_registered: bool = False

    @cached_property
    def declarations(self) -> tuple[Declaration, ...]:
        return tuple(dict.fromkeys(d for path in self.paths for d in path.declarations))

    def describe_paths(self, paths: Sequence[Path]) -> str:
        """Return the condition under which one of `paths` is taken, or "" if they are all."""
        if len(paths) == len(self.paths):
            return ""
        implied = _intersect_conditions(self.paths)
        common = [c for c in _intersect_conditions(paths) if c not in implied]
        if sum(set(common) <= set(path.conditions) for path in self.paths) == len(paths):
            return " and ".join(map(str, common))
        clauses = [" and ".join(str(c) for c in p.conditions if c not in implied) for p in paths]
        return ", or ".join([*clauses[:3], *["another case applies"] * (len(clauses) > 3)])


def _intersect_conditions(paths: Iterable[Path]) -> list[Condition]:
    first, *others = paths
    return [c for c in first.conditions if all(c in other.conditions for other in others)]


@dataclass(frozen=True, eq=False)
class CppSource:
    file_name: str
    data: bytes
    """The text in UTF-8. Line endings, a byte order mark and invalid bytes are unchanged."""
    classes: tuple[PassClass, ...]
    pipelines: tuple[Pipeline, ...]
    """One for each pass manager that `classes` use."""
    notes: Mapping[str, tuple[str, ...]]
    """What the reader assumed, for each manager."""

    def iter_pipelines(self) -> Iterator[CppPipeline]:
        for plain in self.pipelines:
            pipeline = CppPipeline(plain.entries, plain.passes, plain.functions, None, plain.rules)
            yield pipeline.attach_source(self, plain)

    def select_pipeline(self, index: int) -> CppSource:
        return replace(self, pipelines=(self.pipelines[index],))


class CppPipeline(Pipeline):
    """The passes of one manager in a C++ file. An edited copy keeps `source`, for its names."""

    source: CppSource
    original: Pipeline

    def attach_source(self, source: CppSource, original: Pipeline) -> Self:
        vars(self).update(source=source, original=original)
        return self

    def replace(self, /, **arguments: Any) -> Self:
        return super().replace(**arguments).attach_source(self.source, self.original)

    __replace__ = replace

    @property
    def describes_cpp(self) -> bool:
        old = self.original
        return (self.entries, self.passes, self.rules) == (old.entries, old.passes, old.rules)

    @property
    def notes(self) -> Sequence[str]:
        notes = self.source.notes[self.original.rules.manager]
        if len(self.source.pipelines) == 1:
            return notes
        summary = "The file has passes of both managers, and `check` and `fix` read all of them."
        return f"{summary} Other commands use the legacy ones, unless --manager is new.", *notes

    @cached_property
    def classes(self) -> dict[str, PassClass]:
        """The file's passes in this pipeline, by key."""
        is_legacy = self.original.is_legacy
        return {c.decl.key: c for c in self.source.classes if c.is_legacy == is_legacy}

    @cached_property
    def cpp_names(self) -> dict[str, str]:
        """The class or ID by which the file refers to each key."""
        classes = self.classes.values()
        pairs = [(r.key, r.name) for c in classes for r in c.requests]
        pairs += [(d.key, d.name) for c in classes for d in c.declarations if d.key]
        names = {key: name for key, name in pairs if name.isidentifier() and not name.islower()}
        return names | {key: c.name for key, c in self.classes.items()}

    def find_declaration(self, name: str) -> Pass | None:
        keys = (key for key, cpp_name in self.cpp_names.items() if cpp_name == name)
        return super().find_declaration(name if name in self else next(keys, name))

    def select_manager(self, manager: str) -> Pipeline:
        for index, plain in enumerate(self.source.pipelines):
            if plain.rules.manager == manager:
                return next(self.source.select_pipeline(index).iter_pipelines())
        return super().select_manager(manager)

    def list_siblings(self) -> list[CppPipeline]:
        """Return this pipeline, and that of the file's other manager."""
        others = (p for p in self.source.iter_pipelines() if p.original is not self.original)
        return [self, *others]
