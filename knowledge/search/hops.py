"""The second hop: passages that the question does not resemble, but that its best passages point to."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from knowledge.chunks import Passage
from knowledge.schema import TenantGraph
from knowledge.search import keywords
from knowledge.search.keywords import Keywords, Postings
from knowledge.search.terms import query_terms
from knowledge.search.titles import Titles

_PROPER_NAME = r"[^\W\da-z_][\w'’-]+(?: (?:of |de |van |von |the )?[^\W\da-z_][\w'’-]*){0,4}"
_IDENTIFIER = r"[a-z]+(?:[-_][a-z\d]+){0,8}[-_][a-z]*\d\w*"
# Not after a full stop, where any word has a capital.
_NAME = re.compile(rf"(?<![\w.])(?<![.!?] )(?:{_PROPER_NAME}|{_IDENTIFIER})")
_MAX_NAMES = 25
_COMMON_NAME = 60  # chunks: a name that more of them have leads nowhere in particular
_BRIDGES = 12


@dataclass(frozen=True)
class Name:
    terms: frozenset[str]
    rarity: float
    chunks: Postings


@dataclass(frozen=True)
class Seed:
    """One of the best passages, and where it points."""

    passage: Passage
    strength: float
    documents: Mapping[int, float]  # that it names by title
    names: list[Name]  # the other rare names in it
    unanswered: Mapping[str, float]  # the question's terms that it lacks, as shares of the question

    def shared_name(self, terms: Mapping[str, int]) -> float:
        return max((name.rarity for name in self.names if all(term in terms for term in name.terms)), default=0.0)

    def completed_by(self, terms: Mapping[str, int]) -> float:
        return sum(share for term, share in self.unanswered.items() if term in terms)


def seeds(
    view: TenantGraph, asked: Keywords, titles: Titles, best: Sequence[tuple[Passage, Mapping[str, int], float]]
) -> list[Seed]:
    """From the best passages, each with its terms and its strength."""
    names = {passage.id: _names(passage.chunk.text, asked) for passage, _, _ in best}
    found = keywords.postings(view, chain.from_iterable(names.values()), most=_COMMON_NAME)
    # A name that only one passage has leads nowhere either.
    rare = {
        name: Name(frozenset(name.split()), 1 - math.log(len(chunks) - 1) / math.log(_COMMON_NAME), chunks)
        for name, chunks in found.items()
        if len(chunks) > 1
    }
    total = sum(asked.weights.values()) or 1
    return [
        Seed(
            passage,
            strength,
            {doc: sure for doc, sure in titles.named_in(passage.chunk.text).items() if doc != passage.source.number},
            [rare[name] for name in names[passage.id] if name in rare],
            {term: weight / total for term, weight in asked.weights.items() if term not in terms},
        )
        for passage, terms, strength in best
    ]


def _names(text: str, asked: Keywords) -> list[str]:
    """Each as its terms, leaving out those that the question has."""
    names = (frozenset(query_terms(name)) for name in dict.fromkeys(_NAME.findall(text)))
    others = [" ".join(sorted(name)) for name in names if name and not name <= asked.weights.keys()]
    return list(dict.fromkeys(others[:_MAX_NAMES]))


def bridges(asked: Keywords, found: Mapping[str, Postings], seeds: list[Seed]) -> Iterator[str]:
    """Chunks that share a rare name with a seed, those that also have the rest of the question first."""
    for one in seeds:
        names = [(name.chunks, 4 + 4 * name.rarity) for name in one.names]
        rest = [(found[t], asked.weights[t]) for t in one.unanswered if t in found and len(found[t]) < keywords.RARE]
        if names:
            yield from keywords.best(names + rest, asked.average_length, _BRIDGES)
