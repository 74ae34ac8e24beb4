// name: link
// By way of an anchor with the dependent's id, since a document becomes a dependent only once it is reached.
UNWIND $rows AS row
MATCH (h:Holding {id: row[0]})
WITH h, row
MERGE (a:Anchor {id: row[1]})
MERGE (h)-[:RELIES_ON]->(a)

// name: open
// Not checked for visibility: whoever mends a dependent mends it for every change that reached it.
MATCH (:Anchor {id: $id})<-[:RELIES_ON]-(h:Holding)
WHERE h.state = 'open'
RETURN RECORD(h)

// name: finish_task
MATCH (t:Task {id: $id})
SET t.state = 'done', t.until = 0
