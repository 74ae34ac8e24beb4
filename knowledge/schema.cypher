// name: state
MATCH (m:Meta)
RETURN m.schema, m.version, m.revision, m.model, m.complete, m.clock
LIMIT 1

// name: range_index
CREATE INDEX FOR (n:<label>) ON (n.<key>)

// name: fulltext_index
// Terms are normalised and stemmed before they arrive.
CREATE FULLTEXT INDEX FOR (n:<label>) ON (n.terms) OPTIONS {nostem: true}

// name: indexes
CALL db.indexes() YIELD label, properties
RETURN label, properties

// name: index_states
CALL db.indexes() YIELD status
RETURN status

// name: register_label
CREATE (n:<label>)
REMOVE n:<label>
DELETE n

// name: register_edge
CREATE (n:Scratch)-[:<type>]->(n)
REMOVE n:Scratch
DELETE n

// name: register_keys
CREATE (n:Scratch)
SET n = $keys
REMOVE n:Scratch
DELETE n

// name: stamp
MERGE (m:Meta {id: 'meta'})
ON CREATE SET m += $values

// name: set
MATCH (m:Meta)
SET m += $values

// name: tick
// A graph that is behind stays so, until it is noticed.
MATCH (m:Meta)
WHERE m.clock >= $clock
SET m.clock = CASE WHEN m.clock > $clock THEN m.clock ELSE $clock + 1 END
RETURN m.clock

// name: mark_complete
MATCH (m:Meta)
WHERE m.holder = $attempt
SET m.complete = true, m.revision = $revision
RETURN m.complete
