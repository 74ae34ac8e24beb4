"""Pieces of text with their places on a page. `y` grows downwards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class Span:
    """Words on one line with no wide gap between them."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    is_bold: bool = False
    order: int = 0  # in which it was drawn
    rows: Sequence[tuple[list[str], dict[int, str]]] = ()  # if it stands for a ruled table: values and merged columns
    edges: Sequence[float] = ()  # and where its columns start

    @property
    def width(self) -> float:
        return self.right - self.left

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
        return " ".join(span.text for span in self.spans)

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


def lines_of(spans: Iterable[Span]) -> list[Line]:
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
        line.spans = _joined(sorted(line.spans, key=lambda span: span.left))
    return lines


def continued(above: str, below: str) -> str:
    """Two lines of one cell."""
    return above + below if above.endswith("-") and len(above) > 1 else f"{above} {below}".strip()


def _joined(spans: list[Span]) -> list[Span]:
    """Spans that nearly touch are one, in whatever order they were drawn. So are a bullet and its text."""
    joined = [spans[0]]
    for span in spans[1:]:
        last = joined[-1]
        gap = (span.left - last.right) / max(min(last.size, span.size), 1)
        is_marker = len(joined) == 1 and len(spans) == 2 and _is_marker(last.text) and gap < 5
        if gap < -1 and span.text == last.text:  # drawn twice, for a bold look
            continue
        if gap < 0.5 or is_marker:
            text = last.text + ("" if -0.2 < gap < 0.12 else " ") + span.text
            main = max(last, span, key=lambda one: len(one.text))
            right, is_bold = max(last.right, span.right), span.is_bold and (last.is_bold or is_marker)
            joined[-1] = Span(text, last.left, right, main.top, main.bottom, main.size, is_bold, last.order)
        else:
            joined.append(span)
    return joined


def _is_marker(text: str) -> bool:
    if len(text) == 1:
        return not text.isalnum() or text == "o"
    return (
        len(text) <= 8 and " " not in text and (text[-1] in ".)" or (text.replace(".", "").isdecimal() and "." in text))
    )
