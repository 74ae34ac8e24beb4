// name: forget_models
// Vectors of no known model are made again.
MATCH (m:Meta)
SET m.model = null
WITH count(*) AS done
MATCH (m:Memory)
SET m.model = ''

// name: clear
MATCH (n:<label>)
WITH n LIMIT $limit
REMOVE n:<label>
DELETE n
RETURN count(*)

// name: clear_claims
MATCH (:Entity)-[r]->(:Entity)
WITH r LIMIT $limit
DELETE r
RETURN count(*)

// name: drop_unnamed_entities
MATCH (n:Entity)
WHERE indegree(n, 'NAMES') = 0
WITH n LIMIT $limit
REMOVE n:Entity
DELETE n
RETURN count(*)

// name: drop_unused_vectors
MATCH (n:Embedding)
OPTIONAL MATCH (c:Chunk {id: n.id})
WITH n, c
WHERE c IS NULL
WITH n LIMIT $limit
REMOVE n:Embedding
DELETE n
RETURN count(*)

// name: last_node
MATCH (n)
RETURN max(id(n))

// name: link
MATCH (n:<label>)
WHERE id(n) >= $start AND id(n) < $end
UNWIND n.about AS id
MATCH (e:Entity {id: id})
MERGE (n)-[:ABOUT]->(e)

// name: unembedded_memories
MATCH (m:Memory)
WHERE coalesce(m.model, '') <> $model
RETURN RECORD(m)
LIMIT $limit

// name: embed_memories
UNWIND $rows AS row
MATCH (m:Memory {id: row[0]})
SET m.model = $model, m.vector = vecf32(row[1])
