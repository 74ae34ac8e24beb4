"""A stretch of a version's text, to be read on one page, with a quote marked in it."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from infra.errors import NotFound
from ingestion import sandbox, storage
from ingestion.blocks import Block, lay_out
from ingestion.documents import blocks_of
from ingestion.models import Version
from ingestion.parsers.reading import Unreadable
from knowledge.statements import Kind

_WIDEST = 40  # columns
_DEEPEST = 5  # levels of a list that are shown
_LONGEST_MARK = 4000


class Passage(NamedTuple):
    kind: Kind
    is_numbered: bool
    before: str
    marked: str
    after: str
    depth: int  # in nested lists


class Place(NamedTuple):
    """Where a page or a slide begins."""

    page: int | None
    slide: int | None


class Row(NamedTuple):
    cells: dict[str, str]
    is_marked: bool


@dataclass
class Grid:
    """Rows that follow each other under the same columns."""

    columns: dict[str, None] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def add(self, row: Row) -> None:
        # A row leaves its empty cells out, so a fuller one knows the order better.
        self.columns = dict.fromkeys(row.cells) if self.columns.keys() < row.cells.keys() else self.columns
        self.columns |= dict.fromkeys(row.cells)
        self.rows.append(row)

    @property
    def lines(self) -> list[tuple[list[str], bool]]:
        return [([row.cells.get(name, "") for name in self.columns], row.is_marked) for row in self.rows]


@dataclass(frozen=True)
class Excerpt:
    passages: list[Passage | Grid | Place]
    earlier: int | None  # the offset at which the stretch before this one starts
    later: int | None
    marked_page: int | None


def excerpt(version: Version, *, start: int, length: int, mark: range = range(0)) -> Excerpt:
    """The blocks that overlap the stretch. One that is longer than the stretch itself is cut to it."""
    end, passages, later = start + length, list[Passage | Grid | Place](), None
    place, marked_page = Place(None, None), None
    for block, at, _ in lay_out(blocks_of(version)):
        if at >= end:
            later = at
            break
        if at + len(block.text) <= start:
            continue
        if place != (place := Place(block.location.page, block.location.slide)) and any(place):
            passages.append(place)
        if marked_page is None and _overlaps(block, at, mark):
            marked_page = place.page
        text, cells = block.text, {cell.column: cell.value for cell in block.cells if cell.column}
        if block.kind == Kind.ROW and 1 < len(cells) == len(block.cells) <= _WIDEST and len(text) <= length:
            last = passages[-1] if passages else None
            if not isinstance(last, Grid) or last.columns.keys().isdisjoint(cells) or len(last.columns) > _WIDEST:
                passages.append(last := Grid())
            last.add(Row(cells, _overlaps(block, at, mark)))
            continue
        if len(text) > length:
            later = end if at + len(text) > end else None
            text, at = text[max(0, start - at) : end - at], max(at, start)
        first, stop = (max(0, offset - at) for offset in (mark.start, mark.stop))
        passages.append(
            Passage(
                block.kind, bool(block.marker), text[:first], text[first:stop], text[stop:], min(block.depth, _DEEPEST)
            )
        )
        if later:
            break
    return Excerpt(passages, max(0, start - length) if start else None, later, marked_page)


def page_picture(version: Version, page: int, mark: range) -> bytes:
    """A PNG of a PDF's page as it looks, with the quote marked."""
    if version.format != "pdf":
        raise NotFound("Only a PDF has pages to show.")
    pieces = []
    for block, at, _ in takewhile(lambda placed: placed.start < mark.stop, lay_out(blocks_of(version))):
        if _overlaps(block, at, mark):  # a row's column names stand elsewhere on the page
            is_row = block.kind == Kind.ROW
            pieces += (
                [cell.value for cell in block.cells]
                if is_row
                else [block.text[max(mark.start - at, 0) : mark.stop - at]]
            )
    try:
        return sandbox.page_picture(storage.original(version.content), page, " ".join(pieces)[:_LONGEST_MARK])
    except Unreadable as refusal:
        raise NotFound(refusal.message) from None


def _overlaps(block: Block, start: int, mark: range) -> bool:
    return start < mark.stop and mark.start < start + len(block.text)
