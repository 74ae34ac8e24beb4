"""The built-in planner. It needs no language model, and says nothing that it cannot cite."""
