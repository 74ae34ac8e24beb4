"""Tables drawn with ruled lines, which show their cells better than the text's alignment can."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_float, c_int
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from ingestion.parsers.pdf.geometry import Span, continued, lines_of

_SLACK = 3  # points by which lines may miss each other, and the most that one is thick
_MOST_POINTS = 20_000  # a page with more is a map or a chart
_MOST_CELLS = 10_000
_MOST_LINES_IN_A_CELL = 25
_AMOUNT = re.compile(r"\W{0,2}\d[\d.,/ -]*\W?")

Point = tuple[float, float]


class Rule(NamedTuple):
    at: float  # the height of a horizontal line, or the distance of a vertical one from the left
    start: float
    end: float

    def covers(self, position: float) -> bool:
        return self.start - _SLACK <= position <= self.end + _SLACK


@dataclass
class Grid:
    across: list[Rule]
    down: list[Rule]

    def __post_init__(self) -> None:
        # A table may lack its outer frame, so the ends of the crossing lines are edges too.
        self.xs = _edges(self.down, self.across)
        self.ys = _edges(self.across, self.down)

    def holds(self, x: float, y: float) -> bool:
        return self.xs[0] < x < self.xs[-1] and self.ys[0] < y < self.ys[-1]

    def parts(self, left: float, right: float, y: float) -> bool:
        """Whether a line runs between two words."""
        return any(left - 1 <= rule.at <= right + 1 and rule.start < y < rule.end for rule in self.down)


def grids_of(page: Any, place: Callable[[float, float], Point]) -> list[Grid]:
    """Each set of lines that cross each other. `place` turns a point as the text is turned."""
    across, down = [], []
    strokes = list(islice(_strokes(page), _MOST_POINTS))
    for start, end in strokes if len(strokes) < _MOST_POINTS else ():
        (x0, y0), (x1, y1) = place(*start), place(*end)
        if abs(y1 - y0) < 1 and abs(x1 - x0) > _SLACK:
            across.append(Rule(y0, min(x0, x1), max(x0, x1)))
        elif abs(x1 - x0) < 1 and abs(y1 - y0) > _SLACK:
            down.append(Rule(x0, min(y0, y1), max(y0, y1)))
    across, down = _merged(across), _merged(down)
    if len(across) * len(down) > _MOST_CELLS:
        return []
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in down:
        if crossed := {other for other in across if other.covers(rule.at) and rule.covers(other.at)}:
            touching = [group for group in groups if group[0] & crossed]
            groups = [group for group in groups if not group[0] & crossed]
            uprights = [rule, *(other for group in touching for other in group[1])]
            groups.append((crossed.union(*(group[0] for group in touching)), uprights))
    grids = (Grid(list(crossed), uprights) for crossed, uprights in groups)
    return [grid for grid in grids if len(grid.xs) > 2 and len(grid.ys) > 1]


def with_tables(spans: list[Span], grids: Sequence[Grid]) -> list[Span]:
    """The spans, with those of each ruled table replaced by one that holds its rows."""
    for grid in sorted(grids, key=lambda grid: grid.ys[-1] - grid.ys[0]):
        inside = [span for span in spans if grid.holds(span.left + 1, span.middle)]
        is_frame = any(span.rows for span in inside)
        if not is_frame and (rows := _rows(grid, inside)):
            spans = [span for span in spans if not grid.holds(span.left + 1, span.middle)]
            box = grid.xs[0], grid.xs[-1], grid.ys[0], grid.ys[-1]
            spans.append(Span("table", *box, inside[0].size, rows=rows, edges=grid.xs[:-1]))
    return spans


def _strokes(page: Any) -> Iterator[tuple[Point, Point]]:
    x, y = c_float(), c_float()
    fill, stroke, matrix = c_int(), c_int(), pdfium.FS_MATRIX()
    for index in range(pdfium.FPDFPage_CountObjects(page.raw)):
        path = pdfium.FPDFPage_GetObject(page.raw, index)
        if not pdfium.FPDFPath_GetDrawMode(path, fill, stroke):  # text or a picture
            continue
        pdfium.FPDFPageObj_GetMatrix(path, matrix)
        points, is_line = [], []
        for at in range(min(pdfium.FPDFPath_CountSegments(path), _MOST_POINTS)):
            segment = pdfium.FPDFPath_GetPathSegment(path, at)
            pdfium.FPDFPathSegment_GetPoint(segment, x, y)
            is_line.append(pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_LINETO)
            points.append(
                (matrix.a * x.value + matrix.c * y.value + matrix.e, matrix.b * x.value + matrix.d * y.value + matrix.f)
            )
        # Word draws a line as a thin filled box. A thick one is shading, which may lie behind each line of text.
        is_thin = any(max(axis) - min(axis) <= _SLACK for axis in zip(*points, strict=True))
        if stroke.value or is_thin:
            yield from (ends for ends, drawn in zip(pairwise(points), is_line[1:], strict=True) if drawn)


def _merged(rules: list[Rule]) -> list[Rule]:
    """Lines that were drawn cell by cell, or twice, as one."""
    aligned, at = [], float("-inf")
    for rule in sorted(rules):
        at = rule.at if rule.at - at > _SLACK else at
        aligned.append(rule._replace(at=at))
    merged: list[Rule] = []
    for rule in sorted(aligned):
        if merged and merged[-1].at == rule.at and merged[-1].covers(rule.start):
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, rule.end))
        else:
            merged.append(rule)
    return merged


def _edges(rules: Sequence[Rule], crossing: Sequence[Rule]) -> list[float]:
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < edges[0] - 2 * _SLACK) + edges + [end] * (end > edges[-1] + 2 * _SLACK)


def _origins(grid: Grid) -> dict[tuple[int, int], tuple[int, int]]:
    """For each row and column, the first cell of the merged area that it lies in."""
    across, down = defaultdict(list), defaultdict(list)
    for rule in grid.across:
        across[rule.at].append(rule)
    for rule in grid.down:
        down[rule.at].append(rule)
    origins: dict[tuple[int, int], tuple[int, int]] = {}
    for row, (top, bottom) in enumerate(pairwise(grid.ys)):
        for column, (left, right) in enumerate(pairwise(grid.xs)):
            if column and not any(rule.covers((top + bottom) / 2) for rule in down[left]):
                origins[row, column] = origins[row, column - 1]
            elif row and not any(rule.covers((left + right) / 2) for rule in across[top]):
                origins[row, column] = origins[row - 1, column]
            else:
                origins[row, column] = row, column
    return origins


def _rows(grid: Grid, spans: Sequence[Span]) -> list[tuple[list[str], dict[int, str]]]:
    """Each row's values and merged columns. Nothing, if the lines do not part every row and column."""
    origins = _origins(grid)
    contents = defaultdict(list)
    for span in spans:
        contents[origins[bisect(grid.ys, span.middle) - 1, bisect(grid.xs, span.left + 1) - 1]].append(span)
    texts = {}
    for origin, content in contents.items():
        lines = lines_of(content)
        lists_amounts = len(lines) > 1 and all(_AMOUNT.fullmatch(line.text) for line in lines)
        is_whole_body = len(lines) > 3 and origin[1] == 0 and len(grid.ys) <= 3
        holds_columns = len(lines) > 2 and all(len(line.spans) > 1 for line in lines)
        if lists_amounts or is_whole_body or holds_columns or len(lines) > _MOST_LINES_IN_A_CELL:
            return []
        texts[origin] = ""
        for line in lines:
            texts[origin] = continued(texts[origin], line.text)
    rows = []
    for row in range(len(grid.ys) - 1):
        cells = [origins[row, column] for column in range(len(grid.xs) - 1)]
        if any(cell in texts and cell[0] == row for cell in cells):
            merged = {column: "" for column, cell in enumerate(cells) if cell != (row, column)}
            rows.append(([texts.get(cell, "") for cell in cells], merged))
    return rows if len({column for _, column in texts}) > 1 else []
