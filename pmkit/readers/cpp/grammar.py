"""tree-sitter's C++ parser: the Python binding or, under Pyodide, the WebAssembly build."""

import sys

__all__ = ["Node", "parse_cpp"]

if sys.platform == "emscripten":
    from pmkit.readers.cpp.wasm_grammar import Node, parse_cpp
else:
    import tree_sitter_cpp
    from tree_sitter import Language, Node, Parser

    def parse_cpp(data: bytes) -> Node:
        return Parser(Language(tree_sitter_cpp.language())).parse(data).root_node
