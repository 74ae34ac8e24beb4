"""Passage search: keywords and embeddings, fused."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from infra.cypher import Queries, Vector
from infra.embedder import Embedder, NoEmbedder, Vectors, get_embedder
from knowledge import chunks
from knowledge.chunks import Passage
from knowledge.schema import View
from knowledge.search import keywords, vectors
from knowledge.search.keywords import Keywords
from knowledge.search.terms import query_terms

QUERIES = Queries(__file__)

_CANDIDATES = 60
_MAX_TERMS = 64
# With no word in common, a passage less similar than this is unrelated.
_MIN_SIMILARITY = 0.2


@dataclass(frozen=True)
class Recipe:
    """How much each signal counts."""

    keywords: float
    meaning: float


FUSED = Recipe(keywords=0.45, meaning=0.55)


@dataclass(frozen=True)
class Question:
    """A query, prepared once for every step that ranks by it."""

    text: str
    keywords: Keywords
    embedder: Embedder | None
    vector: Vectors | None
    notices: list[str]  # why embeddings are not in use, if they are not


@dataclass(frozen=True)
class Match:
    id: str
    doc: int
    terms: Counter[str]
    length: int
    bm25: float
    similarity: float | None  # None until the chunk is embedded


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float
    match: Match


def keyword_only_notice(reason: object) -> str:
    return f"Searching by keyword only: {reason}."


def prepare(view: View, text: str) -> Question:
    weighed = keywords.weigh(view, query_terms(text)[:_MAX_TERMS])
    try:
        embedder = get_embedder()
    except NoEmbedder as reason:
        return Question(text, weighed, None, None, [keyword_only_notice(reason)])
    return Question(text, weighed, embedder, embedder.embed_one(text), [])


def search(view: View, question: Question, k: int, recipe: Recipe = FUSED) -> list[Hit]:
    wanted = max(_CANDIDATES, k)
    ids = keywords.candidates(view, question.keywords, wanted) if recipe.keywords else []
    if recipe.meaning and (vector := _comparable(view, question)):
        ids += vectors.nearest(view, vector, limit=wanted, readable_chunks=keywords.corpus(view).chunks)
    matches = [m for m in measure(view, question, ids) if m.bm25 or (m.similarity or 0) >= _MIN_SIMILARITY]
    scores = _fuse(matches, recipe)
    by_id = {match.id: match for match in matches}
    best = sorted(scores, key=lambda id: (-scores[id], id))[:k]
    return [Hit(passage, scores[passage.id], by_id[passage.id]) for passage in chunks.load(view, best)]


def measure(view: View, question: Question, ids: Iterable[str]) -> list[Match]:
    """Both signals for every candidate, whichever of them found it."""
    ids = list(dict.fromkeys(ids))
    if vector := _comparable(view, question):
        rows = view.graph.read(QUERIES["measure_with_vectors"], ids=ids, query=vector)
    else:
        rows = view.graph.read(QUERIES["measure"], ids=ids)
    matches = []
    for id, doc, terms, length, similarity in rows:
        counts = Counter(terms.split())
        matches.append(Match(id, doc, counts, length, question.keywords.score(counts, length), similarity))
    return matches


def _comparable(view: View, question: Question) -> Vector | None:
    if question.vector is None or question.embedder is None or question.embedder.name != view.model:
        return None
    return Vector(question.vector.tolist())


def _fuse(matches: Sequence[Match], recipe: Recipe) -> dict[str, float]:
    """Each signal is scaled so that its best candidate has 1. A chunk with no vector yet ranks by keywords alone."""
    best_bm25 = max((match.bm25 for match in matches), default=0) or 1
    best_similarity = max([0.5, *(match.similarity or 0 for match in matches)])
    scores = {}
    for match in matches:
        words = match.bm25 / best_bm25
        meaning = words if match.similarity is None else match.similarity / best_similarity
        scores[match.id] = recipe.keywords * words + recipe.meaning * meaning
    return scores
