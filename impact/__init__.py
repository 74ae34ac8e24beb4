"""What a change does: whom it puts in breach, who still relies on the old version, and who is told."""
