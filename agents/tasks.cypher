// name: claim
MATCH (t:Task {id: $id})
WITH t
WHERE (t.state = 'queued' OR (t.state = 'claimed' AND t.until < $now)) AND VISIBLE(t)
SET t += $lease
RETURN RECORD(t)
