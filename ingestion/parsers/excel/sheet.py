"""One sheet of any spreadsheet format, from the values that its cells show."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ingestion.blocks import Block, Link
from ingestion.parsers import marks
from ingestion.parsers.reading import Reading
from ingestion.parsers.tables import GridRow, column_letter, is_numeric, sheet_blocks
from knowledge.locations import HIDDEN_SHEET, Location
from knowledge.statements import Kind

MAX_MERGED_COLUMNS = 256

# By their first row: the first and last column, from 0, and the last row.
Merges = Mapping[int, Sequence[tuple[int, int, int]]]


class Look(NamedTuple):
    font: str = ""
    is_bold: bool = False
    is_struck: bool = False
    height: int = 0  # 1 for a superscript, -1 for a subscript


PLAIN = Look()


def look_of(font: str | None, is_bold: object, is_struck: object, height: int) -> Look:
    look = Look(font if font and marks.is_of_symbols(font) else "", bool(is_bold), bool(is_struck), height)
    return PLAIN if look == PLAIN else look


class Line(NamedTuple):
    number: int
    values: list[str]
    is_bold: bool = False
    has_struck_text: bool = False
    links: Mapping[int, str] = {}  # by column


def as_shown(runs: Iterable[tuple[str, Look]]) -> str:
    text = ""
    for run, look in runs:
        if not look.is_struck:
            run = marks.in_font(run, look.font) if look.font else run
            text += marks.raised(run, text) if look.height > 0 else marks.lowered(run, text) if look.height else run
    return text.strip()


def line_of(number: int, cells: Sequence[Sequence[tuple[str, Look]]], links: Mapping[int, str]) -> Line:
    """A row from its cells' runs. If the cell that names it is struck out, the whole row no longer holds."""
    values = [runs[0][0].strip() if len(runs) == 1 and runs[0][1] is PLAIN else as_shown(runs) for runs in cells]
    looks = {look for runs in cells for text, look in runs if text and not text.isspace()}
    if has_struck_text := any(look.is_struck for look in looks):
        written = (at for at, runs in enumerate(cells) if any(letter.isalpha() for text, _ in runs for letter in text))
        if (name := next(written, None)) is not None and not values[name]:
            values = []
    return Line(number, values, all(look.is_bold for look in looks), has_struck_text, links)


def blocks_of(
    name: str, lines: Iterable[Line], merges: Merges, reading: Reading, *, is_hidden: bool, notes: Iterable[Block] = ()
) -> Iterator[Block]:
    blocks = chain(sheet_blocks(_rows(name, lines, merges, reading)), (note for note in notes if note.text.strip()))
    if first := next(blocks, None):
        if is_hidden:
            reading.warn(f"The hidden sheet {name} was read too.")
        for block in chain([Block(Kind.HEADING, name, Location(sheet=name), level=2), first], blocks):
            if is_hidden:
                block.location = block.location._replace(
                    area=", ".join(filter(None, [HIDDEN_SHEET, block.location.area]))
                )
            yield block


def _rows(name: str, lines: Iterable[Line], merges: Merges, reading: Reading) -> Iterator[GridRow]:
    location = Location(sheet=name)
    covering: list[tuple[int, int, int, str, str]] = []  # left, right, bottom, value, and the cell it is in
    is_after_gap = True  # with at most titles since
    for number, values, is_bold, has_struck_text, targets in lines:
        if has_struck_text:
            reading.warn(f"Struck-out text was left out: sheet {name}.")
            if not any(values):  # which is no gap between two tables
                continue
        is_empty = not any(values)
        merged: dict[int, str] = {}
        for left, right, bottom in merges.get(number, ()):
            if left < len(values) and values[left]:
                covering.append((left, right, bottom, values[left], f"{column_letter(left)}{number}"))
        if covering and not is_empty:
            covering = [merge for merge in covering if merge[2] >= number]
            for left, right, _, value, origin in covering:
                values += [""] * (right + 1 - len(values))
                values[left : right + 1] = [value] * (right + 1 - left)
                merged |= dict.fromkeys(range(left, right + 1), origin)
        links = tuple(Link(values[at], target) for at, target in targets.items() if at < len(values) and values[at])
        row = GridRow(values, location, number, is_bold=is_bold and not is_empty, merged=merged, links=links)
        row.is_header = (
            row.is_bold and is_after_gap and number > 1 and len(row.own()) > 1 and not any(map(is_numeric, values))
        )
        yield row
        is_after_gap = is_empty or (is_after_gap and len(set(values) - {""}) == 1)
