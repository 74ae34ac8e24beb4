"""Headers that stand over several columns of a table without lines."""

from collections.abc import Sequence

from ingestion.parsers.pdf import cells
from ingestion.parsers.pdf.cells import Column, under
from ingestion.parsers.pdf.drawing import Rule
from ingestion.parsers.pdf.geometry import Line, Span
from ingestion.parsers.tables import GridRow
from knowledge.locations import NOWHERE


def bands_of(lines: Sequence[Line], below: Line, columns: Sequence[Column], rules: Sequence[Rule]) -> list[GridRow]:
    """The lines at the top of a header, above its last."""
    named = {own[0] for line in (*lines, below) for span in line.spans if len(own := under(span, columns)) == 1}
    rows = [_band(line, columns, rules, named) for line in lines]
    if any(row.merged for row in rows):
        return rows
    names = [" ".join(filter(None, column)) for column in zip(*(row.values for row in rows), strict=True)]
    return [GridRow(names, NOWHERE, is_header=True)] * bool(rows)  # they only wrap


def _band(line: Line, columns: Sequence[Column], rules: Sequence[Rule], named: set[int]) -> GridRow:
    """A line of the header, whose names each hold for the columns that they are underlined or centred over."""
    row = cells.row_of([], len(columns))
    row.is_bold, merged = line.is_bold, dict[int, str]()
    centres = [(left + right) / 2 for left, right in columns]
    for span in line.spans:
        others = [other for other in line.spans if other is not span]
        lined = (rule for rule in rules if -2 < rule.at - span.bottom < span.size and rule.covers(span.centre))
        own = next((rule for rule in lined if not any(rule.covers(other.centre) for other in others)), None)
        covered = [at for at, centre in enumerate(centres) if at and own and own.covers(centre)]
        if len(covered) < 2 and len(under(span, columns)) != 1:
            covered = _centred_over(span, others, columns)
            # Beside a column that has no name yet, it is that name, set in the middle of a wide column.
            covered = lacking if len(lacking := [at for at in covered if at not in named]) == 1 else covered
        for at in (covered := covered if len(covered) > 1 else covered or under(span, columns)):
            row.values[at] = f"{row.values[at]} {cells.text_of([span])}".strip()
        merged |= dict.fromkeys(covered[1:], "")
    row.merged = merged
    return row


def _centred_over(span: Span, others: Sequence[Span], columns: Sequence[Column]) -> list[int]:
    def distance(one: Span, at: int) -> float:
        return abs(one.centre - sum(columns[at]) / 2)

    own = under(span, columns)
    free = [
        at
        for at in range(len(columns))
        if at in own or (at and all(distance(span, at) < distance(other, at) for other in others))
    ]
    ranges = [
        (first, last)
        for first in free
        for last in free
        if first <= last and columns[first][0] < span.centre < columns[last][1]
    ]
    off = {(first, last): abs(columns[first][0] + columns[last][1] - 2 * span.centre) / 2 for first, last in ranges}
    if not off:
        return [min(range(len(columns)), key=lambda at: distance(span, at))]
    near = [ends for ends in off if off[ends] <= min(off.values()) + span.size]
    first, last = max(near, key=lambda ends: ends[1] - ends[0])
    return list(range(first, last + 1))
