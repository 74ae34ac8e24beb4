"""Optical character recognition, with the models that come inside the rapidocr wheel."""

import os
from functools import cache
from typing import Any

from PIL import Image

from ingestion.parsers.pdf.geometry import Span

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_A_SHORT_WORD, MORE_THAN_SPECKS = 0.00003, 0.002  # shares of a page that are ink


def notice(part: str) -> str:
    return f"Read by OCR, which can mistake characters: {part}."


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Finding the lines takes most of the memory and needs few pixels. They are then read at full size.
    finding = {"Det.limit_type": "max", "Det.limit_side_len": 1216}
    return RapidOCR(params={"Global.log_level": "error", "Rec.rec_batch_num": 1, **finding})


def ink(image: Image.Image) -> float:
    """The share of it that is dark."""
    shades = image.convert("L").histogram()
    return sum(shades[:160]) / sum(shades)


def spans_of(image: Image.Image, scale: float = 1) -> list[Span]:
    """The lines of text in an image, whichever way up it was scanned."""
    if ink(image) < _A_SHORT_WORD:
        return []
    image = image.convert("RGB")
    spans, confidence = _recognise(image, scale)
    is_sideways = sum(span.bottom - span.top > span.width for span in spans) * 2 > len(spans)
    if spans and (is_sideways or confidence < 0.85):
        turned = [
            _recognise(image.rotate(angle, expand=True), scale) for angle in ((90, 270) if is_sideways else (180,))
        ]
        spans, _ = max(turned if is_sideways else [(spans, confidence), *turned], key=lambda result: result[1])
    return spans


def _recognise(image: Image.Image, scale: float) -> tuple[list[Span], float]:
    # Without turning single lines, so that a page that is upside down shows in the confidence.
    result = _engine()(image, use_cls=False, text_score=0.0)
    if not result.txts:
        return [], 0.0
    spans = []
    for box, text, score in zip(result.boxes, result.txts, result.scores, strict=True):
        (left, top), (right, bottom) = box.min(axis=0) / scale, box.max(axis=0) / scale
        if text.strip() and score >= 0.5:
            spans.append(
                Span(text.strip(), float(left), float(right), float(top), float(bottom), float(bottom - top) * 0.8)
            )
    return spans, sum(result.scores) / len(result.scores)
