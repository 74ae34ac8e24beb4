"""Pieces of text with their places on a page. `y` grows downwards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ingestion.parsers.pdf.direction import in_reading_order
from ingestion.parsers.tables import GridRow
from ingestion.parsers.tidying import is_unspaced

_BULLETS = ("•", "▪", "◦", "\uf0b7", "\uf0a7")
_CURRENCIES = ("$", "£", "€", "¥")


@dataclass(slots=True)
class Span:
    """Words on one line with no wide gap between them."""

    text: str  # its words from left to right, in whichever direction they are read
    left: float
    right: float
    top: float
    bottom: float
    size: float
    is_bold: bool = False
    order: int = 0  # in which it was drawn
    length: int = 0  # of a word, in the page's characters
    is_mark: bool = False  # a superscript of the word before it
    words: Sequence["Span"] = ()  # that it was joined from; OCR gives none
    rows: Sequence[GridRow] = ()  # if it stands for a ruled table
    edges: Sequence[float] = ()  # and where its columns start

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass(slots=True)
class Line:
    """The spans at one height, from left to right."""

    spans: list[Span]
    top: float
    bottom: float

    @property
    def text(self) -> str:
        return in_reading_order(" ".join(span.text for span in self.spans))

    @property
    def left(self) -> float:
        return self.spans[0].left

    @property
    def right(self) -> float:
        return self.spans[-1].right

    @property
    def size(self) -> float:
        return max(self.spans, key=lambda span: len(span.text)).size

    @property
    def is_bold(self) -> bool:
        return all(span.is_bold for span in self.spans)


def lines_of(spans: Iterable[Span], *, join: bool = True) -> list[Line]:
    lines: list[Line] = []
    for span in sorted(spans, key=lambda span: span.middle):
        last = lines[-1] if lines else None
        height = min(span.bottom - span.top, last.bottom - last.top) if last else 0
        is_text = last and not (span.rows or last.spans[0].rows)
        if last and is_text and abs(span.middle - (last.top + last.bottom) / 2) <= 0.45 * height:
            last.spans.append(span)
        else:
            lines.append(Line([span], span.top, span.bottom))
    for line in lines:
        line.spans.sort(key=lambda span: span.left)
        line.spans = _joined(line.spans) if join else line.spans
    return lines


def continued(above: str, below: str) -> str:
    """Two lines of one cell."""
    is_one_word = (above.endswith("-") and len(above) > 1) or is_unspaced(above, below)
    return above + below if is_one_word else f"{above} {below}".strip()


def span_of(words: Sequence[Span]) -> Span:
    """Words that stand side by side, as one. A bullet or a note's mark does not set the size."""
    main = next((word for word in words if len(word.text) > 2), words[-1])
    pieces = [words[0].text]
    for last, word in pairwise(words):
        gap = (word.left - last.right) / max(min(last.size, word.size), 1)
        touches = (-0.2 < gap < 0.08 and abs(word.order - last.order) > len(last.text) + 2) or word.is_mark
        pieces += ["" if touches or (gap < 0.2 and is_unspaced(last.text, word.text)) else " ", word.text]
    right, is_bold = max(word.right for word in words), all(word.is_bold for word in words)
    box = words[0].left, right, main.top, main.bottom
    return Span("".join(pieces), *box, main.size, is_bold, words[0].order, words=words)


def _joined(spans: list[Span]) -> list[Span]:
    """Spans that nearly touch are one, in whatever order they were drawn. So are a bullet and its text."""
    joined = [spans[0]]
    for span in spans[1:]:
        last = joined[-1]
        gap = (span.left - last.right) / max(min(last.size, span.size), 1)
        is_marker = len(joined) == 1 and len(spans) == 2 and _is_marker(last.text) and gap < 5
        is_marker = is_marker or (last.text in _BULLETS and gap < 3)
        if gap < -1 and span.text == last.text:  # drawn twice, for a bold look
            continue
        is_priced = last.text in _CURRENCIES and span.text.lstrip("(-")[:1].isdecimal()  # as accounts set it
        if gap < 0.5 or is_marker or is_priced:
            text = last.text + ("" if -0.2 < gap < 0.12 or is_priced else " ") + span.text
            main = max(last, span, key=lambda one: len(one.text))
            right, is_bold = max(last.right, span.right), span.is_bold and (last.is_bold or is_marker)
            box, words = (last.left, right, main.top, main.bottom), [*last.words, *span.words]
            joined[-1] = Span(text, *box, main.size, is_bold, last.order, words=words)
        else:
            joined.append(span)
    return joined


def _is_marker(text: str) -> bool:
    if len(text) == 1:
        return not text.isalnum() or text == "o"
    return (
        len(text) <= 8 and " " not in text and (text[-1] in ".)" or (text.replace(".", "").isdecimal() and "." in text))
    )
