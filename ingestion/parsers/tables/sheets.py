"""Tables that stand side by side on a sheet, with an empty column between them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise

from ingestion.blocks import Block
from ingestion.parsers.tables.blocks import table_blocks
from ingestion.parsers.tables.grid import GridRow, is_numeric
from ingestion.parsers.tables.headers import could_be_header, header_position

_MOST_ROWS = 2000  # a longer sheet is an export of one table, and is streamed
_MOST_TABLES = 20


def sheet_blocks(grid: Iterable[GridRow]) -> Iterator[Block]:
    remaining = iter(grid)
    rows = list(islice(remaining, _MOST_ROWS))
    # Rows that are only formatted can run on far below the last value.
    if beyond := next((row for row in remaining if any(row.values)), None):
        yield from table_blocks(chain(rows, _gap_before(beyond, rows[-1]), [beyond], remaining))
        return
    filled = sorted({at for row in rows for at, value in enumerate(row.values) if value})
    starts = [at for before, at in pairwise(filled) if at > before + 1][:_MOST_TABLES]
    left = 0
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        table = _columns(rows, left, start)
        if _are_separate(table, _columns(rows, start, end)):
            yield from table_blocks(table)
            left = start
    yield from table_blocks(_columns(rows, left, None) if left else rows)


def _gap_before(row: GridRow, above: GridRow) -> list[GridRow]:
    is_adjacent = (row.number or row.location.line or 0) == (above.number or above.location.line or 0) + 1
    return [] if is_adjacent else [GridRow([], row.location)]


def _columns(rows: list[GridRow], start: int, end: int | None) -> list[GridRow]:
    """The rows with other columns emptied, so that cells keep their letters."""
    return [
        replace(
            row, values=[""] * start + row.values[start:end], is_header=row.is_header and any(row.values[start:end])
        )
        for row in rows
    ]


def _extent(rows: list[GridRow]) -> tuple[int, int] | None:
    """The positions of the header and of the last row, if these rows could be a table by themselves."""
    filled = [at for at, row in enumerate(rows) if any(row.values)]
    if len(filled) < 2:
        return None
    top = filled[header_position([rows[at] for at in filled[:30]])]
    return (top, filled[-1]) if len(rows[top].own()) > 1 and could_be_header(rows[top]) and top < filled[-1] else None


def _are_separate(left: list[GridRow], right: list[GridRow]) -> bool:
    """An empty column may also be a spacer within one table, whose rows must stay whole."""
    first, second = _extent(left), _extent(right)
    if not (first and second):
        return False
    if second[0] > first[0] + 1:
        return True
    header, body = right[second[0]], right[second[0] + 1 : second[1] + 1]
    column = next(at for at, name in enumerate(header.values) if name)
    labels = ["".join(row.values[column : column + 1]) for row in body]
    has_own_labels = all(label and not is_numeric(label) for label in labels)
    repeats_a_name = header.values[column] in left[first[0]].values
    return has_own_labels and (repeats_a_name or first != second)
