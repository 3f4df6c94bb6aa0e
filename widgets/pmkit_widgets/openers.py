"""The parts that open a pipeline or a log."""

from base64 import b64decode
from typing import ClassVar

from pmkit import bundled, sources
from pmkit.readers.logs.trace import LogTrace
from pmkit_widgets.versions import Upload
from pmkit_widgets.view import View


class Paste(View):
    """A box for the text of a log or a pipeline file."""

    ASKS: ClassVar[tuple[str, ...]] = ("open_upload",)

    def open_upload(self, encoded: str, name: str, number: int | None) -> list[str]:
        """Open a file given in base64. Return a summary of each pipeline, if it is a log."""
        return self._open_bytes(b64decode(encoded), name, number)

    def _open_bytes(self, content: bytes, name: str, number: int | None = None) -> list[str]:
        source = sources.read_bytes(content, name, number)
        self.workbench.load(source, name, Upload(content, number))
        return [*source.pipelines] if isinstance(source, LogTrace) else []


class Opener(Paste):
    """Opens a bundled pipeline, a file or pasted text, and switches the pass manager."""

    ASKS = ("open_upload", "list_bundled", "open_bundled")

    def list_bundled(self) -> dict[str, str]:
        return bundled.names()

    def open_bundled(self, name: str) -> None:
        """`name` is never a path: under Voilà, a visitor must not read the server's files."""
        if name in bundled.FILES:
            self._open_bytes(bundled.FILES[name].read_bytes(), name)
        else:
            self.workbench.load(bundled.load(name), name)
