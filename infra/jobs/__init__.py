"""Leased background jobs. A pending SQL row is the job; Celery only wakes a worker."""

from infra.jobs.kinds import (
    BATCH,
    INSTALLATION,
    INTERNAL_LANES,
    LANES,
    PATIENCE,
    JobKind,
    Postponed,
    TenantGone,
    handles,
)
from infra.jobs.queue import counts, drop, enqueue, retry, subjects_of, unfinished

__all__ = [
    "BATCH",
    "INSTALLATION",
    "INTERNAL_LANES",
    "LANES",
    "PATIENCE",
    "JobKind",
    "Postponed",
    "TenantGone",
    "counts",
    "drop",
    "enqueue",
    "handles",
    "retry",
    "subjects_of",
    "unfinished",
]
