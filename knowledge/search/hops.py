"""The second hop: passages that the question does not resemble, but that its best passages point to."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from knowledge.chunks import Passage
from knowledge.schema import View
from knowledge.search import keywords
from knowledge.search.keywords import Keywords
from knowledge.search.terms import query_terms
from knowledge.search.titles import Titles

_PROPER_NAME = r"[^\W\da-z_][\w'’-]+(?: (?:of |de |van |von |the )?[^\W\da-z_][\w'’-]*){0,4}"
_IDENTIFIER = r"[a-z]+(?:[-_][a-z\d]+)*[-_][a-z]*\d\w*"
# Not after a full stop, where any word has a capital.
_NAME = re.compile(rf"(?<![\w.])(?<![.!?] )(?:{_PROPER_NAME}|{_IDENTIFIER})")
_MAX_NAMES = 25
_COMMON_NAME = 60  # chunks: a name that more of them have leads nowhere in particular
_BRIDGES = 12


@dataclass(frozen=True)
class Seed:
    """One of the best passages, and where it points."""

    passage: Passage
    strength: float
    documents: Mapping[int, float]  # that it names by title
    names: list[tuple[frozenset[str], float]]  # the terms of each other name in it, and how rare the name is
    unanswered: Mapping[str, float]  # the question's terms that it lacks, as shares of the question

    def shared_name(self, terms: Mapping[str, int]) -> float:
        return max((rarity for name, rarity in self.names if all(term in terms for term in name)), default=0.0)

    def completed_by(self, terms: Mapping[str, int]) -> float:
        return sum(share for term, share in self.unanswered.items() if term in terms)


def seed(
    view: View, asked: Keywords, titles: Titles, passage: Passage, terms: Mapping[str, int], strength: float
) -> Seed:
    text = passage.chunk.text
    names = [frozenset(query_terms(name)) for name in dict.fromkeys(_NAME.findall(text))]
    names = [name for name in names if name and not name <= asked.weights.keys()][:_MAX_NAMES]
    counts = keywords.frequencies(view, (" ".join(sorted(name)) for name in names))
    # A name that only this passage has leads nowhere either.
    rare = [
        (name, 1 - math.log(n - 1) / math.log(_COMMON_NAME))
        for name in names
        if 1 < (n := counts[" ".join(sorted(name))]) <= _COMMON_NAME
    ]
    documents = {
        number: sureness for number, sureness in titles.named_in(text).items() if number != passage.source.number
    }
    total = sum(asked.weights.values()) or 1
    unanswered = {term: weight / total for term, weight in asked.weights.items() if term not in terms}
    return Seed(passage, strength, documents, rare, unanswered)


def bridges(view: View, asked: Keywords, seeds: list[Seed]) -> Iterator[str]:
    """Chunks that share a rare name with a seed, those that also have the rest of the question first."""
    for one in seeds:
        names = {" ".join(sorted(name)): 4 + 4 * rarity for name, rarity in one.names}
        rest = {term: asked.weights[term] for term in one.unanswered if 0 < asked.frequencies[term] < 1000}
        if names:
            yield from keywords.best(view, names | rest, asked.average_length, _BRIDGES)
