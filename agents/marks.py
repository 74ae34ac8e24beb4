"""Finding, in an answer's text, which of its citations each label stands for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agents.models import Answer
from knowledge.evidence import Citation

_WORD = re.compile(r"\w[\w-]*")


class Mark(NamedTuple):
    number: int
    citation: Citation


def marks_of(answer: Answer) -> list[Mark]:
    return [Mark(number, Citation(**cited)) for number, cited in enumerate(answer.citations, start=1)]


def pieces_of(line: str, marks: Sequence[Mark]) -> list[str | Mark]:
    """Only the labels of these marks are taken for such. Anything like one in a quote stays text."""
    labels = sorted({mark.citation.label for mark in marks})
    pattern = re.compile(f" ?({'|'.join(map(re.escape, labels))})" if labels else "(?!)")
    pieces, said = list[str | Mark](), ""
    for at, part in enumerate(pattern.split(line)):
        if at % 2:
            pieces.append(_meant(marks, part, said))
        elif part:
            pieces.append(said := part)
    return pieces


def _meant(marks: Sequence[Mark], label: str, said: str) -> Mark:
    """A label names a part of a document, which may hold several of the quotes."""
    words = set(_WORD.findall(said.casefold()))

    def fit(mark: Mark) -> tuple[bool, int]:
        quote = mark.citation.quote
        return quote in said, len(words.intersection(_WORD.findall(quote.casefold())))

    return max((mark for mark in marks if mark.citation.label == label), key=fit)
