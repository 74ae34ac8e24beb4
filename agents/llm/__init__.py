"""The planner that a language model drives. What it says is shown only once it has been checked."""
