"""A diagram is DOT text, which the Graphviz library renders as SVG."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import graphviz

from pmkit import files
from pmkit.errors import InputError

INSTALL_HINT = "on Debian, install libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1 and a font"


@dataclass(frozen=True, repr=False)
class Diagram:
    dot: str
    description: str
    """The text alternative."""

    @cached_property
    def svg(self) -> str:
        svg = run_graphviz(self.dot, "svg").decode()
        # With one pixel per point, the font size matches the notebook's.
        return svg[svg.index("<svg") :].replace('pt"', '"', 2)

    def with_attributes(self, **attributes: str) -> Diagram:
        """Return a copy in which `attributes` override those of the root graph."""
        ending = graphviz.Digraph(graph_attr=attributes).source.partition("\n")[2]
        return replace(self, dot=self.dot.removesuffix("}\n") + ending)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write SVG or DOT, depending on the suffix of `path`."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".svg", ".dot", ".gv"):
            raise InputError("a diagram's name must end in .svg, .dot or .gv", location=str(path))
        files.write_text(path, self.svg if suffix == ".svg" else self.dot)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return self.description


def run_graphviz(dot: str, file_format: str) -> bytes:
    """Under Pyodide, `file_format` must be a text format."""
    if sys.platform == "emscripten":
        import pmkit_wasm  # Graphviz's WebAssembly build, from the site's loader.js.

        return str(pmkit_wasm.render_graph(dot, file_format)).encode()
    try:
        import pygraphviz
    except ImportError as error:
        raise InputError(f"Graphviz cannot start ({error}): {INSTALL_HINT}") from None
    with _suppress_stderr():
        graph = pygraphviz.AGraph(string=dot)
        data: bytes = graph.draw(format=file_format, prog=graph.graph_attr["layout"])
    graph.close()
    return data


@contextmanager
def _suppress_stderr() -> Iterator[None]:
    """The wheel's Fontconfig writes warnings about a newer system's settings to descriptor 2.

    pygraphviz warns about any graph with over 1,000 nodes, even if they need no layout.
    """
    saved_descriptor = os.dup(2)
    try:
        with Path(os.devnull).open("w") as sink, redirect_stderr(sink):
            os.dup2(sink.fileno(), 2)
            yield
    finally:
        os.dup2(saved_descriptor, 2)
        os.close(saved_descriptor)
