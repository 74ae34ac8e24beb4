"""A page's own text with positions, from PDFium."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pypdfium2.raw as pdfium

from ingestion.parsers.pdf.geometry import Span
from ingestion.parsers.pdf.rules import Grid, grids_of

# PDFium reports a hyphen at the end of a line as one of these.
_LINE_HYPHENS = "\x02\ufffe"
_WORD = re.compile(rf"[^\s{_LINE_HYPHENS}]+[{_LINE_HYPHENS}]?")
_WIDE_GAP = 0.9  # times the type size: wider than a space in justified text
_BOLD = re.compile(rb"bold|black|heavy|-medi\b|cmbx", re.I)


def spans_of(page: Any) -> tuple[list[Span], list[Span], float, list[Grid]]:
    """The spans, turned so that most are upright; those that run another way; the page's height; its ruled grids."""
    text_page = page.get_textpage()
    handle = text_page.raw
    count = text_page.count_chars()
    text = text_page.get_text_range()
    if len(text) != count:  # offsets must match PDFium's own
        text = "".join(chr(min(pdfium.FPDFText_GetUnicode(handle, at), 0x10FFFF)) for at in range(count))
    by_turn: dict[int, list[re.Match[str]]] = defaultdict(list)
    for word in _WORD.finditer(text):
        by_turn[round(pdfium.FPDFText_GetCharAngle(handle, word.start()) / (math.pi / 2)) % 4].append(word)
    turns = sorted(by_turn, key=lambda turn: -len(by_turn[turn])) or [0]
    frames = [_Frame(handle, page.get_mediabox(), turn) for turn in turns]
    grids = grids_of(page, frames[0].place) if by_turn else []
    upright, *others = (_spans(by_turn[turn], frame, grids) for turn, frame in zip(turns, frames, strict=True))
    text_page.close()
    return upright, [span for spans in others for span in spans], frames[0].height, grids


def _spans(words: list[re.Match[str]], frame: "_Frame", grids: Sequence[Grid]) -> list[Span]:
    spans: list[Span] = []
    for word in words:
        # Measured at its middle, since a word may start or end with a note's raised mark.
        middle = (word.start() + word.end()) // 2
        left, right, top, bottom = frame.box(middle)
        for end in {word.start(), word.end() - 1} - {middle}:
            box = frame.box(end)
            left, right = min(left, box[0]), max(right, box[1])
        last = spans[-1] if spans else None
        if (
            last
            and last.top < (top + bottom) / 2 < last.bottom
            and -last.size < left - last.right < _WIDE_GAP * last.size
            and not any(grid.parts(last.right, left, last.middle) for grid in grids)
        ):
            last.text += " " + word.group()
            last.right = max(last.right, right)
            last.is_bold = last.is_bold and frame.is_bold(word.start())
            if len(last.text) - len(word.group()) <= 2:  # a bullet or a note's mark does not set the size
                last.top, last.bottom, last.size = top, bottom, frame.size(middle) or last.size
        else:
            size = frame.size(middle) or bottom - top or 1
            spans.append(Span(word.group(), left, right, top, bottom, size, frame.is_bold(word.start()), word.start()))
    for span in spans:
        span.text = re.sub(f"[{_LINE_HYPHENS}] ?", "-", span.text).replace("\x7f", "•")
        span.text = span.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore") or "?"
    return spans


class _Frame:
    def __init__(self, handle: Any, media: tuple[float, float, float, float], turn: int) -> None:
        self._handle, self._media, self._turn = handle, media, turn
        self._rectangle, self._matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()
        self._font = ctypes.create_string_buffer(128)
        self.height = abs(media[2] - media[0] if turn % 2 else media[3] - media[1])

    def box(self, at: int) -> tuple[float, float, float, float]:
        """Left, right, top and bottom."""
        pdfium.FPDFText_GetLooseCharBox(self._handle, at, self._rectangle)
        box, (x0, y0, x1, y1) = self._rectangle, self._media
        if self._turn == 0:
            return box.left - x0, box.right - x0, y1 - box.top, y1 - box.bottom
        if self._turn == 1:  # the text runs down the page
            return y1 - box.top, y1 - box.bottom, x1 - box.right, x1 - box.left
        if self._turn == 2:
            return x1 - box.right, x1 - box.left, box.bottom - y0, box.top - y0
        return box.bottom - y0, box.top - y0, box.left - x0, box.right - x0

    def place(self, x: float, y: float) -> tuple[float, float]:
        """A point's distances from the left and from the top."""
        x0, y0, x1, y1 = self._media
        return ((x - x0, y1 - y), (y1 - y, x1 - x), (x1 - x, y - y0), (y - y0, x - x0))[self._turn]

    def size(self, at: int) -> float:
        pdfium.FPDFText_GetMatrix(self._handle, at, self._matrix)
        return abs(pdfium.FPDFText_GetFontSize(self._handle, at)) * math.hypot(self._matrix.c, self._matrix.d)

    def is_bold(self, at: int) -> bool:
        self._font.value = b""
        pdfium.FPDFText_GetFontInfo(self._handle, at, self._font, len(self._font), None)
        return bool(_BOLD.search(self._font.value))
