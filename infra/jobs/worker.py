"""Running jobs, and recovering those whose worker died."""

import logging
import threading
import time
from contextlib import suppress
from datetime import timedelta

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from infra import broker, disk, logs, timings
from infra.errors import CompanyMindError, Unavailable
from infra.jobs import queue
from infra.jobs.kinds import HANDLERS, LANES, PATIENCE, Postponed, TenantGone
from infra.models import Job, Seat

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
RETRY_DELAY = timedelta(seconds=2)
_INTERRUPTED = "graph_interrupted"  # uses up an attempt, or a job that crashes FalkorDB would do so for ever
_STORE_CODES = ("graph_", "files_")
# For all but the stores. The rest of the organisation works meanwhile, and its actions may be waiting for this job.
SHORT_PATIENCE = timedelta(minutes=15)

stopping = threading.Event()
_free_threads = {name: threading.Semaphore(lane.threads) for name, lane in LANES.items()}
_woken = {name: threading.Event() for name in LANES}
_running: set[str] = set()  # the leases of this process's batches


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
    # The jobs that a batch adds carry on its first request's id.
    with logs.context(request_id=next(iter(batch.requests), ""), tenant=batch.tenant, job=batch.kind):
        started = time.perf_counter()
        outcome = _run(batch)
        seconds = time.perf_counter() - started
        timings.JOBS.labels(batch.kind, outcome).observe(seconds)
        fields = {"outcome": outcome, "subjects": len(batch.subjects), "ms": round(seconds * 1000, 1)}
        logger.info("job", extra={"fields": fields | {"requests": batch.requests}})
    return True


def _run(batch: queue.Batch) -> str:
    _running.add(batch.lease)
    try:
        with queue.renewing(batch.lease):
            HANDLERS[batch.kind].run(batch.tenant, batch.subjects)
    except TenantGone:
        queue.drop(batch.tenant)
        return "dropped"
    except Exception as error:
        if wait := _wait_after(error):
            _hand_back(batch.jobs, wait)
            return "postponed"
        logger.exception("A %s job failed", batch.kind)
        _fail(batch.jobs, _reason(error))
        return "failed"
    else:
        batch.jobs.delete()
        return "done"
    finally:
        _running.discard(batch.lease)
        queue.release(batch.lease)


def sweep() -> None:
    """Take back expired leases, start jobs whose date has come, and wake the lanes that have work."""
    now = timezone.now()
    # Not this process's own: a busy database can delay their renewal, but they are known to be alive.
    Seat.objects.filter(leased_until__lt=now).exclude(lease__in=["", *_running.copy()]).update(lease="")
    held = Seat.objects.exclude(lease="").values("lease")
    abandoned = Job.objects.filter(state=Job.State.RUNNING).exclude(lease__in=held)
    if abandoned.exists():
        if disk.is_low():  # their worker may well be alive, with no room to record how they ended
            _hand_back(abandoned, Postponed(disk.DiskFull().message))
        else:
            _fail(abandoned, "The worker stopped while running this job.")
    Job.objects.filter(state=Job.State.WAITING, run_after__lte=now).update(state=Job.State.PENDING)
    for lane in queue.due().values_list("lane", flat=True).distinct():
        broker.wake(lane)


def _wait_after(error: Exception) -> Postponed | None:
    """What to wait for, if the job is not to blame."""
    if isinstance(error, Postponed):
        return error
    if isinstance(error, disk.DiskFull) or disk.is_cause_of(error):
        return Postponed(disk.DiskFull().message)
    if isinstance(error, Unavailable) and error.code != _INTERRUPTED:
        return Postponed(error.message, patience=PATIENCE if error.code.startswith(_STORE_CODES) else SHORT_PATIENCE)
    if isinstance(error, OperationalError | InterfaceError):  # which a query that can never work also raises
        if connection.connection is None or not connection.is_usable():
            connection.close()
            return Postponed("The database was not answering.")
        if "locked" in str(error):
            return Postponed("The database was busy.")
    return None


def _reason(error: Exception) -> str:
    """Admins read this, and the text of an unexpected error may quote a private document."""
    if not isinstance(error, CompanyMindError):
        return type(error).__name__
    return "FalkorDB stopped or timed out while running this job." if error.code == _INTERRUPTED else error.message


def _hand_back(jobs: QuerySet[Job], wait: Postponed) -> None:
    """Run them later. That uses up no attempt, but some patience, so that no job waits for ever.

    Delays are added up, rather than the clock read, so that time in which no worker ran does not count.
    """
    now = timezone.now()
    state, later = (Job.State.WAITING, wait.until) if wait.until else (Job.State.PENDING, now + RETRY_DELAY)
    used = max(later - now, RETRY_DELAY) / wait.patience
    if (out_of_patience := jobs.filter(patience_left__lte=0)).exists():
        _fail(out_of_patience, f"It waited too long. {wait}")
    left = F("patience_left") - used
    jobs.update(state=state, run_after=later, error=str(wait), lease="", attempts=F("attempts") - 1, patience_left=left)


@transaction.atomic
def _fail(jobs: QuerySet[Job], reason: str) -> None:
    """Try each subject again by itself, so that one bad subject cannot fail its neighbours twice."""
    for job in jobs.select_for_update():
        is_parked = job.attempts >= MAX_ATTEMPTS or job.patience_left <= 0
        job.state = Job.State.PARKED if is_parked else Job.State.PENDING
        job.lease, job.error, job.run_after = "", reason, timezone.now() + RETRY_DELAY
        subjects = job.subjects
        job.delete()
        for subject in subjects:
            job.pk, job.subjects = None, [subject]
            job.save()
            if is_parked and (handler := HANDLERS.get(job.kind)) and handler.on_parked:
                with suppress(TenantGone):
                    handler.on_parked(job.tenant, subject)
