"""Adding jobs, and leasing them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import Count, F, Max, QuerySet
from django.utils import timezone

from infra import broker
from infra.ids import new_id
from infra.jobs.kinds import BATCH, LANES, JobKind
from infra.models import Job, Seat

LEASE = timedelta(seconds=15)


def enqueue(
    kind: JobKind, tenant: str, subjects: Iterable[str] | Mapping[str, int] = ("",), *, at: datetime | None = None
) -> None:
    """Add a job for each subject, in the caller's transaction. A mapping gives weights; without, jobs run alone."""
    weights = subjects if isinstance(subjects, Mapping) else dict.fromkeys(subjects, BATCH)
    when = {"state": Job.State.WAITING, "run_after": at} if at else {}
    Job.objects.bulk_create(
        Job(tenant=tenant, lane=kind.lane, kind=kind.name, subject=subject, weight=min(max(weight, 1), BATCH), **when)
        for subject, weight in weights.items()
    )
    if weights and not at:
        transaction.on_commit(partial(broker.wake, kind.lane))


def counts(tenant: str) -> tuple[int, int]:
    """How many jobs are unfinished, and how many are parked. Those that wait for a date are neither."""
    found = dict(Job.objects.filter(tenant=tenant).values_list("state").annotate(Count("pk")))
    return found.get(Job.State.PENDING, 0) + found.get(Job.State.RUNNING, 0), found.get(Job.State.PARKED, 0)


def retry(jobs: QuerySet[Job]) -> int:
    """Give parked or waiting jobs a new start."""
    stopped = jobs.filter(state__in=[Job.State.PARKED, Job.State.WAITING])
    return stopped.update(state=Job.State.PENDING, attempts=0, run_after=timezone.now())


@dataclass(frozen=True)
class Batch:
    lease: str
    tenant: str
    kind: str
    subjects: list[str]

    @property
    def jobs(self) -> QuerySet[Job]:
        """Empty once the lease is lost, so a worker that was given up on changes nothing."""
        return Job.objects.filter(lease=self.lease, state=Job.State.RUNNING)

    def renew(self) -> None:
        Seat.objects.filter(lease=self.lease).update(leased_until=timezone.now() + LEASE)


def due() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.PENDING, run_after__lte=timezone.now())


def claim(lane: str) -> Batch | None:
    """Lease the next jobs of the tenant that has waited longest."""
    tenants = list(due().filter(lane=lane).values_list("tenant", flat=True).distinct())
    seats = Seat.objects.filter(lane=lane, tenant__in=tenants)
    served = dict(seats.values_list("tenant").annotate(Max("leased_until")))
    for tenant in sorted(tenants, key=lambda tenant: served[tenant].timestamp() if tenant in served else 0):
        lease = new_id()
        with transaction.atomic():
            if _take_seat(tenant, lane, lease):
                if batch := _take_jobs(tenant, lane, lease):
                    return batch
                release(lease)
    return None


def release(lease: str) -> None:
    Seat.objects.filter(lease=lease).update(lease="", leased_until=timezone.now())


def _take_seat(tenant: str, lane: str, lease: str) -> bool:
    for number in range(LANES[lane].seats):
        seat, _ = Seat.objects.get_or_create(tenant=tenant, lane=lane, number=number)
        if Seat.objects.filter(pk=seat.pk, lease="").update(lease=lease, leased_until=timezone.now() + LEASE):
            return True
    return False


def _take_jobs(tenant: str, lane: str, lease: str) -> Batch | None:
    waiting = due().filter(lane=lane, tenant=tenant).order_by("id")
    first = waiting.first()
    if first is None:
        return None
    taken, weight = [first.pk], first.weight
    # A job that has failed before runs alone, so that one bad job cannot fail its neighbours again.
    if not first.attempts and weight < BATCH:
        others = waiting.filter(kind=first.kind, attempts=0, pk__gt=first.pk).values_list("pk", "weight")
        for pk, more in others[:BATCH]:
            if (weight := weight + more) > BATCH:
                break
            taken.append(pk)
    due().filter(pk__in=taken).update(state=Job.State.RUNNING, lease=lease, attempts=F("attempts") + 1)
    subjects = Job.objects.filter(lease=lease).order_by("id").values_list("subject", flat=True)
    return Batch(lease, tenant, first.kind, list(dict.fromkeys(subjects))) if subjects else None
