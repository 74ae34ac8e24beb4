"""Lines of text in columns, and which of those lines make up one row."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ingestion.parsers.pdf.direction import in_reading_order, is_backwards
from ingestion.parsers.pdf.geometry import Span, continued
from ingestion.parsers.tables import GridRow
from knowledge.locations import NOWHERE

Column = tuple[float, float]
Cells = dict[int, list[Span]]  # one line's spans, by column

_FIGURE = r"[^\w\s]{0,3}\d[\d.,/-]*+(?: \d{3}(?:[.,]\d+)?(?![\d.,]))*+[^\w\s]{0,3}"
_AMOUNT = re.compile(rf"(?:[^\w\s] )?{_FIGURE}(?: ?[^\w\s])?")
_SUM = r"[^\w\s]{0,3}(?:0|[1-9][\d,]{0,14}+)(?:\.\d++)?[^\w\s]{0,3}"  # unlike a date or a telephone number
_SEVERAL_AMOUNTS = re.compile(rf"{_SUM}(?: (?!\(){_SUM})++")


def is_amount(text: str) -> bool:
    return bool(_AMOUNT.fullmatch(text))


def under(span: Span, columns: Sequence[Column]) -> list[int]:
    return [at for at, (left, right) in enumerate(columns) if span.left < right and left < span.right]


def text_of(spans: Iterable[Span]) -> str:
    return in_reading_order(" ".join(span.text for span in spans))


def row_of(lines: Sequence[Cells], width: int) -> GridRow:
    values = [""] * width
    for cells in lines:
        for at, spans in cells.items():
            values[at] = continued(values[at], text_of(spans))
    spans = [span for cells in lines for within in cells.values() for span in within]
    return GridRow(values, NOWHERE, is_bold=all(span.is_bold for span in spans))


def as_read(rows: list[GridRow]) -> list[GridRow]:
    """A table in Hebrew or Arabic starts at the right."""
    if is_backwards(" ".join(value for row in rows[:5] for value in row.values)):
        for row in rows:
            row.values.reverse()
            row.merged = {
                at: "" for at in range(1, len(row.values)) if row.merged and row.values[at] == row.values[at - 1]
            }
    return rows


def are_fused(rows: Sequence[GridRow]) -> bool:
    """Whether cells repeat a word, or hold several amounts where their column has one: rows have run together."""
    for column in zip(*(row.values for row in rows[1:]), strict=False):
        if any(len(words := value.split()) > 2 and len(set(words)) == 1 and words[0].isalnum() for value in column):
            return True
        several = [value for value in column if _SEVERAL_AMOUNTS.fullmatch(value) and not is_amount(value)]
        if several and (len(several) < sum(map(is_amount, column)) or several[0].count(" ") > 3):
            return True
    return False


def is_wrapped(above: Sequence[Span], below: Sequence[Span], column: Column) -> bool:
    """Whether a cell's line was ended by lack of room, rather than on purpose."""
    word = below[0].words[0].width if below[0].words else below[0].size * 0.5 * len(below[0].text.split(" ")[0])
    room = column[1] - column[0] - (above[-1].right - above[0].left)
    return word + 1.2 * below[0].size > room


def ends_a_header(above: Cells, line: Cells) -> bool:
    """Several bold cells, and below them none."""
    bold = [[span.is_bold for spans in one.values() for span in spans] for one in (above, line)]
    return len(above) > 1 and len(line) > 1 and all(bold[0]) and not any(bold[1])


def rows_between_rules(lines: Sequence[Cells], columns: Sequence[Column], *, is_whole_body: bool) -> list[list[Cells]]:
    """The lines between two rules are one row, unless they list amounts or no other rule parts the table's body."""
    label = min(at for cells in lines for at in cells)
    listing = [at for at in range(label + 1, len(columns)) if _lists_amounts(lines, at)]
    if sum(label in cells for cells in lines) < 2 or not (
        listing or is_whole_body or any(map(ends_a_header, lines, lines[1:]))
    ):
        return [list(lines)]
    rows = [[lines[0]]]
    for cells in lines[1:]:
        if listing:
            has_figures = [any(at in line for at in listing for line in group) for group in (rows[-1], [cells])]
            is_new = all(has_figures) or (label in cells and not _runs_on(rows[-1], cells, label, columns))
        else:
            begun = [at for at in cells if not _runs_on(rows[-1], cells, at, columns)]
            is_new = (
                label in cells
                and len(cells) > 1
                and (label in begun or len(begun) > 1)
                and len(begun) * 2 >= len(cells)
            )
        if is_new or ends_a_header(rows[-1][-1], cells):
            rows.append([cells])
        else:
            rows[-1].append(cells)
    return rows


def _lists_amounts(lines: Sequence[Cells], column: int) -> bool:
    """A second amount in brackets is a note on the first."""
    texts = [text_of(cells[column]) for cells in lines if column in cells]
    amounts = [text for text in texts if is_amount(text) and not text.endswith(("-", "/", ","))]
    is_noted = len(texts) == 2 and texts[1].startswith(("(", "["))
    return len(amounts) > 1 and len(amounts) >= 0.7 * len(texts) and not is_noted


def _runs_on(row: Sequence[Cells], cells: Cells, column: int, columns: Sequence[Column]) -> bool:
    if column not in row[-1]:
        return False
    above, text = text_of(row[-1][column]), text_of(cells[column])
    first = text_of(next(line[column] for line in row if column in line))
    is_mid_sentence = (text[0].islower() or text[0] == "(") and first[0].isupper()
    return is_mid_sentence or (not is_amount(above) and is_wrapped(row[-1][column], cells[column], columns[column]))


def gutters(extents: Iterable[Column]) -> list[Column]:
    """The gaps that none of these extents covers."""
    return [(left[1], right[0]) for left, right in pairwise(united(extents))]


def united(extents: Iterable[Column]) -> list[Column]:
    whole: list[Column] = []
    for left, right in sorted(extents):
        if whole and left < whole[-1][1]:
            whole[-1] = whole[-1][0], max(whole[-1][1], right)
        else:
            whole.append((left, right))
    return whole
