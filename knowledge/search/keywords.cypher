// name: totals
MATCH (d:Doc)
WHERE READABLE(d.doc)
RETURN sum(d.chunks), sum(d.length)

// name: frequencies
UNWIND $terms AS term
CALL db.idx.fulltext.queryNodes('Chunk', term) YIELD node
WHERE READABLE(node.doc)
RETURN term, count(node)

// name: candidates
// BM25 as if each term occurred once. The exact score is computed for the best of these.
UNWIND $terms AS term
CALL db.idx.fulltext.queryNodes('Chunk', term.text) YIELD node
WHERE READABLE(node.doc)
WITH node, sum(term.weight) AS weight
RETURN node.id
ORDER BY weight / (1 + 0.4 * node.length / $average) DESC, node.id
LIMIT $limit
