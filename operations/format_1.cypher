// name: last_node
MATCH (n)
RETURN max(id(n))

// name: nodes
MATCH (n)
WHERE id(n) >= $start AND id(n) < $end AND n.body IS NOT NULL
RETURN labels(n)[0], n {.id, .at, .owner, .sources, .state, .key, .about, .agent, .holder, .until, .body}
