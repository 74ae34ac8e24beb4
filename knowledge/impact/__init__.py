"""What follows when knowledge changes: changes, reliance, freshness, rules, cases and plans."""
