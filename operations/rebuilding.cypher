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

// name: drop_unused_vectors
MATCH (n:Embedding)
OPTIONAL MATCH (c:Chunk {id: n.id})
WITH n, c
WHERE c IS NULL
WITH n LIMIT $limit
REMOVE n:Embedding
DELETE n
RETURN count(*)
