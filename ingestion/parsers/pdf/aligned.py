"""Tables on a page, found from how text lines up, so they need no ruled lines."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ingestion.parsers.pdf import cells
from ingestion.parsers.pdf.bands import bands_of
from ingestion.parsers.pdf.cells import Cells, Column, under
from ingestion.parsers.pdf.drawing import Rule
from ingestion.parsers.pdf.geometry import Line, Span, span_of
from ingestion.parsers.tables import GridRow
from ingestion.parsers.tables.headers import is_evident

_MOST_LINES_IN_A_ROW = 12
_MOST_HEADER_LINES = 5


class Found(NamedTuple):
    rows: list[GridRow]
    edges: list[float]  # where its columns start
    end: int  # the first line after it
    is_doubtful: bool = False  # its lines may only be texts that stand side by side


def table_at(lines: Sequence[Line], start: int, leading: float, rules: Sequence[Rule]) -> Found | None:
    """The table that starts at this line. `leading` is the usual gap between the lines of a paragraph."""
    if len(lines[start].spans) < 2:
        return None
    wrap = min(max(0.35, leading / max(lines[start].size, 1) + 0.1), 1.3)  # the widest gap within a cell
    body = list(lines[start : _reach(lines, start, wrap)])
    while sum(len(line.spans) > 1 for line in body) > 1:
        columns, top = _columns(body)
        fitted = [_fitted(line, columns) for line in body]
        # Below the header, text across two columns ends the table, unless it heads a section.
        misfits = (at for at in range(top, len(body)) if _bridges(fitted[at], columns))
        end = next((at for at in misfits if not _heads_a_section(body, at, columns)), len(body))
        if end == len(body):
            if sum(len(line.spans) > 1 for line in fitted[top:]) < 2 or len(columns) < 2:
                return None
            rows = bands_of(fitted[:top], fitted[top], columns, rules) + _rows(fitted[top:], columns, wrap, rules)
            rows, edges = _without_stray_columns(rows, columns)
            return Found(cells.as_read(rows), edges, start + end, _is_doubtful(rows, body, rules))
        body = body[:end]
    return None


def _is_doubtful(rows: Sequence[GridRow], lines: Sequence[Line], rules: Sequence[Rule]) -> bool:
    """Without lines or a header that shows itself, only rows that are all alike make a table."""
    if len(rows) < 2 or is_evident(rows):
        return False
    is_ruled = any(
        lines[0].bottom - 2 < rule.at < lines[-1].top
        and rule.covers(lines[0].left)
        and rule.covers(lines[0].spans[-1].left)
        for rule in rules
    )
    are_alike = len({tuple(row.filled()) for row in rows}) == 1
    are_labelled = len(rows[0].values) == 2 and all(len(row.values[0]) < 40 for row in rows)
    runs_on = any(value[:1].islower() and " " in value for row in rows[1:] for value in row.values[:1])
    has_figures = all(any(map(cells.is_amount, row.values)) for row in rows[1:])
    return not (is_ruled or has_figures or ((are_alike or are_labelled) and not runs_on))


def _reach(lines: Sequence[Line], start: int, wrap: float) -> int:
    first = lines[start].spans
    gutter, right = first[0].right, first[-1].right
    for end in range(start + 1, len(lines)):
        line, above = lines[end], lines[end - 1]
        gap = (line.top - above.bottom) / max(line.size, 1)
        if line.spans[0].rows or gap > 2.5 or line.size > 1.25 * lines[start].size:
            return end
        if len(line.spans) > 1:
            gutter, right = min(gutter, line.spans[0].right), max(right, line.right)
        elif not _stays_in_table(lines, end, gutter, gap, wrap):
            return end
    return len(lines)


def _stays_in_table(lines: Sequence[Line], at: int, gutter: float, gap: float, wrap: float) -> bool:
    """A lone span is a cell's next line, a sparse row or a section's label, unless it starts the text below."""
    if gap < wrap or lines[at].left > gutter:
        return gap < 1.5
    following = next((line for line in lines[at + 1 : at + 3] if len(line.spans) > 1), None)
    if following is None or lines[at].text.endswith("."):
        return False
    has_figures = any(cells.is_amount(span.text) for span in following.spans[1:]) and not following.is_bold
    is_next = following is lines[at + 1] and not following.is_bold and len(following.spans) == len(lines[at - 1].spans)
    return (has_figures and gap < 2 and not _is_years(following)) or (is_next and gap < 1.2 and not lines[at].is_bold)


def _is_years(line: Line) -> bool:
    return all(span.text.isdecimal() and 1900 < int(span.text[:5]) < 2100 for span in line.spans[1:])


def _columns(lines: Sequence[Line]) -> tuple[list[Column], int]:
    """The columns, and how many lines at the top are bands over several of them. The fullest lines show them best."""
    counts = sorted(len(line.spans) for line in lines)
    fullest = counts[-2] if len(counts) > 3 and counts[-2] > 1 and len(lines[0].spans) < counts[-1] else counts[-1]
    full = [line for line in lines if len(line.spans) == fullest]
    columns = [(span.left, span.right) for span in full[len(full) // 2].spans]
    top = next(at for at, line in enumerate(lines) if len(line.spans) >= 0.75 * fullest or at == _MOST_HEADER_LINES)
    for line in sorted(lines[top:], key=lambda line: -len(line.spans)):
        for span in _fitted(line, columns).spans:
            if len(under(span, columns)) < 2:
                columns = cells.united([*columns, (span.left, span.right)])
    spanning = [at for at, line in enumerate(lines[:_MOST_HEADER_LINES]) if _is_band(_fitted(line, columns), columns)]
    figures = next((at for at, line in enumerate(lines) if _has_figures(line)), min(len(lines), top + 1))
    top = max((at + 1 for at in spanning if at < max(figures, top)), default=0)
    for line in lines[top:]:
        for span in _fitted(line, columns).spans:
            if len(under(span, columns)) < 2:
                columns = cells.united([*columns, (span.left, span.right)])
    return columns, top


def _has_figures(line: Line) -> bool:
    return any(cells.is_amount(span.text) for span in line.spans[1:]) and not _is_years(line)


def _bridges(line: Line, columns: Sequence[Column]) -> bool:
    return any(len(under(span, columns)) > 1 for span in line.spans)


def _is_band(line: Line, columns: Sequence[Column]) -> bool:
    return len(line.spans) < len(columns) and any(len(under(span, columns)) != 1 for span in line.spans)


def _heads_a_section(lines: Sequence[Line], at: int, columns: Sequence[Column]) -> bool:
    line = lines[at]
    is_short = line.right - line.left < 0.6 * (columns[-1][1] - columns[0][0])
    return len(line.spans) == 1 and is_short and at + 1 < len(lines) and _has_figures(lines[at + 1])


def _fitted(line: Line, columns: Sequence[Column]) -> Line:
    """The line, with a span cut where its neighbour in the next column stands too close to be told apart."""
    spans = []
    for span in line.spans:
        covered = under(span, columns)
        cuts = [_cut(span.words, columns[before], columns[after]) for before, after in pairwise(covered)]
        if cuts and all(cuts) and len(set(cuts)) == len(cuts):
            spans += [span_of(span.words[start:end]) for start, end in pairwise([0, *sorted(cuts), len(span.words)])]
        else:
            spans.append(span)
    return Line(spans, line.top, line.bottom)


def _cut(words: Sequence[Span], before: Column, after: Column) -> int:
    """The index of the first word of the later column, or 0 if the words run straight across."""
    for at, (last, word) in enumerate(pairwise(words), start=1):
        is_between = last.right <= after[0] + 0.5 and word.left >= before[1] - 0.5
        is_apart = word.left - last.right > 0.45 * word.size or cells.is_amount(word.text)
        if abs(word.left - after[0]) < 0.4 or (is_between and is_apart):
            return at
    return 0


def _rows(lines: Sequence[Line], columns: Sequence[Column], wrap: float, rules: Sequence[Rule]) -> list[GridRow]:
    placed: list[Cells] = []
    for line in lines:
        placed.append({})
        for span in line.spans:
            placed[-1].setdefault(
                max(at for at, (left, _) in enumerate(columns) if left <= span.left or not at), []
            ).append(span)
    wide = [rule for rule in rules if rule.covers(sum(columns[0]) / 2) and rule.covers(sum(columns[-1]) / 2)]
    is_ruled = [
        any(above.spans[0].middle < rule.at < below.spans[0].middle for rule in wide)
        for above, below in pairwise(lines)
    ]
    groups: list[list[Cells]]
    if sum(is_ruled) > 2 and sum(is_ruled) * 4 >= len(lines):
        starts = [0, *(at for at, ruled in enumerate(is_ruled, start=1) if ruled), len(lines)]
        bands = (placed[start:end] for start, end in pairwise(starts))
        groups = [
            row for band in bands for row in cells.rows_between_rules(band, _widths(columns), is_whole_body=False)
        ]
    else:
        groups = [[placed[0]]]
        for own, is_joined, ruled in zip(placed[1:], _joins(lines, placed, wrap), is_ruled, strict=True):
            is_apart = ruled or _both_have_figures(groups[-1], own) or cells.ends_a_header(groups[-1][-1], own)
            if (is_joined or _completes(groups[-1], own)) and not is_apart:
                groups[-1].append(own)
            else:
                groups.append([own])
    return [cells.row_of(group, len(columns)) for group in groups]


def _widths(columns: Sequence[Column]) -> list[Column]:
    return [(left, after) for (left, _), (after, _) in pairwise([*columns, (columns[-1][1], 0)])]


def _joins(lines: Sequence[Line], placed: Sequence[Cells], wrap: float) -> list[bool]:
    """For each line but the first, whether its spacing or the order of drawing puts it in the row above."""
    size = max(lines[0].size, 1)
    gaps = [(below.top - above.bottom) / size for above, below in pairwise(lines)]
    # Cells are padded, so the lines within a row stand closer than the rows do.
    fullest = max(len(line.spans) for line in lines[1:])
    full = sorted(gap for gap, line in zip(gaps, lines[1:], strict=True) if len(line.spans) == fullest)
    tight = min(gaps) + 0.15 if full[len(full) * 2 // 3] - min(gaps) > 0.25 and -0.2 < min(gaps) < wrap else None
    return [
        is_tied or gap < -0.3 or (gap <= tight if tight is not None else 0 not in own and gap < wrap)
        for own, gap, is_tied in zip(placed[1:], gaps, _ties(lines)[1:], strict=True)
    ]


def _completes(row: Sequence[Cells], line: Cells) -> bool:
    """A label that wraps goes on in lower case, on a line that has the row's figures or follows them."""
    if not (0 in line and 0 in row[0] and cells.text_of(row[0][0])[0].isupper()):
        return False
    is_mid_sentence = all(cells.text_of(spans)[0].islower() for spans in line.values())
    return (is_mid_sentence and len(line) < len(row[0])) or (cells.text_of(line[0])[0].islower() and len(row[-1]) == 1)


def _both_have_figures(row: Sequence[Cells], line: Cells) -> bool:
    def is_figure(spans: Sequence[Span]) -> bool:
        return cells.is_amount(text := cells.text_of(spans)) and not text.endswith(("-", "/", ",")) and text[0] != "("

    return any(is_figure(spans) and at in above and is_figure(above[at]) for at, spans in line.items() for above in row)


def _without_stray_columns(rows: list[GridRow], columns: Sequence[Column]) -> tuple[list[GridRow], list[float]]:
    """A name set to the left, over figures set to the right, looks like two columns."""
    edges = [left for left, _ in columns]
    for at in reversed(range(1, len(columns))):
        pairs = [(row.values[at - 1], row.values[at]) for row in rows if not row.merged]
        is_name_alone = (
            any(pairs[0][side] and not any(pair[side] for pair in pairs[1:]) for side in (0, 1)) if pairs else False
        )
        if is_name_alone and not any(map(all, pairs)):
            for row in rows:
                row.values[at - 1 : at + 1] = [row.values[at - 1] or row.values[at]]
                row.merged = {column - (column > at): "" for column in row.merged if column != at}
            del edges[at]
    return rows, edges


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
