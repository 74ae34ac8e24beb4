// name: save
MERGE (d:Dependent {id: $row.id})
SET d += $row
WITH d
OPTIONAL MATCH (d)-[old:RELIES_ON]->()
DELETE old
WITH DISTINCT d
FOREACH (id IN $anchors | MERGE (a:Anchor {id: id}) CREATE (d)-[:RELIES_ON]->(a))
WITH d
UNWIND $via AS id
MATCH (other:Dependent {id: id})
CREATE (d)-[:RELIES_ON]->(other)

// name: own
// Whatever its sources: that one of them is gone is what its holder needs to learn.
UNWIND $ids AS id
MATCH (d:Dependent {id: id})
WHERE $reader = '' OR d.owner = '' OR d.owner = $reader
RETURN RECORD(d)

// name: anchored
UNWIND $anchors AS id
MATCH (:Anchor {id: id})<-[:RELIES_ON]-(d:Dependent)
WHERE d.state = 'current' OR $retired
WITH DISTINCT d
RETURN RECORD(d)

// name: derived
UNWIND $ids AS id
MATCH (:Dependent {id: id})<-[:RELIES_ON]-(d:Dependent)
WHERE d.state = 'current'
WITH DISTINCT d
RETURN RECORD(d)

// name: any
MATCH (d:Dependent)
RETURN 1
LIMIT 1
