"""What the agents do about a change: trace who holds the old answer, open cases, mend what they can and tell people."""
