"""Fused search with no index and no shortcut: every readable chunk gets both scores."""

from collections import Counter, defaultdict

import numpy as np

from infra.cypher import Query, Vector
from knowledge.schema import View
from knowledge.search.keywords import K1, B
from knowledge.search.passages import RECIPES, Question

CHUNKS = Query("chunks", "MATCH (c:Chunk) RETURN c.id, c.doc, c.terms, c.length")
EMBEDDED = Query("embedded", "MATCH (e:Embedding) RETURN collect(e.id)")
DISTANCES = Query(
    "distances", "WITH vecf32($query) AS q MATCH (e:Embedding) RETURN collect(vec.cosineDistance(e.vector, q))"
)


class ExactSearch:
    def __init__(self, view: View) -> None:
        self._graph = view.graph
        rows = [row for row in view.graph.read(CHUNKS) if row[1] in view.scope.readable]
        self._ids = [row[0] for row in rows]
        places = {id: at for at, id in enumerate(view.graph.read(EMBEDDED)[0][0])}
        self._places = [places[id] for id in self._ids]
        lengths = np.array([row[3] for row in rows])
        self._norms = K1 * (1 - B + B * lengths / lengths.mean())
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        for at, row in enumerate(rows):
            for term, count in Counter(row[2].split()).items():
                self._postings[term][at] = count

    def best(self, question: Question, k: int) -> list[str]:
        bm25 = np.zeros(len(self._ids))
        for term in question.keywords.weights:
            if found := self._postings.get(term):
                places, counts = np.array(list(found)), np.array(list(found.values()))
                rarity = np.log(1 + (len(self._ids) - len(found) + 0.5) / (len(found) + 0.5))
                bm25[places] += rarity * counts * (K1 + 1) / (counts + self._norms[places])
        [[distances]] = self._graph.read(DISTANCES, query=Vector(question.vector.tolist()))
        similarity = 1 - np.array(distances)[self._places]
        recipe = RECIPES["fused"]
        scores = recipe.keywords * bm25 / (bm25.max() or 1) + recipe.meaning * similarity / max(0.5, similarity.max())
        return [self._ids[at] for at in np.argsort(-scores)[:k]]
