"""Records one of `bundled.RECORDINGS` with an installed LLVM."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pmkit.bundled import DATA_DIRECTORY, RecordedRun
from pmkit.llvm.record import record_compilation
from pmkit.llvm.toolchain import Toolchain
from pmkit.readers.recording.format import Recording


def record_bundled_run(llvm: Toolchain, run: RecordedRun, plugin_source: str) -> Recording:
    """Unless `plugin_source` is empty, compile it as C++ and load it as a plugin."""
    plugins = []
    if plugin_source:
        with TemporaryDirectory() as directory:
            (path := Path(directory, "plugin.cpp")).write_text(plugin_source, "utf-8")
            plugins.append(llvm.build_library(path))
    return record_compilation(
        DATA_DIRECTORY / "recordings" / run.source,
        passes=run.passes,
        codegen=run.passes is None,
        level=run.level,
        triple="x86_64-unknown-linux-gnu",
        plugins=plugins,
        llvm_config=llvm.llvm_config,
    )
