// name: save
MERGE (r:AgentRun {id: $run.id})
SET r += $run
WITH r
OPTIONAL MATCH (t:Task {key: $run.id})
FOREACH (_ IN CASE WHEN t IS NULL THEN [] ELSE [1] END |
  MERGE (t)-[:PART_OF]->(r)
  SET t.state = CASE WHEN t.holder IN $finished THEN 'done' ELSE t.state END
)
WITH DISTINCT r
UNWIND $calls AS row
CREATE (c:ToolCall)-[:PART_OF]->(r)
SET c = row
WITH c, row
UNWIND row.about AS id
MATCH (e:Entity {id: id})
CREATE (c)-[:ABOUT]->(e)

// name: approval
MERGE (a:Approval {id: $row.id})
SET a += $row
WITH a
MATCH (r:AgentRun {id: coalesce($row.key, 'none')})
MERGE (a)-[:PART_OF]->(r)

// name: touching
UNWIND $nodes AS id
MATCH (:Entity {id: id})<-[:ABOUT]-(c:ToolCall)-[:PART_OF]->(r:AgentRun)
WHERE VISIBLE(r)
WITH r, collect(RECORD(c)) AS calls
WITH r, calls ORDER BY r.at DESC LIMIT $limit
RETURN RECORD(r), calls
