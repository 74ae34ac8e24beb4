// name: totals
MATCH (d:Doc)
WITH d, CASE WHEN READABLE(d.doc) THEN 1 ELSE 0 END AS seen
RETURN sum(seen * d.chunks), sum(seen * d.length), sum(d.chunks)

// name: frequencies
UNWIND $terms AS term
CALL db.idx.fulltext.queryNodes('Chunk', term) YIELD node
WHERE READABLE(node.doc)
RETURN term, count(node)

// name: postings
// Lists come back as one string each, which the driver reads many times faster than values.
// Not a subquery with LIMIT: 4.16 then gives the rest of one term's matches to the next.
UNWIND $terms AS term
CALL db.idx.fulltext.queryNodes('Chunk', term) YIELD node
WHERE READABLE(node.doc)
WITH term, collect(node.id) AS ids, collect(node.length) AS lengths
RETURN term, size(ids), CASE WHEN size(ids) <= $most THEN toJSON([ids, lengths]) END

// name: all_terms
UNWIND $docs AS doc
MATCH (c:Chunk {doc: doc})
RETURN toJSON(collect([c.id, c.length, c.terms]))
