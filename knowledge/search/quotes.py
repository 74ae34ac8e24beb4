"""Choosing the few statements that answer a question, and judging whether they do."""

from dataclasses import dataclass
from enum import StrEnum

from knowledge.evidence import Citation
from knowledge.schema import View
from knowledge.search import passages
from knowledge.search.passages import Question


class Closeness(StrEnum):
    DIRECT = "direct"
    LOOSE = "loose"
    NONE = "none"


@dataclass(frozen=True)
class Quotes:
    closeness: Closeness
    citations: list[Citation]
    unknown_words: list[str]


def best_quotes(view: View, question: Question) -> Quotes:
    hits = passages.search(view, question, 3)
    return Quotes(Closeness.LOOSE if hits else Closeness.NONE, [h.passage.cite() for h in hits], [])
