"""Reading order: a page set in columns is read down each column in turn."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ingestion.parsers.pdf.direction import is_backwards
from ingestion.parsers.pdf.geometry import Line, Span, lines_of

_MIN_LINES = 3


def flows(spans: Sequence[Span], depth: int = 0) -> Iterator[list[Line]]:
    """Runs of lines that are each read from top to bottom."""
    gutter = _gutter(spans) if depth < 3 else None
    if gutter is None:
        yield lines_of(spans)
        return
    # Text that crosses the gutter, such as a title, cuts the page into bands.
    across: list[Span] = []
    band: list[Span] = []
    crossing = [span for span in spans if span.left < gutter < span.right]
    for span in sorted(spans, key=lambda span: span.middle):
        if any(other.top <= span.middle <= other.bottom for other in crossing):
            if _is_two_columns(band, gutter):
                yield from _split(across, band, gutter, depth)
                across, band = [], []
            across += [*band, span]
            band = []
        else:
            band.append(span)
    if _is_two_columns(band, gutter):
        yield from _split(across, band, gutter, depth)
    elif across or band:
        yield lines_of(across + band)


def _split(above: list[Span], band: list[Span], gutter: float, depth: int) -> Iterator[list[Line]]:
    if above:
        yield lines_of(above)
    sides = [span for span in band if span.right <= gutter], [span for span in band if span.right > gutter]
    for side in reversed(sides) if is_backwards(" ".join(span.text for span in band)) else sides:
        yield from flows(side, depth + 1)


def _gutter(spans: Sequence[Span]) -> float | None:
    """Just left of where many lines of prose start, with more prose beside them."""
    prose = [span for span in spans if _is_prose(span)]
    for edge, count in Counter(round(span.left / 4) for span in prose).most_common(6):
        gutter = min(span.left for span in prose if round(span.left / 4) == edge) - 3
        if count >= _MIN_LINES and _is_two_columns([s for s in spans if not s.left < gutter < s.right], gutter):
            return gutter
    return None


def _is_prose(span: Span) -> bool:
    return not span.rows and span.width > 9 * span.size and (span.text.count(" ") >= 3 or not span.text.isascii())


def _is_two_columns(spans: Sequence[Span], gutter: float) -> bool:
    """Unlike a table's columns, both sides are mostly full lines, and sentences run on from line to line."""
    sides = [s for s in spans if s.right <= gutter], [s for s in spans if s.right > gutter]
    for side in sides:
        prose = [span for span in side if _is_prose(span)]
        if len(prose) < _MIN_LINES or sum(len(s.text) for s in prose) < 0.6 * sum(len(s.text) for s in side):
            return False
        if sum(not span.text[0].isupper() or span.text.endswith(".") for span in prose) * 4 < len(prose):
            return False
    left, right = sides
    return min(s.top for s in left) < max(s.bottom for s in right) and min(s.top for s in right) < max(
        s.bottom for s in left
    )
