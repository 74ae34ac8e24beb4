// name: milliseconds_since_withdrawal
MATCH (m:Meta)
WHERE m.withdrawn IS NOT NULL
RETURN timestamp() - m.withdrawn
