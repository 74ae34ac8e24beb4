// name: claim_one
MATCH (t:Task {id: $id})
WITH t
WHERE (t.state = 'queued' OR (t.state = 'claimed' AND t.until < $now)) AND VISIBLE(t)
SET t += $lease
RETURN RECORD(t)

// name: claim_next
// LIMIT comes before SET: after it, every match would be claimed.
UNWIND ['queued', 'claimed'] AS state
MATCH (t:Task {state: state})
WHERE t.agent = $agent AND t.until < $now AND VISIBLE(t)
WITH t ORDER BY t.at LIMIT 1
SET t += $lease
RETURN RECORD(t)
