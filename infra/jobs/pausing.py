"""Holding one tenant's background work still, by taking its seats."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, connection
from django.utils import timezone

from infra.errors import Unavailable
from infra.ids import new_id
from infra.jobs import queue
from infra.jobs.kinds import LANES
from infra.models import Seat

PATIENCE_SECONDS = 600
# People wait for the first two. The third waits for a model, and writes only to SQL.
_NEVER_PAUSED = ("chat", "act", "extract")


@contextmanager
def paused(tenant: str) -> Iterator[None]:
    """Waits for the jobs that are running. If this process dies, the leases run out and work goes on."""
    lease, done = new_id(), threading.Event()
    lanes = [lane for lane in LANES if lane not in _NEVER_PAUSED]
    seats = [
        Seat.objects.get_or_create(tenant=tenant, lane=lane, number=number)[0].pk
        for lane in lanes
        for number in range(LANES[lane].seats)
    ]
    mine = Seat.objects.filter(lease=lease)

    def renew() -> None:
        while not done.wait(queue.LEASE.total_seconds() / 5):
            with suppress(DatabaseError):
                mine.update(leased_until=timezone.now() + queue.LEASE)
        connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while _take(seats, lease) < len(seats):
            if time.monotonic() > deadline:
                raise Unavailable(f"A job of the organisation {tenant} is still running. Try again later.")
            # Otherwise a busy worker would take its seat back at once.
            queue.due().filter(tenant=tenant, lane__in=lanes).update(run_after=timezone.now() + timedelta(seconds=1))
            time.sleep(0.05)
        yield
        if mine.count() < len(seats):
            raise Unavailable(f"The jobs of the organisation {tenant} did not stay paused. Try again.")
    finally:
        done.set()
        queue.release(lease)


def _take(seats: list[int], lease: str) -> int:
    now, wanted = timezone.now(), Seat.objects.filter(pk__in=seats)
    free = wanted.filter(lease="") | wanted.filter(leased_until__lt=now)
    free.update(lease=lease, leased_until=now + queue.LEASE)
    return wanted.filter(lease=lease).count()
