// name: recall
// Where there is no vector to compare, shared words stand in for meaning.
MATCH (m:Memory {state: 'current'})
WHERE VISIBLE(m)
WITH m, size([word IN $words WHERE word IN coalesce(m.words, [])]) / (size($words) + 0.001) AS words
WITH m, $shared_words * words
  + CASE WHEN $model <> '' AND m.model = $model THEN 1 - vec.cosineDistance(m.vector, vecf32($vector)) ELSE words END
  + CASE WHEN any(id IN m.about WHERE id IN $nodes) THEN $same_entity ELSE 0 END AS relevance
WHERE relevance >= $least
WITH m, relevance ORDER BY relevance DESC, m.at DESC LIMIT 100
RETURN m.id, relevance
