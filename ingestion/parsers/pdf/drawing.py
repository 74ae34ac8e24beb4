"""The straight lines that are drawn on a page."""

from collections.abc import Callable, Iterator
from ctypes import c_float, c_int
from itertools import islice, pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

SLACK = 3  # points by which lines may miss each other, and the most that one is thick
_MOST_POINTS = 20_000  # a page with more is a map or a chart
_DEEPEST_FORM = 4

Point = tuple[float, float]


class Rule(NamedTuple):
    at: float  # the height of a horizontal line, or the distance of a vertical one from the left
    start: float
    end: float

    def covers(self, position: float) -> bool:
        return self.start - SLACK <= position <= self.end + SLACK


def rules_of(page: Any, place: Callable[[float, float], Point]) -> tuple[list[Rule], list[Rule]]:
    """The horizontal lines and the vertical ones. `place` turns a point as the text is turned."""
    across, down = [], []
    objects = (pdfium.FPDFPage_GetObject(page.raw, at) for at in range(pdfium.FPDFPage_CountObjects(page.raw)))
    strokes = list(islice(_strokes(objects, PdfMatrix(), 0), _MOST_POINTS))
    for start, end in strokes if len(strokes) < _MOST_POINTS else ():
        (x0, y0), (x1, y1) = place(*start), place(*end)
        if abs(y1 - y0) < 1 and abs(x1 - x0) > SLACK:
            across.append(Rule(y0, min(x0, x1), max(x0, x1)))
        elif abs(x1 - x0) < 1 and abs(y1 - y0) > SLACK:
            down.append(Rule(x0, min(y0, y1), max(y0, y1)))
    return across, down


def merged(rules: list[Rule], within: float = SLACK) -> list[Rule]:
    """Lines that were drawn cell by cell, or twice, as one."""
    aligned, at = [], float("-inf")
    for rule in sorted(rules):
        at = rule.at if rule.at - at > within else at
        aligned.append(rule._replace(at=at))
    whole: list[Rule] = []
    for rule in sorted(aligned):
        if whole and whole[-1].at == rule.at and whole[-1].covers(rule.start):
            whole[-1] = whole[-1]._replace(end=max(whole[-1].end, rule.end))
        else:
            whole.append(rule)
    return whole


def _strokes(objects: Iterator[Any], outer: PdfMatrix, depth: int) -> Iterator[tuple[Point, Point]]:
    x, y = c_float(), c_float()
    fill, stroke, raw = c_int(), c_int(), pdfium.FS_MATRIX()
    for drawn in objects:
        kind = pdfium.FPDFPageObj_GetType(drawn)
        if kind not in (pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_FORM):
            continue
        pdfium.FPDFPageObj_GetMatrix(drawn, raw)
        matrix = PdfMatrix.from_raw(raw).multiply(outer)
        if kind == pdfium.FPDF_PAGEOBJ_FORM:
            count = pdfium.FPDFFormObj_CountObjects(drawn) if depth < _DEEPEST_FORM else 0
            yield from _strokes((pdfium.FPDFFormObj_GetObject(drawn, at) for at in range(count)), matrix, depth + 1)
            continue
        pdfium.FPDFPath_GetDrawMode(drawn, fill, stroke)
        figures: list[list[tuple[Point, bool]]] = []  # each point, and whether a straight line leads to it
        for at in range(min(pdfium.FPDFPath_CountSegments(drawn), _MOST_POINTS)):
            segment = pdfium.FPDFPath_GetPathSegment(drawn, at)
            pdfium.FPDFPathSegment_GetPoint(segment, x, y)
            step = pdfium.FPDFPathSegment_GetType(segment)
            figures += [[]] * (step == pdfium.FPDF_SEGMENT_MOVETO or not figures)
            figures[-1].append((matrix.on_point(x.value, y.value), step == pdfium.FPDF_SEGMENT_LINETO))
        for figure in figures:
            # Word draws a line as a thin filled box. A thick one is shading, which may lie behind each line of text.
            is_thin = any(max(axis) - min(axis) <= SLACK for axis in zip(*(point for point, _ in figure), strict=True))
            if stroke.value or is_thin:
                yield from ((start, end) for (start, _), (end, is_line) in pairwise(figure) if is_line)
