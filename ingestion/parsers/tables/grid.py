"""A table's rows as a format gives them, before anything is known of what they mean."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from ingestion.blocks import Link
from knowledge.locations import Location

_NUMERIC = re.compile(r"[-+(]?\W{0,3}\d[\d\s.,:/'’-]*\W{0,3}")
_MAX_SPAN = 200  # columns that one cell covers, and cells that run downwards at once


@dataclass(slots=True)
class GridRow:
    values: list[str]  # stripped; a merged value is repeated in each cell that it covers
    location: Location
    number: int = 0  # in a sheet
    is_header: bool = False  # the format says so
    is_bold: bool = False
    after_gap: bool = False
    # Column index: the cell that a merged value comes from ("" outside sheets).
    merged: Mapping[int, str] = field(default_factory=dict)
    links: tuple[Link, ...] = ()

    def value(self, at: int) -> str:
        return self.values[at] if 0 <= at < len(self.values) else ""

    def repeats(self, at: int) -> bool:
        """Whether this column only continues the merged cell to its left."""
        return at > 0 and at in self.merged and self.value(at - 1) == self.value(at)

    def own(self) -> list[str]:
        """The filled values, with one that spans several columns counted once."""
        if not self.merged:
            return [value for value in self.values if value]
        return [value for at, value in enumerate(self.values) if value and not self.repeats(at)]

    def filled(self) -> list[int]:
        return [at for at, value in enumerate(self.values) if value]

    def place(self) -> Location:
        """Its location, with the range of its cells if it is in a sheet."""
        if not self.number:
            return self.location
        filled = self.filled() or [0]
        ends = dict.fromkeys(f"{column_letter(at)}{self.number}" for at in (filled[0], filled[-1]))
        return self.location._replace(cell=":".join(ends))


def column_letter(index: int) -> str:
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def is_numeric(value: str) -> bool:
    return bool(_NUMERIC.fullmatch(value))


def spanned(rows: Iterable[Iterable[tuple[str, int, int]]]) -> Iterator[tuple[list[str], dict[int, str]]]:
    """Each row's values and merged columns, from cells that give their text and the columns and rows that they span."""
    spanning: dict[int, tuple[str, int]] = {}  # column: a value from above, and how many rows it still covers
    for cells in rows:
        values = {at: value for at, (value, _) in spanning.items()}
        merged = dict.fromkeys(values, "")
        spanning = {at: (value, down - 1) for at, (value, down) in spanning.items() if down > 1}
        at = 0
        for text, across, down in cells:
            for repeat in range(min(across, _MAX_SPAN)):
                while at in values:
                    at += 1
                values[at] = text
                if repeat:
                    merged[at] = ""
                if down > 1 and len(spanning) < _MAX_SPAN:
                    spanning[at] = (text, down - 1)
        yield [values.get(column, "") for column in range(max(values, default=-1) + 1)], merged
