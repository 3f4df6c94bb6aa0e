"""Writes a pipeline as one C++ file for its own pass manager, and LLVM 22.

`names` chooses the identifiers, `statements` writes single calls, and `legacy` and `new` write the
classes. A pass has its declarations, and does no work.
"""

__lazy_modules__ = ["pmkit.formats.cpp.legacy", "pmkit.formats.cpp.new"]

from pmkit.formats.cpp.legacy import LegacyWriter
from pmkit.formats.cpp.new import NewWriter
from pmkit.model.pipeline import Pipeline


def to_cpp(pipeline: Pipeline) -> str:
    """Return a class for each declaration and each entry that overrides one, and `addPasses`."""
    return (LegacyWriter if pipeline.is_legacy else NewWriter)(pipeline).format_file()
