"""The title under which a source is shown."""

from os import fspath
from pathlib import Path

from pmkit import bundled
from pmkit.model.pipeline import Pipeline
from pmkit.sources import Source
from pmkit.trace.trace import Trace


def get_source_title(source: Source) -> str:
    if isinstance(source, Pipeline | Trace):
        return source.source_noun if isinstance(source, Trace) and source.from_log else "pipeline"
    return name if (name := fspath(source)) in bundled.names() else Path(name).name
