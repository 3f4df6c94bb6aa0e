"""Builds the `CppSource` of a file, with a note on each assumption."""

from collections.abc import Iterator
from itertools import groupby

from pmkit.errors import InputError, make_limit_error
from pmkit.model.cpp_source import UNKNOWN, CppSource
from pmkit.model.pipeline import Pipeline
from pmkit.readers.cpp.classes import ClassFinder
from pmkit.readers.cpp.resolver import Resolver
from pmkit.readers.cpp.syntax import SyntaxIndex

MAX_CLASSES = 1000


def parse_source(data: bytes, file_name: str) -> CppSource:
    try:
        finder = ClassFinder(SyntaxIndex(data))
        if line := finder.recover_definitions():
            message = "cannot parse this definition: look for a syntax error or a macro before it"
            raise InputError(message, location=f"{file_name}:{line}")
        if not (classes := finder.list_classes()):
            raise InputError(
                "this C++ defines no getAnalysisUsage, and no run of a pass or analysis"
            )
        if len(classes) > MAX_CLASSES:
            raise make_limit_error("it defines too many passes", MAX_CLASSES)
        resolvers = [Resolver(list(group)) for _, group in groupby(classes, lambda c: c.is_legacy)]
        pipelines = tuple(resolver.build_pipeline() for resolver in resolvers)
    except RecursionError:
        raise InputError("the C++ is nested too deeply", location=file_name) from None
    except InputError as error:
        raise InputError(error.message, location=error.location or file_name) from None
    notes = {
        p.rules.manager: tuple(_iter_notes(r, p)) for r, p in zip(resolvers, pipelines, strict=True)
    }
    return CppSource(
        file_name, data, tuple(c for r in resolvers for c in r.classes), pipelines, notes
    )


def _iter_notes(resolver: Resolver, pipeline: Pipeline) -> Iterator[str]:
    if len(pipeline.entries) > 1:
        yield "The passes are assumed to run in the order of their definitions."
    for pass_class in resolver.classes:
        name, path = pass_class.name, pass_class.paths[0]
        if pass_class.is_kind_assumed:
            yield f"{name} is assumed to be a function pass."
        if condition := pass_class.describe_paths(
            [p for p in pass_class.paths if p.decl == path.decl]
        ):
            yield f"The declarations of {name} are conditional. The run assumes that {condition}."
        if names := dict.fromkeys(
            r.name for r in pass_class.requests if r.conditions and not pass_class.is_legacy
        ):
            yield f"{name} is assumed to make its conditional requests: {', '.join(names)}."
        for unknown in (d for d in path.declarations if d.field == UNKNOWN):
            yield f"Line {unknown.line}: {unknown.name} is unknown, and assumed to declare nothing."
    if names := dict.fromkeys(resolver.assumed.values()):
        yield f"Unknown, and assumed to be analyses without requirements: {', '.join(names)}."
