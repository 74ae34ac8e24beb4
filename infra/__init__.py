"""One adapter for each outside part: FalkorDB, the broker, embedded servers, jobs and models."""
