// name: nodes
UNWIND $rows AS row
CREATE (:Entity:<label> {id: row[0], name: row[1], kind: row[2]})

// name: index
CREATE INDEX FOR (e:Entity) ON (e.id)

// name: edges
UNWIND $rows AS row
MATCH (a:Entity {id: row[0]})
WITH a, row
MATCH (b:Entity {id: row[1]})
CREATE (a)-[:<type> {quote: row[2], path: row[3]}]->(b)

// name: pagerank
CALL algo.pageRank('Entity', 'DEPENDS_ON') YIELD node, score
RETURN node.id, score

// name: wcc
CALL algo.WCC({nodeLabels: ['Entity'], relationshipTypes: ['DEPENDS_ON']}) YIELD node, componentId
RETURN node.id, componentId

// name: others
UNWIND $rows AS row
CREATE (n:<label>)
SET n = row

// name: other_index
CREATE INDEX FOR (n:<label>) ON (n.id)

// name: other_edges
UNWIND $rows AS row
MATCH (a:<start> {id: row[0]})
WITH a, row
MATCH (b:<end> {id: row[1]})
CREATE (a)-[:<type>]->(b)

// name: chunks
MATCH (d:Doc)
WHERE READABLE(d.doc)
WITH d
MATCH (d)<-[p:PART_OF]-(c:Chunk)
RETURN c.id, d.id, p.part, c.heading, c.text
LIMIT $limit
