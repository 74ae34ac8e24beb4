"""Tables on a page, found from how text lines up, so they need no ruled lines."""

from collections.abc import Sequence
from itertools import pairwise

from ingestion.parsers.pdf.geometry import Line

Column = tuple[float, float]


def table_at(lines: Sequence[Line], start: int) -> tuple[list[list[str]], int] | None:
    """The rows of the table that starts at this line, and the index of the first line after it."""
    if len(lines[start].spans) < 2:
        return None
    columns = _columns([], lines[start])
    end = start + 1
    while end < len(lines):
        line, above = lines[end], lines[end - 1]
        gap = (line.top - above.bottom) / max(line.size, 1)
        widened = _columns(columns, line)
        if gap > 2.5 or len(widened) < len(columns) or line.size > 1.25 * lines[start].size:
            break
        if len(line.spans) == 1 and not _stays_in_table(lines, end, columns, gap):
            break
        columns, end = widened, end + 1
    body = lines[start:end]
    if sum(len(line.spans) > 1 for line in body) < 2:
        return None
    return _rows(body, columns), end


def _columns(columns: Sequence[Column], line: Line) -> list[Column]:
    """The columns once this line is added. Text that bridges two makes them one."""
    merged: list[Column] = []
    for left, right in sorted([*columns, *((span.left, span.right) for span in line.spans)]):
        if merged and left < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], right)
        else:
            merged.append((left, right))
    return merged


def _stays_in_table(lines: Sequence[Line], at: int, columns: Sequence[Column], gap: float) -> bool:
    """A lone span is a cell's next line or a sparse row, unless it starts the text after the table."""
    if gap < 0.35 or lines[at].left > columns[0][1]:
        return gap < 1.5
    following = lines[at + 1] if at + 1 < len(lines) else None
    return bool(
        following and len(following.spans) > 1 and not following.is_bold and not lines[at].is_bold and gap < 1.2
    )


def _rows(lines: Sequence[Line], columns: Sequence[Column]) -> list[list[str]]:
    size = max(lines[0].size, 1)
    gaps = [(below.top - above.bottom) / size for above, below in pairwise(lines)]
    # Cells are padded, so the lines within a row stand closer than the rows do.
    fullest = max(len(line.spans) for line in lines[1:])
    full = sorted(gap for gap, line in zip(gaps, lines[1:], strict=True) if len(line.spans) == fullest)
    tight = min(gaps) + 0.15 if full[len(full) * 2 // 3] - min(gaps) > 0.25 and -0.2 < min(gaps) < 0.35 else None
    rows: list[list[str]] = []
    for line, gap in zip(lines, [None, *gaps], strict=True):
        cells = [""] * len(columns)
        for span in line.spans:
            at = max(index for index, (left, _) in enumerate(columns) if left <= span.left)
            cells[at] = f"{cells[at]} {span.text}".strip()
        if gap is not None and (gap <= tight if tight is not None else not cells[0] and gap < 0.35):
            rows[-1] = [_continued(above, below) for above, below in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def _continued(above: str, below: str) -> str:
    return above + below if above.endswith("-") and len(above) > 1 else f"{above} {below}".strip()
