"""A grid to blocks: titles, then each row with its values named."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ingestion import blocks
from ingestion.blocks import Block
from ingestion.parsers import limits
from ingestion.parsers.reading import over_limit
from ingestion.parsers.tables import headers, shapes
from ingestion.parsers.tables.grid import GridRow, column_letter, is_numeric
from knowledge.statements import Cell, Kind

_LOOKAHEAD = 30
_SECTION = "Section"
_OVERALL = re.compile(r"(?:grand )?totals?\b", re.I)


def table_blocks(grid: Iterable[GridRow]) -> Iterator[Block]:
    """A sheet may hold several tables, parted by empty rows."""
    rows = _filled(grid)
    ahead = list(islice(rows, _LOOKAHEAD))
    while ahead:
        table, titles, ahead = _open_table(ahead)
        yield from map(_title, titles)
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
        yield from table.finish()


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
    def __init__(
        self,
        tiers: Sequence[GridRow] = (),
        body: Sequence[GridRow] = (),
        *,
        is_pairs: bool = False,
        is_form: bool = False,
    ) -> None:
        """`tiers` are the rows of its header, and `body` the first rows below them."""
        self._tiers = tiers
        self._repeated = [tier.values for tier in tiers]
        self._columns = headers.column_names(tiers) if tiers else []
        self._is_pairs, self._is_form = is_pairs, is_form
        self._is_abreast = is_pairs and bool(body) and shapes.are_pairs_abreast(body)
        self._unused = {at for at, name in enumerate(self._columns) if name}
        self._first = min((row.filled()[0] for row in body if row.filled()), default=0)
        self._may_have_sections = len(self._unused) > 1
        self._has_plain_sections = self._may_have_sections and shapes.has_sections(body, self._first)
        self._heading: GridRow | None = None  # of a section, until a row shows that it heads one
        self._section = ""
        self.rows = 0

    def blocks(self, rows: Iterable[GridRow]) -> Iterator[Block]:
        for row in rows:
            if row.values in self._repeated:  # on a new page
                continue
            self.rows += 1
            if self._heads_a_section(row):
                yield from self._empty_section()
                self._heading, self._section = row, ""
                continue
            if self._heading:
                self._section, self._heading = self._heading.own()[0].rstrip(": "), None
            elif self._section and self._may_end_a_section(row):
                self._section = ""
            for block in self._read(row):
                block.links = row.links
                yield block

    def _heads_a_section(self, row: GridRow) -> bool:
        if not (self._may_have_sections and (label := shapes.label_of(row, self._first))):
            return False
        return self._has_plain_sections or row.is_bold or row.repeats(self._first + 1) or label.endswith(":")

    def _may_end_a_section(self, row: GridRow) -> bool:
        """A lone value may be a heading that was not recognised, and no label is better than a wrong one."""
        is_lone = len(row.own()) == 1 and bool(row.value(self._first))
        return row.after_gap or is_lone or bool(_OVERALL.fullmatch(row.value(self._first)))

    def _empty_section(self) -> Iterator[Block]:
        if self._heading:
            yield _title(self._heading)

    def _read(self, row: GridRow) -> list[Block]:
        own = row.own() if self._is_pairs or self._is_form else []
        if (self._is_pairs and len(own) % 2 == 0 and (len(own) == 2 or self._is_abreast)) or shapes.are_labelled(own):
            pairs = zip(own[::2], own[1::2], strict=True)
            return [blocks.field(label.rstrip(": "), value, row.place()) for label, value in pairs]
        if self._is_form:
            return [Block(Kind.PARAGRAPH, " | ".join(own), row.place().as_unclear() if own[1:] else row.place())]
        return [blocks.row(self._cells(row), row.place())]

    def _cells(self, row: GridRow) -> Iterator[Cell]:
        columns = self._columns
        is_caption = bool(row.merged) and len(row.own()) == 1
        for at, value in enumerate(row.values):
            # A value merged across columns holds for each of them that has a name of its own.
            if value and not (
                row.merged and row.repeats(at) and (is_caption or len(set(columns[at - 1 : at + 1])) < 2)
            ):
                self._unused.discard(at)
                reference = (row.merged.get(at) or column_letter(at)) if row.number else ""
                yield Cell(columns[at] if at < len(columns) and not is_caption else "", value, reference)
        if self._section and not is_caption:
            yield Cell(_SECTION if _SECTION not in columns else "Heading", self._section)

    def ends_before(self, rows: Sequence[GridRow]) -> bool:
        """After empty rows: is this a new table, or more of the same?"""
        first = next((row for row in rows if len(row.own()) > 1), None)
        if first is None or first is rows[-1] or not headers.could_be_header(first):
            return False
        if not self._tiers:
            return True
        filled = set(first.filled())
        named = {at for at, name in enumerate(self._columns) if name}
        under = rows[rows.index(first) + 1]
        heads_numbers = any(is_numeric(under.value(at)) for at in filled)
        is_header = first.is_header or heads_numbers or headers.names_columns(first.own()) or not filled <= named
        # The same header again goes on with the table, unless a title of its own stands above it.
        return is_header and (first.values not in self._repeated or first is not rows[0])

    def finish(self) -> Iterator[Block]:
        """Names of columns that stayed empty are text of the file too."""
        yield from self._empty_section()
        if self._unused:
            names = dict.fromkeys(self._columns[at] for at in sorted(self._unused))
            yield blocks.row((Cell("", name) for name in names), self._tiers[0].place())


def _title(row: GridRow) -> Block:
    return Block(Kind.PARAGRAPH, " ".join(row.own()), row.place(), links=row.links)


def _open_table(ahead: list[GridRow]) -> tuple[_Table, list[GridRow], list[GridRow]]:
    """The table that these rows start, the title rows above it, and the rest."""
    at = headers.header_position(ahead)
    titles, rows = ahead[:at], ahead[at:]
    first, end = rows[0], next((at for at, row in enumerate(rows) if row.after_gap and at > 1), len(rows))
    body = rows[:end]
    if all(len(row.own()) <= 2 for row in body):
        if first.is_header | bool(rows[1:]) and shapes.heads_pairs(first):
            return _Table(is_pairs=True), titles, rows[1:]
        if shapes.are_pairs(body):
            return _Table(is_pairs=True), titles, rows
    if (len(first.own()) > 2 and shapes.are_labelled(first.own())) or shapes.are_pairs_abreast(body):
        return _Table(body=body, is_pairs=True), titles, rows
    if shapes.is_form(body):
        return _Table(is_form=True), titles, rows
    if (end < len(rows) or len(ahead) < _LOOKAHEAD) and (turned := shapes.turned(body)):
        return _Table(turned[:1]), titles, turned[1:] + rows[end:]
    is_worded_as_one = headers.could_be_header(first) and not headers.is_like_the_rest(rows)
    if not (first.is_header or (rows[1:] and (is_worded_as_one or _stands_out(rows)))):
        return _Table(), titles, rows
    count = headers.tiers_of(rows)
    return _Table(rows[:count], rows[count:]), titles, rows[count:]


def _stands_out(rows: Sequence[GridRow]) -> bool:
    """A header may hold figures, such as sizes or grades, if it alone is bold or its corner alone is empty."""
    first, below = rows[0], [row for row in rows[1:4] if len(row.own()) > 1]
    corner = min((row.filled()[0] for row in below), default=0)
    lacks_a_corner = not first.value(corner) and all(row.value(corner) for row in below)
    return len(below) > 1 and (lacks_a_corner or (first.is_bold and not any(row.is_bold for row in below)))
