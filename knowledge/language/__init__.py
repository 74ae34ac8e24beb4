"""English as people write it: one reader for each kind of value."""
