"""The REST API. Views parse, call a service with the caller's `Scope`, and render."""
