// name: state
MATCH (m:Meta)
RETURN m.schema, m.revision, m.model, m.complete
LIMIT 1

// name: range_index
CREATE INDEX FOR (n:<label>) ON (n.<key>)

// name: fulltext_index
// Terms are normalised and stemmed before they arrive.
CREATE FULLTEXT INDEX FOR (n:<label>) ON (n.terms) OPTIONS {nostem: true}

// name: index_states
CALL db.indexes() YIELD status
RETURN status

// name: register_label
CREATE (n:<label>)
DELETE n

// name: register_edge
CREATE (n:Scratch)-[:<type>]->(n)
DELETE n

// name: register_keys
CREATE (n:Scratch)
SET n = $keys
DELETE n

// name: stamp
MERGE (m:Meta {id: 'meta'})
ON CREATE SET m.complete = $complete, m.revision = $revision
SET m.schema = $schema

// name: mark_complete
MATCH (m:Meta)
SET m.complete = true
