"""Generates the catalog of LLVM's passes, and checks its predictions. docs/catalog.md has more."""
