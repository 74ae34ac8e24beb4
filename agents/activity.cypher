// name: touching
UNWIND $nodes AS id
MATCH (:Entity {id: id})<-[:ABOUT]-(r:AgentRun)
WHERE VISIBLE(r)
WITH DISTINCT r
WITH r ORDER BY r.at DESC LIMIT $limit
RETURN r.id
