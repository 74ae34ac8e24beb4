// name: inward
// One level of a breadth-first walk. Long variable-length patterns miss nodes and explode on cycles.
// The rows come back as one string, which the driver reads many times faster than as values.
UNWIND $nodes AS id
MATCH (:Entity {id: id})<-[r:<type>]-(far)
WHERE READABLE(r.doc)
RETURN toJSON(collect(id)), toJSON(collect(far.id)), toJSON(collect(r.doc))

// name: outward
UNWIND $nodes AS id
MATCH (:Entity {id: id})-[r:<type>]->(far)
WHERE READABLE(r.doc)
RETURN toJSON(collect(id)), toJSON(collect(far.id)), toJSON(collect(r.doc))
