// name: documents
MATCH (d:Doc)
WHERE READABLE(d.doc)
RETURN d.doc, d.id, d.path, d.title, d.version, coalesce(d.url, '')
