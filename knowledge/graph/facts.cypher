// name: from_nodes
UNWIND $nodes AS id
MATCH (a:Entity {id: id})-[r:<types>]->(b:Entity)
WHERE READABLE(r.doc)
RETURN a.id, type(r), b.id, r.doc, r.quote, r.method, r.qualifier

// name: to_nodes
UNWIND $nodes AS id
MATCH (b:Entity {id: id})<-[r:<types>]-(a:Entity)
WHERE READABLE(r.doc)
RETURN a.id, type(r), b.id, r.doc, r.quote, r.method, r.qualifier

// name: between
UNWIND $pairs AS pair
MATCH (a:Entity {id: pair[0]})-[r:<types>]->(b:Entity)
WHERE b.id = pair[1] AND READABLE(r.doc)
RETURN a.id, type(r), b.id, r.doc, r.quote, r.method, r.qualifier

// name: everywhere
MATCH (a:Entity)-[r:<types>]->(b:Entity)
WHERE READABLE(r.doc)
RETURN a.id, type(r), b.id, r.doc, r.quote, r.method, r.qualifier

// name: details
UNWIND $nodes AS id
MATCH (:Entity {id: id})<-[n:NAMES]-(s:Source)
WHERE READABLE(s.doc)
RETURN id, s.doc, n.standing, n.quote, n.details

// name: count
// Answered from the graph's statistics. `RETURN 1 LIMIT 1` would scan every node when there is no such edge.
MATCH ()-[r:<type>]->()
RETURN count(r)

// name: any_detail
MATCH (:Source)-[n:NAMES]->()
WHERE n.kind IN $kinds AND n.details CONTAINS $opening
RETURN 1
LIMIT 1
