"""The background work of this package."""

from infra.jobs import JobKind

CHECK_VECTORS = JobKind("check_vectors", lane="embed")
