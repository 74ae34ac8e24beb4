"""Leased background jobs. A pending SQL row is the job; Celery only wakes a worker."""

from infra.jobs.kinds import BATCH, LANES, JobKind, Postponed, handles
from infra.jobs.queue import counts, enqueue, retry

__all__ = ["BATCH", "LANES", "JobKind", "Postponed", "counts", "enqueue", "handles", "retry"]
