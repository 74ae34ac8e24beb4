"""Tables on a page, found from how text lines up, so they need no ruled lines."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from ingestion.parsers.pdf.geometry import Line, continued

Column = tuple[float, float]

_MOST_LINES_IN_A_ROW = 12


def table_at(lines: Sequence[Line], start: int, leading: float) -> tuple[list[list[str]], list[float], int] | None:
    """The rows of the table that starts at this line, where its columns start, and the first line after it.

    `leading` is the usual gap between the lines of a paragraph.
    """
    if len(lines[start].spans) < 2:
        return None
    columns = _columns([], lines[start])
    wrap = min(max(0.35, leading / max(lines[start].size, 1) + 0.1), 1.3)  # the widest gap within a cell
    end = start + 1
    while end < len(lines):
        line, above = lines[end], lines[end - 1]
        gap = (line.top - above.bottom) / max(line.size, 1)
        widened = _columns(columns, line)
        if line.spans[0].rows or gap > 2.5 or len(widened) < len(columns) or line.size > 1.25 * lines[start].size:
            break
        if len(line.spans) == 1 and not _stays_in_table(lines, end, columns, gap, wrap):
            break
        columns, end = widened, end + 1
    body = lines[start:end]
    if sum(len(line.spans) > 1 for line in body) < 2:
        return None
    return _rows(body, columns, wrap), [left for left, _ in columns], end


def _columns(columns: Sequence[Column], line: Line) -> list[Column]:
    """The columns once this line is added. Text that bridges two makes them one."""
    merged: list[Column] = []
    for left, right in sorted([*columns, *((span.left, span.right) for span in line.spans)]):
        if merged and left < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], right)
        else:
            merged.append((left, right))
    return merged


def _stays_in_table(lines: Sequence[Line], at: int, columns: Sequence[Column], gap: float, wrap: float) -> bool:
    """A lone span is a cell's next line or a sparse row, unless it starts the text after the table."""
    if gap < wrap or lines[at].left > columns[0][1]:
        return gap < 1.5
    following = lines[at + 1] if at + 1 < len(lines) else None
    return bool(
        following and len(following.spans) > 1 and not following.is_bold and not lines[at].is_bold and gap < 1.2
    )


def _rows(lines: Sequence[Line], columns: Sequence[Column], wrap: float) -> list[list[str]]:
    size = max(lines[0].size, 1)
    gaps = [(below.top - above.bottom) / size for above, below in pairwise(lines)]
    # Cells are padded, so the lines within a row stand closer than the rows do.
    fullest = max(len(line.spans) for line in lines[1:])
    full = sorted(gap for gap, line in zip(gaps, lines[1:], strict=True) if len(line.spans) == fullest)
    tight = min(gaps) + 0.15 if full[len(full) * 2 // 3] - min(gaps) > 0.25 and -0.2 < min(gaps) < wrap else None
    rows: list[list[str]] = []
    for line, gap, is_tied in zip(lines, [None, *gaps], _ties(lines), strict=True):
        cells = [""] * len(columns)
        for span in line.spans:
            at = max(index for index, (left, _) in enumerate(columns) if left <= span.left)
            cells[at] = f"{cells[at]} {span.text}".strip()
        is_close = gap is not None and (gap <= tight if tight is not None else not cells[0] and gap < wrap)
        if is_tied or is_close:
            rows[-1] = [continued(above, below) for above, below in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def _ties(lines: Sequence[Line]) -> list[bool]:
    """For each line, whether it must share a row with the one above.

    Word processors draw a table cell by cell, so no row is begun before the one above it is finished.
    """
    last_above = list(accumulate((max(span.order for span in line.spans) for line in lines), max))
    first_below = list(accumulate((min(span.order for span in line.spans) for line in reversed(lines)), min))[::-1]
    ties = [False, *(above > below for above, below in zip(last_above, first_below[1:], strict=False))]
    starts = [at for at, is_tied in enumerate(ties) if not is_tied]
    tallest = max(end - start for start, end in pairwise([*starts, len(lines)]))
    is_drawn_by_rows = len(starts) > 2 and tallest <= _MOST_LINES_IN_A_ROW
    return ties if is_drawn_by_rows else [False] * len(lines)
