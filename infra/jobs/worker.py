"""Running jobs, and recovering those whose worker died."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from infra import broker
from infra.errors import CompanyMindError, Unavailable
from infra.jobs import queue
from infra.jobs.kinds import HANDLERS, LANES, Postponed
from infra.models import Job, Seat

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
RETRY_DELAY = timedelta(seconds=2)

stopping = threading.Event()
_free_threads = {name: threading.Semaphore(lane.threads) for name, lane in LANES.items()}
_woken = {name: threading.Event() for name in LANES}


def drain(lane: str) -> None:
    """Work until the lane is empty. If its threads are all busy, leave word for them and return."""
    _woken[lane].set()
    while _woken[lane].is_set() and _free_threads[lane].acquire(blocking=False):
        try:
            _woken[lane].clear()
            while not stopping.is_set() and run_next(lane):
                pass
        finally:
            _free_threads[lane].release()


def run_next(lane: str) -> bool:
    """Run one batch. False if the lane had none to give."""
    batch = queue.claim(lane)
    if batch is None:
        return False
    refund = {"lease": "", "attempts": F("attempts") - 1}
    try:
        with _renewing(batch):
            HANDLERS[batch.kind].run(batch.tenant, batch.subjects)
    except Postponed as wait:
        batch.jobs.update(state=Job.State.WAITING, run_after=wait.until, error=str(wait), **refund)
    except Unavailable as error:
        later = timezone.now() + RETRY_DELAY
        batch.jobs.update(state=Job.State.PENDING, run_after=later, error=error.message, **refund)
    except Exception as error:
        logger.exception("A %s job failed", batch.kind)
        # Admins read this, and the text of an unexpected error may quote a private document.
        _fail(batch.jobs, error.message if isinstance(error, CompanyMindError) else type(error).__name__)
    else:
        batch.jobs.delete()
    finally:
        queue.release(batch.lease)
    return True


def sweep() -> None:
    """Take back expired leases, start jobs whose date has come, and wake the lanes that have work."""
    now = timezone.now()
    Seat.objects.filter(leased_until__lt=now).exclude(lease="").update(lease="")
    held = Seat.objects.exclude(lease="").values("lease")
    abandoned = Job.objects.filter(state=Job.State.RUNNING).exclude(lease__in=held)
    if abandoned.exists():
        _fail(abandoned, "The worker stopped while running this job.")
    Job.objects.filter(state=Job.State.WAITING, run_after__lte=now).update(state=Job.State.PENDING)
    for lane in queue.due().values_list("lane", flat=True).distinct():
        broker.wake(lane)


@transaction.atomic
def _fail(jobs: QuerySet[Job], reason: str) -> None:
    """Try each subject again by itself, so that one bad subject cannot fail its neighbours twice."""
    for job in jobs.select_for_update():
        is_parked = job.attempts >= MAX_ATTEMPTS
        job.state = Job.State.PARKED if is_parked else Job.State.PENDING
        job.lease, job.error, job.run_after = "", reason, timezone.now() + RETRY_DELAY
        subjects = job.subjects
        job.delete()
        for subject in subjects:
            job.pk, job.subjects = None, [subject]
            job.save()
            if is_parked and (handler := HANDLERS.get(job.kind)) and handler.on_parked:
                handler.on_parked(job.tenant, subject)


@contextmanager
def _renewing(batch: queue.Batch) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(queue.LEASE.total_seconds() / 5):
            try:
                batch.renew()
            except DatabaseError:
                logger.warning("Could not renew the lease of a %s job", batch.kind)
        connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()
