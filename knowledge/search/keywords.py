"""BM25 over the chunks that a reader may see. The full-text index finds matches, but its score is too coarse."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from infra.caches import Recent
from infra.cypher import Queries
from knowledge.schema import View

QUERIES = Queries(__file__)

K1, B = 1.2, 0.6
# Matches to visit for one query. Terms too common to fit still count in the score of what the others find.
_MATCH_BUDGET = 6000
_MAX_CACHED_TERMS = 50_000


@dataclass
class Corpus:
    """Counts over the readable chunks only, so that a score says nothing about hidden text."""

    chunks: int
    average_length: float
    frequencies: dict[str, int] = field(default_factory=dict)


_corpora: Recent[Corpus] = Recent(64)


def corpus(view: View) -> Corpus:
    def count() -> Corpus:
        [[chunks, length]] = view.graph.read(QUERIES["totals"])
        return Corpus(int(chunks), length / chunks if chunks else 1.0)

    return _corpora.get(view.cache_key, count)


@dataclass(frozen=True)
class Keywords:
    """A query's terms, with how rare each is."""

    frequencies: Mapping[str, int]
    weights: Mapping[str, float]
    average_length: float

    def score(self, counts: Counter[str], length: int) -> float:
        norm = K1 * (1 - B + B * length / self.average_length)
        return sum(
            weight * counts[term] * (K1 + 1) / (counts[term] + norm)
            for term, weight in self.weights.items()
            if term in counts
        )


def frequencies(view: View, terms: Iterable[str]) -> dict[str, int]:
    """How many readable chunks have each term. Terms joined by spaces must all be there."""
    cached = corpus(view).frequencies
    found = {term: cached.get(term, -1) for term in terms}
    if missing := [term for term, count in found.items() if count < 0]:
        counted = dict.fromkeys(missing, 0) | dict(view.graph.read(QUERIES["frequencies"], terms=missing))
        found |= counted
        if len(cached) < _MAX_CACHED_TERMS:
            cached.update(counted)
    return found


def weigh(view: View, terms: Iterable[str]) -> Keywords:
    known, counts = corpus(view), frequencies(view, terms)
    weights = {term: math.log(1 + (max(known.chunks - n, 0) + 0.5) / (n + 0.5)) for term, n in counts.items()}
    return Keywords(counts, weights, known.average_length)


def candidates(view: View, keywords: Keywords, limit: int) -> list[str]:
    weights, visited = {}, 0
    for term, count in sorted(keywords.frequencies.items(), key=lambda item: item[1]):
        if visited >= limit and visited + count > _MATCH_BUDGET:
            break
        if count:
            visited += count
            weights[term] = keywords.weights[term]
    return best(view, weights, keywords.average_length, limit)


def best(view: View, weights: Mapping[str, float], average_length: float, limit: int) -> list[str]:
    terms = [{"text": term, "weight": weight} for term, weight in weights.items()]
    rows = view.graph.read(QUERIES["candidates"], terms=terms, average=average_length, limit=limit) if terms else []
    return [id for [id] in rows]
