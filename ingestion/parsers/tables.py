"""Grids of cells to blocks, for tables in every format: finds titles and the header, and names each value."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from ingestion import blocks
from ingestion.blocks import Block, Link
from ingestion.parsers import limits
from ingestion.parsers.reading import over_limit
from knowledge.locations import Location
from knowledge.statements import Cell, Kind

_LOOKAHEAD = 30
_NUMERIC = re.compile(r"[-+(]?\W{0,3}\d[\d\s.,:/'’-]*\W{0,3}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_PAIR_HEADERS = {"", "field", "key", "property", "attribute", "item", "value", "detail", "details"}
# The usual labels of the two-column table that heads a form or a record.
_LABELS = re.compile(
    r"title|status|date|authors?|owners?|version|scope|approv(?:ed by|ers?)|deciders?|review(?:ed by|ers?)"
    r"|supersede(?:s|d by)|effective(?: date| from)?|attendees"
    r"|customer|supplier|vendor|reference|tickets|created|(?:last )?updated",
    re.I,
)
# Where a table holds only words, these tell its header from its rows.
_COLUMN_NAME = re.compile(
    r"(?:name|id|title|type|status|date|owner|team|role|service|system|vendor|supplier|customer|region|country"
    r"|city|department|manager|e-?mail|phone|contact|project|product|category|description|purpose|note|comment|cost"
    r"|price|amount|tier|priority|version|action|risk|location)s?",
    re.I,
)


@dataclass(slots=True)
class GridRow:
    values: list[str]  # stripped; a merged value is repeated in each cell that it covers
    location: Location
    number: int = 0  # in a sheet
    is_header: bool = False  # the format says so
    after_gap: bool = False
    # Column index: the cell that a merged value comes from ("" outside sheets).
    merged: Mapping[int, str] = field(default_factory=dict)
    links: tuple[Link, ...] = ()

    def own(self) -> list[str]:
        """The filled values, with one that spans several columns counted once."""
        values = self.values
        return [v for at, v in enumerate(values) if v and not (at and at in self.merged and values[at - 1] == v)]


def column_letter(index: int) -> str:
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def table_blocks(grid: Iterable[GridRow]) -> Iterator[Block]:
    """A sheet may hold several tables, parted by empty rows."""
    rows = _filled(grid)
    ahead = list(islice(rows, _LOOKAHEAD))
    while ahead:
        table, titles, ahead = _open_table(ahead)
        for title in titles:
            yield Block(Kind.PARAGRAPH, " ".join(title.own()), _located(title), links=title.links)
        remaining = chain(ahead, rows)
        ahead = []
        for row in remaining:
            if row.after_gap and table.rows:
                following = list(islice(remaining, 2))
                if table.ends_before([row, *following]):
                    ahead = [row, *following, *islice(remaining, _LOOKAHEAD)]
                    break
                yield from table.blocks([row, *following])
            else:
                yield from table.blocks([row])
        yield from table.unused_header()


def _filled(grid: Iterable[GridRow]) -> Iterator[GridRow]:
    gap, count = False, 0
    for row in grid:
        if any(row.values) or row.is_header:
            if (count := count + 1) > limits.ROWS:
                raise over_limit(limits.ROWS, "rows in one table")
            row.after_gap, gap = gap, False
            yield row
        else:
            gap = True


class _Table:
    def __init__(self, header: GridRow | None, columns: Sequence[str] = (), *, is_pairs: bool = False) -> None:
        self._header = header
        self._columns = [" ".join(name.split()).rstrip(":") for name in columns]
        self._is_pairs = is_pairs
        self._unused = {at for at, name in enumerate(self._columns) if name}
        self._numeric: set[int] = set()
        self.rows = 0

    def blocks(self, rows: Iterable[GridRow]) -> Iterator[Block]:
        for row in rows:
            if self._header and row.values == self._header.values:  # repeated on a new page
                continue
            self.rows += 1
            if self.rows <= _LOOKAHEAD:
                self._numeric.update(at for at, value in enumerate(row.values) if _NUMERIC.fullmatch(value))
            own = row.own() if self._is_pairs else []
            if len(own) == 2 or _are_labelled(own):
                pairs = zip(own[::2], own[1::2], strict=True)
                found = [blocks.field(label.rstrip(": "), value, _located(row)) for label, value in pairs]
            else:
                found = [blocks.row(self._cells(row), _located(row))]
            for block in found:
                block.links = row.links
                yield block

    def _cells(self, row: GridRow) -> Iterator[Cell]:
        columns, values = self._columns, row.values
        is_caption = bool(row.merged) and len(row.own()) == 1
        for at, value in enumerate(values):
            # A value merged across columns holds for each of them that has a name of its own.
            is_repeat = at and at in row.merged and values[at - 1] == value
            if value and not (is_repeat and (is_caption or len(set(columns[at - 1 : at + 1])) < 2)):
                self._unused.discard(at)
                reference = (row.merged.get(at) or column_letter(at)) if row.number else ""
                yield Cell(columns[at] if at < len(columns) else "", value, reference)

    def ends_before(self, rows: Sequence[GridRow]) -> bool:
        """After empty rows: is this a new table, or more of the same?"""
        first = next((row for row in rows if len(row.own()) > 1), None)
        if first is None or first is rows[-1] or not could_be_header(first):
            return False
        if self._header is None or self._is_pairs:
            return True
        filled = {at for at, value in enumerate(first.values) if value}
        named = {at for at, name in enumerate(self._columns) if name}
        under = rows[rows.index(first) + 1].values
        heads_numbers = any(at < len(under) and _NUMERIC.fullmatch(under[at]) for at in filled)
        is_header = first.is_header or heads_numbers or _names_columns(first) or not filled <= named
        return first.values != self._header.values and is_header

    def unused_header(self) -> Iterator[Block]:
        """Names of columns that stayed empty are text of the file too."""
        if self._header and self._unused:
            names = dict.fromkeys(self._columns[at] for at in sorted(self._unused))
            yield blocks.row((Cell("", name) for name in names), _located(self._header))


def _open_table(ahead: list[GridRow]) -> tuple[_Table, list[GridRow], list[GridRow]]:
    """The table that these rows start, the title rows above it, and the rest."""
    at = header_position(ahead)
    titles, first, rest = ahead[:at], ahead[at], ahead[at + 1 :]
    body = [first, *rest[: next((n for n, row in enumerate(rest) if row.after_gap and n), len(rest))]]
    if all(len(row.own()) <= 2 for row in body):
        if first.is_header | bool(rest) and {value.lower() for value in first.values} <= _PAIR_HEADERS:
            return _Table(None, is_pairs=True), titles, rest
        if _are_pairs(body):
            return _Table(None, is_pairs=True), titles, [first, *rest]
    if len(first.own()) > 2 and _are_labelled(first.own()):
        return _Table(None, is_pairs=True), titles, [first, *rest]
    if not (first.is_header or (rest and could_be_header(first))):
        return _Table(None), titles, [first, *rest]
    columns = first.values
    if first.merged and len(rest) > 1 and len(first.own()) < sum(map(bool, columns)) and could_be_header(rest[0]):
        # A header in two tiers, such as "2024" over "Q1" and "Q2".
        lower = rest.pop(0).values
        tiers = zip(columns + [""] * len(lower), lower + [""] * len(columns), strict=True)
        columns = [" ".join(dict.fromkeys(filter(None, names))) for names in tiers]
    return _Table(first, columns), titles, rest


def header_position(ahead: Sequence[GridRow]) -> int:
    """Rows above the first that fills most of the table's width are titles and notes."""
    if ahead[0].is_header and len(ahead[0].own()) != 1:
        return 0
    start = next((at for at, row in enumerate(ahead) if len(row.own()) > 1), 0)
    # Two rows between gaps are too few to be a table of their own.
    end = next((at for at, row in enumerate(ahead) if row.after_gap and at > start + 2), len(ahead))
    width = max(len(row.own()) for row in ahead[:end])
    for at, row in enumerate(ahead[:end]):
        filled = sum(map(bool, row.values))
        is_note = len(row.own()) == 2 and width > 2 and (row.own()[0].endswith(":") or not could_be_header(row))
        stands_apart = filled < max(width - 1, min(width, 3)) and at + 1 < end and ahead[at + 1].after_gap
        is_wide = filled * 2 > width or _names_columns(row)
        if len(row.own()) > 1 and is_wide and not (is_note or stands_apart):
            return at
    return 0


def could_be_header(row: GridRow) -> bool:
    values = row.own()
    numbers = [value for value in values if _NUMERIC.fullmatch(value)]
    has_names = len(values) > 2 and sum(bool(_COLUMN_NAME.fullmatch(value)) for value in values) > 1
    periods = (len(numbers) > 1 or has_names) and all(_YEAR.search(number) and len(number) <= 10 for number in numbers)
    return (not numbers or periods) and all(len(value) <= (150 if len(values) > 1 else 30) for value in values)


def _names_columns(row: GridRow) -> bool:
    values = row.own()
    named = [value for value in values if _COLUMN_NAME.fullmatch(value)]
    return len(named) > 1 and len(named) * 2 > len(values)


def is_numeric(value: str) -> bool:
    return bool(_NUMERIC.fullmatch(value))


def _are_pairs(body: Sequence[GridRow]) -> bool:
    labels = [row.own()[0] for row in body if len(row.own()) == 2]
    known = [label for label in labels if label.endswith(":") or _LABELS.fullmatch(label)]
    return bool(labels) and labels[0] in known and len(known) * 2 > len(labels)


def _are_labelled(values: Sequence[str]) -> bool:
    """As on a form: `Name:`, a value, `Date:`, a value."""
    alternates = all(value.endswith(":") == (at % 2 == 0) for at, value in enumerate(values))
    return bool(values) and len(values) % 2 == 0 and alternates


def _located(row: GridRow) -> Location:
    if not row.number:
        return row.location
    filled = [at for at, value in enumerate(row.values) if value] or [0]
    ends = dict.fromkeys(f"{column_letter(at)}{row.number}" for at in (filled[0], filled[-1]))
    return row.location._replace(cell=":".join(ends))
