"""Who is asking and what they may read: organisations, people, sign-in, grants and `Scope`."""
