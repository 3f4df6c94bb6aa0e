"""Source code as a cell's output."""

import inspect
import textwrap
from typing import Any, Self

from pmkit.bundled import DATA_DIRECTORY


class Listing(str):
    """A string that a notebook displays with syntax highlighting."""

    language: str

    def __new__(cls, text: str, language: str) -> Self:
        listing = super().__new__(cls, text)
        listing.language = language
        return listing

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return f"```{self.language}\n{self.strip()}\n```"


def show_source(definition: Any) -> Listing:
    """Return the installed source of a Python function or class."""
    return Listing(textwrap.dedent(inspect.getsource(definition)), "python")


def read_source(name: str) -> Listing:
    """Return a C or C++ file from which a bundled recording was made."""
    return Listing((DATA_DIRECTORY / "recordings" / name).read_text("utf-8"), "c++")
