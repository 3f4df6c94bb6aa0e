"""The crash messages that pmkit knows. crashes.toml describes the fields."""

__lazy_modules__ = ["tomllib"]

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Signature(NamedTuple):
    code: str
    meaning: str
    patterns: Sequence[str] = ()
    frames: str = ""
    is_legacy: bool | None = None
    certain: bool = False
    names_verifier: bool = False
    """Whether the running pass only detects the fault."""
    causes: Sequence[str] = ()
    fixes: Sequence[Sequence[str]] = ()
    next: str = ""


@cache
def get_signatures() -> Mapping[str, Signature]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {key: Signature(**fields) for key, fields in table.items()}
