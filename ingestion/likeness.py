"""How alike two texts are, to tell an edited copy from another document."""

import re
from collections.abc import Iterable
from heapq import nsmallest
from itertools import pairwise, takewhile
from zlib import crc32

from ingestion.blocks import Block, lay_out

ALIKE = 0.5
_LENGTH = 200_000  # characters of a text that are looked at
_SIZE = 256

Sketch = frozenset[int]


def opening(blocks: Iterable[Block]) -> str:
    """As much of a document as is looked at."""
    return "\n".join(one.block.text for one in takewhile(lambda one: one.start < _LENGTH, lay_out(blocks)))


def sketch(text: str) -> Sketch:
    """A fixed sample of its words and pairs of words. Two texts that share a word both sample it, or neither does."""
    # All numbers count as one, since a table whose every figure was revised is still the same table.
    words = re.findall(r"\w+", re.sub(r"\d+", "0", text[:_LENGTH].casefold()))
    pieces = {*words, *map(" ".join, pairwise(words))}
    return frozenset(nsmallest(_SIZE, {crc32(piece.encode(errors="replace")) for piece in pieces}))


def likeness(one: Sketch, other: Sketch) -> float:
    """About the share of their words and pairs that both texts have, from 0 to 1."""
    sample = nsmallest(_SIZE, one | other)
    return sum(piece in one and piece in other for piece in sample) / len(sample) if sample else 0
