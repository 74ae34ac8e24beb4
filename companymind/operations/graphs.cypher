// name: last_node
MATCH (n)
RETURN max(id(n))

// name: nodes
MATCH (n)
WHERE id(n) >= $start AND id(n) < $end
RETURN id(n), labels(n)[0], properties(n)
ORDER BY id(n)

// name: edges
MATCH (a)
WHERE id(a) >= $start AND id(a) < $end
WITH a
MATCH (a)-[r]->(b)
RETURN id(a), a.id, type(r), id(b), b.id, properties(r)
ORDER BY id(a), id(r)

// name: add_nodes
UNWIND $rows AS row
CREATE (n:<label> {vector: vecf32(row[2])})
SET n += row[1]
RETURN row[0], id(n)

// name: add_edges
UNWIND $rows AS row
MATCH (a)
WHERE id(a) = row[0]
WITH a, row
MATCH (b)
WHERE id(b) = row[1]
CREATE (a)-[r:<type>]->(b)
SET r = row[2]
