// name: existing
UNWIND $docs AS doc
MATCH (c:Chunk {doc: doc})
RETURN collect(c.id)

// name: by_source
UNWIND $docs AS doc
MATCH (c:Chunk {doc: doc})
RETURN doc, collect(c.id)

// name: stage
// A chunk without a PART_OF edge is never returned to a reader.
UNWIND $chunks AS chunk
CREATE (:Chunk {
  id: chunk.id, doc: chunk.doc, heading: chunk.heading, text: chunk.text, terms: chunk.terms, length: chunk.length
})

// name: publish
// One query, so a reader sees the old version or the new one and never a mix.
UNWIND $docs AS row
OPTIONAL MATCH (:Doc {doc: row.doc})<-[old:PART_OF]-()
DELETE old
WITH count(*) AS unlinked
UNWIND $docs AS row
MERGE (d:Doc {doc: row.doc})
SET d += row
WITH count(*) AS described
MATCH (m:Meta)
SET m.revision = $revision, m.withdrawn = CASE WHEN $replaces THEN timestamp() ELSE m.withdrawn END
WITH count(*) AS stamped
UNWIND $parts AS part
MATCH (c:Chunk {id: part.chunk})
WITH part, c
MATCH (d:Doc {doc: part.doc})
CREATE (c)-[:PART_OF {part: part.part, start: part.start, statements: part.statements}]->(d)

// name: drop
UNWIND $ids AS id
MATCH (c:Chunk {id: id})
OPTIONAL MATCH (e:Embedding {id: id})
REMOVE c:Chunk, e:Embedding
DELETE c, e

// name: drop_documents
MATCH (m:Meta)
SET m.revision = $revision
WITH count(*) AS stamped
UNWIND $docs AS doc
MATCH (d:Doc {doc: doc})
REMOVE d:Doc
DELETE d

// name: load
UNWIND $ids AS id
MATCH (c:Chunk {id: id})
WHERE READABLE(c.doc)
WITH c
MATCH (c)-[p:PART_OF]->(d:Doc)
RETURN c.id, c.heading, c.text, p.start, p.statements, p.part, d.doc, d.id, d.path, d.title, d.version, coalesce(d.url, '')
