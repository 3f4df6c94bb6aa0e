"""Notes to the user about the input lines that a reader skipped or completed."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from pmkit.readers.logs.normalize import Row

MAX_NAMES, MAX_RANGES = 3, 6


def format_names(names: Collection[str]) -> str:
    listing = ", ".join(f"'{name}'" for name in [*names][:MAX_NAMES])
    return f"{listing} and {len(names) - MAX_NAMES:,} more" if len(names) > MAX_NAMES else listing


@dataclass
class UnparsedLines:
    count: int = 0
    first_text: str = ""
    ranges: list[list[int]] = field(default_factory=list)
    check_prefixes: dict[str, None] = field(default_factory=dict)  # Of the parsed lines.
    missing_unit_count: int = 0

    def add_rows(self, rows: list[Row], unparsed: list[Row]) -> None:
        """Record `unparsed`, which is a subset of `rows`."""
        skipped = set(unparsed)
        self.check_prefixes |= {r.prefix: None for r in rows if r.prefix and r not in skipped}
        self.count += len(unparsed)
        for row in sorted(unparsed, key=lambda row: row.number):
            self.first_text = self.first_text or row.text.strip()
            if self.ranges and row.number <= self.ranges[-1][1] + 1:
                self.ranges[-1][1] = row.number
            elif len(self.ranges) <= MAX_RANGES:
                self.ranges.append([row.number, row.number])

    def iter_notes(self) -> Iterator[str]:
        if len(prefixes := self.check_prefixes) > 1:
            yield (
                "No RUN line selects among the FileCheck prefixes, so their lines are merged: "
                f"{format_names(prefixes)}. Select some with --check-prefix A,B."
            )
        if self.missing_unit_count:
            yield (
                f"{self.missing_unit_count:,} FileCheck lines name no unit: it is inferred from "
                "the same pass in the bundled log, or else from the previous line."
            )
        ranges = [f"{a}-{b}" if a < b else str(a) for a, b in self.ranges[:MAX_RANGES]]
        numbers = ", ".join(ranges) + " and more" * (len(self.ranges) > MAX_RANGES)
        text = repr(self.first_text if len(self.first_text) <= 60 else f"{self.first_text[:57]}...")
        if self.count == 1:
            yield f"Line {numbers} was not understood, and is skipped: {text}."
        elif self.count:
            summary = f"{self.count:,} lines were not understood, and are skipped"
            yield f"{summary}: {numbers}. The first is {text}."
