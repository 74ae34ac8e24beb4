"""A stretch of a version's text, to be read on one page, with a quote marked in it."""

from dataclasses import dataclass
from typing import NamedTuple

from ingestion.blocks import lay_out
from ingestion.documents import blocks_of
from ingestion.models import Version
from knowledge.statements import Kind


class Passage(NamedTuple):
    kind: Kind
    is_numbered: bool
    before: str
    marked: str
    after: str


@dataclass(frozen=True)
class Excerpt:
    passages: list[Passage]
    earlier: int | None  # the offset at which the stretch before this one starts
    later: int | None


def excerpt(version: Version, *, start: int, length: int, mark: range = range(0)) -> Excerpt:
    """The blocks that overlap the stretch. One that is longer than the stretch itself is cut to it."""
    end, passages, later = start + length, [], None
    for block, at, _ in lay_out(blocks_of(version)):
        if at >= end:
            later = at
            break
        if at + len(block.text) <= start:
            continue
        text = block.text
        if len(text) > length:
            later = end if at + len(text) > end else None
            text, at = text[max(0, start - at) : end - at], max(at, start)
        first, last = (max(0, offset - at) for offset in (mark.start, mark.stop))
        passages.append(Passage(block.kind, bool(block.marker), text[:first], text[first:last], text[last:]))
        if later:
            break
    return Excerpt(passages, max(0, start - length) if start else None, later)
