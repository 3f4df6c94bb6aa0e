"""The modules, classes and functions that docs/architecture.md names exist."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
TABLES = re.findall(r"Names are relative to `([\w.]+)`\.\n\n.*\n.*\n((?:\|.*\n)+)", PAGE)


def test_every_llvm_table_is_checked():
    assert len(TABLES) == PAGE.count("| pmkit |\n") > 0


@pytest.mark.parametrize(("package", "rows"), TABLES, ids=[package for package, _ in TABLES])
def test_pmkit_counterparts_exist(package, rows):
    for row in rows.splitlines():
        names = re.findall(r"`(.+?)`", row.split("|")[2])
        assert names, row
        for name in names:
            assert resolve_name(f"{package}.{name}"), row
