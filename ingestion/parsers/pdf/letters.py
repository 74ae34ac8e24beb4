"""A page's characters, from PDFium, measured as if the page were turned to make them upright."""

import ctypes
import math
import re
from typing import Any

import pypdfium2.raw as pdfium

_BOLD = re.compile(r"bold|black|heavy|-medi\b|cmbx", re.I)
_SLANT = 0.12  # of a quarter turn; a skewed scan stays within it, and a diagonal watermark does not
DIAGONAL = -1


def turn_of(handle: Any, at: int) -> int:
    """In quarter turns, or DIAGONAL."""
    turns = pdfium.FPDFText_GetCharAngle(handle, at) / (math.pi / 2)
    if abs(turns - round(turns)) < _SLANT:
        return round(turns) % 4
    # PDFium's angle also counts the slant of false italics, so the baseline is asked as well.
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(handle, at, matrix)
    turns = -math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    return round(turns) % 4 if abs(turns - round(turns)) < _SLANT else DIAGONAL


class Letters:
    def __init__(self, handle: Any, media: tuple[float, float, float, float], turn: int) -> None:
        self._handle, self._media, self._turn = handle, media, turn
        self._rectangle, self._matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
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

    def baseline(self, at: int) -> float:
        pdfium.FPDFText_GetCharOrigin(self._handle, at, self._x, self._y)
        return self.place(self._x.value, self._y.value)[1]

    def size(self, at: int) -> float:
        pdfium.FPDFText_GetMatrix(self._handle, at, self._matrix)
        return abs(pdfium.FPDFText_GetFontSize(self._handle, at)) * math.hypot(self._matrix.c, self._matrix.d)

    def font(self, at: int) -> str:
        self._font.value = b""
        pdfium.FPDFText_GetFontInfo(self._handle, at, self._font, len(self._font), None)
        return self._font.value.decode("latin-1")

    def is_faint(self, at: int) -> bool:
        """Pale or translucent."""
        red, green, blue, alpha = parts = [ctypes.c_uint() for _ in range(4)]
        is_filled = pdfium.FPDFText_GetFillColor(self._handle, at, *parts)
        return bool(is_filled) and (alpha.value < 200 or 140 < min(red.value, green.value, blue.value) < 250)


def is_bold(font: str) -> bool:
    return bool(_BOLD.search(font))
