"""What was added to a page in a viewer: comments, typed and drawn marks, ticks, and links."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as pdfium

from ingestion.blocks import Link
from ingestion.parsers import marks
from ingestion.parsers.pdf.drawing import Point, Rule
from ingestion.parsers.pdf.geometry import Span

_MOST_LINKS = 300  # on a page
_NOT_COMMENTS = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_WIDGET)
_DRAWN = (pdfium.FPDF_ANNOT_INK, pdfium.FPDF_ANNOT_STAMP, pdfium.FPDF_ANNOT_CIRCLE, pdfium.FPDF_ANNOT_LINE)
_SHORT_ENTRY = 80  # characters; more is a remark rather than what fills a blank


@dataclass
class Added:
    comments: list[str] = field(default_factory=list)
    entries: list[Span] = field(default_factory=list)  # what fills the page's blanks and boxes, where it stands
    strikes: list[Rule] = field(default_factory=list)
    has_drawings: bool = False


def added_to(page: Any, place: Callable[[float, float], Point]) -> Added:
    """`place` turns a point as the text is turned."""
    added = Added()
    for at in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        annotation = pdfium.FPDFPage_GetAnnot(page.raw, at)
        kind, text = pdfium.FPDFAnnot_GetSubtype(annotation), _value(annotation, b"Contents")
        if kind == pdfium.FPDF_ANNOT_FREETEXT and 0 < len(text.strip()) <= _SHORT_ENTRY:
            added.entries.append(_entry(annotation, " ".join(text.split()), place))
        elif kind == pdfium.FPDF_ANNOT_WIDGET and (state := _value(annotation, b"AS")):
            added.entries.append(_entry(annotation, marks.UNTICKED if state == "Off" else marks.TICKED, place))
        elif text and kind not in _NOT_COMMENTS:
            added.comments.append(text)
        if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            added.strikes += _strikes(annotation, place)
        added.has_drawings |= kind in _DRAWN
        pdfium.FPDFPage_CloseAnnot(annotation)
    return added


def _value(annotation: Any, key: bytes) -> str:
    size = pdfium.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    characters = (ctypes.c_ushort * (size // 2))()
    pdfium.FPDFAnnot_GetStringValue(annotation, key, characters, size)
    return bytes(characters)[:-2].decode("utf-16-le", "ignore")


def _entry(annotation: Any, text: str, place: Callable[[float, float], Point]) -> Span:
    pdfium.FPDFAnnot_GetRect(annotation, box := pdfium.FS_RECTF())
    xs, ys = zip(place(box.left, box.top), place(box.right, box.bottom), strict=True)
    size, middle = min(max(max(ys) - min(ys), 4), 10), sum(ys) / 2
    return Span(text, min(xs), min(max(xs), min(xs) + size * len(text)), middle - size / 2, middle + size / 2, size)


def _strikes(annotation: Any, place: Callable[[float, float], Point]) -> Iterator[Rule]:
    corners = pdfium.FS_QUADPOINTSF()
    for box in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, box, corners)
        points = [place(getattr(corners, f"x{n}"), getattr(corners, f"y{n}")) for n in (1, 2, 3, 4)]
        xs, ys = zip(*points, strict=True)
        yield Rule(sum(ys) / 4, min(xs), max(xs))


def links_on(document: Any, page: Any) -> Iterator[Link]:
    position, link, box = ctypes.c_int(), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    address, text = ctypes.create_string_buffer(2048), None
    while position.value < _MOST_LINKS and pdfium.FPDFLink_Enumerate(page.raw, position, ctypes.byref(link)):
        size = pdfium.FPDFAction_GetURIPath(document.raw, pdfium.FPDFLink_GetAction(link), address, len(address))
        if 1 < size <= len(address) and pdfium.FPDFLink_GetAnnotRect(link, box):
            text = text or page.get_textpage()
            if shown := " ".join(
                text.get_text_bounded(box.left + 1, box.bottom + 2, box.right - 1, box.top - 2).split()
            ):
                yield Link(shown, address.value.decode(errors="replace"))
