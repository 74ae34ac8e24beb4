// name: inward
// One level of a breadth-first walk. Long variable-length patterns miss nodes and explode on cycles.
// Lists travel as one string each, which the driver handles many times faster than as values.
UNWIND split($nodes, ' ') AS id
MATCH (:Entity {id: id})<-[r:<type>]-(far)
WHERE READABLE(r.doc)
RETURN toJSON(collect(id)), toJSON(collect(far.id)), toJSON(collect(r.doc))

// name: outward
UNWIND split($nodes, ' ') AS id
MATCH (:Entity {id: id})-[r:<type>]->(far)
WHERE READABLE(r.doc)
RETURN toJSON(collect(id)), toJSON(collect(far.id)), toJSON(collect(r.doc))
