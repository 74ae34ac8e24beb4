"""BM25 over the chunks that a reader may see. The full-text index finds matches, but its score is too coarse."""

import heapq
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from infra.caches import Recent
from infra.cypher import Queries
from knowledge.schema import TenantGraph

QUERIES = Queries(__file__)

K1, B = 1.2, 0.6
# Matches to visit for one query. Terms too common to fit still count in the score of what the others find.
_MATCH_BUDGET = 6000
RARE = 1000  # chunks: a term that fewer of them have is always visited
_MAX_CACHED_TERMS = 50_000
# A reader gets an excerpt if they may see at most this many chunks, and at most this share of the tenant's.
_EXCERPT_CHUNKS, _EXCERPT_SHARE = 5000, 0.2

Postings = dict[str, int]  # the chunks that have a term, with their lengths


@dataclass
class Corpus:
    """Counts over the readable chunks only, so that a score says nothing about hidden text."""

    chunks: int
    average_length: float
    is_sparse: bool  # they are few, among many that are hidden
    frequencies: dict[str, int] = field(default_factory=dict)

    def remember(self, frequencies: Mapping[str, int]) -> None:
        if len(self.frequencies) < _MAX_CACHED_TERMS:
            self.frequencies.update(frequencies)


_corpora: Recent[Corpus] = Recent(64)


def corpus(view: TenantGraph) -> Corpus:
    def count() -> Corpus:
        [[chunks, length, everyones]] = view.graph.read(QUERIES["totals"])
        is_sparse = chunks <= min(_EXCERPT_CHUNKS, _EXCERPT_SHARE * everyones)
        return Corpus(int(chunks), length / chunks if chunks else 1.0, is_sparse)

    return _corpora.get(view.cache_key, count)


class _Excerpt:
    """An index of one reader's chunks. The tenant's index cannot filter, so it would visit every hidden match."""

    def __init__(self, view: TenantGraph) -> None:
        [[chunks]] = view.graph.read(QUERIES["all_terms"], docs=list(view.scope.readable.numbers))
        self._chunks: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for id, length, terms in json.loads(chunks):
            chunk = id, length
            for term in set(terms.split()):
                self._chunks[term].append(chunk)

    def postings(self, terms: str) -> Postings:
        first, *others = sorted((self._chunks.get(term, []) for term in terms.split()), key=len)
        return dict(set(first).intersection(*others))


_excerpts: Recent[_Excerpt] = Recent(16)


def _excerpt(view: TenantGraph) -> _Excerpt | None:
    return _excerpts.get(view.cache_key, lambda: _Excerpt(view)) if corpus(view).is_sparse else None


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


def frequencies(view: TenantGraph, terms: Iterable[str]) -> dict[str, int]:
    """How many readable chunks have each term."""
    if excerpt := _excerpt(view):
        return {term: len(excerpt.postings(term)) for term in terms}
    known = corpus(view)
    found = {term: known.frequencies.get(term, -1) for term in terms}
    if missing := [term for term, count in found.items() if count < 0]:
        counted = dict.fromkeys(missing, 0) | dict(view.graph.read(QUERIES["frequencies"], terms=missing))
        found |= counted
        known.remember(counted)
    return found


def weigh(view: TenantGraph, terms: Iterable[str]) -> Keywords:
    known, counts = corpus(view), frequencies(view, terms)
    weights = {term: math.log(1 + (max(known.chunks - n, 0) + 0.5) / (n + 0.5)) for term, n in counts.items()}
    return Keywords(counts, weights, known.average_length)


def postings(view: TenantGraph, terms: Iterable[str], *, most: int) -> dict[str, Postings]:
    """For each term that between one and `most` readable chunks have. Terms joined by spaces must all be there."""
    if excerpt := _excerpt(view):
        return {term: found for term in terms if 0 < len(found := excerpt.postings(term)) <= most}
    known = corpus(view)
    terms = [term for term in dict.fromkeys(terms) if 0 < known.frequencies.get(term, 1) <= most]
    rows = view.graph.read(QUERIES["postings"], terms=terms, most=most) if terms else []
    known.remember({term: count for term, count, _ in rows})
    return {term: dict(zip(*json.loads(lists), strict=True)) for term, _, lists in rows if lists}


def rarest(view: TenantGraph, keywords: Keywords, wanted: int) -> dict[str, Postings]:
    """The chunks of as many of a query's terms as the budget allows, and of enough to give `wanted`."""
    terms, visited = [], 0
    for term, count in sorted(keywords.frequencies.items(), key=lambda item: item[1]):
        if visited >= wanted and count >= RARE and visited + count > _MATCH_BUDGET:
            break
        if count:
            visited += count
            terms.append(term)
    return postings(view, terms, most=2 * visited + RARE)  # more may have been staged since they were counted


def best(weighted: Iterable[tuple[Postings, float]], average_length: float, limit: int) -> list[str]:
    """By BM25 as if each term occurred once. The exact score is computed for these alone."""
    costs: dict[str, float] = defaultdict(float)
    for found, weight in weighted:
        for id, length in found.items():
            costs[id] -= weight / (1 + 0.4 * length / average_length)
    return [id for _, id in heapq.nsmallest(limit, zip(costs.values(), costs, strict=True))]
