"""A picture of one page, with a quote marked on it."""

import io
import re
from difflib import SequenceMatcher

import pypdfium2
from PIL import ImageDraw

from ingestion.parsers import ocr
from ingestion.parsers.pdf import scans
from ingestion.parsers.pdf.text import typed_on
from ingestion.parsers.reading import Unreadable

_PIXELS = 1500  # along the longer side
_MARKER = (255, 214, 0, 90)
_WORD = re.compile(r"[\u3000-\u9fff]|[^\W\u3000-\u9fff]+")
_MOST_WORDS, _NEAR = 5000, 40

Box = tuple[float, float, float, float]  # left, top, right and bottom, in pixels


def marked(data: bytes, number: int, quote: str) -> bytes:
    """As a PNG."""
    with pypdfium2.PdfDocument(data) as document:
        if not 0 < number <= len(document):
            raise Unreadable("no_such_page", f"This PDF has no page {number}.")
        page = document[number - 1]
        scale = _PIXELS / max(page.get_size())
        bitmap = page.render(scale=scale)
        image, words = bitmap.to_pil().convert("RGB"), _typed_words(page, bitmap) if quote else []
        if quote and scans.may_be_one(page, typed_on(page).spans):
            lines = ((span.text, (span.left, span.top, span.right, span.bottom)) for span in ocr.spans_of(image))
            words = [(word.casefold(), box) for text, box in lines for word in _WORD.findall(text)]
    pen = ImageDraw.Draw(image, "RGBA")
    for box in dict.fromkeys(_places(quote, words[:_MOST_WORDS])):
        pen.rectangle(box, fill=_MARKER)
    image.save(target := io.BytesIO(), "PNG", compress_level=3)
    return target.getvalue()


def _typed_words(page: pypdfium2.PdfPage, bitmap: pypdfium2.PdfBitmap) -> list[tuple[str, Box]]:
    letters, to_pixels = page.get_textpage(), bitmap.get_posconv(page).to_bitmap
    codes = (pypdfium2.raw.FPDFText_GetUnicode(letters.raw, at) for at in range(letters.count_chars()))
    words = []
    for word in _WORD.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
        ends = (letters.get_charbox(at, loose=True) for at in (word.start(), word.end() - 1))
        xs, ys = zip(*(to_pixels(*corner) for box in ends for corner in (box[:2], box[2:])), strict=True)
        words.append((word[0].casefold(), (min(xs) - 2, min(ys), max(xs) + 2, max(ys))))
    return words


def _places(quote: str, words: list[tuple[str, Box]]) -> list[Box]:
    """The quote's words around its longest unbroken run. Hyphens and notes may part them on the page."""
    wanted, written = _WORD.findall(quote.casefold())[:500], [word for word, _ in words]
    longest = SequenceMatcher(None, wanted, written, autojunk=False).find_longest_match()
    start = max(longest.b - longest.a - _NEAR, 0) if longest.a else longest.b
    near = written[start : longest.b + len(wanted) - longest.a + _NEAR]
    runs = SequenceMatcher(None, wanted, near, autojunk=False).get_matching_blocks() if longest.size else []
    return [words[start + run.b + at][1] for run in runs for at in range(run.size)]
