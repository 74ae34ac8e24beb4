"""Statements: the sentences, list items and table rows of a document, with exact offsets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from knowledge.locations import Location

CELL_SEPARATOR = " | "
TIER_SEPARATOR = " › "  # in a column's name, after the band of headers that it stands under


class Kind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    ROW = "row"
    FIELD = "field"
    CODE = "code"


class Cell(NamedTuple):
    column: str  # empty where the table has no header
    value: str
    reference: str = ""  # its column letter in a sheet, or the full cell that a merged value comes from
    listed: str = ""  # for a value of several lines: those, with semicolons between them

    def __str__(self) -> str:
        return f"{self.column}: {self.value}" if self.column else self.value


# Where a cell starts in its row's text, and the length of its column's name.
CellMark = tuple[int, int]


def cells_at(text: str, marks: Sequence[CellMark]) -> list[Cell]:
    """A piece of a long row may start inside a cell, which then has no name."""
    opening = [] if marks and marks[0][0] == 0 else [(0, 0)]
    bounds = pairwise([*opening, *marks, (len(text) + len(CELL_SEPARATOR), 0)])
    return [
        Cell(text[start : start + name], text[start + (name and name + len(": ")) : end - len(CELL_SEPARATOR)])
        for (start, name), (end, _) in bounds
    ]


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    start: int  # in the version's text
    kind: Kind
    location: Location
    marker: str = ""  # what stands before it and is not quoted: a clause number, or the indentation of code
    links: tuple[str, ...] = ()  # the targets of its links
    continues: bool = False  # it is not the first statement of its paragraph, item or row
    cell_marks: tuple[CellMark, ...] = ()  # of a row

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def bounded(text: str, start: int, end: int, limit: int) -> Iterator[tuple[int, int]]:
    """Cut a span into pieces of at most `limit` characters, at the best break that each offers."""
    while end - start > limit:
        for separator in ("\n", CELL_SEPARATOR, "; ", ", ", " "):
            cut = text.rfind(separator, start + limit // 2, start + limit)
            if cut > 0:
                stop, resume = cut + (separator[0] in ";,"), cut + len(separator)
                break
        else:
            stop = resume = start + limit
        yield from _trimmed(text, start, stop)
        start = resume
    yield from _trimmed(text, start, end)


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    piece = text[start:end]
    if stripped := piece.strip():
        start += len(piece) - len(piece.lstrip())
        yield start, start + len(stripped)
