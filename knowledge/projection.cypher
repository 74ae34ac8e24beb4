// name: write
UNWIND $nodes AS node
MERGE (n:<label> {id: node.id})
SET n += node
WITH n, node
UNWIND node.about AS id
MATCH (e:Entity {id: id})
MERGE (n)-[:ABOUT]->(e)

// name: delete
UNWIND $ids AS id
MATCH (n:<label> {id: id})
REMOVE n:<label>
DELETE n

// name: drawing_on
MATCH (n:<label>)
WHERE any(number IN n.sources WHERE number IN $numbers)
RETURN n.id

// name: states
MATCH (n:<label>)
RETURN n.id, n.state

// name: unembedded
MATCH (n:<label>)
WHERE coalesce(n.model, '') <> $model AND ($ids IS NULL OR n.id IN $ids)
RETURN n.id, n.text
LIMIT $limit

// name: embed
UNWIND $rows AS row
MATCH (n:<label> {id: row[0]})
SET n.model = $model, n.vector = vecf32(row[1])
