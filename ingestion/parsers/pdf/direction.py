"""Hebrew and Arabic. A PDF holds letters where they are drawn, so the order of reading has to be restored."""

import re
from collections.abc import Sequence
from itertools import groupby

_LETTER = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_OTHER_LETTER = re.compile(r"[^\W\d_\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Figures and Latin words run from left to right in any text.
_FORWARDS = re.compile(r"%?[\dA-Za-z](?:[\dA-Za-z]|[.,:/@-](?=[\dA-Za-z]))*")
_MIRRORED = str.maketrans("()[]", ")(][")


def has_backwards(text: str) -> bool:
    return not text.isascii() and bool(_LETTER.search(text))


def is_backwards(text: str) -> bool:
    """Whether it is read from right to left as a whole."""
    if not has_backwards(text):
        return False
    weight = 3 if has_backwards(text.rpartition(" ")[2]) else 1  # it would start with that word
    return len(_LETTER.findall(text)) * weight >= len(_OTHER_LETTER.findall(text))


def word_of(from_the_right: Sequence[str]) -> str:
    return _FORWARDS.sub(lambda run: run[0][::-1], "".join(from_the_right))


def in_reading_order(line: str) -> str:
    """`line` has its words from left to right, each spelled rightly."""
    if not has_backwards(line):
        return line
    words, backwards = line.split(" "), is_backwards(line)
    is_against = (lambda word: not has_backwards(word) and _OTHER_LETTER.search(word)) if backwards else has_backwards
    runs = [(against, list(run)) for against, run in groupby(words, lambda word: bool(is_against(word)))]
    if not backwards:
        return " ".join(word for against, run in runs for word in (reversed(run) if against else run))
    ordered = [
        piece
        for against, run in reversed(runs)
        for piece in map(_with_its_stop, [" ".join(run)] if against else reversed(run))
    ]
    text = " ".join(ordered)
    return text.translate(_MIRRORED) if 0 <= text.find(")") < text.find("(") else text


def _with_its_stop(piece: str) -> str:
    """The stop after a figure or a Latin word is drawn to its left."""
    bare = piece if has_backwards(piece) else piece.lstrip(".,;:!?،؛؟")
    return bare + piece[: len(piece) - len(bare)]
