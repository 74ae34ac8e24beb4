"""A page's own text with positions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as pdfium

from ingestion.parsers.pdf import drawing, overlays
from ingestion.parsers.pdf.annotations import Added, added_to
from ingestion.parsers.pdf.drawing import Rule
from ingestion.parsers.pdf.geometry import Span, span_of
from ingestion.parsers.pdf.letters import DIAGONAL, Letters, turn_of
from ingestion.parsers.pdf.rules import Grid, grids_of
from ingestion.parsers.pdf.words import WORD, without_struck, words_of

_WIDE_GAP = 0.9  # times the type size: wider than a space in justified text


@dataclass
class Typed:
    """What is typed on a page, turned so that most of it is upright."""

    height: float
    spans: list[Span] = field(default_factory=list)
    apart: list[Span] = field(default_factory=list)  # stamps, watermarks and labels that do not run with the text
    grids: list[Grid] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)  # the horizontal ones
    has_struck_text: bool = False
    added: Added = field(default_factory=Added)


def typed_on(page: Any) -> Typed:
    text_page = page.get_textpage()
    handle, media = text_page.raw, page.get_mediabox()
    count = text_page.count_chars()
    text = text_page.get_text_range()
    if len(text) != count:  # offsets must match PDFium's own
        text = "".join(chr(min(pdfium.FPDFText_GetUnicode(handle, at), 0x10FFFF)) for at in range(count))
    by_turn: dict[int, list[re.Match[str]]] = defaultdict(list)
    for word in WORD.finditer(text):
        by_turn[turn_of(handle, word.start())].append(word)
    diagonal = by_turn.pop(DIAGONAL, [])
    if len(diagonal) > 50 + sum(map(len, by_turn.values())):  # a page that was scanned askew
        by_turn[0], diagonal = sorted([*by_turn[0], *diagonal], key=re.Match.start), []
    main = max(by_turn, key=lambda turn: len(by_turn[turn]), default=0)
    letters = Letters(handle, media, main)
    typed = _upright(page, words_of(by_turn.pop(main, ()), letters), text, letters)
    for turn, found in by_turn.items():
        turned = _spans(words_of(found, Letters(handle, media, turn)), ())
        for span in turned:
            _place_upright(span, letters)
        typed.apart += turned
    if diagonal:
        typed.apart.append(Span(" ".join(dict.fromkeys(word[0] for word in diagonal)), 0, 0, 0, 0, 1))
    text_page.close()
    return typed


def _upright(page: Any, words: list[Span], text: str, letters: Letters) -> Typed:
    added = added_to(page, letters.place)
    if not words:
        return Typed(letters.height, added=added)
    across, down = drawing.rules_of(page, letters.place)
    grids = grids_of(drawing.merged(across), drawing.merged(down))
    strikes = sorted([*drawing.merged(across, within=0.3), *added.strikes])
    kept = without_struck(words, text, letters, strikes)
    has_struck_text = sum(len(word.text) for word in kept) < sum(len(word.text) for word in words)
    marks = overlays.watermarks(kept, letters.is_faint)
    numbers = overlays.line_numbers(kept)
    if any(grid.holds(word.centre, word.middle) and len(grid.ys) > 3 for grid in grids for word in numbers):
        numbers = []
    gone = {word.order for word in (*marks, *numbers)}
    spans = _spans([word for word in kept if word.order not in gone], grids, text)
    return Typed(letters.height, spans, _spans(marks, ()), grids, drawing.merged(across), has_struck_text, added)


def _place_upright(span: Span, letters: Letters) -> None:
    """Give turned text its place among the upright, since it may be the header of a narrow column."""
    boxes = [letters.box(word.order) for word in span.words]
    span.left, span.right = min(box[0] for box in boxes), max(box[1] for box in boxes)
    span.top, span.bottom, span.words = min(box[2] for box in boxes), max(box[3] for box in boxes), ()


def _spans(words: Sequence[Span], grids: Sequence[Grid], text: str = "") -> list[Span]:
    """`text` is the page's. It tells where words were struck out, since the gap that they leave parts nothing."""
    runs: list[list[Span]] = []
    for word in words:
        last = runs[-1][-1] if runs else None
        if last and last.top < word.middle < last.bottom and -last.size < (gap := word.left - last.right):
            between = WORD.findall(text, last.order, word.order) if gap >= _WIDE_GAP * last.size else ()
            dropped = sum(len(one) + 1 for one in between[1:] if one.strip(".·…"))
            is_near = gap < (_WIDE_GAP + 0.75 * dropped) * max(last.size, word.size)
            if is_near and not any(grid.parts(last.right, word.left, last.middle) for grid in grids):
                runs[-1].append(word)
                continue
        runs.append([word])
    return [span_of(run) for run in runs]
