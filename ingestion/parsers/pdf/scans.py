"""Pages whose text is a picture, wholly or beside a typed stamp."""

import re
from collections.abc import Sequence
from typing import Any

import pypdfium2.raw as pdfium
from PIL import Image, ImageDraw

from ingestion.parsers.pdf.geometry import Span

_PIXELS = 2000  # along the longer side
_STAMP_CHARACTERS = 1500  # a page with more is typed, or was read by the scanner's own OCR
_SCAN, _PICTURE = 0.4, 0.12  # shares of the page
_UNMAPPED = re.compile("[\x00-\x08\ue000-\uf8ff\ufffd]")


def is_garbled(spans: Sequence[Span]) -> bool:
    """Its font does not say which letters it draws."""
    text = "".join(span.text for span in spans)
    return len(_UNMAPPED.findall(text)) * 3 > len(text)


def may_be_one(page: Any, spans: Sequence[Span]) -> bool:
    if not spans:
        return pdfium.FPDFPage_CountObjects(page.raw) > 0
    is_short = sum(len(span.text) for span in spans) < _STAMP_CHARACTERS
    return is_short and _pictured(page) > _SCAN and not has_unseen_text(page)


def has_pictures(page: Any) -> bool:
    """Large enough to hold a pasted table or paragraph."""
    return _pictured(page) > _PICTURE


def picture_of(page: Any, typed: Sequence[Span]) -> tuple[Image.Image, float]:
    """The page without what is typed on it, and its pixels to a point."""
    scale = _PIXELS / max(page.get_size())
    image = page.render(scale=scale).to_pil()
    pen = ImageDraw.Draw(image)
    for span in typed:
        pen.rectangle([edge * scale for edge in (span.left, span.top, span.right, span.bottom)], fill="white")
    return image, scale


def _pictured(page: Any) -> float:
    bounds = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    width, height = page.get_size()
    return sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) / max(width * height, 1)


def has_unseen_text(page: Any) -> bool:
    """A scanner lays what its OCR has read over the picture, invisibly."""
    texts = page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT])
    return any(pdfium.FPDFTextObj_GetTextRenderMode(text.raw) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE for text in texts)
