"""Adding jobs, and leasing them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from infra import broker, logs
from infra.ids import new_id
from infra.jobs.kinds import BATCH, LANES, JobKind
from infra.models import Job, Seat

LEASE = timedelta(seconds=15)


def enqueue(
    kind: JobKind, tenant: str, subjects: Iterable[str] | Mapping[str, int] = ("",), *, at: datetime | None = None
) -> None:
    """Add work in the caller's transaction. Subjects with weights share jobs; without, each runs alone."""
    weights = subjects if isinstance(subjects, Mapping) else dict.fromkeys(subjects, BATCH)
    when = {"state": Job.State.WAITING, "run_after": at} if at else {}
    fields = {"tenant": tenant, "lane": kind.lane, "kind": kind.name, "request_id": logs.request_id(), **when}
    jobs: list[Job] = []
    for subject, weight in weights.items():
        weight = min(max(weight, 1), BATCH)
        if not jobs or jobs[-1].weight + weight > BATCH:
            jobs.append(Job(subjects=[], weight=0, **fields))
        jobs[-1].subjects.append(subject)
        jobs[-1].weight += weight
    Job.objects.bulk_create(jobs)
    if jobs and not at:
        transaction.on_commit(partial(broker.wake, kind.lane))


def counts(tenant: str) -> tuple[int, int]:
    """How many subjects have work unfinished, and how many parked. Work that waits for a date is neither."""
    found: Counter[str] = Counter()
    for state, subjects in Job.objects.filter(tenant=tenant).values_list("state", "subjects"):
        found[state] += len(subjects)
    return found[Job.State.PENDING] + found[Job.State.RUNNING], found[Job.State.PARKED]


def retry(jobs: QuerySet[Job]) -> int:
    """Give parked or waiting jobs a new start."""
    stopped = jobs.filter(state__in=[Job.State.PARKED, Job.State.WAITING])
    return stopped.update(state=Job.State.PENDING, attempts=0, run_after=timezone.now())


def drop(tenant: str) -> None:
    """Remove a tenant's jobs and seats. A worker that still runs one has lost its lease."""
    Job.objects.filter(tenant=tenant).delete()
    Seat.objects.filter(tenant=tenant).delete()


@dataclass(frozen=True)
class Batch:
    lease: str
    tenant: str
    kind: str
    subjects: list[str]
    requests: list[str]  # the ids of those that led to its jobs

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
    for tenant in _next_in_turn(lane):
        lease = new_id()
        with transaction.atomic():
            if _take_seat(tenant, lane, lease):
                if batch := _take_jobs(tenant, lane, lease):
                    return batch
                release(lease)
    return None


def release(lease: str) -> None:
    Seat.objects.filter(lease=lease).update(lease="", leased_until=timezone.now())


def _next_in_turn(lane: str) -> list[str]:
    """Tenants with work and a free seat, the least recently served first. It takes no lock, as most calls find none."""
    served = dict.fromkeys(due().filter(lane=lane).values_list("tenant", flat=True).distinct(), 0.0)
    if not served:
        return []
    held: Counter[str] = Counter()
    seats = Seat.objects.filter(lane=lane, tenant__in=list(served))
    for tenant, lease, until in seats.values_list("tenant", "lease", "leased_until"):
        held[tenant] += bool(lease)
        served[tenant] = max(served[tenant], until.timestamp())
    return sorted((tenant for tenant in served if held[tenant] < LANES[lane].seats), key=served.__getitem__)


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
    leased = Job.objects.filter(lease=lease).order_by("id").values_list("subjects", "request_id")
    subjects = list(dict.fromkeys(subject for some, _ in leased for subject in some))
    requests = list(dict.fromkeys(request for _, request in leased if request))
    return Batch(lease, tenant, first.kind, subjects, requests) if subjects else None
