// name: add
UNWIND $rows AS row
OPTIONAL MATCH (old:<label> {id: row.id})
WITH row, old
WHERE old IS NULL
CREATE (n:<label>)
SET n = row
WITH n, row
UNWIND row.about AS id
MATCH (e:Entity {id: id})
CREATE (n)-[:ABOUT]->(e)

// name: update
MATCH (n:<label> {id: $old.id})
WITH n
WHERE n.state = $old.state AND n.body = $old.body AND coalesce(n.holder, '') = coalesce($old.holder, '')
SET n += $new
RETURN n.id

// name: by_id
UNWIND $ids AS id
MATCH (n:<label> {id: id})
WHERE VISIBLE(n)
RETURN RECORD(n)

// name: by_key
MATCH (n:<label> {key: $key})
WHERE n.at < $before AND ($states IS NULL OR n.state IN $states) AND VISIBLE(n)
WITH n ORDER BY n.at DESC LIMIT $limit
RETURN RECORD(n)

// name: by_entity
UNWIND $nodes AS id
MATCH (:Entity {id: id})<-[:ABOUT]-(n:<label>)
WHERE n.at < $before AND ($states IS NULL OR n.state IN $states) AND VISIBLE(n)
WITH DISTINCT n
WITH n ORDER BY n.at DESC LIMIT $limit
RETURN RECORD(n)

// name: everything
MATCH (n:<label>)
WHERE n.at < $before AND ($states IS NULL OR n.state IN $states) AND VISIBLE(n)
WITH n ORDER BY n.at DESC LIMIT $limit
RETURN RECORD(n)

// name: by_source
MATCH (n:<label>)
WHERE any(s IN n.sources WHERE s IN $numbers)
RETURN RECORD(n)

// name: delete
UNWIND $ids AS id
MATCH (n:<label> {id: id})
REMOVE n:<label>
DELETE n

// name: erase
MATCH (n:<label>)
WHERE any(s IN n.sources WHERE s IN $numbers)
WITH n LIMIT $limit
REMOVE n:<label>
DELETE n
RETURN count(*)

// name: sources
MATCH (n:<label>)
UNWIND n.sources AS number
RETURN DISTINCT number
