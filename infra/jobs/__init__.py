"""Leased background jobs. A pending SQL row is the job; Celery only wakes a worker."""

from infra.jobs.kinds import BATCH, INSTALLATION, LANES, JobKind, Postponed, TenantGone, handles
from infra.jobs.queue import counts, drop, enqueue, retry

__all__ = [
    "BATCH",
    "INSTALLATION",
    "LANES",
    "JobKind",
    "Postponed",
    "TenantGone",
    "counts",
    "drop",
    "enqueue",
    "handles",
    "retry",
]
