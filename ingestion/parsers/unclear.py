"""Saying on a document where its structure could not be told."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ingestion.blocks import Block
from ingestion.parsers.reading import Reading, page_ranges
from knowledge.locations import Location
from knowledge.statements import Kind

_MOST_PLACES = 200
_MOST_TWINS, _ROWS_LOOKED_AT = 5, 100


def noted(blocks: Iterable[Block], reading: Reading) -> Iterator[Block]:
    """The same blocks. Afterwards, a warning names the places of unclear layouts and of tables without a header."""
    places: dict[Location, None] = {}
    twins: dict[str, None] = {}
    rows = unnamed = 0  # one after another
    for block in blocks:
        is_wide = block.kind == Kind.ROW and len(block.cells) > 2
        unnamed = unnamed + 1 if is_wide and sum(not cell.column for cell in block.cells) * 2 > len(block.cells) else 0
        if (unnamed == 2 or block.location.is_unclear) and len(places) < _MOST_PLACES:
            location = block.location
            places[Location(location.page, location.slide, location.sheet, line=location.line)] = None
        rows = rows + 1 if block.kind == Kind.ROW else 0
        if 0 < rows < _ROWS_LOOKED_AT and len(twins) < _MOST_TWINS:
            names = Counter(cell.column for cell in block.cells if cell.column)
            twins |= dict.fromkeys(name for name, count in names.items() if count > 1)
        yield block
    if twins:
        named = ", ".join(f"“{name[:40]}”" for name in list(twins)[:_MOST_TWINS])
        reading.warn(f"Several columns of a table have the same name ({named}). Only their order tells them apart.")
    if places and reading.format not in ("yaml", "json"):  # which say themselves what is wrong with them
        reading.warn(
            f"The rows and columns of a table could not be told{_where(list(places))}. "
            "Its words are kept in reading order, and no facts are drawn from them."
        )


def _where(places: list[Location]) -> str:
    for noun in ("page", "slide", "line"):
        if numbers := sorted({getattr(place, noun) for place in places} - {None}):
            return f" ({page_ranges(numbers, noun)})"
    sheets = ", ".join(dict.fromkeys(place.sheet for place in places if place.sheet))
    return sheets and f" (sheet {sheets})"
