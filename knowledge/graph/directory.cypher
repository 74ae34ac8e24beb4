// name: namings
MATCH (s:Source)
WHERE READABLE(s.doc)
WITH s
MATCH (s)-[n:NAMES]->(e:Entity)
RETURN e.id, s.doc, n.name, n.key, n.kind, n.standing, n.aliases
